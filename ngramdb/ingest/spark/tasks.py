"""What a Spark executor does with its share of the rows: group, prune, write and pass on."""

import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from ngramdb.ingest.counting.grouping import (
    dropped_by_context,
    highest_order,
    lower_order,
    shared_order,
)
from ngramdb.ingest.counting.tally import with_continuation
from ngramdb.runtime.arrays import Ints, as_numpy
from ngramdb.store.layout import FIRST_WORD, key, storage_order, unpadded

Dealt = tuple[int, dict[str, Ints]]  # A task's number, and columns for it.

_TASK_MEMORY = "1GB"  # DuckDB spills beyond it.
_ROWS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Stage:
    """Some orders, from the highest down, whose rows are dealt so that no context is parted."""

    orders: range
    thresholds: list[int]
    parts: int
    folder: Path

    @classmethod
    def all(cls, thresholds: list[int], parts: int, folder: Path) -> list["Stage"]:
        """A job's stages in turn: the trigrams and above, the bigrams, and the unigrams."""
        order = len(thresholds)
        spans = (range(order, 2, -1), range(min(order, 2), 1, -1), range(1, 0, -1))
        return [cls(orders, thresholds, parts, folder) for orders in spans if orders]

    def dealt(self, rows: Mapping[str, Ints]) -> Iterator[Dealt]:
        """The rows, shared out among the stage's tasks so that each context is whole in one."""
        first, *others = (rows[name] for name in storage_order(self.orders[-1]))
        part = sum((each >> 1 for each in others), first >> 2) % self.parts
        order = np.argsort(part.astype(np.min_scalar_type(self.parts)), kind="stable")
        for task, places in enumerate(np.split(order, np.bincount(part).cumsum()[:-1])):
            if len(places):
                yield task, {name: each.take(places) for name, each in rows.items()}

    def run(self, following: "Stage | None", task: int, blocks: Iterable[Dealt]) -> Iterator[Dealt]:
        """Write this stage's orders, and give its shares of the next."""
        top, order = self.orders[0], len(self.thresholds)
        names = key(top)
        if top < order:  # The rows are the groups of the stage before.
            names = [*names, "count", "predecessors"]
        schema = pa.schema([(name, pa.int64()) for name in names])
        batches = (pa.record_batch(block, schema) for _, block in blocks)
        with task_database() as database:
            database.register("given", pa.RecordBatchReader.from_batches(schema, batches))
            grouped = (highest_order if top == order else shared_order)(top, "given")
            for n in self.orders:
                level = with_continuation(order, n, grouped)
                database.execute(f"CREATE OR REPLACE TABLE level AS {level}")
                for name, query in _results(n, self.thresholds[n - 1]).items():
                    write_result(database.sql(query), self.folder / f"{name}_{n}", task)
                grouped = lower_order(n - 1, "level")
            if following:
                for batch in database.sql(grouped).to_arrow_reader(_ROWS_AT_ONCE):
                    yield from following.dealt({w: as_numpy(batch[w]) for w in batch.column_names})


def _results(n: int, threshold: int) -> dict[str, str]:
    """The rows that stay, and what the formulas need of the others."""
    stays = f"(count > {threshold} OR {n} = 1 AND w0 < {FIRST_WORD})"
    kept, dropped = (f"FROM level WHERE {unpadded(n)} AND {no}{stays}" for no in ("", "NOT "))
    if not threshold:
        return {"counts": kept}
    return {
        "counts": kept,
        "dropped": dropped_by_context(n, kept, dropped),
        "spectrum": f"SELECT count, continuation, count(*) AS types {dropped} GROUP BY ALL",
    }


@contextmanager
def task_database() -> Iterator[duckdb.DuckDBPyConnection]:
    """Spark gives a task one core."""
    with tempfile.TemporaryDirectory() as spill:
        config = {"threads": "1", "memory_limit": _TASK_MEMORY, "temp_directory": spill}
        with closing(duckdb.connect(config={**config})) as database:
            yield database


def write_result(rows: duckdb.DuckDBPyRelation, folder: Path, task: int) -> None:
    """A task that Spark runs twice leaves one whole file."""
    folder.mkdir(exist_ok=True)
    rows.write_parquet(str(draft := folder / uuid.uuid4().hex), compression="lz4")
    os.replace(draft, folder / f"{task}.parquet")


def read_results(folder: Path) -> pa.RecordBatchReader:
    """The rows that all the tasks wrote to a folder."""
    import pyarrow.parquet as pq

    def batches() -> Iterator[pa.RecordBatch]:
        for path in paths:
            with pq.ParquetFile(path) as file:
                yield from file.iter_batches()

    paths = sorted(folder.glob("*.parquet"))
    return pa.RecordBatchReader.from_batches(pq.read_schema(paths[0]), batches())
