"""Run the passes on Apache Spark, a shard a task. Executors read and write the shards."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ngramdb.ingest.spark.session import spark_context
from ngramdb.models.parcel import Parcel
from ngramdb.pipelines.shard_passes import Pass, Shard
from ngramdb.runtime.calls import report

T = TypeVar("T")


@dataclass(frozen=True)
class Executors:
    """Runs a pass over shards on Spark, a task for each. Each task opens the `models`."""

    context: Any
    models: list[Parcel]

    def run(self, work: Pass[T], shards: Sequence[Shard]) -> list[T]:
        parcels = self.models
        for shard in shards:
            shard.rewriter.file.make_absolute()

        def task(shard: Shard) -> list[T]:
            models = [parcel.open() for parcel in parcels]
            models[0].threads = 1  # Spark gives a task one core.
            return work(models, [shard])

        report("Working on Spark")
        return list(self.context.parallelize(shards, len(shards)).flatMap(task).collect())


@contextmanager
def on_spark(master: str | None, models: list[Parcel]) -> Iterator[Executors]:
    """Spark's executors, for the length of the block."""
    with spark_context(master) as context:
        yield Executors(context, models)
