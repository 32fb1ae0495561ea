"""Serve the explorer on this machine until Ctrl-C."""

import os
import socket
import threading
import webbrowser
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import uvicorn

from ngramdb.errors import OptionError, check_whole
from ngramdb.explorer.answers import Notes
from ngramdb.explorer.guard import Guard
from ngramdb.explorer.routes import make_app
from ngramdb.explorer.workspace import Workspace
from ngramdb.runtime.notes import noting

_HOST = "127.0.0.1"


class Served(NamedTuple):
    """An explorer that is running."""

    origin: str
    guard: Guard

    @property
    def address(self) -> str:
        """The page's address, with the token that lets it in."""
        return f"{self.origin}/?token={self.guard.token}"

    def open_browser(self) -> None:
        """On a thread, since a browser may not return until it is closed."""
        address = f"{self.origin}{self.guard.launch}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


@contextmanager
def serving(path: Path, port: int, read_only: bool, options: Mapping[str, Any]) -> Iterator[Served]:
    """Serve the store at `path` for the length of the block. `options` are for opening it."""
    check_whole("`port`", port, 0, 65_535)
    with ExitStack() as stack:
        try:
            listener = stack.enter_context(socket.create_server((_HOST, port)))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise OptionError(f"cannot listen on {port}: {reason}. Give another `port`.") from None
        # A short answer must not wait for its header to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        pool = stack.enter_context(ThreadPoolExecutor(1))
        workspace = stack.enter_context(closing(Workspace(path, read_only, options)))
        guard = Guard(make_app(workspace))
        quiet = {"log_level": "error", "lifespan": "off", "ws": "none"}
        # Left to choose, uvicorn would take httptools, with which it has no limit on a header.
        plain = {"http": "h11", "loop": "asyncio"}
        config = uvicorn.Config(guard, timeout_graceful_shutdown=1, **quiet, **plain)  # type: ignore[arg-type]
        server = uvicorn.Server(config)
        stack.enter_context(noting(Notes()))
        pool.submit(server.run, [listener])
        stack.callback(setattr, server, "should_exit", True)
        yield Served(f"http://{_HOST}:{listener.getsockname()[1]}", guard)
