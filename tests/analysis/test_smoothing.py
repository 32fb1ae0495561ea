"""A trend is smoothed over the values that are near one another."""

import random
from datetime import date, timedelta
from statistics import mean

import pandas as pd
import pytest
from pytest import approx

from ngramdb import OptionError, plots

SPELLINGS = {
    "years": lambda n: 1900 + n,
    "fractions": lambda n: round(n + 0.1, 1),
    "months": lambda n: f"{2000 + n // 12}-{n % 12 + 1:02}",
    "months in digits": lambda n: (2000 + n // 12) * 100 + n % 12 + 1,
    "days in digits": lambda n: f"{date(2020, 2, 1) + timedelta(n):%Y%m%d}",
    "days": lambda n: str(date(2020, 2, 1) + timedelta(n)),
    "times": lambda n: f"{date(2020, 2, 1) + timedelta(n)}T07:13:00+02:00",
}


def corpus_of(db, values):
    texts = ["a" + " b" * place for place in range(len(values))]
    return db.ingest("c", frame=pd.DataFrame({"text": texts, "x": values}))


@pytest.mark.parametrize("spelled", SPELLINGS.values(), ids=SPELLINGS)
def test_a_rate_is_the_mean_of_those_within_the_distance(db, spelled):
    places = sorted(random.Random(3).sample(range(60), 20))
    rates = {place: 1e6 / size for size, place in enumerate(places, 1)}
    found = corpus_of(db, list(map(spelled, places))).trend("a", by="x", smooth=3)
    expected = [mean(rates[p] for p in places if abs(p - place) <= 3) for place in places]
    assert list(found.per_million) == approx(expected)


def test_a_distance_that_reaches_no_other_value_is_reported(db, caplog):
    found = corpus_of(db, [1901, 2000]).trend("a", by="x", smooth=1)
    assert list(found.per_million) == [1e6, 5e5] and "99 apart" in caplog.text


def test_text_has_no_distance_but_documents_are_one_apart(db):
    corpus = corpus_of(db, ["1900s", "1990s"])
    with pytest.raises(OptionError, match="'1900s'"):
        corpus.trend("a", by="x", smooth=1)
    assert list(corpus.trend("a", by="document", smooth=1).per_million) == [7.5e5] * 2


def test_a_figure_says_that_it_is_smoothed(db, tmp_path):
    corpus = corpus_of(db, ["2020-01-01", "2020-01-02"])
    smoothed = corpus.trend("a", by="x", smooth=7, plot="a.svg")
    assert "smoothed: averaged over ± 7 days" in plots.trend(smoothed).axes[0].get_ylabel()
    assert "smoothed" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "smoothed" not in plots.trend(corpus.trend("a", by="x")).axes[0].get_ylabel()
