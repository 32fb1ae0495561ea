"""What `annotate` and `filter` make of a record's scores."""

import math
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.models.documents import Totals
from ngramdb.pipelines.jobs import NO_RECORD, Tally, Verdict
from ngramdb.runtime.arrays import Ints, strings

MAX_BUCKETS = 10_000


@dataclass(frozen=True)
class Annotating:
    """Give each record its scores, and its bucket if there are `buckets`."""

    buckets: int | None = None
    prefix: str = ""

    command = "annotate"
    explaining = ()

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

    def verdict(self, totals: Totals, part: Ints) -> Verdict:
        """The verdict on rows that have these `totals`, each in a `part` of the ranking."""
        columns = list(totals.columns().values())
        if self.is_ranked:
            columns.append(pa.array(part + 1, mask=totals.tokens == 0))
        kept = totals.tokens != NO_RECORD
        return Verdict(kept, pa.table(columns, list(self.added)), pa.table({}))

    def summary(self, tally: Tally) -> str:
        """A sentence that tells the user what was done."""
        return f"Annotated {tally.records:,} {'record' if tally.records == 1 else 'records'}."


@dataclass(frozen=True)
class Filtering:
    """Keep the records within bounds of perplexity, or the best share of them."""

    min_perplexity: float | None = None
    max_perplexity: float | None = None
    keep: float | None = None
    prefix: str = field(default="", repr=False)  # It changes nothing in the kept records.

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

    @property
    def explaining(self) -> tuple[str, ...]:
        """The name of the field that says why a record was removed."""
        return (f"{self.prefix}reason",)

    def cuts(self, records: int) -> list[int]:
        """How many of the records are kept by their rank."""
        return [max(1, round((self.keep or 1) * records))]

    def verdict(self, totals: Totals, part: Ints) -> Verdict:
        """The verdict on rows that have these `totals`, each in a `part` of the ranking."""
        faults = {"empty": totals.tokens <= 0, "keep": part > 0}
        if self.min_perplexity is not None:
            faults["min_perplexity"] = ~(totals.nats >= math.log(self.min_perplexity))
        if self.max_perplexity is not None:
            faults["max_perplexity"] = ~(totals.nats < math.log(self.max_perplexity))
        has_fault = np.stack(list(faults.values()))
        reasons = strings(list(faults)).take(has_fault.argmax(axis=0))
        explaining = pa.table([reasons], list(self.explaining))
        return Verdict(has_fault.sum(axis=0) == 0, pa.table({}), explaining)

    def summary(self, tally: Tally) -> str:
        """A sentence that tells the user what was done."""
        return f"Kept {tally.kept:,} of the {tally.scored:,} records that have tokens."


Criterion = Annotating | Filtering
