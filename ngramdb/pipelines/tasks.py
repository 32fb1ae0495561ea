"""The two tasks, annotating and filtering, and what they do to each block of a shard.

A task can be sent to another machine.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.formats.rewriting import Block, Rewriter
from ngramdb.formats.skipping import Skipped
from ngramdb.models.documents import Totals, totals_of
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Flags, Floats, Ints, as_numpy

MAX_BUCKETS = 10_000
_NO_RECORD = -1  # For the tokens of a row that is blank or bad.

# A record's place among all the input's: by cross-entropy, and then in the input's order.
Rank = tuple[float, int, int]
RANK = np.dtype([("nats", np.float64), ("shard", np.int64), ("row", np.int64)])


@dataclass(frozen=True)
class Annotating:
    """Give each record its scores, and its bucket if there are `buckets`."""

    buckets: int | None = None
    prefix: str = ""

    command = "annotate"

    def __post_init__(self) -> None:
        if self.buckets is not None:
            check_whole("`buckets`", self.buckets, 1, MAX_BUCKETS)

    @property
    def added(self) -> tuple[str, ...]:
        """The names of the fields that each record gains."""
        names = ["perplexity", "log10", "tokens", "oov"]
        if self.is_ranked:
            names.append("bucket")
        return tuple(self.prefix + name for name in names)

    @property
    def is_ranked(self) -> bool:
        """Whether all records must be scored before any can be written."""
        return self.buckets is not None

    def cuts(self, records: int) -> list[int]:
        """How many of the records come before each part but the first."""
        parts = self.buckets or 1
        return [-(-part * records // parts) for part in range(1, parts)]

    def verdict(self, totals: Totals, part: Ints) -> tuple[Flags, pa.Table]:
        """Which rows go out, and their new fields."""
        columns = list(totals.columns().values())
        if self.is_ranked:
            columns.append(pa.array(part + 1, mask=totals.tokens == 0))
        kept = totals.tokens != _NO_RECORD
        return kept, pa.table(columns, list(self.added)).filter(kept)


@dataclass(frozen=True)
class Filtering:
    """Keep the records within bounds of perplexity, or the best share of them."""

    min_perplexity: float | None = None
    max_perplexity: float | None = None
    keep: float | None = None

    command = "filter"
    added = ()

    def __post_init__(self) -> None:
        bounds = {"min_perplexity": self.min_perplexity, "max_perplexity": self.max_perplexity}
        has_bounds = any(bound is not None for bound in bounds.values())
        if not (has_bounds or self.is_ranked) or (
            self.is_ranked and self.max_perplexity is not None
        ):
            raise UsageError("give one of `max_perplexity` and `keep`, or `min_perplexity`.")
        if self.keep is not None and not 0 < self.keep <= 1:
            raise OptionError(f"`keep` is a share, above 0 and at most 1, not {self.keep}.")
        for name, bound in bounds.items():
            if bound is not None and not bound > 0:
                raise OptionError(f"`{name}` must be above 0, not {bound}.")
        if (self.min_perplexity or 0) >= (self.max_perplexity or math.inf):
            raise OptionError("`min_perplexity` must be below `max_perplexity`.")

    @property
    def is_ranked(self) -> bool:
        """Whether all records must be scored before any can be written."""
        return self.keep is not None

    def cuts(self, records: int) -> list[int]:
        return [max(1, round((self.keep or 1) * records))]

    def verdict(self, totals: Totals, part: Ints) -> tuple[Flags, pa.Table]:
        kept, nats = (totals.tokens > 0) & (part == 0), totals.nats
        if self.min_perplexity is not None:
            kept &= nats >= math.log(self.min_perplexity)
        if self.max_perplexity is not None:
            kept &= nats < math.log(self.max_perplexity)
        return kept, pa.table({})


Task = Annotating | Filtering


@dataclass
class Tally:
    """How many records were read, and how many went out."""

    records: int = 0
    scored: int = 0  # Those that have tokens.
    kept: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.records + other.records, self.scored + other.scored, self.kept + other.kept
        )


class Written(NamedTuple):
    """A block's rows as they go out, and their count."""

    rows: Any
    tally: Tally


def scored(models: Sequence[Scorer], shard: Rewriter, block: Block) -> tuple[Totals, Skipped]:
    texts, faults = shard.texts(block)
    skipped = Skipped()
    for fault in faults:
        if not shard.file.options.skip_bad:
            raise fault
        skipped.add(fault)
    if not len(texts):
        return Totals(np.zeros(0), *np.zeros((2, 0), np.int64)), skipped
    totals = totals_of(models, texts)
    totals.tokens[as_numpy(texts.is_null())] = _NO_RECORD
    return totals, skipped


def written(task: Task, shard: Rewriter, block: Block, totals: Totals, part: Ints) -> Written:
    """What the `task` makes of a `block`, given its rows' scores and each one's ranked `part`."""
    kept, fields = task.verdict(totals, part)
    counts = (totals.tokens >= 0).sum(), (totals.tokens > 0).sum(), kept.sum()
    return Written(shard.written(block, kept, fields), Tally(*map(int, counts)))


def parts_of(nats: Floats, shard: int, first: int, cuts: Sequence[Rank]) -> Ints:
    """For each of a shard's rows from the `first` on, how many of the cuts it is at or past."""
    listed = np.array(list(map(tuple, cuts)), RANK)
    parts = listed["nats"].searchsorted(nats)
    tied = np.flatnonzero(listed["nats"].searchsorted(nats, "right") > parts)
    ranks = np.zeros(len(tied), RANK)
    ranks["nats"], ranks["shard"], ranks["row"] = nats[tied], shard, first + tied
    parts[tied] = listed.searchsorted(ranks, "right")
    return parts
