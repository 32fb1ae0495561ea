"""The passes over shards. Blocks are worked on side by side, across the ends of shards too."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from ngramdb.errors import NgramdbError
from ngramdb.formats.rewriting import Block, Rewriter
from ngramdb.formats.skipping import Skipped
from ngramdb.pipelines.blocks import Side, Written, examined, written
from ngramdb.pipelines.findings import SavedFindings
from ngramdb.pipelines.jobs import Examiner, Rank, Tally
from ngramdb.pipelines.outputs import Output
from ngramdb.pipelines.receipts import Finished
from ngramdb.pipelines.rereading import Version, blocks_again
from ngramdb.pipelines.sinks import Sink, sink
from ngramdb.runtime.calls import report
from ngramdb.runtime.pool import in_parallel
from ngramdb.runtime.prefetch import prefetch

T = TypeVar("T")


class Shard(NamedTuple):
    """One input file: its place among them, and the files of its own that are still to write."""

    number: int
    rewriter: Rewriter
    outputs: Mapping[Side, Output]


class _Item(NamedTuple):
    """A block to work on, with its findings if an earlier pass saved them."""

    block: Block
    first: int = 0  # How many of the shard's rows come before it.
    findings: pa.RecordBatch | None = None


# A method of `Passes`. It is given some shards and a number of threads, and gives a result for
# each shard.
Pass = Callable[[Sequence[Shard], int], list[T]]


class Workers(Protocol):
    """Those who carry out a pass: this process's threads, or Spark's executors."""

    def run(self, work: Pass[T], shards: Sequence[Shard]) -> list[T]:
        """The results of the pass `work` for each of the `shards`."""


@dataclass(frozen=True)
class Threads:
    """So many workers in this process."""

    count: int

    def run(self, work: Pass[T], shards: Sequence[Shard]) -> list[T]:
        return work(shards, self.count)


@dataclass(frozen=True)
class Passes:
    """The passes that a job can make over shards.

    With nothing `saved`, a block is examined as it is written. Otherwise `examine` saves the
    findings first, so that all can be weighed together, and the writing pass reads them back.
    """

    examiner: Examiner
    saved: SavedFindings | None = None
    cuts: list[Rank] = field(default_factory=list)
    skipped: dict[int, Skipped] = field(default_factory=dict)  # By shard, while examining.
    versions: dict[int, Version] = field(default_factory=dict)  # By shard, before examining.

    def examine(self, shards: Sequence[Shard], threads: int) -> list[tuple[int, Skipped]]:
        """Save the shards' findings, and give each shard's number with what was skipped in it."""
        assert self.saved is not None
        skipped = {shard.number: Skipped() for shard in shards}

        def findings_of(
            shard: Shard, results: Iterable[tuple[pa.RecordBatch, Skipped]]
        ) -> Iterator[pa.RecordBatch]:
            for findings, more in results:
                skipped[shard.number] += more
                yield findings

        def work(shard: Shard, item: _Item) -> tuple[pa.RecordBatch, Skipped]:
            return examined(self.examiner, shard.rewriter, item.block)

        for shard, results in _by_shard("Reading", shards, threads, _unexamined, work):
            self.saved.save(shard.number, findings_of(shard, results))
        return list(skipped.items())

    def write(
        self, shared: Mapping[Side, Sink], shards: Sequence[Shard], threads: int
    ) -> list[Finished]:
        """Write each shard to its own outputs, and to those that are `shared` by all."""
        done: list[Finished] = []
        for shard, results in self._written(shards, threads, list(shared)):
            with ExitStack() as stack:
                sinks = dict(shared)
                for side, output in shard.outputs.items():
                    output.path.parent.mkdir(parents=True, exist_ok=True)
                    file = stack.enter_context(output.writing(lambda: done[-1]))
                    sinks[side] = stack.enter_context(sink(file))
                done.append(self._finished(shard, results, sinks))
        return done

    def rehearse(self, shards: Sequence[Shard], threads: int) -> list[Finished]:
        """What would become of each shard's records. Nothing is written."""
        return self.write({}, [shard._replace(outputs={}) for shard in shards], threads)

    def _written(
        self, shards: Sequence[Shard], threads: int, shared_sides: list[Side]
    ) -> Iterator[tuple[Shard, Iterator[tuple[Written, Skipped]]]]:
        def items(shard: Shard) -> Iterator[_Item]:
            if self.saved is None:
                return _unexamined(shard)
            blocks = blocks_again(shard.rewriter, self.versions[shard.number])
            pairs = zip(blocks, self.saved.of(shard.number), strict=True)
            return (_Item(block, first, findings) for block, (first, findings) in pairs)

        def work(shard: Shard, item: _Item) -> tuple[Written, Skipped]:
            block, first, findings = item
            skipped = Skipped()
            if findings is None:
                findings, skipped = examined(self.examiner, shard.rewriter, block)
            verdict = self.examiner.verdict(findings, shard.number, first, self.cuts)
            sides = [*shared_sides, *shard.outputs]
            return written(shard.rewriter, block, findings, verdict, sides), skipped

        return _by_shard("Writing" if self.saved else "Reading", shards, threads, items, work)

    def _finished(
        self, shard: Shard, results: Iterable[tuple[Written, Skipped]], sinks: Mapping[Side, Sink]
    ) -> Finished:
        tally, skipped = Tally(), self.skipped.get(shard.number, Skipped())
        for block, more in results:
            for side, rows in block.rows.items():
                sinks[side](side.writer(shard.rewriter), rows)
            tally, skipped = tally + block.tally, skipped + more
        return Finished(tally, skipped, self.cuts)


def _unexamined(shard: Shard) -> Iterator[_Item]:
    return map(_Item, shard.rewriter.blocks())


def _by_shard(
    doing: str,
    shards: Sequence[Shard],
    threads: int,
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
        for place, own in groupby(in_parallel(worked, ahead, threads), lambda each: each[0]):
            yield shards[place], results(own)
