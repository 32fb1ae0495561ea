"""A process's hold on a store's file, which all its connections and threads share.

DuckDB opens a file once in a process, either to read or to write. It is opened when a call needs
it, and closed when none has for a second, so that other processes get their turn.
"""

import atexit
import ctypes
import logging
import os
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from ngramdb.errors import StoreError
from ngramdb.files.atomic import open_stores
from ngramdb.files.scratch import scratch_folder, sweep
from ngramdb.store import opening
from ngramdb.threads import calls

log = logging.getLogger("ngramdb")

IDLE_SECONDS = 1.0
_KEYS_FOR_ZONE_MAPS = 500  # A join with up to this many keys skips the rows that have none.
_LOGGED_AT_MOST = "1MB"  # A larger commit goes straight into the file, not through its log.
_DUCKDB_SHARE = 0.6  # The rest is for the batches that Arrow and NumPy prepare.

_files: "weakref.WeakValueDictionary[Path, StoreFile]" = weakref.WeakValueDictionary()
_registering = threading.Lock()


def file_at(path: Path | None) -> "StoreFile":
    with _registering:
        return StoreFile(None) if path is None else _files.setdefault(path, StoreFile(path))


class StoreFile:
    """With no path, a store in memory, which stays open."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.memory, self.threads = 0, 0  # Until the file is opened, 0 is the default.
        self.writer = threading.Lock()
        self.is_shared = False  # Whether copies of a connection may be at work in other processes.
        self.is_confined = False
        self._lock = threading.RLock()  # For all that follows.
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._resources = ExitStack()
        self._identity: tuple[int, int] | None = None
        self._is_writable = self._is_retired = False
        self._calls, self._idle_since = 0, 0.0
        self._done: set[str] = set()
        self._cache: tuple[str, dict[Hashable, Any]] = ("", {})

    @property
    def spill_folder(self) -> Path:
        """Beside the store unless TMPDIR is set, since the default one is often in memory."""
        if self.path and "TMPDIR" not in os.environ and os.access(self.path.parent, os.W_OK):
            return self.path.parent
        return Path(tempfile.gettempdir())

    def cache_for(self, revision: str) -> dict[Hashable, Any]:
        """Every write gives the store a new revision, in any process."""
        cached = self._cache
        if cached[0] != revision:
            cached = self._cache = (revision, {})
        return cached[1]

    def limit(self, memory: int | None, threads: int | None) -> None:
        with calls.holding(self._lock):
            self.memory, self.threads = memory or self.memory, threads or self.threads
            if self._connection is not None:
                self._configure(self._connection)

    @contextmanager
    def cursor(self, *, writes: bool, may_write: bool, wait: float) -> Iterator[Any]:
        """A connection that `may_write` opens the file so that a write need not wait for reads."""
        began, has_said = time.monotonic(), False
        while True:
            try:
                connection = self._enter(writes, may_write)
                break
            except opening.Held as held:
                waited = time.monotonic() - began
                if waited >= wait:
                    raise StoreError(
                        f"the store '{self.path}' is in use by {held}.\n"
                        "Try again when it has finished, or give a longer `wait`."
                    ) from None
                if waited > 1.5 * IDLE_SECONDS and not has_said:
                    has_said = True
                    log.warning("Waiting up to %g s for %s, which has the store.", wait, held)
                calls.report("Waiting for the store")
                time.sleep(0.01 if self._calls else calls.TICK_SECONDS)
        try:
            with closing(connection.cursor()) as cursor, calls.interruptible(cursor):
                yield cursor
        finally:
            with self._lock:
                self._calls, self._idle_since = self._calls - 1, time.monotonic()
                if self._is_retired or (self.is_shared and self._is_writable and self.path):
                    self._close_if_unused()

    def once_opened(self, name: str, set_up: Callable[[duckdb.DuckDBPyConnection], None]) -> None:
        """Within a call: do something to the open file, unless it was done since it was opened."""
        with calls.holding(self._lock):
            if name not in self._done and self._connection is not None:
                set_up(self._connection)
                self._done.add(name)

    def retire(self) -> None:
        """Close the file as soon as the calls that are under way have ended."""
        if self.path:
            self._is_retired = True
            self.close()

    def close(self, own_calls: int = 0) -> None:
        """Close the file now, unless others' calls are using it."""
        if self._lock.acquire(timeout=IDLE_SECONDS):
            try:
                self._close_if_unused(own_calls)
            finally:
                self._lock.release()

    def _enter(self, writes: bool, may_write: bool) -> duckdb.DuckDBPyConnection:
        with calls.holding(self._lock):
            wants_writing = self.writer.locked()
            if self._connection is not None and self.path:
                is_replaced = self._identity != opening.identity(self.path)
                if self._is_retired or is_replaced or (wants_writing and not self._is_writable):
                    if self._calls:
                        raise opening.Held("another call in this program")
                    self._close_if_unused()
            if self._connection is None:
                try:
                    self._open(writes or wants_writing or (may_write and not self.is_shared))
                except opening.NotWritable:
                    if writes:
                        raise
                    self._open(writable=False)
            assert self._connection is not None
            self._calls += 1
            return self._connection

    def _open(self, writable: bool) -> None:
        with ExitStack() as stack:
            spill = stack.enter_context(scratch_folder(self.spill_folder))

            def set_up(connection: duckdb.DuckDBPyConnection) -> None:
                connection.execute("SET temp_directory = ?", [str(spill)])
                self._configure(connection)

            connection = stack.enter_context(opening.opened(self.path, writable, set_up, spill))
            if self.path:
                self._identity = opening.identity(self.path)
                open_stores.add(self.path)
                stack.callback(open_stores.discard, self.path)
                if writable:
                    sweep(self.path.parent)
            self._connection, self._resources = connection, stack.pop_all()
        self._is_writable, self._is_retired, self._done = writable, False, set()
        if self.path:
            self._idle_since = time.monotonic()
            calls.start(self._close_when_idle, connection)

    def _configure(self, connection: duckdb.DuckDBPyConnection) -> None:
        query = "SELECT current_setting('memory_limit'), current_setting('threads')"
        [(memory, threads)] = connection.execute(query).fetchall()
        # DuckDB's own default is 80% of the memory of the machine or container.
        self.memory = self.memory or opening.parse_memory(memory) // 2
        self.threads = self.threads or threads
        connection.execute(
            f"""SET autoinstall_known_extensions = false;
            SET GLOBAL python_enable_replacements = false;
            SET GLOBAL dynamic_or_filter_threshold = {_KEYS_FOR_ZONE_MAPS};
            SET checkpoint_threshold = '{_LOGGED_AT_MOST}';
            SET enable_progress_bar = false;
            SET memory_limit = '{int(self.memory * _DUCKDB_SHARE)}B';
            SET threads = {self.threads}"""
        )
        if self.is_confined:
            connection.execute("SET autoload_known_extensions = false")
            connection.execute("SET enable_external_access = false")

    def _close_when_idle(self, connection: duckdb.DuckDBPyConnection) -> None:
        while self._connection is connection:
            time.sleep(IDLE_SECONDS / 10)
            with self._lock:
                if time.monotonic() - self._idle_since > IDLE_SECONDS:
                    self._close_if_unused()

    def _close_if_unused(self, own_calls: int = 0) -> None:
        if self._calls == own_calls:
            self._connection = None
            with suppress(duckdb.Error):  # A failed checkpoint leaves its log for the next open.
                self._resources.close()


@atexit.register
def _close_all() -> None:
    for file in list(_files.values()):
        file.close()
    calls.join_all(IDLE_SECONDS)


_forking: list[StoreFile] = []


def _before_fork() -> None:
    """DuckDB's threads do not survive a fork, so the child must not inherit an open file."""
    _registering.acquire()
    for file in list(_files.values()):
        file.is_shared, give_up = True, time.monotonic() + 5 * IDLE_SECONDS
        file.retire()
        while not file._lock.acquire(timeout=1) or (file._calls and time.monotonic() < give_up):
            with suppress(RuntimeError):
                file._lock.release()
            time.sleep(0.01)
        file._close_if_unused()
        _forking.append(file)


def _after_fork(*, in_child: bool) -> None:
    while _forking:
        file = _forking.pop()
        if not in_child:
            file._lock.release()
        elif file._connection is not None and file.path:
            opening.inherited.add(file.path)
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(file))  # Closing it here would hang.
    if in_child:
        _files.clear()
    _registering.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
