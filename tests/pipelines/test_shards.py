"""Records go through annotate and filter, and come out as they went in."""

import csv
import datetime
import decimal
import gzip
import io
import json
import math
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

import ngramdb
from ngramdb import InputError, OptionError, PipelineReport
from tests.corpora import FOXES, write
from tests.ingest.counting.test_spark import needs_spark

TEXTS = ["Red fox runs. Blue fox\nsleeps", "", 'an "owl", é\t😀', "fox", " "]
ADDED = ["perplexity", "log10", "tokens", "oov"]


@pytest.fixture
def model(foxes):
    return foxes.model()


def check_scores(model, texts, rows):
    expected = model.score(text=[*texts, "fox"], per="document")[ADDED].values.tolist()[:-1]
    found = [[math.nan if v in (None, "") else float(v) for v in row] for row in rows]
    assert found == [approx(each, rel=1e-6, nan_ok=True) for each in expected]


@pytest.mark.parametrize("odd", ["", '\n\ufeff {"Text": null, "a": {"tokens": "\\ud83d"}}\t'])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_json_lines_keep_every_character(model, odd, end):
    lines = [
        f'{{"z":9223372036854775807123, "text":{json.dumps(text)},"a":{{"b":[1.10,1e400]}} }}'
        for text in TEXTS
    ] + odd.split("\n")[1:]
    model.annotate(write("a.jsonl", end.join(lines + [""] * 3 * bool(odd))), "b.jsonl")
    found = Path("b.jsonl").read_bytes().decode().splitlines(True)
    assert found[0].endswith("}" + end)
    assert [each.partition(', "perplexity"')[0] + "}" for each in found] == [
        e.rstrip() for e in lines
    ]
    rows = [list(json.loads(each.lstrip("\ufeff")).values())[-4:] for each in found]
    check_scores(model, TEXTS + [""] * bool(odd), rows)


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
def test_a_table_keeps_every_cell(model, name, separator):
    rows, table = [["Id", "text", "n"], *(["007", text, "=1.10"] for text in TEXTS)], io.StringIO()
    csv.writer(table, delimiter=separator).writerows([*rows, ["8", "fox"]])
    model.annotate(write(name, "\ufeff" + table.getvalue()), f"out-{name}")
    written = Path(f"out-{name}").read_bytes().decode()
    found = list(csv.reader(io.StringIO(written[1:], newline=""), delimiter=separator))
    assert [row[:3] for row in found] == [*rows, ["8", "fox", ""]] and found[0][3:] == ADDED
    assert written.startswith("\ufeffId") and written.endswith("\r\n")
    check_scores(model, [*TEXTS, "fox"], [row[3:] for row in found[1:]])
    assert "".join(model.filter(name, keep=0.01)) == "\ufeff" + "".join(
        table.getvalue().split("\r\n")[i] + "\r\n" for i in (0, 1)
    )


def test_parquet_keeps_its_types(model):
    values = {
        "id": pa.array([2**64 - 1] * 5, pa.uint64()),
        "doc": pa.array([{"text": text or None, "tags": [1]} for text in TEXTS]),
        "at": pa.array([1] * 5, pa.timestamp("ns", "UTC")),
        "day": [datetime.date(2020, 1, 1)] * 5,
        "price": [decimal.Decimal("1.10")] * 5,
        "kind": pa.array(["a"] * 5).dictionary_encode(),
    }
    pq.write_table(pa.table(values, metadata={"by": "me"}), "a.parquet", compression="zstd")
    model.annotate("a.parquet", "b.parquet", text_column="doc.text")
    given, found = pq.read_table("a.parquet"), pq.read_table("b.parquet")
    assert found.drop_columns(ADDED).equals(given, check_metadata=True)
    assert pq.read_metadata("b.parquet").row_group(0).column(0).compression == "ZSTD"
    check_scores(model, TEXTS, [row.values() for row in found.select(ADDED).to_pylist()])
    model.filter("a.parquet", max_perplexity=1, output="none.parquet", text_column="doc.text")
    assert pq.read_table("none.parquet").equals(given[:0])


@pytest.mark.parametrize("suffix", ["txt", "jsonl", "csv", "tsv", "parquet"])
def test_lines_of_text_become_records_of_any_format(model, suffix):
    lines = ["red fox runs", "", '"owl", NA']
    model.annotate(write("a.txt", "\n".join(lines)), name := f"b.{suffix}")
    as_text = {"dtype": str, "keep_default_na": False}
    found = {
        "txt": lambda: pd.read_csv(name, sep="\t", names=["text", *ADDED], quoting=3, **as_text),
        "jsonl": lambda: pd.read_json(name, lines=True),
        "csv": lambda: pd.read_csv(name, **as_text),
        "tsv": lambda: pd.read_csv(name, sep="\t", **as_text),
        "parquet": lambda: pd.read_parquet(name),
    }[suffix]()
    assert list(found.text) == lines
    check_scores(model, lines, found[ADDED].values.tolist())


def crawl(seed=0, shards=4, size=60):
    """Its texts, in order. Many are the same."""
    rng, texts = random.Random(seed), []
    for shard in range(shards):
        own = [" ".join(rng.choices(FOXES.split(), k=rng.randint(0, 3))) for _ in range(size)]
        lines = "".join(
            json.dumps({"id": len(texts) + i, "text": t}) + "\n" for i, t in enumerate(own)
        )
        write(f"crawl/{shard // 2}/{shard}.jsonl.gz", gzip.compress(lines.encode()))
        texts += own
    return texts


def records(folder):
    paths = sorted(Path(folder).rglob("[!.]*.gz"))
    return [json.loads(line) for path in paths for line in gzip.open(path)]


def files(folder):
    """Each file's content. A receipt's is given without the time at which its shard was written."""
    found = {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}
    return {
        path: json.loads(data) | {"modified": None} if path.suffix == ".done" else data
        for path, data in found.items()
    }


@pytest.mark.parametrize("buckets", [1, 3, 7, 500])
def test_buckets_and_shares_equal_a_plain_sort_of_all_the_input(model, monkeypatch, buckets):
    monkeypatch.setattr("ngramdb.runtime.files.reading.READ_CHARACTERS", 300)
    monkeypatch.setattr("ngramdb.formats.rewriting.BLOCK_BYTES", 300)
    texts = crawl(buckets)
    assert model.annotate("crawl", "out", buckets=buckets) == PipelineReport(4, 0, 240, 240, 0)
    found = records("out")
    assert [(row["id"], row["text"]) for row in found] == list(enumerate(texts))
    ranked = sorted((row for row in found if row["tokens"]), key=lambda row: row["perplexity"])
    assert [row["bucket"] for row in ranked] == [
        i * buckets // len(ranked) + 1 for i in range(len(ranked))
    ]
    assert {row["bucket"] for row in found if not row["tokens"]} == {None}

    model.filter("crawl", keep=0.3, output="kept")
    best = ranked[: round(0.3 * len(ranked))]
    assert [row["id"] for row in records("kept")] == sorted(row["id"] for row in best)
    middle = model.filter("crawl", min_perplexity=3, max_perplexity=6)
    assert [json.loads(line)["id"] for line in middle] == [
        r["id"] for r in found if 3 <= (r["perplexity"] or 0) < 6
    ]


def test_a_folder_mirrors_its_input_and_one_file_joins_it(model, caplog):
    write("in/a.txt", "fox"), write("in/sub/b.csv", "text\nfox"), write("in/empty.jsonl", "")
    write("in/about.html", "<p>no shard"), write("in/c.txt", "owl")
    for _ in range(2):
        assert model.annotate("in", "in/out").shards == 4
    assert {str(p) for p in files("in/out") if p.name[0] != "."} == {
        "a.txt",
        "c.txt",
        "empty.jsonl",
        "sub/b.csv",
    }
    assert "about.html" in caplog.text
    model.filter(["in/a.txt", "in/c.txt"], keep=1, output="all.txt")
    assert Path("all.txt").read_text() == "fox\nowl"
    for paths, output, cause in (
        ("in", "all.csv", "differ in format"),
        (["in/sub", write("d.csv", "n,text\n1,a")], "all.csv", "different columns"),
        ("in/sub", "in/sub", "would write over it"),
        ("d.csv", "d.parquet", "End the name in .csv"),
        ("in/about.html", "x.txt", "is no shard"),
    ):
        with pytest.raises((InputError, OptionError), match=cause):
            model.annotate(paths, output)


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_a_field_in_the_way_is_an_error_that_names_the_prefix(cli, name):
    cli("ingest", "c", "--text", FOXES)
    (
        write("a.jsonl", '{"text": "a"}\n{"text": "b", "Tokens": null}'),
        write("a.csv", "text,Tokens\na,1"),
    )
    pd.DataFrame({"text": ["a"], "Tokens": [1]}).to_parquet("a.parquet")
    assert "--prefix" in cli.error("annotate", "c", name, "-o", f"b{name}")
    assert not os.path.exists(f"b{name}")
    cli("annotate", "c", name, "-o", f"b{name}", "--prefix", "lm_")
    assert cli.rows("sql", f"SELECT lm_tokens FROM 'b{name}'")[0] == {"lm_tokens": 2}


def test_bad_records_end_the_run_at_their_shard_or_are_skipped(model, caplog):
    write("in/a.jsonl", '{"text": "fox"}'), write("in/c.csv", b"n,text\n1,a,b\n\xe9,a\n1,fox")
    write(
        "in/b.jsonl", b'{"text": "fox"}\n{"text": \n{"text": "\xe9"}\n{"text": "a"} {"text": "b"}'
    )
    with pytest.raises(InputError, match=r"b\.jsonl"):
        model.annotate("in", "out")
    assert sorted(os.listdir("out")) == [".a.jsonl.done", "a.jsonl"]
    assert model.annotate("in", "out", skip_bad=True, buckets=2) == PipelineReport(3, 0, 3, 3, 5)
    assert "b.jsonl', line 2" in caplog.text and "c.csv', line 3" in caplog.text


def test_a_shard_is_done_again_only_if_its_input_model_or_options_changed(db, foxes):
    crawl()

    def unchanged(model=None, **options):
        return (model or foxes.model()).annotate("crawl", "out", **options).unchanged

    assert [unchanged(), unchanged()] == [0, 4]
    db.ingest("other", texts="owl")
    with gzip.open("crawl/0/0.jsonl.gz", "ab") as appended:
        appended.write(b'{"text": "new"}')
    os.remove("out/1/3.jsonl.gz")
    assert [unchanged(), unchanged(prefix="p"), unchanged(), unchanged(foxes.model(2))] == [
        2,
        0,
        0,
        0,
    ]
    db.ingest("foxes", texts="grey fox")
    assert [unchanged(foxes.model(2)), unchanged(buckets=2), unchanged(buckets=2)] == [0, 0, 4]
    with gzip.open("crawl/0/0.jsonl.gz", "ab") as appended:
        appended.write(b'\n{"text": "newer"}')
    assert unchanged(buckets=2) == 0


KILLED = """
import os, signal, sys, ngramdb
from ngramdb.pipelines import shard_passes
written = shard_passes.written
def fatal(shard, *rest):
    if shard.file.name.startswith("1/"):
        while not os.path.exists("out/0/0.jsonl.gz"):  # It is moved there after its receipt.
            pass
        os.kill(os.getpid(), signal.SIGKILL)
    return written(shard, *rest)
shard_passes.written = fatal
ngramdb.load("m.ngm").annotate("crawl", "out", buckets=eval(sys.argv[1]))
"""


@pytest.mark.parametrize("buckets", [None, 3])
def test_a_killed_run_resumes_to_the_same_files(model, buckets):
    crawl(), model.export("m.ngm")
    frozen = ngramdb.load("m.ngm")
    frozen.annotate("crawl", "whole", buckets=buckets)
    killed = subprocess.run([sys.executable, "-c", KILLED, str(buckets)], timeout=60)
    assert (
        killed.returncode == -signal.SIGKILL
        and records("out") == records("whole")[: len(records("out"))]
    )
    assert 1 <= frozen.annotate("crawl", "out", buckets=buckets).unchanged <= 2
    assert files("out") == files("whole")


def test_against_divides_the_perplexities_live_or_frozen(db, model, monkeypatch):
    db.ingest("owls", texts="grey owl sleeps\ngrey fox sleeps", order=3)
    own, other = (
        db[a].model(mix={b: 0}).perplexity(text="grey fox runs")
        for a, b in (("foxes", "owls"), ("owls", "foxes"))
    )
    for most in (10**6, 0):
        monkeypatch.setattr("ngramdb.models.when_to_freeze.PIPELINE_COST", most)
        model.annotate(write("a.txt", "grey fox runs"), "b.jsonl", against="owls")
        found = json.loads(Path("b.jsonl").read_text())
        assert (found["perplexity"], found["oov"]) == (approx(own.perplexity / other.perplexity), 1)


@needs_spark
def test_spark_gives_the_same_records(model):
    crawl(), pd.DataFrame({"text": TEXTS}).to_parquet("crawl/a.parquet")
    spark = {"engine": "spark", "master": "local-cluster[2,1,1024]"}
    assert model.annotate("crawl", "there", buckets=3, **spark) == model.annotate(
        "crawl", "here", buckets=3
    )
    assert files("there") == files("here")
    assert model.filter("crawl/0", max_perplexity=4, engine="spark") == model.filter(
        "crawl/0", max_perplexity=4
    )


def test_any_table_can_be_saved_as_compressed_json_lines(cli):
    cli("ingest", "c", "--text", FOXES)
    cli("top", "c", "--output", "top.jsonl.gz")
    with gzip.open("top.jsonl.gz") as lines:
        assert list(map(json.loads, lines)) == cli.rows("top", "c")


def test_skipping_every_record_is_an_error_that_keeps_the_output(model):
    write("a.jsonl", '{"text": "red fox"}\n'), write("kept.jsonl", "earlier")
    typo = {"text_column": "txt", "skip_bad": True}
    with pytest.raises(ngramdb.InputError, match="no record can be read"):
        model.filter("a.jsonl", max_perplexity=50, output="kept.jsonl", overwrite=True, **typo)
    assert Path("kept.jsonl").read_text() == "earlier"
    for _ in range(2):
        with pytest.raises(ngramdb.InputError, match="no record can be read"):
            model.annotate("a.jsonl", "out/", **typo)


def test_json_is_not_scored_as_text_nor_a_readme_as_a_shard(model):
    write("crawl/README.md", "About."), write("crawl/a.txt", '{"text": "red fox"}\n')
    assert model.annotate("crawl", "out/").shards == 1
    with pytest.raises(ngramdb.InputError, match="begins like JSON Lines"):
        model.annotate(write("part-0", '{"text": "red fox"}\n'), "out/")
