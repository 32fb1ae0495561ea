"""A corpus's n-grams in files, where any thread or any of Spark's executors can look them up.

Each token is listed in the order of the n tokens from it on. So one binary search tells exactly
whether the corpus has a run of up to n tokens, and where. A sieve of hashes spares most n-grams
that search.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ngramdb.pipelines.cleaning.record_tokens import ngram_hashes, ngram_starts
from ngramdb.runtime.arrays import Flags, Ints, as_numpy
from ngramdb.runtime.calls import report
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, NONE, UNKNOWN
from ngramdb.store.pages import WORD, pages
from ngramdb.store.tables import DOCUMENTS, WORDS
from ngramdb.text.tokens import Tokens

_ID = np.dtype(">i4")  # With the high byte first, runs of ids compare as their bytes do.
_TOKENS_AT_ONCE = 2**17
_SIEVE_SLOTS_PER_TOKEN = 16
_MOST_SIEVE_BITS = 28


class Shared(NamedTuple):
    """Runs of some records' tokens that the corpus has."""

    starts: Ints  # Sorted places among the records' tokens.
    places: Ints  # For each, where the corpus has it.


@dataclass(frozen=True)
class CorpusIndex:
    """The index of `n`-grams in a `folder`. In a corpus that `is_closed`, new words are unknown."""

    folder: Path
    n: int
    is_closed: bool

    @classmethod
    def build(cls, session: Session, entry: Entry, n: int, folder: Path) -> "CorpusIndex":
        """Write the index of a corpus into a new `folder`."""
        folder.mkdir()
        index = cls(folder, n, entry.closed)
        index._save("words", session.table(f"SELECT id, word FROM {WORDS.of(entry)}"))
        index._write_ids(session, entry)
        index._write_sieve_and_order(session)
        return index

    def whole_records(self, tokens: Tokens) -> Shared:
        """The records of fewer than n tokens that the corpus has, all in a row."""
        lengths = tokens.lengths
        is_short = (lengths > 0) & (lengths < self.n)
        return self._found(self._ids_of(tokens), tokens.offsets[:-1][is_short], lengths[is_short])

    def ngrams(self, tokens: Tokens) -> Shared:
        """The records' n-grams that the corpus has."""
        ids, starts = self._ids_of(tokens), ngram_starts(tokens.offsets, self.n)
        starts = starts[self._sieve[_slots(ids, self.n, len(self._sieve))[starts]]]
        return self._found(ids, starts, np.full(len(starts), self.n))

    def names_at(self, places: Ints) -> pa.Array:
        """The name of the corpus's document at each of the `places`."""
        documents = self._documents
        rows = as_numpy(documents["start"]).searchsorted(places, "right") - 1
        return documents["name"].take(rows).combine_chunks()

    def _found(self, ids: Ints, starts: Ints, lengths: Ints) -> Shared:
        """Those of the runs of `ids`, at the `starts` and of the `lengths`, that the corpus has."""
        windows = sliding_window_view(np.append(ids, np.full(self.n, NONE)).astype(_ID), self.n)
        held = sliding_window_view(self._ids, self.n)
        is_found, places = np.zeros(len(starts), bool), np.zeros(len(starts), np.int64)
        for first in range(0, len(starts), _TOKENS_AT_ONCE):
            some = slice(first, first + _TOKENS_AT_ONCE)
            is_past_end = np.arange(self.n) >= lengths[some, None]
            wanted = windows[starts[some]]
            wanted[is_past_end] = NONE  # So a short run sorts just before all that begin with it.
            ranks = _as_keys(held).searchsorted(_as_keys(wanted), sorter=self._order)
            places[some] = self._order.take(ranks, mode="clip")
            is_found[some] = ((held[places[some]] == wanted) | is_past_end).all(axis=1)
        return Shared(starts[is_found], places[is_found])

    def _ids_of(self, tokens: Tokens) -> Ints:
        ids = np.full(len(tokens.words), UNKNOWN if self.is_closed else ABSENT, np.int32)
        used_as = pc.index_in(self._words["word"], tokens.words)
        ids[as_numpy(used_as.drop_null())] = as_numpy(self._words["id"].filter(used_as.is_valid()))
        return ids[tokens.indices]

    def _write_ids(self, session: Session, entry: Entry) -> None:
        """All the documents' ids end to end, with NONE before each document and after the last."""
        starts, numbers, last = [], [], -1
        with open(self.folder / "ids", "wb") as file:
            for page in pages(session, entry, ()):
                opens = np.diff(page.document, prepend=last) != 0
                gaps = page.offsets[:-1][opens]
                starts.append(file.tell() // _ID.itemsize + gaps + np.arange(len(gaps)))
                numbers.append(page.document[opens])
                file.write(np.insert(page.columns[WORD], gaps, NONE).astype(_ID).data)
                last = page.document[-1] if len(page.document) else last
            file.write(np.full(self.n, NONE, _ID).data)
        documents = session.table(
            f"SELECT start, name FROM starts JOIN {DOCUMENTS.of(entry)} USING (id) ORDER BY start",
            starts=pa.table({"id": np.concatenate(numbers), "start": np.concatenate(starts)}),
        )
        self._save("documents", documents)

    def _write_sieve_and_order(self, session: Session) -> None:
        ids, n = self._ids, self.n
        bits = min((len(ids) * _SIEVE_SLOTS_PER_TOKEN).bit_length(), _MOST_SIEVE_BITS)
        sieve = np.zeros(2**bits, bool)
        schema = pa.schema({"ngram": pa.binary(n * _ID.itemsize), "place": pa.int64()})

        def listed() -> Iterator[pa.RecordBatch]:
            for first in range(0, len(ids) - n + 1, _TOKENS_AT_ONCE):
                some = ids[first : first + _TOKENS_AT_ONCE + n - 1]
                sieve[_slots(some, n, len(sieve))] = True
                ngrams = pa.py_buffer(sliding_window_view(some, n).tobytes())
                places = first + np.arange(len(some) - n + 1)
                keys = pa.Array.from_buffers(schema.types[0], len(places), [None, ngrams])
                yield pa.record_batch([keys, places], schema)

        report("Indexing the corpus")
        in_order = session.stream(
            "SELECT place FROM listed ORDER BY ngram, place",
            listed=pa.RecordBatchReader.from_batches(schema, listed()),
        )
        with open(self.folder / "order", "wb") as file:
            for rows in in_order:
                file.write(as_numpy(rows["place"]).data)
        sieve.tofile(self.folder / "sieve")

    def _save(self, name: str, rows: pa.Table) -> None:
        with pa.ipc.new_file(str(self.folder / name), rows.schema) as writer:
            writer.write_table(rows.combine_chunks())

    def _table(self, name: str) -> pa.Table:
        return pa.ipc.open_file(pa.memory_map(str(self.folder / name))).read_all()

    def _array(self, name: str, kind: Any) -> NDArray[Any]:
        return np.asarray(np.memmap(self.folder / name, kind, "r"))

    @cached_property
    def _words(self) -> pa.Table:
        return self._table("words")

    @cached_property
    def _documents(self) -> pa.Table:
        return self._table("documents")

    @cached_property
    def _ids(self) -> Ints:
        return self._array("ids", _ID)

    @cached_property
    def _order(self) -> Ints:
        return self._array("order", np.int64)

    @cached_property
    def _sieve(self) -> Flags:
        return self._array("sieve", bool)

    def __reduce__(self) -> tuple[Any, ...]:
        """An executor maps the files for itself."""
        return CorpusIndex, (self.folder, self.n, self.is_closed)


def _slots(ids: Ints, n: int, slots: int) -> Ints:
    """For the n-gram from each of the `ids` on, its place in a sieve. `slots` is a power of 2."""
    hashes = ngram_hashes(ids.astype(np.uint64), n)
    return (hashes >> np.uint64(65 - slots.bit_length())).view(np.int64)


def _as_keys(ngrams: Ints) -> NDArray[np.bytes_]:
    """Each row of ids as one string of bytes. Nothing is copied."""
    return ngrams.view(f"S{ngrams.shape[1] * _ID.itemsize}")[:, 0]
