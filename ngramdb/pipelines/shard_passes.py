"""The passes over shards. Blocks are worked on side by side, across the ends of shards too."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import IO, NamedTuple, Protocol, TypeVar

import numpy as np

from ngramdb.errors import NgramdbError
from ngramdb.formats.rewriting import Block, Rewriter
from ngramdb.formats.skipping import Skipped
from ngramdb.models.documents import Totals
from ngramdb.models.scorer import Scorer
from ngramdb.pipelines import ranking, tasks
from ngramdb.pipelines.outputs import Output
from ngramdb.pipelines.receipts import Finished
from ngramdb.pipelines.sinks import Sink, sink
from ngramdb.pipelines.tasks import Rank, Tally, Task
from ngramdb.runtime.calls import report
from ngramdb.runtime.pool import cores, in_parallel
from ngramdb.runtime.prefetch import prefetch

T = TypeVar("T")


class Shard(NamedTuple):
    """One input file: its place among them, and its own output if each has one."""

    number: int
    rewriter: Rewriter
    output: Output | None = None


class _Item(NamedTuple):
    """A block to work on, with its scores if an earlier pass saved them."""

    block: Block
    first: int = 0  # How many of the shard's rows come before it.
    totals: Totals | None = None


# A method of `Passes`. It is given the models and some shards, and gives a result for each shard.
Pass = Callable[[Sequence[Scorer], Sequence[Shard]], list[T]]


class Workers(Protocol):
    """Those who carry out a pass: this process's threads, or Spark's executors."""

    def run(self, work: Pass[T], shards: Sequence[Shard]) -> list[T]:
        """The results of the pass `work` for each of the `shards`."""


@dataclass(frozen=True)
class Threads:
    """Workers in this process."""

    models: Sequence[Scorer]

    def run(self, work: Pass[T], shards: Sequence[Shard]) -> list[T]:
        return work(self.models, shards)


@dataclass(frozen=True)
class Passes:
    """The passes that a task can make over shards.

    With no `scores_folder`, a block is scored as it is written. With one, `score` saves the scores
    there first, so that they can be ranked, and the writing pass reads them back.
    """

    task: Task
    scores_folder: Path | None = None
    cuts: list[Rank] = field(default_factory=list)
    skipped: dict[int, Skipped] = field(default_factory=dict)  # By shard, while scoring.

    def score(self, models: Sequence[Scorer], shards: Sequence[Shard]) -> list[tuple[int, Skipped]]:
        """Save the shards' scores, and give each shard's number with what was skipped in it."""
        assert self.scores_folder is not None
        skipped = {shard.number: Skipped() for shard in shards}

        def kept(shard: Shard, results: Iterable[tuple[Totals, Skipped]]) -> Iterator[Totals]:
            for totals, more in results:
                skipped[shard.number] += more
                yield totals

        def work(shard: Shard, item: _Item) -> tuple[Totals, Skipped]:
            return tasks.scored(models, shard.rewriter, item.block)

        for shard, results in _by_shard("Scoring", models, shards, _unscored, work):
            ranking.save(self.scores_folder, shard.number, kept(shard, results))
        return list(skipped.items())

    def write_each(self, models: Sequence[Scorer], shards: Sequence[Shard]) -> list[Finished]:
        """Write each shard to its own output."""
        done: list[Finished] = []
        for shard, results in self._written(models, shards):
            assert shard.output is not None
            shard.output.path.parent.mkdir(parents=True, exist_ok=True)
            with (
                shard.output.writing(lambda: done[-1]) as file,
                sink(file) as write,
            ):
                done.append(self._finished(shard, results, write))
        return done

    def rehearse(self, models: Sequence[Scorer], shards: Sequence[Shard]) -> list[Finished]:
        """What would become of each shard's records. Nothing is written."""
        return [
            self._finished(shard, results, lambda rewriter, rows: None)
            for shard, results in self._written(models, shards)
        ]

    def write_all(
        self, target: IO[bytes] | list[str], models: Sequence[Scorer], shards: Sequence[Shard]
    ) -> list[Finished]:
        """Write all the shards to one `target`."""
        with sink(target) as write:
            return [self._finished(*each, write) for each in self._written(models, shards)]

    def _written(
        self, models: Sequence[Scorer], shards: Sequence[Shard]
    ) -> Iterator[tuple[Shard, Iterator[tuple[tasks.Written, Skipped]]]]:
        def items(shard: Shard) -> Iterator[_Item]:
            if self.scores_folder is None:
                return _unscored(shard)
            scores = ranking.saved(self.scores_folder, shard.number)
            return (
                _Item(b, *each) for b, each in zip(shard.rewriter.blocks(), scores, strict=True)
            )

        def work(shard: Shard, item: _Item) -> tuple[tasks.Written, Skipped]:
            block, first, totals = item
            skipped = Skipped()
            if totals is None:
                totals, skipped = tasks.scored(models, shard.rewriter, block)
            parts = tasks.parts_of(totals.nats, shard.number, first, self.cuts)
            return tasks.written(self.task, shard.rewriter, block, totals, parts), skipped

        return _by_shard(
            "Writing" if self.scores_folder else "Scoring", models, shards, items, work
        )

    def _finished(
        self, shard: Shard, results: Iterable[tuple[tasks.Written, Skipped]], write: Sink
    ) -> Finished:
        tally, skipped = Tally(), self.skipped.get(shard.number, Skipped())
        for written, more in results:
            write(shard.rewriter, written.rows)
            tally, skipped = tally + written.tally, skipped + more
        return Finished(tally, skipped, self.cuts)


def _unscored(shard: Shard) -> Iterator[_Item]:
    return map(_Item, shard.rewriter.blocks())


def _by_shard(
    doing: str,
    models: Sequence[Scorer],
    shards: Sequence[Shard],
    items: Callable[[Shard], Iterator[_Item]],
    work: Callable[[Shard, _Item], T],
) -> Iterator[tuple[Shard, Iterator[T]]]:
    """Each shard, with the results of `work` on its `items`. `doing` labels the progress.

    A fault travels as a value, and is raised in its own shard's turn, so that the shards before
    it are finished.
    """
    bytes_before = np.cumsum([0] + [shard.rewriter.file.size for shard in shards])

    def read() -> Iterator[tuple[int, _Item | NgramdbError]]:
        for place, shard in enumerate(shards):
            try:
                yield from ((place, item) for item in items(shard))
            except NgramdbError as error:
                yield place, error

    def worked(each: tuple[int, _Item | NgramdbError]) -> tuple[int, T | NgramdbError]:
        place, item = each
        try:
            return place, item if isinstance(item, NgramdbError) else work(shards[place], item)
        except NgramdbError as error:
            return place, error

    def results(own: Iterable[tuple[int, T | NgramdbError]]) -> Iterator[T]:
        for place, result in own:
            if isinstance(result, NgramdbError):
                raise result
            done = bytes_before[place] + shards[place].rewriter.file.bytes_read
            report(doing, float(done / bytes_before[-1]) if bytes_before[-1] else None)
            yield result

    with closing(prefetch(read(), 2)) as ahead:
        threads = models[0].threads if models else cores()
        for place, own in groupby(in_parallel(worked, ahead, threads), lambda each: each[0]):
            yield shards[place], results(own)
