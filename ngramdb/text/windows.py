"""Lay sentences out so that each token, with the tokens before it, is a row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ngramdb.runtime.arrays import Ints
from ngramdb.text.ids import END, NONE, START, key

# The most windows that are laid out in memory at a time.
WINDOWS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Windows:
    """Runs of `width` ids in `flat`, which may overlap. Each is a token and those before it."""

    flat: Ints
    starts: Ints
    width: int

    @classmethod
    def of_rows(cls, rows: Ints) -> "Windows":
        """A window for each row, whose columns are `w0`, `w1`, …"""
        return cls(rows[:, ::-1].ravel(), np.arange(len(rows)) * rows.shape[1], rows.shape[1])

    def __len__(self) -> int:
        return len(self.starts)

    def only(self, chosen: Ints) -> "Windows":
        """The windows at the `chosen` places."""
        return replace(self, starts=self.starts.take(chosen))

    def column(self, i: int) -> Ints:
        """Each window's `w0`, or `w1`, and so on."""
        return self.flat[self.width - 1 - i :].take(self.starts)

    def columns(self) -> dict[str, Ints]:
        """Each window's ids, by the names `w0`, `w1` and so on."""
        return {name: self.column(i) for i, name in enumerate(key(self.width))}


@dataclass(frozen=True)
class Padded:
    """The sentences end to end, each behind enough padding that no window reaches the last."""

    flat: Ints
    starts: Ints  # Where each sentence's padding begins.
    width: int

    @classmethod
    def of(cls, ids: Ints, offsets: Ints, width: int, *, start: bool, end: bool) -> "Padded":
        """Sentences laid end to end, padded so that each token has a window of that `width`."""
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
        for first in range(0, len(self.flat), WINDOWS_AT_ONCE):
            part = self.flat[first : first + WINDOWS_AT_ONCE]
            wanted = part != NONE if with_start else (part != NONE) & (part != START)
            if wanted.any():
                places = np.flatnonzero(wanted)
                places += first
                yield places

    def windows(self, places: Ints) -> Windows:
        """Of the tokens at the places."""
        return Windows(self.flat, places - (self.width - 1), self.width)

    def sentence_of(self, places: Ints) -> Ints:
        """The sentence of each of the places, which are in order."""
        firsts = np.searchsorted(places, self.starts)
        return np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(places)))
