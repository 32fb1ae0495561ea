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
)
from cython.cimports.ngramdb.kernels.run import SLOTS, Level, Run

_SHORT_BUCKET = cython.declare(Size, 8)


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
        for each in range(run.count):
            prefetch(cython.address(self.starts[run.keys[each] >> self.low]))
        for each in range(run.count):
            run.rows[each] = self.starts[run.keys[each] >> self.low]
            if run.rows[each] < size:
                prefetch(cython.address(self.rests[run.rows[each]]))
        for each in range(run.count):
            bucket: U64 = run.keys[each] >> self.low
            end: U64 = self.starts[bucket + 1]
            rest: U64 = run.keys[each] - (bucket << self.low)
            run.rows[each] = self.row_within(run.rows[each], min(end, size), rest)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def row_within(self, row: Size, end: Size, rest: U64) -> Size:
        """The row before `end` that holds `rest`, or else the number of rows."""
        while end - row > _SHORT_BUCKET:
            middle: Size = (row + end) >> 1
            if self.rests[middle] <= rest:
                row = middle
            else:
                end = middle
        while row < end:
            if self.rests[row] == rest:
                return row
            row += 1
        return len(self.rests)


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
        run.mix_keys(n, self.width, self.multiplier, self.mask)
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
