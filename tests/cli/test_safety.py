"""No command destroys what it reads, leaks a private store, or fails after it has written."""

import bz2
import gzip
import io
import lzma
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import ngramdb
from ngramdb import OptionError, QueryError
from tests.corpora import FOXES, write
from tests.processes import run, start, wait_for

CSV = "text,year\nred fox,1900\nblue fox,1950\n"


@pytest.fixture
def store(cli):
    cli("ingest", "c", write("in/rows.csv", CSV))


def contents():
    return {p: p.read_bytes() for p in Path().rglob("*") if p.is_file() and p.suffix != ".duckdb"}


@pytest.mark.parametrize(
    "command",
    [
        "ingest d in/rows.csv -o in/rows.csv",
        "ingest d in -o in/rows.csv",
        "ingest d in/rows.csv -o soft.csv",
        "ingest d soft.csv -o linked/rows.csv",
        "ingest d in/rows.csv -o hard.csv",
        "ingest d --text fox --vocabulary words.txt -o words.txt",
        "import d c.parquet -o c.parquet",
        "score c in -o in/rows.csv",
        "perplexity c --text fox --smoothing jelinek-mercer --tune-on words.txt -o words.txt",
        "filter c words.txt --keep 1 -o words.txt",
        "top c --stop-words words.txt -o words.txt",
        "top c --stop-words words.svg --plot words.svg",
        "export c words.arpa --smoothing jelinek-mercer --tune-on words.arpa",
        "sql FROM'in/rows.csv' -o in/rows.csv",
        "sql FROM/**/read_csv(['in/*.csv']) -o soft.csv",
        "sql FROM/**/hard.csv -o hard.csv",
        "ingest d --text fox --db new.csv -o new.csv",
    ],
)
def test_no_command_writes_over_a_file_that_it_reads(cli, store, command):
    os.symlink("in/rows.csv", "soft.csv"), os.symlink("in", "linked")
    os.link("in/rows.csv", "hard.csv")
    for name in ("words.txt", "words.svg", "words.arpa"):
        write(name, "fox\n")
    cli("export", "c", "c.parquet")
    before = contents()
    assert "would write over it" in cli.error(*command.split())
    assert contents() == before and len(cli.rows("corpora")) == 1


def test_standard_input_is_not_written_over(store):
    with open(write("a.txt", FOXES)) as given:
        result = run("filter", "c", "-", "--keep", 0.5, "-o", "a.txt", stdin=given)
    assert "would write over it" in result.stderr and Path("a.txt").read_text() == FOXES


def test_python_does_not_write_over_its_input_either(foxes):
    with pytest.raises(OptionError, match="would write over it"):
        foxes.model().filter(write("a.txt", FOXES), keep=0.5, output="a.txt")
    foxes.model().perplexity("a.txt")
    # It is another call.
    foxes.model().filter(write("b.txt", "fox\n"), keep=1, output="a.txt", overwrite=True)
    assert Path("a.txt").read_text() == "fox\n"


@pytest.mark.parametrize(
    "query",
    [
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'x.csv'",
        "/* é */ explain (analyze, format json) COPY (SELECT 1) TO 'x.csv'",
        "WITH c AS (COPY (SELECT 1) TO 'x.csv') SELECT 1",
        "EXPLAIN ANALYZE WITH c AS MATERIALIZED ( -- so\n copy (SELECT 1) TO 'x.csv') SELECT 1",
        "FROM enable_logging(storage = 'file', storage_path = 'x.csv')",
        "CALL \"Enable_Profiling\"(save_location = 'x.csv')",
        "FROM query('FROM enable_profiling(save_location = ''x.csv'')')",
        "FROM query('FROM enable_' || 'profiling(save_location = ''x.csv'')')",
        "PRAGMA disable_optimizer",
    ],
)
def test_a_read_only_query_writes_no_file(db, query):
    write("x.csv", "mine")
    with pytest.raises(QueryError, match="read-only"):
        db.sql(query)
    db.sql("SELECT 1")
    assert Path("x.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "query",
    [
        "FROM 'in/rows.csv'",
        "FROM read_parquet('c.parquet')",
        "EXPLAIN ANALYZE FROM 'in/rows.csv'",
        "EXPLAIN (SELECT 1)",
        "FROM query('SELECT ''copy'' AS copy')",
        "WITH query(a) AS (SELECT 'enable_logging(') SELECT a AS add_on FROM query",
        "PRAGMA table_info('ngrams')",
        "DESCRIBE ngrams",
    ],
)
def test_a_read_only_query_still_reads_files(cli, store, query):
    cli("export", "c", "c.parquet")
    assert cli.rows("sql", query)


WRITES = ["ingest c --text owl", "derive d c", "split c a b", "recount c --order 2"]


@pytest.mark.parametrize("command", WRITES)
@pytest.mark.parametrize("output", ["no/folder.csv", "in"])
def test_a_report_that_has_no_place_stops_the_write(cli, store, command, output):
    before = cli.rows("corpora")
    assert "cannot write" in cli.error(*command.split(), "-o", output, "--format", "csv")
    assert cli.rows("corpora") == before


@pytest.mark.parametrize("command", WRITES)
def test_a_write_that_is_stored_succeeds_though_its_report_is_lost(cli, store, command):
    before = cli.rows("corpora")
    result = cli(*command.split(), "-o", "/dev/full", "--format", "csv")
    assert "The store was changed, but the report is lost" in result.stderr
    assert cli.rows("corpora") != before


def answer_after(change, *options):
    with start("remove", "c", *options, stdin=subprocess.PIPE) as child:
        asked = ""
        while not asked.endswith("[y/N] "):
            asked += child.stderr.read(1)
        change()
        return asked, child.communicate("y\n")[1]


def test_remove_takes_exactly_what_was_confirmed(cli, store):
    asked, said = answer_after(
        lambda: cli("ingest", "c", "--text", "owl", "--meta", "year=1800"), "--where", "year < 1920"
    )
    assert "Remove 1 document" in asked and "Removed 1 document" in said
    assert [row["year"] for row in cli.rows("documents", "c")] == [1950, 1800]


@pytest.mark.parametrize("options", [(), ("--where", "year < 1920")])
def test_remove_takes_nothing_from_a_corpus_that_changed_meanwhile(cli, store, options):
    def make_again():
        cli("remove", "c", "--yes"), cli("ingest", "c", "--text", "owl", "--meta", "year=1800")

    assert "nothing was removed" in answer_after(make_again, *options)[1]
    assert len(cli.rows("documents", "c")) == 1


def is_private(path):
    """Whether it, or a folder above it within the test's own, keeps others out."""
    return any(not each.stat().st_mode & 0o077 for each in (path, *path.parents[:-1]))


def test_logs_drafts_and_spilled_data_are_as_private_as_the_store(cli, store, monkeypatch):
    monkeypatch.delenv("TMPDIR", raising=False)
    os.chmod("ngramdb.duckdb", 0o600)
    mine, seen = set(Path().rglob("*")), {}

    def look(*_):
        for path in set(Path().rglob("*")) - mine:
            try:
                seen[path.name] = seen.get(path.name, True) and is_private(path)
            except FileNotFoundError:
                continue

    with ngramdb.connect("ngramdb.duckdb", memory="256MB", threads=1, progress=look) as db:
        for _ in range(2):
            db.ingest("c", texts="owl"), look()
            db.compact()
        db.sql("CREATE TEMP TABLE t AS SELECT repeat('a', 99) FROM range(2000000)", write=True)
        look()
    assert {"ngramdb.duckdb.wal", "draft"} < seen.keys() and all(seen.values()), seen
    assert any(name.startswith("duckdb_temp") for name in seen)


def test_compact_and_export_keep_a_files_owner_and_mode(cli, store):
    owner = (4321, 4322) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for name in ("ngramdb.duckdb", write("c.arpa", "old")):
        os.chown(name, *owner), os.chmod(name, 0o640)
    cli("compact"), cli("export", "c", "c.arpa")
    for found in map(os.stat, ("ngramdb.duckdb", "c.arpa")):
        assert (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) == (*owner, 0o640)


def test_compact_closes_the_store_where_an_open_file_cannot_be_replaced(cli, store, monkeypatch):
    def as_on_windows(source, target, replace=os.replace):
        held = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd")]
        if str(target) in held:
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    cli("compact")
    assert cli.rows("corpora")[0]["tokens"] == 4


PAUSED = """import ngramdb, time
def pause(task, share):
    if task == "Writing":
        print("writing", flush=True), time.sleep(600)
ngramdb.connect("ngramdb.duckdb", read_only=True, progress=pause)["c"].export("out/c.arpa")
"""


def test_the_next_write_clears_a_killed_exports_draft_but_not_a_live_ones(cli, store):
    os.mkdir("out")
    with subprocess.Popen(
        [sys.executable, "-c", PAUSED], stdout=subprocess.PIPE, text=True
    ) as child:
        wait_for(child.stdout, "writing")
        cli("top", "c", "-o", "out/top.csv")
        left = len(os.listdir("out"))
        child.send_signal(signal.SIGKILL)
    cli("top", "c", "-o", "out/top.csv"), cli("ingest", "c", "--text", "owl")
    assert left == 2 and os.listdir("out") == ["top.csv"]
    assert sorted(os.listdir()) == ["in", "ngramdb.duckdb", "out"]


@pytest.mark.parametrize(
    ("suffix", "unpack"),
    [
        ("gz", gzip.decompress),
        ("bz2", bz2.decompress),
        ("xz", lzma.decompress),
        ("zst", lambda data: pa.CompressedInputStream(io.BytesIO(data), "zstd").read()),
    ],
)
def test_an_output_is_compressed_as_its_name_says(cli, store, suffix, unpack):
    cli("filter", "c", write("a.txt", FOXES), "--keep", 1, "-o", f"kept.{suffix}")
    cli("count", "c", "fox", "-o", f"count.csv.{suffix}")
    assert unpack(Path(f"kept.{suffix}").read_bytes()) == FOXES.encode()
    assert unpack(Path(f"count.csv.{suffix}").read_bytes()) == b"ngram,count\nfox,2\n"
    assert cli.rows("ingest", "back", f"kept.{suffix}")[0]["tokens"] == 9


@pytest.mark.parametrize("name", ["kept.parquet", "kept.csv", "kept.jsonl.gz", "kept.zip"])
def test_text_is_not_written_under_another_formats_name(cli, store, name):
    error = cli.error("filter", "c", write("a.txt", FOXES), "--keep", 1, "-o", name)
    assert "End the name in .txt" in error and not Path(name).exists()


def test_every_answer_to_piped_lines_reaches_the_file(cli, store):
    cli("complete", "c", "--limit", 1, "-o", "all.csv", input="red \nbl\n")
    assert [line.split(",")[0] for line in open("all.csv")] == ["completion", "fox", "blue"]  # noqa: SIM115


def peak_megabytes(*command):
    # A child's peak starts from its parent's, so a small process stands between.
    measure = """import resource, subprocess, sys
status = subprocess.run([sys.executable, "-m", "ngramdb", *sys.argv[1:]]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10, status)"""
    result = subprocess.run(
        [sys.executable, "-c", measure, *command], capture_output=True, text=True
    )
    return *map(int, result.stdout.split()[-2:]), result.stderr


def test_a_wide_table_is_listed_in_little_memory(cli):
    header = ",".join(f"f{i:03}" for i in range(300))
    rows = "".join(f"a,{','.join(str(i * row) for i in range(300))}\n" for row in range(2000))
    cli("ingest", "c", write("wide.csv", f"text,{header}\n{rows}"))
    peak, status, _ = peak_megabytes("documents", "c", "-o", "all.csv")
    assert (status, Path("all.csv").read_text().splitlines()[-1][-7:]) == (0, f",{299 * 1999}")
    assert peak < 1000


@pytest.mark.parametrize("column", ["text", "note"])
@pytest.mark.parametrize("megabytes", [70, 6])
def test_a_tightly_packed_parquet_file_stays_within_memory(column, megabytes):
    import pyarrow.parquet as pq

    long = pa.array(["a" + " " * megabytes * 2**20])
    rows = {"text": ["a"] * 256} | {column: pa.DictionaryArray.from_arrays([0] * 256, long)}
    options = {"store_schema": False, "dictionary_pagesize_limit": 2**30, "compression": "zstd"}
    pq.write_table(pa.table(rows), "a.parquet", write_statistics=False, **options)
    run("ingest", "c", "--text", "a", "--tokenizer", "whitespace")
    peak, status, error = peak_megabytes("perplexity", "c", "a.parquet", "--memory", "500MB")
    assert status == (megabytes > 64) == ("limit of 64 MiB" in error) and peak < 1300
