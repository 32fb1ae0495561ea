"""Add-k (Lidstone) and Laplace: every word is seen k more times after every context."""

import math
from dataclasses import dataclass, field

from ngramdb.errors import OptionError
from ngramdb.models.live.methods.method import Level, SingleLevel
from ngramdb.store.sql import number


@dataclass(frozen=True)
class AddK(SingleLevel):
    """Every word's count is raised by `k`, whether it was seen or not."""

    name = "add-k"
    k: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.k < math.inf:
            raise OptionError(f"`k` must be a number above 0, not {self.k}.")

    def _estimate(self, count: str, total: str, size: str) -> str:
        return f"({count} + {number(self.k)}) / ({total} + {number(self.k)} * {size})"

    def term(self, level: Level) -> str:
        return self._estimate(level.count, level.total, level.size)

    def leftover(self, level: Level) -> str:
        return self._estimate(self.unlisted_count(level), level.total, level.size)

    def after_unseen_context(self, level: Level) -> str:
        return self._estimate("0", "0", level.size)


@dataclass(frozen=True)
class Laplace(AddK):
    """Add-k with k = 1."""

    name = "laplace"
    k: float = field(default=1.0, init=False)
