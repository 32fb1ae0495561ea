"""Annotate or filter: what goes where, what is finished already, and who does the rest."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from ngramdb.commands.groups import FileOptions, StrPath
from ngramdb.errors import InputError, OptionError, UsageError, check_choice
from ngramdb.formats.plain_text import PlainTextRewriter
from ngramdb.formats.registry import DELIMITED, FORMATS, PARQUET, PLAIN_TEXT, format_of, reader_for
from ngramdb.formats.rewriting import Rewriter
from ngramdb.formats.skipping import Skipped
from ngramdb.pipelines import ranking
from ngramdb.pipelines.destination import Destination
from ngramdb.pipelines.judges import Judges
from ngramdb.pipelines.outputs import mirrored_outputs, one_output
from ngramdb.pipelines.receipts import Finished
from ngramdb.pipelines.reserving import reserved
from ngramdb.pipelines.shard_passes import Passes, Shard, Threads, Workers
from ngramdb.pipelines.shards import shard_files
from ngramdb.pipelines.spark import on_spark
from ngramdb.pipelines.tasks import Tally, Task
from ngramdb.runtime.files.atomic import check_replaceable, is_stream, replacing
from ngramdb.runtime.files.paths import BINARY_SUFFIXES, format_suffix, printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.scratch import scratch_folder
from ngramdb.text.input import Input
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.version import __version__

log = logging.getLogger("ngramdb")

ENGINES = ("duckdb", "spark")

Target = StrPath | IO[bytes] | list[str]


@dataclass(frozen=True)
class PipelineReport:
    """`unchanged` shards were finished by an earlier run. `kept` are the records that went out."""

    shards: int
    unchanged: int
    records: int
    kept: int
    skipped: int


@dataclass(frozen=True)
class _Run:
    """One call of a pipeline."""

    judges: Judges
    task: Task
    files: list[File]
    engine: str
    master: str | None
    overwrite: bool

    def into_folder(self, folder: Path, recipe: str) -> PipelineReport:
        task = self.task
        outputs = mirrored_outputs(folder, self.files, task.command, recipe, task.is_ranked)
        shards = [
            shard._replace(output=output)
            for shard, output in zip(self._shards(), outputs, strict=True)
        ]
        with reserved(outputs, folder, self.overwrite) as destination:
            earlier = [done for done in destination.finished if done]
            to_do = [shard for shard in shards if not destination.finished[shard.number]]
            done = list(earlier)
            if to_do:
                with self._prepared(to_do, folder, earlier) as (workers, passes):
                    if destination.holds_stale_shards and not earlier:
                        _require_a_record_in_rehearsal(workers, passes, to_do)
                    done += _write_shards(workers, passes, to_do, destination)
            _require_a_record(done)
            destination.clear_stale_shards()
        return _reported(task, done, len(earlier))

    def into_one(self, target: Target, path: Path | None) -> PipelineReport:
        shards = self._shards()
        _fit_to_one_file([shard.rewriter for shard in shards], path)
        done: list[Finished] = []
        with ExitStack() as stack:
            stream: Any = target
            folder = None
            if path and is_stream(path):
                stream = stack.enter_context(replacing(path))
            elif path:
                output = one_output(path, self.files, self.task.command)
                stack.enter_context(reserved([output], None, self.overwrite))
                stream = stack.enter_context(output.writing(lambda: _in_all(done)))
                folder = path.parent
            workers, passes = stack.enter_context(self._prepared(shards, folder, []))
            here = workers if isinstance(workers, Threads) else Threads([])
            done += here.run(partial(passes.write_all, stream), shards)
            _require_a_record(done)  # Before a file is replaced.
        return _reported(self.task, done, 0)

    def _shards(self) -> list[Shard]:
        return [Shard(number, _rewriter(file, self.task)) for number, file in enumerate(self.files)]

    @contextmanager
    def _prepared(
        self, shards: list[Shard], output_folder: Path | None, earlier: list[Finished]
    ) -> Iterator[tuple[Workers, Passes]]:
        """Start the workers, and do any scoring and ranking that must come before the writing."""
        judges, task, uses_spark = self.judges, self.task, self.engine == "spark"
        with ExitStack() as stack:
            spill = judges.spill or Path(tempfile.gettempdir())
            if uses_spark and output_folder:  # Executors must see it, as they do the output.
                spill = output_folder
            scratch = stack.enter_context(scratch_folder(spill))
            if uses_spark:
                workers: Workers = stack.enter_context(
                    on_spark(self.master, judges.parcels(scratch))
                )
            else:
                size = sum(file.size * (4 if file.is_compressed else 1) for file in self.files)
                workers = Threads(judges.scorers(size, scratch))
            passes = Passes(task)
            is_written_here = shards[0].output is None
            if task.is_ranked or (uses_spark and is_written_here):
                for shard in shards:
                    _make_rereadable(shard.rewriter, scratch)
                passes = replace(passes, scores_folder=scratch)
                passes = replace(passes, skipped=dict(workers.run(passes.score, shards)))
            if task.is_ranked:
                numbers = [shard.number for shard in shards]
                cuts = earlier[0].cuts if earlier else ranking.cuts(scratch, numbers, task)
                passes = replace(passes, cuts=cuts)
            yield workers, passes


def run(
    judges: Judges,
    task: Task,
    given: Input,
    target: Target,
    *,
    engine: str = "duckdb",
    master: str | None = None,
    overwrite: bool = False,
) -> PipelineReport:
    """Do `task` to the `given` shards with the models of `judges`, and say what came of it.

    `target` is a folder, a file, an open stream, or a list that takes the lines. `engine` and
    `master` say who does the work. `overwrite` lets it replace files that it did not write.
    """
    check_choice("`engine`", engine, ENGINES)
    if master is not None and engine != "spark":
        raise UsageError("`master` needs `engine='spark'`.")
    path = Path(os.path.expanduser(target)) if isinstance(target, str | os.PathLike) else None
    files = shard_files(given, judges.store, path)
    this_run = _Run(judges, task, files, engine, master, overwrite)
    if path and _is_folder(target, files):
        reading = tuple(getattr(given, option.name) for option in fields(FileOptions))
        recipe = repr((__version__, task, reading, judges.identity()))
        if task.added and isinstance(judges.settings.rules, Subwords):
            recipe += " Unknown pieces count in oov."  # Shards without this have other numbers.
        return this_run.into_folder(path, recipe)
    return this_run.into_one(target, path)


def _write_shards(
    workers: Workers, passes: Passes, shards: list[Shard], destination: Destination
) -> list[Finished]:
    """Stale shards go once a new one has shown that the job works, and before the others come.

    So a mistyped option costs no earlier result, and a run that is stopped leaves no mixture.
    """
    if not destination.holds_stale_shards:
        return workers.run(passes.write_each, shards)
    done = workers.run(passes.write_each, shards[:1])
    destination.clear_stale_shards()
    if len(shards) > 1:
        done += workers.run(passes.write_each, shards[1:])
    return done


def _require_a_record_in_rehearsal(workers: Workers, passes: Passes, shards: list[Shard]) -> None:
    """Under `skip_bad`, a mistyped option would put empty shards in the place of earlier ones."""
    if not shards[0].rewriter.file.options.skip_bad:
        return
    done: list[Finished] = []
    for shard in shards:
        done += workers.run(passes.rehearse, [shard])
        if done[-1].tally.records:
            return
    _require_a_record(done)


def _is_folder(target: Any, files: list[File]) -> bool:
    """Whether the `target` of these `files` is a folder, or is to become one."""
    name = os.path.expanduser(target)
    if os.path.exists(name) or name.endswith(("/", os.sep)):
        return os.path.isdir(name) or not os.path.exists(name)
    is_one_file = len(files) == 1 and files[0].is_named
    names_a_file = format_suffix(name) in {*FORMATS, *PLAIN_TEXT.suffixes, *BINARY_SUFFIXES}
    return not (is_one_file or names_a_file)


def _rewriter(file: File, task: Task) -> Rewriter:
    kind = reader_for(file).rewriter
    assert kind is not None
    return kind(file, task.added)


def _fit_to_one_file(shards: list[Rewriter], path: Path | None) -> None:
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
    source, promised = format_of(first.file), format_of(named)
    own = first.file.suffix if first.file.suffix in source.suffixes else source.suffixes[0]
    if promised is PLAIN_TEXT:  # Any extension that says nothing else suits a format of lines.
        if source is not PARQUET and named.suffix not in BINARY_SUFFIXES:
            return
    elif promised is source and (source is not DELIMITED or named.suffix == own):
        return
    # Only annotated lines of plain text can become the records of another format.
    takes_records = promised is not PLAIN_TEXT and promised.reader.rewriter is not None
    for shard in shards:
        if not (isinstance(shard, PlainTextRewriter) and shard.added and takes_records):
            raise OptionError(
                f"the records of {first.file} stay {first.name}, which is not the format of "
                f"'{named.name}'. End the name in {own}."
            )
        shard.target = named.suffix


def _make_rereadable(shard: Rewriter, scratch: Path) -> None:
    file = shard.file
    if not file.is_regular:
        with file.binary() as piped, tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
            shutil.copyfileobj(piped, copy)
        shard.file = replace(file, path=Path(copy.name), shown=str(file))


def _in_all(done: list[Finished]) -> Finished:
    tally = sum((each.tally for each in done), Tally())
    return Finished(tally, sum((each.skipped for each in done), Skipped()), [])


def _require_a_record(done: list[Finished]) -> None:
    tally, skipped, _ = _in_all(done)
    if skipped.records and not tally.records:
        raise InputError(f"no record can be read. The first: {skipped.reasons[0]}")


def _reported(task: Task, done: list[Finished], unchanged: int) -> PipelineReport:
    tally, skipped, _ = _in_all(done)
    skipped.report()
    if unchanged:
        log.info("%s of the %s shards were finished already.", f"{unchanged:,}", f"{len(done):,}")
    if task.added:
        noun = "record" if tally.records == 1 else "records"
        log.info("Annotated %s %s.", f"{tally.records:,}", noun)
    else:
        log.info(
            "Kept %s of the %s records that have tokens.", f"{tally.kept:,}", f"{tally.scored:,}"
        )
    return PipelineReport(len(done), unchanged, tally.records, tally.kept, skipped.records)
