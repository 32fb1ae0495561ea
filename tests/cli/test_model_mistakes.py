"""What a newcomer gets wrong with a model's file, and what they are told."""

import gzip
import math
import os
import threading

import pandas as pd
import pytest

import ngramdb
from ngramdb.errors import InputError
from tests.corpora import write
from tests.exchange.test_unusual_text import unigram_file

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"
RECORDS = '{"text": "a b"}\n{"text": "b"}\n'


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    unigram_file("m.arpa", {"a": -2, "b": -3, "é": -4})
    write("t.txt", "a b\n")


@pytest.mark.parametrize("has_store", [False, True])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.binary", None, "No such file"),
        ("models/en.arpa.bin", None, "No such file"),
        ("models/en", None, "No such file"),
        ("en.arpa.bin", LFS_POINTER, "Git LFS pointer"),
        ("en.ngm", LFS_POINTER, "Git LFS pointer"),
        ("model", "", "is empty"),
        ("swapped.txt", "a b\n", "not an ARPA file"),
    ],
)
def test_a_file_that_is_no_model_is_named_with_the_cause(cli, has_store, name, content, cause):
    if has_store:
        cli("ingest", "c", "t.txt")
    if content is not None:
        write(name, content)
    message = cli.error("perplexity", name, "t.txt")
    assert f"'{name}'" in message and cause in message


def test_a_command_of_a_corpus_refuses_a_file_unless_a_corpus_has_its_name(cli):
    assert "'m.arpa' is a file, but top needs a corpus" in cli.error("top", "m.arpa")
    cli("ingest", "t.txt", "t.txt")
    assert cli.rows("top", "t.txt") and cli.rows("perplexity", "t.txt", "t.txt")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_model_may_come_from_a_pipe(cli, tmp_path):
    os.mkfifo("pipe")
    content = (tmp_path / "m.arpa").read_bytes()
    threading.Thread(target=write, args=("pipe", content), daemon=True).start()
    assert cli.rows("perplexity", "pipe", "t.txt")[0]["log10"] == pytest.approx(-6)


def test_a_file_that_is_cut_anywhere_is_called_truncated(tmp_path):
    whole = (tmp_path / "m.arpa").read_bytes()
    for size in range(len("\\data\\"), len(whole) - 1):
        with pytest.raises(InputError, match="truncated"):
            ngramdb.load(write("cut.arpa", whole[:size]))
    assert ngramdb.load(write("cut.arpa", whole[:-1])).log10("a") == -3


def test_advice_is_what_the_command_allows(cli):
    write("words.txt", "é\n".encode("latin-1"))
    message = cli.error("export", "m.arpa", "out.arpa", "--vocabulary", "words.txt")
    assert "Save the list as UTF-8" in message and "--encoding" not in message
    message = cli.error("perplexity", "m.arpa", "-", input=gzip.compress(b"a b\n"))
    assert "zcat" in message and "name" not in message


@pytest.mark.parametrize(
    "command", [("perplexity", "m.arpa"), ("score", "m.arpa"), ("ingest", "c")]
)
def test_json_lines_are_not_read_as_text_in_silence(cli, command):
    assert "--text-column" in cli(*command, "-", input=RECORDS).stderr
    assert "end its name in .jsonl" in cli(*command, write("r.data", RECORDS)).stderr
    assert "JSON" not in cli(*command, write("r.txt", RECORDS)).stderr
    assert "JSON" not in cli(*command, "-", "--text-column", "text", input=RECORDS).stderr


@pytest.mark.parametrize("mark", ["▁", "Ġ"])
@pytest.mark.parametrize("command", ["perplexity", "score", "annotate"])
def test_raw_text_for_a_model_of_pieces_gets_one_note(cli, mark, command):
    unigram_file("p.arpa", {f"{mark}the": -1, f"{mark}boat": -2, "s": -2, "the": -3})
    write("raw.txt", "the boats came home\n" * 3)
    write("pieces.txt", f"{mark}the {mark}boat s {mark}came {mark}home\n")
    note = cli(command, "p.arpa", "raw.txt").stderr
    assert note.count("--tokenizer") == note.count("--normalize ccnet") == 1
    assert "pieces" not in cli(command, "p.arpa", "pieces.txt").stderr
    assert "pieces" not in cli(command, "m.arpa", "raw.txt").stderr


def test_a_token_too_long_to_store_is_scored_as_unknown(cli):
    write("long.jsonl", '{"text": "a %s"}\n' % ("x" * 100_001))
    for options in ((), ("--skip-bad",)):
        assert cli.rows("perplexity", "m.arpa", "long.jsonl", *options)[0]["log10"] == -11


def test_log10_many_takes_a_polars_column_of_lists():
    column = pytest.importorskip("polars").Series([["a", "b"], []])
    assert list(ngramdb.load("m.arpa").log10_many(column)) == [-6, -1]


@pytest.mark.parametrize("null", [None, math.nan, ["a", None]])
def test_log10_many_names_the_row_that_it_cannot_read(null):
    with pytest.raises(InputError, match="row 10001,"):
        ngramdb.load("m.arpa").log10_many(pd.Series(["a"] * 10_001 + [null]))


def test_log10_many_asks_for_one_column_of_a_table():
    with pytest.raises(InputError, match="Pick one"):
        ngramdb.load("m.arpa").log10_many(pd.DataFrame({"text": ["a"]}))
