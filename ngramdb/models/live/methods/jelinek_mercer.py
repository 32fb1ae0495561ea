"""Jelinek-Mercer: each order's relative frequency has a fixed weight."""

from dataclasses import dataclass

from ngramdb.errors import OptionError
from ngramdb.models.live.methods.method import Interpolated, Level
from ngramdb.models.live.methods.mle import MaximumLikelihood
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.store.layout import columns
from ngramdb.store.sql import number

DEFAULT_WEIGHT = 0.5


@dataclass(frozen=True)
class JelinekMercer(Interpolated):
    """Each level's relative frequency has a fixed weight, and the level below has the rest."""

    name = "jelinek-mercer"
    weights: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        for weight in self.weights or ():
            if not 0 <= weight < 1:
                raise OptionError(f"each of `weights` must be 0 or more and below 1, not {weight}.")

    def check_order(self, order: int) -> None:
        if self.weights is not None and len(self.weights) != order:
            raise OptionError(
                f"`weights` has {len(self.weights)} values, but a model of order {order} needs "
                f"{order}: one for each order, unigrams first."
            )

    @property
    def ranks_by_unigram_counts(self) -> bool:
        return not self.weights or self.weights[0] > 0

    def constants(self) -> str:
        weights = map(number, self.weights or [DEFAULT_WEIGHT] * MAX_ORDER)
        return f"SELECT DISTINCT n, [{columns(weights)}][n] AS weight FROM spectrum"

    def term(self, level: Level) -> str:
        return f"{level['weight']} * {MaximumLikelihood().term(level)}"

    def leftover(self, level: Level) -> str:
        return f"(1 - {level['weight']} * (1 - {level.dropped} / {level.total}))"
