"""Look n-grams up in the packed rows that models/frozen/packed.py lays out, and pack those."""

from typing import Any

import cython
from cython.cimports.ngramdb.kernels.machine import (
    U64,
    Bytes,
    FloatColumn,
    Int64s,
    Size,
    WritableBytes,
    WritableInt64s,
    eight_bytes,
    prefetch,
    wrapped,
)
from cython.cimports.ngramdb.kernels.run import Level, Run


@cython.cfunc
@cython.nogil
@cython.inline
def _field(data: Bytes, first_bit: U64, bits: Size) -> U64:
    """The number in so many `bits` of the data, which are at most 56."""
    one: U64 = 1
    return (eight_bytes(data, first_bit >> 3) >> (first_bit & 7)) & ((one << bits) - 1)


def pack(data: WritableBytes, first_bit: U64, row_bits: Size, values: Int64s) -> None:
    """Write one field of consecutive rows into `data`, whose bits there must be zeros."""
    row: Size
    with cython.nogil:
        for row in range(len(values)):
            bit: U64 = first_bit + row * row_bits
            at: Size = bit >> 3
            left: U64 = values[row] << (bit & 7)
            while left:
                data[at] |= left & 0xFF
                left >>= 8
                at += 1


def unpack(data: Bytes, first_bit: U64, row_bits: Size, bits: Size, values: WritableInt64s) -> None:
    """Read one field, of so many `bits`, of consecutive rows into `values`."""
    row: Size
    with cython.nogil:
        for row in range(len(values)):
            values[row] = _field(data, first_bit + row * row_bits, bits)


@cython.final
@cython.cclass
class PackedLevel(Level):
    """Its keys and handles are those of an `ExactLevel`.

    Args:
        n, higher: As for any level.
        order: A sound `PackedOrder`.
        multiplier: That of its keys.
    """

    width: U64
    multiplier: U64
    mask: U64
    size: U64
    starts: Bytes
    start_bits: Size
    rows: Bytes
    row_bits: Size
    low: Size
    log10_bits: Size
    backoff_bits: Size
    listed_bits: Size
    log10: FloatColumn
    backoff: FloatColumn

    def __init__(self, n: Size, higher: Level | None, order: Any, multiplier: U64) -> None:
        super().__init__(n, higher)
        self.width, self.multiplier, self.mask = order.width, multiplier, (1 << order.bits) - 1
        self.starts, self.start_bits = order.starts.data, order.start_bits
        self.size, self.rows, self.row_bits = order.size, order.rows.data, sum(order.fields)
        self.low, self.log10_bits, self.backoff_bits, self.listed_bits = order.fields
        self.log10, self.backoff = order.log10.data, order.backoff.data

    @cython.cfunc
    @cython.nogil
    def find(self, run: Run) -> cython.void:
        each: Size
        bucket: U64
        for each in range(run.count):
            slot: Size = run.places[each]
            key: U64 = run.handles[self.n - 1][run.previous[slot]] * self.width + run.words[slot]
            run.keys[each] = wrapped(key * self.multiplier) & self.mask
            bucket = run.keys[each] >> self.low
            prefetch(cython.address(self.starts[bucket * self.start_bits >> 3]))
        for each in range(run.count):
            bucket = run.keys[each] >> self.low
            run.rows[each], run.node_ends[each] = self.start(bucket), self.start(bucket + 1)
            prefetch(cython.address(self.rows[run.rows[each] * self.row_bits >> 3]))
            prefetch(cython.address(self.rows[run.node_ends[each] * self.row_bits >> 3]))
        for each in range(run.count):
            if run.rows[each] < run.node_ends[each]:
                rest: U64 = run.keys[each] - (run.keys[each] >> self.low << self.low)
                row: U64 = self.nearest(run.rows[each], run.node_ends[each], rest)
                if _field(self.rows, row * self.row_bits, self.low) == rest:
                    self.record(run, run.places[each], row)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def start(self, bucket: U64) -> U64:
        return min(_field(self.starts, bucket * self.start_bits, self.start_bits), self.size)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def nearest(self, row: U64, end: U64, rest: U64) -> U64:
        """The last row before `end` that holds at most `rest`, or else the first."""
        left: U64 = end - row
        while left > 1:
            half: U64 = left >> 1
            row += half * (_field(self.rows, (row + half) * self.row_bits, self.low) <= rest)
            left -= half
        return row

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def record(self, run: Run, slot: Size, row: U64) -> cython.void:
        bit: U64 = row * self.row_bits + self.low
        log10: float = self.log10[_field(self.rows, bit, self.log10_bits)]
        bit += self.log10_bits
        weight: float = self.backoff[_field(self.rows, bit, self.backoff_bits)]
        bit += self.backoff_bits
        is_listed: cython.bint = not self.listed_bits or _field(self.rows, bit, 1) == 1
        run.record(slot, self.n, row, log10, weight, is_listed)
