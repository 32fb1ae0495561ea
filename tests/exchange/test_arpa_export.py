import os
from pathlib import Path

import pytest
from pytest import approx

import ngramdb
from ngramdb import CorpusError, OptionError
from ngramdb.models.live.methods.registry import METHODS
from tests.corpora import FOXES, as_text, counts_of, pairs, random_sentences
from tests.reference import arpa_prob, read_arpa

WITH_ARPA = [name for name in METHODS if METHODS[name].has_arpa_form]
TESTS = as_text(random_sentences(7, 40, 70)).splitlines()


@pytest.fixture(scope="module")
def shared():
    with ngramdb.connect() as db:
        db.ingest("c", tokens=random_sentences(2, 400, 60), order=4)
        db.ingest("other", tokens=random_sentences(1, 60, 8) + [["x", "w1", "y"]] * 2, order=3)
        yield db


def check_sums_to_one(path):
    model = read_arpa(Path(path))
    words = [gram[0] for gram in model if len(gram) == 1 and gram != ("<s>",)]
    for context in [(), *sorted(model)[::23]]:
        if context[-1:] != ("</s>",):
            assert sum(arpa_prob(model, word, context) for word in words) == approx(1, abs=1e-5)
    return model


@pytest.mark.parametrize("prune", [None, [0, 0, 1], [4, 4, 5]], ids=str)
@pytest.mark.parametrize("smoothing", WITH_ARPA)
def test_kenlm_scores_an_export_as_ngramdb_does(shared, smoothing, prune):
    kenlm = pytest.importorskip("kenlm")
    model = shared["c"].model(smoothing=smoothing)
    model.export("c.arpa.gz" if prune is None else "c.arpa", prune=prune)
    model.export("c.arpa", prune=prune)
    imported = shared.import_(f"{smoothing} {prune}", "c.arpa.gz" if prune is None else "c.arpa")
    peer = kenlm.Model("c.arpa")
    expected = approx([peer.score(text) for text in TESTS], abs=1e-4)
    assert list(imported.model().score(text=TESTS).log10) == expected
    if prune is None:
        assert list(model.score(text=TESTS).log10) == expected

    listed, cuts = check_sums_to_one("c.arpa"), [*(prune or [0]), *(prune or [0])[-1:] * 3]
    counts = counts_of(shared, "c")
    assert {" ".join(gram) for gram in listed} == {
        g for g, c in counts.items() if c > cuts[g.count(" ")]
    }


@pytest.mark.parametrize("smoothing", ["kneser-ney", "katz"])
@pytest.mark.parametrize("prune", [None, [0, 1]], ids=str)
def test_a_mixture_is_exact_on_what_it_lists(shared, smoothing, prune):
    model = shared["c"].model(smoothing=smoothing, mix={"other": 0.4})
    model.export("mix.arpa", prune=prune)
    listed = check_sums_to_one("mix.arpa")
    assert ("x", "w1", "y") in listed
    for gram in [("x", "w1", "y"), *sorted(listed)[::40]]:
        if set(gram) - {"<s>", "</s>"}:
            scores = model.score(
                tokens=[gram], per="token", start=gram[0] == "<s>", end=gram[-1] == "</s>"
            )
            assert listed[gram][0] == approx(scores.log10.iloc[-1], abs=1e-5)


@pytest.mark.parametrize("prune", [None, [0, 1]], ids=str)
@pytest.mark.parametrize("smoothing", ["kneser-ney", "katz"])
@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("models.frozen.workspace.ROWS_AT_ONCE", 300),
        ("models.live.backoff_form.BYTES_A_ROW", 10**15),
        ("models.frozen.workspace.SORTED_BYTES", 10**7),
    ],
    ids=["in slices", "in mapped files", "sorted in parts"],
)
def test_a_large_models_ways_give_the_same_file(
    shared, monkeypatch, smoothing, prune, setting, value
):
    shared["c"].export("whole.arpa", smoothing=smoothing, prune=prune)
    monkeypatch.setattr(f"ngramdb.{setting}", value)
    shared["c"].export("parts.arpa", smoothing=smoothing, prune=prune)
    assert Path("parts.arpa").read_text() == Path("whole.arpa").read_text()


def test_markers_are_written_as_arpa_spells_them(db):
    options = {"tokenizer": "whitespace", "start_token": "^", "end_token": "<e>"}
    corpus = db.ingest("c", texts="a <s> </s> <e> b \\end\\ \\2-grams:", order=2, **options)
    corpus.export("c.arpa")
    words = {gram[0] for gram in check_sums_to_one("c.arpa") if len(gram) == 1}
    assert words == {
        "<s>",
        "</s>",
        "<unk>",
        "a",
        "b",
        "\\<s>",
        "\\</s>",
        "<e>",
        "\\end\\",
        "\\2-grams:",
    }
    back = db.import_("back", "c.arpa", **options).model()
    assert pairs(back.next("a", limit=0)) == approx(
        pairs(corpus.model().next("a", limit=0)), rel=1e-6
    )


def test_a_tiny_corpus_lists_only_the_orders_it_has(db):
    kenlm = pytest.importorskip("kenlm")
    model = db.ingest("c", texts="hi").model()
    model.export("c.arpa")
    assert kenlm.Model("c.arpa").score("hi hi") == approx(
        model.perplexity(text="hi hi").log10, abs=1e-5
    )


def test_export_then_import_keeps_ptbs_perplexity(ptb, db, data):
    ptb.export("ptb.arpa", order=3)
    found = db.import_("back", "ptb.arpa").model().perplexity(data / "ptb/ptb.test.txt")
    assert found.perplexity == approx(148.28134, rel=1e-6)


def test_what_has_no_arpa_form_is_refused(db, foxes):
    with pytest.raises(OptionError, match=", ".join(WITH_ARPA)):
        foxes.export("a.arpa", smoothing="add-k")
    with pytest.raises(CorpusError, match="needs sentences"):
        db.ingest("stream", texts=FOXES, sentences="none").export("a.arpa")
    with pytest.raises(OptionError, match="cannot fall"):
        foxes.export("a.arpa", prune=[0, 2, 1])
    with pytest.raises(OptionError, match="cannot tell the format"):
        foxes.export("a.model")
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["a.arpa", "a.counts"])
def test_a_failed_export_leaves_the_old_file(foxes, monkeypatch, name):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    Path(name).write_text("old")
    monkeypatch.setattr("ngramdb.text.ngram_files.writing.in_parallel", interrupt)
    with pytest.raises(KeyboardInterrupt):
        foxes.export(name)
    assert os.listdir() == [name] and Path(name).read_text() == "old"


def test_a_word_that_other_toolkits_take_for_a_special_one_stays_a_word(db):
    kenlm = pytest.importorskip("kenlm")
    corpus = db.ingest("c", texts="a <UNK> <S> b\n<UNK> a", tokenizer="whitespace", order=2)
    corpus.export("c.arpa"), corpus.export("c.counts")
    expected = corpus.model().perplexity(text="a owl b").log10
    assert kenlm.Model("c.arpa").score("a owl b") == approx(expected, abs=1e-5)
    for name in ("c.arpa", "c.counts"):
        found = db.import_(name, name).model().next("a", limit=0)
        assert pairs(found) == approx(pairs(corpus.model().next("a", limit=0)), rel=1e-6)


@pytest.mark.parametrize("pruning", [{}, {"max_ngrams": 900}], ids=str)
@pytest.mark.parametrize("other", ["other", "other.ngm"])
def test_a_mixture_is_merged_alike_in_small_parts_in_mapped_files(db, monkeypatch, other, pruning):
    corpus = db.ingest("c", tokens=random_sentences(1, 300, 40), order=4)
    db.ingest("other", tokens=random_sentences(2, 300, 60), order=4).export("other.ngm", order=3)
    corpus.export("whole.arpa", mix={other: 0.3}, **pruning)
    monkeypatch.setattr("ngramdb.models.frozen.workspace.ROWS_AT_ONCE", 300)
    monkeypatch.setattr("ngramdb.models.frozen.workspace.SORTED_BYTES", 10**9)
    monkeypatch.setattr("ngramdb.models.live.backoff_form.BYTES_A_ROW", 10**15)
    corpus.export("parts.arpa", mix={other: 0.3}, **pruning)
    assert Path("parts.arpa").read_text() == Path("whole.arpa").read_text()
