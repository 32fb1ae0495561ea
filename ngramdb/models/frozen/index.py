"""Find an n-gram's row from its context's row and its last word, exactly.

The key is `context * width + word`. Multiplying by an odd number, modulo 2^bits, mixes keys with no
collision. Rows lie in the order of their mixed keys: the high bits choose a bucket of one or two
rows, and only the `low` bits are stored.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngramdb.errors import CorpusError
from ngramdb.kernels.exact_level import Buckets
from ngramdb.models.frozen.scratch_array import ScratchArray, by_window, release
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Ints, offsets_of
from ngramdb.text.ids import ABSENT

_GOLDEN_RATIO = 0x9E3779B97F4A7C15
_MOST_ROWS = 2**31 - 1
_NOTHING = np.zeros(0, np.uint32)


def multiplier_for(bits: int) -> int:
    """The odd number that mixes keys of so many `bits`."""
    return _GOLDEN_RATIO >> (64 - bits) | 1


def _low_bits(bits: int, rows: int) -> int:
    return max(min(bits - max(rows.bit_length() - 1, 0), 32), 0)


class RepeatedKeyError(ValueError):
    """An index was to be filled with the same mixed `key` twice."""

    def __init__(self, key: int) -> None:
        self.key = key


@dataclass(frozen=True)
class Index:
    """Finds an n-gram's row from the row of its context and its last word."""

    width: int
    bits: int
    low: int
    starts: NDArray[np.uint32]  # Each bucket's first row.
    rests: NDArray[np.uint32]

    @classmethod
    def planned(cls, contexts: int, width: int, rows: int) -> "Index":
        """One that can already mix keys, for `filled`."""
        if rows > _MOST_ROWS:
            raise CorpusError(f"a frozen model has at most {_MOST_ROWS:,} n-grams of one order.")
        bits = max((contexts * width).bit_length(), 1)
        return cls(width, bits, _low_bits(bits, rows), _NOTHING, _NOTHING)

    @classmethod
    def of_sorted(cls, width: int, bits: int, keys: Ints) -> "Index":
        """The index of mixed `keys` that are in order."""
        low = _low_bits(bits, len(keys))
        starts = offsets_of(np.bincount(keys >> low, minlength=2 ** (bits - low)))
        rests = keys & (2**low - 1)
        return cls(width, bits, low, starts.astype(np.uint32), rests.astype(np.uint32))

    @property
    def buckets(self) -> Buckets:
        """The arrays, as the kernel reads them."""
        return Buckets(self.low, self.starts.data, self.rests.data)

    def mixed(self, contexts: Ints, words: Ints) -> Ints:
        """A key for each context and word. No two pairs share one."""
        keys = np.multiply(contexts, self.width, dtype=np.int64)
        keys += words
        keys *= multiplier_for(self.bits)
        keys &= 2**self.bits - 1
        return keys

    def filled(self, space: Workspace, mixed: Ints, columns: dict[str, Any]) -> "Index":
        """The index of those keys. Each of the columns is replaced by one in the rows' order."""
        rests = space.array(len(mixed), np.uint32)
        starts = space.array(2 ** (self.bits - self.low) + 1, np.uint32, len(mixed))
        moved = {name: space.array(len(mixed), each.dtype) for name, each in columns.items()}

        def lay(rows: slice, places: Ints, keys: Ints) -> tuple[int, int, Ints]:
            if (is_repeated := keys[1:] == keys[:-1]).any():
                raise RepeatedKeyError(int(keys[is_repeated.argmax()]))
            rests[rows] = keys & (2**self.low - 1)
            for name, each in columns.items():
                each.take(places, out=moved[name][rows], mode="clip")
            first = int(keys[0]) >> self.low
            return rows.start, first, np.bincount((keys >> self.low) - first)

        done = 0  # A bucket may straddle two parts.
        for row, first, sizes in space.in_order(mixed, lay):
            firsts, last = row + np.cumsum(sizes) - sizes, first + len(sizes)
            starts[done:first] = row
            starts[max(first, done) : last] = firsts[max(done - first, 0) :]
            done = last
        columns |= moved
        return replace(self, starts=starts, rests=rests)

    def find(self, contexts: Ints, words: Ints) -> Ints:
        """Each n-gram's row, or else the number of rows."""
        keys, buckets = np.asarray(self.mixed(contexts, words)), self.buckets
        rows = np.empty(len(keys), np.int64)
        for some in by_window(self.starts, keys >> self.low):
            found = np.empty_like(wanted := keys[some])
            buckets.find(wanted.data, found.data)
            rows[some] = found
            if isinstance(self.rests, ScratchArray):
                release(self.rests.mapping)
        return rows

    def keys(self, rows: slice) -> Ints:
        """Those rows' mixed keys."""
        first, last = self.starts.searchsorted(
            np.array([rows.start, rows.stop - 1], np.uint32), "right"
        )
        sizes = np.diff(self.starts[first - 1 : last + 1].clip(rows.start, rows.stop).astype(int))
        is_whole = len(sizes) == last - first + 1 and sizes.sum() == rows.stop - rows.start
        if not is_whole or sizes.min() < 0:
            raise IndexError("the buckets of a damaged index do not hold its rows")
        keys: Ints = np.repeat(np.arange(first - 1, last) << self.low, sizes)
        keys |= self.rests[rows]
        return keys

    def find_or_absent(self, contexts: Ints, words: Ints) -> Ints:
        """Each n-gram's row, or else ABSENT, which a context may be too."""
        rows = self.find(contexts, words)
        rows[(rows == len(self.rests)) | (contexts == ABSENT)] = ABSENT
        return rows

    def pairs(self, rows: slice) -> tuple[Ints, Ints]:
        """Those rows' contexts and words."""
        keys = self.keys(rows)
        keys *= pow(multiplier_for(self.bits), -1, 2**self.bits)
        keys &= 2**self.bits - 1
        contexts = keys // self.width
        return contexts, keys - contexts * self.width
