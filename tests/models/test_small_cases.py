"""Values worked out by hand, on corpora that other toolkits get wrong."""

import math

import pytest
from pytest import approx

from ngramdb import OptionError
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import FOXES, pairs

PROPER = [name for name in METHODS if METHODS[name].sums_to_one and name != "mle"]


def exactly(value):
    return approx(value, abs=1e-12)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (269 / 672, 15 / 224, 1 / 28)),
        ({"discount": 0.75}, (635 / 1344, 25 / 448, 9 / 224)),
        ({"smoothing": "mle"}, (2 / 3, 0, 0)),
        ({"smoothing": "laplace"}, (3 / 10, 1 / 10, 1 / 10)),
        ({"smoothing": "witten-bell"}, (146 / 315, 4 / 63, 2 / 105)),
        ({"smoothing": "absolute"}, (111 / 224, 53 / 672, 3 / 112)),
        ({"smoothing": "jelinek-mercer"}, (23 / 56, 13 / 168, 1 / 28)),
        ({"smoothing": "stupid-backoff"}, (2 / 3, 1 / 15, 1 / 75)),
    ],
    ids=str,
)
def test_each_method_after_fox(foxes, options, expected):
    model = foxes.model(2, **options)
    assert [model.prob(word, "fox") for word in ("runs", "red", "owl")] == exactly(expected)


def test_an_empty_context_uses_the_lowest_level(foxes):
    found = [foxes.model(2).prob(word) for word in ("fox", "red", "<unk>")]
    assert found == exactly([11 / 56, 15 / 112, 1 / 14])
    assert foxes.vocabulary_size == 7


def test_a_streams_start_is_one_more_predecessor(db):
    streams = db.ingest("c", texts=FOXES.splitlines(), sentences="none")
    assert streams.model(2).prob("runs", "fox") == exactly(5 / 12)


def test_an_unseen_context_passes_to_the_level_below(foxes):
    assert foxes.model(3).prob("runs", "sleeps fox") == exactly(269 / 672)


def test_perplexity_of_a_seen_sentence(foxes):
    models = foxes.model(2), foxes.model(3), foxes.model(2, smoothing="mle")
    found = [model.perplexity(text="red fox runs") for model in models]
    assert [each.perplexity for each in found] == approx([2.043526, 1.716970, 1.224745], abs=5e-7)
    assert found[0].tokens == 4
    assert (found[0].nats, found[0].bits) == approx((math.log(2.043526), math.log2(2.043526)))


def test_an_unknown_word_is_scored_and_counted(foxes):
    found = foxes.model(2).perplexity(text="red owl runs")
    assert (found.perplexity, found.perplexity_known) == approx((5.435772, 3.147475), abs=5e-7)
    assert (found.oov, found.zeros) == (1, 0)


def test_a_zero_probability_gives_infinite_perplexity(foxes):
    model = foxes.model(2, smoothing="mle")
    found = model.perplexity(text="red owl runs")
    assert (found.perplexity, found.log10, found.zeros) == (math.inf, -math.inf, 2)
    [row] = model.score(text="red owl runs").itertuples()
    assert (row.probability, row.perplexity, row.tokens) == (0, math.inf, 4)


def test_the_order_decides_whether_a_short_context_is_backed_off_to(db):
    corpus = db.ingest("c", texts=[FOXES * 4])
    assert corpus.model(2).prob("runs", "fox") == exactly(773 / 1344)
    assert corpus.model().prob("runs", "fox") == exactly(773 / 1344)
    assert corpus.model(5).prob("runs", "fox") == exactly(269 / 672)


def test_discounts_out_of_range_fall_back(db):
    corpus = db.ingest("c", texts="a b b c c c d d d e e e")
    assert corpus.model(1).prob("c") == exactly(17 / 91)


@pytest.mark.parametrize("smoothing", PROPER)
@pytest.mark.parametrize(
    "text", ["hi", "a b c d e f g", "a a a a a a a a\n" * 9, "a <unk> a a <unk> <unk>\na\n<unk>"]
)
def test_tiny_and_repetitive_corpora_give_proper_distributions(db, text, smoothing):
    model, first = db.ingest("c", texts=text).model(smoothing=smoothing), text.split()[0]
    for context in ("", "<s>", first, f"<s> {first}", f"{first} {first} {first} {first}"):
        found = model.next(context, limit=0).probability
        assert found.sum() == exactly(1)
        assert found.min() > 0


def test_good_turing_on_sam(db):
    text = "Sam I am I am Sam Sam dont eat fish"
    corpus = db.ingest("c", texts=text, tokenizer="whitespace", sentences="none")
    assert pairs(corpus.spectrum()) == {1: 3, 2: 2, 3: 1}
    model = corpus.model(smoothing="good-turing")
    assert (model.prob("elephant"), model.prob("am")) == exactly((3 / 10, 3 / 20))
    assert corpus.unseen_mass() == exactly(3 / 10)


def test_the_start_marker_is_never_predicted(foxes):
    assert foxes.model().prob("<s>", "fox") == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 4}, "counted up to order 3.*\nRun: `recount\\('foxes', order=4\\)`"),
        ({"order": 0}, "`order` must be"),
        ({"smoothing": "kneserney"}, "Did you mean 'kneser-ney'"),
        ({"k": 1}, "kneser-ney has no `k`.*add-k"),
        ({"smoothing": "laplace", "k": 2}, "laplace has no `k`"),
        ({"smoothing": "add-k", "k": -1}, "`k` must be"),
        ({"smoothing": "add-k", "k": math.nan}, "`k` must be"),
        ({"discount": 0}, "`discount` must be"),
        ({"smoothing": "absolute", "discount": 1.1}, "`discount` must be"),
        ({"smoothing": "jelinek-mercer", "weights": [0.5]}, "needs 3"),
        ({"smoothing": "jelinek-mercer", "weights": [0.5, 1, 0.5]}, "below 1"),
        ({"smoothing": "good-turing", "order": 2}, "`smoothing='katz'`"),
        ({"smoothing": "simple-good-turing", "order": 2}, "`smoothing='katz'`"),
        ({"vocabulary_size": 0}, "`vocabulary_size` must be"),
        ({"tune_on": "x.txt"}, "none to fit"),
        ({"smothing": "mle"}, "Did you mean 'smoothing'"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(foxes, options, message):
    with pytest.raises(OptionError, match=message):
        foxes.model(**options)


def test_stupid_backoff_has_no_perplexity(foxes):
    model = foxes.model(smoothing="stupid-backoff")
    with pytest.raises(OptionError, match="scores, not probabilities"):
        model.perplexity(text="red fox")
    assert model.score(text="red fox").perplexity.isna().all()
