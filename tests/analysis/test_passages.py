"""What leaked, and from where."""

import json
import random
import unicodedata

import pandas as pd
import pytest

from ngramdb import CorpusError, OptionError
from ngramdb.analysis.suffixes import longest_matches


def plain_runs(units, sources, n):
    """Each maximal run's unit and words, unless two copies of it cover it."""

    def is_held(words, own):
        return any(
            f" {' '.join(words)} " in f" {' '.join(s)} " for i, s in enumerate(sources) if i != own
        )

    for number, (unit, own) in enumerate(units):
        reached, runs = 0, []
        for start in range(len(unit)):
            end = max(reached, start)
            while end < len(unit) and is_held(unit[start : end + 1], own):
                end += 1
            if end > reached and end - start >= min(n, len(unit)):
                runs.append((start, end))
            reached = end
        for start, end in list(runs):
            copies = [(a, b) for a, b in runs if unit[a:b] == unit[start:end]]
            if any(a < start < c <= b for a, b in copies for c, _ in copies):
                runs.remove((start, end))
        yield from ((number, unit[start:end]) for start, end in runs)


@pytest.mark.parametrize("n", [1, 2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_passages_equal_a_plain_search(db, monkeypatch, seed, n):
    monkeypatch.setattr("ngramdb.analysis.shared_ngrams.TOKENS_AT_ONCE", 50)
    monkeypatch.setattr("ngramdb.analysis.passages.RUNS_AT_ONCE", 20)
    if seed >= 2:
        monkeypatch.setattr("ngramdb.analysis.passages.TOKENS_AT_ONCE", 50)
        monkeypatch.setattr("ngramdb.analysis.shared_runs.GRAMS_AT_ONCE", 30)
    rng = random.Random(seed)
    held, tested = (
        [rng.choices("abc"[: 2 + seed % 2], k=k) for k in (40, 3, 60, 1, 25)] for _ in range(2)
    )
    held += [held[0], tested[2][5:30]]

    def frame(documents):
        return pd.DataFrame(
            {"text": ["".join(w + rng.choice("  \n") for w in d) for d in documents]}
        )

    corpus = db.ingest("c", frame=frame(held), order=1)
    for text, units in (
        ({"frame": frame(tested)}, [(each, None) for each in tested]),
        ({"on": corpus}, [(each, own) for own, each in enumerate(held)]),
    ):
        expected = list(plain_runs(units, held, n))
        found = corpus.overlap(n=n, passages=True, **text)
        assert found[["document", "tokens", "text"]].values.tolist() == [
            [f"text-{number + 1}", len(words), " ".join(words)] for number, words in expected
        ]
        for row in found.itertuples():
            assert row.text in " ".join(held[int(row.source[5:]) - 1])
            assert "frame" in text or row.source != row.document
            if "frame" in text:
                given = text["frame"].text[int(row.document[5:]) - 1]
                assert given[row.start : row.end].replace("\n", " ") == row.text
        longest = [
            max((len(w) for d, w in expected if d == i), default=0) for i in range(len(units))
        ]
        assert list(corpus.overlap(n=n, **text).longest) == longest


def test_the_leaked_question_is_one_passage(db, data):
    corpus = db.ingest("c", data / "inputs/leak-page.jsonl")
    path = data / "inputs/leak-question.jsonl"
    [passage] = corpus.overlap(path, 13, passages=True).itertuples()
    assert passage.text == pd.read_json(path, lines=True).text[0]
    assert (passage.source, passage.tokens) == (
        "leak-page.jsonl:1",
        corpus.overlap(path, 13).longest[0],
    )


def test_boilerplate_gives_a_row_for_each_use_and_not_each_pair(db):
    notice = "All rights are reserved by the harbour board"
    corpus = db.ingest("c", texts=[f"w{i} {notice} x{i}" for i in range(3000)], order=1)
    assert list(corpus.overlap(on=corpus, n=4, passages=True).text) == [notice] * 3000
    assert corpus.overlap(text="nothing here", passages=True).empty


def test_imported_counts_have_no_passages(db, foxes):
    foxes.export("c.counts")
    with pytest.raises(CorpusError, match="`passages` needs documents"):
        db.import_("d", "c.counts").overlap(text="red fox", n=2, passages=True)


def test_several_lengths_give_the_rows_of_each_length_alone(db):
    rng = random.Random(0)

    def text(longest):
        lines = (rng.choices("abc", k=rng.randint(1, longest)) for _ in range(6))
        return "\n".join(map(" ".join, lines))

    corpus = db.ingest("c", texts=[text(30) for _ in range(4)], order=4, sentences="lines")
    corpus.export("c.counts")
    counted = db.import_("counted", "c.counts")
    texts = [*map(text, [1, 2, 3, 3, 5, 7, 12, 30]), ""]
    for source, given, lengths in (
        (corpus, {"text": texts}, [3, 4, 6, 9]),
        (corpus, {"on": corpus}, [2, 7, 64]),
        (counted, {"text": texts}, [2, 4]),
    ):
        together = source.overlap(n=lengths[::-1], **given)
        assert list(together.n) == lengths * together.document.nunique()
        for n in lengths:
            own = together[together.n == n].reset_index(drop=True)
            pd.testing.assert_frame_equal(own, source.overlap(n=n, **given))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": []}, "at least one length"),
        ({"n": [4, 65]}, "from 1 to 64, not 65"),
        ({"n": "4,8"}, "whole number"),
        ({"n": [8, 4], "passages": True}, "takes one length.*n=4"),
    ],
)
def test_bad_lengths_are_refused(foxes, options, message):
    with pytest.raises(OptionError, match=message):
        foxes.overlap(text="red fox", **options)


LEAK = "The café on the quay sold 한국 tea. Everyone came back for more"
WRAPPED = """It had been a long and very wet winter in the little harbour town,
and nobody had much to do.  The café on the quay sold 한국 tea.  Every-
one came back for more, and everyone said that it was the best that they
had tasted in all of the years since the new harbour wall had been built.
"""


@pytest.mark.parametrize(
    ("before", "passage", "after"),
    [
        ("", LEAK, ""),
        ("\n\n  😀 Well.\t", LEAK.replace(" ", "   "), "!\n"),
        ("One\r\n\r\nTwo\rThree\r\n", LEAK.replace(". ", ".\r\n"), "\r\n"),
        ("\ufeffe\u0301 a\u0302\u0323 ", unicodedata.normalize("NFD", LEAK), " e\u0301"),
        ("x ", unicodedata.normalize("NFD", "The café"), " x"),
        ("<s> so </s>\n<s> ", "sold 한국 tea", " </s>"),
    ],
)
def test_start_and_end_are_in_the_characters_of_a_record(db, tmp_path, before, passage, after):
    corpus = db.ingest("c", texts=LEAK, order=1)
    records = ["Nothing is here.", before + passage + after] * 2
    path = tmp_path / "records.jsonl"
    path.write_text("".join(json.dumps({"text": each}) + "\n" for each in records))
    found = corpus.overlap(path, 2, passages=True)
    assert found[["start", "end"]].values.tolist() == [[len(before), len(before + passage)]] * 2


def test_start_and_end_hold_in_wrapped_prose_through_several_batches(db, tmp_path, monkeypatch):
    monkeypatch.setattr("ngramdb.models.texts.SCORING_CHARACTERS", 300)
    monkeypatch.setattr("ngramdb.text.passages.BATCH_CHARACTERS", 1500)
    corpus = db.ingest("c", texts=LEAK, order=1, sentences="prose")
    text, path = "\n\n".join([WRAPPED] * 12), tmp_path / "prose.txt"
    path.write_text(text, encoding="utf-8", newline="\r\n")
    with_crlf = text.replace("\n", "\r\n")
    passage = WRAPPED[WRAPPED.index("The café") : WRAPPED.index(", and everyone")]
    for given, found in (
        (text, corpus.overlap(path, 5, passages=True)),  # A file's line end is one character.
        (with_crlf, corpus.overlap(text=with_crlf, n=5, passages=True)),
    ):
        assert list(found.text) == [LEAK] * 12
        cut = [given[row.start : row.end].replace("\r", "") for row in found.itertuples()]
        assert (cut, found.start.nunique()) == ([passage] * 12, 12)


def test_places_in_a_stored_document_count_a_sentence_a_line(db):
    corpus = db.ingest("c", texts=[f"Yes.   No.\n\n{LEAK}", LEAK], order=1)
    found = corpus.overlap(on=corpus, n=5, passages=True)
    assert found[["start", "end"]].values.tolist() == [[9, 9 + len(LEAK)], [0, len(LEAK)]]


@pytest.mark.parametrize("sentences", ["none", "lines"])
def test_start_and_end_hold_under_subwords(db, sentences):
    code = "def area(width, height):\r\n    return width * height"
    corpus = db.ingest("c", texts=code, tokenizer="hf:openai-community/gpt2", sentences=sentences)
    text = f"# é\r# 😀\r\n\r\n{code}\r\n"
    found = corpus.overlap(frame=pd.DataFrame({"text": [" \n", text]}), n=4, passages=True)
    assert [text[row.start : row.end] for row in found.itertuples()] == [code]


PAGE = "all rights are reserved by the harbour board"


@pytest.mark.parametrize(("held", "tested"), [(2, 2000), (2000, 2), (1000, 2000), (2000, 2000)])
def test_a_repeated_page_gives_passages_that_cover_the_text_at_most_twice(db, held, tested):
    corpus = db.ingest("c", texts="\n".join([PAGE] * held), order=1)
    text = " ".join([PAGE] * tested)
    found = corpus.overlap(text=text, n=4, passages=True)
    assert set(found.tokens) == {8 * min(held, tested)}
    assert found.tokens.sum() <= 2 * 8 * tested
    assert list(found.start) == [0, *(found.end[:-1] + 1)] and found.end.max() == len(text)


@pytest.mark.parametrize("joined", [False, True])
def test_more_copies_in_the_corpus_give_no_more_suffixes_to_sort(db, monkeypatch, joined):
    sorted_grams = []

    def counting(tested, held, is_itself):
        sorted_grams.append(sum(map(len, held["grams"].to_pylist())))
        return longest_matches(tested, held, is_itself)

    monkeypatch.setattr("ngramdb.analysis.shared_runs.longest_matches", counting)
    for copies in (81, 8100):
        pages = [PAGE] * copies
        texts = ["\n".join(pages)] if joined else [*pages, "the harbour board all rights are"]
        corpus = db.ingest(f"c{copies}", frame=pd.DataFrame({"text": texts}), order=1)
        assert len(corpus.overlap(text=f"{PAGE} {PAGE}", n=4, passages=True)) == (
            1 if joined else 3
        )
    few, many = sorted_grams
    assert many <= 1.2 * few


def test_a_corpus_that_is_matched_in_parts_gives_the_same_passages(db, monkeypatch):
    rng = random.Random(0)
    corpus = db.ingest("c", texts=[" ".join(rng.choices("abc", k=40)) for _ in range(8)], order=1)
    whole = corpus.overlap(on=corpus, n=3, passages=True).drop(columns="source")
    monkeypatch.setattr("ngramdb.analysis.shared_runs.GRAMS_AT_ONCE", 60)
    monkeypatch.setattr("ngramdb.analysis.shared_runs.MEMORY_FOR_A_GRAM", 2**60)
    in_parts = corpus.overlap(on=corpus, n=3, passages=True).drop(columns="source")
    pd.testing.assert_frame_equal(in_parts, whole)
