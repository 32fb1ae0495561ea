"""Cut out each run of n tokens or more that occurred earlier (Lee et al. 2022).

An n-gram's place is one number: its record, and then the offset of its first byte in the record's
spelled tokens. So places sort as the input does, and an n-gram's bytes can be read from its place.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.pipelines.cleaning.cutting import MAX_CUTTINGS, without_ngrams
from ngramdb.pipelines.cleaning.record_tokens import (
    Hashes,
    ngram_hashes,
    ngram_starts,
    record_tokens,
)
from ngramdb.pipelines.dedup.grouping import group_by_hash
from ngramdb.pipelines.dedup.ledger import Ledger, batches_by_size
from ngramdb.pipelines.dedup.spelled import byte_offsets, spelled, token_hashes, tokens_in
from ngramdb.runtime.arrays import Flags, Ints, as_numpy
from ngramdb.runtime.calls import report
from ngramdb.runtime.pool import in_parallel
from ngramdb.store.connection.session import Session
from ngramdb.text.settings import Settings
from ngramdb.text.tokens import Tokens

_OFFSET_BITS = 31
_OFFSET = 2**_OFFSET_BITS - 1
_SIEVE_BITS = 24


class _Repeats(NamedTuple):
    """The sorted `places` of n-grams, each with the `first` place that has the same hash."""

    places: Ints
    firsts: Ints


class _Cuts(NamedTuple):
    """Some records, each with what is left of it and with an earlier record that it repeated."""

    records: Ints
    sources: Ints
    texts: pa.Array
    tokens: Tokens


@dataclass(frozen=True)
class Substrings:
    """Cuts repeated runs of `n` tokens out of the `ledger`'s records, which `settings` read."""

    session: Session
    ledger: Ledger
    settings: Settings
    n: int

    def cut_all(self) -> None:
        """Cut until no n-gram occurs twice. A record that has no token left is removed."""
        # It says which hashes to group. After the first time, those of records that were just cut.
        sieve = np.ones(2**_SIEVE_BITS, bool)
        most_rows = int(self.ledger.tokens.sum())
        for cuttings in range(MAX_CUTTINGS + 1):
            self._group(sieve, most_rows)
            sieve[:] = False
            for cuts in in_parallel(self._cuts, self._repeats(), self.session.threads):
                is_gone = (cuts.tokens.lengths == 0) | (cuttings == MAX_CUTTINGS)
                self.ledger.remove(cuts.records[is_gone], "substring", cuts.sources[is_gone])
                self.ledger.cut(cuts.records, cuts.texts, spelled(cuts.tokens))
                sieve[_slots(self._ngrams(cuts.tokens)[0])] = True
            self.ledger.respell()
            if not sieve.any():
                return

    def _ngrams(self, tokens: Tokens) -> tuple[Hashes, Ints]:
        """The hash of each n-gram, and the place of its first token among the `tokens`."""
        starts = ngram_starts(tokens.offsets, self.n)
        return ngram_hashes(token_hashes(tokens), self.n)[starts], starts

    def _group(self, sieve: Flags, most_rows: int) -> None:
        def hashed(records: Ints) -> tuple[Hashes, Ints]:
            tokens = tokens_in(self.ledger.spelled(records))
            hashes, starts = self._ngrams(tokens)
            passes = sieve[_slots(hashes)]
            return hashes[passes], _places(records, tokens)[starts[passes]]

        records = self.ledger.kept("Hashing n-grams", self.n)
        batches = in_parallel(hashed, records, self.session.threads)
        rows = int(most_rows * np.count_nonzero(sieve) / len(sieve))
        group_by_hash(self.session, batches, rows, self.ledger.folder)

    def _repeats(self) -> Iterator[_Repeats]:
        """The n-grams whose hash occurred earlier, in batches of whole records."""
        query = "SELECT place, first FROM repeats WHERE place > first ORDER BY place"
        for places, firsts in _whole_records(self.session.stream(query, rows=2**18)):
            records, starts = np.unique(places >> _OFFSET_BITS, return_index=True)
            edges = np.append(starts, len(places))
            for some in batches_by_size(self.ledger.sizes[records]):
                report("Cutting", records[some.start] / len(self.ledger))
                own = slice(edges[some.start], edges[some.stop])
                yield _Repeats(places[own], firsts[own])

    def _cuts(self, repeats: _Repeats) -> _Cuts:
        records = np.unique(repeats.places >> _OFFSET_BITS)
        tokens = tokens_in(self.ledger.spelled(records))
        starts = _places(records, tokens).searchsorted(repeats.places)
        needed = _enough_to_cover(starts, self.n)
        starts, places, firsts = starts[needed], repeats.places[needed], repeats.firsts[needed]

        edges = byte_offsets(tokens)
        sizes = edges[starts + self.n] - edges[starts]
        is_true = as_numpy(pc.equal(self._bytes(places, sizes), self._bytes(firsts, sizes)))
        places, firsts = places[is_true], firsts[is_true]

        is_cut = np.isin(records, places >> _OFFSET_BITS)
        records, tokens = records[is_cut], tokens.only(is_cut)
        texts = self.ledger.texts(records)
        if len(records):
            starts = _places(records, tokens).searchsorted(places)
            texts = without_ngrams(texts, tokens, starts, self.n, self.settings)
        sources = firsts[places.searchsorted(records << _OFFSET_BITS)] >> _OFFSET_BITS
        return _Cuts(records, sources, texts, record_tokens(texts, self.settings))

    def _bytes(self, places: Ints, sizes: Ints) -> pa.Array:
        return self.ledger.spelled_within(places >> _OFFSET_BITS, places & _OFFSET, sizes)


def _places(records: Ints, tokens: Tokens) -> Ints:
    """The place of each of the `tokens` of the `records`."""
    edges = byte_offsets(tokens)
    origins = (records << _OFFSET_BITS) - edges[tokens.offsets[:-1]]
    places: Ints = np.repeat(origins, tokens.lengths) + edges[:-1]
    return places


def _slots(hashes: Hashes) -> Ints:
    """Each hash's place in the sieve. The highest bits are left to choose its partition."""
    slots: Ints = (hashes >> np.uint64(32)).view(np.int64) & (2**_SIEVE_BITS - 1)
    return slots


def _enough_to_cover(starts: Ints, n: int) -> Flags:
    """Of n-grams at sorted `starts`, a few that cover all their tokens.

    In a run of consecutive ones, these are the first, the last, and one in every n between them.
    """
    follows = np.diff(starts) == 1
    is_within = np.append(False, follows) & np.append(follows, False)
    needed: Flags = ~is_within | (starts % n == 0)
    return needed


def _whole_records(parts: Iterable[pa.Table]) -> Iterator[_Repeats]:
    """The rows of the `parts`, parted anew so that no record's rows are parted."""
    held: list[pa.Table] = []

    def taken() -> _Repeats:
        rows = pa.concat_tables(held)
        held.clear()
        return _Repeats(as_numpy(rows["place"]), as_numpy(rows["first"]))

    for part in parts:
        records = as_numpy(part["place"]) >> _OFFSET_BITS
        if len(records) and (before_last := int(records.searchsorted(records[-1]))):
            held.append(part[:before_last])
            yield taken()
            part = part[before_last:]
        held.append(part)
    yield taken()
