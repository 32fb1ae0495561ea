"""Find the words that are a slip or two from a written one, without a scan of the vocabulary.

Two words are within n slips only if they become the same once up to n letters are deleted from
each. That holds for their first few letters too. So each word is filed under a hash of each such
remnant of its start, and only the words that share one with the written word are compared with it.
The idea is that of Wolf Garbe's SymSpell.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from ngramdb.runtime.arrays import Ints, ranges
from ngramdb.runtime.calls import check

_LETTERS = 8  # How much of a word's start is filed.
_MOST_UNDER_A_KEY = 64  # Of the words that share a remnant, only so many are compared.
_WORDS_AT_ONCE = 2000
_NUMBER_BITS = 24  # An entry is a hash, with a word's number in these low bits.
_NUMBER = np.uint64(2**_NUMBER_BITS - 1)


class Neighbours:
    """An index of `words`, the likeliest first, under their starts less up to so many `deleted`."""

    def __init__(self, words: Sequence[str], deleted: int) -> None:
        self._words = np.array(words, object)
        self._lengths = np.fromiter(map(len, words), np.int64)
        self._weights = _weights(deleted)
        self._entries = self._entries_of(words)

    def near(self, written: Sequence[str]) -> tuple[Ints, Ints, Ints]:
        """Pairs of a `written` word and another that shares a remnant and is within two slips.

        Returns:
            For each pair, the written word's number, the indexed word's, and the number of slips.
        """
        pairs = []
        for first in range(0, max(len(written), 1), _WORDS_AT_ONCE):
            check()
            asked, found, slips = self._near_some(written[first : first + _WORDS_AT_ONCE])
            pairs.append((first + asked, found, slips))
        asked, found, slips = map(np.concatenate, zip(*pairs, strict=True))
        return asked, found, slips

    def _near_some(self, written: Sequence[str]) -> tuple[Ints, Ints, Ints]:
        wanted = self._entries_of(written)
        firsts = self._entries.searchsorted(wanted & ~_NUMBER)
        sizes = self._entries.searchsorted(wanted | _NUMBER, "right") - firsts
        sizes = np.minimum(sizes, _MOST_UNDER_A_KEY)
        found = self._entries[ranges(firsts, sizes)] & _NUMBER
        pairs = _distinct(np.repeat(wanted & _NUMBER, sizes) << np.uint64(_NUMBER_BITS) | found)
        asked, found = np.divmod(pairs.astype(np.int64), 2**_NUMBER_BITS)

        lengths = np.fromiter(map(len, written), np.int64)
        may_be_near = abs(lengths[asked] - self._lengths[found]) <= 2
        asked, found = asked[may_be_near], found[may_be_near]
        ours, theirs = np.array(written, object)[asked].tolist(), self._words[found].tolist()
        slips = cpdist(ours, theirs, scorer=OSA.distance, score_cutoff=2).astype(np.int64).ravel()
        is_near = (slips > 0) & (slips <= 2)
        return asked[is_near], found[is_near], slips[is_near]

    def _entries_of(self, words: Sequence[str]) -> NDArray[np.uint64]:
        """The entries of all the `words`, in order."""
        # A short word is padded with zeros, which add nothing to a hash.
        letters = np.array(words, f"U{_LETTERS}").view(np.uint32).reshape(-1, _LETTERS)
        entries: NDArray[np.uint64] = letters.astype(np.uint64) @ self._weights
        entries &= ~_NUMBER
        entries |= np.arange(len(words), dtype=np.uint64)[:, None]
        return _distinct(entries.ravel())


def _weights(deleted: int) -> NDArray[np.uint64]:
    """A column for each way to delete letters. A start times a column is that remnant's hash."""
    factors = np.random.default_rng(0).integers(2**64, size=_LETTERS, dtype=np.uint64)
    columns = []
    for size in range(_LETTERS - deleted, _LETTERS + 1):
        for kept in combinations(range(_LETTERS), size):
            column = np.zeros(_LETTERS, np.uint64)
            column[list(kept)] = factors[:size]
            columns.append(column)
    return np.column_stack(columns)


def _distinct(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The `values` in order, once each. It sorts them in place, and is quicker than `np.unique`."""
    values.sort()
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return values[is_new]
