"""A mixture in which a model's file takes part, beside other files or live models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from ngramdb.models.direct_reading import DirectReader
from ngramdb.models.frozen.form import Form
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.models.mixing import Mixer, Share, log10_of, weighted_sum
from ngramdb.models.scorer import Context
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.runtime.arrays import Flags, Floats, Ints
from ngramdb.text.settings import Settings

T = TypeVar("T")


@dataclass(frozen=True)
class Member(Share):
    """A whole model, which already takes the blend's ids."""

    model: Mixer[Any]

    @property
    def has_every_word(self) -> bool:
        return False

    def lacks(self, ids: Ints) -> Flags:
        return self.model.lacks(ids)


@dataclass
class Blend(Mixer[Member]):
    """The weighted sum of whole models, over their joint `vocabulary`."""

    parts: Sequence[Member]
    vocabulary: Vocabulary

    def __post_init__(self) -> None:
        self.threads = min(part.model.threads for part in self.parts)

    @property
    def settings(self) -> Settings:
        return self.parts[0].model.settings

    @property
    def order(self) -> int:
        return max(part.model.order for part in self.parts)

    @property
    def gives_probabilities(self) -> bool:
        return all(part.model.gives_probabilities for part in self.parts)

    @property
    def sums_to_one(self) -> bool:
        return all(part.model.sums_to_one for part in self.parts)

    @cached_property
    def direct_reader(self) -> DirectReader | None:
        return DirectReader.of(self.vocabulary, self.settings)

    @property
    def words(self) -> pa.Array:
        return self.vocabulary.words

    def with_parts(self, parts: Sequence[Member]) -> Self:
        return replace(self, parts=parts)

    def look_up(self, words: pa.Array | Sequence[str]) -> Ints:
        return self.vocabulary.look_up(words)

    def candidates(self, context: Sequence[int], best: int | None) -> Ints:
        return self.vocabulary.predictable

    def distribution(self, context: Sequence[int], words: Ints) -> Floats:
        found = [part.model.distribution(context, words) for part in self.parts]
        return weighted_sum(self.parts, found)

    def steps(self, contexts: Ints, words: Ints) -> Floats:
        found = [10 ** part.model.steps(contexts, words) for part in self.parts]
        return log10_of(weighted_sum(self.parts, found))

    def kept(self, name: str, make: Callable[[], T]) -> T:
        return self.vocabulary.kept(name, make)

    def prepare(self, contexts: list[Context]) -> None:
        for part in self.parts:
            part.model.prepare(contexts)

    def sentences(
        self, ids: Ints, offsets: Ints, start: bool, end: bool, lengths: bool
    ) -> tuple[Floats, Ints, Floats]:
        found = [part.model.sentences(ids, offsets, start, end, lengths) for part in self.parts]
        probability = weighted_sum(self.parts, [10**log10 for log10, _, _ in found])
        matched = np.zeros(0, np.int32)
        if lengths:
            matched = np.maximum.reduce([each for _, each, _ in found])
        return log10_of(probability), matched, probability

    def fingerprint(self) -> str:
        return repr([(part.weight, part.model.fingerprint()) for part in self.parts])

    def ngrams_to_freeze(self) -> int:
        return sum(part.model.ngrams_to_freeze() for part in self.parts)

    def ngram_count(self) -> int:
        return sum(part.model.ngram_count() for part in self.parts)

    def workspace(self, others: int = 0) -> Workspace:
        """It is a live part's, if there is one, since that keeps to its store's memory limit."""
        host = max((part.model for part in self.parts), key=lambda each: each.ngrams_to_freeze())
        return host.workspace(others + self.ngram_count() - host.ngram_count())

    def frozen_parts(self, space: Workspace, kind: DTypeLike) -> list[FrozenPart]:
        return [
            replace(own, weight=own.weight * part.weight)
            for part in self.parts
            for own in part.model.frozen_parts(space, kind)
        ]

    def one_form(self, space: Workspace, pruning: Pruning) -> tuple[Form, pa.Array]:
        parts = self.frozen_parts(space, np.float64)
        frozen = Frozen(
            parts, self.words, self.settings, self.gives_probabilities, self.sums_to_one
        )
        frozen.origin = "a part of the mixture"
        return frozen.one_form(space, pruning)

    def release(self) -> None:
        for part in self.parts:
            part.model.release()
