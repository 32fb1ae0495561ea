"""Every method, on random small corpora, against the plain reference."""

import random

import pytest
from pytest import approx

import ngramdb
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import as_text, counts_of, pairs, random_sentences
from tests.reference import END, START, Reference, count_ngrams

VARIANTS = [(name, {}) for name in METHODS] + [
    ("kneser-ney", {"discount": 0.6}),
    ("absolute", {"discount": 1}),
    ("add-k", {"k": 0.01}),
    ("jelinek-mercer", {"weights": [0.9, 0.0, 0.3, 0.7]}),
]


@pytest.fixture(scope="module", params=range(10))
def case(request):
    seed = request.param
    sentences, marked = random_sentences(seed), seed % 4 != 3
    if seed == 0:  # Large enough for Kneser-Ney's and Katz's own discounts.
        sentences = random_sentences(seed, 900, 400)
    with ngramdb.connect() as db:
        db.ingest("c", tokens=sentences, order=4, sentences="lines" if marked else "none")
        yield db, sentences, marked, seed


def test_counts_equal_the_reference(case):
    db, sentences, marked, _ = case
    expected = count_ngrams(sentences, 4, marked)
    assert counts_of(db, "c") == {" ".join(gram): count for gram, count in expected.items()}


def test_the_largest_corpus_needs_no_fallback_discounts():
    sentences = random_sentences(0, 900, 400)
    assert Reference(sentences, 2).discounts(2)[1] != 0.5
    assert Reference(sentences, 2, "katz")._katz_kept(2)(9) == 9


@pytest.mark.parametrize(("smoothing", "options"), VARIANTS, ids=str)
def test_prob_next_score_and_matrix_equal_the_reference(case, smoothing, options):
    db, sentences, marked, seed = case
    rng = random.Random(f"{seed}{smoothing}")
    order = 1 if METHODS[smoothing].unigram_only else rng.choice([1, 2, 3, 3, 4, 4])
    options = {name: v[:order] if name == "weights" else v for name, v in options.items()}
    reference = Reference(sentences, order, smoothing, marked, **options)
    model = db["c"].model(order, smoothing=smoothing, **options)

    texts = [rng.choice(sentences), *random_sentences(seed + 100, 3, 12)]
    expected = [p for text in texts for p in reference.sentence(text)]
    for copies in (1, 20):  # A few tokens and many go different ways.
        found = model.score(tokens=texts * copies, per="token").probability
        assert list(found) == approx(expected * copies, rel=1e-9)

    for context in ([START] * marked + texts[0][:2], texts[0][-3:], texts[1][:3], []):
        distribution = pairs(model.next(context, limit=0))
        expected = {word: reference.prob(word, context) for word in reference.vocabulary}
        assert distribution == approx(expected, rel=1e-9)
        assert list(model.next(context, limit=3).word) == list(distribution)[:3]
        word = rng.choice(sorted(distribution))
        assert model.prob(word, context) == approx(distribution[word], rel=1e-12)
        if METHODS[smoothing].sums_to_one and (smoothing != "mle" or any(expected.values())):
            assert sum(distribution.values()) == approx(1, abs=1e-11)
            assert smoothing == "mle" or min(distribution.values()) > 0

    matrix = db["c"].matrix(order, probabilities=True, top=6, smoothing=smoothing, **options)
    for label, row in matrix.iterrows():
        context = label.split()
        context = context[max(context.count(START) - 1, 0) :]
        assert dict(row) == approx({w: reference.prob(w, context) for w in row.index}, rel=1e-9)


@pytest.mark.parametrize("smoothing", ["kneser-ney", "katz", "add-k"])
def test_a_long_text_equals_the_reference(smoothing):
    sentences, texts = random_sentences(0, 900, 400), random_sentences(1, 200, 420)
    reference = Reference(sentences, 4, smoothing)
    with ngramdb.connect(threads=2) as db:
        model = db.ingest("c", tokens=sentences, order=4).model(smoothing=smoothing)
        found = model.score(tokens=texts, per="token").probability
    assert list(found) == approx([p for text in texts for p in reference.sentence(text)], rel=1e-9)


def test_a_short_context_has_the_model_of_its_own_length(case):
    db, sentences, marked, _ = case
    context = sentences[0][:1]
    reference = Reference(sentences, 2, marked=marked)
    expected = {word: reference.prob(word, context) for word in reference.vocabulary}
    assert pairs(db["c"].model().next(context, limit=0)) == approx(expected, rel=1e-9)


def test_the_macros_equal_the_default_model(case):
    db, sentences, marked, seed = case
    model, text = db["c"].model(), [*sentences[-1], "never-seen", *sentences[0]]
    for context in ([START, START, *text[:1]], text[:1], text[:3], text, []):
        found = db.sql("FROM next_words('c', ?)", [context])
        assert pairs(found) == approx(pairs(model.next(context, limit=0)), rel=1e-12)
    found = db.sql("FROM token_scores('c', ?)", [text])
    assert list(found.token) == text + [END] * marked
    assert list(found.position) == list(range(1, len(found) + 1))
    assert list(found.probability) == approx(Reference(sentences, 4, marked=marked).sentence(text))
    n = seed % 4 + 1
    assert pairs(db.sql("FROM spectrum('c', ?)", [n])) == pairs(db["c"].spectrum(n))


@pytest.mark.parametrize("smoothing", [name for name in METHODS if METHODS[name].sums_to_one])
def test_a_closed_vocabulary_counts_its_unused_words(db, smoothing):
    sentences, listed = random_sentences(1, 30, 6), ["w0", "w1", "w2", "spare", "other"]
    corpus = db.ingest("c", texts=as_text(sentences), vocabulary=listed, order=2)
    closed = [[word if word in listed else "<unk>" for word in each] for each in sentences]
    model = corpus.model(smoothing=smoothing)
    reference = Reference(closed, model.order, smoothing, words=listed)
    expected = {word: reference.prob(word, ["w0"]) for word in reference.vocabulary}
    assert pairs(model.next("w0", limit=0)) == approx(expected, rel=1e-9)
    assert sum(expected.values()) == approx(1)


@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "katz", "laplace"])
def test_a_large_vocabularys_first_answers_are_those_of_its_whole_table(db, monkeypatch, smoothing):
    monkeypatch.setattr("ngramdb.models.live.part.LARGE_VOCABULARY", 0)
    model = db.ingest("c", tokens=random_sentences(1, 500, 400)).model(smoothing=smoothing)
    first = model.prob("w3", "w0 w90"), model.next("w1 w200", limit=5), model.prob("owl", "w0 w1")
    whole = model.next("w1 w200", limit=0)
    assert first[1].equals(whole[:5])
    assert first[0] == approx(pairs(model.next("w0 w90", limit=0))["w3"])
    flat = db["c"].model(3, smoothing="jelinek-mercer", weights=[0, 0.5, 0.5])
    assert flat.next("owl owl", limit=3).equals(flat.next("owl owl", limit=0)[:3])
    assert first[2] == approx(pairs(model.next("w0 w1", limit=0))["<unk>"])
