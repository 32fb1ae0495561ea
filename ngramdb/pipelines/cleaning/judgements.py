"""What `dedup` and `decontaminate` find of each record, and the verdict that follows."""

from typing import NamedTuple

import pyarrow as pa

from ngramdb.pipelines.jobs import Tally, Verdict
from ngramdb.runtime.arrays import Ints, as_numpy


class Judgements(NamedTuple):
    """A row for each of a block's rows."""

    tokens: Ints
    reason: pa.Array  # Why the record is removed; null if it is kept.
    source: pa.Array  # The name of the record or document that it repeats.
    text: pa.Array  # What is left of a kept record's text; null if that is all of it.

    def as_findings(self) -> pa.RecordBatch:
        """These as a pipeline keeps them."""
        return pa.record_batch(self._asdict())


def explaining_fields(prefix: str) -> tuple[str, str]:
    """The names of the fields that a removed record gains, each after the `prefix`."""
    return f"{prefix}reason", f"{prefix}source"


def verdict_on(findings: pa.RecordBatch, prefix: str) -> Verdict:
    """The verdict on a block whose `findings` are `Judgements`."""
    explaining = pa.table([findings["reason"], findings["source"]], list(explaining_fields(prefix)))
    kept = as_numpy(findings["reason"].is_null())
    return Verdict(kept, pa.table({}), explaining, findings["text"])


def summary(tally: Tally) -> str:
    """A sentence that tells the user how many records were kept, and how many of those cut."""
    kept = (
        f"Kept {tally.kept:,} of {tally.records:,} {'record' if tally.records == 1 else 'records'}"
    )
    return f"{kept}, and cut passages out of {tally.cut:,}." if tally.cut else f"{kept}."
