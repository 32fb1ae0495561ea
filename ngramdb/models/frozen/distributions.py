"""A frozen model's whole distribution after a context, with lookups for its followers alone.

Every other word backs off to the unigrams. So a part's row is its unigrams' row plus one weight,
and only the followers' places need to be put right.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ngramdb.kernels.scattering import scatter
from ngramdb.kernels.walk import State
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.walking import FrozenPart, walk_words, walker_of
from ngramdb.models.mixing import log10_of, weighted_sum
from ngramdb.runtime.arrays import Floats, Ints
from ngramdb.text.ids import ABSENT, UNKNOWN

Row = NDArray[np.float32]


class Distributions:
    """Fills rows that have a column for each of the `model`'s `ids`.

    Only <unk> may have several columns, and those share its probability equally.
    """

    def __init__(self, model: Frozen, ids: Ints) -> None:
        self._model, size = model, len(model.vocabulary)
        self._columns = np.full(size, ABSENT, np.int32)
        self._columns[ids] = np.arange(len(ids))
        self._columns[UNKNOWN] = ABSENT
        self._unknown_columns = np.flatnonzero(ids == UNKNOWN)
        shares = np.where(ids == UNKNOWN, 1 / max(len(self._unknown_columns), 1), 1.0)
        # For each part, what a weight multiplies: its unigrams or, if the weight takes their place,
        # 1 for each of its own words.
        self._unigrams = [shares * _unigrams(part, size, ids) for part in model.parts]
        self._ones = [part.shared(part.own(ids), shares) for part in model.parts]
        self._first_log10 = log10_of(self._unigrams[0]).astype(np.float32)

    def fill(self, row: Row, context: Sequence[int]) -> None:
        """Put each column's log10 in the `row`. The `context` has its nearest word first."""
        state = self._model.walker.state_after(context[::-1])
        self._back_off(row, state)
        for words, log10, weight in self._model.followers.scored(context, state):
            scatter(row.data, self._columns.data, words.data, log10.data, weight)
        if len(self._unknown_columns):
            self._share_unknown(row, state)

    def _back_off(self, row: Row, state: State) -> None:
        """Fill the `row` as if no word had followed the context."""
        back_offs = self._model.walker.back_offs(state, 1)
        weight, is_multiplied = back_offs[0]
        if len(back_offs) == 1 and is_multiplied:
            np.add(self._first_log10, np.float32(weight), out=row)
            return
        probabilities = (
            np.power(10.0, weight) * (self._unigrams if is_multiplied else self._ones)[part]
            for part, (weight, is_multiplied) in enumerate(back_offs)
        )
        row[:] = log10_of(weighted_sum(self._model.parts, probabilities))

    def _share_unknown(self, row: Row, state: State) -> None:
        """The columns of <unk> may be most of the row, and are usually right already."""
        columns = self._unknown_columns
        share = self._model.walker.step(state, UNKNOWN, State()) - math.log10(len(columns))
        if not math.isclose(row[columns[0]], share, rel_tol=3e-7):
            row[columns] = share


def _unigrams(part: FrozenPart, size: int, ids: Ints) -> Floats:
    """What the part by itself gives the `ids` after no context, in a model of that `size`."""
    walker = walker_of([replace(part, weight=1.0)], size, is_marked=False)
    return 10 ** walk_words(walker, State(), ids)[0]
