"""Time the explorer's answers beside the same calls in Python, and print JSON: STORE TEXT."""

import http.client
import json
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import islice
from urllib.parse import urlsplit

import ngramdb
from benchmarks.searches import PATTERNS

# It keeps every core busy.
SLOW = {"query": "SELECT sum(levenshtein(a.word, b.word)) FROM vocabulary a, vocabulary b"}


def send(address, command, body):
    connection = http.client.HTTPConnection(address.netloc)
    token = address.query.removeprefix("token=")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection.request("POST", f"/api/{command}", json.dumps(body), headers)
    return closing(connection)


def ask(address, command, **body):
    with send(address, command, {"corpus": "c", **body}) as connection:
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return json.load(response)


def median_seconds(call, arguments):
    """Of a call for each argument, after one that warms the caches."""
    times = []
    for each in arguments:
        began = time.perf_counter()
        call(each)
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


@contextmanager
def explorer(store):
    command = [sys.executable, "-m", "ngramdb", "explore", "--no-browser", "--db", store]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield urlsplit(process.stdout.readline().strip())
        process.terminate()


def main(store, text):
    with open(text, encoding="utf-8") as lines:
        sentences = list(islice(lines, 0, 4000, 1000))
    typed = [each[:end] for each in sentences for end in range(1, min(len(each), 40))]
    page, found = {"limit": 50, "width": 80}, {}
    with explorer(store) as address, ngramdb.connect(store, read_only=True) as db:
        corpus, model = db["c"], db["c"].model()
        found["A keystroke's completions"] = (
            median_seconds(lambda each: ask(address, "complete", typed=each, partial=True), typed),
            median_seconds(lambda each: model.complete(each, partial=True), typed),
        )
        for pattern in PATTERNS:
            served, called = (
                lambda each: ask(address, "concordance", phrase=each, **page),
                lambda each: corpus.concordance(each, **page),
            )
            name, asked = f"The first page of `{pattern}`", [pattern] * 8
            found[name] = median_seconds(served, asked), median_seconds(called, asked)
            with send(address, "sql", SLOW):
                found[f"{name}, during a slow query"] = (
                    median_seconds(served, asked),
                    found[name][1],
                )
            time.sleep(0.3)
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
