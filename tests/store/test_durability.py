"""Whatever stops a write, the store opens whole, as it was before or as it would be after."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ngramdb
from ngramdb.store.connection import migrate
from tests.corpora import FOXES, as_text, random_sentences, write
from tests.processes import run, start, wait_for, wait_until_busy

# The child says when its imports are done, so that the kills fall inside the work.
CHILD = """
import pathlib, sys, pandas, ngramdb.api.database, ngramdb.ingest.ingestion
from ngramdb.store.connection import migrate
if "migration" in sys.argv[1]:
    import alembic.command
migrate.FOLDER = pathlib.Path(sys.argv[2])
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
    for share in range(5):
        with launch() as child:
            time.sleep(duration * (share + rng.random()) / 5)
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
        wait_until_busy(child)
        child.send_signal(stop)
        assert child.wait(60) == 130
        assert "Traceback" not in child.stderr.read()
    assert state() == before


CATCHING = """
import os, signal, time, ngramdb.__main__, ngramdb.ingest.writer

def catching(*_, finish=ngramdb.ingest.writer.CorpusWriter.finish, **values):
    try:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.5)
    except BaseException:
        pass
    return finish(*_, **values)

ngramdb.ingest.writer.CorpusWriter.finish = catching
ngramdb.__main__.main()
"""


def test_no_library_can_catch_ctrl_c(prepared):
    restore(prepared)
    before = state()
    command = [sys.executable, "-c", CATCHING, "ingest", "c", "new", "--db=s.duckdb"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
    assert state() == before and sorted(os.listdir()) == ["new", "s.duckdb"]


IN_PYTHON = """
import os, random, signal, threading, ngramdb
rng = random.Random(0)
with ngramdb.connect("s.duckdb") as db:
    model, tokens = db["c"].model(), db["c"].tokens
    calls = [
        lambda: db.sql("SELECT sum(hash(range)) FROM range(1000000000000000)"),
        lambda: db.ingest("c", texts=iter(lambda: "a b c", None)),
        lambda: model.score("new"),
        lambda: model.prob("w1", "w2"),
    ]
    for call in calls * 6:
        try:
            threading.Timer(0.01 + rng.random() / 8, os.kill, [os.getpid(), signal.SIGINT]).start()
            while True:
                call()
        except KeyboardInterrupt:
            print("stopped", db["c"].tokens == tokens)
"""


def test_ctrl_c_in_python_is_always_a_keyboard_interrupt(prepared):
    restore(prepared)
    result = subprocess.run([sys.executable, "-c", IN_PYTHON], capture_output=True, timeout=120)
    assert (result.stdout, result.stderr) == (b"stopped True\n" * 24, b"")


def test_no_thread_is_left_when_python_exits(prepared):
    restore(prepared)
    script = """import atexit, threading
atexit.register(lambda: print(threading.active_count()))
import ngramdb
with ngramdb.connect("s.duckdb") as db:
    db["c"].top()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.stdout, result.stderr) == (b"1\n", b"")


IN_DAEMON_THREADS = """
import atexit, sys, threading, time
atexit.register(lambda: print(db["c"].tokens > 0))
import ngramdb
db = ngramdb.connect("s.duckdb")
model, frozen = db["c"].model(), db["c"].model(order=2).freeze()
calls = [
    lambda: db.sql("SELECT sum(hash(range)) FROM range(1000000000000000)"),
    lambda: db["c"].top(n=3, limit=0),
    lambda: model.score("new"),
    lambda: frozen.log10_many(["w1 w2 w3"] * 3000),
    lambda: db.ingest("c", texts=iter(lambda: "a b c", None)),
]
def for_ever(call):
    while True:
        call()
for call in calls:
    threading.Thread(target=for_ever, args=[call], daemon=True).start()
time.sleep(float(sys.argv[1]))
"""


@pytest.mark.parametrize("seconds", [0.01, 0.1, 0.3, 0.7])
def test_python_exits_cleanly_while_daemon_threads_are_in_calls(prepared, seconds):
    restore(prepared)
    before = state()
    command = [sys.executable, "-c", IN_DAEMON_THREADS, str(seconds)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout, result.stderr) == (0, "True\n", "")
    assert state() == before


def test_a_thread_that_outlives_the_main_one_can_still_make_calls(prepared):
    restore(prepared)
    script = """import threading, ngramdb
frozen = ngramdb.connect("s.duckdb")["c"].model(order=2).freeze()
def later():
    threading.main_thread().join()
    print(len(frozen.log10_many(["w1 w2"] * 50_000)))
threading.Thread(target=later).start()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.stdout, result.stderr) == (b"50000\n", b"")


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


def test_ctrl_c_during_a_catalogue_change_undoes_the_write(db, foxes, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("ngramdb.store.catalogue.save", interrupt)
        db.ingest("foxes", texts="owl")
    assert len(foxes.documents()) == 1 and foxes.count("owl")["count"][0] == 0
    assert db.ingest("foxes", texts="owl").count("owl")["count"][0] == 1
