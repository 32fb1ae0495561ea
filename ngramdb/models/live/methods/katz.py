"""Katz back-off (Katz 1987): Good-Turing discounts for counts up to 5, and none above."""

from dataclasses import dataclass

from ngramdb.models.live.methods.absolute import DEFAULT_DISCOUNT
from ngramdb.models.live.methods.method import BackingOff, Level, types_with_count
from ngramdb.store.layout import columns, key
from ngramdb.store.sql import exact_sum, number

_DISCOUNTED = range(1, 6)


@dataclass(frozen=True)
class Katz(BackingOff):
    """Low counts take Good-Turing's discounts, and only unseen words go to the level below."""

    name = "katz"
    fixed_discounts = str(DEFAULT_DISCOUNT)
    is_local, reads_lower_terms = False, True

    def constants(self) -> str:
        """`cut1` … `cut5` are what each count gives up, and `cut_above` what higher ones do."""
        ratios = ",\n".join(
            f"({c + 1} * n{c + 1} / ({c} * n{c}) - high) / (1 - high) AS d{c}" for c in _DISCOUNTED
        )
        usable = " AND ".join(f"d{c} BETWEEN 1e-12 AND 1 - 1e-12" for c in _DISCOUNTED)
        absolute = number(DEFAULT_DISCOUNT)
        cuts = ",\n".join(
            f"if(usable, {c} * (1 - d{c}), {absolute}) AS cut{c}" for c in _DISCOUNTED
        )
        return f"""SELECT n, usable, {cuts}, if(usable, 0e0, {absolute}) AS cut_above
            FROM (
            SELECT n, 6 * n6 / n1 AS high, {ratios}, {usable} AS usable
            FROM (SELECT n, {types_with_count(*_DISCOUNTED, 6)} FROM spectrum GROUP BY n)
            )"""

    def extend(self, level: Level, rows: str) -> str:
        if level.n == 1:
            return rows
        below = level.n - 1
        return f"""SELECT seen.*, term_{below} AS {level["lower"]}
            FROM ({rows}) seen
            JOIN terms_{below} USING ({columns(key(below))})"""

    def sums(self, level: Level) -> dict[str, str]:
        sums = {"freed": exact_sum(self._cut(level))}
        return sums if level.n == 1 else sums | {"covered": exact_sum(level["lower"])}

    def term(self, level: Level) -> str:
        kept = f"({level.count} - {self._cut(level)}) / {self._total(level)}"
        if level.n == 1:
            return f"{kept} + {self._left(level)} / {level.size}"
        return f"if({self._is_full(level)}, {level.count} / {level.total}, {kept})"

    def leftover(self, level: Level) -> str:
        if level.n == 1:
            return self._left(level)
        left = f"if({self._is_full(level)}, {level.dropped} / {level.total}, {self._left(level)})"
        return f"if({level['covered']} >= 1, 0, {left} / (1 - {level['covered']}))"

    def _cut(self, level: Level) -> str:
        cases = " ".join(f"WHEN {c} THEN {level[f'cut{c}']}" for c in _DISCOUNTED)
        return f"CASE {level.count} {cases} ELSE {level['cut_above']} END"

    def _total(self, level: Level) -> str:
        """A context that frees nothing is taken to have been seen once more."""
        return f"({level.total} + ({level['freed']} + {level.dropped} = 0)::INTEGER)"

    def _left(self, level: Level) -> str:
        return f"coalesce(nullif({level['freed']} + {level.dropped}, 0), 1) / {self._total(level)}"

    def _is_full(self, level: Level) -> str:
        """After a context that every word has followed, there is no word to back off to."""
        return f"{level.all_followers} >= {level.size} OR {level['covered']} >= 1"
