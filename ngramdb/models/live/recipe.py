"""A model as its user describes it. It names corpora, so it follows them as they change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ngramdb.errors import OptionError, check_whole
from ngramdb.models.live.methods.method import Method

Mix = str | Sequence[str] | Mapping[str, float | None]


@dataclass(frozen=True)
class Recipe:
    """The three tuples have an item for each part."""

    corpora: tuple[str, ...]
    methods: tuple[Method, ...]
    weights: tuple[float, ...]
    order: int | None = None
    vocabulary_size: int | None = None

    def __post_init__(self) -> None:
        if self.order is not None:
            check_whole("`order`", self.order, 1)
        if self.vocabulary_size is not None:
            check_whole("`vocabulary_size`", self.vocabulary_size, 1)

    @property
    def method(self) -> Method:
        return self.methods[0]

    def beside(self, method: Method, *corpora: str) -> "Recipe":
        """With further corpora in the vocabulary, whose own models `Mixture.only` can give."""
        return replace(
            self,
            corpora=self.corpora + corpora,
            methods=self.methods + (method,) * len(corpora),
            weights=self.weights + (0.0,) * len(corpora),
        )

    def require_distribution(self, purpose: str) -> None:
        if not self.method.sums_to_one:
            other = "simple-good-turing" if self.method.unigram_only else "katz"
            raise OptionError(
                f"{purpose} needs probabilities that sum to one, and {self.method.name} does not "
                f"give them.\nUse `smoothing={other!r}`, or the default."
            )


def mixing_weights(corpus: str, mix: Mix | None) -> dict[str, float]:
    """Each corpus's weight. Those with none, `corpus` among them, share what is left."""
    if isinstance(mix, Mapping):
        pairs = list(mix.items())
    else:
        pairs = [(name, None) for name in ([mix] if isinstance(mix, str) else mix or ())]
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
