"""Count sentences in stages: deal their windows, group them, merge with what is stored, write.

Orders go from the highest down, each grouped from the one above. Those above the bigrams are done
a partition at a time. A bigram can have windows in several partitions, so its shares are summed.
"""

from collections.abc import Iterator
from contextlib import closing

import pyarrow as pa

from ngramdb.ingest.counting.grouping import shared_order
from ngramdb.ingest.counting.merging import Difference, Fresh, Merge
from ngramdb.ingest.counting.partitions import Partition, partitioned_windows
from ngramdb.runtime.arrays import sorted_by
from ngramdb.runtime.calls import report
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns, key, storage_order
from ngramdb.store.tables import COUNTS, SENTENCES, SPECTRA

# A change of up to this many tokens is merged into the stored counts, however small the corpus.
SMALL_CHANGE_TOKENS = 100_000


def count_afresh(session: Session, entry: Entry) -> None:
    """Replace the corpus's counts and spectra with those of its stored sentences."""
    for table in (SPECTRA, *COUNTS.values()):
        table.clear(session, entry)
    _count(session, Fresh(session, entry), f"SELECT ids FROM {SENTENCES.of(entry)}")


def count_weighted(session: Session, entry: Entry, sentences: str) -> None:
    """Give an empty corpus the counts of `sentences`, a query for `ids` and their `copies`."""
    _count(session, Fresh(session, entry, is_weighted=True), sentences)


def count_difference(session: Session, entry: Entry, sentences: str, tokens: int) -> None:
    """`sentences` is a query for `ids`, and the `copies` to add, or if negative to take away.

    The old rows are read on a second cursor, so this transaction must not have changed them.
    """
    _count(session, Difference(session, entry, tokens), sentences)


def difference_is_cheaper(entry: Entry, changed_tokens: int) -> bool:
    """Whether `count_difference` would take a change of this size sooner than `count_afresh`."""
    return bool(entry.tokens) and changed_tokens <= max(entry.tokens // 4, SMALL_CHANGE_TOKENS)


def _count(session: Session, merge: Merge, sentences: str) -> None:
    """One thread groups while another writes, since neither keeps every core busy."""
    short = min(merge.entry.order, 2)  # The highest order that is summed across partitions.
    zeros = columns(f"0 AS {w}" for w in key(short))
    session.temporary(
        "shares", f"SELECT {zeros}, 0::BIGINT AS count, count AS predecessors LIMIT 0"
    )
    with (
        partitioned_windows(
            session, merge.entry, sentences, weighted=merge.is_weighted
        ) as partitions,
        session.aside() as aside,
        closing(prefetch(_levels(aside, merge, partitions, short), 3, join=True)) as levels,
    ):
        for n, level in levels:
            if n > short:
                merge.write(n, "level", is_sorted=True, level=level)
            else:
                session.run("INSERT INTO shares FROM level", level=level)

    grouped = shared_order(short, "shares")
    for n in range(short, 0, -1):
        merge.write(n, session.temporary(f"level_{n}", merge.merged(n, grouped)))
        grouped = merge.grouped(n - 1, f"level_{n}")
    merge.finish()


def _levels(
    session: Session, merge: Merge, partitions: list[Partition], short: int
) -> Iterator[tuple[int, pa.Table]]:
    """Each partition's longer orders as they are to be stored, and then its shares.

    They pass as Arrow tables, since DuckDB frees no temporary table until the commit.
    """
    for index, partition in enumerate(partitions):
        report("Counting", index / len(partitions))
        above = partition.windows if partition.is_overfull else partition.windows.read_all()
        for n in range(merge.entry.order, short, -1):
            grouped, above = merge.grouped_from_arrow(n, above)
            above = session.table(merge.merged(n, grouped), above=above)
            above = sorted_by(above, storage_order(n))
            yield n, above
        grouped = merge.grouped(short, "above")
        if isinstance(above, pa.Table):
            yield short, session.table(grouped, above=above)
        else:  # Below order 3, one partition has all the windows.
            yield from ((short, part) for part in session.stream(grouped, above=above))
