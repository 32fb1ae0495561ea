"""A frozen model gives its live model's numbers."""

import math
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx

import ngramdb
from ngramdb import InputError, OptionError
from ngramdb.models import when_to_freeze
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import FOXES, as_text, pairs, random_sentences, write

TESTS = [*random_sentences(7, 25, 45), ["w0"] * 12, ["<unk>", "w1"], ["x", "w1", "y"]]
TEXTS = [" ".join(sentence) for sentence in TESTS]


@pytest.fixture(autouse=True)
def _live_models_stay_live(monkeypatch):
    monkeypatch.setattr(when_to_freeze, "ORDER_COST", math.inf)


@pytest.fixture(scope="module")
def shared():
    with ngramdb.connect() as db:
        db.ingest("c", tokens=random_sentences(2, 400, 40), order=4)
        db.ingest("other", tokens=random_sentences(1, 60, 8) + [["x", "w1", "y"]] * 2, order=3)
        yield db


def close_to(values):
    return approx(list(values), rel=1e-6, abs=1e-5)


def stepped(frozen, words, start=True):
    state, total = frozen.start(start), 0
    for word in words:
        log10, state = frozen.step(state, word)
        total += log10
    assert state in {state}
    return total


def check_same(live, frozen):
    for start, end in ((True, True), (False, False)):
        expected = close_to(live.score(text=TEXTS, start=start, end=end).log10)
        assert list(frozen.score(text=TEXTS, start=start, end=end).log10) == expected
        for texts in (TEXTS, TESTS):
            assert [frozen.log10(text, start, end) for text in texts] == expected
            assert list(frozen.log10_many(texts, start, end)) == expected
        ending = ["</s>"] * (end and live.settings.marked)
        assert [stepped(frozen, words + ending, start) for words in TESTS] == expected
    ours, theirs = (model.score(text=TEXTS, per="token") for model in (frozen, live))
    for column in ("token", "matched", "oov"):
        assert list(ours[column]) == list(theirs[column])
    for words in TESTS[::9]:
        context = (words * 4)[: live.order - 1]
        expected = approx(pairs(live.next(context, limit=0)), rel=1e-5)
        assert pairs(frozen.next(context, limit=0)) == expected
        assert frozen.prob("w1", context) == approx(live.prob("w1", context), rel=1e-5)


@pytest.mark.parametrize(
    ("smoothing", "order"),
    [(m, n) for m in METHODS for n in (1, 2, 3, 4) if n == 1 or not METHODS[m].unigram_only],
)
def test_every_method_and_order(shared, smoothing, order):
    live = shared["c"].model(order, smoothing=smoothing)
    check_same(live, live.freeze())


@pytest.mark.parametrize("smoothing", ["kneser-ney", "katz", "add-k", "mle"])
def test_mixtures(shared, smoothing):
    live = shared["c"].model(smoothing=smoothing, mix={"other": 0.3})
    check_same(live, live.freeze())


@pytest.mark.parametrize("seed", range(12))
def test_random_corpora(db, seed):
    options = {"sentences": "none"} if seed % 4 == 3 else {}
    text = as_text(random_sentences(seed))
    corpus = db.ingest("c", texts=text, order=2 + seed % 5, tokenizer="whitespace", **options)
    live = corpus.model(smoothing=["kneser-ney", "katz", "stupid-backoff"][seed % 3])
    check_same(live, live.freeze())


@pytest.mark.parametrize("kind", ["arpa", "counts"])
def test_imported_corpora_alone_and_mixed(shared, kind):
    shared["c"].export(f"c.{kind}", prune=[0, 0, 1, 2])
    imported = shared.import_(kind, f"c.{kind}")
    for live in (imported.model(), shared["other"].model(mix={kind: 0.6})):
        check_same(live, live.freeze())


def test_an_arpa_file_that_lacks_contexts_and_suffixes(db):
    lines = "-1 <unk>", "-99 <s> -.5", "-1 </s>", "-.5 w0 -.2", "-.7 w1 -.1", "-.8 x", "-.9 y -.3"
    longer = "\\2-grams:\n-.2 w0 w0 -.4\n\\3-grams:\n-.1 x w1 y\n-.3 w0 w0 w0\n"
    header = "\\data\\\nngram 1=7\nngram 2=1\nngram 3=2\n\\1-grams:\n"
    write("gaps.arpa", header + "\n".join(lines) + f"\n{longer}\\end\\\n")
    frozen = ngramdb.load("gaps.arpa")
    assert frozen.log10("x w1 y", False, False) == approx(-0.8 - 0.7 - 0.1)
    check_same(db.import_("gaps", "gaps.arpa").model(), frozen)


@pytest.mark.parametrize(
    "pruning", [{"prune": [1, 1, 2]}, {"max_ngrams": 700}, {"prune_entropy": 2e-4}], ids=str
)
@pytest.mark.parametrize("mix", [None, "other"])
@pytest.mark.parametrize("smoothing", ["kneser-ney", "katz"])
def test_a_pruned_model_is_its_arpa_file(shared, db, smoothing, mix, pruning):
    model = shared["c"].model(smoothing=smoothing, mix=mix)
    model.export("pruned.arpa", **pruning)
    check_same(db.import_("pruned", "pruned.arpa").model(), model.freeze(**pruning))


def test_text_is_read_as_the_corpus_reads_it(db):
    texts = ["Red FOX, runs!", " café ", "cafe\u0301", "<s> red fox </s>", "red\u00a0fox\tx"]
    for tokenizer in ("words", "chars", "whitespace", "alpha"):
        corpus = db.ingest(tokenizer, texts=FOXES + "Café, red!", tokenizer=tokenizer, order=3)
        live = corpus.model()
        frozen, expected = live.freeze(), close_to(live.score(text=texts, per="line").log10)
        assert [frozen.log10(text) for text in texts] == expected
        assert list(frozen.log10_many(texts)) == expected


def test_an_empty_sentence_has_the_probability_of_ending_at_once(foxes):
    frozen, expected = foxes.model().freeze(), math.log10(foxes.model().prob("</s>", "<s>"))
    found = [frozen.log10(""), frozen.log10([]), *frozen.log10_many(["", "red", " "])[::2]]
    assert found == close_to([expected] * 4)
    assert list(frozen.log10_many(["red", ""], end=False))[1:] == [0]
    assert len(frozen.log10_many([])) == 0
    with pytest.raises(InputError, match="takes a list"):
        frozen.log10_many("red fox")


def test_states_are_equal_when_the_futures_are(foxes):
    frozen = foxes.model().freeze()

    def after(text):
        state = frozen.start()
        for word in text.split():
            state = frozen.step(state, word)[1]
        return state

    assert after("red fox") == after("blue runs red fox") != after("blue fox")
    assert after("sleeps fox") == after("runs fox")
    assert after("red wolf") == frozen.start(False)


def test_long_texts_are_scored_in_pieces(shared, monkeypatch):
    frozen = shared["c"].model().freeze()
    expected = frozen.log10_many(TEXTS)
    monkeypatch.setattr("ngramdb.api.frozen_model.TEXTS_AT_ONCE", 3)
    assert np.array_equal(frozen.log10_many(iter(TEXTS)), expected)


def test_workers_get_it_by_fork_or_by_pickle(foxes):
    foxes.export("m.ngm")
    for frozen in (ngramdb.load("m.ngm"), foxes.model().freeze()):
        expected = list(frozen.log10_many(FOXES.splitlines()))
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            assert list(pool.submit(frozen.log10_many, FOXES.splitlines()).result()) == expected
    pickled = pickle.dumps(ngramdb.load("m.ngm"))
    assert len(pickled) < Path("m.ngm").stat().st_size / 4
    foxes.export("m.ngm", order=2)
    with pytest.raises(InputError, match="has changed"):
        pickle.loads(pickled)


def test_commands_take_a_file_in_place_of_a_corpus(cli):
    cli("ingest", "foxes", write("foxes.txt", FOXES), "--order", 2)
    cli("export", "foxes", "foxes.ngm")
    assert "cannot read 'none.ngm'" in cli.error("next", "none.ngm")
    assert "needs a corpus's counts" in cli.error("prob", "foxes.ngm", "fox", "--steps")
    Path("ngramdb.duckdb").unlink()
    [row] = cli.rows("prob", "foxes.ngm", "runs", "--context", "fox")
    assert row["probability"] == approx(269 / 672)
    assert cli.rows("next", "foxes.ngm", "fox")[0]["word"] == "runs"
    for command in ("score", "perplexity"):
        [row] = cli.rows(command, "foxes.ngm", "--text", "Red fox runs")
        assert row["perplexity"] == approx(2.04353, abs=1e-5)
    kept = cli("filter", "foxes.ngm", write("t.txt", "runs red\nred fox runs\n"), "--keep", 0.5)
    assert kept.stdout == "red fox runs\n"
    assert "--smoothing" in cli.error("next", "foxes.ngm", "--smoothing", "katz", status=1)
    assert "cannot read 'none.ngm'" in cli.error("next", "none.ngm")
    assert not Path("ngramdb.duckdb").exists()


@pytest.mark.parametrize("smoothing", METHODS)
def test_a_live_model_freezes_itself_and_stays_the_same(db, monkeypatch, capsys, smoothing):
    def answers():
        scores = model.score(text=TEXTS, per="token")
        return [*scores.probability, *scores.matched, model.prob("w1", ["w0", "w2"])]

    with ngramdb.connect(show_sql=True) as shown:
        corpus = shown.ingest("c", tokens=random_sentences(2, 400, 40), order=3)
        model = corpus.model(smoothing=smoothing)
        before = answers()
        monkeypatch.setattr(when_to_freeze, "ORDER_COST", 0)
        assert answers() == approx(before, rel=1e-12)
        capsys.readouterr()
        model.score(text="w3 w9 w5 w7")
        assert "_counts_2" not in capsys.readouterr().err

        for each in (shown, db):
            each.ingest("c", tokens=[["w0", "w2", "w1"]] * 9, order=3)
        after = answers()
        monkeypatch.setattr(when_to_freeze, "ORDER_COST", math.inf)
        model = db.ingest("c", tokens=random_sentences(2, 400, 40)).model(smoothing=smoothing)
        assert after == approx(answers(), rel=1e-12) != before


def test_what_needs_a_store_is_refused(foxes):
    frozen = foxes.model().freeze()
    with pytest.raises(OptionError, match="no store"):
        frozen.perplexity(on="foxes")
    assert frozen.perplexity(on=foxes).log10 == approx(foxes.model().perplexity(on=foxes).log10)
    with pytest.raises(OptionError, match="no counts"):
        frozen.export("m.arpa", prune=[0, 1])


def test_tokens_are_taken_as_they_are_by_step_and_in_lists(db, foxes):
    frozen, tokens = foxes.model().freeze(), ["Red", "fox.", "runs"]
    expected = approx(foxes.model().score(tokens=[tokens], end=False).log10[0])
    assert stepped(frozen, tokens) == frozen.log10(np.array(tokens), end=False) == expected
    letters = db.ingest("letters", texts=FOXES, tokenizer="chars").model().freeze()
    expected = approx(letters.log10("red fox", end=False))
    assert stepped(letters, "red fox") == letters.log10(list("red fox"), end=False) == expected


def test_what_is_no_sentence_or_state_is_refused(foxes):
    frozen = foxes.model().freeze()
    assert list(frozen.log10_many(pa.array(["red"]))) == list(frozen.log10_many(pd.Series(["red"])))
    for ask, given, message in (
        (frozen.log10_many, pd.DataFrame({"text": ["red"]}), "a column"),
        (frozen.log10_many, pd.Series(["red", np.nan]), "not nan"),
        (frozen.log10, b"red", "not b'red'"),
        (frozen.log10, ["red fox"], "holds white space"),
        (frozen.log10, ["red", None], "must be a string"),
        (lambda state: frozen.step(state, "fox"), frozen.step(frozen.start(), "red"), "the state"),
    ):
        with pytest.raises(InputError, match=message):
            ask(given)
    with pytest.raises(OptionError, match="Did you mean 'max_ngrams'"):
        foxes.model().freeze(max_ngram=9)


@pytest.mark.parametrize(("copies_of_text", "freezes"), [(1, False), (40, True)])
def test_a_long_file_freezes_its_model_at_once(monkeypatch, capsys, copies_of_text, freezes):
    monkeypatch.setattr(when_to_freeze, "ORDER_COST", 400_000)
    monkeypatch.setattr("ngramdb.models.texts.SCORING_CHARACTERS", 4000)
    text = as_text(random_sentences(5, 200, 30))
    with ngramdb.connect(show_sql=True) as db:
        model = db.ingest("c", texts=text, order=2).model()
        capsys.readouterr()
        model.perplexity(write("t.txt", text * copies_of_text))
    assert ("RIGHT JOIN events" not in capsys.readouterr().err) == freezes
