"""Lay sentences out so that each token, with the tokens before it, is a row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ngramdb.store.layout import END, NONE, START
from ngramdb.text.arrays import Ints

_ROWS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Windows:
    """The sentences end to end, each behind enough padding that no window reaches the last."""

    flat: Ints
    starts: Ints  # Where each sentence's padding begins.
    width: int

    @classmethod
    def of(cls, ids: Ints, offsets: Ints, width: int, *, start: bool, end: bool) -> "Windows":
        lead = width - 1 + start
        bounds = offsets + np.arange(len(offsets)) * (lead + end)
        flat = np.full(bounds[-1], NONE, np.int32)
        is_word = np.ones(len(flat), bool)
        for step in range(lead):
            is_word[bounds[:-1] + step] = False
        if start:
            flat[bounds[:-1] + lead - 1] = START
        if end:
            flat[bounds[1:] - 1] = END
            is_word[bounds[1:] - 1] = False
        flat[is_word] = ids
        return cls(flat, bounds[:-1], width)

    def places(self, *, with_start: bool) -> Iterator[Ints]:
        """Where the tokens are, a bounded number at a time."""
        for first in range(0, len(self.flat), _ROWS_AT_ONCE):
            part = self.flat[first : first + _ROWS_AT_ONCE]
            wanted = part != NONE if with_start else (part != NONE) & (part != START)
            if wanted.any():
                yield first + np.flatnonzero(wanted)

    def columns(self, places: Ints) -> dict[str, Ints]:
        """`w0`, `w1`, … for the tokens at the places."""
        shifted = places - (self.width - 1)
        return {f"w{i}": self.flat[self.width - 1 - i :].take(shifted) for i in range(self.width)}

    def sentence_of(self, places: Ints) -> Ints:
        """The sentence of each of the places, which are in order."""
        firsts = np.searchsorted(places, self.starts)
        return np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(places)))
