"""One call's cursor on a store. Its queries all pass here, to be shown, stopped and explained."""

import itertools
import re
import sys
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
from ngramdb.store.connection.arrow_streams import BATCH_ROWS, Loan, OpenResult
from ngramdb.store.connection.file import StoreFile
from ngramdb.store.sql import tidy

T = TypeVar("T")

_STREAMED_ROWS = 65_536
_MOST_CACHED = 200


class Kept(str):
    """The name under which any session can read a query's rows, for as long as it is held."""

    rows: pa.Table


_kept: weakref.WeakValueDictionary[str, Kept] = weakref.WeakValueDictionary()
_numbers = itertools.count(1)


class Session:
    """Runs one call's queries.

    Each method that takes `sql` takes its `values` by keyword. An Arrow value becomes a table of
    that name, and any other becomes the parameter `$name`.

    Close a session when its call ends. A half-read result would keep DuckDB's hold on the file for
    as long as anything refers to it, such as an error's traceback.
    """

    def __init__(self, file: StoreFile, cursor: duckdb.DuckDBPyConnection, show_sql: bool) -> None:
        self.file = file
        self.cursor = cursor
        self._show_sql = show_sql
        self.path, self.memory, self.threads = file.path, file.memory, file.threads
        self.has_written = False
        self._is_in_transaction = False
        self._unfinished: set[OpenResult | ExitStack] = set()
        # How many more batches of a text are still to be scored, so far as its size is known.
        # A model judges by this whether a copy of its counts would repay its cost.
        self.batches_ahead = 0.0
        self._cache: dict[Hashable, Any] | None = None
        self._used: list[object] = []  # Keeps cached results alive here, even once evicted.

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
        """Run a statement for its effect."""
        self.rows(sql, **values)

    def rows(self, sql: str, /, **values: Any) -> list[tuple[Any, ...]]:
        """The whole result, as a tuple for each row."""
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
        """The whole result, as an Arrow table."""
        with self._bound(sql, values) as given:
            return self.cursor.sql(sql, params=given).to_arrow_table(BATCH_ROWS)

    def stream(
        self, sql: str, /, *, rows: int = _STREAMED_ROWS, **values: Any
    ) -> Generator[pa.Table, None, None]:
        """The result in parts, at least one. No other query can run until the last is taken."""
        with self._bound(sql, values) as given:
            yield from self.parts_of(self.cursor.sql(sql, params=given).to_arrow_reader(rows))

    def parts_of(self, reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
        """A result of this session's cursor in parts: at least one, to carry the columns."""
        result, is_empty = OpenResult(reader), True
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
        """What `make` gives, kept under `key` until the store changes. A writer keeps nothing."""
        if self._cache is None:
            result = make()
        else:
            result = self._cache.pop(key, None)  # It goes back in as the newest.
            if result is None:
                result = make()
            self._cache[key] = result
            for oldest in list(self._cache)[:-_MOST_CACHED]:
                self._cache.pop(oldest, None)
        self._used.append(result)
        return result

    def is_among_first(self, key: Hashable, times: int) -> bool:
        """Count one more request for `key`, and say whether it is among the first `times`.

        Callers use this to put off making a copy until it has been wanted often enough to pay.
        """
        requests = self.cached(("asked", key), itertools.count)
        return next(requests) < times

    def kept(self, role: str, query: str) -> Kept:
        """A query's rows, cached under a name that later queries can read."""

        def make() -> Kept:
            name = Kept(f"kept_{role}_{next(_numbers)}")
            name.rows = self.table(query).combine_chunks()
            _kept[str(name)] = name
            return name

        return self.cached((role, query), make)

    def show(self, sql: str, parameters: object = None) -> None:
        """Print a query to standard error, if the connection has `show_sql`."""
        if self._show_sql:
            values = f"-- with {parameters!r}\n" if parameters else ""
            lines = f"{values}{tidy(sql)};\n".split("\n")
            shown = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in lines)
            print(*shown, sep="\n", file=sys.stderr)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn what DuckDB or Arrow raises in the block into one of ngramdb's errors."""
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
        # DuckDB wraps an error that one of our own SQL functions raised.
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
        """Register the query's Arrow tables for the block, and yield its other parameters."""
        tables = {name: each for name, each in values.items() if hasattr(each, "schema")}
        tables |= {name: _kept[name].rows for name in re.findall(r"kept_\w+", sql) if name in _kept}
        given = {name: each for name, each in values.items() if re.search(rf"\${name}\b", sql)}
        loans = {name: Loan(table) for name, table in tables.items()}
        self.show(sql, given)
        try:
            with self.explained():
                for name, loan in loans.items():
                    self.cursor.register(name, loan)
                yield given or None
        finally:
            for name, loan in loans.items():
                loan.take_back()
                with suppress(duckdb.Error):  # The transaction may have been aborted.
                    self.cursor.unregister(name)
