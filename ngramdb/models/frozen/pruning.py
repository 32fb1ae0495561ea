"""Relative-entropy pruning (Stolcke 1998): drop the n-grams whose loss changes the model least."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngramdb.commands.declaring import values_of
from ngramdb.commands.groups import PruningOptions, WordList
from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.models.frozen.form import Form
from ngramdb.models.frozen.packed import LEAST_BITS, MOST_BITS
from ngramdb.models.frozen.scratch_array import combine_at
from ngramdb.runtime.calls import report
from ngramdb.text.ids import END, START


@dataclass(frozen=True)
class Pruning:
    """What a caller asks for: cuts by count, then a size or a threshold, and then a vocabulary."""

    prune: Sequence[int] | None = None
    max_ngrams: int | None = None
    prune_entropy: float | None = None
    vocabulary: WordList | None = None
    quantize: int | None = None  # The bits for each number of what is left.

    @classmethod
    def of(cls, options: PruningOptions) -> "Pruning":
        """The pruning that a command's options ask for."""
        return cls(**values_of(options, PruningOptions))

    def __post_init__(self) -> None:
        if self.quantize is not None:
            check_whole("`quantize`", self.quantize, LEAST_BITS, MOST_BITS)
        if self.max_ngrams is not None:
            check_whole("`max_ngrams`", self.max_ngrams, 0)
            if self.prune_entropy is not None:
                raise UsageError("give one of `max_ngrams` and `prune_entropy`.")
        if not 0 <= (self.prune_entropy or 0) < math.inf:
            raise OptionError(f"`prune_entropy` must be 0 or more, not {self.prune_entropy}.")

    @property
    def by_entropy(self) -> bool:
        """Whether n-grams are to be chosen by what they add to the model."""
        return (self.max_ngrams, self.prune_entropy) != (None, None)

    @property
    def changes_weights(self) -> bool:
        """Whether n-grams are to be chosen by count or by entropy."""
        return self.prune is not None or self.by_entropy

    @property
    def loses_nothing(self) -> bool:
        """Whether the model is to stay whole, with its own numbers."""
        return not self.changes_weights and self.vocabulary is None and self.quantize is None

    def check_room(self, words: int) -> None:
        """Refuse a `max_ngrams` that is less than the number of `words`."""
        if self.max_ngrams is not None and self.max_ngrams < words:
            raise OptionError(
                f"`max_ngrams` must be at least {words}, since each word is kept as a 1-gram."
            )


def prune_by_entropy(form: Form, pruning: Pruning, words: int) -> None:
    """Each n-gram is judged in the whole model. The context of one that stays, stays."""
    report("Pruning")
    if not len(form.layers[0].share):
        _estimate_shares(form)
    orders = range(2, len(form.layers) + 1)
    losses = {n: _losses(form, n) for n in orders}
    for n in orders[:0:-1]:
        for rows, contexts, _ in form.rows(n):
            combine_at(np.maximum, losses[n - 1], contexts, losses[n][rows])

    least, ties = np.float32(math.log1p(pruning.prune_entropy or 0)), math.inf
    if pruning.max_ngrams is not None:
        least, ties = _cut_for(form, list(losses.values()), pruning.max_ngrams - words)
    for n in orders:  # Of those that tie, the shorter stay first.
        for rows in form.space.slices(len(losses[n])):
            is_tied = losses[n][rows] == least
            form.layers[n - 1].listed[rows] = (losses[n][rows] > least) | (
                is_tied & (is_tied.cumsum() <= ties)
            )
            ties -= int(is_tied.sum())
        form.renormalise(n)


def _losses(form: Form, n: int) -> NDArray[np.float32]:
    """How much each listed n-gram's removal adds to the relative entropy; -1 for the others."""
    layer, below = form.layers[n - 1], form.layers[n - 2]
    own_left, lower_left = form.unclaimed(n)
    losses = form.space.array(len(layer), np.float32)
    for rows, contexts, _ in form.rows(n):
        own, lower = layer.probability[rows], below.probability.take(layer.suffix[rows])
        left, left_below = own_left.take(contexts).clip(0), lower_left.take(contexts).clip(0)
        with np.errstate(divide="ignore", invalid="ignore"):
            weight = (left + own) / (left_below + lower)
            loss = own * np.log(own / (weight * lower))
            loss += np.where(left * left_below > 0, left * np.log(left / left_below / weight), 0)
            loss = np.nan_to_num(below.share.take(contexts) * loss, posinf=1).clip(0)
        losses[rows] = np.where(layer.listed[rows], loss, -1)
    return losses


def _estimate_shares(form: Form) -> None:
    """With no counts, a context's probability is the model's own. A sentence starts as one ends."""
    form.layers[0].share = form.layers[0].probability.copy()
    form.layers[0].share[START] = form.layers[0].probability[END]
    for n, layer in enumerate(form.layers[1:-1], 2):
        layer.share = form.space.array(len(layer), float)
        for rows, contexts, _ in form.rows(n):
            layer.share[rows] = form.layers[n - 2].share.take(contexts) * layer.probability[rows]


def _cut_for(form: Form, losses: list[NDArray[np.float32]], room: int) -> tuple[Any, float]:
    """The lowest loss that fewer than so many pass, and how many that equal it have room."""

    def passing(bits: int) -> int:
        least = np.int32(bits).view(np.float32)
        runs = (each[rows] for each in losses for rows in form.space.slices(len(each)))
        return sum(int(np.count_nonzero(run > least)) for run in runs)

    # Positive floats are in the order of their bits.
    bits = bisect_left(range(2**31 - 2**23), True, key=lambda bits: passing(bits) <= room)
    return np.int32(bits).view(np.float32), room - passing(bits)
