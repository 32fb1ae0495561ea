"""A handle on a store: turns, transactions, temporary tables and cached results."""

import os
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb

from ngramdb.errors import NgramdbError, StoreError, check_whole
from ngramdb.files.paths import StrPath
from ngramdb.store import opening
from ngramdb.store.file import instance_for, parse_memory
from ngramdb.store.session import Executor, Progress

if TYPE_CHECKING:
    from sqlalchemy import Connection

T = TypeVar("T")

_MOST_CACHED_TABLES = 32


class Store(Executor):
    def __init__(
        self,
        path: StrPath | None,
        *,
        read_only: bool = False,
        memory: str | int | None = None,
        threads: int | None = None,
        show_sql: bool = False,
        progress: Progress | None = None,
        mapped: bool = False,
    ) -> None:
        limit = None if memory is None else parse_memory(memory)
        if threads is not None:
            check_whole("--threads", threads, 1, 1024)
        in_memory = path is None or path == ":memory:"
        self.path = None if in_memory else Path(os.path.expanduser(path or "")).resolve()
        self.read_only = read_only
        self.has_written = False
        self._temporary: list[str] = []
        super().__init__(instance_for(self.path), show_sql, progress)
        with self.instance.lock:
            self.instance.follow_path()
            if self.path and not self.path.exists():
                if read_only:
                    raise opening.missing(self.path)
                opening.create_file(self.path)
            self.instance.acquire(writes=not read_only, maps=mapped, memory=limit, threads=threads)
            self._release = weakref.finalize(self, self.instance.abandon, not read_only)
            if progress:
                self.instance.connection.execute("SET enable_progress_bar = true")

    def close(self) -> None:
        with self.instance.lock:
            self._release()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Hold the connection for one command. Its temporary tables go when it ends."""
        with self.instance.lock:
            if not self._release.alive:
                raise StoreError("the connection is closed. Open another with ngramdb.connect.")
            if not self.instance.depth and len(self.instance.cached_tables) > _MOST_CACHED_TABLES:
                self.forget()
            self.instance.depth += 1
            try:
                yield
            except OSError as error:
                if isinstance(error, BrokenPipeError):
                    raise
                raise StoreError(f"cannot read or write a file: {error}") from error
            finally:
                self.instance.depth -= 1
                if not self.instance.depth:
                    self._task = None
                    self._drop(self._temporary)
                    self.instance.settle()

    @contextmanager
    def transaction(self) -> Iterator["Connection"]:
        """One write: all of it is stored, or none."""
        from sqlalchemy import event
        from sqlalchemy.exc import DBAPIError

        from ngramdb.store.dialect import engine_for

        self.check_writable()
        with self.turn():
            self.forget()
            connection = engine_for(self.instance.connection).connect()
            if self.path:
                opening.prepare_log(self.path)
            event.listen(connection, "before_cursor_execute", lambda *a: self.show(a[2], a[3]))
            transaction = connection.begin()
            self._transaction = connection
            try:
                yield connection
                self._drop(self._temporary)
                self.report("Saving")
                self.call(transaction.commit)
                self.has_written = True
            except DBAPIError as error:
                raise self.translate(error.orig or error) from error
            finally:
                self._transaction = None
                with suppress(DBAPIError, duckdb.Error):
                    connection.close()  # This rolls back what was not committed.
                self.forget()

    @property
    def catalogue(self) -> "Connection":
        """The open transaction, for SQLAlchemy statements."""
        connection: Connection = self._transaction
        return connection

    def check_writable(self) -> None:
        if self.read_only:
            raise StoreError("the store is open read-only. Connect without read_only to change it.")

    def temporary(self, name: str, select: str, /, **values: Any) -> str:
        """Keep a query's rows under a name, until the command ends."""
        if name in self._temporary:
            self.run(f"DROP TABLE IF EXISTS temp.{name}")
        else:
            self._temporary.append(name)
        self.run(f"CREATE OR REPLACE TEMP TABLE {name} AS\n{select}", **values)
        return name

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep a result until the store changes."""
        if self._transaction is not None:
            return make()
        if key not in self.instance.cache:
            self.instance.cache[key] = make()
        result: T = self.instance.cache[key]
        return result

    def cached_table(self, role: str, query: str) -> str:
        """The name of a table that keeps a query's rows until the store changes."""

        def make() -> str:
            name = f"_{role}_{len(self.instance.cached_tables) + 1}"
            self.run(f"CREATE OR REPLACE TEMP TABLE {name} AS\n{query}")
            self.instance.cached_tables.append(name)
            return name

        return self.cached((role, query), make)

    def forget(self) -> None:
        self.instance.cache.clear()
        self._drop(self.instance.cached_tables)

    def _drop(self, tables: list[str]) -> None:
        while tables:
            name = tables.pop()
            with suppress(duckdb.Error, NgramdbError):
                self.instance.connection.execute(f"DROP TABLE IF EXISTS temp.{name}")
