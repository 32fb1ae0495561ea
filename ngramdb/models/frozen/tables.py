"""One back-off model's numbers, in plain arrays behind an exact index.

Every part of a stored n-gram is stored too. A row that is there only for that reason is not
`listed`, and holds the probability that backing off gives it.
"""

from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from ngramdb.kernels.exact_level import ExactLevel
from ngramdb.kernels.run import Level
from ngramdb.models.frozen.index import Index, multiplier_for
from ngramdb.models.frozen.layout import Layout, Unigrams
from ngramdb.runtime.arrays import Flags


@dataclass(frozen=True)
class Tables(Layout):
    """The lists have an item an order.

    But `indexes` has none for the first, whose rows are ids, and `backoff` none for the last.
    """

    indexes: list[Index]
    log10: list[NDArray[Any]]
    backoff: list[NDArray[Any]]
    listed: list[Flags | None]
    unseen: float | None = None
    reads_lower_levels: bool = True

    @property
    def order(self) -> int:
        return len(self.log10)

    @property
    def unigrams(self) -> Unigrams:
        return Unigrams(self.log10[0], self.backoff[0] if self.backoff else None, self.listed[0])

    @property
    def rows(self) -> int:
        return sum(map(len, self.log10))

    def level(self, n: int, higher: Level | None) -> Level:
        index, log10, listed = self.indexes[n - 2], self.log10[n - 1], self.listed[n - 1]
        backoff = self.backoff[n - 1] if n < self.order else log10[:0]
        keys = index.buckets, index.width, 2**index.bits - 1, multiplier_for(index.bits)
        flags = b"" if listed is None else listed.view("u1").data
        return ExactLevel(n, higher, *keys, log10.data, backoff.data, flags)

    def listing(self, n: int, most: int) -> tuple[Index, NDArray[Any]] | None:
        log10 = self.log10[n - 1]
        return (self.indexes[n - 2], log10) if len(log10) <= most else None

    def plain(self) -> Self:
        return self
