"""What a pipeline does to each block of a shard: examine its texts, and write its rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.formats.plain_text import PlainTextRewriter
from ngramdb.formats.rewriting import Block, Rewriter
from ngramdb.formats.skipping import Skipped
from ngramdb.pipelines.jobs import NO_RECORD, Examiner, Tally, Verdict
from ngramdb.runtime.arrays import Flags, as_numpy


class Side(NamedTuple):
    """The kept records or the removed ones, and the form in which they go out."""

    is_removed: bool
    added: tuple[str, ...]  # The names of the fields that they gain.
    converted_to: str = ""  # The extension of the format whose records plain lines become.

    def writer(self, reader: Rewriter) -> Rewriter:
        """A rewriter for this side's rows, given the one that has begun to read them."""
        if isinstance(reader, PlainTextRewriter):
            return replace(reader, added=self.added, target=self.converted_to)
        return replace(reader, added=self.added)


class Written(NamedTuple):
    """A block's rows as they go out on each side, and their count."""

    rows: dict[Side, Any]
    tally: Tally


def examined(examiner: Examiner, shard: Rewriter, block: Block) -> tuple[pa.RecordBatch, Skipped]:
    """The findings for a `block` of a `shard`, and the bad records that were passed over."""
    texts, faults = shard.texts(block)
    skipped = Skipped()
    for fault in faults:
        if not shard.file.options.skip_bad:
            raise fault
        skipped.add(fault)
    findings = examiner.examine(texts)
    tokens = np.where(as_numpy(texts.is_valid()), as_numpy(findings["tokens"]), NO_RECORD)
    place = findings.schema.get_field_index("tokens")
    return findings.set_column(place, "tokens", pa.array(tokens, pa.int64())), skipped


def written(
    shard: Rewriter, block: Block, findings: pa.RecordBatch, verdict: Verdict, sides: Sequence[Side]
) -> Written:
    """The rows of a `block` for each of the `sides`, as the `verdict` on its `findings` has it."""
    tokens = as_numpy(findings["tokens"])
    is_record = tokens != NO_RECORD
    kept, cut = verdict.kept & is_record, 0
    if verdict.texts is not None:
        cut = len(verdict.texts) - verdict.texts.null_count
    if cut:
        block = shard.with_texts(block, verdict.texts)
    rows = {}
    for side in sides:
        chosen = is_record & ~kept if side.is_removed else kept
        fields = _rows_of(verdict.explaining if side.is_removed else verdict.added, chosen)
        rows[side] = side.writer(shard).written(block, chosen, fields)
    return Written(rows, Tally(int(is_record.sum()), int((tokens > 0).sum()), int(kept.sum()), cut))


def _rows_of(fields: pa.Table, chosen: Flags) -> pa.Table:
    return fields.filter(chosen) if fields.num_columns else fields
