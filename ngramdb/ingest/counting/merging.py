"""How an order's groups become its rows: in an empty corpus, or on top of stored counts."""

from typing import Any

import pyarrow as pa

from ngramdb.ingest.counting.grouping import highest_order, lower_order
from ngramdb.ingest.counting.retirement import Retirement
from ngramdb.ingest.counting.singletons import with_alone
from ngramdb.ingest.counting.tally import Tally, continuation, with_continuation
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FEW_CONTEXTS, columns, in_zones_of, key
from ngramdb.store.tables import COUNTS


class Fresh:
    is_signed = False

    def __init__(self, session: Session, entry: Entry) -> None:
        self.entry, self.tally = entry, Tally(session, entry)

    def grouped(self, n: int, above: str) -> str:
        """From the windows, or from the merged rows of the order above."""
        return highest_order(n, above) if n == self.entry.order else lower_order(n, above)

    def sieved(self, n: int, above: Any) -> tuple[str, Any]:
        """As `grouped`, with its table `above`. Rows that are alone go round the grouping."""
        if not isinstance(above, pa.Table):
            return self.grouped(n, "above"), above
        query = f"""{self.grouped(n, "(FROM above WHERE NOT alone)")}
            UNION ALL
            SELECT {columns(key(n))}, {"1, 0" if n == self.entry.order else "count, 1"}
            FROM above
            WHERE alone"""
        return query, with_alone(above, n)

    def merged(self, n: int, grouped: str) -> str:
        return with_continuation(self.entry.order, n, grouped)

    def write(self, n: int, level: str, /, is_sorted: bool = False, **tables: Any) -> None:
        self.tally.insert(n, level, is_sorted=is_sorted, **tables)

    def finish(self) -> None:
        self.tally.finish()


class Difference(Fresh):
    """Rows that appear or vanish change the continuation counts of the order below."""

    is_signed = True

    def __init__(self, session: Session, entry: Entry, tokens: int) -> None:
        super().__init__(session, entry)
        self._retirement, self._is_small = Retirement(session, entry), tokens < FEW_CONTEXTS

    def grouped(self, n: int, above: str) -> str:
        if n == self.entry.order:
            return highest_order(n, above, "sum(sign)")
        appeared = "sum((count > 0)::INTEGER - (row_id IS NOT NULL)::INTEGER)"
        return lower_order(n, above, "count - old_count", appeared)

    def sieved(self, n: int, above: Any) -> tuple[str, Any]:
        return self.grouped(n, "above"), above

    def merged(self, n: int, grouped: str) -> str:
        names = columns(key(n))
        count = "coalesce(old_count, 0) + changes.count"
        predecessors = "coalesce(old_continuation, 0) + changes.predecessors"
        old = f"rowid AS row_id, {names}, count AS old_count, continuation AS old_continuation"
        return f"""WITH changes AS (
            FROM (\n{grouped}\n)
            WHERE count <> 0 OR predecessors <> 0
            )
            SELECT {names}, {count} AS count,
            {continuation(self.entry.order, n, count, predecessors)} AS continuation,
            row_id, coalesce(old_count, 0) AS old_count, old_continuation
            FROM (
            SELECT {old} FROM {COUNTS[n].of(self.entry, "rowid, *")}
            WHERE {self._touched(n, "changes")}
            )
            RIGHT JOIN changes USING ({names})"""

    def write(self, n: int, level: str, /, is_sorted: bool = False, **tables: Any) -> None:
        # Updating the counts in place would have both their columns written anew.
        old_rows = f"""(
            SELECT row_id, {columns(key(n))}, old_count AS count, old_continuation AS continuation
            FROM {level}
            WHERE row_id IS NOT NULL
            )"""
        self._retirement.mark(n, old_rows, self._touched(n, old_rows), **tables)
        self.tally.forget(n, old_rows, **tables)
        self.tally.insert(n, f"(FROM {level} WHERE count > 0)", is_sorted=is_sorted, **tables)

    def finish(self) -> None:
        super().finish()
        self._retirement.sweep()

    def _touched(self, n: int, rows: str) -> str:
        return in_zones_of(n, rows) if self._is_small else "true"
