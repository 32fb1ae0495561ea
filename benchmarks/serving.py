"""Put `serve` under load, beside an empty FastAPI route, and print JSON: MODEL.ngm TEXT.

Rates are measured by wrk. A client in Python would be slower than either server.
"""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlsplit

import psutil

import ngramdb

CLIENTS, SECONDS = 16, 5

# Its arguments are a socket's descriptor, and uvicorn's parser and loop.
EMPTY_ROUTE = """
import socket, sys, fastapi, uvicorn
app = fastapi.FastAPI()
@app.post("/api/complete")
async def nothing():
    return []
config = uvicorn.Config(app, log_level="error", http=sys.argv[2], loop=sys.argv[3])
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
"""
# For wrk: send each line of a file in turn.
EACH_LINE = """
local requests, last = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
function request()
  last = last % #requests + 1
  return requests[last]
end
"""


@contextmanager
def running(*command, **options):
    environment = os.environ | {"NGRAMDB_TOKEN": ""}
    with subprocess.Popen(
        [sys.executable, *map(str, command)], env=environment, **options
    ) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def empty_route(parser, loop):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        running("-c", EMPTY_ROUTE, listener.fileno(), parser, loop, pass_fds=[listener.fileno()]),
    ):
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        asyncio.run(ask_for(0, address, [({}, [])], Counter()))  # This waits for its start.
        yield address


def rate(address, bodies):
    """Requests a second in the second of two runs, when the model's caches are full."""
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "each_line.lua"), Path(folder, "bodies")
        script.write_text(EACH_LINE)
        lines.write_text("".join(json.dumps(body) + "\n" for body in bodies))
        for _ in range(2):
            options = f"--threads 1 --connections {CLIENTS} --duration {SECONDS}".split()
            command = ["wrk", *options, "--script", script, f"{address}/api/complete", lines]
            printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in printed and "Socket errors" not in printed, printed
    return float(re.search(r"Requests/sec: *(\S+)", printed)[1])


async def ask_for(seconds, address, cases, tally):
    """As one client, send the `cases`' bodies and count how the answers compare with theirs."""
    server, end = urlsplit(address), time.monotonic() + seconds
    reader, writer = await asyncio.open_connection(server.hostname, server.port)
    for body, expected in cycle(cases):
        sent = json.dumps(body).encode()
        head = b"POST /api/complete HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
        writer.write(head % len(sent) + sent)
        head = await reader.readuntil(b"\r\n\r\n")
        rows = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        if head.startswith(b"HTTP/1.1 503"):
            tally["shed"] += 1
        else:
            tally["right" if json.loads(rows) == expected else "wrong"] += 1
        if time.monotonic() > end:
            break
    writer.close()


async def crowd(seconds, address, cases, tally):
    """Ten times the usual clients, each with its own share of the `cases`."""
    clients = 10 * CLIENTS
    await asyncio.gather(
        *(ask_for(seconds, address, cases[each::clients], tally) for each in range(clients))
    )


def memory(child):
    """The bytes that the server and its workers hold. Pages that they share count once."""
    process = psutil.Process(child.pid)
    return sum(each.memory_full_info().pss for each in (process, *process.children()))


def cases_of(path, bodies):
    """Each body with the rows that Python gives for it."""
    model, cases = ngramdb.load(path), []
    for body in bodies:
        options = {name: value for name, value in body.items() if name != "corpus"}
        cases.append((body, model.complete(**options).to_dict("records")))
    return cases


def main(path, text):
    with open(text, encoding="utf-8") as lines:
        sentences = list(islice(lines, 0, 4000, 20))
    keystrokes = [
        {"corpus": Path(path).stem, "typed": each[:end], "partial": True}
        for each in sentences
        for end in range(1, min(len(each), 40))
    ]
    phrases = [body | {"words": 3} for body in keystrokes]
    cases = cases_of(path, keystrokes + phrases[::50])
    found, tally = {}, Counter()
    with empty_route("h11", "asyncio") as address:
        found["plain_empty"] = rate(address, keystrokes)
    with empty_route("httptools", "uvloop") as address:
        found["empty"] = rate(address, keystrokes)
    with running("-m", "ngramdb", "serve", path, "--port", 0, stdout=subprocess.PIPE) as child:
        address = child.stdout.readline().decode().strip()
        assert address, "the server did not start"
        found["keystrokes"], found["phrases"] = rate(address, keystrokes), rate(address, phrases)
        for name, seconds in (("early_bytes", SECONDS), ("late_bytes", 5 * SECONDS)):
            asyncio.run(crowd(seconds, address, cases, tally))
            found[name] = memory(child)
    print(json.dumps(found | {name: tally[name] for name in ("right", "wrong", "shed")}))


if __name__ == "__main__":
    main(*sys.argv[1:])
