"""Write rows of counts, and keep each order's spectrum in step with them."""

from typing import Any

import pyarrow as pa

from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import (
    START,
    ZONE,
    ZONED_FROM,
    columns,
    key,
    storage_order,
    unpadded,
)
from ngramdb.store.sql import union_all
from ngramdb.store.tables import COUNTS, SPECTRA


def continuation(order: int, n: int, count: str, predecessors: str) -> str:
    """Nothing precedes the start marker, so Kneser-Ney keeps such an n-gram's own count."""
    if n == order:
        return "0"
    return f"CASE WHEN w{n - 1} = {START} THEN {count} ELSE {predecessors} END"


def with_continuation(order: int, n: int, grouped: str) -> str:
    """An order's rows as they are stored, from its groups."""
    return f"""SELECT {columns(key(n))}, count,
        {continuation(order, n, "count", "predecessors")} AS continuation
        FROM (\n{grouped}\n)"""


def spectra_of(tallies: str, earlier: str | None = None) -> str:
    """From the number of `types` with each `n`, `count` and `continuation`, and earlier spectra."""
    rows = [
        f"SELECT n, count, types, 0 AS continuation_types FROM {tallies}",
        f"SELECT n, continuation, 0, types FROM {tallies} WHERE continuation > 0",
    ]
    if earlier:
        rows.append(f"SELECT n, count, types, continuation_types FROM {earlier}")
    return f"""SELECT n, count, sum(types) AS types, sum(continuation_types) AS continuation_types
        FROM (\n{union_all(rows)}\n)
        GROUP BY n, count
        HAVING sum(types) > 0 OR sum(continuation_types) > 0
        ORDER BY ALL"""


class Tally:
    """Writes a corpus's counts, and notes how they change its spectra."""

    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry = session, entry
        self._changes: list[pa.Table] = []

    def insert(self, n: int, rows: str, *, is_sorted: bool = False, **tables: Any) -> None:
        """Store new n-grams, given with their `count` and `continuation`.

        The sort is here since DuckDB runs out of memory if one query groups and sorts many rows.
        """
        # Where there are markers, the start marker already says where a sentence starts.
        kept = unpadded(n) if self._entry.settings.marked else "true"
        zone = f", {ZONE} AS zone" if n >= ZONED_FROM else ""
        select = f"""SELECT {columns(key(n))}, count, continuation{zone}, false AS retired
            FROM {rows}
            WHERE {kept}
            {"" if is_sorted else f"ORDER BY {columns(storage_order(n))}"}"""
        COUNTS[n].insert(self._session, self._entry, select, **tables)
        self._note(n, rows, "count(*)", **tables)

    def forget(self, n: int, rows: str, **tables: Any) -> None:
        """Take stored n-grams out of the spectra."""
        self._note(n, rows, "-count(*)", **tables)

    def finish(self) -> None:
        """Apply the noted changes to the stored spectra."""
        session, entry = self._session, self._entry
        spectra = session.table(
            spectra_of("changes", SPECTRA.of(entry)), changes=pa.concat_tables(self._changes)
        )
        SPECTRA.delete(session, entry)
        SPECTRA.insert(session, entry, "FROM spectra", spectra=spectra)

    def _note(self, n: int, rows: str, types: str, **tables: Any) -> None:
        query = f"""SELECT {n} AS n, count::BIGINT AS count, continuation::BIGINT AS continuation,
            {types} AS types
            FROM {rows}
            WHERE {unpadded(n) if n > 1 else f"w0 <> {START}"}
            GROUP BY ALL"""
        self._changes.append(self._session.table(query, **tables))
