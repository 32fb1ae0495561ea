"""A process keeps its hold on a store, whatever else it does with the file."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import ngramdb
from tests.corpora import FOXES
from tests.processes import run

# Each closes a descriptor of the store's file, which costs a process its POSIX locks.
WAYS_TO_UNLOCK = {
    "read_blob": lambda db: db.sql("SELECT octet_length(content) FROM read_blob('*.duckdb')"),
    "copy": lambda db: shutil.copy("ngramdb.duckdb", "backup"),
    "read": lambda db: Path("ngramdb.duckdb").read_bytes(),
}


@pytest.fixture(autouse=True)
def store():
    with ngramdb.connect("ngramdb.duckdb") as db:
        db.ingest("foxes", texts=FOXES, order=2)


def plain_duckdb_opens(read_only):
    script = f"import duckdb; duckdb.connect('ngramdb.duckdb', read_only={read_only})"
    return subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def during_a_call(db, work):
    """What `work` gives, while the connection is sure to hold the file."""
    found = []

    def texts():
        found.append(work())
        yield "fox runs"

    db["foxes"].model().perplexity(texts=texts())
    return found[0]


@pytest.mark.parametrize("way", WAYS_TO_UNLOCK)
def test_no_other_process_writes_while_this_one_has_the_store(way):
    with ngramdb.connect("ngramdb.duckdb") as db:

        def unlock_and_try():
            WAYS_TO_UNLOCK[way](db)
            other = run("ingest", "owls", "--text", "grey owl", "--wait", 0)
            return other, plain_duckdb_opens(read_only=True)

        other, is_opened = during_a_call(db, unlock_and_try)
        assert other.returncode == 1 and "is in use by another process" in other.stderr
        assert not is_opened
        db.ingest("foxes", texts="grey fox sleeps")
        assert run("ingest", "owls", "--text", "grey owl", "--wait", 60).returncode == 0
        db.ingest("foxes", texts="one more")
        assert {name: db[name].tokens for name in db} == {"foxes": 14, "owls": 2}


def test_the_file_that_a_wipe_leaves_is_held_while_duckdb_has_it():
    with ngramdb.connect("ngramdb.duckdb") as db:

        def wipe_unlock_and_try():
            db.compact()
            WAYS_TO_UNLOCK["read"](db)
            return plain_duckdb_opens(read_only=False)

        assert not during_a_call(db, wipe_unlock_and_try)
    assert plain_duckdb_opens(read_only=False)


def test_a_reader_keeps_writers_out_and_lets_readers_in():
    with ngramdb.connect("ngramdb.duckdb", read_only=True) as db:

        def unlock_and_try():
            WAYS_TO_UNLOCK["read"](db)
            return [plain_duckdb_opens(read_only) for read_only in (True, False)]

        assert during_a_call(db, unlock_and_try) == [True, False]
    assert plain_duckdb_opens(read_only=False)


def test_a_plain_duckdb_connection_in_this_program_is_named_and_keeps_its_lock():
    with duckdb.connect("ngramdb.duckdb"):
        with pytest.raises(ngramdb.StoreError, match="another DuckDB connection in this program"):
            ngramdb.connect("ngramdb.duckdb", wait=0)
        assert not plain_duckdb_opens(read_only=True)
