"""The cache's formula: a model, mixed with the relative frequencies of a document's last n-grams.

Whatever asks a model with a cache finds the `Counts` in its own way, and hands them to `Cache`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from ngramdb.errors import OptionError, check_whole
from ngramdb.runtime.arrays import Flags, Floats, Ints

ORDERS = 3  # It counts unigrams, bigrams and trigrams.
DEFAULT_WEIGHTS = (0.07, 0.05, 0.03)
# Each batch of a text is counted with so many tokens before it, so this bounds time and memory.
MAX_SIZE = 1_000_000

_ROUNDING = 1e-9  # How far the sum of weights may pass 1.


class Counts(NamedTuple):
    """What the cache holds of some words, each in its context. A row is an order, from 1 up."""

    ngrams: Ints  # How often the word follows its context.
    contexts: Ints  # How often any word does.


@dataclass(frozen=True)
class Cache:
    """It holds the n-grams that end in the last `size` tokens. `weights` are for orders 1 to 3."""

    size: int
    weights: tuple[float, ...] = DEFAULT_WEIGHTS

    @classmethod
    def of(cls, size: int | None, weights: Iterable[float] | None) -> "Cache | None":
        """The cache that the options `cache` and `cache_weights` describe, if they give one."""
        if size is None:
            if weights is not None:
                raise OptionError("`cache_weights` needs a cache. Give `cache=200` too.")
            return None
        check_whole("`cache`", size, 1, MAX_SIZE)
        return cls(int(size), DEFAULT_WEIGHTS if weights is None else _checked(weights))

    @property
    def reach(self) -> int:
        """How many tokens it needs. Its oldest trigram begins two before the last `size`."""
        return self.size + ORDERS - 1

    def probability(self, own: Floats, is_new: Flags, counts: Counts) -> Floats:
        """Each word's probability. The arguments are those of `terms`."""
        by_model, *by_order = self.terms(own, is_new, counts)
        total = max(1 - sum(self.weights), 0) * by_model
        for weight, term in zip(self.weights, by_order, strict=True):
            total += weight * term
        return total

    def terms(self, own: Floats, is_new: Flags, counts: Counts) -> list[Floats]:
        """What is mixed: each word's probability by the model, and then by each order.

        Args:
            own: The model's probability of each word, which for a new word is that of <unk>.
            is_new: Which words the model lacks.
            counts: What the cache holds of them.
        """
        # A new word that the cache predicts is a word of its own, and no longer <unk>. If it took
        # the probability of <unk> as well, the whole would sum to more than one.
        is_predicted = counts.ngrams[np.array(self.weights) > 0].any(axis=0)
        own = np.where(is_new & is_predicted, 0, own)
        by_order = [
            np.where(contexts > 0, ngrams / np.maximum(contexts, 1), own)
            for ngrams, contexts in zip(*counts, strict=True)
        ]
        return [own, *by_order]


def _checked(given: Iterable[float]) -> tuple[float, ...]:
    """The `given` weights, if they can be a cache's."""
    weights = list(given) if isinstance(given, Iterable) else [given]
    if len(weights) != ORDERS or not all(isinstance(weight, Real) for weight in weights):
        raise OptionError(
            f"`cache_weights` takes three numbers, for orders 1, 2 and 3, not {given!r}."
        )
    for weight in weights:
        if not 0 <= weight <= 1:
            raise OptionError(f"each of `cache_weights` must be from 0 to 1, not {weight}.")
    if sum(weights) > 1 + _ROUNDING:
        raise OptionError(
            f"`cache_weights` sum to {sum(weights):g}, but cannot pass 1: the model takes what "
            "they leave."
        )
    return tuple(map(float, weights))
