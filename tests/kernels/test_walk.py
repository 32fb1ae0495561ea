"""The walk, compiled and uncompiled, beside the live model's SQL."""

import copy
import json
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import ngramdb
from ngramdb import kenlm
from ngramdb.models import when_to_freeze
from ngramdb.models.frozen.walking import walk_stream
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import as_text, random_sentences
from tests.kernels.answers import answers

SOME = [*as_text(random_sentences(7, 8, 25)).splitlines(), "<unk> w1", "x W1, y", "w0 " * 12]
TEXTS = [f"{text} y" for text in SOME]  # Every tokenizer finds a token in each.
METHODS_AND_ORDERS = [
    {"smoothing": name, "order": order}
    for name, method in METHODS.items()
    for order in ([1] if method.unigram_only else [1, 2, 3, 5])
]
MIXTURES = [{"smoothing": name, "mix": {"other": 0.3}} for name in ("kneser-ney", "katz", "add-k")]


@pytest.fixture(scope="module")
def store():
    with ngramdb.connect() as db:
        db.ingest("c", tokens=random_sentences(2, 200, 20), order=5)
        db.ingest("other", tokens=random_sentences(1, 60, 8) + [["x", "w1", "y"]] * 2, order=3)
        yield db


def trained_tokenizer(text):
    sentencepiece = pytest.importorskip("sentencepiece")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text.splitlines()), model_prefix="p", vocab_size=20, minloglevel=2
    )
    return "p.model"


def test_compiled_uncompiled_and_live_models_agree(store, monkeypatch):
    monkeypatch.setattr(when_to_freeze, "ORDER_COST", math.inf)
    models = [store["c"].model(**options) for options in METHODS_AND_ORDERS + MIXTURES]
    text = as_text(random_sentences(3, 100, 20)).replace("w2", "x").replace("w3", "y")
    for number, reading in enumerate(
        [{"tokenizer": name} for name in ("words", "alpha", trained_tokenizer(text))]
        + [{"tokenizer": "chars", "order": 10}, {"token_pattern": r"\w"}, {"sentences": "none"}]
    ):
        models.append(store.ingest(f"read-{number}", texts=text, **reading).model())
    paths = [f"{number}.ngm" for number in range(len(models))]
    for model, path in zip(models, paths, strict=True):
        model.export(path)

    script = Path(__file__).with_name("answers.py")
    printed = subprocess.run(
        [sys.executable, script, json.dumps(TEXTS), *paths],
        env=os.environ | {"NGRAMDB_KERNELS": "python"},
        stdout=subprocess.PIPE,
        check=True,
    )
    for model, path, uncompiled in zip(models, paths, json.loads(printed.stdout), strict=True):
        found = answers(ngramdb.load(path), TEXTS)
        assert uncompiled == {name: approx(each, rel=1e-12) for name, each in found.items()}
        tokens = model.score(text=TEXTS, per="token")
        for name in ("tokens", "steps"):
            assert found[name] == approx(list(tokens.log10), rel=1e-6, abs=1e-5), path
        assert found["matched"] == list(tokens.matched)
        for name in ("sentences", "many"):
            assert found[name] == approx(list(model.score(text=TEXTS).log10), rel=1e-6, abs=1e-5)
        following = model.next(list(tokens.token[:2]) * 5, limit=0).sort_values("word")
        assert found["following"] == approx(list(following.probability), rel=1e-5)


@pytest.mark.parametrize("length", [239, 240, 241, 262, 263, 264, 1500])
def test_a_sentence_of_any_length_scores_as_in_the_live_model(store, length):
    words = [word for sentence in random_sentences(5, length, 22) for word in sentence][:length]
    live, text = store["c"].model(mix="other"), " ".join(words)
    live.export("m.ngm")
    frozen, expected = ngramdb.load("m.ngm"), approx(live.score(text=text).log10[0], rel=1e-6)
    assert frozen.log10(text) == frozen.log10(words) == expected
    assert frozen.log10_many([text, text])[1] == expected
    assert kenlm.Model("m.ngm").score(text) == expected


def test_a_long_word_is_found(db):
    word = "é" * 50_000
    frozen = db.ingest("c", tokens=[["a", word], ["a", "b"]], order=2).model().freeze()
    assert frozen.log10(f"a {word}") == frozen.log10("a b") > frozen.log10(f"a {word}x")
    assert frozen.step(frozen.start(), word)[0] == frozen.step(frozen.start(), "b")[0]


@pytest.mark.parametrize("options", [{}, {"smoothing": "add-k"}, {"mix": "other"}], ids=str)
def test_equal_states_have_the_same_future(store, options):
    frozen, futures = store["c"].model(**options).freeze(), {}
    for words in random_sentences(9, 40, 30):
        state = frozen.start()
        for word in words:
            state = frozen.step(state, word)[1]
            for same in (state, copy.copy(state), pickle.loads(pickle.dumps(state))):
                future = [frozen.step(same, each) for each in ("w0", "w3", "x", "</s>")]
                assert futures.setdefault(state, future) == future
    assert 10 < len(futures) < sum(map(len, random_sentences(9, 40, 30)))


def test_a_state_serves_its_own_model_alone(store):
    own, other = store["c"].model().freeze(), store["other"].model().freeze()
    state = own.step(own.start(), "w1")[1]
    again, same = pickle.loads(pickle.dumps((own, state)))
    assert again.step(same, "w0") == own.step(state, "w0")
    with pytest.raises(ngramdb.InputError, match="not from this model"):
        other.step(state, "w0")


def test_a_deadline_stops_one_long_sentence(store):
    walker = store["c"].model().freeze()._frozen.walker
    with ngramdb.Deadline(0), pytest.raises(ngramdb.CancelledError):
        walk_stream(walker, np.full(1_000_000, 5), 5)
