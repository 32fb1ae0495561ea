"""Tokenise and count on Apache Spark, leaving Parquet counts in a folder.

Executors run ngramdb's own readers and tokenizers, and Spark SQL runs the GROUP BYs of
`grouping`. No counts pass through the driver.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import strings
from ngramdb.counting.grouping import highest_order, lower_order
from ngramdb.counting.spark_session import spark_session
from ngramdb.counting.windows import Padded
from ngramdb.files.reading import File
from ngramdb.inputs import Input
from ngramdb.readers.registry import PLAIN_TEXT, reader_for
from ngramdb.readers.skipping import Skipped
from ngramdb.store.layout import UNKNOWN, columns, key
from ngramdb.tokenizers.markers import escape, respell
from ngramdb.tokenizers.sentences import SentenceReader
from ngramdb.tokenizers.settings import FILE_RESERVED, Settings
from ngramdb.tokenizers.tokenizer import UNKNOWN_TOKEN

SPLIT_BYTES = 32 * 2**20
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Job:
    settings: Settings
    files: list[File]
    vocabulary: list[str] | None
    thresholds: list[int]


def count(job: Job, master: str | None, work: Path) -> tuple[int, int]:
    """Write the counts under `work/counts`. Gives the documents read and the highest order."""
    order = job.settings.order
    pieces = [piece for file in job.files for piece in _pieces(file, job.settings)]
    with spark_session(master, work) as spark:
        from pyspark.accumulators import AddingAccumulatorParam

        documents = spark.sparkContext.accumulator(0)
        skipped = spark.sparkContext.accumulator(Skipped(), AddingAccumulatorParam(Skipped()))

        def windows(tasks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            files = [pieces[index] for task in tasks for index in task["id"].to_pylist()]
            yield from _windows(job, files, documents, skipped)

        tasks = spark.range(len(pieces), numPartitions=_partitions(pieces, spark))
        tasks.mapInArrow(windows, columns(f"{w} string" for w in key(order))).createTempView(
            "windows"
        )
        query, longest = highest_order(order, "windows"), 0
        for n in range(order, 0, -1):
            # Each order is written whole, padding included, for the next to be grouped from.
            spark.sql(query).write.parquet(f"{work.as_uri()}/levels/{n}")
            spark.read.parquet(f"{work.as_uri()}/levels/{n}").createTempView(f"level_{n}")
            kept = spark.sql(_kept(n, job.thresholds[n - 1]))
            if n == 1 and job.vocabulary and not job.thresholds[0]:
                unused = [(word, 0) for word in _listed(job).to_pylist()]
                kept = kept.union(spark.createDataFrame(unused, kept.schema))
            kept.write.parquet(f"{work.as_uri()}/counts/{n}")
            longest = longest or n * (not kept.filter("count > 0").isEmpty())
            query = lower_order(n - 1, f"level_{n}")
        skipped.value.report()
        return documents.value, longest


def _kept(n: int, threshold: int) -> str:
    reserved = columns(f"'{word}'" for word in (*FILE_RESERVED[:2], UNKNOWN_TOKEN))
    return f"""SELECT concat_ws(' ', {columns(reversed(key(n)))}) AS ngram, count
        FROM level_{n}
        WHERE w{n - 1} <> '' AND (count > {threshold} OR ({n} = 1 AND w0 IN ({reserved})))"""


def _pieces(file: File, settings: Settings) -> list[File]:
    """A file is one task, unless its lines stand alone and it can be entered in the middle."""
    file.make_absolute()
    plain = file.encoding is None and not file.is_compressed and reader_for(file) is PLAIN_TEXT
    if settings.sentences != "lines" or not plain or file.member or file.skip_bad:
        return [file]
    firsts = range(0, max(file.size, 1), SPLIT_BYTES)
    return [replace(file, span=(first, first + SPLIT_BYTES)) for first in firsts]


def _partitions(pieces: list[File], spark: Any) -> int:
    size = sum(min(piece.size, SPLIT_BYTES) for piece in pieces)
    return int(
        min(len(pieces), max(size // SPLIT_BYTES + 1, spark.sparkContext.defaultParallelism))
    )


def _listed(job: Job) -> pa.Array:
    words = [word for word in job.vocabulary or () if word not in job.settings.markers]
    return escape(strings(words), FILE_RESERVED)


def _windows(job: Job, files: list[File], documents: Any, skipped: Any) -> Iterator[pa.RecordBatch]:
    """On an executor: each token with the ones before it, as words, with '' for padding."""
    settings, given = job.settings, Input(paths=[])
    passages = given.passages(files, settings, whole=not settings.marked)
    documents.add(-sum(bool(file.span and file.span[0]) for file in files))
    for batch in SentenceReader(settings).read(passages):
        documents.add(batch.documents.num_rows)
        words = respell(batch.tokens.words, settings.markers, FILE_RESERVED)
        if job.vocabulary is not None:
            words = pc.if_else(pc.is_in(words, _listed(job)), words, UNKNOWN_TOKEN)
        words = pa.concat_arrays([strings(["", *FILE_RESERVED[:2]]), words])
        ids, marked = batch.tokens.indices + UNKNOWN, settings.marked
        laid = Padded.of(ids, batch.tokens.offsets, settings.order, start=marked, end=marked)
        for places in laid.places(with_start=True):
            for some in np.array_split(places, len(places) // _ROWS_AT_ONCE + 1):
                columns = laid.windows(some).columns()
                yield pa.record_batch({w: words.take(i) for w, i in columns.items()})
    skipped.add(given.skipped)
