"""One DuckDB connection for each file, shared by every handle on it in this process.

DuckDB refuses to open a file twice under different settings, so handles share one connection and
take turns. It is writable for as long as one of them is.
"""

import os
import re
import tempfile
import threading
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import duckdb

from ngramdb.errors import OptionError
from ngramdb.files.atomic import open_stores
from ngramdb.files.scratch import scratch_folder, sweep
from ngramdb.store import opening

LEAST_MEMORY = 256 * 10**6
_KEYS_FOR_ZONE_MAPS = 500  # A join with up to this many keys skips the rows that have none.
_LOGGED_AT_MOST = "1MB"  # A larger commit goes straight into the file, not through its log.
_DUCKDB_SHARE = 0.6  # The rest is for the batches that Arrow and NumPy prepare.

_instances: dict[Path, "Instance"] = {}
_registry_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_instances.clear)


def instance_for(path: Path | None) -> "Instance":
    if path is None:
        return Instance(None)
    with _registry_lock:
        return _instances.setdefault(path, Instance(path))


def parse_memory(size: str | int) -> int:
    """Bytes from a size such as `1GB`, `512MiB` or `4G`."""
    match = re.fullmatch(r"(?i)\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?)b?|b?)\s*", str(size))
    if match is None:
        raise OptionError(f"--memory '{size}' is not a size. Write one as in 2GB or 512MB.")
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    size_in_bytes = int(float(match[1]) * (1024 if match[3] else 1000) ** power)
    if size_in_bytes < LEAST_MEMORY:
        raise OptionError(f"--memory must be at least {LEAST_MEMORY // 10**6}MB, not '{size}'.")
    return size_in_bytes


class Instance:
    """Its methods are called with `lock` held."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.lock = threading.RLock()
        self.worker = ThreadPoolExecutor(1, "ngramdb")
        self.cache: dict[Hashable, Any] = {}
        self.cached_tables: list[str] = []
        self.depth = 0  # How many commands, one inside another, are under way.
        self.memory = 0
        self._abandoned: list[bool] = []
        self.threads = 1
        self._threads: int | None = None
        self._handles: list[bool] = []  # For each handle, whether it writes.
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._writable = False
        self._wants_mapping = self._mapped = False
        self._scratch = ExitStack()
        self._file: os.stat_result | None = None

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        if self._connection is None:
            try:
                return self._connect()
            except BaseException:
                self.disconnect()  # One that is half set up would have no memory limit.
                raise
        return self._connection

    def second_connection(self) -> duckdb.DuckDBPyConnection:
        connection = self.connection.cursor()
        return connection.execute(opening.USE_MAPPED) if self._mapped else connection

    @property
    def spill_folder(self) -> Path:
        """Beside the store unless TMPDIR is set, since the default one is often in memory."""
        if self.path and "TMPDIR" not in os.environ and os.access(self.path.parent, os.W_OK):
            return self.path.parent
        return Path(tempfile.gettempdir())

    def follow_path(self) -> None:
        """Let go of a file that was deleted or replaced, where writes would be lost."""
        if self.path is None or self._file is None:
            return
        if not self.path.exists() or not os.path.samestat(self._file, self.path.stat()):
            self.disconnect()

    def acquire(self, *, writes: bool, maps: bool, memory: int | None, threads: int | None) -> None:
        self._wants_mapping = maps
        self.memory, self._threads = memory or self.memory, threads or self._threads
        self._handles.append(writes)
        self.depth += 1
        try:
            if writes and not self._writable:
                self.disconnect()
            if self._connection is not None:
                self._configure(self._connection)
            self.connection  # noqa: B018 - a file that cannot be opened is an error now
        except BaseException:
            self._abandoned.append(writes)
            raise
        finally:
            self.depth -= 1
            self.settle()

    def _release(self, *, writes: bool) -> None:
        self._handles.remove(writes)
        if not self._handles or (self._writable and not any(self._handles)):
            self.disconnect()
        if not self._handles:
            self.memory, self._threads = 0, None
            self.worker.shutdown(wait=False)
            self.worker = ThreadPoolExecutor(1, "ngramdb")

    def abandon(self, writes: bool) -> None:
        """Release a handle as soon as that is safe. The garbage collector may call at any time."""
        self._abandoned.append(writes)
        if self.lock.acquire(blocking=False):
            try:
                self.settle()
            finally:
                self.lock.release()

    def settle(self) -> None:
        while self._abandoned and not self.depth:
            self._release(writes=self._abandoned.pop())

    def disconnect(self) -> None:
        """Close the file. It is opened again when it is next needed."""
        if self._connection is not None:
            connection, self._connection = self._connection, None
            self.cache.clear()
            self.cached_tables.clear()
            if self.path and self._writable:
                opening.drop_unused_log(self.path)
            with suppress(duckdb.Error):  # A failed checkpoint leaves its log for the next open.
                connection.close()
            open_stores.difference_update([self.path])
        self._scratch.close()

    def _connect(self) -> duckdb.DuckDBPyConnection:
        self._writable = any(self._handles)
        if self.path is None:
            self._connection = opening.open_memory()
        else:
            self._connection = self._open(self.path)
            self._file = self.path.stat()
            open_stores.add(self.path)
            if self._writable:
                sweep(self.path.parent)
        spill = self._scratch.enter_context(scratch_folder(self.spill_folder))
        self._connection.execute("SET temp_directory = ?", [str(spill)])
        self._configure(self._connection)
        return self._connection

    def _open(self, path: Path) -> duckdb.DuckDBPyConnection:
        mapped = opening.open_mapped(path) if self._wants_mapping and not self._writable else None
        self._mapped = mapped is not None
        return mapped or opening.open_file(path, writable=self._writable)

    def _configure(self, connection: duckdb.DuckDBPyConnection) -> None:
        if not self.memory:
            # DuckDB's own default is 80% of the memory of the machine or container.
            default = connection.execute("SELECT current_setting('memory_limit')").fetchall()
            self.memory = parse_memory(default[0][0]) // 2
        connection.execute(
            f"""SET autoinstall_known_extensions = false;
            SET python_enable_replacements = false;
            SET dynamic_or_filter_threshold = {_KEYS_FOR_ZONE_MAPS};
            SET checkpoint_threshold = '{_LOGGED_AT_MOST}';
            SET enable_progress_bar = false;
            SET enable_progress_bar_print = false;
            SET memory_limit = '{int(self.memory * _DUCKDB_SHARE)}B';"""
        )
        if self._threads is not None:
            connection.execute(f"SET threads = {self._threads}")
        [(self.threads,)] = connection.execute("SELECT current_setting('threads')").fetchall()
