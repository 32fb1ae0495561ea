"""One order's n-grams, sorted by context. The exact index has them in the order of their hashes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ngramdb.models.frozen.layout import Layout
from ngramdb.models.frozen.workspace import ROWS_AT_ONCE
from ngramdb.runtime.arrays import Ints, offsets_of, sort_order
from ngramdb.runtime.calls import check

MOST_SORTED_ROWS = 2**24  # Sorting more would keep the first question waiting for seconds.


@dataclass(frozen=True)
class SortedOrder:
    """The followers of the context in row i are `words[starts[i] : starts[i + 1]]`."""

    starts: NDArray[np.int32]
    words: NDArray[np.int32]
    log10: NDArray[np.float32]

    @classmethod
    def of(cls, tables: Layout, n: int, contexts: int) -> Self | None:
        """Order `n` of the `tables`, whose order below has so many rows as `contexts`.

        It is None if they lack that order, cannot list it, or have too much of it.
        """
        listing = tables.listing(n, MOST_SORTED_ROWS) if n <= tables.order else None
        if listing is None:
            return None
        index, log10 = listing
        size = len(log10)
        context_rows, words = np.empty(size, np.int64), np.empty(size, np.int32)
        for first in range(0, size, ROWS_AT_ONCE):
            check()
            rows = slice(first, min(first + ROWS_AT_ONCE, size))
            context_rows[rows], words[rows] = index.pairs(rows)
        if size and context_rows.max() >= contexts:
            raise IndexError("an n-gram of a damaged index has no context")
        order, context_rows = sort_order(context_rows) if size else (context_rows, context_rows)
        starts = offsets_of(np.bincount(context_rows, minlength=contexts)).astype(np.int32)
        return cls(starts, words.take(order), log10.astype(np.float32).take(order))

    def __len__(self) -> int:
        return len(self.words)

    def after(self, context: int) -> tuple[Ints, NDArray[np.float32]]:
        """The words that follow the context in that row, and the log10 of each one's n-gram."""
        rows = slice(self.starts[context], self.starts[context + 1])
        return self.words[rows], self.log10[rows]

    def words_after(self, context: int) -> Ints:
        """Those words alone."""
        return self.after(context)[0]
