"""Scores that wait on disk until all the input has been read, and the cuts among them."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from ngramdb.models.documents import Totals
from ngramdb.pipelines.tasks import Rank, Task
from ngramdb.runtime.calls import check, interruptible
from ngramdb.store.connection.opening import LEAST_MEMORY

_SCORES = pa.schema({"log10": pa.float64(), "tokens": pa.int64(), "oov": pa.int64()})
_RANKS = pa.schema({"nats": pa.float64(), "shard": pa.int64(), "row": pa.int64()})


def save(folder: Path, shard: int, blocks: Iterable[Totals]) -> None:
    """Keep a shard's scores. A task that Spark runs twice, or kills, cuts no finished file."""
    draft = folder / uuid.uuid4().hex
    with pa.OSFile(str(draft), "wb") as file, pa.ipc.new_stream(file, _SCORES) as writer:
        for totals in blocks:
            writer.write_batch(pa.record_batch(list(totals), _SCORES))
    os.replace(draft, folder / str(shard))


def saved(folder: Path, shard: int) -> Iterator[tuple[int, Totals]]:
    """Each block's scores, with the number of rows before it."""
    with pa.OSFile(str(folder / str(shard))) as file:
        first = 0
        for batch in pa.ipc.open_stream(file):
            yield first, Totals(*(each.to_numpy() for each in batch.columns))
            first += len(batch)


def cuts(folder: Path, shards: Sequence[int], task: Task) -> list[Rank]:
    """The first record of each part but the first. DuckDB sorts them in bounded memory."""

    def ranks() -> Iterator[pa.RecordBatch]:
        for shard in shards:
            for first, totals in saved(folder, shard):
                rows = np.flatnonzero(totals.tokens > 0)
                yield pa.record_batch(
                    [totals.nats[rows], np.full(len(rows), shard), first + rows], _RANKS
                )

    wanted = np.array(task.cuts(sum(map(len, ranks()))), np.int64)
    config: dict[str, Any] = {
        "memory_limit": f"{LEAST_MEMORY // 2}B",
        "threads": 2,
        "temp_directory": str(folder / "sort"),
    }
    found: list[Rank] = []
    with duckdb.connect(config=config) as connection, interruptible(connection):
        connection.execute("SET enable_progress_bar = false")
        connection.register("ranks", pa.RecordBatchReader.from_batches(_RANKS, ranks()))
        done = 0
        for batch in connection.sql("FROM ranks ORDER BY ALL").to_arrow_reader(2**16):
            check()
            here = wanted[(wanted >= done) & (wanted < done + len(batch))] - done
            found += zip(*batch.take(here).to_pydict().values(), strict=True)
            done += len(batch)
    return found
