"""Listen, share the connections out among clients, and stop without dropping a request."""

import asyncio
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ngramdb.errors import OptionError, check_whole
from ngramdb.explorer.answers import Notes
from ngramdb.runtime import limits
from ngramdb.runtime.notes import noting
from ngramdb.serving import reloading, routes
from ngramdb.serving.access import Access
from ngramdb.serving.catalogue import Catalogue
from ngramdb.serving.connection import Connection
from ngramdb.serving.messages import Log, Reply, Request, busy, failure

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

_SECONDS_BETWEEN_CHECKS = 0.25
_MOST_CLOSING = 256  # Connections that are kept for a moment, so that a refusal arrives.
_YIELDS_AFTER_SECONDS = 1  # In a full server, a connection that has been silent so long gives way.


@contextmanager
def bound(host: str, port: int) -> Iterator[socket.socket]:
    """A socket that has the address, but refuses connections until it is given to `serving`."""
    check_whole("`port`", port, 0, 65_535)
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        if sys.platform != "win32":  # There, this would let two servers share a port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        try:
            listener.bind(("127.0.0.1" if host.lower() == "localhost" else host, port))
        except OSError as error:
            raise OptionError(
                f"cannot listen on '{host}', port {port}: {error.strerror}. "
                "Give another `port` or `host`."
            ) from None
        yield listener


@contextmanager
def serving(
    catalogue: Catalogue, listener: socket.socket, access: Access, log: Log
) -> Iterator[str]:
    """Serve the `catalogue` for the length of the block, and give the server's address.

    The models are warm when the block begins, and the requests under way are answered at its end.
    """
    host, port = listener.getsockname()[:2]
    with ExitStack() as stack:
        stack.enter_context(noting(Notes()))  # A note may quote typed text, so none is printed.
        server = _Server(routes.Edition(catalogue.copies), access, log)
        stack.callback(lambda: server.edition.close())
        listener.listen(limits.MAX_CONNECTIONS)
        loop = new_event_loop()
        loop.set_exception_handler(server.log_fault)
        running = threading.Thread(target=loop.run_forever, daemon=True)
        running.start()
        stack.callback(loop.close)
        stack.callback(running.join)
        stack.callback(loop.call_soon_threadsafe, loop.stop)

        def swap(edition: routes.Edition) -> routes.Edition:
            return asyncio.run_coroutine_threadsafe(server.swap(edition), loop).result()

        stop = threading.Event()
        arguments = catalogue, swap, log, stop
        watching = threading.Thread(target=reloading.watch, args=arguments, daemon=True)
        watching.start()
        stack.callback(watching.join)
        stack.callback(asyncio.run_coroutine_threadsafe(server.run(listener, stop), loop).result)
        stack.callback(stop.set)
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server:
    """The open connections and the edition that answers them. Only the loop's thread uses it."""

    def __init__(self, edition: routes.Edition, access: Access, log: Log) -> None:
        self.edition, self.access, self.log = edition, access, log
        self.is_stopping = False
        self._connections: set[Connection] = set()

    async def run(self, listener: socket.socket, stop: threading.Event) -> None:
        """Take connections until `stop` is set, and then wait for the requests under way."""
        listening = await asyncio.get_running_loop().create_server(
            lambda: Connection(self), sock=listener, backlog=limits.MAX_CONNECTIONS
        )
        while not stop.is_set():
            await self._check_times()
        listening.close()
        self.is_stopping = True
        # By then, any request that had arrived has had all the time that it may take.
        give_up = time.monotonic() + limits.MAX_WAITING_SECONDS + limits.MAX_WORKING_SECONDS + 1
        while self._connections and time.monotonic() < give_up:
            await self._check_times()
            for connection in list(self._connections):
                if connection.is_idle:
                    connection.close()
        for connection in list(self._connections):
            connection.abort()
        self.edition.keystrokes.retire()

    async def swap(self, edition: routes.Edition) -> routes.Edition:
        """Serve the `edition`, and give the old one, which gets no further request."""
        old, self.edition = self.edition, edition
        old.keystrokes.retire()
        return old

    def answer(self, request: Request) -> Reply | asyncio.Future[Reply]:
        return routes.answer(request, self.access, self.edition)

    def admit(self, connection: Connection) -> None:
        """If the server is full, turn away the longest silent connection, or else this one."""
        self._connections.add(connection)
        if len(self._connections) <= limits.MAX_CONNECTIONS:
            return
        in_use = [each for each in self._connections if not each.is_closing]
        if len(in_use) > limits.MAX_CONNECTIONS:
            silent = (each for each in in_use if not each.is_working)
            oldest = min(silent, key=lambda each: each.waiting_since)
            gives_way = time.monotonic() - oldest.waiting_since > _YIELDS_AFTER_SECONDS
            (oldest if gives_way else connection).turn_away(busy("there are too many connections."))
        if len(self._connections) > limits.MAX_CONNECTIONS + _MOST_CLOSING:
            closing = (each for each in self._connections if each.is_closing)
            oldest = min(closing, key=lambda each: each.waiting_since)
            oldest.abort()
            self.forget(oldest)

    def forget(self, connection: Connection) -> None:
        self._connections.discard(connection)

    def log_fault(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """In place of asyncio's own report, which would print an error's message."""
        error = context.get("exception")
        if isinstance(error, Exception) and not isinstance(error, ConnectionError):
            self.log(failure(error).fault)

    async def _check_times(self) -> None:
        await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)
        now = time.monotonic()
        for connection in list(self._connections):
            connection.check_time(now)
