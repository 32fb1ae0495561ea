"""Figures from SciPy and NLTK, on Austen and the inaugural addresses."""

import random

import pytest
from pytest import approx

from tests.corpora import pairs, sentences_of, write

STREAM = {"tokenizer": "alpha", "sentences": "none"}


def test_keywords_of_emma(library, emma, data):
    other = library.ingest(
        "persuasion", data / "gutenberg/austen-persuasion.txt", order=1, **STREAM
    )
    assert other.tokens == 84_121
    found = emma.keywords(other, limit=0).set_index("ngram").drop(columns="p")
    assert list(found.loc["emma"]) == approx([865, 1, 713.1956, 8.814667], rel=1e-6)
    assert list(found.loc["very"]) == approx([1202, 434, 45.30361, 0.527781], rel=1e-6)
    assert list(found.loc["captain"]) == approx([3, 303, 619.1016, -7.600101], rel=1e-6)


def test_collocations_of_emma(emma):
    found = emma.collocations()
    assert pairs(found[:2], value=2) == approx(
        {"i am": 2938.2695, "mr knightley": 2620.6103}, abs=5e-5
    )
    expected = [151, 1881.4602, 9.032678, 12.264743, 13.483517]
    assert list(found.set_index("ngram").loc["frank churchill"]) == approx(expected, rel=1e-7)


def test_a_pattern_in_emma(emma):
    assert pairs(emma.top(3, match="as * as", limit=3)) == {
        "as well as": 36,
        "as soon as": 33,
        "as far as": 18,
    }
    assert len(emma.concordance("as well as")) == 36


def test_freedom_by_year(db, data):
    corpus = db.ingest(
        "c", data / "inaugural", meta_from_name="{year}-{author}.txt", order=1, **STREAM
    )
    found = corpus.trend("freedom", by="year").set_index("year").loc[[1861, 1961, 1985]]
    assert list(found["count"]) == [0, 4, 14]
    assert list(found.per_million) == approx([0, 2926.116, 5443.235], abs=5e-4)


@pytest.mark.parametrize(("n", "ngrams", "found"), [(4, 84_118, 3444), (8, 84_114, 2)])
def test_overlap_of_persuasion_with_emma(emma, data, n, ngrams, found):
    [row] = emma.overlap(data / "gutenberg/austen-persuasion.txt", n).itertuples()
    assert (row.ngrams, row.found, row.share) == (ngrams, found, approx(found / ngrams))


def test_moore_lewis_pulls_one_book_out_of_a_shuffle(db, data):
    names, pool = ["austen-emma", "melville-moby_dick", "chesterton-brown", "edgeworth-parents"], {}
    for name in names:
        db.ingest(name, data / f"gutenberg/{name}.txt", order=2)
        db.split(name, f"{name} train", f"{name} test")
        pool[name] = [f"{each}\n" for each in sentences_of(db, f"{name} test")]
    db.derive("general", [f"{name} train" for name in names[1:]])
    lines = [line for name in names for line in pool[name][:300]]
    random.Random(1).shuffle(lines)
    path = write("pool.txt", "".join(lines))
    kept = db["austen-emma train"].model().filter(path, keep=0.25, against="general")
    assert len(kept) == 300
    assert sum(line in pool["austen-emma"] for line in kept) > 210  # Chance would find 75.
