"""The cache, against a plain reference and the figures for the Penn Treebank."""

import json
import math
import pickle
import random
from pathlib import Path

import pytest

import ngramdb
from ngramdb import OptionError

WEIGHTS = (0.2, 0.15, 0.1)
TRAINING = "a b c d\nb c a\nc c d a b\nd a\na b c a b d"
KNOWN, NEW = list("abcd"), ["x", "y"]


def plain_cache(document, word, own, size, weights=WEIGHTS):
    """The probability of a `word` after a `document`, where the model alone gives it `own`."""
    frequencies = []
    for n in (1, 2, 3):
        ends = range(max(len(document) - size, n - 1), len(document))
        context = document[len(document) - n + 1 :]
        followers = [document[end] for end in ends if document[end - n + 1 : end] == context]
        frequencies.append(followers.count(word) / len(followers) if followers else None)
    pairs = list(zip(weights, frequencies, strict=True))
    if word in NEW and any(weight and frequency for weight, frequency in pairs):
        own = 0
    mixed = sum(weight * (own if frequency is None else frequency) for weight, frequency in pairs)
    return (1 - sum(weights)) * own + mixed


def plain_scores(rows, size, weights=WEIGHTS):
    """The probability of each token with the cache, from its row without it."""
    documents, found = {}, []
    for name, word, own in zip(rows["document"], rows["token"], rows["probability"], strict=True):
        found.append(plain_cache(documents.setdefault(name, []), word, own, size, weights))
        documents[name].append(word)
    return found


def random_text(rng, sentences):
    words = rng.sample(KNOWN + NEW, rng.randint(2, 6))
    return "\n".join(" ".join(rng.choices(words, k=rng.randint(1, 7))) for _ in range(sentences))


@pytest.fixture
def letters(db):
    return db.ingest("letters", texts=[TRAINING], tokenizer="whitespace", order=3)


@pytest.fixture(params=["live", "unigrams", "frozen", "mixture", "blend", "stream"])
def make(request, db, letters):
    """Makes a kind of model, with the cache that its arguments describe, or with none."""
    kind, corpus, options = request.param, letters, {}
    if kind == "frozen":
        frozen = letters.model().freeze()
        return lambda **cache: frozen.with_cache(**cache) if cache else frozen
    if kind == "stream":
        corpus = db.ingest("stream", texts=[TRAINING], tokenizer="whitespace", sentences="none")
    if kind == "unigrams":
        options["order"] = 1
    if kind in ("mixture", "blend"):
        other = db.ingest("other", texts=["d c e\ne b"], tokenizer="whitespace", order=2)
        options["mix"] = {other if kind == "mixture" else other.model().freeze(): 0.3}
    return lambda **cache: corpus.model(**options, **cache)


def test_the_cache_gives_the_known_perplexities_on_the_penn_treebank(ptb, data):
    test, frozen = data / "ptb/ptb.test.txt", ptb.model(5).freeze()
    assert round(frozen.perplexity(test).perplexity, 2) == 141.19
    assert round(ptb.model(5, cache=200).perplexity(test).perplexity, 2) == 120.62
    assert round(frozen.with_cache(500).perplexity(test).perplexity, 2) == 120.44
    tuned = frozen.with_cache(500, tune_on=data / "ptb/ptb.valid.txt")
    assert round(tuned.perplexity(test).perplexity, 2) == 119.71
    assert tuned.cache_weights == pytest.approx((0.084, 0.070, 0.066), abs=0.001)


def test_scores_equal_the_plain_reference(make):
    rng = random.Random(1)
    for size, weights in [(1, WEIGHTS), (2, WEIGHTS), (9, (0, 0.3, 0.2)), (1000, WEIGHTS)]:
        texts = [random_text(rng, rng.randint(1, 8)) for _ in range(5)]
        own = make().score(texts=texts, per="token")
        model = make(cache=size, cache_weights=weights)
        rows, expected = model.score(texts=texts, per="token"), plain_scores(own, size, weights)
        assert list(rows["probability"]) == pytest.approx(expected)
        assert list(rows["oov"]) == list(own["oov"])
        assert model.perplexity(texts=texts).log10 == pytest.approx(sum(map(math.log10, expected)))


@pytest.mark.parametrize("size", [1, 4, 30, 1_000_000])
def test_the_cache_runs_across_batches_and_stops_at_a_documents_end(letters, monkeypatch, size):
    monkeypatch.setattr("ngramdb.runtime.files.reading.READ_CHARACTERS", 20)
    monkeypatch.setattr("ngramdb.text.passages.BATCH_CHARACTERS", 20)
    monkeypatch.setattr("ngramdb.models.texts.SCORING_CHARACTERS", 30)
    rng = random.Random(size)
    texts = [random_text(rng, 20) + "\n" * 90 + random_text(rng, 9), "", "a", random_text(rng, 25)]
    paths = [f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        Path(path).write_text(text)
    expected = plain_scores(letters.model().score(paths, per="token"), size)
    rows = letters.model(cache=size, cache_weights=WEIGHTS).score(paths, per="token")
    assert list(rows["probability"]) == pytest.approx(expected)


def test_every_unit_and_a_stored_text_have_the_same_total(db, letters):
    texts = [random_text(random.Random(seed), 6) for seed in range(3)]
    model = letters.model(cache=10)
    total = model.perplexity(texts=texts).log10
    for per in ("sentence", "line", "document", "token"):
        assert model.score(texts=texts, per=per)["log10"].sum() == pytest.approx(total)
    stored = db.ingest("held", texts=texts, tokenizer="whitespace")
    assert model.perplexity(on=stored).log10 == pytest.approx(total)


def test_end_markers_are_in_the_cache_even_when_they_are_not_scored(letters):
    model, text = letters.model(cache=5), random_text(random.Random(3), 9)
    rows = model.score(text=text, per="token")
    expected = list(rows["probability"][rows["token"] != "</s>"])
    for options in ({"per": "token", "end": False}, {"per": "word"}):
        assert list(model.score(text=text, **options)["probability"]) == pytest.approx(expected)


def test_a_group_of_records_is_one_document(letters):
    records = [{"item": item, "text": word} for item in (1, 2) for word in "axax"]
    Path("words.jsonl").write_text("\n".join(map(json.dumps, records)))
    model = letters.model(cache=5)
    expected = list(model.score(text="a x a x", per="word")["log10"])
    assert list(model.score("words.jsonl", group_by="item")["log10"]) == pytest.approx(expected * 2)


def test_prob_and_next_equal_the_plain_reference_and_sum_to_one(make):
    rng, plain = random.Random(5), make()
    for size, weights in [(1, WEIGHTS), (3, WEIGHTS), (6, (0, 0.3, 0.2)), (100, WEIGHTS)] * 3:
        model = make(cache=size, cache_weights=weights)
        gap = " </s> <s> " if plain.settings.marked else " "
        typed = (random_text(rng, rng.randint(1, 4)) + rng.choice(["", "\n"])).replace("\n", gap)
        document = [token for token in typed.split() if token != "<s>"]
        listed = dict(model.next(typed, limit=0).to_numpy())
        assert sum(listed.values()) == pytest.approx(1, abs=1e-6)
        for word in KNOWN + NEW:
            expected = plain_cache(document, word, plain.prob(word, typed), size, weights)
            assert model.prob(word, typed) == pytest.approx(expected)
            if word in KNOWN or listed.get(word):
                assert listed[word] == pytest.approx(expected)
        best = model.next(typed, limit=2)
        assert list(best["word"]) == list(listed)[:2]


def test_with_nothing_typed_the_cache_changes_nothing(make):
    for ask in (lambda model: model.next("", limit=0), lambda model: model.complete("")):
        plain, cached = ask(make()), ask(make(cache=9))
        assert list(cached.iloc[:, 0]) == list(plain.iloc[:, 0])
        assert list(cached["probability"]) == pytest.approx(list(plain["probability"]))


def test_a_literal_unk_lends_nothing_to_an_unknown_word(letters):
    model = letters.model(cache=9)
    scored = model.score(text="<unk> a <unk> x", per="token")["probability"]
    assert model.prob("<unk>", "<s> <unk> a") == pytest.approx(scored[2])
    assert model.prob("x", "<s> <unk> a <unk>") == pytest.approx(scored[3])


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_name_that_only_the_document_has_is_offered(db, is_frozen):
    corpus = db.ingest("zoo", texts=["We saw the zebra. We met the keeper."], order=3)
    model = corpus.model().freeze().with_cache(50) if is_frozen else corpus.model(cache=50)
    typed = "We met Zaphod Beeblebrox at the zoo, and we saw "
    assert "zaphod" not in set(corpus.model().complete(typed + "Z")["completion"])
    assert list(model.complete(typed + "Za")["completion"]) == ["zaphod"]
    pairs, once = dict(model.complete(typed + "Za", words=2, limit=20).to_numpy()), 0.07 / 11
    assert pairs["zaphod beeblebrox"] == pytest.approx(once * (once + 0.05))
    assert model.complete(typed + "Zpa", typos=1)["completion"][0] == "zaphod"
    assert list(model.next(typed + "Zaphod", prefix="Bee")["word"]) == ["beeblebrox"]
    assert model.completed(typed + "Za", "zaphod") == typed + "Zaphod "
    assert model.complete("We saw Za").empty  # A half-typed word is not yet in the cache.


def test_a_run_of_different_unknown_words_gains_nothing_from_the_cache(letters):
    text = " ".join(f"word{number}" for number in range(50))
    plain, cached = (letters.model(cache=size).perplexity(text=text) for size in (None, 20))
    assert cached.oov == plain.oov == 50
    assert cached.perplexity > plain.perplexity


def test_tuning_fits_the_mixture_and_then_the_cache(db, letters):
    other = db.ingest("other", texts=["d c e\ne b"], tokenizer="whitespace", order=2)
    Path("held.txt").write_text("a b x c\ne d\n" * 3 + random_text(random.Random(2), 20))
    tuned = letters.model(mix=other, cache=20, tune_on="held.txt")
    assert tuned.mix == letters.model(mix=other, tune_on="held.txt").mix
    best, mix = tuned.perplexity("held.txt").perplexity, {other: tuned.mix["other"]}
    for order in range(3):
        for factor in (0.9, 1.02):
            weights = list(tuned.cache_weights)
            weights[order] *= factor
            nearby = letters.model(mix=mix, cache=20, cache_weights=weights)
            assert nearby.perplexity("held.txt").perplexity > best - 1e-4
    given = letters.model(mix=other, cache=20, cache_weights=WEIGHTS, tune_on="held.txt")
    assert given.cache_weights == WEIGHTS


def test_several_methods_each_get_a_cache_of_their_own(letters):
    Path("held.txt").write_text(random_text(random.Random(4), 30))
    methods, options = ["witten-bell", "jelinek-mercer"], {"cache": 9, "tune_on": "held.txt"}
    rows = letters.models(smoothing=methods, **options).perplexity("held.txt")
    alone = [letters.model(smoothing=each, **options).perplexity("held.txt") for each in methods]
    assert list(rows["log10"]) == pytest.approx([each.log10 for each in alone])


def test_a_files_cache_is_the_same_in_a_terminal_and_after_pickling(letters, cli):
    letters.export("letters.arpa")
    model = ngramdb.load("letters.arpa").with_cache(4, cache_weights=WEIGHTS)
    expected = sum(
        map(math.log10, plain_scores(letters.model().score(text="a x a", per="token"), 4))
    )
    again = pickle.loads(pickle.dumps(model))
    assert again.perplexity(text="a x a").log10 == pytest.approx(expected, abs=1e-5)
    options = ["--text", "a x a", "--cache", 4, "--cache-weights", "0.2,0.15,0.1"]
    [row] = cli.rows("perplexity", "letters.arpa", *options)
    assert row["log10"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cache": 0}, "from 1 to 1,000,000"),
        ({"cache": 2.5}, "whole number"),
        ({"cache": 1_000_001}, "from 1 to 1,000,000"),
        ({"cache_weights": WEIGHTS}, "needs a cache"),
        ({"cache": 5, "cache_weights": [0.1, 0.1]}, "three numbers"),
        ({"cache": 5, "cache_weights": 0.1}, "three numbers"),
        ({"cache": 5, "cache_weights": "0.1"}, "three numbers"),
        ({"cache": 5, "cache_weights": [0.1, -0.1, 0]}, "from 0 to 1"),
        ({"cache": 5, "cache_weights": [0.1, math.nan, 0]}, "from 0 to 1"),
        ({"cache": 5, "cache_weights": [0.5, 0.4, 0.3]}, "sum to 1.2"),
        ({"cache": 5, "cache_weights": WEIGHTS, "tune_on": "held.txt"}, "none to fit"),
        ({"cache": 5, "smoothing": "stupid-backoff"}, "needs probabilities"),
        ({"cache": 5, "smoothing": "good-turing"}, "sum to one"),
    ],
)
def test_a_cache_that_cannot_be_is_refused(letters, options, message):
    with pytest.raises(OptionError, match=message):
        letters.model(**options)


@pytest.mark.parametrize(
    "use",
    [
        lambda corpus: corpus.model(cache=5).export("out.ngm"),
        lambda corpus: corpus.model(cache=5).freeze(),
        lambda corpus: corpus.model(cache=5).generate(),
        lambda corpus: corpus.model(cache=5).steps("a", "b"),
        lambda corpus: corpus.model(cache=5).next("a", longest=True),
        lambda corpus: corpus.model(cache=5).score(text="a", per="token", entropy=True),
        lambda corpus: corpus.model(cache=5).annotate("in.jsonl", output="out.jsonl"),
        lambda corpus: corpus.model(cache=5).filter("in.jsonl", max_perplexity=9),
        lambda corpus: corpus.model().freeze().with_cache(5).export("out.arpa"),
        lambda corpus: corpus.models(smoothing=["mle"], cache=5).steps("a"),
        lambda corpus: corpus.export("out.arpa", cache=5),
        lambda corpus: corpus.export("out.counts", cache=5),
        lambda corpus: corpus.matrix(probabilities=True, cache=5),
    ],
)
def test_a_cache_is_refused_where_it_cannot_apply(letters, use):
    Path("in.jsonl").write_text('{"text": "a b"}\n')
    with pytest.raises(OptionError, match="cache"):
        use(letters)
    assert not list(Path().glob("out*"))
