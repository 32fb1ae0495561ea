"""Collocates, dispersion, diversity and trends."""

import random
from collections import Counter
from statistics import mean

import pandas as pd
import pytest
from pytest import approx

from ngramdb import InputError, OptionError
from tests.corpora import as_text, pairs, random_sentences, write


@pytest.fixture(scope="module")
def inaugural(library, data):
    options = {"tokenizer": "alpha", "sentences": "none", "order": 1}
    named = "{year}-{president}.txt"
    return library.ingest("addresses", data / "inaugural", meta_from_name=named, **options)


def test_emmas_collocates(emma):
    table = emma.collocates("letter", min_count=1, limit=0)
    assert table["count"].sum() == 1063
    assert emma.collocates("letter").values.tolist()[0] == [
        *("from", 18, 5, 14, approx(29.7720, abs=1e-4)),
        *(approx(each, abs=1e-6) for each in (2.324336, 3.395528, 9.814574)),
    ]
    first = emma.collocates("miss bates").values.tolist()[0]
    assert first[:5] == ["niece", 7, 1, 6, approx(43.2510, abs=1e-4)]
    assert table.pmi.iloc[-1] < 0 < table.log_likelihood.iloc[-1]


def test_where_gives_the_collocates_of_a_sub_corpus(db):
    frame = pd.DataFrame({"text": [as_text(random_sentences(s, 30, 6)) for s in (1, 3, 4)]})
    corpus = db.ingest("c", frame=frame.assign(n=range(3)), order=1)
    part = db.derive("part", "c", where="n > 0")
    for ask in (
        lambda c, **where: c.collocates("w1", documents=True, **where),
        lambda c, **where: c.top(dispersion=True, **where),
        lambda c, **where: c.documents(diversity=True, **where),
    ):
        pd.testing.assert_frame_equal(ask(corpus, where="n > 0"), ask(part))


def test_the_addresses_dispersion_and_decades(inaugural):
    table = inaugural.top(dispersion=True, limit=100).set_index("ngram")
    assert table.loc[["freedom", "the"], ["documents", "dp"]].values.tolist() == [
        [36, approx(0.486738, abs=1e-6)],
        [59, approx(0.096048, abs=1e-6)],
    ]
    decades = inaugural.trend("free*", by="year // 10 * 10").set_index("year // 10 * 10")
    assert decades.loc[1960].tolist()[:6] == ["free*", 16, *[approx(16e6 / 4988)] * 2, 4988, 3]


@pytest.mark.parametrize("n", [1, 2])
def test_top_keeps_to_its_minimums(db, n):
    documents = [
        random_sentences(seed * 3, 20, 30) + [["x", "y"]] * 99 * (not seed) for seed in range(6)
    ]
    documents[0] += [[f"z{i}"] * 50 for i in range(30)]
    corpus = db.ingest("c", texts=map(as_text, documents), order=2)
    grams = [
        Counter(" ".join(s[i : i + n]) for s in d for i in range(len(s) - n + 1)) for d in documents
    ]
    counts = sum(grams, Counter())
    expected = [g for g in counts if counts[g] >= 4 and sum(g in each for each in grams) >= 3]
    expected.sort(key=lambda gram: (-counts[gram], gram))
    for limit in (2, 0):
        found = corpus.top(n, min_count=4, min_documents=3, limit=limit)
        assert list(found.ngram) == expected[: limit or None]
        assert list(found.per_million) == approx(list(found["count"] * 1e6 / corpus.tokens))


def plain_mtld(words):
    factors, seen, size = 0, set(), 0
    for word in words:
        seen.add(word)
        size += 1
        if len(seen) * 100 <= 72 * size:
            factors, seen, size = factors + 1, set(), 0
    factors += size and (1 - len(seen) / size) / 0.28
    return len(words) / factors if factors else float("nan")


@pytest.mark.parametrize("seed", range(4))
def test_diversity_equals_its_definitions(db, monkeypatch, seed):
    monkeypatch.setattr("ngramdb.store.pages.TOKENS_AT_ONCE", [50, 10**6][seed % 2])
    monkeypatch.setattr("ngramdb.analysis.diversity.LANE", 64)
    rng = random.Random(seed)
    documents = [
        [f"w{rng.randrange(kinds)}" for _ in range(size)]
        for size, kinds in rng.sample(
            [(1, 1), (99, 9), (100, 50), (900, 150), (600, 3), (300, 999)], 6
        )
    ]
    texts = [" ".join(word + rng.choice(["", " ,", "\n"]) for word in each) for each in documents]
    found = db.ingest("c", texts=[*texts, "!"], sentences="lines", order=1).documents(
        diversity=True
    )
    for words, row in zip(documents, found.itertuples(), strict=False):
        windows = [words[i : i + 100] for i in range(max(len(words) - 99, 1))]
        assert (row.types, row.ttr) == (len(set(words)), len(set(words)) / len(words))
        assert row.mattr == approx(mean(len(set(each)) / len(each) for each in windows))
        assert row.mtld == approx((plain_mtld(words) + plain_mtld(words[::-1])) / 2, nan_ok=True)
    assert found.iloc[-1, -3:].isna().all()


def test_emmas_mattr(emma):
    assert emma.documents(diversity=True).mattr[0] == approx(0.718069, abs=1e-6)


@pytest.fixture
def years(db):
    rows = ["1901,13/01/2020,a a b !", "1902,14/01/2020,a b ( )", "1915,01/02/2021,b b", ",,a"]
    return db.ingest("c", write("a.csv", "\n".join(["year,day,text", *rows])))


def test_a_trend_takes_an_expression_smooths_and_leaves_punctuation_out(years):
    found = years.trend("a", by="year // 10 * 10 AS decade", where="year > 0")
    assert found.values[:, :5].tolist() == [[1900, "a", 3, 3e6 / 8, 3e6 / 5], [1910, "a", 0, 0, 0]]
    assert found.columns[0] == "decade"
    assert list(years.trend("a", by="year(day)")["count"]) == [3, 0, 1]
    smoothed = years.trend("a", by="year", smooth=1)
    assert list(smoothed.per_million) == approx([375_000, 375_000, 0, 1e6])
    assert list(smoothed["count"]) == [2, 1, 0, 1]


@pytest.mark.parametrize(
    ("by", "cause"),
    [
        ("yaer // 10", "Did you mean 'year'"),
        ("(SELECT 1)", "subquery"),
        ("max(year)", "cannot use `by`"),
    ],
)
def test_a_faulty_expression_is_named(years, by, cause):
    with pytest.raises(OptionError, match=cause):
        years.trend("a", by=by)


def test_a_language_has_its_stop_words_unless_a_file_has_its_name(db):
    corpus = db.ingest("c", texts="The fox and der Fuchs", lowercase=False)
    assert set(corpus.top(stop_words="en").ngram) == {"fox", "der", "Fuchs"}
    assert "der" not in pairs(corpus.top(stop_words="de-AT"))
    assert set(corpus.top(stop_words=write("en", "fox")).ngram) == {"The", "and", "der", "Fuchs"}
    with pytest.raises(InputError, match="no list of stop words"):
        corpus.top(stop_words="xx")
