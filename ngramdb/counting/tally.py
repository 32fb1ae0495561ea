"""Write rows of counts, and keep each order's spectrum in step with them."""

from typing import Any

from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import (
    START,
    ZONE,
    ZONED_FROM,
    columns,
    counts_table,
    key,
    storage_order,
    unpadded,
)
from ngramdb.store.store import Store


def continuation(entry: Entry, n: int, count: str, predecessors: str) -> str:
    """Nothing precedes the start marker, so Kneser-Ney keeps such an n-gram's own count."""
    if n == entry.order:
        return "0"
    return f"CASE WHEN w{n - 1} = {START} THEN {count} ELSE {predecessors} END"


class Tally:
    def __init__(self, store: Store, entry: Entry) -> None:
        self._store = store
        self._entry = entry
        store.temporary(
            "spectrum_changes",
            "SELECT n, count, count AS continuation, types FROM _spectra LIMIT 0",
        )

    def insert(self, n: int, rows: str, is_sorted: bool = False, **tables: Any) -> None:
        """Store n-grams that the corpus does not have: their key, `count` and `continuation`."""
        # Where there are markers, the start marker already says where a sentence starts.
        kept = unpadded(n) if self._entry.settings.marked else "true"
        zone = f", {ZONE}" if n >= ZONED_FROM else ""
        order = "" if is_sorted else f" ORDER BY {columns(storage_order(n))}"
        self._store.run(
            f"""INSERT INTO {counts_table(n)}
            SELECT {self._entry.id}, {columns(key(n))}, count, continuation{zone}, false
            FROM (FROM {rows} WHERE {kept}{order})""",
            **tables,
        )
        self._note(n, rows, "count(*)", **tables)

    def retire(self, n: int, rows: str, **tables: Any) -> None:
        """Take stored n-grams out, given with their `row_id`, key, `count` and `continuation`.

        Scattered rows are marked in less than half the time that it takes to delete them.
        """
        self._store.run(
            f"""UPDATE {counts_table(n)} SET retired = true
            WHERE rowid IN (SELECT row_id FROM {rows})""",
            **tables,
        )
        self._note(n, rows, "-count(*)", **tables)

    def finish(self) -> None:
        corpus = self._entry.id
        self._store.temporary(
            "new_spectra",
            f"""SELECT n, count, sum(types) AS types, sum(continuation_types) AS continuation_types
            FROM (
            SELECT n, count, types, continuation_types FROM _spectra WHERE corpus = {corpus}
            UNION ALL
            SELECT n, count, types, 0 FROM spectrum_changes
            UNION ALL
            SELECT n, continuation, 0, types FROM spectrum_changes WHERE continuation > 0
            )
            GROUP BY n, count
            HAVING sum(types) > 0 OR sum(continuation_types) > 0""",
        )
        self._store.run(f"DELETE FROM _spectra WHERE corpus = {corpus}")
        self._store.run(f"INSERT INTO _spectra SELECT {corpus}, * FROM new_spectra ORDER BY ALL")

    def _note(self, n: int, rows: str, types: str, **tables: Any) -> None:
        self._store.run(
            f"""INSERT INTO spectrum_changes
            SELECT {n}, count, continuation, {types}
            FROM {rows}
            WHERE {unpadded(n) if n > 1 else f"w0 <> {START}"}
            GROUP BY count, continuation""",
            **tables,
        )
