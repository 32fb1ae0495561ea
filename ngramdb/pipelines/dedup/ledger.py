"""All the input's records, on disk, with what has been decided about each.

Records are numbered from 0 through all the shards.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.pipelines.cleaning.judgements import Judgements
from ngramdb.pipelines.findings import SavedFindings
from ngramdb.runtime.arrays import Flags, Ints, as_numpy, offsets_of, strings
from ngramdb.runtime.calls import report
from ngramdb.text.cutting import bytes_of

REASONS = (None, "exact", "near", "substring")
BYTES_AT_ONCE = 2**21  # About how much of the records' text is worked on in one step.
_RECORDS_AT_ONCE = 2**16

_SPAN = np.dtype([("start", np.int64), ("size", np.int32)])  # Some bytes in the file of texts.
_ROW = np.dtype(
    [
        ("tokens", np.int32),
        ("spelled", _SPAN),
        ("text", _SPAN),  # As it is written. Only a job that cuts keeps it.
        ("is_cut", bool),
        ("spelled_rest", _SPAN),  # What is to take the place of `spelled`, if it is cut.
        ("reason", np.int8),  # Its place in `REASONS`.
        ("source", np.int64),
    ]
)


class Ledger:
    """Made of the `saved` findings of so many `shards`: `tokens`, `spelled` and perhaps `text`."""

    def __init__(self, saved: SavedFindings, shards: int) -> None:
        self._saved = saved
        self._texts = saved.folder / "texts"
        self._block_sizes: list[list[int]] = []  # By shard.
        with open(saved.folder / "ledger", "wb") as file:
            for shard in range(shards):
                report("Gathering the records", shard / shards)
                self._block_sizes.append([])
                for _, findings in saved.of(shard):
                    file.write(self._new_rows(findings).data)
                    self._block_sizes[shard].append(len(findings))
                saved.discard(shard)
            file.write(bytes(_ROW.itemsize))  # An empty file could not be mapped.
        self._rows = np.asarray(np.memmap(saved.folder / "ledger", _ROW, "r+"))[:-1]

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def folder(self) -> Path:
        """A scratch folder for further files."""
        return self._saved.folder

    @property
    def tokens(self) -> Ints:
        """How many tokens each record had at first."""
        return self._rows["tokens"]

    @property
    def sizes(self) -> Ints:
        """How many bytes each record's spelled tokens have."""
        return self._rows["spelled"]["size"]

    def are_kept(self, records: Ints) -> Flags:
        """Whether each of the `records` has not been removed."""
        is_kept: Flags = self._rows["reason"][records] == 0
        return is_kept

    def numbers(self) -> Iterator[Ints]:
        """All the records, in batches."""
        for first in range(0, len(self), _RECORDS_AT_ONCE):
            yield np.arange(first, min(first + _RECORDS_AT_ONCE, len(self)))

    def kept(self, doing: str, least_tokens: int = 1) -> Iterator[Ints]:
        """The kept records that have so many tokens, in batches. `doing` labels the progress."""
        for records in self.numbers():
            records = records[self.are_kept(records) & (self.tokens[records] >= least_tokens)]
            for some in batches_by_size(self.sizes[records]):
                report(doing, records[some.start] / len(self))
                yield records[some]

    def spelled(self, records: Ints) -> pa.Array:
        """The spelled tokens of the `records`."""
        spans = self._rows["spelled"][records]
        return self._read(spans["start"], spans["size"])

    def spelled_within(self, records: Ints, offsets: Ints, sizes: Ints) -> pa.Array:
        """So many bytes of each record's spelled tokens, from an offset on and up to their end."""
        spans = self._rows["spelled"][records]
        sizes = np.minimum(sizes, spans["size"] - offsets)
        return self._read(spans["start"] + offsets, sizes).view(pa.binary())

    def texts(self, records: Ints) -> pa.Array:
        """The texts of the `records` as they are written, less what has been cut."""
        spans = self._rows["text"][records]
        return self._read(spans["start"], spans["size"])

    def remove(self, records: Ints, reason: str, sources: Ints) -> None:
        """Remove each of the `records` for repeating its source, unless it is removed already."""
        records, firsts = np.unique(records, return_index=True)
        is_new = self.are_kept(records)
        self._rows["reason"][records[is_new]] = REASONS.index(reason)
        self._rows["source"][records[is_new]] = sources[firsts][is_new]

    def cut(self, records: Ints, texts: pa.Array, spelled: pa.Array) -> None:
        """Give the `records` shorter `texts`, whose tokens are `spelled` so.

        Until `respell`, their old tokens are still read, since other records may repeat those.
        """
        self._rows["text"][records] = self._append(texts)
        self._rows["spelled_rest"][records] = self._append(spelled)
        self._rows["is_cut"][records] = True

    def respell(self) -> None:
        """Let each record that was cut have only the tokens that are left."""
        for records in self.numbers():
            cut = records[self._rows["is_cut"][records]]
            self._rows["spelled"][cut] = self._rows["spelled_rest"][cut]

    def save_judgements(self, names: Sequence[str]) -> None:
        """Save the decisions as the findings of the shards, which have these `names`."""
        firsts = offsets_of(np.array([sum(sizes) for sizes in self._block_sizes]))
        shard_names = strings(names)

        def judgements(records: Ints) -> pa.RecordBatch:
            rows = self._rows[records]
            shards = firsts.searchsorted(rows["source"], "right") - 1
            numbers = pa.array(rows["source"] - firsts[shards] + 1, mask=rows["reason"] == 0)
            sources = pc.binary_join_element_wise(
                shard_names.take(shards), numbers.cast(pa.string()), ":"
            )
            is_cut = rows["is_cut"] & (rows["reason"] == 0)
            nothing = pa.nulls(len(records), pa.string())
            texts = pc.replace_with_mask(nothing, is_cut, self.texts(records[is_cut]))
            reasons = strings(REASONS).take(rows["reason"])
            return Judgements(rows["tokens"], reasons, sources, texts).as_findings()

        for shard, sizes in enumerate(self._block_sizes):
            edges = firsts[shard] + offsets_of(np.array(sizes))
            self._saved.save(shard, map(judgements, map(np.arange, edges[:-1], edges[1:])))
        self._texts.unlink()

    def _new_rows(self, findings: pa.RecordBatch) -> np.ndarray:
        rows = np.zeros(len(findings), _ROW)
        rows["tokens"] = as_numpy(findings["tokens"])
        for name in findings.column_names[1:]:
            rows[name] = self._append(findings[name])
        return rows

    def _append(self, texts: pa.Array) -> np.ndarray:
        """Add the `texts` to the file, and give their spans."""
        characters, bounds = bytes_of(texts)
        spans = np.zeros(len(texts), _SPAN)
        with open(self._texts, "ab") as file:
            spans["start"] = file.tell() + offsets_of(np.diff(bounds))[:-1]
            spans["size"] = np.diff(bounds)
            file.write(characters[bounds[0] : bounds[-1]])
        return spans

    def _read(self, starts: Ints, sizes: Ints) -> pa.Array:
        """Texts from the file. Those that lie end to end are read at once."""
        bounds = offsets_of(sizes)
        characters = memoryview(bytearray(int(bounds[-1])))
        firsts = np.flatnonzero(starts != np.append(-1, starts + sizes)[:-1])
        edges = np.append(bounds[firsts], bounds[-1]).tolist()
        with open(self._texts, "rb", buffering=0) as file:
            for start, begin, end in zip(starts[firsts].tolist(), edges, edges[1:], strict=False):
                file.seek(start)
                file.readinto(characters[begin:end])
        buffers = pa.py_buffer(bounds.astype(np.int32)), pa.py_buffer(characters)
        return pa.StringArray.from_buffers(len(sizes), *buffers)


def batches_by_size(sizes: Ints) -> Iterator[slice]:
    """Slices of items that have these `sizes` in bytes, each of which is one step's work."""
    batch = offsets_of(sizes)[:-1] // BYTES_AT_ONCE
    edges = np.append(np.flatnonzero(np.diff(batch, prepend=-1)), len(sizes)).tolist()
    return map(slice, edges[:-1], edges[1:])
