"""HTTP/1.1 on one connection. httptools parses it, and this keeps the limits and the order.

A web framework would cost a keystroke more than the model does.
"""

import asyncio
import time
from asyncio import Future
from collections import deque
from functools import partial
from http import HTTPStatus
from typing import Protocol, cast

import httptools

from ngramdb.runtime import limits
from ngramdb.serving.access import Access
from ngramdb.serving.messages import Log, Reply, Request, busy, refusal

_MOST_PIPELINED = 32
_PIECE_BYTES = 4096  # The size of a head is checked after each piece of so many bytes.
_LINGER_SECONDS = 2
_NO_CONTENT = 204
_HEADS = {
    status.value: f"HTTP/1.1 {status.value} {status.phrase}\r\n".encode()
    + b"Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
    for status in HTTPStatus
}


class Host(Protocol):
    """What a connection needs of its server."""

    access: Access
    log: Log
    is_stopping: bool

    def admit(self, connection: "Connection") -> None: ...

    def forget(self, connection: "Connection") -> None: ...

    def answer(self, request: Request) -> Reply | Future[Reply]: ...


class Connection(asyncio.Protocol):
    """Answers a client's requests one at a time. It reads no more while any are waiting."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._parser = httptools.HttpRequestParser(self)
        self._loop = asyncio.get_running_loop()
        # Since when the next move has been the client's. Half a request does not renew it.
        self.waiting_since = time.monotonic()
        self.is_closing = False
        self._requests: deque[Request] = deque()
        self._last_reply: Reply | None = None  # A refusal, to follow the replies to those requests.
        self._outcome: Future[Reply] | None = None  # The reply that is being worked out.
        self._is_blocked = False  # Whether the client is slow to take what was written.
        self._has_ended = False  # Whether it has closed its half of the connection.
        self._begin_request()

    @property
    def is_working(self) -> bool:
        """Whether the reply to a request is being worked out."""
        return self._outcome is not None

    @property
    def is_idle(self) -> bool:
        """Whether no request is under way, not even a part of one."""
        return not (self._has_begun or self._requests or self.is_working)

    def turn_away(self, reply: Reply) -> None:
        """Send the `reply` whatever was asked, and close."""
        self._send(reply, self._headers.get(b"origin"), is_last=True)

    def close(self) -> None:
        """Close once all is sent. What the client still sends is read for a moment and dropped,
        since the system would otherwise reset the connection, and the last reply be lost."""
        if not (self.is_closing or self._transport.is_closing()):
            self.is_closing, self.waiting_since = True, time.monotonic()
            self._requests.clear()
            self._body.clear()
            self._transport.write_eof()
            self._transport.resume_reading()

    def abort(self) -> None:
        """Drop the connection now."""
        self._transport.abort()

    def check_time(self, now: float) -> None:
        """End the connection if its client has kept the server waiting for too long."""
        waited = now - self.waiting_since
        has_unsent = self._transport.get_write_buffer_size() > 0
        if self.is_closing and not has_unsent and waited > _LINGER_SECONDS:
            self.abort()
        elif self.is_working or waited <= limits.MAX_CLIENT_SECONDS:
            return
        elif has_unsent:
            self.abort()
        elif self.is_idle:
            self.close()
        else:
            seconds = limits.MAX_CLIENT_SECONDS
            self.turn_away(refusal(408, f"the request did not arrive within {seconds} seconds."))

    # asyncio calls these.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._host.admit(self)

    def connection_lost(self, error: Exception | None) -> None:
        self.is_closing = True
        self._requests.clear()
        del self._parser  # It refers to this object, and both would wait for the garbage collector.
        if self._outcome:
            self._outcome.cancel()
        self._host.forget(self)

    def data_received(self, data: bytes) -> None:
        if self.is_closing:
            return
        for start in range(0, len(data), _PIECE_BYTES):
            if not self._last_reply:
                self._parse(data[start : start + _PIECE_BYTES])
        self._go_on()

    def eof_received(self) -> bool:
        """The client will send no more. Stay open if it is still owed a reply."""
        self._has_ended = True
        return bool(self._requests or self._outcome)

    def pause_writing(self) -> None:
        self._is_blocked = True

    def resume_writing(self) -> None:
        self._is_blocked = False
        self._loop.call_soon(self._go_on)

    # The parser calls these.

    def on_message_begin(self) -> None:
        self._has_begun = True

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.lower()] = value

    def on_headers_complete(self) -> None:
        headers = self._headers
        if b"upgrade" in headers and self._parser.should_upgrade():
            # The parser would pass over the body of such a request.
            self._refuse(refusal(400, "the server speaks only HTTP/1.1. Ask for no upgrade."))
        elif int(headers.get(b"content-length", 0)) > limits.MAX_SERVED_BODY_BYTES:
            self._refuse(_too_large())
        elif b"expect" in headers and not (self._requests or self.is_working):
            self._transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def on_body(self, part: bytes) -> None:
        self._body += part
        if len(self._body) > limits.MAX_SERVED_BODY_BYTES:
            self._refuse(_too_large())

    def on_message_complete(self) -> None:
        if len(self._requests) >= _MOST_PIPELINED:
            self._refuse(busy("too many requests were sent at once on one connection."))
        if not self._last_reply:
            method, keeps_alive = self._parser.get_method(), self._parser.should_keep_alive()
            body = bytes(self._body)
            self._requests.append(Request(method, self._target, self._headers, body, keeps_alive))
            self._begin_request()

    def _begin_request(self) -> None:
        self._has_begun, self._target, self._body, self._size = False, b"", bytearray(), 0
        self._headers: dict[bytes, bytes] = {}

    def _parse(self, piece: bytes) -> None:
        self._size += len(piece)
        try:
            self._parser.feed_data(piece)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._refuse(refusal(400, "the request is not valid HTTP/1.1."))
        if self._size - len(self._body) > limits.MAX_SERVED_HEAD_BYTES:
            most = limits.MAX_SERVED_HEAD_BYTES // 2**10
            self._refuse(refusal(431, f"the request's headers have over {most} KiB."))

    def _refuse(self, reply: Reply) -> None:
        self._last_reply = self._last_reply or reply

    def _go_on(self) -> None:
        """Answer the next request, if it is its turn. Any further one lets other clients by."""
        if self.is_closing:
            return
        if self._requests and not (self._outcome or self._is_blocked):
            request = self._requests.popleft()
            reply = self._host.answer(request)
            if isinstance(reply, Future):
                self._outcome = reply
                reply.add_done_callback(partial(self._finish, request))
            else:
                self._reply(request, reply)
                if self._requests:
                    self._loop.call_soon(self._go_on)
        if self.is_closing or self._transport.is_closing():
            return
        if self._requests or (self._last_reply and self._outcome):
            self._transport.pause_reading()
        elif self._last_reply:
            self.turn_away(self._last_reply)
        elif not self._has_ended:
            self._transport.resume_reading()
        elif not self._outcome:
            self._transport.close()

    def _finish(self, request: Request, outcome: Future[Reply]) -> None:
        self._outcome = None
        if not outcome.cancelled():
            self._reply(request, outcome.result())
            self._go_on()

    def _reply(self, request: Request, reply: Reply) -> None:
        if reply.fault:
            self._host.log(reply.fault)
        is_last = not request.keeps_alive or (self._host.is_stopping and self.is_idle)
        origin = request.headers.get(b"origin")
        self._send(reply, origin, is_last=is_last, has_body=request.method != b"HEAD")

    def _send(
        self, reply: Reply, origin: bytes | None, *, is_last: bool, has_body: bool = True
    ) -> None:
        if self.is_closing or self._transport.is_closing():
            return
        parts = [_HEADS[reply.status], reply.headers, self._host.access.headers_for(origin)]
        if reply.status != _NO_CONTENT:
            parts.append(b"Content-Length: %d\r\n" % len(reply.body))
        parts.append(b"Connection: close\r\n\r\n" if is_last else b"Connection: keep-alive\r\n\r\n")
        if has_body:
            parts.append(reply.body)
        self._transport.write(b"".join(parts))
        self.waiting_since = time.monotonic()
        if is_last:
            self.close()


def _too_large() -> Reply:
    most = limits.MAX_SERVED_BODY_BYTES // 2**10
    return refusal(413, f"the request has over {most} KiB. Send the text in parts.")
