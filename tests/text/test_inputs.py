"""Files that have been misread, here or elsewhere, and their right answers."""

import pytest
from pytest import approx

from ngramdb import InputError


@pytest.fixture
def inputs(data):
    return data / "inputs"


@pytest.mark.parametrize(
    ("name", "documents", "tokens"),
    [
        ("stray-quote.csv", 2, 14),
        ("padded-streams.txt.xz", 1, 4),
        ("padded-end.txt.xz", 1, 2),
        ("cut-emoji.jsonl", 2, 5),
    ],
)
def test_what_is_ingested(db, inputs, name, documents, tokens):
    corpus = db.ingest("c", inputs / name, tokenizer="whitespace")
    assert (corpus.report.added, corpus.tokens) == (documents, tokens)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unquoted.tsv", "`quoting='none'`"),
        ("damaged-second-stream.txt.xz", "cannot read"),
        ("damaged-second-stream.txt.bz2", "cannot read"),
        ("intermediate.arpa", "compile-lm --text=yes"),
        ("by-year.counts", "Google Books"),
    ],
)
def test_what_is_refused(db, inputs, name, message):
    with pytest.raises(InputError, match=message):
        (db.import_ if name.endswith(("arpa", "counts")) else db.ingest)("c", inputs / name)


def test_what_is_imported(db, inputs):
    model = db.import_("m", inputs / "no-break-space.arpa").model()
    found = model.perplexity(inputs / "no-break-space.txt")
    assert (found.perplexity, found.oov) == (approx(2.777650, rel=1e-6), 0)
    assert db.import_("c", inputs / "capital-markers.counts").sentences == 2


def test_metadata(db, inputs):
    months, days = (
        db.ingest(name, inputs / name) for name in ("missing-number.csv", "day-first.csv")
    )
    assert len(months.documents(where="month >= 2")) == 2
    assert list(months.trend("a", by="month").month[:3]) == [1, 2, 10]
    assert len(days.documents(where="date >= '2022-01-01'")) == 2
    assert list(days.trend("rain", by="date").date) == ["2021-11-02", "2022-01-13", "2022-03-05"]


def test_stop_words(db, inputs):
    corpus, stop = db.ingest("c", texts="the cat as well of"), inputs / "commented-stop-words.txt"
    assert list(corpus.top(2, stop_words=stop).ngram) == ["cat as"]


def test_a_leaked_question(db, inputs):
    corpus = db.ingest("c", inputs / "leak-page.jsonl")
    assert list(corpus.overlap(inputs / "leak-question.jsonl", 13).share) == [1]
