"""The SQL console's queries run in a process that ends when one costs too much."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.explorer.test_api import ENDLESS, rows, until

GREEDY = [
    "repeat('xxxxxxxxxx', 200000000)",
    "range(200000000)",
    "list_resize([1], 500000000, 1)",
    "replace(replace(repeat('x', 2000), 'x', repeat('x', 1000)), 'x', repeat('x', 1000))",
]


def workers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if "ngramdb.explorer.console_worker" in child.cmdline():
                found.append(child)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("value", GREEDY)
def test_an_expression_that_takes_gigabytes_is_stopped_at_the_limit(samples, start, value):
    api = start(memory="256MB")
    answer = api.post("/api/sql", json={"query": f"SELECT len({value})"})
    assert answer.status_code == 400 and "over 756MB of memory" in answer.json()["error"]
    assert not workers()
    assert rows(api, "sql", query="SELECT count(*) AS n FROM corpora") == [{"n": 2}]


def test_one_process_serves_many_queries_and_sees_each_change(start):
    api, query = start(), "SELECT corpus FROM corpora"
    assert rows(api, "sql", query=query) == []
    [worker] = workers()
    assert api.post("/api/sql", json={"query": "SELECT missing"}).status_code == 400
    for names in ["a"], ["a", "b"]:
        rows(api, "ingest", corpus=names[-1], texts="grey owl")
        assert sorted(row["corpus"] for row in rows(api, "sql", query=query)) == names
    assert workers() == [worker]


def test_a_query_whose_process_dies_is_explained_and_the_next_is_answered(samples, start, capfd):
    api = start(show_sql=True)
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(api.post, "/api/sql", json=ENDLESS)
        until(lambda: "hash(range)" in capfd.readouterr().err)
        [worker] = workers()
        worker.kill()
        assert "process ended" in asking.result().json()["error"]
    assert rows(api, "sql", query="SELECT 1 AS n") == [{"n": 1}]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_query_outlives_the_explorer(samples, name):
    command = [sys.executable, "-m", "ngramdb", "explore", "--no-browser", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with ThreadPoolExecutor(1) as pool, subprocess.Popen([*command, "--show-sql"], **pipes) as own:
        try:
            origin, token = own.stdout.readline().split()[-1].split("/?token=")
            request = {"headers": {"Authorization": f"Bearer {token}"}, "trust_env": False}
            pool.submit(httpx.post, f"{origin}/api/sql", json=ENDLESS, timeout=60, **request)
            assert any("hash(range)" in line for line in own.stderr)
            [worker] = workers(own.pid)
            own.send_signal(getattr(signal, name))
            own.wait(20)  # Well before the query's own deadline.
            until(lambda: has_ended(worker))
        finally:
            own.kill()
