"""Line ends and byte-order marks are read alike by every way of scoring."""

import json
from pathlib import Path

import pytest

import ngramdb
from tests.corpora import write

MARKED = "\ufeffa"


def unigram_file(name, log10s):
    """An ARPA file under which a sentence scores the sum of its words' `log10s`, and -1 more."""
    log10s = {"<s>": 0, "</s>": -1, "<unk>": -8} | log10s
    lines = "".join(f"{log10}\t{word}\n" for word, log10 in log10s.items())
    return write(name, f"\\data\\\nngram 1={len(log10s)}\n\n\\1-grams:\n{lines}\n\\end\\\n")


@pytest.mark.parametrize("text", ["I AM\r\n", "I\rAM", "I \ufeffAM", "\ufeffI AM"])
def test_a_binary_without_words_reads_text_as_kenlm_does(text, data):
    path = str(data / "kenlm/whole.trie-no-words.bin")
    expected = pytest.approx(pytest.importorskip("kenlm").Model(path).score(text))
    model = ngramdb.load(path)
    assert model.log10(text) == expected
    assert model.log10_many([text])[0] == expected


@pytest.mark.parametrize(("others", "plain"), [({}, -8), ({"a": -4}, -4)])
def test_a_word_with_a_byte_order_mark_is_a_word_of_its_own(db, others, plain):
    path = unigram_file("m.arpa", {MARKED: -2, "b": -0.5} | others)
    loaded = ngramdb.load(path)
    loaded.export("m.ngm")
    for model in (loaded, ngramdb.load("m.ngm"), db.import_("m", path).model().freeze()):
        assert set(model.vocabulary) == {"</s>", "<unk>", MARKED, "b", *others}
        for word, log10 in ((MARKED, -2), ("a", plain)):
            expected = pytest.approx(log10 - 1.5)
            assert model.log10(f"b {word}") == expected
            assert model.log10(["b", word]) == expected
            assert model.log10_many([f"b {word}"])[0] == expected
            assert model.step(model.start(), word)[0] == pytest.approx(log10)


def test_only_the_mark_that_begins_a_file_is_dropped():
    model = ngramdb.load(unigram_file("m.arpa", {MARKED: -2, "a": -4}))
    path = write("t.txt", f"{MARKED}\n{MARKED}\n")
    assert model.perplexity(path).log10 == pytest.approx(-8)
    assert list(model.score(path).log10) == pytest.approx([-5, -3])
    model.annotate(path, "out.jsonl")
    records = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert [record["log10"] for record in records] == pytest.approx([-5, -3])


def test_a_model_with_no_such_word_still_drops_every_mark():
    model = ngramdb.load(unigram_file("m.arpa", {"a": -4}))
    assert model.log10(f"a {MARKED}") == pytest.approx(-9)
