"""Run a user's own SQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import duckdb
import pyarrow as pa

from ngramdb.cleaning import clean_text
from ngramdb.errors import QueryError
from ngramdb.store.read_only import require_reading
from ngramdb.store.store import Store

Parameters = Sequence[Any] | Mapping[str, Any] | None


def run_sql(store: Store, sql: str, parameters: Parameters, write: bool) -> Iterator[pa.Table]:
    """Run the statements in one transaction, and give the last one's rows."""
    connection = store.instance.connection
    clean_text(sql, "the query")
    statements = store.call(lambda: connection.extract_statements(sql))
    if not statements:
        raise QueryError("the query is empty.")
    if any(each.type == duckdb.StatementType.TRANSACTION for each in statements):
        raise QueryError(
            "the statements already run as one transaction. Leave out BEGIN and COMMIT."
        )
    if not write:
        store.call(lambda: require_reading(connection, sql))
    store.show(sql, parameters)

    def start() -> pa.RecordBatchReader:
        rows = connection.sql(sql, params=parameters)
        if len(set(rows.columns)) < len(rows.columns):
            rows = rows.project("*")  # This numbers the names that are repeated.
        return rows.to_arrow_reader(65_536)

    if write:
        with store.transaction():
            result = list(store.drain(store.call(start), connection))
        yield from result
    else:
        with _read_only(connection):
            yield from store.drain(store.call(start), connection)


@contextmanager
def _read_only(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    connection.execute("BEGIN TRANSACTION READ ONLY")
    try:
        yield
    finally:
        with suppress(duckdb.Error):
            connection.execute("ROLLBACK")
