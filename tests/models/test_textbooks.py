"""The figures that textbooks and course notebooks print."""

import math

import pandas as pd
import pytest
from pytest import approx

from ngramdb import plots
from tests.corpora import pairs

WORDS = ["i", "like", "a", "cat", "this", "dog", "is", "<e>", "<unk>"]


@pytest.fixture
def cats(db):
    return db.ingest("c", texts="i like a cat\nthis dog is like a cat", end_token="<e>")


def test_padded_counts(cats):
    twice, once = ["<s>", "<e>", "like", "a", "cat"], ["i", "this", "dog", "is"]
    assert pairs(cats.top(1, padded=True)) == dict.fromkeys(twice, 2) | dict.fromkeys(once, 1)
    twice = ["<s> <s>", "like a", "a cat", "cat <e>"]
    once = ["<s> i", "i like", "<s> this", "this dog", "dog is", "is like"]
    assert pairs(cats.top(2, padded=True)) == dict.fromkeys(twice, 2) | dict.fromkeys(once, 1)


def test_add_one(cats):
    small = cats.model(2, smoothing="add-k", vocabulary_size=7)
    assert small.prob("cat", "a") == approx(1 / 3, abs=1e-12)
    others = dict.fromkeys(WORDS, 1 / 11)
    found = cats.model(2, smoothing="add-k").next("a")
    assert pairs(found) == approx(others | {"cat": 3 / 11}, abs=1e-12)
    found = cats.model(3, smoothing="add-k").next("<s> <s>")
    assert pairs(found) == approx(others | {"i": 2 / 11, "this": 2 / 11}, abs=1e-12)


def test_count_matrices(cats):
    def filled(row):
        return dict(row[row > 0])

    bigrams, trigrams = cats.matrix(), cats.matrix(3)
    assert (bigrams.shape, trigrams.shape) == ((8, 9), (9, 9))
    assert set(bigrams.columns) == set(WORDS) and "<e>" not in bigrams.index
    assert filled(bigrams.loc["<s>"]) == filled(trigrams.loc["<s> <s>"]) == {"i": 1, "this": 1}
    assert filled(bigrams.loc["cat"]) == {"<e>": 2}
    assert filled(trigrams.loc["like a"]) == {"cat": 2}


def test_probability_matrix(cats):
    found = cats.matrix(probabilities=True, smoothing="add-k")
    assert dict(found.loc["dog"]) == approx(dict.fromkeys(WORDS, 0.1) | {"is": 0.2}, abs=1e-12)
    assert found.loc["a", "cat"] == approx(3 / 11, abs=1e-12)
    assert list(found.sum(axis=1)) == approx([1] * 8, abs=1e-12)


def test_emmas_counts(emma):
    assert (emma.tokens, emma.types) == (161_600, 7_079)
    words, bigrams = emma.top(limit=10), emma.top(2, limit=5)
    assert " ".join(words.ngram) == "to the and of i a it her was she"
    assert list(words["count"]) == [5239, 5201, 4896, 4291, 3178, 3129, 2528, 2469, 2398, 2340]
    assert list(bigrams.ngram) == ["to be", "of the", "it was", "in the", "i am"]
    assert list(bigrams["count"]) == [607, 566, 448, 446, 395]
    assert (words.share[0], bigrams.share[0]) == approx((0.032420, 0.003756), abs=5e-7)


def test_emmas_spectrum(emma):
    found = emma.spectrum()
    assert list(found.types[:10]) == [2739, 1027, 565, 418, 305, 200, 160, 138, 113, 107]
    assert pairs(found[-3:]) == {4896: 1, 5201: 1, 5239: 1}
    assert found.turing[0] == approx(2 * 1027 / 2739) and math.isnan(found.turing.iloc[-1])


def test_emmas_relative_frequencies(emma):
    [row] = emma.model(1, smoothing="mle").score(text="to the end").itertuples()
    assert row.probability == approx(3.0992e-7, abs=5e-12)
    assert row.nats == approx(4.99564838, abs=5e-9)
    bigram = emma.model(2, smoothing="mle")
    assert bigram.perplexity(text="to be or not to be").nats == approx(3.74952795, abs=5e-9)
    assert bigram.prob("be", "to") == approx(607 / 5239, abs=1e-12)


@pytest.mark.parametrize(
    ("text", "expected", "nats"),
    [
        (
            "zzyzx is boring us to death",
            [5.92842e-6, 0.00735717, 5.92842e-6, 0.00086555, 0.03106492, 6.52126e-5],
            8.190878,
        ),
        ("probably coming home", [0.00021935, 0.00053356, 0.00077662], 7.707111),
    ],
)
def test_emma_under_add_one(emma, text, expected, nats):
    model = emma.model(1, smoothing="add-k", vocabulary_size=7079)
    found = model.score(text=text, per="token").probability
    assert [float(f"{p:.6g}") if p < 1e-4 else round(p, 8) for p in found] == expected
    assert model.perplexity(text=text).nats == approx(nats, abs=5e-7)


def test_emma_under_good_turing(emma):
    found = emma.model(smoothing="good-turing").score(text="probably coming home", per="token")
    assert list(found.probability) == approx([0.00011448, 0.00074257, 0.00081064], abs=5e-9)
    assert found.log10.sum() * math.log(10) == approx(-23.398178, abs=5e-7)


def test_a_bag_of_words_has_emmas_shares(emma):
    texts = emma.model(1, smoothing="mle").generate(1000, seed=1).text
    drawn = pd.Series(" ".join(texts).split())
    assert len(drawn) == 50_000
    for word, share in pairs(emma.top(limit=10), value=2).items():
        assert (drawn == word).mean() == approx(share, abs=4 * math.sqrt(share / len(drawn)))


@pytest.mark.parametrize(
    ("name", "unseen", "slope"),
    [("prosody", 0.003883244, -1.389374), ("chinese-plurals", 0.04090978, -1.964591)],
)
def test_simple_good_turing_gives_gales_tables(db, data, name, unseen, slope):
    table = pd.read_csv(data / f"good-turing/{name}.tsv", sep="\t")
    counts = zip(table["count"], table.types, strict=True)
    tokens = [f"w{c}_{i}" for c, types in counts for i in range(types) for _ in range(c)]
    corpus = db.ingest("c", tokens=tokens, order=1)
    found, model = corpus.spectrum(), corpus.model(smoothing="simple-good-turing")
    assert list(found.smoothed) == approx(list(table.smoothed), rel=1e-6)
    assert (corpus.unseen_mass(), model.prob("new")) == approx((unseen, unseen), rel=1e-6)
    assert model.prob("w1_0") == approx(table.smoothed[0] / len(tokens), rel=1e-6)
    x, y = plots.spectrum(found).axes[2].lines[-1].get_data()
    assert math.log(y[-1] / y[0]) / math.log(x[-1] / x[0]) == approx(slope, abs=5e-7)
