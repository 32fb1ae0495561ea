import csv
import io
import json
import os
import pty
import select
import subprocess

import pandas as pd
import pytest

from ngramdb.cli import terminal
from tests.corpora import FOXES, write
from tests.processes import PROGRAM, run, start

WORDS = ["=1+1", "-x", "@a", '"', 'a"b,c;d', "\\n", "\x1b[31m", "[bold]", "狐", "context", "NA"]


@pytest.fixture
def odd(cli):
    cli("ingest", "c", write("a.txt", " ".join(WORDS) + "\na\tb"), "--tokenizer", "whitespace")


def test_json_and_tsv_carry_text_exactly(cli, odd):
    for command, column, expected in (
        (("top", "c"), "ngram", sorted([*WORDS, "a", "b"])),
        (("score", "c", "a.txt"), "text", [" ".join(WORDS), "a\tb"]),
    ):
        as_json = cli.rows(*command)
        as_tsv = list(
            csv.DictReader(io.StringIO(cli(*command, "--format", "tsv").stdout), delimiter="\t")
        )
        assert [row[column] for row in as_json] == [row[column] for row in as_tsv] == expected
        last = list(as_json[0])[-1]
        assert float(as_tsv[0][last]) == as_json[0][last]


def test_csv_defuses_formulas_in_cells_and_headers(cli, odd):
    rows = list(csv.reader(io.StringIO(cli("matrix", "c", "--format", "csv").stdout)))
    for cells in (rows[0], [row[0] for row in rows]):
        assert {"'=1+1", "'-x", "'@a", '"', 'a"b,c;d'} < set(cells)
    assert rows[0].count("context") == 1 and "\\context" in rows[0]
    assert ",-" in cli("prob", "c", "a", "--format", "csv").stdout  # A number stays a number.


def test_a_table_is_aligned_and_shows_control_characters_harmlessly(cli, odd):
    assert cli("count", "c", "狐", "\x1b[31m", "[bold]").stdout.splitlines() == [
        "ngram     count",
        "狐            1",
        "\\x1b[31m      1",
        "[bold]        1",
    ]
    assert "\x1b" not in cli.error("top", "\x1b]0;title\x07")


def test_sql_results_of_any_type(cli, odd):
    query = """SELECT sum(1) AS s, 1.5 AS d, DATE '2020-01-02' AS t, ['inf'::DOUBLE] AS l,
        {'a': 1} AS o, NULL AS n, true AS b"""
    assert cli.rows("sql", query) == [
        {"s": 1, "d": 1.5, "t": "2020-01-02", "l": [None], "o": {"a": 1}, "n": None, "b": True}
    ]
    assert (
        cli("sql", query, "--format", "tsv").stdout.split("\n")[1]
        == '1\t1.5\t2020-01-02\t[null]\t{"a": 1}\t\ttrue'
    )
    assert cli.rows("sql", "SELECT 1 WHERE false") == []
    assert cli("sql", "SELECT 1 AS a WHERE false", "--format", "csv").stdout == "a\n"


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("t.CSV", pd.read_csv),
        ("t.tsv.gz", pd.read_table),
        ("t.json", pd.read_json),
        ("t.parquet", pd.read_parquet),
    ],
)
def test_a_file_takes_its_format_from_its_name_and_has_no_default_limit(cli, name, read):
    cli("ingest", "c", "--text", " ".join(f"w{i}" for i in range(30)))
    assert len(cli.rows("top", "c")) == 20 and len(cli.rows("top", "c", "--limit", 0)) == 30
    assert cli("top", "c", "--output", name).stdout == ""
    assert read(name).shape == (30, 4)
    cli("top", "c", "--output", name, "--limit", 2)
    assert len(read(name)) == 2


def test_a_closed_pipe_ends_quietly(cli):
    cli("ingest", "c", "--text", FOXES)
    with start("sql", "FROM range(100000000)", "--format", "tsv") as child:
        assert child.stdout.readline() == "range\n"
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == ("", 0)


def test_a_query_imports_no_heavy_library(cli):
    cli("ingest", "c", "--text", FOXES)
    result = run(
        "next", "c", "red", "--format", "json", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    assert json.loads(result.stdout)[0]["word"] == "fox" and " duckdb\n" in result.stderr
    for library in ("pandas.core", "sqlalchemy", "alembic", "matplotlib"):
        assert library not in result.stderr


def test_the_progress_bar_waits_then_draws_and_is_wiped(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1"), monkeypatch.setenv("TERM", "xterm")
    bar = terminal.ProgressBar()
    bar.quiet_until += 999
    bar("Counting", 0.5)
    assert capsys.readouterr().err == ""
    bar.quiet_until = 0
    bar("Counting", 0.5)
    bar.clear()
    drawn = capsys.readouterr().err
    assert "Counting" in drawn and "50%" in drawn and drawn.endswith("\x1b[2K")


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("`top_k` and `n` need `write=True`", "--top-k and -n need --write"),
        ("it's `smoothing='katz'`, `lowercase=False`", "it's --smoothing katz, --keep-case"),
        ("Run: `recount('my c', order=5)`", "Run: ngramdb recount 'my c' --order 5"),
        ("`weights=[0.5, 1e-05]`", "--weights 0.5,1e-05"),
        ("no corpus '`order`'. `corpora()`", "no corpus '`order`'. ngramdb corpora"),
    ],
)
def test_a_messages_parameters_are_spelled_as_options(message, typed):
    assert terminal.respelled(message) == typed


def test_suggestions_follow_the_keystrokes_in_a_terminal(cli):
    cli("ingest", "c", "--text", FOXES)
    screen, device = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with subprocess.Popen(
        [*PROGRAM, "complete", "c", "--limit", "1"],
        stdin=device,
        stdout=device,
        stderr=device,
        env=environment,
    ) as child:
        os.close(device)
        try:
            for keys, suggestion in ((b"", b"red"), (b"blue fox s", b"leep")):
                os.write(screen, keys)
                shown = b""
                while suggestion not in shown:
                    assert select.select([screen], [], [], 60)[0], shown
                    shown += os.read(screen, 4096)
            os.write(screen, b"\x03")
            assert child.wait(60) == 0
        finally:
            child.kill()
            os.close(screen)
