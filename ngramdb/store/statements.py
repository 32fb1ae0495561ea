"""Run a user's own SQL."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from ngramdb.cleaning import clean_text
from ngramdb.errors import QueryError
from ngramdb.store.read_only import require_no_file, require_reading
from ngramdb.store.session import Session, parts_of

Parameters = Sequence[Any] | Mapping[str, Any] | None


def run_sql(session: Session, sql: str, parameters: Parameters, write: bool) -> Iterator[pa.Table]:
    """Run the statements in one transaction, and give the last one's rows."""
    clean_text(sql, "the query")
    with session.explained():
        statements = session.cursor.extract_statements(sql)
        if not statements:
            raise QueryError("the query is empty.")
        if any(each.type == duckdb.StatementType.TRANSACTION for each in statements):
            raise QueryError(
                "the statements already run as one transaction. Leave out BEGIN and COMMIT."
            )
        if not write:
            require_reading(session.cursor, sql)
    if session.file.is_confined:
        require_no_file(sql)
    session.show(sql, parameters)

    def parts() -> Iterator[pa.Table]:
        with session.explained():
            rows = session.cursor.sql(sql, params=parameters)
            if len(set(rows.columns)) < len(rows.columns):
                rows = rows.project("*")  # This numbers the names that are repeated.
            yield from parts_of(rows.to_arrow_reader(65_536))

    if not write:
        return parts()
    with session.transaction():
        return iter(list(parts()))
