"""The recursion for a single context, in two small queries.

Planning the general query takes longer than running it. Here one query finds the context's sums
at every level, and they stand as constants in the next, which folds the levels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ngramdb.models.methods.method import Level
from ngramdb.models.recursion import OneContext, Recursion
from ngramdb.store.layout import columns
from ngramdb.store.sql import number, union_all

_NULL = number(None)

Sums = Mapping[int, Mapping[str, float | None]]


@dataclass(frozen=True)
class Lookup:
    recursion: Recursion
    unigrams: str
    context: OneContext

    @property
    def _levels(self) -> Sequence[Level]:
        return self.recursion.levels[1 : len(self.context.ids) + 1]

    @property
    def _any_level(self) -> Level:
        return replace(self.recursion.levels[0], n=0)

    def _rows(self, levels: Sequence[Level]) -> str:
        return union_all(
            self.recursion.ngrams(
                level, f"{level.n} AS n, w0", self._any_level.count, self.context.condition(level.n)
            )
            for level in levels
        )

    def sums(self, word: int) -> tuple[str, list[str]]:
        """A query for `n` and the named sums of each level that has the context.

        The word's own count is among them.
        """
        level = self._any_level
        sums = self.recursion.sums(level) | {"count": f"max({level.count}) FILTER (w0 = {word})"}
        rows = self._rows(self._levels)
        return f"SELECT n, {columns(sums.values())}\nFROM (\n{rows}\n)\nGROUP BY n", list(sums)

    def probability(self, word: int, sums: Sums) -> str:
        return f"SELECT {self._folded(sums)} FROM {self.unigrams} WHERE w0 = {word}"

    def distribution(self, sums: Sums, besides: list[int] | None) -> str:
        """A query for `w0`, `word` and `probability`.

        It gives every word, or only those seen after the context and those listed `besides`.
        """
        seen = [level for level in self._levels if level.n in sums]
        if not seen:
            return f"SELECT w0, word, {self._folded({})} AS probability FROM {self.unigrams}"
        counts = ",\n".join(
            f"max({self._any_level.count}) FILTER (n = {level.n}) AS {level.count}"
            for level in seen
        )
        known = {n: {k: v for k, v in each.items() if k != "count"} for n, each in sums.items()}
        rows, join = self._rows(seen), "LEFT JOIN"
        if besides is not None:
            rows, join = f"{rows}\nUNION ALL\nSELECT 1, unnest({besides}), NULL", "JOIN"
        return f"""SELECT w0, word, {self._folded(known)} AS probability
            FROM {self.unigrams}
            {join} (
            SELECT w0, {counts}
            FROM (\n{rows}\n)
            GROUP BY w0
            ) USING (w0)"""

    def _folded(self, sums: Sums) -> str:
        method, folded = self.recursion.method, "probability_1"
        for level in self._levels:
            term = leftover = _NULL
            found = sums.get(level.n, {})
            if found.get("total"):
                numbers = {name: number(value) for name, value in found.items()}
                level = replace(level, constants={**level.constants, **numbers})
                leftover = method.leftover(level)
                term = _NULL if level.count == _NULL else method.term(level)
            elif method.passes_unseen_contexts:
                continue
            folded = method.combine(level, term, leftover, folded, "true")
        return folded
