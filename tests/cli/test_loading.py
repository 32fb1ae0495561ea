"""A command loads only what it uses."""

import subprocess
import sys

import pytest

PROGRAM = """
import atexit, os, sys
from ngramdb.__main__ import main

def tell(status=0):
    print(*sys.modules, file=open("loaded", "w"), flush=True)

leave = os._exit
os._exit = lambda status: (tell(), leave(status))
atexit.register(tell)
main()
"""
NEVER = ["pandas", "sqlalchemy", "matplotlib", "fastapi", "pyspark", "prompt_toolkit"]


@pytest.mark.parametrize(
    ("typed", "unused"),
    [
        ("--help", ["duckdb", "pyarrow", "numpy", "ngramdb.api"]),
        ("top --help", ["duckdb", "ngramdb.api"]),
        ("corpora", ["ngramdb.models", "ngramdb.ingest", "ngramdb.analysis"]),
        ("top fox", ["ngramdb.models", "ngramdb.ingest", "ngramdb.pipelines"]),
        ("prob fox runs", ["ngramdb.ingest.ingestion", "ngramdb.analysis", "ngramdb.pipelines"]),
        ("prob fox.ngm runs", ["ngramdb.store", "ngramdb.ingest", "ngramdb.models.live"]),
    ],
)
def test_a_command_leaves_the_rest_unloaded(cli, tmp_path, typed, unused):
    cli("ingest", "fox", "--text", "The fox runs.")
    cli("export", "fox", "fox.ngm")
    subprocess.run([sys.executable, "-c", PROGRAM, *typed.split()], check=True, capture_output=True)
    loaded = (tmp_path / "loaded").read_text().split()
    assert "typer" in loaded
    assert [name for name in NEVER + unused if name in loaded] == []
