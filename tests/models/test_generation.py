import math
from collections import Counter

import pytest

from ngramdb import OptionError
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import FOXES, pairs, random_sentences

DRAWS = 6000


@pytest.fixture
def corpus(db):
    db.ingest("other", tokens=[["x", "w0", "y"], ["w0", "w1", "x"]], order=2)
    return db.ingest("c", tokens=random_sentences(2, 40, 5), order=3)


def check_two_steps(model, temperature=1.0, top_k=None):
    """Two-word continuations come in the shares that `next` implies."""

    def step(context):
        found = pairs(model.next(f"<s> w0 {context}", limit=0))
        allowed = [(w, p ** (1 / temperature)) for w, p in found.items() if w != "<unk>" and p]
        allowed = allowed[:top_k]
        return {w: p / sum(p for _, p in allowed) for w, p in allowed} or {"</s>": 1}

    expected = Counter()
    for first, p in step("").items():
        for second, q in ({"</s>": 1} if first == "</s>" else step(first)).items():
            expected[f"w0 {first} {second}".replace(" </s>", "")] += p * q
    options = {
        "prompt": "w0",
        "seed": 1,
        "max_tokens": 2,
        "temperature": temperature,
        "top_k": top_k,
    }
    drawn = Counter(model.generate(DRAWS, **options).text)
    assert set(drawn) <= set(expected)
    for text, p in expected.items():
        assert abs(drawn[text] - DRAWS * p) <= 4.2 * math.sqrt(DRAWS * p * (1 - p)) + 2, text


@pytest.mark.parametrize("smoothing", METHODS)
def test_samples_follow_the_smoothed_distribution(corpus, smoothing):
    check_two_steps(corpus.model(smoothing=smoothing))


@pytest.mark.parametrize("smoothing", ["kneser-ney", "katz", "add-k"])
def test_samples_follow_a_mixture(corpus, smoothing):
    check_two_steps(corpus.model(smoothing=smoothing, mix={"other": 0.6}))


def test_samples_follow_an_imported_model_in_a_mixture(db, corpus):
    corpus.export("c.arpa", prune=[0, 1, 2])
    check_two_steps(db.import_("arpa", "c.arpa").model(mix="other"))


@pytest.mark.parametrize(
    "shape", [{"temperature": 0.5}, {"top_k": 2}, {"temperature": 3, "top_k": 3}], ids=str
)
def test_temperature_and_top_k_reshape_it(corpus, shape):
    check_two_steps(corpus.model(), **shape)
    check_two_steps(corpus.model(mix="other"), **shape)


def test_a_seed_gives_the_same_text(corpus):
    first, again, other = (list(corpus.model().generate(20, seed=seed).text) for seed in (5, 5, 6))
    assert first == again != other


def test_a_very_low_temperature_takes_the_likeliest_word(foxes):
    assert set(foxes.model().generate(5, temperature=1e-9).text) == {"red fox runs"}


def test_generation_ends_where_nothing_but_unk_can_follow(db):
    model = db.ingest("c", texts="a <unk> b").model(smoothing="mle")
    assert list(model.generate(2).text) == ["a", "a"]


def test_characters_and_punctuation_are_joined(db):
    for tokenizer in ("words", "chars"):
        model = db.ingest(tokenizer, texts="well, so it is!", tokenizer=tokenizer).model(
            smoothing="mle"
        )
        assert list(model.generate(prompt="well").text) == ["well, so it is!"]


def test_a_stream_runs_to_the_token_limit(db):
    model = db.ingest("c", texts=FOXES, sentences="none").model()
    assert [len(text.split()) for text in model.generate(3, max_tokens=7).text] == [7] * 3


@pytest.mark.parametrize(
    "options",
    [{"temperature": 0}, {"temperature": -1}, {"top_k": 0}, {"count": 0}, {"seed": -1}],
    ids=str,
)
def test_a_bad_option_is_refused(foxes, options):
    with pytest.raises(OptionError, match=f"`{next(iter(options))}`"):
        foxes.model().generate(**options)
