"""Jelinek-Mercer: each order's relative frequency has a fixed weight."""

from dataclasses import dataclass

from ngramdb.errors import OptionError
from ngramdb.models.methods.method import Interpolated, Level
from ngramdb.models.methods.mle import MaximumLikelihood
from ngramdb.store.sql import number


@dataclass(frozen=True)
class JelinekMercer(Interpolated):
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

    def weight(self, n: int) -> float:
        if self.weights is not None and n > len(self.weights):
            self.check_order(n)
        return 0.5 if self.weights is None else self.weights[n - 1]

    def term(self, level: Level) -> str:
        return f"{number(self.weight(level.n))} * {MaximumLikelihood().term(level)}"

    def leftover(self, level: Level) -> str:
        return number(1 - self.weight(level.n))
