"""Take stored n-grams out: mark them now, and clear them away a stretch at a time.

Scattered deletes would be slower than marks, and DuckDB cannot spill them to disk.
"""

from collections import defaultdict
from typing import Any

from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import columns, storage_order
from ngramdb.store.session import Session
from ngramdb.store.tables import COUNTS, COUNTS_AND_RETIRED

_PART_ROWS = 122_880  # DuckDB frees its rows in groups of this many.
_MOST_RETIRED = 1 / 3
_SWEPT_FOR_EACH_MARK = 6  # So a stretch that is due holds twice as many as the change has marked.
_BYTES_A_SWEPT_ROW = 64


class Retirement:
    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry = session, entry
        # For each order and each call: a lot, the row that drew it, and the number of rows.
        self._marked: dict[int, list[tuple[int, int, int]]] = defaultdict(list)

    def mark(self, n: int, rows: str, narrowed: str, **tables: Any) -> None:
        """The rows have their `row_id` and `count`, and all meet the condition."""
        lot = f"hash(row_id, count, {self._entry.last_document})"
        if drawn := self._session.rows(
            f"SELECT min({lot}), arg_min(row_id, {lot}), count(*) FROM {rows} HAVING count(*) > 0",
            **tables,
        ):
            self._marked[n] += drawn
            chosen = f"{narrowed} AND rowid IN (SELECT row_id FROM {rows})"
            COUNTS[n].update(self._session, self._entry, "retired = true", chosen, **tables)

    def sweep(self) -> None:
        """In each order, rewrite the stretch around one of the marked rows, if it is due.

        Its size follows the change's. This moves rows, so it comes after all the marking.
        """
        session, entry = self._session, self._entry
        for n, marked in self._marked.items():
            wanted = _SWEPT_FOR_EACH_MARK * sum(rows for _, _, rows in marked)
            size = (
                min(wanted, session.memory // _BYTES_A_SWEPT_ROW) // _PART_ROWS + 1
            ) * _PART_ROWS
            table, first = COUNTS_AND_RETIRED[n], min(marked)[1] // size * size
            stretch = f"rowid >= {first} AND rowid < {first + size}"
            rows = f"FROM {table.of(entry, 'rowid, * EXCLUDE (corpus)')} WHERE {stretch}"
            if session.value(f"SELECT avg(retired::INTEGER) {rows}") > _MOST_RETIRED:
                live = f"SELECT * EXCLUDE (rowid) {rows} AND NOT retired"
                table.insert(session, entry, f"{live}\nORDER BY {columns(storage_order(n))}")
                table.delete(session, entry, stretch)
