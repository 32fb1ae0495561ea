"""Whatever stops a write, the store opens whole, as it was before or as it would be after."""

import gc
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

import ngramdb
from ngramdb.store import migrate
from tests.corpora import FOXES, as_text, random_sentences, write
from tests.processes import run, start, wait_for

# The child says when its imports are done, so that the kills fall inside the work.
CHILD = """
import pathlib, sys, alembic.command, pandas, ngramdb.api.database
ngramdb.store.migrate.FOLDER = pathlib.Path(sys.argv[2])
print("ready", flush=True)
with ngramdb.connect("s.duckdb") as db:
    eval(sys.argv[1])
print("done", flush=True)
"""
LATER = """
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    op.execute("UPDATE _counts_3 SET count = count + 1")
    op.execute("CREATE TABLE later AS FROM range(3000000)")
    op.execute("UPDATE _counts_2 SET count = count + 1")
"""


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    for name, size in (("a", 20_000), ("b", 6000), ("new", 15_000)):
        write(folder / name, as_text(random_sentences(size, size, 3000)))
    with ngramdb.connect(folder / "s.duckdb") as db:
        db.ingest("c", [folder / "a", folder / "b"], tokenizer="whitespace")
    return folder


def state():
    with ngramdb.connect("s.duckdb", read_only=True) as db:
        tables = ["ngrams", "vocabulary", "documents", "corpora", "_spectra"]
        sums = [f"(SELECT sum(hash(t))::TEXT FROM {table} t)" for table in tables]
        return db.sql(
            f"SELECT {', '.join(sums)}, (SELECT count(*) FROM _sentences)"
        ).values.tolist()


def restore(prepared):
    Path("s.duckdb.wal").unlink(missing_ok=True)
    for name in ("s.duckdb", "new"):
        shutil.copy(prepared / name, name)


@pytest.mark.parametrize(
    "work",
    [
        "db.ingest('c', 'new')",
        "db.ingest('other', 'new')",
        "db.remove('c', document='b')",
        "db.compact()",
        "'only the migration'",
    ],
)
def test_a_killed_writer_leaves_the_store_before_or_after(prepared, monkeypatch, work):
    folder = shutil.copytree(migrate.FOLDER, "migrations")
    if "migration" in work:
        write("migrations/versions/9000_later.py", LATER.format(migrate.revisions()[-1]))

    def launch():
        restore(prepared)
        child = subprocess.Popen(
            [sys.executable, "-c", CHILD, work, folder], stdout=subprocess.PIPE, text=True
        )
        wait_for(child.stdout, "ready")
        return child

    restore(prepared)
    states = [] if "migration" in work else [state()]  # Opening it finishes a migration.
    monkeypatch.setattr(migrate, "FOLDER", Path(folder))
    with launch() as child:
        began = time.monotonic()
        wait_for(child.stdout, "done")
        duration = time.monotonic() - began
    states.append(state())

    rng, killed = random.Random(work), 0
    for share in range(6):
        with launch() as child:
            time.sleep(duration * (share + rng.random()) / 6)
            child.kill()
            killed += "done" not in child.stdout.read()
        assert state() in states
    assert killed
    with ngramdb.connect("s.duckdb") as db:  # The log of an unfinished commit stays until a write.
        db.ingest("next", texts="a b")
    assert sorted(os.listdir()) == ["migrations", "new", "s.duckdb"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_a_query_that_would_never_finish(prepared, stop):
    restore(prepared)
    before = state()
    endless = "DELETE FROM _counts_2; SELECT sum(hash(range)) FROM range(1000000000000000)"
    with start("sql", endless, "--write", "--show-sql", "--db", "s.duckdb") as child:
        wait_for(child.stderr, "range(")
        time.sleep(1.5)
        child.send_signal(stop)
        assert child.wait(60) == 130
        assert "Traceback" not in child.stderr.read()
    assert state() == before


ILL_TIMED = """
import signal, time, weakref, ngramdb.__main__, ngramdb.ingest.writer

def converted(*_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise RuntimeError("Query interrupted")

def swallowed(*_):
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    time.sleep(600)

def importing(*_):
    import signalling
    time.sleep(600)

ngramdb.ingest.writer.CorpusWriter.finish = {}
ngramdb.__main__.main()
"""


def interrupted(fate):
    command = [sys.executable, "-c", ILL_TIMED.format(fate), "ingest", "c", "new", "--db=s.duckdb"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("fate", ["converted", "swallowed"])
def test_ctrl_c_that_a_library_catches_still_ends_the_command(prepared, fate):
    restore(prepared)
    before = state()
    result = interrupted(fate)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
    assert state() == before and sorted(os.listdir()) == ["new", "s.duckdb"]


def test_ctrl_c_lets_an_import_finish_first(prepared):
    restore(prepared)
    write("signalling.py", "import signal\nsignal.raise_signal(signal.SIGINT)\nprint('loaded')\n")
    result = interrupted("importing")
    assert (result.returncode, result.stdout) == (130, "loaded\n")


def test_ctrl_c_reaches_a_query_on_a_second_connection():
    program = """
import os, signal, threading, ngramdb.store.store
store = ngramdb.store.store.Store(None)
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
store.call(lambda: store.rows("SELECT sum(hash(range)) FROM range(1000000000000000)", aside=True))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert result.returncode == -signal.SIGINT


def test_ctrl_c_ends_an_ingest_that_waits_on_a_pipe(prepared):
    restore(prepared)
    before = state()
    with start("ingest", "c", "-", "--db", "s.duckdb", stdin=subprocess.PIPE) as child:
        child.stdin.write(FOXES * 400_000)  # This returns once most of it has been read.
        child.stdin.flush()
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130
    assert state() == before and sorted(os.listdir()) == ["new", "s.duckdb"]


@pytest.mark.parametrize(
    "command", [("ingest", "other", "new"), ("recount", "c", "--order", 9), ("compact",)]
)
@pytest.mark.parametrize("limit", [200_000, 1_500_000])
def test_a_file_size_limit_leaves_the_store_whole(prepared, command, limit):
    restore(prepared)
    assert run(*command, "--db", "s.duckdb").returncode == 0
    after = state()
    restore(prepared)
    before = state()
    result = run(
        *command,
        "--db",
        "s.duckdb",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 1 or limit > 200_000
    assert state() == (before if result.returncode else after)
    assert result.returncode == 0 or "file-size limit" in result.stderr
    assert not [name for name in os.listdir() if name.startswith(".")]


def test_a_rollback_that_fails_too_logs_no_traceback(db, monkeypatch, caplog):
    def fail(*_):
        raise duckdb.FatalException("Failed to rollback transaction.")

    def refuse(*_):
        monkeypatch.setattr("ngramdb.store.dialect.Dialect.do_rollback", fail)
        raise ngramdb.InputError("refused")

    monkeypatch.setattr("ngramdb.ingest.writer.CorpusWriter.add", refuse)
    with pytest.raises(ngramdb.InputError, match="refused"):
        db.ingest("c", texts="a b")
    gc.collect()
    assert not caplog.records


def test_ctrl_c_during_a_catalogue_change_undoes_the_write(db, foxes, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("ngramdb.store.dialect.Dialect.do_execute", interrupt)
        db.ingest("foxes", texts="owl")
    assert len(foxes.documents()) == 1 and foxes.count("owl")["count"][0] == 0
    assert db.ingest("foxes", texts="owl").count("owl")["count"][0] == 1
