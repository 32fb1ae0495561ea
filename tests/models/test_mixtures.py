import math

import pytest
from pytest import approx

from ngramdb import CorpusError, OptionError
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import FOXES, as_text, pairs, random_sentences, write
from tests.reference import Reference


def test_an_equal_mixture_worked_by_hand(db, foxes):
    db.ingest("owls", texts="grey owl sleeps\ngrey fox sleeps")
    found = pairs(foxes.model(2, mix="owls").next("fox", limit=0))
    assert (found["runs"], found["owl"]) == approx((121 / 576, 7 / 144), abs=1e-12)
    assert len(found) == 9 and sum(found.values()) == approx(1, abs=1e-12)


@pytest.mark.parametrize("smoothing", [name for name in METHODS if METHODS[name].sums_to_one])
def test_a_mixture_equals_the_reference_also_with_unk_in_a_corpus(db, smoothing):
    texts = {"a": random_sentences(2, 20, 4), "b": random_sentences(1, 20, 9), "c": [["x", "w0"]]}
    for name, sentences in texts.items():
        db.ingest(name, tokens=sentences, order=3)
    model = db["a"].model(smoothing=smoothing, mix={"b": 0.3, "c": 0.2})
    joint = {word for sentences in texts.values() for each in sentences for word in each}
    parts = [Reference(each, model.order, smoothing, words=joint) for each in texts.values()]

    def expected(word, context):
        return sum(
            w * part.prob(word, context) for w, part in zip((0.5, 0.3, 0.2), parts, strict=True)
        )

    for context in (["<s>"], ["<s>", "x"], ["w8", "w0"], ["w0", "zebra"]):
        found = pairs(model.next(context, limit=0))
        assert found == approx({word: expected(word, context) for word in parts[0].vocabulary})
        assert model.prob("w7", context) == approx(found["w7"])
        assert smoothing == "mle" or sum(found.values()) == approx(1)
    padded = ["<s>", "x", "w0", "zebra", "w8", "</s>"]
    found = model.score(tokens=[padded], per="token")
    assert list(found.probability) == approx([expected(padded[i], padded[:i]) for i in range(1, 6)])
    assert list(found.oov) == [False, False, True, False, False]


@pytest.mark.parametrize("seed", range(4))
def test_fitted_mixture_weights_are_the_best(db, seed):
    db.ingest("a", tokens=random_sentences(seed, 40, 9))
    db.ingest("b", tokens=random_sentences(seed + 9, 40, 30))
    held_out = write("dev.txt", as_text(random_sentences(seed + 50, 30, 14)))
    fitted = db["a"].model(2, mix="b", tune_on=held_out)
    assert sum(fitted.mix.values()) == approx(1)
    best = fitted.perplexity(held_out).perplexity
    for weight in (0.5, 0.1, 0.9, fitted.mix["b"] * 0.95):
        assert best <= db["a"].model(2, mix={"b": weight}).perplexity(held_out).perplexity + 1e-6


def test_fitted_jelinek_mercer_weights_are_the_best(db):
    sentences, held_out = random_sentences(0, 200, 40), random_sentences(3, 60, 50)
    held_out += sentences[:10]
    corpus = db.ingest("a", tokens=sentences, order=3)
    fitted = corpus.model(
        smoothing="jelinek-mercer", tune_on=write("dev", as_text(held_out))
    ).weights

    def likelihood(weights):
        reference = Reference(sentences, 3, "jelinek-mercer", weights=weights)
        return sum(math.log(p) for each in held_out for p in reference.sentence(each))

    for level in range(3):
        for step in (-0.01, 0.01):
            moved = [min(max(w + step * (i == level), 0), 0.999) for i, w in enumerate(fitted)]
            assert likelihood(moved) <= likelihood(fitted)
    assert likelihood(fitted) > likelihood([0.5] * 3)


def test_tuning_on_the_training_text_keeps_every_word_possible(foxes):
    model = foxes.model(smoothing="jelinek-mercer", tune_on=foxes)
    assert max(model.weights) < 1 and model.prob("owl", "red fox") > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mix": {"b": 1.2}}, "from 0 to 1"),
        ({"mix": {"b": 0.6, "c": 0.6}}, "sum to 1.2"),
        ({"mix": "foxes"}, "twice"),
        ({"mix": "b", "smoothing": "good-turing"}, "sum to one"),
        ({"mix": "b", "smoothing": "stupid-backoff"}, "sum to one"),
    ],
    ids=str,
)
def test_a_bad_mixture_is_refused(db, foxes, options, message):
    db.ingest("b", texts="a")
    with pytest.raises(OptionError, match=message):
        foxes.model(**options)


@pytest.mark.parametrize(
    ("options", "setting"),
    [
        ({"tokenizer": "alpha"}, "`tokenizer='alpha'`"),
        ({"lowercase": False}, "`lowercase=False`"),
        ({"sentences": "none"}, "`sentences='none'`"),
    ],
)
def test_corpora_that_read_differently_cannot_be_mixed(db, foxes, options, setting):
    db.ingest("other", texts=FOXES, **options)
    with pytest.raises(CorpusError, match=setting):
        foxes.model(mix="other")
