"""The one place where SQL runs: --show-sql, progress, Ctrl-C and error translation.

A store opens while Arrow is still loading, so this module imports it only where it is used.
"""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb

from ngramdb.errors import NgramdbError, QueryError, StoreError
from ngramdb.store.file import Instance
from ngramdb.store.sql import tidy

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
Connection = duckdb.DuckDBPyConnection

# Told what is being done and, where that is known, the share of it that is done.
Progress = Callable[[str, float | None], None]

_VECTOR_ROWS = 122_880  # DuckDB gives a thread one Arrow batch at a time.
_STREAMED_ROWS = 65_536


class _Loan:
    """Arrow data that can be taken back: DuckDB holds what is registered until the commit."""

    def __init__(self, rows: pa.Table | pa.RecordBatchReader) -> None:
        self.rows = rows
        self.__arrow_c_schema__ = rows.schema.__arrow_c_schema__

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__(requested_schema)


class Executor:
    """Runs queries. Arrow values become tables of their name, and others `$name` parameters."""

    def __init__(self, instance: Instance, show_sql: bool, progress: Progress | None) -> None:
        self.instance = instance
        self._show_sql = show_sql
        self._progress = progress
        self._transaction: Any = None  # The SQLAlchemy connection, while a write is under way.
        self._aside: list[Connection] = []  # The second connections that are in use.
        self._task: tuple[str, float | None] | None = None

    def run(self, sql: str, /, **values: Any) -> None:
        self.rows(sql, **values)

    def rows(self, sql: str, /, *, aside: bool = False, **values: Any) -> list[tuple[Any, ...]]:
        """`aside` is on a second connection, which sees no temporary table or open transaction."""
        with self._bound(sql, values, aside) as (connection, given):
            return self.call(lambda: connection.execute(sql, given).fetchall(), connection)

    def value(self, sql: str, /, **values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, **values)
        return rows[0][0] if rows else None

    def arrays(self, sql: str, /, *, aside: bool = False, **values: Any) -> list[Any]:
        """Each column as a NumPy array. Unlike `table`, this binds the query only once."""
        with self._bound(sql, values, aside) as (connection, given):
            found = self.call(lambda: connection.execute(sql, given).fetchnumpy(), connection)
        return list(found.values())

    def table(self, sql: str, /, *, aside: bool = False, **values: Any) -> pa.Table:
        with self._bound(sql, values, aside) as (connection, given):
            return self.call(
                lambda: connection.sql(sql, params=given).to_arrow_table(_VECTOR_ROWS), connection
            )

    def stream(
        self, sql: str, /, *, rows: int = _STREAMED_ROWS, aside: bool = False, **values: Any
    ) -> Iterator[pa.Table]:
        """The result in parts, at least one. Unless it is `aside`, no query can run meanwhile."""
        with self._bound(sql, values, aside) as (connection, given):
            reader = self.call(
                lambda: connection.sql(sql, params=given).to_arrow_reader(rows), connection
            )
            yield from self.drain(reader, connection)

    def drain(self, reader: pa.RecordBatchReader, connection: Connection) -> Iterator[pa.Table]:
        import pyarrow as pa

        batches, is_empty = iter(reader), True
        while (batch := self.call(lambda: next(batches, None), connection)) is not None:
            is_empty = False
            yield pa.Table.from_batches([batch])
        if is_empty:
            yield reader.schema.empty_table()

    def report(self, task: str, share: float | None = None) -> None:
        """Say what long work is under way."""
        self._task = (task, share)
        if self._progress:
            self._progress(task, share)

    def show(self, sql: str, parameters: object = None) -> None:
        if self._show_sql:
            values = f"-- with {parameters!r}\n" if parameters else ""
            lines = f"{values}{tidy(sql)};\n".split("\n")
            shown = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in lines)
            print(*shown, sep="\n", file=sys.stderr)

    def call(self, work: Callable[[], T], connection: Connection | None = None) -> T:
        """Do DuckDB work on the worker thread, since Ctrl-C cannot break into a running query."""
        connection = connection or self.instance.connection
        try:
            if threading.current_thread() is not threading.main_thread():
                return work()
            future = self.instance.worker.submit(work)
            try:
                while not wait([future], 0.1).done:
                    if self._progress:
                        share = connection.query_progress() / 100
                        self._progress(*(self._task or ("Querying", share if share > 0 else None)))
            finally:
                while not future.done():
                    with suppress(KeyboardInterrupt):
                        for each in (connection, *self._aside):
                            with suppress(duckdb.Error):  # It may just have been closed.
                                each.interrupt()
                        wait([future], 0.02)
            return future.result()
        except Exception as error:
            import pyarrow as pa

            if isinstance(error, duckdb.Error | OSError | pa.ArrowException):
                raise self.translate(error) from error
            raise

    def translate(self, error: BaseException) -> NgramdbError:
        message = str(error).strip()
        first_line = message.partition("\n")[0]
        if "Out of Memory" in first_line or "failed to pin block" in first_line:
            return StoreError(
                f"out of memory, with a limit of {self.instance.memory / 1e6:,.0f}MB. "
                "Raise --memory or lower --threads."
            )
        if isinstance(error, duckdb.FatalException) and self.instance.path:
            self.instance.disconnect()
        if re.search("No space left|File too large|quota exceeded", message):
            return StoreError(f"the disk is full, or a file-size limit was reached. {first_line}")
        if isinstance(error, duckdb.IOException | duckdb.FatalException):
            return StoreError(first_line)
        return QueryError(message.partition("\n\nLINE ")[0])

    @contextmanager
    def _bound(
        self, sql: str, values: Mapping[str, Any], aside: bool = False
    ) -> Iterator[tuple[Connection, dict[str, Any] | None]]:
        connection = self.instance.second_connection() if aside else self.instance.connection
        tables = {name: each for name, each in values.items() if hasattr(each, "schema")}
        given = {
            name: each
            for name, each in values.items()
            if name not in tables and re.search(rf"\${name}\b", sql)
        }
        self.show(sql, given)
        loans: list[_Loan] = []
        if aside:
            self._aside.append(connection)
        try:
            for name, table in tables.items():
                if getattr(table, "num_rows", 0) > _VECTOR_ROWS:
                    table = table.from_batches(table.to_batches(_VECTOR_ROWS))
                if self._transaction is not None and not aside:
                    loans.append(table := _Loan(table))
                connection.register(name, table)
            yield connection, given or None
        finally:
            for loan in loans:
                del loan.rows
            for name in tables:
                with suppress(duckdb.Error):  # The transaction may have been aborted.
                    connection.unregister(name)
            if aside:
                self._aside.remove(connection)
                connection.close()
