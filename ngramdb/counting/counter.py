"""Count a corpus's sentences afresh, or apply the difference that some of them make."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa

from ngramdb.arrays import sorted_by
from ngramdb.counting.grouping import highest_order, lower_order
from ngramdb.counting.partitions import Partition, partitioned_windows
from ngramdb.counting.singletons import with_alone
from ngramdb.counting.tally import Tally, continuation
from ngramdb.limits import MAX_ORDER
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import columns, counts_table, key, storage_order
from ngramdb.store.sql import union_all
from ngramdb.store.store import Store
from ngramdb.threads.prefetch import prefetch

_SPANNING = 2  # Up to this order, one n-gram can have windows in several partitions.
_FEW = 100_000  # Tokens or rows, too few to call for a recount of even a small corpus.
_RETIRING_BYTES = 8  # Of memory, for every row of the corpus, while scattered ones are marked.


def count_afresh(store: Store, entry: Entry) -> None:
    for table in ["_spectra", *(counts_table(n) for n in range(1, MAX_ORDER + 1))]:
        store.run(f"DELETE FROM {table} WHERE corpus = {entry.id}")
    _Afresh(store, entry).count(f"SELECT ids FROM _sentences WHERE corpus = {entry.id}")


def count_difference(store: Store, entry: Entry, sentences: str) -> None:
    """`sentences` is a query for `ids`, with a `sign` of 1 to add them or -1 to take them away.

    The old rows are read on a second connection, so this transaction must not have changed them.
    """
    _Difference(store, entry).count(sentences)


def difference_is_cheaper(store: Store, entry: Entry, changed_tokens: int) -> bool:
    """Not if the change is large, or if retired rows are due to be cleared away."""
    ours = f"corpus = {entry.id}"
    rows = store.value(f"SELECT sum(types) FROM _spectra WHERE {ours}") or 0
    retired = union_all(
        f"SELECT 1 FROM {counts_table(n)} WHERE {ours} AND retired"
        for n in range(1, entry.order + 1)
    )
    return bool(
        entry.tokens
        and changed_tokens <= max(entry.tokens // 4, _FEW)
        and _RETIRING_BYTES * rows < 0.4 * store.instance.memory
        and store.value(f"SELECT count(*) FROM (\n{retired}\n)") <= max(rows // 3, _FEW)
    )


class _Afresh:
    """From the highest order down: a partition at a time, then the orders that span them."""

    signed = False

    def __init__(self, store: Store, entry: Entry) -> None:
        self.store = store
        self.entry = entry
        self.tally = Tally(store, entry)

    def count(self, sentences: str) -> None:
        store, entry = self.store, self.entry
        with partitioned_windows(store, entry, sentences, signed=self.signed) as partitions:
            spanning = _SPANNING if len(partitions) > 1 else 0
            if spanning:
                names = f"{columns(key(spanning))}, count, count AS predecessors"
                store.temporary("parts", f"SELECT {names} FROM {counts_table(spanning)} LIMIT 0")
            self.count_partitions(partitions, spanning)
        grouped = lower_order(_SPANNING, "parts", distinct="sum(predecessors)")
        for n in range(spanning, 0, -1):
            level = store.temporary(f"level_{n}", self.level(n, grouped))
            self.write(n, level)
            grouped = self.below(n, level)
        self.tally.finish()

    def count_partitions(self, partitions: list[Partition], spanning: int) -> None:
        """Store the orders above `spanning`, and put that one's shares into `parts`.

        One thread groups while another stores, since neither keeps every core busy. The levels
        pass as Arrow tables: DuckDB frees no temporary table until the commit.
        """

        def levels() -> Iterator[tuple[int, int, pa.Table]]:
            for index, partition in enumerate(partitions):
                above = partition.windows if partition.is_overfull else partition.windows.read_all()
                for n in range(self.entry.order, max(spanning - 1, 0), -1):
                    is_held = isinstance(above, pa.Table)
                    is_sieved = is_held and n > _SPANNING and not self.signed
                    grouped = self.sieved(n) if is_sieved else self.grouped(n, "above")
                    query = grouped if n == spanning else self.level(n, grouped)
                    above = with_alone(above, n) if is_sieved else above
                    above = self.store.table(query, aside=True, above=above)
                    if n > _SPANNING:
                        above = sorted_by(above, storage_order(n))
                    yield index, n, above

        with closing(prefetch(levels(), 3, join=True)) as grouped:
            for index, n, level in grouped:
                self.store.report("Counting", index / len(partitions))
                if n == spanning:
                    self.store.run("INSERT INTO parts FROM level", level=level)
                else:
                    self.write(n, "level", level=level)

    def grouped(self, n: int, above: str) -> str:
        if n < self.entry.order:
            return self.below(n + 1, above)
        return highest_order(n, above, "sum(sign)" if self.signed else "count(*)")

    def sieved(self, n: int) -> str:
        own = "1, 0" if n == self.entry.order else "count, 1"
        return f"""{self.grouped(n, "(FROM above WHERE NOT alone)")}
            UNION ALL
            SELECT {columns(key(n))}, {own} FROM above WHERE alone"""

    def below(self, n: int, level: str) -> str:
        return lower_order(n - 1, level)

    def level(self, n: int, grouped: str) -> str:
        return f"""SELECT {columns(key(n))}, count,
            {continuation(self.entry, n, "count", "predecessors")} AS continuation
            FROM (\n{grouped}\n)"""

    def write(self, n: int, level: str, /, **tables: Any) -> None:
        self.tally.insert(n, level, is_sorted=n > _SPANNING, **tables)


class _Difference(_Afresh):
    """Rows that appear or vanish change the continuation counts of the order below."""

    signed = True

    def below(self, n: int, level: str) -> str:
        appeared = "sum((count > 0)::INTEGER - (row_id IS NOT NULL)::INTEGER)"
        return lower_order(n - 1, level, "count - old_count", appeared)

    def level(self, n: int, grouped: str) -> str:
        names = columns(key(n))
        count = "coalesce(old_count, 0) + changes.count"
        predecessors = "coalesce(old_continuation, 0) + changes.predecessors"
        return f"""SELECT {names}, {count} AS count,
            {continuation(self.entry, n, count, predecessors)} AS continuation,
            row_id, coalesce(old_count, 0) AS old_count, old_continuation
            FROM (
            SELECT rowid AS row_id, {names}, count AS old_count, continuation AS old_continuation
            FROM {counts_table(n)}
            WHERE corpus = {self.entry.id} AND NOT retired
            )
            RIGHT JOIN (
            FROM (\n{grouped}\n)
            WHERE count <> 0 OR predecessors <> 0
            ) changes USING ({names})"""

    def write(self, n: int, level: str, /, **tables: Any) -> None:
        # Updating the counts in place would have both their columns written anew.
        old_rows = f"""(
            SELECT row_id, {columns(key(n))}, old_count AS count, old_continuation AS continuation
            FROM {level}
            WHERE row_id IS NOT NULL
            )"""
        self.tally.retire(n, old_rows, **tables)
        super().write(n, f"(FROM {level} WHERE count > 0)", **tables)
