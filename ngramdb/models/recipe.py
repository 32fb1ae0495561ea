"""A model as its user describes it. It names corpora, so it follows them as they change."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ngramdb.errors import OptionError, check_whole
from ngramdb.models.cache.formula import Cache
from ngramdb.models.frozen.model import Frozen

if TYPE_CHECKING:
    from ngramdb.models.live.methods.method import Method


@dataclass(frozen=True)
class Recipe:
    """The three tuples have an item for each part.

    A part is a corpus's name with a smoothing method, or a file's name with the model in it.
    """

    corpora: tuple[str, ...]
    methods: tuple["Method | Frozen", ...]
    weights: tuple[float, ...]
    order: int | None = None
    vocabulary_size: int | None = None
    cache: Cache | None = None  # It is mixed with the weighted sum of all the parts.

    def __post_init__(self) -> None:
        if self.order is not None:
            check_whole("`order`", self.order, 1)
        if self.vocabulary_size is not None:
            check_whole("`vocabulary_size`", self.vocabulary_size, 1)

    @property
    def live_parts(self) -> list[tuple[str, "Method"]]:
        """The corpora, each with its method."""
        parts = zip(self.corpora, self.methods, strict=True)
        return [(name, method) for name, method in parts if not isinstance(method, Frozen)]

    @property
    def files(self) -> dict[str, Frozen]:
        """The files' models, by name."""
        parts = zip(self.corpora, self.methods, strict=True)
        return {name: model for name, model in parts if isinstance(model, Frozen)}

    @property
    def method(self) -> "Method":
        """That of the first corpus."""
        return self.live_parts[0][1]

    def only(self, index: int) -> "Recipe":
        """One part by itself, over its own vocabulary."""
        name, method = self.corpora[index], self.methods[index]
        return replace(self, corpora=(name,), methods=(method,), weights=(1.0,))

    def require_counts(self, purpose: str) -> None:
        """Refuse a model in which a file takes part."""
        for name in self.files:
            raise OptionError(f"{purpose} needs a corpus's counts, which '{name}' lacks.")

    def refuse_cache(self) -> None:
        """Refuse a model that has a cache, for a use that follows no document."""
        if self.cache is not None:
            raise OptionError(
                "`cache` adapts a model to the document in hand, so it is only for score, "
                "perplexity, prob, next, complete and keystrokes.\nLeave it out here."
            )

    def beside(self, method: "Method | Frozen", *corpora: str) -> "Recipe":
        """With further parts in the vocabulary, whose own models `Mixer.only` can give."""
        return replace(
            self,
            corpora=self.corpora + corpora,
            methods=self.methods + (method,) * len(corpora),
            weights=self.weights + (0.0,) * len(corpora),
        )

    def require_distribution(self, purpose: str) -> None:
        """Refuse a model whose numbers cannot be compared with another's."""
        for name, model in self.files.items():
            if not model.gives_probabilities:
                raise OptionError(f"{purpose} needs probabilities, and '{name}' gives only scores.")
            if not model.sums_to_one:
                raise OptionError(
                    f"{purpose} needs probabilities that sum to one, and '{name}' does not give "
                    "them.\nExport it again with `smoothing='katz'`, or the default."
                )
        if self.live_parts and not self.method.sums_to_one:
            other = "simple-good-turing" if self.method.unigram_only else "katz"
            raise OptionError(
                f"{purpose} needs probabilities that sum to one, and {self.method.name} does not "
                f"give them.\nUse `smoothing={other!r}`, or the default."
            )


def mixing_weights(corpus: str, pairs: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    """Each part's weight, by name. Those with none, `corpus` among them, share what is left."""
    given: dict[str, float | None] = {corpus: None}
    for name, weight in pairs:
        if name in given:
            raise OptionError(f"corpus '{name}' is in the mixture twice.")
        if weight is not None and not 0 <= weight <= 1:
            raise OptionError(f"the `mix` weight of '{name}' must be from 0 to 1, not {weight}.")
        given[name] = weight
    left = 1 - sum(weight for weight in given.values() if weight is not None)
    if left < -1e-9:
        raise OptionError(
            f"the `mix` weights sum to {1 - left:g}, but cannot pass 1: "
            f"corpus '{corpus}' takes what they leave."
        )
    share = max(left, 0) / sum(weight is None for weight in given.values())
    return {name: share if weight is None else weight for name, weight in given.items()}
