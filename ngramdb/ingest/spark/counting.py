"""Count on Apache Spark, which runs the tasks and carries blocks of rows between them.

Executors read with ngramdb's own readers and group with DuckDB, since rows cost many times more in
the JVM. They share no vocabulary, so a word goes by a code: 63 bits of its hash.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.formats.registry import PLAIN_TEXT, format_of
from ngramdb.formats.skipping import Skipped
from ngramdb.ingest.spark.session import spark_context
from ngramdb.ingest.spark.tasks import Dealt, Stage, read_results, task_database, write_result
from ngramdb.runtime.arrays import Ints, as_numpy, strings
from ngramdb.runtime.files.reading import File
from ngramdb.store.layout import END, NONE, START, UNKNOWN
from ngramdb.text.input import Input
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN
from ngramdb.text.windows import Padded

SPLIT_BYTES = 16 * 2**20

_SUMMARY = pa.schema({"documents": pa.int64(), "skipped": pa.string()})  # A `Skipped`, as JSON.


@dataclass(frozen=True)
class Job:
    """What Spark is to count, and where it is to leave the counts."""

    settings: Settings
    files: list[File]
    vocabulary: list[str] | None
    thresholds: list[int]
    folder: Path  # For the results.


def count(job: Job, master: str | None) -> int:
    """Leave `words`, and what each `Stage` writes, in the folder. Gives the documents read."""
    pieces = [piece for file in job.files for piece in _pieces(file, job.settings)]
    with spark_context(master) as context:
        size = sum(piece.size for piece in job.files)
        parts = context.defaultParallelism * (size // SPLIT_BYTES // context.defaultParallelism + 1)
        stages = Stage.all(job.thresholds, parts, job.folder)

        rows = context.parallelize(pieces, min(len(pieces), parts))
        rows = rows.mapPartitionsWithIndex(partial(_windows, job, stages[0]))
        for stage, following in zip(stages, [*stages[1:], None], strict=True):
            rows = rows.partitionBy(parts, int)
            rows = rows.mapPartitionsWithIndex(partial(stage.run, following))
        rows.count()
    summaries = read_results(job.folder / "read").read_all().to_pylist()
    sum((Skipped(**json.loads(each["skipped"])) for each in summaries), Skipped()).report()
    return sum(each["documents"] for each in summaries)


def _pieces(file: File, settings: Settings) -> list[File]:
    """A file is one task, unless its lines stand alone and it can be entered in the middle."""
    file.make_absolute()
    plain = (
        file.options.encoding is None and not file.is_compressed and format_of(file) is PLAIN_TEXT
    )
    if settings.sentences != "lines" or not plain or file.member or file.options.skip_bad:
        return [file]
    if file.codec != "utf-8":  # In UTF-16, the byte of a line end may be half of a character.
        return [file]
    firsts = range(0, max(file.size, 1), SPLIT_BYTES)
    return [replace(file, span=(first, first + SPLIT_BYTES)) for first in firsts]


def _windows(job: Job, first: Stage, task: int, pieces: Iterable[File]) -> Iterator[Dealt]:
    """On an executor: the codes of each token and of the ones before it.

    What it read is left in a file. An accumulator would add that again if Spark reran the task.
    """
    settings, given, files = job.settings, Input(paths=[]), list(pieces)
    passages = given.passages(files, settings, whole=settings.reads_whole_documents)
    # A later piece of a file is read as a document, but belongs to that of the first piece.
    documents = -sum(1 for file in files if file.span and file.span[0] > 0)
    listed = None if job.vocabulary is None else strings(job.vocabulary)
    with task_database() as database:
        database.execute("CREATE TABLE words (word TEXT, code BIGINT)")
        for batch in SentenceReader(settings).read(passages):
            documents += batch.documents.num_rows
            words = batch.tokens.words
            if listed is not None:
                words = pc.if_else(pc.is_in(words, listed), words, UNKNOWN_TOKEN)
            codes = np.concatenate([[NONE, START, END], _coded(database, words, job.folder.name)])
            ids, marked = batch.tokens.indices + END + 1, settings.marked
            laid = Padded.of(ids, batch.tokens.offsets, settings.order, start=marked, end=marked)
            for places in laid.places(with_start=True):
                columns = laid.windows(places).columns()
                yield from first.dealt({w: codes.take(each) for w, each in columns.items()})
        write_result(database.sql("SELECT DISTINCT * FROM words"), job.folder / "words", task)
        summary = pa.table(
            {"documents": [documents], "skipped": [json.dumps(asdict(given.skipped))]},
            schema=_SUMMARY,
        )
        write_result(database.from_arrow(summary), job.folder / "read", task)


def _coded(database: duckdb.DuckDBPyConnection, words: pa.Array, salt: str) -> Ints:
    """With a random salt, two words that share a code do so in one run only."""
    database.register("listed", pa.table({"word": words}))
    code = f"if(word = $unknown, {UNKNOWN}, md5_number_lower($salt || word) >> 1)::BIGINT AS code"
    values = {"unknown": UNKNOWN_TOKEN, "salt": salt}
    coded = database.sql(f"SELECT word, {code} FROM listed", params=values).to_arrow_table()
    database.from_arrow(coded).insert_into("words")
    return as_numpy(coded["code"])
