"""A beam: the likeliest ways found so far to write each of several sentences.

A way is a hypothesis. Its state is its last words, which are all that the model can see. So of two
hypotheses in one state, the worse can never overtake the better.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from ngramdb.runtime.arrays import Flags, Floats, Ints, sort_pairs
from ngramdb.text.ids import NONE


@dataclass(frozen=True)
class Beam:
    """Each array has a row for each hypothesis."""

    sentence: Ints
    state: Ints  # Its last words' ids, the nearest first, and then NONE.
    log10: Floats  # With any costs taken off.
    # With the hypotheses that were merged into it, it has so many times its own probability.
    weight: Floats
    parent: Ints  # Its row in the beam that this one grew from.
    choice: Ints  # What it added to its parent, in whatever terms the caller uses.

    @classmethod
    def after(cls, context: list[int], order: int, sentences: int = 1) -> Self:
        """A hypothesis for each sentence, all after one `context`, for a model of that `order`."""
        state = np.full((sentences, order - 1), NONE, np.int32)
        state[:, : len(context)] = context[: order - 1]
        rows = np.arange(sentences)
        return cls(rows, state, np.zeros(sentences), np.ones(sentences), rows, rows)

    def __len__(self) -> int:
        return len(self.log10)

    def only(self, rows: Ints | Flags) -> Self:
        """The hypotheses in those `rows`."""
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def branched(self, parents: Ints, choices: Ints) -> Self:
        """A copy of the hypothesis in each row of `parents`, which is to take a choice."""
        return replace(self.only(parents), parent=parents, choice=choices)

    def add(self, rows: Ints | slice, words: Ints, log10: Floats) -> None:
        """Give the hypotheses in those `rows` one more word each, which has that `log10`."""
        self.log10[rows] += log10
        self.state[rows, 1:] = self.state[rows, :-1]
        self.state[rows, :1] = words[:, None]

    def pruned(self, widths: Ints, per_state: int) -> Self:
        """The best hypotheses, by sentence and then from the likeliest.

        Sentence i keeps at most `widths[i]` of them, and at most `per_state` in any one state.
        """
        ranked = self.only(np.lexsort((-self.log10, self.sentence)))
        if len(ranked) > per_state:
            ranked = ranked._merged(per_state)
        firsts = ranked.sentence.searchsorted(ranked.sentence)
        return ranked.only(np.arange(len(ranked)) - firsts < widths[ranked.sentence])

    def _merged(self, per_state: int) -> Self:
        """These ranked hypotheses, with the worse ones in each state merged into its best."""
        group = self.sentence
        for words in self.state.T:
            order, is_new = sort_pairs(group, words)
            group = np.empty(len(self), np.int64)
            group[order] = np.cumsum(is_new)
        order = np.argsort(group, kind="stable")
        opens = np.diff(group[order], prepend=-1) != 0
        firsts = np.flatnonzero(opens)[np.cumsum(opens) - 1]
        is_merged = np.arange(len(self)) - firsts >= per_state
        merged, best = order[is_merged], order[firsts[is_merged]]

        with np.errstate(invalid="ignore"):  # Both may have no probability at all.
            shares = np.nan_to_num(10 ** (self.log10[merged] - self.log10[best]))
        weight = self.weight + np.bincount(best, self.weight[merged] * shares, len(self))
        is_kept = np.ones(len(self), bool)
        is_kept[merged] = False
        return replace(self, weight=weight).only(is_kept)
