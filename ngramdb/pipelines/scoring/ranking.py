"""Rank all the input's records by their scores, and tell which part of the ranking each is in."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from ngramdb.models.documents import Totals
from ngramdb.pipelines.findings import SavedFindings
from ngramdb.pipelines.jobs import Rank
from ngramdb.runtime.arrays import Floats, Ints
from ngramdb.runtime.calls import check, interruptible
from ngramdb.runtime.query_progress import track_query_progress
from ngramdb.store.connection.opening import LEAST_MEMORY

_RANKS = pa.schema({"nats": pa.float64(), "shard": pa.int64(), "row": pa.int64()})
_RANK = np.dtype([("nats", np.float64), ("shard", np.int64), ("row", np.int64)])


def totals_in(findings: pa.RecordBatch) -> Totals:
    """The scores that a block's `findings` hold."""
    return Totals(*(column.to_numpy() for column in findings.columns))


def cuts(saved: SavedFindings, shards: int, places: Callable[[int], list[int]]) -> list[Rank]:
    """The first record of each part but the first. DuckDB sorts them in bounded memory.

    Given the number of records in all the `shards`, `places` says how many come before each cut.
    """

    def ranks() -> Iterator[pa.RecordBatch]:
        for shard in range(shards):
            for first, findings in saved.of(shard):
                totals = totals_in(findings)
                rows = np.flatnonzero(totals.tokens > 0)
                yield pa.record_batch(
                    [totals.nats[rows], np.full(len(rows), shard), first + rows], _RANKS
                )

    wanted = np.array(places(sum(map(len, ranks()))), np.int64)
    config: dict[str, Any] = {
        "memory_limit": f"{LEAST_MEMORY // 2}B",
        "threads": 2,
        "temp_directory": str(saved.folder / "sort"),
    }
    found: list[Rank] = []
    with duckdb.connect(config=config) as connection, interruptible(connection):
        track_query_progress(connection, False)
        connection.register("ranks", pa.RecordBatchReader.from_batches(_RANKS, ranks()))
        done = 0
        for batch in connection.sql("FROM ranks ORDER BY ALL").to_arrow_reader(2**16):
            check()
            here = wanted[(wanted >= done) & (wanted < done + len(batch))] - done
            found += zip(*batch.take(here).to_pydict().values(), strict=True)
            done += len(batch)
    return found


def parts_of(nats: Floats, shard: int, first: int, cuts: Sequence[Rank]) -> Ints:
    """For each of a shard's rows from the `first` on, how many of the cuts it is at or past."""
    listed = np.array(list(map(tuple, cuts)), _RANK)
    parts = listed["nats"].searchsorted(nats)
    tied = np.flatnonzero(listed["nats"].searchsorted(nats, "right") > parts)
    ranks = np.zeros(len(tied), _RANK)
    ranks["nats"], ranks["shard"], ranks["row"] = nats[tied], shard, first + tied
    parts[tied] = listed.searchsorted(ranks, "right")
    return parts
