"""How an order's groups become its rows: in an empty corpus, or on top of stored counts."""

from abc import ABC, abstractmethod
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


class Merge(ABC):
    """The steps that counting takes for each order `n`: group, merge and write."""

    def __init__(self, session: Session, entry: Entry, is_weighted: bool = False) -> None:
        self.entry = entry
        # Whether each window has `copies`: how often to add it, or if negative to take it away.
        self.is_weighted = is_weighted
        self.tally = Tally(session, entry)

    @abstractmethod
    def grouped(self, n: int, above: str) -> str:
        """A query that groups `above`: the windows, or the merged rows of the order above."""

    def grouped_from_arrow(self, n: int, above: Any) -> tuple[str, Any]:
        """As `grouped`, for Arrow rows. Gives the query, and the rows to bind to it as `above`."""
        return self.grouped(n, "above"), above

    @abstractmethod
    def merged(self, n: int, grouped: str) -> str:
        """A query for the new `count` and `continuation` of each n-gram in the query `grouped`."""

    @abstractmethod
    def write(self, n: int, level: str, /, is_sorted: bool = False, **tables: Any) -> None:
        """Store the merged rows in the table `level`, which may be one of the Arrow `tables`."""

    def finish(self) -> None:
        """Bring the spectra up to date, once every order has been written."""
        self.tally.finish()


class Fresh(Merge):
    """Counts for a corpus that has none."""

    def grouped(self, n: int, above: str) -> str:
        if n < self.entry.order:
            return lower_order(n, above)
        return highest_order(n, above, "sum(copies)" if self.is_weighted else "count(*)")

    def grouped_from_arrow(self, n: int, above: Any) -> tuple[str, Any]:
        """A row that is known to be alone in its group skips the GROUP BY."""
        if not isinstance(above, pa.Table):
            return super().grouped_from_arrow(n, above)
        copies = "copies" if self.is_weighted else "1"
        count_and_predecessors = f"{copies}, 0" if n == self.entry.order else "count, 1"
        query = f"""{self.grouped(n, "(FROM above WHERE NOT alone)")}
            UNION ALL
            SELECT {columns(key(n))}, {count_and_predecessors}
            FROM above
            WHERE alone"""
        return query, with_alone(above, n)

    def merged(self, n: int, grouped: str) -> str:
        return with_continuation(self.entry.order, n, grouped)

    def write(self, n: int, level: str, /, is_sorted: bool = False, **tables: Any) -> None:
        self.tally.insert(n, level, is_sorted=is_sorted, **tables)


class Difference(Merge):
    """A change of `tokens` tokens to stored counts.

    Rows that appear or vanish change the continuation counts of the order below.
    """

    def __init__(self, session: Session, entry: Entry, tokens: int) -> None:
        super().__init__(session, entry, is_weighted=True)
        self._retirement = Retirement(session, entry)
        self._is_small = tokens < FEW_CONTEXTS

    def grouped(self, n: int, above: str) -> str:
        if n == self.entry.order:
            return highest_order(n, above, "sum(copies)")
        appeared = "sum((count > 0)::INTEGER - (row_id IS NOT NULL)::INTEGER)"
        return lower_order(n, above, "count - old_count", appeared)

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
        """A condition that lets a small change skip the stored rows that are far from `rows`."""
        return in_zones_of(n, rows) if self._is_small else "true"
