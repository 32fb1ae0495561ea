import logging
import textwrap

import pytest
from pandas.testing import assert_frame_equal

from ngramdb import OptionError
from ngramdb.commands.groups import SettingOptions
from ngramdb.text import passages as sources
from ngramdb.text import segmenter, tokens
from ngramdb.text.passages import Passages
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import Settings
from tests.corpora import as_text, counts_of, random_sentences, sentences_of, write

NOVEL = [
    "The ferry had left by the time that Mr. Poe reached the landing, and the rain was setting in.",
    '"It cannot be helped.',
    'We shall have to walk round by the mill," said his sister, who had expected nothing else.',
    '"Walk?" cried he.',
    "She had already taken up the smaller of the two bags and was some way along the towpath.",
]
TRANSCRIPT = [
    "so where were we",
    "on the budget I think.",
    "Yes.",
    "right",
    "and then the roof, which is leaking again",
]
VERSE = [
    "The tide goes out,",
    "the herons stand",
    "in what is left of the afternoon, and wait",
    "for nothing.",
]


def read(db, text, **options):
    db.ingest("c", write("c.txt", text), **options)
    return sentences_of(db, "c")


@pytest.mark.parametrize("width", [40, 60, 72])
def test_auto_joins_the_lines_of_a_wrapped_novel(db, caplog, width):
    caplog.set_level(logging.INFO)
    paragraph = textwrap.fill(" ".join(NOVEL), width)
    assert read(db, f"CHAPTER I\n\n{paragraph}\n\n{paragraph}\n") == ["CHAPTER I", *NOVEL, *NOVEL]
    assert "1 document as hard-wrapped prose" in caplog.text


def test_auto_splits_each_line_of_a_speech(db, caplog):
    caplog.set_level(logging.INFO)
    assert read(db, f"Friends\n{' '.join(NOVEL)}\n{' '.join(NOVEL)}") == ["Friends", *NOVEL, *NOVEL]
    assert "sentences ending at stops and line breaks" in caplog.text


@pytest.mark.parametrize(
    "lines",
    [
        VERSE,
        TRANSCRIPT,
        ["i like a cat", "this dog is like a cat"],
        ["the red fox runs over the wide field", "the old fox naps under the tall hedge"] * 3,
        ["the red fox runs over the wide field .", "the old fox naps under the tall hedge ."] * 3,
    ],
)
def test_auto_keeps_the_lines_of_verse_transcripts_and_toy_corpora(db, lines):
    assert read(db, "\n".join(lines)) == lines


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("lines", ["One. Two", "three.", "Four"]),
        ("prose", ["One.", "Two three.", "Four"]),
        ("none", ["One. Two three. Four"]),
    ],
)
def test_the_other_modes(db, mode, expected):
    assert read(db, "One. Two\nthree.\n \nFour\n", sentences=mode) == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ['"Go home."', '"No!', 'Never."', "'Why?' she asked."],
        ["“It is late.", "We must go.”", "_Yes._", "Mrs. Poe paid $3.50 on Yahoo!Mail."],
        ["it works.", "does it?", "it does."],
        ["Hello.", "Oh! no, it is not."],
    ],
)
def test_the_segmenter_splits_inside_quotations(db, sentences):
    assert read(db, " ".join(sentences), sentences="prose") == sentences


def test_sentences_end_without_a_space_in_chinese_and_before_a_dash(db):
    expected = ["他说：“你好。”", "“再见！”", "我走了。", "No.--", "He left."]
    assert read(db, "".join(expected[:3]) + "\n" + "".join(expected[3:])) == expected


def test_no_ngram_crosses_a_sentence_or_a_document(db):
    for mode in ("lines", "none"):
        corpus = db.ingest(mode, [write("a.txt", "x y"), write("b.txt", "z w")], sentences=mode)
        assert list(corpus.count("y z", "x y")["count"]) == [0, 1]


@pytest.mark.parametrize("mode", ["auto", "lines", "none"])
@pytest.mark.parametrize("tokenizer", ["words", "chars"])
def test_batch_boundaries_change_nothing(db, monkeypatch, mode, tokenizer):
    wrapped = "\n\n".join([textwrap.fill(" ".join(NOVEL * 3), 60)] * 20)
    paths = [write("a.txt", wrapped), write("b.txt", " ".join(NOVEL * 40))]
    paths.append(write("c.txt", as_text(random_sentences(1, 900, 40))))
    whole = db.ingest("whole", paths, sentences=mode, tokenizer=tokenizer, order=3)
    scores = [whole.model().score(paths, per=per) for per in ("line", "document", "sentence")]

    monkeypatch.setattr("ngramdb.runtime.files.reading.READ_CHARACTERS", 700)
    monkeypatch.setattr("ngramdb.text.sentences.PASSAGES_AT_ONCE", 2)
    monkeypatch.setattr("ngramdb.text.windows.WINDOWS_AT_ONCE", 9000)
    monkeypatch.setattr("ngramdb.ingest.counting.partitions.PARTITION_ROWS", 3000)
    for module in (sources, tokens, segmenter):
        monkeypatch.setattr(module, "BATCH_CHARACTERS", 6000)
    db.ingest("parts", paths, sentences=mode, tokenizer=tokenizer, order=3)
    assert sentences_of(db, "parts") == sentences_of(db, "whole")
    assert counts_of(db, "parts") == counts_of(db, "whole")
    for per, expected in zip(("line", "document", "sentence"), scores, strict=True):
        found = whole.model().score(paths, per=per)
        assert found.iloc[:, :6].equals(expected.iloc[:, :6])
        assert list(found.log10) == pytest.approx(list(expected.log10), nan_ok=True)


def test_a_very_long_line_is_tokenised_in_parts_to_the_same_result(db, monkeypatch):
    paths = [write("a.txt", "Go on."), write("b.txt", " ".join(NOVEL * 40)), write("c.txt", "No.")]
    model = db.ingest("whole", paths, order=3).model()
    units = ("line", "document", "sentence", "token")
    scores = [model.score(paths, per=per) for per in units]

    monkeypatch.setattr(SentenceReader.read, "__defaults__", (500,))
    monkeypatch.setattr("ngramdb.models.texts.SCORING_CHARACTERS", 500)
    monkeypatch.setattr(segmenter, "SENTENCES_AT_ONCE", 7)
    line = Passages([" ".join(NOVEL * 40)], ["b.txt"], ["{}"])
    batches = list(SentenceReader(Settings.choose(SettingOptions(), "words")).read([line]))
    assert max(len("".join(batch.text.to_pylist())) for batch in batches) < 1000
    assert db.ingest("parts", paths, order=3).documents().equals(db["whole"].documents())
    assert sentences_of(db, "parts") == sentences_of(db, "whole")
    assert counts_of(db, "parts") == counts_of(db, "whole")
    for per, expected in zip(units, scores, strict=True):
        assert_frame_equal(model.score(paths, per=per), expected)


def test_emmas_speeches_are_split(db, data):
    corpus = db.ingest("emma", data / "gutenberg/austen-emma.txt", order=2)
    assert corpus.sentences > 8000
    assert max(map(len, sentences_of(db, "emma", "tokens"))) <= 300
    first, second = corpus.count("Mr. Knightley", "mr knightley")["count"]
    assert first == second > 250


@pytest.mark.parametrize(
    ("folder", "documents", "sentence"),
    [
        (
            "gutenberg",
            18,
            "Call me Ishmael.",
        ),
        ("inaugural", 59, "We are not enemies, but friends."),
    ],
)
def test_real_collections_ingest_with_default_settings(db, data, folder, documents, sentence):
    corpus = db.ingest("c", data / folder, order=1)
    assert corpus.report.added == documents
    assert 15 < corpus.tokens / corpus.sentences < 35
    assert sentence in sentences_of(db, "c")


GERMAN = "Wir trafen Hr. Braun bzw. Frau Weiß. Es regnete."


@pytest.mark.parametrize("language", ["de", "DE", "de-DE", "de_AT", "deu"])
def test_a_language_may_have_any_case_and_a_region(db, language):
    corpus = db.ingest("c", texts=GERMAN, language=language)
    assert (corpus.settings.language, corpus.sentences) == ("de", 2)
    assert db.ingest("c", texts=GERMAN, language=language).sentences == 4


@pytest.mark.parametrize("language", ["german", "xx", "", "de de", "und", "x-mine"])
def test_what_is_no_language_is_refused(db, language):
    with pytest.raises(OptionError, match="no language's code"):
        db.ingest("c", texts=GERMAN, language=language)


def test_a_stored_language_keeps_reading_as_it_did(db):
    as_english = db.ingest("c", texts=GERMAN).sentences
    db.sql("UPDATE _corpora SET language = 'DE'", write=True)
    assert db.ingest("c", texts=GERMAN, language="DE").sentences == 2 * as_english != 4
