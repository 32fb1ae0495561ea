"""What was found of each block, which waits on disk until all the input has been read."""

import os
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa


@dataclass(frozen=True)
class SavedFindings:
    """A file for each shard, in a scratch `folder`. A block's findings are one record batch."""

    folder: Path

    def save(self, shard: int, blocks: Iterable[pa.RecordBatch]) -> None:
        """Keep a shard's findings. A task that Spark runs twice, or kills, cuts no saved file."""
        blocks = iter(blocks)
        first, draft = next(blocks), self.folder / uuid.uuid4().hex
        with pa.OSFile(str(draft), "wb") as file, pa.ipc.new_stream(file, first.schema) as writer:
            for findings in chain([first], blocks):
                writer.write_batch(findings)
        os.replace(draft, self.folder / str(shard))

    def of(self, shard: int) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Each block's findings, after the number of the shard's rows that come before it."""
        with pa.OSFile(str(self.folder / str(shard))) as file:
            first = 0
            for findings in pa.ipc.open_stream(file):
                yield first, findings
                first += len(findings)

    def discard(self, shard: int) -> None:
        """Delete a shard's findings, to make room."""
        (self.folder / str(shard)).unlink()
