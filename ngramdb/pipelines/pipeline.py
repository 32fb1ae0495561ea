"""Run a job: what goes where, what is finished already, and who does the rest."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from ngramdb.commands.groups import FileOptions, Paths
from ngramdb.commands.pipelines import PipelineOptions
from ngramdb.errors import InputError, UsageError, check_choice
from ngramdb.formats.registry import reader_for
from ngramdb.formats.rewriting import Rewriter
from ngramdb.formats.skipping import Skipped
from ngramdb.pipelines.blocks import Side
from ngramdb.pipelines.destination import Destination
from ngramdb.pipelines.findings import SavedFindings
from ngramdb.pipelines.jobs import Job, Tally
from ngramdb.pipelines.outputs import Output, mirrored_outputs, one_output
from ngramdb.pipelines.receipts import Finished
from ngramdb.pipelines.rereading import make_rereadable
from ngramdb.pipelines.reserving import reserved
from ngramdb.pipelines.shard_passes import Pass, Passes, Shard, Threads, Workers
from ngramdb.pipelines.shards import shard_files
from ngramdb.pipelines.sinks import Sink, sink
from ngramdb.pipelines.spark import on_spark
from ngramdb.pipelines.targets import Outlet, Target, path_of
from ngramdb.runtime.files.atomic import is_stream, replacing
from ngramdb.runtime.files.locations import real_name
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.files.scratch import scratch_folder
from ngramdb.store.connection.session import Session
from ngramdb.text.input import Input

log = logging.getLogger("ngramdb")

ENGINES = ("duckdb", "spark")


@dataclass(frozen=True)
class PipelineReport:
    """`unchanged` shards were finished by an earlier run. `kept` are the records that went out.

    `skipped` records could not be read. `cut` ones were kept, but lost a passage.
    """

    shards: int
    unchanged: int
    records: int
    kept: int
    skipped: int
    cut: int = 0


def run(
    job: Job,
    session: Session | None,
    options: PipelineOptions,
    paths: Paths,
    output: Target,
    removed: Target | None = None,
) -> PipelineReport:
    """Do the `job` to the shards in `paths`, and say what came of it.

    The kept records go to `output`, and the others to any `removed`. Each is a folder, a file, an
    open stream, or a list that takes the lines. `session` is that of the store, if one is in use.
    """
    check_choice("`engine`", options.engine, ENGINES)
    if options.master is not None and options.engine != "spark":
        raise UsageError("`master` needs `engine='spark'`.")
    targets = {Side(False, job.added): output}
    if removed is not None:
        _require_two_places(output, removed)
        targets[Side(True, job.explaining)] = removed

    given = Input.given_to(options, paths=paths)
    output_paths = [path for path in map(path_of, targets.values()) if path]
    files = shard_files(given, session.path if session else None, output_paths)
    added = tuple(name for side in targets for name in side.added)
    rewriters = [_rewriter(file, added) for file in files]
    outlets = [Outlet.of(side, target, rewriters) for side, target in targets.items()]
    spill = session.file.spill_folder if session else Path(tempfile.gettempdir())
    return _Run(job, options, rewriters, outlets, spill).carry_out()


class _Run:
    """One call of a pipeline. Its scratch files lie in `spill`, unless Spark needs them."""

    def __init__(
        self,
        job: Job,
        options: PipelineOptions,
        rewriters: list[Rewriter],
        outlets: list[Outlet],
        spill: Path,
    ) -> None:
        self._job, self._options, self._outlets, self._spill = job, options, outlets, spill
        self._rewriters = rewriters
        self._files = [rewriter.file for rewriter in rewriters]
        self._folders: list[Destination] = []
        self._unfinished: list[dict[Side, Output]] = [{} for _ in rewriters]  # By shard.
        self._earlier: dict[int, Finished] = {}  # By shard: what an earlier run made of it.
        self._shared: dict[Side, Sink] = {}  # The outputs that all shards go into.
        self._done: list[Finished] = []

    def carry_out(self) -> PipelineReport:
        with ExitStack() as stack:
            for outlet in self._outlets:
                if outlet.is_folder:
                    self._reserve_folder(stack, outlet)
                else:
                    self._open_shared(stack, outlet)
            shards = list(map(Shard, range(len(self._files)), self._rewriters, self._unfinished))
            to_do = [shard for shard in shards if shard.outputs or self._shared]
            unchanged = [shard for shard in shards if not (shard.outputs or self._shared)]
            self._done += [self._earlier[shard.number] for shard in unchanged]
            if to_do:
                with self._prepared(shards, to_do) as (workers, passes):
                    self._write(workers, passes, to_do)
            _require_a_record(self._done)  # Before a file is replaced.
            self._clear_stale_shards()
        return self._report(len(unchanged))

    def _command_of(self, side: Side) -> str:
        """What receipts call the writer of a side's files, so that one side spares the other's."""
        return f"{self._job.command} --removed" if side.is_removed else self._job.command

    def _reserve_folder(self, stack: ExitStack, outlet: Outlet) -> None:
        """Hold the folder until `stack` closes, and see which of its shards are finished."""
        job, side, folder = self._job, outlet.side, outlet.path
        assert folder is not None
        recipe = job.recipe(tuple(getattr(self._options, f.name) for f in fields(FileOptions)))
        if side.is_removed:
            recipe += repr(side)
        outputs = mirrored_outputs(
            folder, self._files, self._command_of(side), recipe, job.needs_all_input
        )
        destination = stack.enter_context(reserved(outputs, folder, self._options.overwrite))
        self._folders.append(destination)
        for number, (output, done) in enumerate(zip(outputs, destination.finished, strict=True)):
            if done:
                self._earlier[number] = done
            else:
                self._unfinished[number][side] = output

    def _open_shared(self, stack: ExitStack, outlet: Outlet) -> None:
        """Open an output for all the shards. A file takes its place when `stack` closes."""
        stream: Any = outlet.target
        if outlet.path and is_stream(outlet.path):
            stream = stack.enter_context(replacing(outlet.path))
        elif outlet.path:
            output = one_output(outlet.path, self._files, self._command_of(outlet.side))
            stack.enter_context(reserved([output], None, self._options.overwrite))
            stream = stack.enter_context(output.writing(lambda: _in_all(self._done)))
        self._shared[outlet.side] = stack.enter_context(sink(stream))

    @contextmanager
    def _prepared(
        self, shards: list[Shard], to_do: list[Shard]
    ) -> Iterator[tuple[Workers, Passes]]:
        """Start the workers, and examine and weigh whatever must come before the writing."""
        job, uses_spark = self._job, self._options.engine == "spark"
        with ExitStack() as stack:
            parent = self._scratch_parent(uses_spark)
            size = sum(file.size * (4 if file.is_compressed else 1) for file in self._files)
            with _explaining_no_room(parent):
                scratch = stack.enter_context(scratch_folder(parent))
                passes = Passes(job.examiner(size, scratch, is_sent=uses_spark))
            workers: Workers = Threads(job.threads)
            if uses_spark:
                workers = stack.enter_context(on_spark(self._options.master))

            # An earlier run's ranking still holds, since the input and the recipe are the same.
            cuts = next((done.cuts for done in self._earlier.values()), [])
            must_decide = job.needs_all_input and not cuts
            if job.needs_all_input or (uses_spark and self._shared):
                saved = SavedFindings(scratch)
                with _explaining_no_room(parent):
                    passes = _examined(workers, passes, shards if must_decide else to_do, saved)
                    if must_decide:
                        cuts = job.decide(saved, _names_of(self._files))
                passes = replace(passes, cuts=cuts)
            # Only this process can write to an output that it holds open.
            yield Threads(job.threads) if self._shared else workers, passes

    def _scratch_parent(self, uses_spark: bool) -> Path:
        """Spark's executors must see the scratch files, as they do a local output."""
        outlet = self._outlets[0]
        if not uses_spark or not isinstance(outlet.path, Path) or is_stream(outlet.path):
            return self._spill
        return outlet.path if outlet.is_folder else outlet.path.parent

    def _write(self, workers: Workers, passes: Passes, shards: list[Shard]) -> None:
        """Stale shards go once a new one has shown that the job works, and before the others come.

        So a mistyped option costs no earlier result, and a run that is stopped leaves no mixture.
        """
        write: Pass[Finished] = partial(passes.write, self._shared)
        if not any(folder.holds_stale_shards for folder in self._folders):
            self._done += workers.run(write, shards)
            return
        if not self._earlier:
            _require_a_record_in_rehearsal(workers, passes, shards)
        self._done += workers.run(write, shards[:1])
        self._clear_stale_shards()
        if len(shards) > 1:
            self._done += workers.run(write, shards[1:])

    def _clear_stale_shards(self) -> None:
        for folder in self._folders:
            folder.clear_stale_shards()

    def _report(self, unchanged: int) -> PipelineReport:
        tally, skipped, _ = _in_all(self._done)
        shards = len(self._done)
        skipped.report()
        if unchanged:
            log.info("%s of the %s shards were finished already.", f"{unchanged:,}", f"{shards:,}")
        log.info("%s", self._job.summary(tally))
        return PipelineReport(
            shards, unchanged, tally.records, tally.kept, skipped.records, tally.cut
        )


def _require_two_places(output: Target, removed: Target) -> None:
    first, second = path_of(output), path_of(removed)
    is_one_file = first and second and real_name(first) == real_name(second)
    if is_one_file or output is removed:
        raise UsageError("`output` and `removed` are the same place. Give each its own.")
    if first and second and real_name(first) in map(real_name, second.resolve().parents):
        raise UsageError(
            "`removed` lies within `output`, so whatever reads that folder would get the removed "
            "records back. Put the two side by side."
        )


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


def _rewriter(file: File, added: tuple[str, ...]) -> Rewriter:
    kind = reader_for(file).rewriter
    assert kind is not None
    return kind(file, added)


def _names_of(files: list[File]) -> list[str]:
    """What to call each file in the output: its name in its folder, unless two have the same."""
    names = [file.name for file in files]
    if len(set(names)) == len(names):
        return names
    return [str(file).strip("'") for file in files]


def _examined(
    workers: Workers, passes: Passes, shards: list[Shard], saved: SavedFindings
) -> Passes:
    """Examine the `shards` into `saved`, and give the passes that write by those findings."""
    versions = {shard.number: make_rereadable(shard.rewriter, saved.folder) for shard in shards}
    passes = replace(passes, saved=saved)
    return replace(passes, skipped=dict(workers.run(passes.examine, shards)), versions=versions)


@contextmanager
def _explaining_no_room(folder: Path) -> Iterator[None]:
    """Name the `folder` of the scratch files if one fails. Otherwise an output would be blamed."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"cannot write scratch files in '{printable_path(folder)}': {reason}. Make room "
            "there, or set TMPDIR to a folder on another disk."
        ) from None


def _in_all(done: list[Finished]) -> Finished:
    tally = sum((each.tally for each in done), Tally())
    return Finished(tally, sum((each.skipped for each in done), Skipped()), [])


def _require_a_record(done: list[Finished]) -> None:
    tally, skipped, _ = _in_all(done)
    if skipped.records and not tally.records:
        raise InputError(f"no record can be read. The first: {skipped.reasons[0]}")
