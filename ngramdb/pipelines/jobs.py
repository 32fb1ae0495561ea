"""What a pipeline needs of a command such as `filter` or `dedup`.

The pipeline reads each block of a shard, has an `Examiner` make findings of its texts and a
verdict of those, and writes the block's rows as the verdict says.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import pyarrow as pa

from ngramdb.pipelines.findings import SavedFindings
from ngramdb.runtime.arrays import Flags

NO_RECORD = -1  # In the place of the tokens of a row that is blank or bad.

# A record's place among all the input's: by cross-entropy, and then in the input's order.
Rank = tuple[float, int, int]


class Verdict(NamedTuple):
    """What becomes of a block. Each part has a row for each of the block's rows."""

    kept: Flags
    added: pa.Table  # The fields that a record gains if it is kept.
    explaining: pa.Table  # Those that it gains if it is removed.
    texts: pa.Array | None = None  # A kept record's shorter text; null if it stays whole.


class Examiner(Protocol):
    """Judges blocks, on any thread. Under Spark, it is sent to each executor."""

    def examine(self, texts: pa.Array) -> pa.RecordBatch:
        """A row of findings for each of the `texts`, with the number of its `tokens`."""

    def verdict(
        self, findings: pa.RecordBatch, shard: int, first: int, cuts: Sequence[Rank]
    ) -> Verdict:
        """The verdict on a block of a `shard`, whose `first` row has so many before it.

        `cuts` are what `Job.decide` gave.
        """


class Job(Protocol):
    """One call of a command, with its options and whatever it judges by."""

    @property
    def command(self) -> str:
        """The command's name."""

    @property
    def added(self) -> tuple[str, ...]:
        """The names of the fields that a kept record gains."""

    @property
    def explaining(self) -> tuple[str, ...]:
        """The names of the fields that a removed record gains."""

    @property
    def needs_all_input(self) -> bool:
        """Whether every record must be examined before any can be written."""

    @property
    def threads(self) -> int:
        """How many blocks this process may work on at once."""

    def recipe(self, reading: tuple[object, ...]) -> str:
        """A text that changes with all that decides the output, such as how `reading` is done."""

    def examiner(self, size: int, scratch: Path, is_sent: bool) -> Examiner:
        """One for `size` bytes of input. If it `is_sent` to Spark, its files lie in `scratch`."""

    def decide(self, saved: SavedFindings, names: Sequence[str]) -> list[Rank]:
        """Weigh the findings of all the shards, which have these `names`.

        It gives the ranks at which records are parted, or saves other findings in their place.
        """

    def summary(self, tally: "Tally") -> str:
        """A sentence that tells the user what was done."""


@dataclass
class Tally:
    """How many records were read, and how many went out."""

    records: int = 0
    scored: int = 0  # Those that have tokens.
    kept: int = 0
    cut: int = 0  # Those that were kept, but lost a passage.

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.records + other.records,
            self.scored + other.scored,
            self.kept + other.kept,
            self.cut + other.cut,
        )
