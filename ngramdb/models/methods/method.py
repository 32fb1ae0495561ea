"""What a smoothing method gives the recursion: SQL for one level, in one of three shapes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from ngramdb.errors import OptionError


@dataclass(frozen=True)
class Level:
    """The SQL names of one order's quantities."""

    n: int
    size: str  # V
    spectrum: str = ""  # A query for the order's `count` and `types`.
    constants: Mapping[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        """One of the method's constants, or the column of one of its sums."""
        return self.constants.get(name, f"{name}_{self.n}")

    @property
    def count(self) -> str:
        """c(hw)"""
        return self["count"]

    @property
    def total(self) -> str:
        """c(h·)"""
        return self["total"]

    @property
    def followers(self) -> str:
        """T(h)"""
        return self["followers"]


class Method(ABC):
    name: ClassVar[str]
    # Whether the orders below the model's own read continuation counts.
    continues: ClassVar[bool] = False
    # Whether a context's own counts are all that its term and leftover need.
    is_local: ClassVar[bool] = True
    # Whether every word keeps the result of the level below after an unseen context.
    passes_unseen_contexts: ClassVar[bool] = True
    unigram_only: ClassVar[bool] = False
    sums_to_one: ClassVar[bool] = True
    gives_probabilities: ClassVar[bool] = True
    has_arpa_form: ClassVar[bool] = True

    @abstractmethod
    def term(self, level: Level) -> str:
        """A seen n-gram's own term."""

    @abstractmethod
    def leftover(self, level: Level) -> str:
        """What a seen context leaves for the level below."""

    @abstractmethod
    def combine(self, level: Level, term: str, leftover: str, lower: str, reaches: str) -> str:
        """P(w | h). `term` is NULL if hw is unseen, and `leftover` if h is.

        `reaches` says whether the context is long enough for this level.
        """

    def floor(self, level: Level) -> str:
        """What lies below the unigrams."""
        return f"(1 / {level.size})"

    def constants(self) -> str | None:
        """A query over `spectrum(n, count, types)` for each order's named constants."""
        return None

    def sums(self, level: Level) -> dict[str, str]:
        """Aggregates over a context's n-grams, beside its total and its followers."""
        return {}

    def extend(self, level: Level, rows: str) -> str:
        """The level's seen n-grams, with any columns that the method adds."""
        return rows

    def check_order(self, order: int) -> None:
        if self.unigram_only and order > 1:
            raise OptionError(
                f"{self.name} is an order-1 method, but --order is {order}.\n"
                "For Good-Turing discounts at higher orders, use --smoothing katz."
            )


class Interpolated(Method):
    """Every word has its share of the level below."""

    def combine(self, level: Level, term: str, leftover: str, lower: str, reaches: str) -> str:
        return f"(coalesce({term}, 0) + coalesce({leftover}, 1) * {lower})"


class BackingOff(Method):
    """Only unseen words use the level below."""

    def after_unseen_context(self, reaches: str) -> str:
        return "1"

    def combine(self, level: Level, term: str, leftover: str, lower: str, reaches: str) -> str:
        weight = f"coalesce({leftover}, {self.after_unseen_context(reaches)})"
        return f"coalesce({term}, {weight} * {lower})"


class SingleLevel(Method):
    """Only the longest context counts, and `leftover` is each unseen word's probability."""

    has_arpa_form = False
    passes_unseen_contexts = False

    def after_unseen_context(self, level: Level) -> str:
        return "0e0"

    def combine(self, level: Level, term: str, leftover: str, lower: str, reaches: str) -> str:
        own = f"coalesce({term}, {leftover}, {self.after_unseen_context(level)})"
        return own if reaches == "true" else f"CASE WHEN {reaches} THEN {own} ELSE {lower} END"


def check_discount(discount: float) -> None:
    if not 0 < discount <= 1:
        raise OptionError(f"--discount must be above 0 and at most 1, not {discount}.")


def types_with_count(*counts: int) -> str:
    """N_c over `spectrum`, as the columns `n1`, `n2`, …"""
    return ",\n".join(
        f"coalesce(sum(types) FILTER (count = {c}), 0)::DOUBLE AS n{c}" for c in counts
    )
