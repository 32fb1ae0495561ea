"""Write rows of counts, and keep each order's spectrum in step with them."""

from typing import Any

import pyarrow as pa

from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import (
    START,
    ZONE,
    ZONED_FROM,
    columns,
    key,
    unpadded,
)
from ngramdb.store.session import Session
from ngramdb.store.tables import COUNTS, SPECTRA


def continuation(entry: Entry, n: int, count: str, predecessors: str) -> str:
    """Nothing precedes the start marker, so Kneser-Ney keeps such an n-gram's own count."""
    if n == entry.order:
        return "0"
    return f"CASE WHEN w{n - 1} = {START} THEN {count} ELSE {predecessors} END"


class Tally:
    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry = session, entry
        self._changes: list[pa.Table] = []

    def insert(self, n: int, rows: str, **tables: Any) -> None:
        """Store new n-grams, given in storage order with their `count` and `continuation`."""
        # Where there are markers, the start marker already says where a sentence starts.
        kept = unpadded(n) if self._entry.settings.marked else "true"
        zone = f", {ZONE} AS zone" if n >= ZONED_FROM else ""
        select = f"""SELECT {columns(key(n))}, count, continuation{zone}, false AS retired
            FROM {rows}
            WHERE {kept}"""
        COUNTS[n].insert(self._session, self._entry, select, **tables)
        self._note(n, rows, "count(*)", **tables)

    def retire(self, n: int, rows: str, **tables: Any) -> None:
        """Take stored n-grams out, given with their `row_id`, key, `count` and `continuation`.

        Scattered rows are marked in less than half the time that it takes to delete them.
        """
        chosen = f"rowid IN (SELECT row_id FROM {rows})"
        COUNTS[n].update(self._session, self._entry, "retired = true", chosen, **tables)
        self._note(n, rows, "-count(*)", **tables)

    def finish(self) -> None:
        session, entry = self._session, self._entry
        spectra = session.table(
            f"""SELECT n, count, sum(types) AS types, sum(continuation_types) AS continuation_types
            FROM (
            SELECT n, count, types, continuation_types FROM {SPECTRA.of(entry)}
            UNION ALL
            SELECT n, count, types, 0 FROM changes
            UNION ALL
            SELECT n, continuation, 0, types FROM changes WHERE continuation > 0
            )
            GROUP BY n, count
            HAVING sum(types) > 0 OR sum(continuation_types) > 0
            ORDER BY ALL""",
            changes=pa.concat_tables(self._changes),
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
