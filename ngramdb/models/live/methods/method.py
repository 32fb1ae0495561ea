"""What a smoothing method is: SQL for one level's term and leftover, in one of three shapes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from ngramdb.errors import OptionError
from ngramdb.store.layout import START, columns, context, key, unpadded
from ngramdb.store.tables import COUNTS, SPECTRA, UNPRUNED_SPECTRA, Owner


@dataclass(frozen=True)
class Level:
    """The SQL names of one order's quantities. The stored macros look theirs up in subqueries."""

    n: int
    corpus: Owner
    order: int | str  # The model's.
    size: str  # V
    constants: Mapping[str, str] = field(default_factory=dict)
    falls_back: bool = False  # Whether its spectrum could not give the constants.
    is_pruned: bool = False  # Whether some n-grams are known only by their sums.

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
        """T(h), of the n-grams that have a term."""
        return self["followers"]

    @property
    def dropped(self) -> str:
        """The part of c(h·) that pruning took away. A method adds it to the leftover."""
        return self["dropped"] if self.is_pruned else "0"

    @property
    def all_followers(self) -> str:
        """T(h) before pruning."""
        return self["all_followers"] if self.is_pruned else self.followers


class Step(NamedTuple):
    """A level's part in one probability. `term` is NULL if hw is unseen, and `leftover` if h is."""

    level: Level
    term: str
    leftover: str
    reaches: str = "true"  # Whether the context is long enough for this level.


class Method(ABC):
    """A way of smoothing, as SQL for one level. A new one is a subclass of a shape, below."""

    name: ClassVar[str]
    fixed_discounts: ClassVar[str] = ""
    # What it may be used for.
    unigram_only: ClassVar[bool] = False
    sums_to_one: ClassVar[bool] = True
    gives_probabilities: ClassVar[bool] = True
    has_arpa_form: ClassVar[bool] = True
    # Whether a context's own counts are all that its term and leftover need.
    is_local: ClassVar[bool] = True
    reads_lower_terms: ClassVar[bool] = False
    # Its shape says whether seen words have a share of the level below, and whether any word has.
    interpolates: ClassVar[bool] = False
    reads_lower_levels: ClassVar[bool] = True

    @abstractmethod
    def term(self, level: Level) -> str:
        """A seen n-gram's own term."""

    @abstractmethod
    def leftover(self, level: Level) -> str:
        """What a seen context leaves for the level below."""

    @abstractmethod
    def combine(self, step: Step, lower: str) -> str:
        """P(w | h), given P(w | h′)."""

    def fold(self, lower: str, steps: Iterable[Step]) -> str:
        """The recursion, from a level's result up through the steps. Every query shape uses it."""
        for step in steps:
            lower = self.combine(step, lower)
        return lower

    def step(self, level: Level, reaches: str = "true") -> Step:
        """For a row that has the level's count, sums and leftover as columns."""
        return Step(level, self.term(level), level["leftover"], reaches)

    def after_unseen_context(self, level: Level) -> str | None:
        """What stands for the leftover; None if every word keeps the result of the level below."""
        return None

    def floor(self, level: Level) -> str:
        """What lies below the unigrams."""
        return f"(1 / {level.size})"

    def counted(self, n: int | str, order: int | str) -> tuple[str, str]:
        """Which count level n reads, and which column of the spectra tallies it."""
        return "count", "types"

    def constants(self) -> str | None:
        """A query over `spectrum(n, count, types)` for each order's named constants.

        A column `usable` is false where fixed values stand in for them.
        """
        return None

    def note_on_fallback(self, levels: Iterable[Level], corpus: str) -> str | None:
        """What to tell the user if any level could not estimate its discounts."""
        orders = [str(level.n) for level in levels if level.falls_back]
        if not orders:
            return None
        return (
            f"The counts of '{corpus}' are too few or too even for {self.name} to estimate "
            f"discounts at n = {', '.join(orders)}, so it takes {self.fixed_discounts} there."
        )

    def sums(self, level: Level) -> dict[str, str]:
        """Aggregates over a context's n-grams, beside its total and its followers."""
        return {}

    def extend(self, level: Level, rows: str) -> str:
        """The level's seen n-grams, with any columns that the method adds."""
        return rows

    @property
    def ranks_by_unigram_counts(self) -> bool:
        """Whether, of the words not seen after a context, the most frequent are the likeliest."""
        return self.interpolates

    def check_order(self, order: int) -> None:
        """Refuse an order that the method does not have."""
        if self.unigram_only and order > 1:
            raise OptionError(
                f"{self.name} is an order-1 method, but `order` is {order}.\n"
                "For Good-Turing discounts at higher orders, use `smoothing='katz'`."
            )

    def spectrum(self, level: Level, n: int | str = "n") -> str:
        """`n`, `count` and `types`, of one level or of all."""
        types = self.counted(n, level.order)[1]
        return f"""SELECT n, count, {types} AS types
            FROM {(UNPRUNED_SPECTRA if level.is_pruned else SPECTRA).of(level.corpus)}
            WHERE n = {n} AND {types} > 0"""

    def ngrams(self, level: Level, narrowed: str = "true") -> str:
        """The level's key and count, in the stored rows that meet a condition."""
        real = unpadded(level.n) if level.n > 1 else f"w0 <> {START}"
        count = self.counted(level.n, level.order)[0]
        return f"""SELECT {columns(key(level.n))}, {count} AS {level.count}
            FROM {COUNTS[level.n].of(level.corpus)}
            WHERE {real} AND {narrowed}"""

    def with_rest(self, level: Level, rows: str, dropped: str) -> str:
        """Each n-gram with the count, `rest`, and the number, `lost`, of its context's dropped."""
        count, keys = self.counted(level.n, level.order)[0], context(level.n)
        sums = f"sum({count})::BIGINT AS {level['rest']}, sum(types)::BIGINT AS {level['lost']}"
        return f"""FROM (\n{rows}\n)
            LEFT JOIN (SELECT {columns([*keys, sums])} FROM (\n{dropped}\n) GROUP BY ALL)
            {f"USING ({columns(keys)})" if keys else "ON true"}"""

    def context_sums(self, level: Level) -> dict[str, str]:
        """In a pruned level, each n-gram comes with its context's `rest`."""
        total, own = f"sum({level.count}::DOUBLE)", {"followers": "count(*)"}
        if level.is_pruned:
            own["dropped"] = f"coalesce(any_value({level['rest']}), 0)"
            own["all_followers"] = f"(count(*) + coalesce(any_value({level['lost']}), 0))"
            total += f" + {own['dropped']}"
        own["total"] = f"nullif({total}, 0)"
        return {name: f"{sql}::DOUBLE" for name, sql in (own | self.sums(level)).items()}

    def contexts(self, level: Level, keys: list[str], restrict: Callable[[str], str]) -> str:
        """Each context's sums and leftover, from the step `seen_n`."""
        sums = ",\n".join(
            f"{sql} AS {level[name]}" for name, sql in self.context_sums(level).items()
        )
        return f"""SELECT {columns([*keys, sums])},
            {self.leftover_if_seen(level)} AS {level["leftover"]}
            FROM seen_{level.n}
            {f"GROUP BY {columns(keys)}" if keys else ""}"""

    def leftover_if_seen(self, level: Level) -> str:
        """SQL for a context's leftover, which is NULL if it was never seen."""
        return f"CASE WHEN {level.total} > 0 THEN {self.leftover(level)} END"


class Interpolated(Method):
    """Every word has its share of the level below."""

    interpolates = True

    def combine(self, step: Step, lower: str) -> str:
        return f"(coalesce({step.term}, 0) + coalesce({step.leftover}, 1) * {lower})"


class BackingOff(Method):
    """Only unseen words use the level below."""

    def combine(self, step: Step, lower: str) -> str:
        unseen = self.after_unseen_context(step.level)
        weight = f"CASE WHEN {step.reaches} THEN {unseen} ELSE 1 END" if unseen else "1"
        return f"coalesce({step.term}, coalesce({step.leftover}, {weight}) * {lower})"


class SingleLevel(Method):
    """Only the longest context counts, and `leftover` is each unseen word's probability."""

    has_arpa_form = reads_lower_levels = False

    def after_unseen_context(self, level: Level) -> str:
        return "0e0"

    def unlisted_count(self, level: Level) -> str:
        """0, unless pruning has hidden which words were seen. They then share its count."""
        return f"{level.dropped} / greatest({level.size} - {level.followers}, 1)"

    def combine(self, step: Step, lower: str) -> str:
        own = f"coalesce({step.term}, {step.leftover}, {self.after_unseen_context(step.level)})"
        return (
            own
            if step.reaches == "true"
            else f"CASE WHEN {step.reaches} THEN {own} ELSE {lower} END"
        )


def check_discount(discount: float) -> None:
    """Refuse a discount that would make a count negative, or free nothing."""
    if not 0 < discount <= 1:
        raise OptionError(f"`discount` must be above 0 and at most 1, not {discount}.")


def types_with_count(*counts: int) -> str:
    """N_c over `spectrum`, as the columns `n1`, `n2`, …"""
    return ",\n".join(
        f"coalesce(sum(types) FILTER (count = {c}), 0)::DOUBLE AS n{c}" for c in counts
    )
