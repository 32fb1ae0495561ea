"""`vocabulary` keeps some words' n-grams, with their numbers."""

from pathlib import Path

import pytest
from pytest import approx

import ngramdb
from ngramdb import InputError, OptionError
from tests.corpora import random_sentences

LISTED = [f"w{number}" for number in range(0, 70, 2)]
TEXTS = [[word for word in each if word in LISTED] for each in random_sentences(5, 150, 70)]
TEXTS += [["w0", "never", "w2"], ["w2", "<br>", "w0"]]


@pytest.fixture(scope="module")
def store():
    with ngramdb.connect() as db:
        tagged = [["w2", "<br>", "w0", "w1"], ["w0", "<unk>", "w2"]]
        db.ingest("c", tokens=random_sentences(3, 400, 50) + tagged, order=4)
        db.ingest("d", tokens=random_sentences(4, 300, 64), order=4)
        yield db


def lines_of(path):
    return sorted(line for line in Path(path).read_text().splitlines() if "\t" in line)


def passes_the_filter(line):
    """KenLM's `filter single` keeps an n-gram if each word is listed or is a tag, like `<s>`."""
    words = line.split("\t")[1].split()
    return all(word in LISTED or (word[0], word[-1]) == ("<", ">") for word in words)


@pytest.mark.parametrize("options", [{}, {"max_ngrams": 900}, {"mix": {"d": 0.3}}], ids=str)
def test_the_ngrams_are_those_that_kenlms_filter_keeps(store, options):
    store["c"].export("whole.arpa", **options)
    expected = list(filter(passes_the_filter, lines_of("whole.arpa")))
    store["c"].export("ours.arpa", vocabulary=LISTED, **options)
    ngramdb.load("whole.arpa").export("ours.ngm", vocabulary=LISTED)
    ngramdb.load("ours.ngm").export("thawed.arpa")
    assert lines_of("ours.arpa") == expected == lines_of("thawed.arpa")
    assert 100 < len(lines_of("ours.arpa")) < len(lines_of("whole.arpa")) / 2


@pytest.mark.parametrize("kind", ["arpa", "ngm"])
@pytest.mark.parametrize(
    "options", [{}, {"prune": [1]}, {"prune_entropy": 1e-4}, {"mix": {"d": 0.3}}], ids=str
)
def test_text_of_the_listed_words_scores_as_before(store, kind, options):
    store["c"].export(f"whole.{kind}", **options)
    store["c"].export(f"part.{kind}", vocabulary=LISTED, **options)
    whole, part = ngramdb.load(f"whole.{kind}"), ngramdb.load(f"part.{kind}")
    assert part.log10_many(TEXTS).tolist() == approx(whole.log10_many(TEXTS), abs=1e-6)
    assert part.log10("w0 w1 w2") == approx(whole.log10("w0 never w2"), abs=1e-6)
    assert set(part.vocabulary) == set(whole.vocabulary) & {*LISTED, "</s>", "<unk>", "<br>"}


@pytest.mark.parametrize("smoothing", ["mle", "laplace", "stupid-backoff", "katz", "witten-bell"])
def test_any_method_can_be_frozen_with_a_vocabulary(store, smoothing):
    model = store["c"].model(3, smoothing=smoothing)
    part = model.freeze(vocabulary=iter(LISTED))
    assert part.log10_many(TEXTS).tolist() == model.freeze().log10_many(TEXTS).tolist()
    assert "w1" not in part.vocabulary


def test_a_mixture_of_files_stays_exact(store):
    store["c"].export("c.ngm")
    store["d"].export("d.arpa")
    whole = ngramdb.load("c.ngm").mixed_with({"d.arpa": 0.4})
    part = whole.freeze(vocabulary=LISTED)
    assert part.log10_many(TEXTS).tolist() == whole.log10_many(TEXTS).tolist()


def test_an_order_that_is_left_empty_keeps_the_weights_below_it(db):
    kenlm = pytest.importorskip("kenlm")
    corpus = db.ingest("c", texts="x a b y\ny a b x\nx b a x", order=3, tokenizer="whitespace")
    corpus.export("whole.arpa")
    corpus.export("part.arpa", vocabulary=["a", "b"])
    assert "ngram 3=0" in Path("part.arpa").read_text()
    expected = kenlm.Model("whole.arpa").score("a b a b")
    assert kenlm.Model("part.arpa").score("a b a b") == expected
    assert ngramdb.load("part.arpa").log10("a b a b") == approx(expected)


def test_the_list_is_read_as_it_was_saved_and_typed(db, caplog):
    corpus = db.ingest("c", texts="The café isn't open, and Zoë left.", order=2)
    typed = "THE\r\n\r\n cafe\u0301 \r\nisn’t\r\nopen,\r\n<s>\r\nthe\r\nyak\r\n"
    Path("words.txt").write_text(typed, "utf-16", newline="")
    part = corpus.model().freeze(vocabulary="words.txt")
    assert set(part.vocabulary) == {"the", "café", "isn't", "open", ",", "</s>", "<unk>"}
    assert "lacks 1 of the 5 listed words, and scores them as unknown: 'yak'." in caplog.text


def test_a_model_of_characters_keeps_those_of_the_words_and_the_space(db):
    model = db.ingest("c", texts="a cab had a dab", order=3, tokenizer="chars").model()
    part = model.freeze(vocabulary=["cab"])
    assert set(part.vocabulary) == {*"cab▁", "</s>", "<unk>"}


def test_a_bad_list_is_refused_and_nothing_is_written(store):
    Path("counted.txt").write_text("w0\t12\nw1\t7\n")
    with pytest.raises(InputError, match=r"line 1: .* is not one word"):
        store["c"].export("a.arpa", vocabulary="counted.txt")
    with pytest.raises(InputError, match="none of the words"):
        store["c"].export("a.ngm", vocabulary=["yak"])
    with pytest.raises(InputError, match="lists no words"):
        store["c"].export("a.ngm", vocabulary=[])
    with pytest.raises(OptionError, match="`vocabulary`"):
        store["c"].export("a.counts", vocabulary=LISTED)
    Path("words.arpa").write_text("w0\n")
    with pytest.raises(ngramdb.NgramdbError, match=r"words\.arpa"):
        store["c"].export("words.arpa", vocabulary="words.arpa")
    assert not list(Path().glob("a.*"))


def test_a_file_is_not_replaced_by_a_part_of_itself(store, cli):
    store["c"].export("c.ngm")
    with pytest.raises(ngramdb.NgramdbError, match=r"c\.ngm"):
        ngramdb.load("c.ngm").export("c.ngm", vocabulary=LISTED)
    Path("words.txt").write_text("w0\nw2\n")
    cli("export", "c.ngm", "part.arpa", "--vocabulary", "words.txt")
    assert set(ngramdb.load("part.arpa").vocabulary) == {"w0", "w2", "</s>", "<unk>", "<br>"}
