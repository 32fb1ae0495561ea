"""Look n-grams up in the exact index that models/frozen/index.py lays out."""

from typing import Any

import cython
from cython.cimports.ngramdb.kernels.machine import (
    U64,
    Bytes,
    DoubleColumn,
    FloatColumn,
    Int64s,
    Size,
    UInt32Column,
    WritableInt64s,
    prefetch,
    wrapped,
)
from cython.cimports.ngramdb.kernels.run import SLOTS, Level, Run


@cython.final
@cython.cclass
class Buckets:
    """An index's arrays. A key's high bits choose a bucket of rows, which hold its `low` bits.

    Args:
        low: How many bits of a key its row holds.
        starts: Each bucket's first row, and then the number of rows.
        rests: Each row's bits, which rise within a bucket.
    """

    low: Size
    starts: UInt32Column
    rests: UInt32Column

    def __init__(self, low: Size, starts: UInt32Column, rests: UInt32Column) -> None:
        self.low, self.starts, self.rests = low, starts, rests

    def find(self, keys: Int64s, rows: WritableInt64s) -> None:
        """Put the row of each of the `keys` in `rows`, or else the number of rows."""
        run: Run = Run()
        first: Size
        each: Size
        for first in range(0, len(keys), SLOTS):
            with cython.nogil:
                run.count = min(len(keys) - first, SLOTS)
                for each in range(run.count):
                    run.keys[each] = keys[first + each]
                self.find_rows(run)
                for each in range(run.count):
                    rows[first + each] = run.rows[each]

    @cython.cfunc
    @cython.nogil
    def find_rows(self, run: Run) -> cython.void:
        """As `find`, for the run's keys. Each pass prefetches what the next will read."""
        size: U64 = len(self.rests)
        each: Size
        if not size:
            for each in range(run.count):
                run.rows[each] = size
            return
        for each in range(run.count):
            prefetch(cython.address(self.starts[run.keys[each] >> self.low]))
        for each in range(run.count):
            bucket: U64 = run.keys[each] >> self.low
            # An empty bucket is taken to have one row, and a key that no row holds.
            first: U64 = min(self.starts[bucket], size - 1)
            end: U64 = min(self.starts[bucket + 1], size)
            is_empty: U64 = self.starts[bucket] >= end
            run.keys[each] = (run.keys[each] - (bucket << self.low)) | is_empty << 32
            run.rows[each], run.node_ends[each] = first, max(end, first + 1)
            prefetch(cython.address(self.rests[first]))
            prefetch(cython.address(self.rests[run.node_ends[each] - 1]))
        for each in range(run.count):
            row: U64 = self.nearest(run.rows[each], run.node_ends[each], run.keys[each])
            is_missing: U64 = self.rests[row] != run.keys[each]
            run.rows[each] = row + is_missing * (size - row)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def nearest(self, row: U64, end: U64, rest: U64) -> U64:
        """The last row before `end` that holds at most `rest`, or else the first.

        Nearly every bucket has at most four rows, and takes two halvings. Those are always made,
        so that the processor has no branch to guess.
        """
        left: U64 = end - row
        halvings: Size = 0
        while halvings < 2 or left > 1:
            half: U64 = left >> 1
            row += half * (self.rests[row + half] <= rest)
            left -= half
            halvings += 1
        return row


@cython.final
@cython.cclass
class ExactLevel(Level):
    """An n-gram's key is made of its context's row and its last word, so its handle is its row.

    Args:
        n, higher: As for any level.
        buckets, width, mask, multiplier: Its index. The mask keeps a key's bits.
        log10: Each row's probability, in single or double precision.
        backoff: Each row's weight, in the same precision. The highest order has none.
        listed: Whether each row is listed. If all are, it is empty.
    """

    buckets: Buckets
    width: U64
    multiplier: U64
    mask: U64
    is_double: cython.bint
    log10: FloatColumn
    backoff: FloatColumn
    double_log10: DoubleColumn
    double_backoff: DoubleColumn
    listed: Bytes

    def __init__(
        self,
        n: Size,
        higher: Level | None,
        buckets: Buckets,
        width: U64,
        mask: U64,
        multiplier: U64,
        log10: Any,
        backoff: Any,
        listed: Bytes,
    ) -> None:
        super().__init__(n, higher)
        self.buckets, self.listed = buckets, listed
        self.width, self.multiplier, self.mask = width, multiplier, mask
        self.is_double = log10.itemsize == 8
        if self.is_double:
            self.double_log10, self.double_backoff = log10, backoff
        else:
            self.log10, self.backoff = log10, backoff

    @cython.cfunc
    @cython.nogil
    def find(self, run: Run) -> cython.void:
        n: Size = self.n
        size: U64 = len(self.buckets.rests)
        each: Size
        for each in range(run.count):
            slot: Size = run.places[each]
            run.keys[each] = self.key(run.handles[n - 1][run.previous[slot]], run.words[slot])
        self.buckets.find_rows(run)

        # Keep the places that were found, with no branch for the processor to guess wrong.
        found: Size = 0
        for each in range(run.count):
            run.places[found] = run.places[each]
            run.rows[found] = run.rows[each]
            found += run.rows[each] < size
        run.count = found

        for each in range(run.count):
            row: U64 = run.rows[each]
            weight: float = 0.0
            if self.higher is not None:
                weight = self.double_backoff[row] if self.is_double else self.backoff[row]
            log10: float = self.double_log10[row] if self.is_double else self.log10[row]
            is_listed: cython.bint = True
            if run.wants_listed and len(self.listed):
                is_listed = self.listed[row]
            run.record(run.places[each], n, row, log10, weight, is_listed)

    @cython.cfunc
    @cython.nogil
    def expect(self, handle: U64, word: U64) -> cython.void:
        row: Size = self.buckets.starts[self.key(handle, word) >> self.buckets.low]
        if row + 1 < len(self.buckets.rests):
            prefetch(cython.address(self.buckets.rests[row]))
            prefetch(cython.address(self.buckets.rests[row + 1]))

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def key(self, context: U64, word: U64) -> U64:
        return wrapped((context * self.width + word) * self.multiplier) & self.mask
