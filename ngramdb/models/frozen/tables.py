"""One back-off model's numbers, and the two walks through them: for a text, and word by word.

Every part of a stored n-gram is stored too, so an n-gram can be there only if both its first and
its last n − 1 words were. A row that is there only for that reason is not `listed`, and holds the
probability that backing off gives it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngramdb.models.frozen.index import Index
from ngramdb.runtime.arrays import Flags, Floats, Ints
from ngramdb.text.ids import NONE

# The row of the last word, of the last two, and so on; -1 for a context that was never seen.
Rows = Sequence[int]


@dataclass(frozen=True)
class Tables:
    """The lists have an item an order, but `indexes` none for the first, whose rows are ids."""

    indexes: list[Index]
    log10: list[NDArray[Any]]
    backoff: list[NDArray[Any]]  # A context with weight 1 has -0, and a row that is no context +0.
    listed: list[Flags | None]
    # The log weight after an unseen context; None if that is 0, and so goes without saying.
    unseen: float | None = None
    reads_lower_levels: bool = True

    def climb(self, ids: Ints, top: int, *, lengths: bool = True) -> tuple[Floats, Ints]:
        """Each id's log10 after up to `top` − 1 before it, and its longest listed n-gram.

        NONE parts the sentences. A level at a time lets the processor overlap its cache misses.
        """
        log10 = np.append(self.log10[0].take(ids).astype(np.float64), 0)
        listed, reaches = self.listed[0], ids != NONE
        matched = (listed.take(ids) if lengths and listed is not None else reaches).astype(np.int32)
        places = np.flatnonzero(reaches)
        rows = ids.take(places)
        for n, index in enumerate(self.indexes[: top - 1], 2):
            weights = self.backoff[n - 2].take(rows, mode="clip")
            if self.unseen is None:
                log10[1:][places] += weights
            else:
                reaches = np.append(False, reaches[:-1]) & (ids != NONE)
                weight = np.full(len(log10), self.unseen)
                weight[1:][places] = weights
                at = np.flatnonzero(reaches)
                log10[at] = weight[at] + (log10[at] if self.reads_lower_levels else 0)
            pairs = np.flatnonzero(places[1:] - places[:-1] == 1)
            places = places[1:].take(pairs)
            rows, is_found = index.find(rows.take(pairs), ids.take(places))
            found = np.flatnonzero(is_found)
            places, rows = places.take(found), rows.take(found)
            log10[places] = self.log10[n - 1].take(rows, mode="clip")
            if lengths:
                listed = self.listed[n - 1]
                matched[places if listed is None else places[listed.take(rows, mode="clip")]] = n
        return log10[:-1], matched

    def after(self, context: Sequence[int], words: Ints) -> Floats:
        """The log10 of each of many words after one context, given in the order of the text."""
        log10, places = self.log10[0].take(words).astype(np.float64), np.arange(len(words))
        state = self.walk((), context)[1]
        for row, index, values, backoff in zip(
            state, self.indexes, self.log10[1:], self.backoff, strict=False
        ):
            weight = backoff[row] if row >= 0 else self.unseen or 0
            log10 = (
                weight + log10 if self.reads_lower_levels else np.full(len(words), float(weight))
            )
            if row >= 0:
                rows, is_found = index.find(np.full(len(places), row), words.take(places))
                places = places[is_found]
                log10[places] = values.take(rows[is_found], mode="clip")
        return log10

    def walk(self, state: Rows, ids: Sequence[int]) -> tuple[float, Rows, Rows]:
        """The ids' summed log10, the state after them, and the rows found for the last."""
        unigrams, levels, backoffs, width = self._views
        total, unseen, longest, found = 0.0, self.unseen, len(levels), state
        for word in ids:
            found, values = [word], unigrams
            row = word
            for context, level in zip(state, levels):  # noqa: B905, since a keyword is slow.
                multiplier, mask, low, rest_mask, starts, rests, log10, most = level
                key = (context * width + word) * multiplier & mask
                at = starts[key >> low]
                end = starts[(key >> low) + 1]
                key &= rest_mask
                if end - at > most or context < 0:
                    break
                while at < end and rests[at] != key:
                    at += 1
                if at >= end:
                    break
                found.append(at)
                row, values = at, log10
            if unseen is None:
                total += values[row]
                for n in range(len(found) - 1, len(state)):
                    total += backoffs[n][state[n]]
                state = found[:longest]
            else:
                unused = list(enumerate(state))[len(found) - 1 :]
                weights = [backoffs[n][at] if at >= 0 else unseen for n, at in unused]
                terms = [values[row], *weights]
                total += sum(terms) if self.reads_lower_levels else terms[-1]
                state = (found + [-1] * len(weights))[:longest]
        return total, state, found

    def least(self, state: Rows) -> tuple[int, ...]:
        """The state less the longest contexts that nothing follows, so that like ones are equal."""
        rows, backoffs = list(state), self._views[2]
        while rows and self.unseen is None:
            weight = backoffs[len(rows) - 1][rows[-1]]
            if weight or math.copysign(1, weight) < 0:
                break
            rows.pop()
        return tuple(rows)

    @cached_property
    def _views(self) -> tuple[Any, list[tuple[Any, ...]], list[Any], int]:
        """Python reads a memoryview several times faster than an array."""
        levels = [
            (
                i.multiplier,
                2**i.bits - 1,
                i.low,
                2**i.low - 1,
                i.starts.data,
                i.rests.data,
                log10.data,
                i.longest,
            )
            for i, log10 in zip(self.indexes, self.log10[1:], strict=True)
        ]
        return self.log10[0].data, levels, [each.data for each in self.backoff], len(self.log10[0])
