"""A trend's intervals, two-way tables, periods and shares."""

import math
import random
from statistics import NormalDist, mean

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ngramdb import OptionError, plots

Z = NormalDist().inv_cdf(0.975)


def wilson(p, n):
    half = Z * math.sqrt(p * (1 - p) / n + Z * Z / (4 * n * n))
    return [(p + Z * Z / (2 * n) + side * half) / (1 + Z * Z / n) for side in (-1, 1)]


def plain_estimate(documents):
    """The rate and its bounds, from each document's hits and size."""
    m, total = len(documents), sum(n for _, n in documents)
    p, effect = sum(k for k, _ in documents) / total, 1
    if m > 1 and 0 < p < 1:
        squares = sum((k - p * n) ** 2 for k, n in documents)
        effect = max(1, m / (m - 1) * squares / (total * p * (1 - p)))
    return [p, *wilson(p, total / effect)]


def corpus_of(db, texts, **fields):
    frame = pd.DataFrame({"text": texts} | fields)
    return db.ingest("c", frame=frame, order=1, sentences="lines", tokenizer="whitespace")


def test_freedom_since_1953_has_its_known_interval(db, data):
    corpus = db.ingest("c", data / "inaugural", meta_from_name="{year}-{president}.txt", order=1)
    [row] = corpus.trend("freedom", by="year > 0 AS every", where="year >= 1953").itertuples()
    assert (row.documents, row.count, row.tokens) == (18, 108, 40_133)
    assert [row.per_million, row.low, row.high] == approx([2691.052, 1724.720, 4196.528], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_two_way_table_equals_a_plain_count(db, seed):
    rng = random.Random(seed)
    documents = [
        ["b", *rng.choices("abc", [rng.random() ** 4, 0.3, 1], k=rng.randrange(60))]
        for _ in range(50)
    ]
    years, sexes = rng.choices(range(1895, 1935), k=50), rng.choices("fmx", [5, 5, 1], k=50)
    corpus = corpus_of(db, list(map(" ".join, documents)), year=years, sex=sexes)
    found = corpus.trend("a", "b", by=["decade", "sex"], relative_to="a|b", where="decade < 1930")
    keys = [(year // 10 * 10, sex) for year, sex in zip(years, sexes, strict=True)]
    cells = [(*key, word) for key in sorted(set(keys)) if key[0] < 1930 for word in "ab"]
    assert list(zip(found.decade, found.sex, found.ngram, strict=True)) == cells
    for row in found.itertuples():
        own = [d for d, key in zip(documents, keys, strict=True) if key == (row.decade, row.sex)]
        rate = plain_estimate([(d.count(row.ngram), len(d)) for d in own])
        share = plain_estimate([(d.count(row.ngram), len(d) - d.count("c")) for d in own])
        assert (row.documents, row.tokens) == (len(own), sum(map(len, own)))
        assert row.base == sum(len(d) - d.count("c") for d in own)
        assert [row.per_million / 1e6, row.low / 1e6, row.high / 1e6] == approx(rate)
        assert [row.share, row.share_low, row.share_high] == approx(share)


def simulated(db, rate, documents, burstiness, groups=400):
    """A corpus with so many `documents` in each group, whose own rates vary around `rate`."""
    rng, size = np.random.default_rng(1), groups * documents
    lengths = rng.integers(40, 160, size)
    rates = np.full(size, rate)
    if burstiness:  # The variance of a document's rate, over the square of its mean.
        shape = (1 - rate) / burstiness - rate
        rates = rng.beta(shape, shape * (1 - rate) / rate, size)
    hits = rng.binomial(lengths, rates)
    texts = ["a " * k + "b " * (n - k) for k, n in zip(hits, lengths, strict=True)]
    return corpus_of(db, texts, x=np.arange(size) // documents)


def coverage(table, rate):
    return ((table.low <= rate * 1e6) & (rate * 1e6 <= table.high)).mean()


@pytest.mark.parametrize(
    ("rate", "documents", "burstiness", "least", "most"),
    [
        (0.05, 30, 0, 0.93, 0.98),
        (0.05, 30, 1, 0.91, 0.97),
        (0.002, 30, 0, 0.93, 0.99),
        (0.05, 5, 1, 0.78, 0.90),  # The manual says that so few documents fall short.
    ],
)
def test_intervals_cover_the_true_rate(db, rate, documents, burstiness, least, most):
    table = simulated(db, rate, documents, burstiness).trend("a", by="x")
    assert least <= coverage(table, rate) <= most


def test_a_smoothed_interval_sees_bursts_across_groups_of_one_document(db):
    corpus = simulated(db, 0.05, 1, 1, groups=6000)
    assert coverage(corpus.trend("a", by="x"), 0.05) < 0.8
    assert 0.9 <= coverage(corpus.trend("a", by="x", smooth=15), 0.05) <= 0.98


def test_smoothing_groups_of_one_size_pools_them_within_the_second_field(db):
    hits = {"f": [0, 9, 2, 5], "m": [1, 1, 7, 0]}
    texts = ["a " * k + "b " * (10 - k) for own in hits.values() for k in own]
    corpus = corpus_of(db, texts, x=[0, 1, 2, 3] * 2, sex=list("ffffmmmm"))
    for row in corpus.trend("a", by=["x", "sex"], smooth=1).itertuples():
        near = [(k, 10) for k in hits[row.sex][max(row.x - 1, 0) : row.x + 2]]
        assert [row.per_million / 1e6, row.low / 1e6, row.high / 1e6] == approx(
            plain_estimate(near)
        )


def test_a_small_group_widens_a_smoothed_interval(db):
    corpus = corpus_of(db, ["a b", "a b " * 500], x=[0, 1])
    row = corpus.trend("a", by="x", smooth=1).iloc[0]
    size = 2 / mean([1 / 2, 1 / 1000])  # One sample of this size has the variance of their mean.
    assert [row.low / 1e6, row.high / 1e6] == approx(wilson(0.5, size))


def test_a_share_is_empty_without_a_base_and_unbounded_above_one(db, caplog):
    corpus = corpus_of(db, ["a c", "a a b", "b b", ""], x=[1, 2, 3, 4])
    found = corpus.trend("a", by="x", relative_to="b")
    assert list(found.share) == approx([math.nan, 2, 0, math.nan], nan_ok=True)
    assert list(found.share_high.isna()) == list(found.share_low.isna()) == [1, 1, 0, 1]
    assert found.low[2] == 0 and math.isnan(found.low[3])
    assert "'a' has more hits than 'b'" in caplog.text


@pytest.mark.parametrize(
    ("fields", "decades", "centuries"),
    [
        ({"year": [-44, 1899, 1900]}, [-50, 1890, 1900], [-100, 1800, 1900]),
        ({"date": ["1999-12", "2000-01-05", "2013"]}, [1990, 2000, 2010], [1900, 2000]),
        ({"date": [19991231, 20000105, 20130101]}, [1990, 2000, 2010], [1900, 2000]),
        ({"sent": ["31/12/1999", "05/01/2000", "1 May 2013"]}, [1990, 2000, 2010], [1900, 2000]),
        ({"year": [1, 2, 3], "decade": ["20s", "30s", "30s"]}, ["20s", "30s"], [0]),
    ],
)
def test_periods_come_from_years_or_dates_unless_they_are_fields(db, fields, decades, centuries):
    corpus = corpus_of(db, ["a", "a b", "a c"], **fields)
    assert list(corpus.trend("a", by="decade").decade) == decades
    assert list(corpus.trend("a", by="Century").century) == centuries
    assert len(corpus.documents(where=f"century >= {centuries[0]}")) == 3


def test_a_value_that_is_no_year_is_reported(db, caplog):
    found = corpus_of(db, ["a", "a a"], year=["1851", "c. 1850"]).trend("a", by="decade")
    assert list(found.decade.fillna(0)) == [1850, 0] and "'c. 1850'" in caplog.text


@pytest.mark.parametrize(
    ("by", "cause"),
    [
        ("decade", "several fields of dates: born, died"),
        (["born", "Born"], "twice"),
        (["born", "died", "document"], "one field or two, not 3"),
        ([], "not 0"),
    ],
)
def test_faulty_fields_are_named(db, by, cause):
    with pytest.raises(OptionError, match=cause):
        corpus_of(db, ["a"], born=["1900-01-20"], died=["1980-01-20"]).trend("a", by=by)


def test_a_figure_draws_the_bounds_as_bands_or_whiskers(db):
    texts = ["a b", "a a b c", "a b b", "b a c"]
    corpus = corpus_of(db, texts, x=[1, 2, 1, 2], low=list("ffmm"))
    table = corpus.trend("a", "b", by=["low", "x"], relative_to="a|b")
    figure = plots.trend(table)
    first, second = figure.axes
    assert [first.get_title("left"), second.get_title("left")] == ["a", "b"]
    assert [text.get_text() for text in first.get_legend().get_texts()] == ["f", "m"]
    assert "share of a|b" in figure.texts[0].get_text()
    own = table[(table.ngram == "a") & (table.meta_low == "f")]
    band = first.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*own.share_low, *own.share_high}

    table = corpus.trend("a", by="low")
    whiskers = plots.trend(table).axes[0].collections[0].get_segments()
    assert [list(each[:, 0]) for each in whiskers] == table[["low", "high"]].values.tolist()
