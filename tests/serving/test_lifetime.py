"""Starting, taking up a new file, and stopping."""

import http.client
import json
import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests import processes


def test_a_replaced_file_is_taken_up_and_no_request_is_dropped(start, models, cli):
    shutil.copy(models / "harbour.ngm", "m.ngm")
    server, done = start("m.ngm"), threading.Event()

    def keep_asking(command):
        seen = []
        while True:
            is_last = done.is_set()
            rows = server.rows(command, corpus="m")
            if rows not in seen[-1:]:
                seen.append(rows)
            if is_last:
                return seen

    def expected(command):
        return [cli.rows(command, models / name, "") for name in ("harbour.ngm", "kitchen.ngm")]

    with ThreadPoolExecutor() as pool:
        asking = {command: pool.submit(keep_asking, command) for command in ("complete", "next")}
        try:
            os.replace(shutil.copy(models / "kitchen.ngm", "new.ngm"), "m.ngm")
            assert server.log.get(timeout=120) == "Serving the new 'm' from 'm.ngm'."
        finally:
            done.set()
    for command, seen in asking.items():
        assert seen.result() == expected(command)


def test_a_bad_file_leaves_the_old_model_until_a_good_one_is_written(start, models, cli):
    path, new = Path("m.ngm"), (models / "kitchen.ngm").read_bytes()
    shutil.copy(models / "harbour.ngm", path)
    server = start(path)

    def answers():
        return [server.rows(command, corpus="m") for command in ("complete", "next")]

    old, middle = answers(), len(new) // 2
    flipped = new[:middle] + bytes([new[middle] ^ 1]) + new[middle + 1 :]
    for content in (new[:middle], flipped, b"", b"text", None):
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content)
        line = server.log.get(timeout=120)
        assert line.startswith("Still serving the old 'm': ") and "'m.ngm'" in line
        assert answers() == old
    path.write_bytes(new)
    assert server.log.get(timeout=120).startswith("Serving the new 'm'")
    assert answers() == [cli.rows(command, path, "") for command in ("complete", "next")] != old


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["missing.ngm"], "there is no file 'missing.ngm'"),
        (["harbor"], "Did you mean 'harbour'?"),
        (["harbour", "harbour.ngm"], "both be served as 'harbour'"),
        (["harbour.ngm", "--tokenizer", "words"], "has its own reading settings"),
        (["harbour.ngm", "--allow-origin", "example.org"], "--allow-origin cannot be"),
    ],
)
def test_what_cannot_be_served_is_an_error_at_the_start(cli, models, arguments, message):
    shutil.copytree(models, ".", dirs_exist_ok=True)
    assert message in cli.error("serve", *arguments, "--port", 0)


def test_a_port_that_is_taken_is_an_error(cli, models, server):
    error = cli.error("serve", models / "harbour.ngm", "--port", server.base_url.port)
    assert "Give another --port" in error


def test_a_corpus_is_served_without_its_store_until_sigterm_which_lets_requests_finish(cli, models):
    shutil.copy(models / "ngramdb.duckdb", ".")
    os.mkdir("temporary")
    environment = os.environ | {"NGRAMDB_TOKEN": "secret", "TMPDIR": os.path.abspath("temporary")}
    with processes.start("serve", "harbour", "--port", 0, env=environment) as child:
        try:
            address = child.stdout.readline().strip().removeprefix("http://")
            workers = psutil.Process(child.pid).children()
            cli("remove", "harbour", "--yes", "--wait", 0)

            def send(command, **arguments):
                connection = http.client.HTTPConnection(address, timeout=60)
                body = json.dumps({"corpus": "harbour", **arguments})
                connection.request(
                    "POST", f"/api/{command}", body, {"Authorization": "Bearer secret"}
                )
                return closing(connection)

            with send("prob", word="private words") as refused:
                assert refused.getresponse().status == 400
            for worker in workers:  # The next request then cannot end before the signal.
                worker.suspend()
            with send("generate", count=3) as under_way, send("complete", typed="private") as idle:
                assert idle.getresponse().read()
                for process in (child, *workers):
                    process.send_signal(signal.SIGTERM)
                assert idle.sock.recv(1) == b""
                for worker in workers:
                    worker.resume()
                assert len(json.load(under_way.getresponse())) == 3
            assert child.wait(60) == 0
        finally:
            child.kill()
        assert child.stderr.read() == "Serving 'harbour'. Press Ctrl-C to stop.\n"
    assert not any(worker.is_running() for worker in workers) and not os.listdir("temporary")
