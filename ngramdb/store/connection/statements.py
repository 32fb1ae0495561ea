"""Run a user's own SQL."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from ngramdb.errors import QueryError
from ngramdb.formats.cleaning import clean_text
from ngramdb.store.connection.read_only import require_no_file, require_reading
from ngramdb.store.connection.session import Session
from ngramdb.store.sql import identifier, literal

Parameters = Sequence[Any] | Mapping[str, Any] | None
Relation = duckdb.DuckDBPyRelation


class Bounds(NamedTuple):
    """A result is cut after `rows`. If those have more than `bytes`, the `refusal` is raised."""

    rows: int
    bytes: int
    refusal: str


def run_sql(
    session: Session, sql: str, parameters: Parameters, write: bool, bounds: Bounds | None = None
) -> Iterator[pa.Table]:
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
            if bounds:
                rows = _within(rows, bounds)
            yield from session.parts_of(rows.to_arrow_reader(65_536))

    if not write:
        return parts()
    with session.transaction():
        return iter(list(parts()))


def _within(rows: Relation, bounds: Bounds) -> Relation:
    """Have DuckDB measure the rows before it hands them over.

    Inside DuckDB, thousands of rows can share one large value. On the way out each gets a copy,
    and DuckDB's memory limit does not count those.
    """
    sizes = ", ".join(f"strlen({identifier(name)}::TEXT)" for name in rows.columns)
    measured = rows.project(
        f"""*, row_number() OVER () AS _rows_so_far,
        sum(list_sum([{sizes}])) OVER (ROWS UNBOUNDED PRECEDING) AS _bytes_so_far"""
    )
    kept = measured.filter(
        f"""CASE WHEN _rows_so_far > {bounds.rows} THEN false
        WHEN _bytes_so_far > {bounds.bytes} THEN error({literal(bounds.refusal)})
        ELSE true END"""
    )
    return kept.limit(bounds.rows).project("* EXCLUDE (_rows_so_far, _bytes_so_far)")
