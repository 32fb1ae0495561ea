"""Deal windows out by the word before the last, so that each share can be counted alone.

An n-gram and all its lower orders above the first have the same `w1`. Counting one range of `w1`
at a time bounds memory, and leaves the rows in the order in which they are stored.
"""

import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.counting.windows import Windows
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import key
from ngramdb.store.store import Store
from ngramdb.text.arrays import Ints, as_numpy, offsets_of

_MOST_ROWS = 4_000_000  # Larger shares are no faster.
_BATCH_ROWS = 122_880


def partitioned_windows(
    store: Store, entry: Entry, sentences: str, *, signed: bool
) -> Iterator[tuple[float, pa.RecordBatchReader]]:
    """Each partition's windows, with the share of the work that comes before it.

    `sentences` is a query for `ids` and, if `signed`, a `sign` of 1 or -1 that the windows carry.
    """
    names = key(entry.order) + ["sign"] * signed
    [(rows, tokens)] = store.rows(f"SELECT count(*), sum(len(ids)) FROM ({sentences})")
    if not rows:
        return
    size = min(_MOST_ROWS, store.instance.memory // (80 * (len(names) + 3)))
    cuts = _cuts(store, sentences, size) if tokens + rows > size and entry.order > 1 else [0]
    # Indexed by w1; ids past the last cut are clipped to it.
    partition_of = np.searchsorted(cuts, np.arange(cuts[-1] + 1), "right") - 1
    partition_of = partition_of.astype(np.min_scalar_type(len(cuts)))
    pieces: list[list[tuple[int, int]]] = [[] for _ in cuts]

    with tempfile.SpooledTemporaryFile(2**25, dir=str(store.instance.spill_folder)) as spill:
        done, marked = 0, entry.settings.marked
        for part in store.stream(sentences, rows=max(1, 2**20 * rows // tokens)):
            store.report("Preparing to count", done / rows)
            done += part.num_rows
            ids = as_numpy(pc.list_flatten(part["ids"]))
            offsets = offsets_of(as_numpy(pc.list_value_length(part["ids"])))
            windows = Windows.of(ids, offsets, entry.order, start=marked, end=marked)
            for places in windows.places(with_start=True):
                partition = partition_of.take(windows.flat[places - 1], mode="clip")
                order = np.argsort(partition, kind="stable")
                block = list(windows.columns(places[order]).values())
                if signed:
                    block.append(as_numpy(part["sign"])[windows.sentence_of(places)][order])
                _write(spill, block, offsets_of(np.bincount(partition)), pieces)

        schema = pa.schema([(name, pa.int32()) for name in names])
        for index, located in enumerate(pieces):
            if located:
                batches = _read(spill, located, schema)
                yield index / len(pieces), pa.RecordBatchReader.from_batches(schema, batches)


def _cuts(store: Store, sentences: str, size: int) -> list[int]:
    """The first `w1` of each partition. A frequent word may overfill its own."""
    rows = store.rows(
        f"""WITH uses AS (
        SELECT id, count(*) AS uses FROM (SELECT unnest(ids) AS id FROM ({sentences})) GROUP BY id
        ),
        running AS (
        SELECT id, 2 * (SELECT count(*) FROM ({sentences})) + sum(uses) OVER (ORDER BY id) AS uses
        FROM uses
        )
        SELECT min(id) AS first FROM running GROUP BY uses // {size} HAVING min(uses) >= {size}
        ORDER BY first"""
    )
    return [0, *(first for (first,) in rows)]


def _write(
    spill: IO[bytes], block: list[Ints], bounds: Ints, pieces: list[list[tuple[int, int]]]
) -> None:
    for partition in np.flatnonzero(np.diff(bounds)):
        first, last = bounds[partition : partition + 2]
        pieces[partition].append((spill.tell(), int(last - first)))
        for column in block:
            spill.write(column[first:last].data)


def _read(
    spill: IO[bytes], located: list[tuple[int, int]], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    for position, rows in located:
        spill.seek(position)
        block = np.frombuffer(spill.read(4 * rows * len(schema)), np.int32).reshape(-1, rows)
        for first in range(0, rows, _BATCH_ROWS):
            yield pa.record_batch(list(block[:, first : first + _BATCH_ROWS]), schema=schema)
