import json
import math
import os
import re
import shlex
from pathlib import Path

import pytest
from pytest import approx

import ngramdb
from ngramdb.cli.options import TERMINAL_COMMANDS as COMMANDS
from tests.corpora import FOXES, write

INGEST = "corpus added replaced unchanged sentences tokens types"
SCORE = "document line sentence_id text tokens oov probability log10 nats perplexity"


@pytest.fixture
def store(cli):
    write("foxes.txt", FOXES)
    cli("ingest", "a", "foxes.txt", "--order", 3, "--meta", "year=1900")
    cli("ingest", "b", "--text", "grey owl sleeps", "--text", "grey fox sleeps", "--order", 3)


@pytest.mark.parametrize(
    ("command", "columns"),
    [
        ("ingest a --text x", INGEST),
        ("derive c a b --min-count 2", INGEST),
        ("split a train test --fraction 0.3 --seed 2", INGEST),
        ("info a", "n types total singletons"),
        ("recount a --order 4", "n types total singletons"),
        ("documents a", "document sentences tokens year"),
        ("top a -n 2 --padded --where year=1900", "ngram count share per_million"),
        ("count a 'red fox'", "ngram count"),
        ("spectrum a -n 2 --markers", "count types turing smoothed"),
        ("matrix a --contexts 'fox, red' --words runs,fox --probabilities", "context runs fox"),
        ("prob a runs --context fox --smoothing add-k --k 0.5", "context word probability log10"),
        ("next a fox --prefix r --mix b=0.2", "word probability"),
        ("complete a 'red f' --words 2", "completion probability"),
        ("score a foxes.txt --per line --no-start --no-end", SCORE),
        (
            "score a --on b --per token",
            "sentence_id position token probability log10 matched oov "
            "document bits written start end",
        ),
        (
            "perplexity a --text fox --smoothing jelinek-mercer --weights 0.1,0.2,0.3",
            "sentences tokens oov zeros log10 nats bits perplexity perplexity_known",
        ),
        ("generate a --count 2 --seed 1 --top-k 2 --temperature 0.5 --max-tokens 4", "text"),
        ("compare a b --order 2", "model text perplexity oov training"),
        ("keywords a b -n 2", "ngram count reference_count log_likelihood log_ratio p"),
        (
            "collocations a fox --min-count 1 --by t_score",
            "ngram count log_likelihood pmi t_score log_dice",
        ),
        (
            "concordance a 'r*' --width 5 --sort right",
            "document left match right sentence position",
        ),
        (
            "trend a fox --by year",
            "year ngram count per_million per_million_words tokens documents low high",
        ),
        ("overlap a foxes.txt -n 2", "document ngrams found share longest n"),
        ("sql 'SELECT 1 AS a, [2] AS b'", "a b"),
        ("compact", "before after"),
    ],
)
def test_each_command_has_its_columns(cli, store, command, columns):
    assert list(cli.rows(*shlex.split(command))[0]) == columns.split()


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example_that_parses(cli, name):
    assert f"ngramdb {name}" in cli(name, "--help").stdout.partition("Example:")[2]
    for example in COMMANDS[name].examples:
        if name in ("explore", "serve"):  # These would listen on a port.
            others = re.sub(r"--port \d+", "", example)
            assert "--port must be" in cli.error(*shlex.split(others), "--port", -1)
        else:
            error = cli.error(*shlex.split(example))
            assert error.startswith("Error: there is no ") or "No such file" in error


def test_version(cli):
    assert cli("--version").stdout.splitlines()[0] == f"ngramdb {ngramdb.__version__}"


def test_the_store_is_named_by_option_then_environment(cli, monkeypatch):
    monkeypatch.setenv("NGRAMDB_DB", "from-env.db")
    cli("ingest", "a", "-", input=FOXES)
    cli("ingest", "b", "-", "--db", "given.db", input=FOXES)
    assert [row["corpus"] for row in cli.rows("corpora")] == ["a"]
    assert sorted(os.listdir()) == ["from-env.db", "given.db"]


@pytest.mark.parametrize(
    "command",
    [
        "corpora",
        "compact",
        "remove a --yes",
        "sql --write 'SELECT 1'",
        "ingest a missing.txt",
        "ingest a --text ' '",
        "import a missing.arpa",
    ],
)
def test_only_a_successful_ingest_or_import_creates_a_store(cli, command):
    cli.error(*shlex.split(command))
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("top A", 1, "no corpus 'A'. Did you mean 'a'?"),
        ("next a fox --order 5", 1, "Run: ngramdb recount a --order 5"),
        ("prob a fox --smoothing add-k --k -1", 1, "--k must be"),
        ("prob a fox --smoothing jelinek-mercer --weights a,b", 1, "--weights takes numbers"),
        ("prob a fox --mix b=much", 1, "not a number"),
        ("top a --plot top.gif", 1, ".png, .svg or .pdf"),
        ("top a --output no/folder.csv", 1, "cannot write"),
        ("top a --output ngramdb.duckdb --format csv", 1, "is a store"),
        ("sql 'DELETE FROM _words'", 1, "--write"),
        ("ingest a ngramdb.duckdb", 1, "it is the store"),
        ("top a --output top.xlsx", 2, "cannot tell the format"),
        ("score a --text ' '", 1, "no tokens"),
        ("score a", 2, "one way"),
        ("ingest a", 2, "one way"),
        ("ingest a --text x --meta year", 2, "KEY=VALUE"),
        ("generate a --count 99999999999", 1, "from 1 to 10,000,000"),
        ("generate a --max-tokens 99999999999", 1, "from 1 to 1,000,000"),
        ("complete a red --words 2 --limit 201", 1, "from 0 to 200"),
        ("complete a red --words 99999999999", 1, "from 1 to 50"),
        ("top a --limit 99999999999999999999", 1, "--limit must be"),
        ("top a --nope", 2, "No such option"),
    ],
)
def test_an_error_names_its_cause_and_changes_nothing(cli, store, command, status, message):
    before = cli.rows("corpora")
    assert message in cli.error(*shlex.split(command), status=status)
    assert cli.rows("corpora") == before


def test_remove_asks_first(cli, store):
    assert "Remove 1 document from 'b'?" in cli.error(
        "remove", "b", "--document", "text-1", input="n\n"
    )
    assert "--yes" in cli.error("remove", "b")
    cli("remove", "b", "--document", "text-1", input="y\n")
    cli("remove", "a", "--yes")
    cli("rename", "b", "c")
    assert [(row["corpus"], row["documents"]) for row in cli.rows("corpora")] == [("c", 1)]


def test_notes_and_sql_go_to_standard_error(cli, store):
    result = cli(
        "perplexity",
        "a",
        "foxes.txt",
        "--mix",
        "b",
        "--tune-on",
        "foxes.txt",
        "--smoothing",
        "katz",
        "--show-sql",
        "--format",
        "json",
    )
    assert math.isfinite(json.loads(result.stdout)[0]["perplexity"])
    assert (
        "Fitted mixture weights: a=" in result.stderr
        and "\ncontexts_2 AS (\n" in result.stderr.replace("    ", "")
    )
    assert "N_1/N = 0.2222222" in cli("spectrum", "a").stderr


def test_an_infinite_value_is_null_in_json(cli, store):
    [row] = cli.rows(
        "perplexity", "a", "--text", "red owl runs", "--smoothing", "mle", "--order", 2
    )
    assert (row["perplexity"], row["zeros"]) == (None, 2)


def test_export_import_and_filter(cli, store):
    cli("export", "a", "a.arpa.gz", "--order", 2)
    assert cli.rows("import", "m", "a.arpa.gz", "--tokenizer", "words")[0]["types"] == 5
    assert cli.rows("prob", "m", "RUNS", "--context", "fox")[0]["probability"] == approx(269 / 672)
    kept = cli("filter", "m", "-", "--keep", 0.5, input=b"owl\r\nRed fox runs\r\n").stdout_bytes
    assert kept == b"Red fox runs\r\n"
    records = '{"t": "owl"}\n{"t": "red fox"}\n'
    cli("filter", "a", "-", "--keep", 0.5, "--text-column", "t", "-o", "kept", input=records)
    assert Path("kept").read_text() == '{"t": "red fox"}\n'
