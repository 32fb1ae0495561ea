"""One call's cursor on a store. Its queries all pass here, to be shown, stopped and explained."""

import itertools
import re
import sys
import threading
import uuid
import weakref
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, TypeVar

import duckdb
import pyarrow as pa

from ngramdb import errors
from ngramdb.errors import NgramdbError, QueryError, StoreError
from ngramdb.runtime import calls
from ngramdb.store.connection import opening
from ngramdb.store.connection.file import StoreFile
from ngramdb.store.sql import tidy

T = TypeVar("T")

_VECTOR_ROWS = 122_880  # DuckDB gives a thread one Arrow batch at a time.
_STREAMED_ROWS = 65_536
_MOST_CACHED = 200


class Kept(str):
    """The name under which any session can read a query's rows, for as long as it is held."""

    rows: pa.Table


_kept: weakref.WeakValueDictionary[str, Kept] = weakref.WeakValueDictionary()
_numbers = itertools.count(1)


class _Loan:
    """Arrow data that can be taken back: DuckDB holds what is registered until the commit."""

    def __init__(self, rows: pa.Table | pa.RecordBatchReader) -> None:
        if getattr(rows, "num_rows", 0) > _VECTOR_ROWS:
            rows = rows.from_batches(rows.to_batches(_VECTOR_ROWS))
        self.rows = rows
        self.__arrow_c_schema__ = rows.schema.__arrow_c_schema__

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__(requested_schema)


class _Result:
    """A result that is being read. One thread may close it while another is reading."""

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        self.schema = reader.schema
        self._reader: pa.RecordBatchReader | None = reader
        self._reading = threading.Lock()

    def next_batch(self) -> pa.RecordBatch | None:
        with self._reading:
            if self._reader is None:
                raise errors.CancelledError("the call has ended.")
            return next(self._reader, None)

    def close(self) -> None:
        with self._reading:
            if self._reader is not None:
                self._reader.close()
                self._reader = None


class Session:
    """In a query, Arrow values become tables of their name, and others `$name` parameters.

    Close a session when its call ends. A half-read result would keep DuckDB's hold on the file for
    as long as anything refers to it, such as an error's traceback.
    """

    def __init__(self, file: StoreFile, cursor: duckdb.DuckDBPyConnection, show_sql: bool) -> None:
        self.file, self.cursor, self._show_sql = file, cursor, show_sql
        self.path, self.memory, self.threads = file.path, file.memory, file.threads
        self.has_written = False
        self._is_in_transaction = False
        self._unfinished: set[_Result | ExitStack] = set()
        self.batches_ahead = 0.0  # Of a text that is being scored, so far as its size is known.
        self._cache: dict[Hashable, Any] | None = None
        self._used: list[object] = []  # What the cache gave stays alive, though it be evicted.

    def begin_reading(self) -> None:
        """See the store as it is now, whatever is written to it before the session ends."""
        with self.explained():
            sql = "BEGIN TRANSACTION READ ONLY; SELECT id FROM _revision"
            [(revision,)] = self.cursor.execute(sql).fetchall()
        self._cache = self.file.cache_for(revision)

    def close(self) -> None:
        """Give up every result that has not been read to its end, and every second session."""
        if self._unfinished:
            with suppress(duckdb.Error):
                self.cursor.interrupt()  # Another thread may be waiting for the next rows.
        for each in list(self._unfinished):
            each.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One write: all of it is stored, or none. Closing the cursor undoes one that failed.

        A transaction that begins inside another is simply part of that one.
        """
        if self._is_in_transaction:
            yield
            return
        if self.path:
            opening.prepare_log(self.path)
        with self.uncommitted():
            yield
        calls.report("Saving")
        calls.begin_commit()
        self.run("COMMIT")
        self.has_written = True

    @contextmanager
    def uncommitted(self) -> Iterator[None]:
        """Begin a write, and leave it open: afterwards this session alone sees its changes."""
        self.run("BEGIN")
        self._is_in_transaction = True
        try:
            yield
        finally:
            self._is_in_transaction = False
        self.run("UPDATE _revision SET id = $id", id=uuid.uuid4().hex)

    @contextmanager
    def aside(self) -> Iterator["Session"]:
        """A second session, which sees neither this one's temporary tables nor its write."""
        with ExitStack() as stack:
            cursor = stack.enter_context(self.file.further_cursor())
            other = stack.enter_context(closing(Session(self.file, cursor, self._show_sql)))
            self._unfinished.add(stack)
            stack.callback(self._unfinished.discard, stack)
            yield other

    def run(self, sql: str, /, **values: Any) -> None:
        self.rows(sql, **values)

    def rows(self, sql: str, /, **values: Any) -> list[tuple[Any, ...]]:
        with self._bound(sql, values) as given:
            return self.cursor.execute(sql, given).fetchall()

    def value(self, sql: str, /, **values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, **values)
        return rows[0][0] if rows else None

    def arrays(self, sql: str, /, **values: Any) -> list[Any]:
        """Each column as a NumPy array. Unlike `table`, this binds the query only once."""
        with self._bound(sql, values) as given:
            return list(self.cursor.execute(sql, given).fetchnumpy().values())

    def table(self, sql: str, /, **values: Any) -> pa.Table:
        with self._bound(sql, values) as given:
            return self.cursor.sql(sql, params=given).to_arrow_table(_VECTOR_ROWS)

    def stream(
        self, sql: str, /, *, rows: int = _STREAMED_ROWS, **values: Any
    ) -> Generator[pa.Table, None, None]:
        """The result in parts, at least one. No other query can run until the last is taken."""
        with self._bound(sql, values) as given:
            yield from self.parts_of(self.cursor.sql(sql, params=given).to_arrow_reader(rows))

    def parts_of(self, reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
        """A result of this session's cursor in parts: at least one, to carry the columns."""
        result, is_empty = _Result(reader), True
        self._unfinished.add(result)
        try:
            while (batch := result.next_batch()) is not None:
                calls.check()
                is_empty = False
                yield pa.Table.from_batches([batch])
        finally:
            result.close()
            self._unfinished.discard(result)
        if is_empty:
            yield result.schema.empty_table()

    def temporary(self, name: str, select: str, /, **values: Any) -> str:
        """Keep a query's rows under a name, until the session ends."""
        self.run(f"CREATE OR REPLACE TEMP TABLE {name} AS\n{select}", **values)
        return name

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep a result until the store changes. A session that writes keeps nothing."""
        if self._cache is None:
            result = make()
        else:
            result = self._cache.pop(key, None)  # It goes back in as the newest.
            self._cache[key] = result = make() if result is None else result
            for oldest in list(self._cache)[:-_MOST_CACHED]:
                self._cache.pop(oldest, None)
        self._used.append(result)
        return result

    def is_among_first(self, key: Hashable, times: int) -> bool:
        """Whether a thing has been asked for too seldom to repay a copy that would speed it up."""
        return next(self.cached(("asked", key), itertools.count)) < times

    def kept(self, role: str, query: str) -> Kept:
        """A query's rows, cached under a name that later queries can read."""

        def make() -> Kept:
            name = Kept(f"kept_{role}_{next(_numbers)}")
            name.rows, _kept[str(name)] = self.table(query).combine_chunks(), name
            return name

        return self.cached((role, query), make)

    def show(self, sql: str, parameters: object = None) -> None:
        if self._show_sql:
            values = f"-- with {parameters!r}\n" if parameters else ""
            lines = f"{values}{tidy(sql)};\n".split("\n")
            shown = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in lines)
            print(*shown, sep="\n", file=sys.stderr)

    @contextmanager
    def explained(self) -> Iterator[None]:
        calls.check()
        try:
            yield
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            calls.check()
            raise self._explanation(error) from error

    def _explanation(self, error: Exception) -> NgramdbError:
        message = str(error).strip()
        first_line = message.partition("\n")[0]
        if isinstance(error, duckdb.FatalException):
            self.file.retire()
        if ours := re.search(r"(?s)executing the UDF: (\w+Error): (.*?)(\n\nAt:|$)", message):
            kind: type[NgramdbError] = getattr(errors, ours[1], QueryError)
            return kind(ours[2])
        if "Out of Memory" in first_line or "failed to pin block" in first_line:
            return StoreError(
                f"out of memory, with a limit of {self.memory / 1e6:,.0f}MB. "
                "Raise `memory` or lower `threads`."
            )
        if re.search("No space left|File too large|quota exceeded", message):
            return StoreError(f"the disk is full, or a file-size limit was reached. {first_line}")
        if isinstance(error, duckdb.IOException | duckdb.FatalException):
            return StoreError(first_line)
        return QueryError(message.partition("\n\nLINE ")[0].removeprefix("Invalid Input Error: "))

    @contextmanager
    def _bound(self, sql: str, values: Mapping[str, Any]) -> Iterator[dict[str, Any] | None]:
        tables = {name: each for name, each in values.items() if hasattr(each, "schema")}
        tables |= {name: _kept[name].rows for name in re.findall(r"kept_\w+", sql) if name in _kept}
        given = {name: each for name, each in values.items() if re.search(rf"\${name}\b", sql)}
        loans = {name: _Loan(table) for name, table in tables.items()}
        self.show(sql, given)
        try:
            with self.explained():
                for name, loan in loans.items():
                    self.cursor.register(name, loan)
                yield given or None
        finally:
            for name, loan in loans.items():
                del loan.rows
                with suppress(duckdb.Error):  # The transaction may have been aborted.
                    self.cursor.unregister(name)
