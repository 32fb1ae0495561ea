"""A frozen model's whole distribution after a context, with lookups for its followers alone.

Every other word backs off to the unigrams. So a part's row is its unigrams' row plus one weight,
and only the followers' places need to be put right.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ngramdb.kernels.walk import State, Walker
from ngramdb.models.frozen.followers import Followers
from ngramdb.models.frozen.walking import FrozenPart, walk_words, walker_of
from ngramdb.models.mixing import log10_of, weighted_sum
from ngramdb.runtime.arrays import Floats
from ngramdb.text.ids import UNKNOWN

Row = NDArray[np.float32]

_ONLY_UNKNOWN = np.array([UNKNOWN], np.int32)


class Distributions:
    """Gives the rows of the model that has these `parts`, this `walker` and these `followers`."""

    def __init__(self, parts: Sequence[FrozenPart], walker: Walker, followers: Followers) -> None:
        self._parts, self._walker, self._followers = parts, walker, followers
        ids = np.arange(walker.size)
        # For each part, what a weight multiplies: its unigrams or, if the weight takes their place,
        # 1 for each of its own words.
        self._unigrams = [_unigram_probabilities(part, walker.size) for part in parts]
        self._ones = [part.shared(part.own(ids), np.ones(walker.size)) for part in parts]
        self._first_log10 = log10_of(self._unigrams[0]).astype(np.float32)

    def after(self, context: Sequence[int]) -> Row:
        """A new array with the log10 of each id. The `context` has its nearest word first."""
        state = self._walker.state_after(context[::-1])
        row = self._backed_off(state)
        # A part may divide its <unk> unevenly, so that word is always looked up.
        words = np.concatenate([self._followers.of(context), _ONLY_UNKNOWN])
        row[words] = walk_words(self._walker, state, words)[0]
        return row

    def _backed_off(self, state: State) -> Row:
        """The row as it would be if no word had followed the context."""
        back_offs = self._walker.back_offs(state)
        weight, reads_unigrams = back_offs[0]
        if len(back_offs) == 1 and reads_unigrams:
            return self._first_log10 + np.float32(weight)
        rows = (
            np.power(10.0, weight) * (self._unigrams if reads_unigrams else self._ones)[number]
            for number, (weight, reads_unigrams) in enumerate(back_offs)
        )
        return log10_of(weighted_sum(self._parts, rows)).astype(np.float32)


def _unigram_probabilities(part: FrozenPart, ids: int) -> Floats:
    """What the part by itself gives each of the model's `ids`, after no context."""
    walker = walker_of([replace(part, weight=1.0)], ids, is_marked=False)
    return np.exp(math.log(10) * walk_words(walker, State(), np.arange(ids))[0])
