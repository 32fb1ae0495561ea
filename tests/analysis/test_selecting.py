"""compare and filter."""

import gzip
import json
import math
from pathlib import Path

import pytest
from pytest import approx

from ngramdb import InputError, OptionError
from tests.corpora import random_sentences, write
from tests.reference import Reference

LINES = [
    "\ufeffRed  fox runs\r\n",
    "owl owl owl\n",
    "\n",
    "blue fox sle\u0301eps\r",
    "red fox sleeps",
]


def test_compare_uses_the_joint_vocabulary(db):
    texts = {"small": random_sentences(2, 10, 2), "large": random_sentences(1, 30, 9)}
    joint = {word for sentences in texts.values() for each in sentences for word in each}
    for name, sentences in texts.items():
        db.ingest(name, tokens=sentences)
    found = db.compare(list(texts), order=2)
    assert len(found) == 4
    for row in found.itertuples():
        reference = Reference(texts[row.model], 2, words=joint)
        logs = [math.log(p) for each in texts[row.text] for p in reference.sentence(each)]
        known = Reference(texts[row.model], 1).vocabulary
        assert row.perplexity == approx(math.exp(-sum(logs) / len(logs)))
        assert row.oov == sum(word not in known for each in texts[row.text] for word in each)
        assert row.training == (row.model == row.text)


def test_what_is_kept_is_unchanged_and_in_order(foxes):
    model, path = foxes.model(), write("a.txt", "".join(LINES))
    assert model.filter(path, max_perplexity=3) == [LINES[0], LINES[4]]
    assert model.filter(path, keep=0.75) == [LINES[0], LINES[3], LINES[4]]
    model.filter(path, keep=0.5, output="kept.txt.gz")
    assert gzip.decompress(Path("kept.txt.gz").read_bytes()) == (LINES[0] + LINES[4]).encode()


def test_a_file_keeps_its_encoding(foxes):
    path = write("a.txt", "red fox café\nowl owl owl\n".encode("latin-1"))
    foxes.model().filter(path, keep=0.5, output="kept.txt", encoding="latin-1")
    assert Path("kept.txt").read_bytes() == b"red fox caf\xe9\n"


def test_records_are_kept_whole_across_batches(foxes, monkeypatch):
    monkeypatch.setattr("ngramdb.formats.rewriting.BLOCK_BYTES", 100)
    texts = ["red fox runs\nblue fox runs", "owl", "red fox runs\n" * 30] * 10
    lines = [
        json.dumps({"n": n, "body": text}, separators=(" , ", ":")) + "\n"
        for n, text in enumerate(texts)
    ]
    path, expected = write("a.jsonl", "".join(lines)), [line for line in lines if "owl" not in line]
    assert foxes.model().filter(path, max_perplexity=3, text_column="body") == expected
    assert foxes.model().filter(path, keep=2 / 3, text_column="body") == expected


def test_against_ranks_by_the_difference(db, foxes):
    db.ingest("general", texts="red fox runs\n" * 50)
    path = write("a.txt", "red fox runs\nblue fox sleeps\n")
    assert foxes.model().filter(path, keep=0.5) == ["red fox runs\n"]
    assert foxes.model().filter(path, keep=0.5, against="general") == ["blue fox sleeps\n"]
    assert foxes.model().filter(path, max_perplexity=1, against="general") == ["blue fox sleeps\n"]


@pytest.mark.parametrize(
    "options", [{}, {"keep": 1.5}, {"max_perplexity": 0}, {"keep": 1, "max_perplexity": 9}], ids=str
)
def test_a_bad_threshold_is_refused(foxes, options):
    with pytest.raises(OptionError):
        foxes.model().filter(write("a.txt", "a"), **options)


def test_a_bad_record_leaves_no_output(foxes):
    with pytest.raises(InputError, match="line 2"):
        foxes.model().filter(write("a.jsonl", '{"text": "a"}\nnope\n'), keep=1, output="kept")
    assert not Path("kept").exists()
