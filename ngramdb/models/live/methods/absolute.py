"""Absolute discounting: every seen n-gram gives up the same amount."""

from dataclasses import dataclass

from ngramdb.models.live.methods.method import Interpolated, Level, check_discount
from ngramdb.store.sql import number

DEFAULT_DISCOUNT = 0.75


@dataclass(frozen=True)
class Absolute(Interpolated):
    """Each count gives up the same `discount`, which goes to the level below."""

    name = "absolute"
    discount: float = DEFAULT_DISCOUNT

    def __post_init__(self) -> None:
        check_discount(self.discount)

    def term(self, level: Level) -> str:
        return f"({level.count} - {number(self.discount)}) / {level.total}"

    def leftover(self, level: Level) -> str:
        return f"({number(self.discount)} * {level.followers} + {level.dropped}) / {level.total}"
