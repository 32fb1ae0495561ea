"""Count a corpus's sentences afresh, or apply the difference that some of them make."""

from typing import Any

from ngramdb.counting.grouping import highest_order, lower_order
from ngramdb.counting.partitions import partitioned_windows
from ngramdb.counting.tally import Tally, continuation
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import columns, counts_table, key
from ngramdb.store.store import Store
from ngramdb.text.limits import MAX_ORDER


def count_afresh(store: Store, entry: Entry) -> None:
    for table in ["_spectra", *(counts_table(n) for n in range(1, MAX_ORDER + 1))]:
        store.run(f"DELETE FROM {table} WHERE corpus = {entry.id}")
    _Afresh(store, entry).count(f"SELECT ids FROM _sentences WHERE corpus = {entry.id}")


def count_difference(store: Store, entry: Entry, sentences: str) -> None:
    """`sentences` is a query for `ids`, with a `sign` of 1 to add them or -1 to take them away."""
    _Difference(store, entry).count(sentences)


def difference_is_cheaper(store: Store, entry: Entry, changed_tokens: int) -> bool:
    # Scattered deletes hold about 8 bytes for every row of the corpus, and cannot spill.
    rows = store.value(f"SELECT sum(types) FROM _spectra WHERE corpus = {entry.id}") or 0
    small = changed_tokens <= max(entry.tokens // 4, 100_000)
    return bool(entry.tokens and small and 8 * rows < store.instance.memory // 2)


class _Afresh:
    """Works from the highest order down, a partition at a time; unigrams span the partitions."""

    signed = False

    def __init__(self, store: Store, entry: Entry) -> None:
        self.store = store
        self.entry = entry
        self.tally = Tally(store, entry)

    def count(self, sentences: str) -> None:
        store, order = self.store, self.entry.order
        store.temporary(
            "unigram_parts", "SELECT w0, count, count AS predecessors FROM _counts_1 LIMIT 0"
        )
        for share, windows in partitioned_windows(store, self.entry, sentences, signed=self.signed):
            store.report("Counting", share)
            grouped = highest_order(order, "windows", "sum(sign)" if self.signed else "count(*)")
            tables = {"windows": windows}
            for n in range(order, 1, -1):
                grouped, tables = self.apply(n, grouped, tables), {}
            store.run(f"INSERT INTO unigram_parts\n{grouped}", **tables)
        self.apply(1, lower_order(1, "unigram_parts", distinct="sum(predecessors)"), {})
        self.tally.finish()

    def apply(self, n: int, grouped: str, tables: dict[str, Any]) -> str:
        """Store one order, and give the query for the order below."""
        level = self.store.temporary(
            f"level_{n % 2}",
            f"""SELECT {columns(key(n))}, count,
            {continuation(self.entry, n, "count", "predecessors")} AS continuation
            FROM (\n{grouped}\n)""",
            **tables,
        )
        self.tally.insert(n, level)
        return lower_order(n - 1, level)


class _Difference(_Afresh):
    """Rows that appear or vanish change the continuation counts of the order below."""

    signed = True

    def apply(self, n: int, grouped: str, tables: dict[str, Any]) -> str:
        store, names = self.store, columns(key(n))
        store.temporary(
            "changes", f"FROM (\n{grouped}\n)\nWHERE count <> 0 OR predecessors <> 0", **tables
        )
        store.temporary(
            "old_rows",
            f"""SELECT rowid AS row_id, {names}, count, continuation
            FROM {counts_table(n)}
            SEMI JOIN changes USING ({names})
            WHERE corpus = {self.entry.id}""",
        )
        count = "coalesce(old_rows.count, 0) + changes.count"
        predecessors = "coalesce(old_rows.continuation, 0) + changes.predecessors"
        level = store.temporary(
            f"level_{n % 2}",
            f"""SELECT {names}, {count} AS count,
            {continuation(self.entry, n, count, predecessors)} AS continuation,
            changes.count AS added,
            ({count} > 0)::INTEGER - (row_id IS NOT NULL)::INTEGER AS appeared
            FROM changes
            LEFT JOIN old_rows USING ({names})""",
        )
        # Deleting and appending takes half the time of UPDATE, and less space.
        self.tally.delete(n, "old_rows")
        self.tally.insert(n, f"(FROM {level} WHERE count > 0)")
        return lower_order(n - 1, level, "added", "sum(appeared)")
