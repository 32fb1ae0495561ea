"""Deal windows out by the two words before the last, so that each share can be counted alone.

An n-gram and its lower orders down to the trigram have the same `w1` and `w2`. Counting one range
of those at a time bounds memory, keeps hash tables in the cache, and leaves the rows in the order
in which they are stored.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, as_numpy, offsets_of
from ngramdb.runtime.calls import report
from ngramdb.runtime.prefetch import prefetch
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import NONE, START, key
from ngramdb.store.tables import WORDS
from ngramdb.text.windows import Padded, Windows

# The most windows that a partition aims at. Larger ones are no faster; smaller ones compress worse.
PARTITION_ROWS = 2_000_000
# With more sentences than this, a sample gives the words' frequencies well enough.
SAMPLED_ABOVE_SENTENCES = 500_000

_BATCH_ROWS = 122_880
_BYTES_A_CELL = 80  # The memory to allow for each column of each window, while it is counted.
_TOKENS_AT_ONCE = 2**19
_SPILLED_ABOVE_BYTES = 2**25


class Partition(NamedTuple):
    """A share of the windows that can be counted alone."""

    windows: pa.RecordBatchReader
    is_overfull: bool  # A very frequent context can make one too large to hold in memory.


@contextmanager
def partitioned_windows(
    session: Session, entry: Entry, sentences: str, *, weighted: bool
) -> Iterator[list[Partition]]:
    """Each partition's windows, to be read one after another.

    `sentences` is a query for `ids` and, if `weighted`, the `copies` that the windows carry.
    """
    schema = pa.schema([(name, pa.int32()) for name in key(entry.order)])
    if weighted:
        schema = schema.append(pa.field("copies", pa.int64()))
    marked = entry.settings.marked
    [(rows, tokens)] = session.rows(
        f"SELECT count(*), coalesce(sum(len(ids)), 0) FROM ({sentences})"
    )
    size = min(PARTITION_ROWS, session.memory // (_BYTES_A_CELL * (len(schema) + 1)))
    # Bigrams are never stored a partition at a time, so they need no dealing.
    is_large = tokens + rows > size and entry.order > 2
    dealer = _Dealer(session, entry, sentences, rows, tokens, size) if is_large else None

    def blocks(parts: Iterable[pa.Table]) -> Iterator[tuple[int, Windows, list[Ints], Ints]]:
        """Yield the sentences done, windows and copies by partition, and where each one begins."""
        done = 0
        for part in parts:
            ids = as_numpy(pc.list_flatten(part["ids"]))
            offsets = offsets_of(as_numpy(pc.list_value_length(part["ids"])))
            laid = Padded.of(ids, offsets, entry.order, start=marked, end=marked)
            for places in laid.places(with_start=True):
                partition = dealer(laid, places) if dealer else np.zeros(len(places), np.uint8)
                order = np.argsort(partition, kind="stable")
                bounds = np.searchsorted(partition[order], np.arange(int(partition.max()) + 2))
                copies = []
                if weighted:
                    of_sentences = as_numpy(part["copies"]).astype(np.int64)
                    copies = [of_sentences[laid.sentence_of(places)][order]]
                yield done, laid.windows(places[order]), copies, bounds
            done += part.num_rows

    # For each partition, the position in the file and the number of rows of each of its pieces.
    pieces: dict[int, list[tuple[int, int]]] = defaultdict(list)
    spill_folder = str(session.file.spill_folder)
    with tempfile.SpooledTemporaryFile(_SPILLED_ABOVE_BYTES, dir=spill_folder) as spill:
        parts = session.stream(sentences, rows=max(1, _TOKENS_AT_ONCE * rows // max(tokens, 1)))
        with closing(prefetch(blocks(parts), 2, join=True)) as laid_out:
            for done, windows, copies, bounds in laid_out:
                report("Preparing to count", done / rows)
                _write(spill, [*windows.columns().values(), *copies], bounds, pieces)
        yield [
            Partition(
                pa.RecordBatchReader.from_batches(schema, _read(spill, located, schema)),
                sum(rows for _, rows in located) > 2 * size,
            )
            for _, located in sorted(pieces.items())
        ]


class _Dealer:
    """Estimates a window's rank in the order of `w1` and `w2`, from the words' frequencies."""

    def __init__(
        self, session: Session, entry: Entry, sentences: str, rows: int, tokens: int, size: int
    ) -> None:
        sample = "USING SAMPLE 15% (system, 1)" if rows > SAMPLED_ABOVE_SENTENCES else ""
        ids, counts = session.arrays(
            f"""SELECT id, count(*)
            FROM (SELECT unnest(ids) AS id FROM (FROM ({sentences}) {sample}))
            GROUP BY id"""
        )
        last = session.value(f"SELECT max(id) FROM {WORDS.of(entry)}")
        uses = np.bincount(ids, counts * (tokens / max(counts.sum(), 1)), last + 1)
        uses[[NONE, START]] = rows
        before = np.cumsum(uses) - uses
        # Where the windows with each word as w1 begin, and how far they reach, in partitions.
        self._first = (before / size).astype(np.float32)
        self._width = (uses / size).astype(np.float32)
        # How far into that reach the windows with each word as w2 begin, from 0 to 1.
        self._share = (before / uses.sum()).astype(np.float32)
        self._number_type = np.min_scalar_type(int(uses.sum() / size) + 2)

    def __call__(self, laid: Padded, places: Ints) -> Ints:
        """The number of the partition for the window that ends at each place."""
        w1, w2 = laid.flat.take(places - 1), laid.flat.take(places - 2)
        rank = self._first.take(w1) + self._width.take(w1) * self._share.take(w2)
        partition: Ints = rank.astype(self._number_type)
        return partition


def _write(
    spill: IO[bytes], block: list[Ints], bounds: Ints, pieces: dict[int, list[tuple[int, int]]]
) -> None:
    for partition in np.flatnonzero(np.diff(bounds)):
        first, last = bounds[partition : partition + 2]
        pieces[int(partition)].append((spill.tell(), int(last - first)))
        for column in block:
            spill.write(column[first:last].data)


def _read(
    spill: IO[bytes], located: list[tuple[int, int]], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    for position, rows in located:
        spill.seek(position)
        block = [
            np.frombuffer(spill.read(rows * kind.byte_width), f"i{kind.byte_width}")
            for kind in schema.types
        ]
        for first in range(0, rows, _BATCH_ROWS):
            batch = [column[first : first + _BATCH_ROWS] for column in block]
            yield pa.record_batch(batch, schema=schema)
