"""Run the SQL console's queries in a process of their own, which is killed if one costs too much.

DuckDB's memory limit leaves out the values that an expression builds, as in `repeat('x', n)`,
and an interrupt waits until the expression is done. Only ending the process stops such a query.
The process is kept from one query to the next. `console_worker` is its program. A second such
process runs the `trials` of requests' expressions, and the workers of `serve` are such processes.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Generic, NamedTuple, TypeVar, cast

import psutil

from ngramdb.errors import NgramdbError, QueryError
from ngramdb.runtime import calls, limits
from ngramdb.runtime.files.scratch import sweep
from ngramdb.store.connection.store import Store

T = TypeVar("T")

_WATCH_SECONDS = 0.02


class Query(NamedTuple, Generic[T]):
    """What the process is sent. It sends back what `work` gives, or an `NgramdbError`."""

    store: Path | None  # None for an empty store.
    options: Mapping[str, Any]  # For opening the store.
    work: Callable[[Store], T]  # It must be possible to pickle this, and its result.


Job = Query[T] | Callable[[], T]  # Work that needs no store is sent as it is.


class Worker:
    """A running `console_worker`."""

    def __init__(self) -> None:
        # It finds modules where this process does, and not in the working folder.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ngramdb.explorer.console_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )
        self._queries = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._watched: psutil.Process | None = None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def memory(self) -> int:
        """The bytes that it holds, or 0 while it is starting and once it has ended."""
        with suppress(psutil.Error):
            if self._watched:
                return self._watched.memory_info().rss
        return 0

    def ask(self, query: Job[T], most_bytes: float, advice: str) -> T | NgramdbError:
        """The reply to the `query`. If this raises an error, the process must be stopped.

        It does so at the caller's deadline, or with the `advice` once it holds `most_bytes`.
        """
        reply: Future[T | NgramdbError] = Future()
        calls.start(lambda: calls.settle(reply, lambda: self._exchange(query)))
        while not wait([reply], _WATCH_SECONDS).done:
            calls.check()
            if self.memory > most_bytes:
                raise QueryError(
                    f"the query took over {most_bytes / 1e6:,.0f}MB of memory, and was stopped. "
                    + advice
                )
        return reply.result()

    @property
    def descriptor(self) -> int:
        """The file descriptor that can be read once a reply has come, or the process has ended."""
        return self._replies.fileno()

    def send(self, query: Job[Any]) -> None:
        """Send the `query`, with no limits on it. Its reply must be received before the next."""
        with _explaining_an_end():
            if self._watched is None:
                # It tells its own id, since on Windows the process that we began is a launcher.
                self._watched = psutil.Process(pickle.load(self._replies))
            pickle.dump(query, self._queries)
            self._queries.flush()

    def receive(self) -> Any:
        """Wait for the reply to the query that was sent."""
        with _explaining_an_end():
            return pickle.load(self._replies)

    def _exchange(self, query: Job[T]) -> T | NgramdbError:
        self.send(query)
        reply: T | NgramdbError = self.receive()
        return reply

    def stop(self) -> None:
        """Kill the process."""
        self._process.kill()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._queries.close()


@contextmanager
def _explaining_an_end() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, pickle.UnpicklingError, psutil.Error):
        raise QueryError("the query's process ended, perhaps for lack of memory.") from None


class Console:
    """Answers one query at a time, so that the limit holds for all of them together.

    Args:
        memory: The store's `memory`, in bytes.
        spill_folder: Where the store's temporary files go.
    """

    def __init__(self, memory: int, spill_folder: Path) -> None:
        self._most_bytes = memory + limits.CONSOLE_EXTRA_BYTES
        self._spill_folder = spill_folder
        self._turn = threading.Lock()
        self._worker: Worker | None = None

    def ask(self, query: Query[T]) -> T:
        """The result of the `query`'s work. The caller's deadline holds, for its turn too."""
        with calls.holding(self._turn):
            if self._worker is None or not self._worker.is_alive:
                self._stop_worker()
                self._worker = Worker()
            try:
                advice = "Ask for less, or start the explorer with more `memory`."
                reply = self._worker.ask(query, self._most_bytes, advice)
            except BaseException:
                self._stop_worker()
                raise
            # What one query leaves in memory must not count against the next.
            if self._worker.memory > self._most_bytes / 2:
                self._stop_worker()
        if isinstance(reply, NgramdbError):
            raise reply
        return reply

    def close(self) -> None:
        """End the process, once no query is under way."""
        with self._turn:
            self._stop_worker()

    def _stop_worker(self) -> None:
        if self._worker is not None:
            self._worker.stop()
            self._worker = None
            sweep(self._spill_folder)  # A killed process leaves what it had spilled.
