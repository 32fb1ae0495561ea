"""Run the passes on Apache Spark, a shard a task. Executors read and write the shards."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ngramdb.ingest.spark.session import spark_context
from ngramdb.pipelines.shard_passes import Pass, Shard
from ngramdb.runtime.calls import report

T = TypeVar("T")


@dataclass(frozen=True)
class Executors:
    """Runs a pass over shards on Spark, a task for each."""

    context: Any

    def run(self, work: Pass[T], shards: Sequence[Shard]) -> list[T]:
        for shard in shards:
            shard.rewriter.file.make_absolute()

        def task(shard: Shard) -> list[T]:
            return work([shard], 1)  # Spark gives a task one core.

        report("Working on Spark")
        return list(self.context.parallelize(shards, len(shards)).flatMap(task).collect())


@contextmanager
def on_spark(master: str | None) -> Iterator[Executors]:
    """Spark's executors, for the length of the block."""
    with spark_context(master) as context:
        yield Executors(context)
