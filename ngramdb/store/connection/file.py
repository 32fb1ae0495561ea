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
from contextvars import Context, ContextVar
from pathlib import Path
from typing import Any

import duckdb

from ngramdb.errors import StoreError
from ngramdb.runtime import calls
from ngramdb.runtime.files.atomic import open_stores
from ngramdb.runtime.files.scratch import scratch_folder, sweep
from ngramdb.runtime.query_progress import track_query_progress
from ngramdb.store.connection import opening
from ngramdb.store.connection.locking import Held, NotWritable

log = logging.getLogger("ngramdb")

IDLE_SECONDS = 1.0
_SECONDS_A_FORK_WAITS = 5.0  # For other threads' calls to end.
_KEYS_FOR_ZONE_MAPS = 500  # A join with up to this many keys skips the rows that have none.
_LOGGED_AT_MOST = "1MB"  # A larger commit goes straight into the file, not through its log.
_DUCKDB_SHARE = 0.6  # The rest is for the batches that Arrow and NumPy prepare.

_files: "weakref.WeakValueDictionary[Path, StoreFile]" = weakref.WeakValueDictionary()
_registering = threading.Lock()
# The files that the current call, and any call that it was made from, are using.
_in_use_here: ContextVar[tuple["StoreFile", ...]] = ContextVar("in_use_here", default=())


class _HeldByOwnCalls(Held):
    """The file is to be opened anew, once this process's other calls have ended."""

    def __init__(self) -> None:
        super().__init__("another call in this program")


def file_at(path: Path | None) -> "StoreFile":
    """This process's one `StoreFile` for a path. A store in memory gets its own."""
    with _registering:
        return StoreFile(None) if path is None else _files.setdefault(path, StoreFile(path))


class StoreFile:
    """With no path, a store in memory, which stays open."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.memory, self.threads = 0, 0  # Until the file is opened, 0 is the default.
        self.writer = threading.Lock()
        self.is_shared = False  # Whether copies of a connection may be at work in other processes.
        self.is_confined = False  # Whether SQL is kept from all other files.
        self.drafts: Path | None = None  # A private folder where even confined SQL may write.
        self._lock = threading.RLock()  # For all that follows.
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._resources = ExitStack()  # The connection, its lock and its folder for spilled data.
        self._further_locks = ExitStack()
        self._identity: tuple[int, int] | None = None
        self._is_writable = self._is_retired = False
        self._calls: set[object] = set()  # A ticket for each call that is using the connection.
        self._awaited: set[object] = set()  # Those that a writer found under way, and waits for.
        self._idle_since = 0.0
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
        """Set the memory and the threads that DuckDB may use. None leaves one as it is."""
        with calls.holding(self._lock):
            self.memory, self.threads = memory or self.memory, threads or self.threads
            if self._connection is not None:
                self._configure(self._connection)

    @contextmanager
    def cursor(self, *, writes: bool, may_write: bool, wait: float) -> Iterator[Any]:
        """A cursor for one call, which waits up to `wait` seconds for other processes.

        A call that `writes` must hold the lock `writer`, so only one such call is ever here.
        A connection that `may_write` opens the file so that a write need not wait for reads.
        """
        ticket = object()
        self._wait_to_enter(ticket, writes, may_write, wait)
        outer = _in_use_here.set((*_in_use_here.get(), self))
        try:
            with self.further_cursor() as cursor:
                yield cursor
        finally:
            _in_use_here.reset(outer)
            with self._lock:
                self._calls.remove(ticket)
                self._idle_since = time.monotonic()
                if self._is_retired or (self.is_shared and self._is_writable and self.path):
                    self._close_if_unused()

    @contextmanager
    def further_cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Within a call: one more cursor on the open file. It never waits."""
        connection = self._connection
        if connection is None:
            raise StoreError("the call that opened the store has ended.")
        with closing(connection.cursor()) as cursor, calls.interruptible(cursor):
            yield cursor

    @property
    def is_in_outer_call(self) -> bool:
        """Within a call: whether it was made from inside another call on this file."""
        return _in_use_here.get().count(self) > 1

    @property
    def has_other_calls(self) -> bool:
        """Within a call: whether others are using the file too."""
        return len(self._calls) > 1

    def once_opened(self, name: str, set_up: Callable[[duckdb.DuckDBPyConnection], None]) -> None:
        """Within a call: do something to the open file, unless it was done since it was opened."""
        with calls.holding(self._lock):
            if name not in self._done and self._connection is not None:
                set_up(self._connection)
                self._done.add(name)

    def hold_until_closed(self, lock: ExitStack) -> None:
        """Within a call: keep a lock on another file that DuckDB has open, until it closes it."""
        with self._lock:
            self._further_locks.push(lock)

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

    def _wait_to_enter(self, ticket: object, writes: bool, may_write: bool, wait: float) -> None:
        began, has_said = time.monotonic(), False
        try:
            while True:
                try:
                    return self._enter(ticket, writes, may_write)
                except Held as held:
                    waited = time.monotonic() - began
                    # This program's other calls are sure to end, unless one is waiting for this.
                    will_end = isinstance(held, _HeldByOwnCalls) and self not in _in_use_here.get()
                    if waited >= wait and not will_end:
                        raise StoreError(
                            f"the store '{self.path}' is in use by {held}.\n"
                            "Try again when it has finished, or give a longer `wait`."
                        ) from None
                    if waited > 1.5 * IDLE_SECONDS and not has_said:
                        has_said = True
                        how_long = "" if will_end else f" up to {wait:g} s"
                        log.warning("Waiting%s for %s, which has the store.", how_long, held)
                calls.report("Waiting for the store")
                time.sleep(0.01 if self._calls else calls.TICK_SECONDS)
        finally:
            if writes:
                with self._lock:
                    self._awaited = set()

    def _enter(self, ticket: object, writes: bool, may_write: bool) -> None:
        with calls.holding(self._lock):
            if self._needs_reopening(writes):
                if self._calls:
                    if writes and not self._awaited:
                        self._awaited = set(self._calls)
                    raise _HeldByOwnCalls
                self._close_if_unused()
            if self._connection is None:
                is_write_due = self.writer.locked()  # By this call, or by one that is waiting.
                try:
                    self._open(writable=is_write_due or (may_write and not self.is_shared))
                except NotWritable:
                    if writes:
                        raise
                    self._open(writable=False)
            self._calls.add(ticket)

    def _needs_reopening(self, writes: bool) -> bool:
        if self._connection is None or self.path is None:
            return False
        if self._is_retired or self._identity != opening.identity(self.path):
            return True
        if writes:
            return not self._is_writable
        # Reads go on while a writer has to wait anyway. After that they stand back, or a steady
        # stream of them would keep it out for ever.
        is_writers_turn = bool(self._awaited) and self._awaited.isdisjoint(self._calls)
        return is_writers_turn and self not in _in_use_here.get()

    def _open(self, writable: bool) -> None:
        with ExitStack() as stack:
            spill = stack.enter_context(scratch_folder(self.spill_folder))

            def set_up(connection: duckdb.DuckDBPyConnection) -> None:
                try:
                    connection.execute("SET temp_directory = ?", [str(spill)])
                except (duckdb.PermissionException, duckdb.NotImplementedException):
                    # DuckDB gave us an instance that is already in use, and whose folder is fixed.
                    raise Held(opening.OTHER_CONNECTION) from None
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
            # This thread outlives the call, so it starts in a context of its own.
            Context().run(calls.start, lambda: self._close_when_idle(connection))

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
            SET memory_limit = '{int(self.memory * _DUCKDB_SHARE)}B';
            SET threads = {self.threads}"""
        )
        track_query_progress(connection, False)
        is_open_to_files = "SELECT current_setting('enable_external_access')"
        if self.is_confined and connection.execute(is_open_to_files).fetchall() == [(True,)]:
            if self.drafts:
                connection.execute("SET allowed_directories = ?", [[str(self.drafts)]])
            connection.execute("SET autoload_known_extensions = false")
            connection.execute("SET enable_external_access = false")

    def _close_when_idle(self, connection: duckdb.DuckDBPyConnection) -> None:
        while self._connection is connection:
            time.sleep(IDLE_SECONDS / 10)
            with self._lock:
                if time.monotonic() - self._idle_since > IDLE_SECONDS:
                    self._close_if_unused()

    def _close_if_unused(self, own_calls: int = 0) -> None:
        if len(self._calls) == own_calls:
            self._connection, self._awaited = None, set()
            with suppress(duckdb.Error):  # A failed checkpoint leaves its log for the next open.
                self._resources.close()
            self._further_locks.close()


@atexit.register
def _close_all() -> None:
    calls.stop_all()
    for file in list(_files.values()):
        file.close()


_forking: list[StoreFile] = []


def _before_fork() -> None:
    """DuckDB's threads do not survive a fork, so the child must not inherit an open file."""
    _registering.acquire()
    for file in list(_files.values()):
        file.is_shared = True
        file.retire()
        give_up = time.monotonic() + _SECONDS_A_FORK_WAITS
        file._lock.acquire()  # `_after_fork` releases it, so no call can begin in between.
        while file._calls and time.monotonic() < give_up:
            file._lock.release()
            time.sleep(0.01)
            file._lock.acquire()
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
