"""Mix models: a weighted sum of their probabilities, over the words that any of them knows."""

import operator
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Generic, Self, TypeVar

import numpy as np
import pyarrow as pa

from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Flags, Floats, Ints
from ngramdb.runtime.calls import check
from ngramdb.text.ids import ABSENT, UNKNOWN

Weights = tuple[float, ...]

_MOST_ROUNDS = 500
_TOLERANCE = 1e-6


@dataclass(frozen=True, kw_only=True)
class Share:
    """A part's place in a mixture."""

    name: str = ""  # Of its corpus or its file.
    weight: float = 1.0
    own_ids: Ints | None = None  # Indexed by the mixture's ids, unless they are the same.
    # A model whose numbers are fixed divides P(<unk>) among itself and the words that it lacks.
    unknown_words: int = 1

    @property
    def absent(self) -> int:
        """The part's id for a word that it lacks, but that has a probability of its own."""
        return ABSENT

    @property
    def has_every_word(self) -> bool:
        """Whether it surely knows the mixture's whole vocabulary."""
        return self.own_ids is None

    def own(self, ids: Ints) -> Ints:
        """The part's ids for the mixture's."""
        return ids if self.own_ids is None else self.own_ids.take(ids)

    def lacks(self, ids: Ints) -> Flags:
        """Which of the mixture's words the part does not know."""
        own = self.own(ids)
        lacked: Flags = (own == self.absent) | ((own == UNKNOWN) & (ids != UNKNOWN))
        return lacked

    def shared(self, own: Ints, probability: Floats) -> Floats:
        """The probabilities of the part's `own` ids, with that of <unk> divided."""
        if self.unknown_words > 1:
            return np.where(own == UNKNOWN, probability / self.unknown_words, probability)
        return probability

    def with_ids(self, own_ids: Ints) -> Self:
        """The part in another vocabulary, whose words have these ids in it."""
        unknown_words = int(np.count_nonzero(own_ids == UNKNOWN))
        return replace(self, own_ids=own_ids, unknown_words=unknown_words)


Part = TypeVar("Part", bound=Share)
Number = TypeVar("Number", float, Floats)


def weighted_sum(parts: Iterable[Share], probabilities: Iterable[Number]) -> Number:
    """The mixture's probability, or an array of them, from each part's."""
    terms = (part.weight * own for part, own in zip(parts, probabilities, strict=True))
    total: Number = reduce(operator.add, terms)
    return total


def log10_of(probability: Floats) -> Floats:
    """The logarithms, with minus infinity for zero."""
    with np.errstate(divide="ignore"):
        return np.log10(probability)


class Mixer(Scorer, Generic[Part]):
    """A model that is a weighted sum of parts. Most have just one."""

    parts: Sequence[Part]

    @abstractmethod
    def with_parts(self, parts: Sequence[Part]) -> Self:
        """The mixture of those parts, over the same vocabulary."""

    @abstractmethod
    def look_up(self, words: pa.Array | Sequence[str]) -> Ints:
        """Each word's id, or ABSENT."""

    def rows_to_hold(self, others: int) -> int:
        """For `workspace`. A mixture's n-grams are held twice: in their parts, and merged."""
        rows = self.ngram_count() + others
        return 2 * rows if others or len(self.parts) > 1 else rows

    def only(self, index: int) -> Self:
        """One part by itself, still over the joint vocabulary."""
        return self.with_parts([replace(self.parts[index], weight=1.0)])

    def ids(self, words: pa.Array | Sequence[str]) -> tuple[Ints, Flags]:
        return self.known(self.look_up(words))

    def known(self, found: Ints) -> tuple[Ints, Flags]:
        ids, oov = super().known(found)
        if any(part.has_every_word for part in self.parts):
            return ids, oov
        return ids, oov | self.lacks(ids)

    def lacks(self, ids: Ints) -> Flags:
        """Which words of the vocabulary no part knows."""
        lacked: Flags = np.logical_and.reduce([part.lacks(ids) for part in self.parts])
        return lacked

    def probability(self, word: int, context: Sequence[int]) -> float:
        return float(self.distribution(context, np.array([word]))[0])


def fitted_weights(probabilities: Floats) -> Weights:
    """The weights that make a text likeliest. A row is a part, and a column one of its tokens."""

    def expected(weights: Weights) -> Weights:
        shares = probabilities * np.array(weights)[:, None]
        shares = shares[:, shares.any(axis=0)]
        if not shares.size:
            return weights
        return tuple((shares / shares.sum(axis=0)).mean(axis=1).tolist())

    # EM never lowers the likelihood, so from equal weights it ends no worse than they are.
    return converge(expected, (1 / len(probabilities),) * len(probabilities))


def converge(step: Callable[[Weights], Weights], weights: Weights) -> Weights:
    """Repeat a step of EM until the weights stay as they are."""
    for _ in range(_MOST_ROUNDS):
        check()
        weights, before = step(weights), weights
        if max(abs(new - old) for new, old in zip(weights, before, strict=True)) < _TOLERANCE:
            break
    return weights
