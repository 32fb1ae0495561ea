"""Annotate or filter: what goes where, what is finished already, and who does the rest."""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol

from ngramdb.errors import InputError, OptionError, UsageError, check_choice
from ngramdb.files.atomic import check_replaceable, replacing
from ngramdb.files.paths import BINARY_SUFFIXES, StrPath, format_suffix, printable_path
from ngramdb.files.reading import File
from ngramdb.files.scratch import scratch_folder
from ngramdb.inputs import Input
from ngramdb.models.scorer import Scorer
from ngramdb.pipelines import ranking
from ngramdb.pipelines.folders import Finished, outputs
from ngramdb.pipelines.formats.format import Format
from ngramdb.pipelines.formats.parquet import Parquet
from ngramdb.pipelines.formats.registry import format_for
from ngramdb.pipelines.formats.text import Text
from ngramdb.pipelines.job import Tally, Task
from ngramdb.pipelines.passes import Passes, Shard, Threads, Workers
from ngramdb.pipelines.spark import on_spark
from ngramdb.readers.registry import READERS
from ngramdb.readers.skipping import Skipped
from ngramdb.version import __version__

log = logging.getLogger("ngramdb")

ENGINES = ("duckdb", "spark")
_BESIDE_SHARDS = re.compile(r"(^|/)(README|LICEN[CS]E|_SUCCESS)(\.md|\.txt)?$")

Target = StrPath | IO[bytes] | list[str]


class Judges(Protocol):
    """The model, and any that it is set against."""

    store: Path | None
    spill: Path | None

    def identity(self) -> str:
        """It changes if their numbers do."""

    def scorers(self, size: int, scratch: Path) -> Sequence[Scorer]:
        """For so many bytes of input."""

    def files(self, scratch: Path) -> list[Path]:
        """The same as `.ngm` files."""


@dataclass(frozen=True)
class PipelineReport:
    """`unchanged` shards were finished by an earlier run. `kept` are the records that went out."""

    shards: int
    unchanged: int
    records: int
    kept: int
    skipped: int


def run(
    judges: Judges, task: Task, given: Input, target: Target, engine: str, master: str | None
) -> PipelineReport:
    check_choice("`engine`", engine, ENGINES)
    if master is not None and engine != "spark":
        raise UsageError("`master` needs `engine='spark'`.")
    path = Path(os.path.expanduser(target)) if isinstance(target, str | os.PathLike) else None
    files = _shard_files(given, judges.store, path)
    folder = path if path and _is_folder(target, files) else None
    shards = [Shard(number, _format(file, task)) for number, file in enumerate(files)]
    if folder:
        reading = given.text_column, given.encoding, given.quoting, given.skip_bad
        made = outputs(
            folder, files, repr((__version__, task, reading, judges.identity())), task.is_ranked
        )
        shards = [shard._replace(output=each) for shard, each in zip(shards, made, strict=True)]
        folder.mkdir(parents=True, exist_ok=True)
    else:
        _fit_to_one_file([shard.format for shard in shards], path)
    notes = [shard.output.finished() if shard.output else None for shard in shards]
    earlier = list(filter(None, notes))
    shards = [shard for shard, note in zip(shards, notes, strict=True) if not note]
    if not shards:
        _require_a_record(earlier)
        return _reported(task, earlier, len(earlier))

    with ExitStack() as stack:
        # Spark's executors must see the scratch folder, as they do the output.
        beside = folder or (path and path.parent) if engine == "spark" else None
        spill = beside or judges.spill or Path(tempfile.gettempdir())
        scratch = stack.enter_context(scratch_folder(spill))
        if engine == "spark":
            workers: Workers = stack.enter_context(on_spark(master, judges.files(scratch)))
        else:
            size = sum(file.size * (1 + 3 * file.is_compressed) for file in files)
            workers = Threads(judges.scorers(size, scratch))
        passes = Passes(task)
        if task.is_ranked or (engine == "spark" and not folder):
            for shard in shards:
                _make_rereadable(shard.format, scratch)
            passes = replace(passes, waiting=scratch)
            passes = replace(passes, skipped=dict(workers.run(passes.score, shards)))
        if task.is_ranked:
            numbers = [shard.number for shard in shards]
            cuts = earlier[0].cuts if earlier else ranking.cuts(scratch, numbers, task)
            passes = replace(passes, cuts=cuts)
        if folder:
            done = workers.run(passes.write_each, shards)
        else:
            stream: Any = stack.enter_context(replacing(path)) if path else target
            here = workers if isinstance(workers, Threads) else Threads([])
            done = here.run(partial(passes.write_all, stream), shards)
        _require_a_record(earlier + done)  # Before a file is replaced.
    return _reported(task, earlier + done, len(earlier))


def _shard_files(given: Input, store: Path | None, output: Path | None) -> list[File]:
    files = []
    for file in given.files(store, outside=output):
        if not file.is_named and _BESIDE_SHARDS.search(file.name):
            log.warning("Passed over %s: it is about the shards. To score it, name it.", file)
        elif format_for(file):
            files.append(file)
        elif file.is_named:
            raise InputError(
                f"{file} is no shard. Give JSON Lines, Parquet, CSV, TSV or plain text."
            )
        else:
            log.warning("Passed over %s: its format is not one for shards.", file)
    if not files:
        raise InputError("there are no shards in the given paths.")
    return files


def _is_folder(target: Any, files: list[File]) -> bool:
    name = os.path.expanduser(target)
    if os.path.exists(name) or name.endswith(("/", os.sep)):
        return os.path.isdir(name) or not os.path.exists(name)
    is_one_file = len(files) == 1 and files[0].is_named
    return not is_one_file and format_suffix(name) not in {
        *READERS,
        *Text.suffixes,
        *BINARY_SUFFIXES,
    }


def _format(file: File, task: Task) -> Format:
    kind = format_for(file)
    assert kind is not None
    return kind(file, task.added)


def _fit_to_one_file(shards: list[Format], path: Path | None) -> None:
    """Records pass through unchanged, so the name must not promise another format."""
    first = shards[0]
    if other := next((each for each in shards if type(each) is not type(first)), None):
        raise InputError(
            f"{first.file} and {other.file} differ in format. Give a folder as `output`."
        )
    if path is None:
        return
    check_replaceable(path)
    named = File(None, printable_path(path))
    own = first.file.suffix if first.file.suffix in first.suffixes else first.suffixes[0]
    kind = format_for(named)
    if kind is Text and named.suffix not in BINARY_SUFFIXES and not isinstance(first, Parquet):
        return
    if (
        kind is type(first)
        and kind is not Text
        and (own == named.suffix or own not in (".csv", ".tsv"))
    ):
        return
    for shard in shards:
        if not (isinstance(shard, Text) and shard.added and kind not in (None, Text)):
            raise OptionError(
                f"the records of {first.file} stay {first.name}, which is not the format of "
                f"'{named.name}'. End the name in {own}."
            )
        shard.target = named.suffix


def _make_rereadable(shard: Format, scratch: Path) -> None:
    file = shard.file
    if not file.is_regular:
        with file.binary() as piped, tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
            shutil.copyfileobj(piped, copy)
        shard.file = replace(file, path=Path(copy.name), shown=str(file))


def _require_a_record(done: list[Finished]) -> None:
    skipped = sum((each.skipped for each in done), Skipped())
    if skipped.records and not any(each.tally.records for each in done):
        raise InputError(f"no record can be read. The first: {skipped.reasons[0]}")


def _reported(task: Task, done: list[Finished], unchanged: int) -> PipelineReport:
    tally = sum((each.tally for each in done), Tally())
    skipped = sum((each.skipped for each in done), Skipped())
    skipped.report()
    if unchanged:
        log.info("%s of the %s shards were finished already.", f"{unchanged:,}", f"{len(done):,}")
    if task.added:
        log.info("Annotated %s record%s.", f"{tally.records:,}", "s" * (tally.records != 1))
    else:
        log.info(
            "Kept %s of the %s records that have tokens.", f"{tally.kept:,}", f"{tally.scored:,}"
        )
    return PipelineReport(len(done), unchanged, tally.records, tally.kept, skipped.records)
