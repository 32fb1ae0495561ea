"""`correct` mends spelling, and keeps all else as it was written."""

import json
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest
from rapidfuzz.distance import OSA

import ngramdb
from ngramdb.errors import NgramdbError
from ngramdb.models.spelling import pieces
from ngramdb.models.spelling.neighbours import Neighbours
from ngramdb.models.spelling.slips import slip_cost

TRAINING = """The boats went out on the tide. The harbour master received a letter.
I am very glad to hear it. We live here in the winter. They don't come from the island.
The letter came from the café on the island. The boats came home in the evening.
"""


@pytest.fixture(scope="module")
def corpus():
    with ngramdb.connect() as db:
        yield db.ingest("c", texts=[TRAINING * 3, "A gull sat alone."], order=3)


@pytest.fixture(scope="module")
def model(corpus):
    return corpus.model().freeze()


@pytest.fixture
def ngm(model):
    model.export("c.ngm")
    return "c.ngm"


def mended(model, text):
    return model.correct(text=text).text[0]


def test_few_typos_of_the_books_are_left_and_few_right_words_are_changed(books, data):
    lines = (data / "typos/books.tsv").read_text("utf-8").splitlines()[1:]
    typed, meant = zip(*(line.split("\t") for line in lines), strict=True)
    corrected = list(books.model().correct(texts=[*typed, *meant]).text)

    def wrong(texts):
        pairs = zip(" ".join(texts).split(), " ".join(meant).split(), strict=True)
        return sum(word != right for word, right in pairs)

    assert wrong(typed) == 1658
    assert wrong(corrected[: len(typed)]) <= 300
    assert wrong(corrected[len(typed) :]) <= 50


@pytest.mark.parametrize(
    ("written", "right"),
    [
        ("The baots went out on teh tide.", "The boats went out on the tide."),
        (
            "Teh boats  went\tout,\r\non the tdie!\r\n\r\n",
            "The boats  went\tout,\r\non the tide!\r\n\r\n",
        ),
        (
            '\ufeff "The harbour mastr recieved a leter."',
            '\ufeff "The harbour master received a letter."',
        ),
        ("They dno’t come form the island.", "They don’t come from the island."),
        ("🙂 cafe\u0301 <s> The lettter came from", "🙂 cafe\u0301 <s> The letter came from"),
        (
            "The letter came from the cafe on the island.",
            "The letter came from the café on the island.",
        ),
    ],
)
def test_only_the_wrong_words_change(model, written, right):
    assert mended(model, written) == right


@pytest.mark.parametrize(
    "word",
    """Tidde TIDD tiDe tid3 tdie_x tdie() `tdie` --tdie tdie.txt /usr/tdie tdie@example.org
    https://example.org/tdie #tdie тide 潮 1024 tide's lighthouse""".split(),  # noqa: SIM905
)
def test_names_numbers_addresses_code_and_other_scripts_are_left(model, word):
    text = f"We live on the {word} here."
    assert mended(model, text) == text


def test_a_model_of_tokenised_text_mends_text_as_people_write_it(db):
    tokenised = "the boats went out on the tide .\nthe boats came home , and we went out .\n"
    model = db.ingest("t", texts=[tokenised * 3], tokenizer="whitespace", order=3).model()
    assert mended(model, "The baots came hmoe, and we went out.") == (
        "The boats came home, and we went out."
    )


def test_every_kind_of_model_mends_alike(corpus, model, ngm):
    corpus.export("c.arpa")
    shutil.copy(ngm, "copy.ngm")
    smoothed = ("kneser-ney", "witten-bell", "katz", "stupid-backoff")
    models = [corpus.model(smoothing=name) for name in smoothed]
    models += [ngramdb.load("c.arpa"), model.mixed_with("copy.ngm"), corpus.model(mix=ngm)]
    for each in [*models, corpus.model(1)]:
        assert mended(each, "the baots went out on teh tide") == "the boats went out on the tide"


def test_the_words_places_are_those_of_the_given_text(model):
    texts = ["", "e\u0301e\u0301\r\nThe baots went out on teh tide.", " \n", "The lettter came."]
    rows = model.correct(texts=texts, per="word")
    assert rows.to_numpy().tolist() == [
        ["text-2", 10, 15, "baots", "boats"],
        ["text-2", 28, 31, "teh", "the"],
        ["text-4", 4, 11, "lettter", "letter"],
    ]
    assert list(model.correct(texts=texts).corrections) == [0, 2, 0, 1]
    assert list(model.correct(text="", per="word").columns) == list(rows.columns)


def test_a_records_fields_go_with_its_rows(model):
    frame = pd.DataFrame({"text": ["The baots came home.", "The boats came home."], "id": [7, 8]})
    assert list(model.correct(frame=frame).id) == [7, 8]
    assert list(model.correct(frame=frame, per="word").id) == [7]


def test_an_endless_sentence_is_mended_in_pieces(model, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 1000)
    right = "the boats went out on the tide " * 100
    written = right.replace("boats", "baots")
    run = "x" * 1000 + "baots "  # It is cut where its end looks like a word.
    assert mended(model, run + written) == run + right
    rows = model.correct(text=written, per="word")
    assert list(rows.start) == list(range(4, len(written), 31))


def test_any_text_comes_back_with_just_the_listed_changes(model):
    parts = [*"teh baots Teh tdie- the é e\u0301 <s> </s> <unk> . \" ' 中 İ ß ﬁ _ 1".split()]  # noqa: SIM905
    parts += [" ", " ", " ", " ", "\n", "\r", "\r\n", "\ufeff", "\xad", "\xa0", "\x1c", "\u2028"]
    chance = random.Random(0)
    texts = ["".join(chance.choices(parts, k=chance.randrange(40))) for _ in range(300)]
    expected = list(texts)
    rows = model.correct(texts=texts, per="word")
    assert len(rows) > 20
    for document, start, end, written, correction in rows.to_numpy().tolist()[::-1]:
        number = int(document.removeprefix("text-")) - 1
        assert texts[number][start:end] == written
        expected[number] = expected[number][:start] + correction + expected[number][end:]
    assert list(model.correct(texts=texts).text) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_the_command_line_gives_the_files_own_bytes(cli, ngm, encoding):
    text = "The {} came from the café.\r\n\r\n  We live here\rin the winter."
    Path("in.txt").write_bytes(text.format("lettter").encode(encoding))
    named = ["--encoding", encoding] if encoding == "latin-1" else []
    right = text.format("letter").encode(encoding)
    assert cli("correct", ngm, "in.txt", *named).stdout_bytes == right
    assert cli("correct", ngm, "-", *named, input=Path("in.txt").read_bytes()).stdout_bytes == right
    cli("correct", ngm, "in.txt", "-o", "out.txt", *named)
    assert Path("out.txt").read_bytes() == right


def test_the_command_line_starts_each_document_on_a_line_or_gives_rows(cli, ngm):
    Path("in.jsonl").write_text(2 * (json.dumps({"text": "The baots came."}) + "\n"))
    assert cli("correct", ngm, "in.jsonl").stdout == "The boats came.\nThe boats came."
    assert cli.rows("correct", ngm, "in.jsonl")[1] == {
        "document": "in.jsonl:2",
        "text": "The boats came.",
        "corrections": 1,
    }


def test_a_model_that_cannot_serve_says_why(db, corpus):
    for model, reason in (
        (db.ingest("a", texts=[TRAINING], tokenizer="chars").model(), "tokens are characters"),
        (db.ingest("b", texts=["1 2 3"]).model(), "no words that are made of letters"),
        (corpus.model(smoothing="mle"), "no probability to what it has not seen"),
    ):
        with pytest.raises(NgramdbError, match=reason):
            model.correct(text="teh")


def test_a_binary_without_its_words_says_so(data):
    with pytest.raises(NgramdbError, match="built without its words"):
        ngramdb.load(data / "kenlm/whole.trie-no-words.bin").correct(text="teh")


def test_the_index_finds_what_a_scan_finds():
    chance = random.Random(0)
    words = sorted({"".join(chance.choices("abé", k=chance.randint(5, 11))) for _ in range(400)})
    for slips in (1, 2):
        found = zip(*Neighbours(words, slips).near(words), strict=True)
        assert {(i, j) for i, j, distance in found if distance <= slips} == {
            (i, j)
            for i, written in enumerate(words)
            for j, meant in enumerate(words)
            if 0 < OSA.distance(written, meant) <= slips
        }


@pytest.mark.parametrize(
    ("likelier", "other", "meant"),
    [
        ("leter", "lettr", "letter"),
        ("lettr", "lettxr", "letter"),
        ("lettter", "letxter", "letter"),
        ("lettar", "lettxr", "letter"),
        ("lettre", "eltter", "letter"),
        ("lettxr", "lttxr", "letter"),
    ],
)
def test_commoner_slips_cost_less(likelier, other, meant):
    assert 0 < slip_cost(likelier, meant) < slip_cost(other, meant) < float("inf")
