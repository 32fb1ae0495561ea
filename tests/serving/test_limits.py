"""What one client can cost, and what the others get meanwhile."""

import http.client
import json
import os
import random
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest

from ngramdb.runtime import limits

KEYSTROKE = {"corpus": "harbour", "typed": "the bo"}
ENDLESS = {"corpus": "harbour", "count": 100_000, "max_tokens": 1000, "temperature": 50.0}


def request(command, arguments, headers=b""):
    body = json.dumps(arguments).encode()
    head = b"POST /api/%b HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n%b\r\n"
    return head % (command.encode(), len(body), headers) + body


def reply(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)


def all_until_closed(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


@pytest.fixture
def send():
    """Sends bytes on a connection of their own, and gives that."""
    with ExitStack() as stack:

        def sent(server, data):
            connection = stack.enter_context(server.connect())
            connection.sendall(data)
            return connection

        yield sent


def test_a_large_request_is_refused_whether_or_not_it_gives_its_length(server, send):
    body = b" " * limits.MAX_SERVED_BODY_BYTES
    fits = json.dumps(KEYSTROKE).encode().ljust(len(body))
    assert server.post("/api/complete", content=fits).status_code == 200
    assert server.post("/api/complete", content=body + b" ").status_code == 413
    assert server.post("/api/complete", content=iter([body] * 8)).status_code == 413
    assert reply(send(server, b"GET /health HTTP/1.1\r\nA: " + b"a" * 50_000))[0] == 431


def test_a_large_answer_is_refused(server):
    response = server.ask("score", corpus="harbour", text="a b c d e\n" * 12_000, per="token")
    assert response.status_code == 400 and "over 4 MiB" in response.text


def test_pipelined_requests_are_answered_in_order(server, send):
    slow = request("prob", {"corpus": "harbour", "word": "the"})
    data = all_until_closed(send(server, slow + request("complete", KEYSTROKE) + b"junk\r\n"))
    assert data.index(b'"log10": ') < data.index(b'"boats"') < data.index(b"HTTP/1.1 400")


def test_a_request_may_come_a_byte_at_a_time_or_wait_for_leave(server, send):
    expected, connection = server.rows("complete", **KEYSTROKE), send(server, b"")
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    for byte in request("complete", KEYSTROKE):
        connection.sendall(bytes([byte]))
    assert reply(connection) == (200, expected)
    head, gap, body = request("complete", KEYSTROKE, b"Expect: 100-continue\r\n").partition(
        b"\n\r\n"
    )
    connection.sendall(head + gap)
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(body)
    assert reply(connection) == (200, expected)


def test_a_client_that_closes_its_half_still_gets_its_answers(server, send):
    slow = request("prob", {"corpus": "harbour", "word": "the"})
    for sent, answers in ((slow, 1), (slow + request("complete", KEYSTROKE), 2)):
        connection = send(server, sent)
        connection.shutdown(socket.SHUT_WR)
        assert all_until_closed(connection).count(b"HTTP/1.1 200") == answers


def test_no_damaged_request_makes_the_server_fail(server):
    chance = random.Random(2)
    for _ in range(300 * int(os.environ.get("NGRAMDB_FUZZ_ROUNDS", 1))):
        data = bytearray(request("complete", KEYSTROKE))
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice(b'\0\r\n :"?9a\xff')
        with server.connect() as connection:
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
            assert b"HTTP/1.1 500" not in all_until_closed(connection)
    assert server.log.empty() and server.get("/health").is_success


def test_a_slow_client_is_timed_out_and_an_idle_one_closed(server, send, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLIENT_SECONDS", 0.5)
    slow, idle = send(server, request("complete", KEYSTROKE)[:-1]), send(server, b"")
    assert reply(slow)[0] == 408
    assert all_until_closed(idle) == b""


def test_a_full_server_says_503_until_a_silent_connection_gives_way(
    start, models, send, monkeypatch
):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 3)
    server = start(models / "harbour.ngm")
    silent = [send(server, b"POST /api") for _ in range(3)]
    while (status := reply(send(server, request("complete", KEYSTROKE)))[0]) != 200:
        assert status == 503
        select.select(silent, [], [], 0.2)
    assert reply(silent[0])[0] == 503


def test_slow_requests_are_stopped_or_shed_and_keystrokes_go_on(start, models, send, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKING_SECONDS", 3)
    monkeypatch.setattr(limits, "MAX_WAITING_SECONDS", 1)
    monkeypatch.setattr(limits, "MAX_WAITING_REQUESTS", 4)
    server = start(models / "harbour.ngm")
    slow = [send(server, request("generate", ENDLESS)) for _ in range(10)]
    assert server.rows("complete", **KEYSTROKE)[0]["completion"] == "boats"
    assert server.rows("prob", corpus="harbour", word="the")
    assert len(select.select(slow, [], [], 0)[0]) <= 8  # Both workers are still at it.
    errors = [(status, body["error"]) for status, body in map(reply, slow)]
    assert errors.count((400, "the call took over 3 seconds.")) == 2
    assert {error for status, error in errors if status == 503} == {
        "too many requests are waiting. Try again soon.",
        "no worker was free. Try again soon.",
    }
    monkeypatch.setattr(limits, "MAX_WAITING_SECONDS", 60)
    assert server.rows("generate", corpus="harbour")  # A new worker has started.


def test_a_request_that_takes_too_much_memory_is_stopped(start, models, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKING_BYTES", 10**6)
    assert "MB of memory" in start(models / "harbour.ngm").ask("generate", **ENDLESS).text


def test_many_clients_each_get_their_own_answer(server):
    texts = ["the b", "the w", "a", "the boats ", "harb", ""]
    expected = {each: server.rows("complete", corpus="harbour", typed=each) for each in texts}

    def client(seed):
        with server.connect() as connection:
            for typed in random.Random(seed).choices(texts, k=5):
                connection.sendall(request("complete", {"corpus": "harbour", "typed": typed}))
                assert reply(connection) == (200, expected[typed])

    with ThreadPoolExecutor(160) as pool:
        list(pool.map(client, range(160)))


@pytest.mark.parametrize("mishap", ["suspend", "kill"])
def test_keystrokes_are_answered_when_the_other_processes_stall_or_die(start, models, mishap):
    before = set(psutil.Process().children())
    server = start(models / "harbour.ngm")
    own = set(psutil.Process().children()) - before
    expected = server.rows("complete", **KEYSTROKE)
    try:
        for process in own:
            getattr(process, mishap)()
        with ExitStack() as stack:
            connections = [stack.enter_context(server.connect()) for _ in range(30)]
            for _ in range(5):
                for connection in connections:
                    connection.sendall(request("complete", KEYSTROKE))
                assert all(reply(each) == (200, expected) for each in connections)
    finally:
        for process in own:
            with suppress(psutil.NoSuchProcess):
                process.kill()
