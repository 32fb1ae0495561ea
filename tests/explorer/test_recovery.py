"""No error, cancellation or long query outlives its request, or gets in another's way."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import httpx
import pytest

from ngramdb.explorer.commands import COMMANDS
from tests.corpora import as_text, random_sentences, write
from tests.explorer.test_api import ENDLESS, rows, until
from tests.processes import run

TEXT = as_text(random_sentences(7, 3000, 500))
BIG = {"corpus": "big"}
READS = {
    "corpora": {},
    "compare": {"corpora": ["big", "kitchen"]},
    "classify": {"text": TEXT, "among": ["big", "kitchen"]},
    "sql": {"query": "SELECT *, perplexity('big', text) FROM sentences"},
    "info": BIG,
    "documents": BIG | {"diversity": True},
    "read": BIG | {"document": "big.txt"},
    "top": BIG | {"n": 3, "limit": 0},
    "count": BIG | {"phrase": ["w1 * w2 w3 w1 w0"]},
    "spectrum": BIG,
    "matrix": BIG | {"top": 20, "probabilities": True},
    "keywords": BIG | {"reference": "kitchen", "limit": 0},
    "collocations": BIG | {"limit": 0},
    "collocates": BIG | {"pattern": "w0"},
    "concordance": BIG | {"phrase": "w0"},
    "dispersion": BIG | {"pattern": "w0"},
    "trend": BIG | {"phrase": ["w0"], "by": "year"},
    "overlap": BIG | {"text": TEXT, "n": 3, "passages": True},
    "next": BIG | {"context": "w0", "limit": 0},
    "complete": BIG | {"typed": "w0 w", "words": 2},
    "correct": {"corpus": "harbour", "text": "The baots went out on teh tide."},
    "choose": BIG | {"sentence": "w0 w1|w2 *"},
    "completed": BIG | {"typed": "w0 w", "completion": "w1"},
    "score": BIG | {"text": TEXT, "per": "token"},
    "generate": BIG | {"count": 100},
    "prob": BIG | {"word": "w1"},
    "steps": BIG | {"word": "w1"},
    "keystrokes": BIG | {"text": "w0 w1 w2 w0 w1", "cache": 5},
    "perplexity": BIG | {"on": "big"},
    "preview": BIG | {"texts": TEXT},
}
WRITES = {
    "ingest": {"corpus": "new", "texts": TEXT},
    "derive": {"corpus": "copy", "corpora": "big", "replace": True},
    "tag": {"corpus": "kitchen", "tagger": "en_core_web_sm", "replace": True},
    "remove": {"corpus": "new"},
    "samples": {},
    "metadata": BIG | {"upload": "gone", "sheet": "a.csv"},
}
FAILING_SQL = [
    "SELECT make_date(-44, 3, 15) FROM range(1000000)",
    "SELECT if(range < 500000, range, error('late')) FROM range(1000000)",
    "FROM range(10000000000)",
    "SELECT perplexity('missing', 'a') FROM range(1000000)",
]


@pytest.fixture
def big(cli, samples):
    text = write("big.txt", as_text(random_sentences(3, 20_000, 2000)))
    cli("ingest", "big", text, "--meta", "year=2000")


def another_process_can_write():
    return run("ingest", "kitchen", "--text", "more", "--wait", 60).returncode == 0


@contextmanager
def endless_query(api, capfd):
    """It runs until the block ends. The explorer must have been started with `show_sql`."""
    with closing(HTTPConnection(api.base_url.host, api.base_url.port)) as connection:
        headers = {**api.headers, "Content-Type": "application/json"}
        connection.request("POST", "/api/sql", json.dumps(ENDLESS), headers)
        until(lambda: "hash(range)" in capfd.readouterr().err)
        yield


@pytest.mark.parametrize("query", FAILING_SQL)
def test_a_failed_query_is_explained_and_lets_the_store_go(api, query):
    assert api.post("/api/sql", json={"query": query}).status_code == 400
    assert another_process_can_write()
    assert len(rows(api, "corpora")) == 2


@pytest.mark.parametrize("seed", range(2))
def test_the_explorer_outlasts_a_storm_of_cancellations_and_errors(big, start, seed):
    assert set(READS) | set(WRITES) >= set(COMMANDS)
    api, rng = start(), random.Random(seed)
    expected = {name: rows(api, name, **READS[name]) for name in ("top", "concordance")}
    requests = [*READS.items(), *WRITES.items(), *(("sql", {"query": q}) for q in FAILING_SQL)] * 3
    rng.shuffle(requests)

    def ask_and_give_up(request, seconds):
        command, body = request
        with suppress(httpx.TimeoutException):
            answer = api.post(f"/api/{command}", json=body, timeout=seconds)
            assert answer.status_code < 500, (command, answer.text)
        if command in WRITES:
            api.post("/api/cancel")

    patience = [0.002 * 150 ** rng.random() for _ in requests]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(ask_and_give_up, requests, patience))
    assert another_process_can_write()
    assert {name: rows(api, name, **READS[name]) for name in expected} == expected
    for name, body in READS.items():
        rows(api, name, **body)


def test_reads_go_on_while_an_ingest_waits_behind_a_long_query(samples, start, capfd):
    api = start(wait=0, show_sql=True)
    with ThreadPoolExecutor(1) as pool:
        with endless_query(api, capfd):
            adding = pool.submit(rows, api, "ingest", corpus="new", texts="grey owl")
            until(lambda: "Waiting for the store" in api.get("/api/state").text)
            assert len(rows(api, "corpora")) == 2 and not adding.done()
        assert adding.result()[0]["tokens"] == 2


def test_the_console_cannot_unlock_the_store(samples, start, capfd):
    api = start(show_sql=True)
    api.post("/api/sql", json={"query": f"FROM '{Path('ngramdb.duckdb').absolute()}'"})
    with endless_query(api, capfd):
        assert "is in use by" in run("ingest", "kitchen", "--text", "more", "--wait", 0).stderr


def test_the_explorer_wipes_what_it_removes(api):
    rows(api, "ingest", corpus="talks", texts=["a quillfeather", "a fox"])
    assert rows(api, "remove", corpus="talks", document="text-1") == [{"documents": 1}]
    assert b"quillfeather" not in Path("ngramdb.duckdb").read_bytes()
    assert rows(api, "count", corpus="talks", phrase=["a"])[0]["count"] == 1


MEASURED = """
import sys, httpx, pathlib, psutil
from ngramdb.explorer.server import serving
with serving(pathlib.Path("none.duckdb").absolute(), 0, False, {"memory": "500MB"}) as served:
    headers = {"Authorization": f"Bearer {served.guard.token}"}
    for query in sys.argv[1:]:
        address = f"{served.origin}/api/sql"
        answer = httpx.post(address, json={"query": query}, headers=headers, trust_env=False)
        assert "64 MiB" in answer.json()["error"], answer.text
        for process in [psutil.Process(), *psutil.Process().children()]:
            status = open(f"/proc/{process.pid}/status")
            print(next(line for line in status if "VmHWM" in line).split()[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory from /proc")
def test_a_huge_answer_is_refused_before_it_is_in_memory():
    queries = [
        "SELECT repeat('x', 3000000) FROM range(2048)",
        "SELECT [repeat('x', 3000000)] FROM range(2048)",
        "FROM (SELECT string_agg(range::TEXT) FROM range(500000)), range(5000)",
    ]
    result = subprocess.run(
        [sys.executable, "-c", MEASURED, *queries], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    assert max(map(int, result.stdout.split())) < 500_000
