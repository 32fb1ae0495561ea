"""Threads, workers and other processes on one store."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

import ngramdb
from ngramdb import CancelledError, Deadline, StoreError
from ngramdb.api.front import Front
from tests.corpora import FOXES
from tests.processes import run, start, wait_for

ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000000)"


@pytest.fixture
def db():
    with ngramdb.connect("ngramdb.duckdb") as connection:
        connection.ingest("foxes", texts=FOXES, order=2)
        yield connection


@pytest.fixture
def model(db):
    return db["foxes"].model(smoothing="mle")


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as threads:
        yield threads


class Paused(Front):
    """Takes a result's first part, waits, and drops the rest."""

    def __init__(self):
        self.has_begun, self.may_end = threading.Event(), threading.Event()

    def tables(self, parts):
        first = next(parts)
        self.has_begun.set()
        assert self.may_end.wait(60)
        return first


def test_a_read_and_a_write_run_beside_a_half_read_stream(db, model, pool):
    paused = Paused()
    reading = pool.submit(ngramdb.Database(db._store, paused).sql, "FROM range(100000000)")
    assert paused.has_begun.wait(60)
    assert model.prob("runs", "fox") == approx(2 / 3)
    db.ingest("foxes", texts="grey fox sleeps")
    paused.may_end.set()
    assert reading.result().num_rows < 100_000 and model.prob("runs", "fox") == approx(1 / 2)


@pytest.mark.parametrize("task", ["Saving", "Compacting"])
def test_during_a_write_readers_see_the_state_before_it(db, model, pool, task):
    seen = []

    def look(doing, share):
        if doing == task:
            seen.append(pool.submit(model.prob, "runs", "fox").result(60))

    with ngramdb.connect("ngramdb.duckdb", progress=look) as writer:
        writer.compact(), writer.ingest("foxes", texts="grey fox sleeps")
    assert seen and seen == [approx(2 / 3)] * len(seen)
    assert model.prob("runs", "fox") == approx(1 / 2)


def test_a_call_sees_one_state_from_its_start_to_its_end(db, model):
    def texts():
        yield "fox runs"
        db.ingest("foxes", texts="grey fox sleeps")

    assert model.score(texts=texts(), per="token").probability[1] == approx(2 / 3)


@pytest.mark.parametrize("read_only", [False, True])
def test_threads_share_a_model_during_ingests(db, pool, read_only):
    db.close()
    with ngramdb.connect("ngramdb.duckdb", read_only=read_only) as reader:
        model = reader["foxes"].model(smoothing="mle")

        def ask(index):
            if index in (20, 21):
                with ngramdb.connect("ngramdb.duckdb") as writer:
                    writer.ingest("foxes", texts="grey fox sleeps")
            return model.prob("runs", "fox"), model.score(text="fox runs", per="token").probability[
                1
            ]

        answers = {round(p, 9) for pair in pool.map(ask, range(80)) for p in pair}
        assert {round(2 / 3, 9)} <= answers <= {round(2 / 3, 9), 0.5, 0.4}
        assert model.prob("runs", "fox") == approx(0.4)


def test_a_deadline_stops_a_query_and_undoes_a_write(db):
    with Deadline(0.2), pytest.raises(CancelledError, match=r"took over 0\.2 seconds"):
        db.sql(ENDLESS)
    with Deadline(0.2), pytest.raises(CancelledError):
        db.ingest("foxes", texts=iter(lambda: "owl", None))
    with Deadline(600):
        assert db.ingest("foxes", texts="owl").tokens == 10


def test_another_thread_cancels_one_call_and_no_other(db, pool):
    deadlines = Deadline(), Deadline()
    is_querying = {deadline: threading.Event() for deadline in deadlines}
    here = threading.local()

    def ask(deadline):
        here.is_querying = is_querying[deadline]
        with deadline:
            watched.sql(ENDLESS)

    def progress(*_):  # It is called on the thread that asked.
        if hasattr(here, "is_querying"):
            here.is_querying.set()

    watched = ngramdb.connect("ngramdb.duckdb", progress=progress)
    first, second = (pool.submit(ask, each) for each in deadlines)
    for deadline, asked in zip(deadlines, (first, second), strict=True):
        for _ in range(2):  # The first report may have been on its way before the last cancel.
            is_querying[deadline].clear()
            assert is_querying[deadline].wait(60)
        assert not asked.done()
        deadline.cancel()
        assert "was cancelled" in str(asked.exception(60))
    watched.close()


def test_an_error_that_is_kept_does_not_keep_the_store(db):
    class Failing(Front):
        def tables(self, parts):
            next(parts)
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError) as kept:
        ngramdb.Database(db._store, Failing()).sql("FROM range(100000000)")
    assert run("ingest", "foxes", "--text", "owl", "--wait", 60).returncode == 0
    assert db["foxes"].tokens == 10 and kept.traceback


@pytest.mark.parametrize("value", ["make_date(-44, 3, 15)", "['infinity'::DATE]"])
def test_a_value_that_python_cannot_hold_is_explained(db, cli, value):
    with pytest.raises(ngramdb.QueryError, match="Cast its column to text"):
        db.sql(f"SELECT {value}")
    for format in ("table", "json", "csv"):
        assert (
            "Cast its column" in cli("sql", f"SELECT {value}", "--format", format, status=1).stderr
        )


def answer(thing):
    if isinstance(thing, ngramdb.Database):
        thing = thing["foxes"]
    model = thing.model(smoothing="mle") if isinstance(thing, ngramdb.Corpus) else thing
    return model.score(text="fox runs", per="token").probability[1]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_use_pickled_objects(db, model, method, monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath)
    with multiprocessing.get_context(method).Pool(2) as workers:
        found = workers.map_async(answer, [db, db["foxes"], model] * 2, 1)
        assert answer(model) == approx(2 / 3)
        assert found.get(60) == [approx(2 / 3)] * 6
    assert db.ingest("foxes", texts="owl").tokens == 10


def in_a_fork(work):
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def child():
        try:
            results.put(work())
        except StoreError as error:
            results.put(str(error))

    process = context.Process(target=child, daemon=True)
    process.start(), process.join(60)
    assert process.exitcode == 0
    return results.get()


def test_a_forked_worker_reads_and_writes_through_what_it_inherits(db, model):
    assert in_a_fork(lambda: answer(model)) == answer(model)
    assert in_a_fork(lambda: db.ingest("foxes", texts="grey fox sleeps").tokens) == 12
    assert answer(model) == approx(1 / 2)
    db.close()
    assert os.listdir() == ["ngramdb.duckdb"]


def test_a_fork_waits_for_other_threads_calls(db, model, pool):
    has_begun = threading.Event()

    def slow_texts():
        has_begun.set()
        time.sleep(0.5)  # The call's work, which is under way when the fork comes.
        yield "red fox"

    slow = pool.submit(model.score, texts=slow_texts())
    assert has_begun.wait(60)
    assert in_a_fork(lambda: answer(model)) == approx(2 / 3) and len(slow.result()) == 1


def test_a_store_in_memory_says_why_it_cannot_be_shared():
    with ngramdb.connect() as db:
        corpus = db.ingest("foxes", texts=FOXES)
        with pytest.raises(StoreError, match="in memory cannot go to another process"):
            pickle.dumps(corpus.model())
        assert "in memory cannot go" in in_a_fork(corpus.top) and corpus.tokens == 9


def test_an_idle_connection_lets_go_and_then_sees_the_change(db, model):
    assert answer(model) == approx(2 / 3)
    assert run("ingest", "foxes", "--text", "grey fox sleeps", "--wait", 2).returncode == 0
    assert answer(model) == approx(1 / 2)


def test_caches_outlive_an_idle_spell_but_not_a_change(db, capsys):
    with ngramdb.connect("ngramdb.duckdb", show_sql=True) as shown:
        model = shown["foxes"].model()

        def is_built_again():
            capsys.readouterr(), model.prob("fox")
            return "probability_1" in capsys.readouterr().err

        assert is_built_again()
        assert run("corpora").returncode == 0 and not is_built_again()  # It had to wait for us.
        assert run("ingest", "foxes", "--text", "owl").returncode == 0 and is_built_again()


def test_a_command_says_whom_it_waits_for_and_waits_as_long_as_it_is_told(db):
    db.close()
    script = """import ngramdb
def texts():
    print("held", flush=True)
    yield input()
with ngramdb.connect("ngramdb.duckdb") as db:
    db.ingest("foxes", texts=texts())"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as holder:
        wait_for(holder.stdout, "held")
        with pytest.raises(StoreError, match=f"in use by .*PID {holder.pid}") as error:
            ngramdb.connect("ngramdb.duckdb", read_only=True, wait=0.1)
        assert error.value.parameter == "wait"
        with start("count", "foxes", "owl", "--format", "csv", "--wait", 60) as waiting:
            wait_for(waiting.stderr, f"(PID {holder.pid}), which has the store")
            holder.communicate("owl\n")
            assert waiting.stdout.read() == "ngram,count\nowl,1\n"
