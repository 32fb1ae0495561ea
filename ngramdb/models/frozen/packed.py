"""One back-off model's numbers, quantised and packed bit to bit, for a small file.

Rows lie as in plain tables (index.py), but in larger buckets, and no field has a spare bit.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ngramdb.kernels.packed_level import PackedLevel, pack, unpack
from ngramdb.kernels.run import Level
from ngramdb.models.frozen.index import Index, multiplier_for
from ngramdb.models.frozen.layout import Layout, Unigrams
from ngramdb.models.frozen.quantizing import Levels, codes_of, levels_for
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.calls import report

LEAST_BITS, MOST_BITS = 4, 16

_MERGED_BUCKET_BITS = 3  # Eight of an index's buckets make one, which then has 8 to 16 rows.
_WIDEST_FIELD = 56  # With up to seven bits before it, a field is read as eight bytes.


@dataclass(frozen=True)
class PackedOrder:
    """One order. A row has its key's `low` bits, two levels' codes, and perhaps a flag."""

    width: int  # As in `Index`, and so are the next two.
    bits: int
    low: int
    size: int  # How many rows there are.
    has_unlisted: bool  # Whether a row ends in a bit that says if it is listed.
    log10: Levels
    backoff: Levels  # The highest order has the one level +0, whose code takes no bits.
    starts: NDArray[np.uint8]  # Each bucket's first row, and then `size`.
    rows: NDArray[np.uint8]

    @classmethod
    def of(cls, tables: Tables, n: int, bits: int, space: Workspace) -> Self:
        """Order `n` of the `tables`, with so many `bits` for each number."""
        index, listed = tables.indexes[n - 2], tables.listed[n - 1]
        log10, backoff = tables.log10[n - 1], tables.backoff[n - 1] if n < tables.order else None
        low = min(index.low + _MERGED_BUCKET_BITS, index.bits)
        nothing = np.zeros(0, np.uint8)
        order = cls(
            *(index.width, index.bits, low, len(log10), listed is not None),
            levels_for(log10, bits, space),
            np.zeros(1, np.float32) if backoff is None else levels_for(backoff, bits, space),
            *(nothing, nothing),
        )
        starts = index.starts[:: 2 ** (low - index.low)]
        packed_starts = space.array(_bytes_for(len(starts), order.start_bits), np.uint8)
        for some in space.slices(len(starts)):
            _put(packed_starts, some, [order.start_bits], [starts[some]])

        def fields(some: slice) -> tuple[slice, list[Any]]:
            rests = index.keys(some) & (2**low - 1)
            weights = 0 if backoff is None else codes_of(backoff[some], order.backoff)
            flags = 0 if listed is None else listed[some]
            return some, [rests, codes_of(log10[some], order.log10), weights, flags]

        rows = space.array(_bytes_for(order.size, sum(order.fields)), np.uint8)
        for some, values in space.each(order.size, fields):
            _put(rows, some, order.fields, values)
        return replace(order, starts=packed_starts, rows=rows)

    @property
    def fields(self) -> list[int]:
        """How many bits each of a row's four fields has."""
        codes = [len(levels).bit_length() - 1 for levels in (self.log10, self.backoff)]
        return [self.low, *codes, int(self.has_unlisted)]

    @property
    def start_bits(self) -> int:
        """How many bits each of the `starts` has."""
        return self.size.bit_length()

    @property
    def buckets(self) -> int:
        """How many buckets there are."""
        return 1 << (self.bits - self.low)

    @property
    def is_sound(self) -> bool:
        """Whether its arrays are as long as its numbers say, so that no lookup can leave them."""
        if not (0 <= self.low <= min(self.bits, _WIDEST_FIELD) and self.bits < 64):
            return False
        return (
            0 <= self.size < 2**31
            and self.has_unlisted in (False, True)
            and self.buckets <= max(2 * self.size, 2 ** max(self.bits - 32, 0))
            and all(len(each).bit_count() == 1 for each in (self.log10, self.backoff))
            and len(self.log10) >= 2**LEAST_BITS
            and len(self.starts) == _bytes_for(self.buckets + 1, self.start_bits)
            and len(self.rows) == _bytes_for(self.size, sum(self.fields))
        )

    def unpacked(self) -> tuple[Index, list[Ints]]:
        """Its plain index, and each row's two codes and its flag."""
        [starts] = _taken(self.starts, self.buckets + 1, [self.start_bits])
        rests, *others = _taken(self.rows, self.size, self.fields)
        buckets = starts.searchsorted(np.arange(self.size), "right").clip(1, self.buckets) - 1
        return Index.of_sorted(self.width, self.bits, buckets << self.low | rests), others


class PackedTables(Layout):
    """The unigrams stay as they are. `orders` are the others, from the second up."""

    def __init__(
        self,
        unigrams: Unigrams,
        orders: list[PackedOrder],
        unseen: float | None,
        reads_lower_levels: bool,
    ) -> None:
        self._unigrams, self.orders = unigrams, orders
        self.unseen, self.reads_lower_levels = unseen, reads_lower_levels

    @property
    def order(self) -> int:
        return len(self.orders) + 1

    @property
    def unigrams(self) -> Unigrams:
        return self._unigrams

    @property
    def rows(self) -> int:
        return len(self._unigrams.log10) + sum(each.size for each in self.orders)

    def level(self, n: int, higher: Level | None) -> Level:
        order = self.orders[n - 2]
        return PackedLevel(n, higher, order, multiplier_for(order.bits))

    def listing(self, n: int, most: int) -> tuple[Index, NDArray[Any]] | None:
        order = self.orders[n - 2]
        if order.size > most:
            return None
        index, (log10_codes, _, _) = order.unpacked()
        return index, order.log10.take(log10_codes)

    def plain(self) -> Tables:
        log10, backoff, listed = self._unigrams
        assert backoff is not None
        tables = Tables([], [log10], [backoff], [listed], self.unseen, self.reads_lower_levels)
        for order in self.orders:
            index, (log10_codes, backoff_codes, flags) = order.unpacked()
            tables.indexes.append(index)
            tables.log10.append(order.log10.take(log10_codes))
            tables.backoff.append(order.backoff.take(backoff_codes))
            tables.listed.append(flags.astype(bool) if order.has_unlisted else None)
        tables.backoff.pop()
        return tables


def quantized(layout: Layout, bits: int, space: Workspace) -> Layout:
    """The model with so many `bits` for each number but those of its unigrams."""
    if layout.order == 1:
        return layout
    tables, orders = layout.plain(), []
    for n in range(2, tables.order + 1):
        report("Quantizing", (n - 2) / (tables.order - 1))
        orders.append(PackedOrder.of(tables, n, bits, space))
    return PackedTables(tables.unigrams, orders, tables.unseen, tables.reads_lower_levels)


def _bytes_for(rows: int, row_bits: int) -> int:
    """There is room to read eight bytes from the start of any field."""
    return rows * row_bits // 8 + 8


def _put(data: NDArray[np.uint8], rows: slice, fields: list[int], columns: list[Any]) -> None:
    """Pack those `rows`, whose `fields` have so many bits and the values in the `columns`."""
    first = rows.start * sum(fields)
    for bits, values in zip(fields, columns, strict=True):
        if bits:
            pack(data.data, first, sum(fields), np.ascontiguousarray(values, np.int64).data)
        first += bits


def _taken(data: NDArray[np.uint8], rows: int, fields: list[int]) -> list[Ints]:
    """The values of each of the `fields`, in all the `rows`."""
    columns, first = [], 0
    for bits in fields:
        columns.append(np.empty(rows, np.int64))
        unpack(data.data, first, sum(fields), bits, columns[-1].data)
        first += bits
    return columns
