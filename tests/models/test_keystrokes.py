"""`keystrokes`, against a typist who asks `complete` at every key."""

import random
import re
from pathlib import Path

import pytest

from ngramdb import OptionError

WORDS = [
    "a",
    "an",
    "and",
    "ant",
    "b",
    "be",
    "bed",
    "bee",
    "beet",
    "c",
    "cab",
    "cat",
    "cats",
    ",",
    ".",
]
NAMES = ["anna", "anne", "beebe", "zed", "<unk>"]
MODELS = {
    "kneser-ney": {},
    "unigrams": {"order": 1},
    "katz": {"smoothing": "katz"},
    "mixture": {"mix": {"other": 0.4}},
}


def random_text(rng, words, sentences):
    weights = [rng.random() ** 2 for _ in words]
    lines = (rng.choices(words, weights, k=rng.randint(1, 8)) for _ in range(sentences))
    return "\n".join(map(" ".join, lines))


def plain_typist(model, documents, limit):
    """The characters and the keys of some documents, each of which has a sentence a line."""
    characters = keys = 0
    for document in documents:
        earlier = ""
        for line in document.splitlines():
            characters += len(line) + 1
            for found in re.finditer(r"(<unk>|--|\w+(?:'\w+)?|\S)( |$)?", line):
                word, before = found[1], earlier + line[: found.start()]
                for size in range(len(word)):
                    offers = model.complete(before + word[:size], limit=limit, partial=size > 0)
                    if word.lower() in [each.strip() for each in offers["completion"]]:
                        keys += size + 1
                        break
                else:
                    keys += len(word) + (found[2] is not None)
            if model.cache:
                earlier += f"{line} </s> <s> "
    return characters, keys


def assert_typed_alike(model, documents, limit):
    characters, keys = plain_typist(model, documents, limit)
    found = model.keystrokes(texts=documents, limit=limit)
    assert (found.characters, found.keystrokes) == (characters, keys)
    assert found.saved == pytest.approx(1 - keys / characters)


@pytest.fixture
def corpus(db):
    rng = random.Random(0)
    db.ingest("other", texts=[random_text(rng, [*WORDS, "zed"], 9)], tokenizer="whitespace")
    return db.ingest("c", texts=[random_text(rng, WORDS, 40)], tokenizer="whitespace", order=3)


def test_a_word_costs_its_typed_start_and_one_key(db):
    model = db.ingest("c", texts=["cat cat cat car car dog"], tokenizer="whitespace").model(
        1, smoothing="mle"
    )
    # `cat` is offered at once, `dog` after `d`, and neither `car` nor `emu` before its end.
    found = model.keystrokes(text="cat dog car emu", limit=1)
    assert (found.characters, found.keystrokes, found.saved) == (16, 1 + 2 + 4 + 4, 5 / 16)


@pytest.mark.parametrize("cache", [None, 3, 40])
@pytest.mark.parametrize("kind", MODELS)
def test_keystrokes_equals_a_plain_loop_over_complete(corpus, monkeypatch, kind, cache):
    monkeypatch.setattr("ngramdb.models.keystrokes.offers.PAIRS_AT_ONCE", 50)
    rng = random.Random(f"{kind} {cache}")
    model = corpus.model(**MODELS[kind]).freeze()
    if cache:
        weights = rng.choice([(0.07, 0.05, 0.03), (0.2, 0.3, 0.3), (0, 0.2, 0.4)])
        model = model.with_cache(cache, cache_weights=weights)
    for limit in (1, 3):
        documents = [random_text(rng, rng.sample(WORDS + NAMES, 9), 8) for _ in range(2)]
        assert_typed_alike(model, documents, limit)


@pytest.mark.parametrize("smoothing", ["add-k", "mle", "stupid-backoff"])
def test_a_method_with_many_ties_or_no_probabilities_is_typed_alike(corpus, smoothing):
    text = random_text(random.Random(1), WORDS + NAMES, 6)
    assert_typed_alike(corpus.model(smoothing=smoothing), [text], 2)


@pytest.mark.parametrize("sentences", [2, 30])
def test_a_live_model_is_typed_alike_across_batches(corpus, monkeypatch, sentences):
    monkeypatch.setattr("ngramdb.runtime.files.reading.READ_CHARACTERS", 20)
    monkeypatch.setattr("ngramdb.text.passages.BATCH_CHARACTERS", 20)
    monkeypatch.setattr("ngramdb.models.texts.SCORING_CHARACTERS", 60)
    text = random_text(random.Random(2), WORDS + NAMES, sentences)
    Path("text.txt").write_text(text)
    model = corpus.model(cache=25, mix="other")
    found = model.keystrokes("text.txt")
    assert (found.characters, found.keystrokes) == plain_typist(model, [text], 3)


@pytest.mark.parametrize("cache", [None, 30])
def test_prose_is_counted_as_it_is_written(db, cache):
    training = "The cat sat, and the dog didn't. The café -- it shut. A dog sat."
    model = db.ingest("prose", texts=[training], order=2).model(cache=cache)
    assert_typed_alike(model, ["Zoë's cat didn't sit.\nThe café, Zoë's café -- it shut."], 2)


def test_a_model_of_characters_and_a_limit_of_zero_are_refused(db, corpus):
    with pytest.raises(OptionError, match="from 1 to 100"):
        corpus.model().keystrokes(text="a", limit=0)
    with pytest.raises(OptionError, match="single characters"):
        db.ingest("chars", texts=["a cat"], tokenizer="chars").model().keystrokes(text="a")


def test_a_terminal_gives_one_row_for_a_file(corpus, cli):
    corpus.export("c.ngm")
    Path("text.txt").write_text("zed and zed and a cat\n")
    characters, keys = plain_typist(corpus.model(cache=9), ["zed and zed and a cat"], 3)
    [row] = cli.rows("keystrokes", "c.ngm", "text.txt", "--cache", 9)
    assert row == pytest.approx(
        {"characters": characters, "keystrokes": keys, "saved": 1 - keys / characters}
    )
