"""What the walk shares with the kernels that serve it. run.pxd gives the compiler the types."""

from __future__ import annotations

import cython
from cython.cimports.ngramdb.kernels.machine import U64, Size

if not cython.compiled:
    SLOTS = 264  # Enough to keep the memory busy, and few enough to stay in the nearest cache.
    ORDERS = 11  # Arrays are indexed by an n-gram's length, which is at most 10.
    SHORT_TEXT_WORDS = 240
    # Arrays with an item for each slot, or for each order.
    SlotInts = list[int]
    SlotDoubles = list[float]
    OrderHandles = list[int]
    OrderWeights = list[float]


class Run:
    """Consecutive tokens, which climb through a model's orders together. Each has a slot.

    Slot 0 stands for whatever came before them.
    """

    def __init__(self) -> None:
        self.count = 0  # How many `places` there are.
        self.wants_listed: cython.bint = False  # Whether `listed_length` will be read.
        if not cython.compiled:
            self.places = [0] * SLOTS  # The slots whose n-grams the level is to look for.
            self.previous = [0] * SLOTS  # The slot of the token before.
            self.words = [0] * SLOTS
            # Of the longest n-gram found so far that ends in the token.
            self.length = [0] * SLOTS
            self.listed_length = [0] * SLOTS
            self.log10 = [0.0] * SLOTS
            # For each length, of the n-gram that ends in the token. Its handle is whatever the
            # level above needs to know of it as a context. A unigram's handle is its word.
            self.handles = [[0] * SLOTS for _ in range(ORDERS)]
            self.weights = [[0.0] * SLOTS for _ in range(ORDERS)]
            # Room for the levels, from one pass to the next and from one order to the next.
            self.keys = [0] * SLOTS
            self.rows = [0] * SLOTS
            self.nodes = [0] * SLOTS
            self.node_ends = [0] * SLOTS
        slot: Size
        for slot in range(1, SLOTS):
            self.previous[slot] = slot - 1

    def record(
        self, slot: Size, n: Size, handle: U64, log10: float, weight: float, is_listed: cython.bint
    ) -> None:
        """Note that the model has the n-gram that ends at `slot`.

        Its back-off `weight` is +0 if it is no context, and -0 if it is one whose weight is 1.
        It is not listed if it has a row only because it is part of a longer n-gram.
        """
        self.length[slot] = n
        self.log10[slot] = log10
        self.handles[n][slot] = handle
        self.weights[n][slot] = weight
        if is_listed:
            self.listed_length[slot] = n


class Level:
    """The n-grams of one order, from the second up, in some layout. `higher` is the next order."""

    def __init__(self, n: Size, higher: Level | None) -> None:
        self.n = n
        self.higher = higher

    def find(self, run: Run) -> None:
        """Look for the n-gram that ends at each of the run's places, and `record` those found.

        The n-gram's first n − 1 words and its last n − 1 have both been found. The handle of the
        former may come from another model's state, and the arrays from a damaged file. Neither may
        take a level outside its arrays, or keep it long.
        """

    def expect(self, handle: U64, word: U64) -> None:
        """Prefetch for the n-gram of a context and a word, if that can be done before `find`.

        A lone word has no others to be fetched beside, but its orders can be fetched together.
        """


class ShortText:
    """The `ids` of a sentence's `size` words, on their way from a word table to the walk."""

    def __init__(self) -> None:
        self.size = 0
        if not cython.compiled:
            self.ids = [0] * SHORT_TEXT_WORDS
