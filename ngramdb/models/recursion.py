"""The recursion that turns a method's terms and leftovers into probabilities, as SQL.

For each level n it names three steps: `seen_n`, the n-grams after the wanted contexts;
`contexts_n`, each context's sums and leftover; and `terms_n`, each n-gram's own term. One
expression then folds the levels, from the unigrams up.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from ngramdb.models.methods.arpa_table import ArpaTable
from ngramdb.models.methods.method import Level, Method
from ngramdb.store.layout import (
    ABSENT,
    NONE,
    START,
    ZONE,
    ZONED_FROM,
    columns,
    context,
    key,
    live_counts,
    unpadded,
)
from ngramdb.store.sql import Steps, with_steps


class Scope(ABC):
    """The contexts that a query needs."""

    @abstractmethod
    def restrict(self, n: int, rows: str) -> str:
        """The rows of order n that have one of the contexts."""

    def narrow(self, n: int) -> str:
        """A condition on the stored rows of order n that spares reading most of the others."""
        return ""

    def keys(self, n: int) -> list[str]:
        """The columns that tell the contexts apart."""
        return context(n)

    def reaches(self, n: int) -> str:
        """Whether a context is long enough for level n."""
        return f"w{n - 1} <> {NONE}"


@dataclass(frozen=True)
class ContextsOf(Scope):
    """The contexts in a table's columns `w1`, `w2`, …"""

    table: str
    are_few: bool = False

    def restrict(self, n: int, rows: str) -> str:
        return f"FROM (\n{rows}\n)\nSEMI JOIN {self.table} USING ({columns(context(n))})"

    def narrow(self, n: int) -> str:
        is_zoned = self.are_few and n >= ZONED_FROM
        return f"zone IN (SELECT {ZONE} FROM {self.table})" if is_zoned else ""


@dataclass(frozen=True)
class NumberedContexts(ContextsOf):
    """A table of level n's distinct contexts. Its number `context` is a cheaper key than words."""

    n: int = field(kw_only=True)

    def restrict(self, n: int, rows: str) -> str:
        if n < self.n:
            return super().restrict(n, rows)
        return f"FROM (\n{rows}\n)\nJOIN {self.table} USING ({columns(context(n))})"

    def keys(self, n: int) -> list[str]:
        return context(n) if n < self.n else ["context"]


@dataclass(frozen=True)
class ContextRange(Scope):
    """The contexts whose last word's id is in a range, which lie together in the store."""

    first: int = 0
    last: int = 2**31 - 1

    def restrict(self, n: int, rows: str) -> str:
        return (
            f"FROM (\n{rows}\n)\nWHERE w1 BETWEEN {self.first} AND {self.last}" if n > 1 else rows
        )


@dataclass(frozen=True)
class OneContext(Scope):
    """One context, its nearest word first. Constants let zone maps skip the other rows."""

    ids: Sequence[int]

    def condition(self, n: int) -> str:
        return " AND ".join(f"w{i} = {id}" for i, id in enumerate(self.ids[: n - 1], 1))

    def restrict(self, n: int, rows: str) -> str:
        return f"FROM (\n{rows}\n)\nWHERE {self.condition(n)}" if n > 1 else rows

    def keys(self, n: int) -> list[str]:
        return []

    def reaches(self, n: int) -> str:
        return "true"


def spectrum_query(method: Method, corpus: str, order: str) -> str:
    """`n`, `count` and `types`, of the counts that each level of the model reads."""
    types = (
        f"CASE WHEN n < {order} THEN continuation_types ELSE types END"
        if method.continues
        else "types"
    )
    return f"""SELECT n, count, {types} AS types
        FROM _spectra s
        WHERE s.corpus = {corpus} AND {types} > 0"""


@dataclass(frozen=True)
class Recursion:
    """`corpus` and `order` are SQL, so that the stored macros can look theirs up."""

    method: Method
    corpus: str
    order: str
    levels: Sequence[Level]
    padded: bool  # Whether the corpus may hold the padded rows of streams' starts.

    def unigrams(self) -> str:
        """A query for each word's `term_1` and `probability_1`, with a row for ABSENT."""
        level = self.levels[0]
        term = self.method.term(level)
        probability = self.method.combine(
            level, term, level["leftover"], self.method.floor(level), "true"
        )
        steps = self._steps(level, OneContext([]))
        steps["words"] = f"""SELECT id AS w0, word FROM _words w
            WHERE w.corpus = {self.corpus} AND id <> {START}
            UNION ALL
            SELECT {ABSENT}, NULL"""
        return with_steps(
            steps,
            f"""SELECT w0, word, ({level.count} IS NOT NULL)::INTEGER AS matched_1,
            {term} AS term_1,
            {probability} AS probability_1
            FROM words
            LEFT JOIN seen_1 USING (w0)
            LEFT JOIN contexts_1 ON true""",
        )

    def steps(self, unigrams: str, scope: Scope, top: int | None = None) -> Steps:
        """The steps of the levels above the unigrams, which are in the named table."""
        steps = {"terms_1": f"SELECT w0, term_1 FROM {unigrams}"}
        for level in self.levels[1:top]:
            steps |= self._steps(level, scope)
            keys = scope.keys(level.n)
            steps[f"terms_{level.n}"] = f"""SELECT {columns(key(level.n))},
                {self.method.term(level)} AS {level["term"]}
                FROM seen_{level.n}
                LEFT JOIN contexts_{level.n} {_on(keys)}"""
        return steps

    def joined(
        self, events: str, unigrams: str, scope: Scope, top: int | None = None, *, few: bool = True
    ) -> tuple[Steps, str]:
        """The steps, and a FROM clause that gives each event its quantities at every level.

        `events` has a word `w0` and, unless the scope is one context, the words before it. They
        are `few` if they ask about a small share of each context's followers.
        """
        steps = self.steps(unigrams, scope, top)
        joins = [f"FROM {events}"]
        if events != unigrams:
            joins.append(f"JOIN {unigrams} USING (w0)")
        for level in self.levels[1:top]:
            n, keys = level.n, scope.keys(level.n)
            hits = f"SELECT w0, {columns([*keys, level.count])} FROM seen_{n}"
            if few:
                hits += f"\nSEMI JOIN {events} {_on(['w0', *keys])}"
            steps[f"hits_{n}"] = hits
            joins.append(f"LEFT JOIN contexts_{n} {_on(keys)}")
            joins.append(f"LEFT JOIN hits_{n} {_on(['w0', *keys])}")
        return steps, "\n".join(joins)

    def followers(self, n: int, contexts: str, unigrams: str) -> str:
        """A query for `place`, `w0`, `term` and `leftover`, for each context in a table."""
        level, names = self.levels[n - 1], columns(context(n))
        scope = ContextsOf(contexts, are_few=True)
        if not self.method.is_local:
            select = f"""SELECT place, w0, {level["term"]} AS term, {level["leftover"]} AS leftover
                FROM {contexts}
                JOIN contexts_{n} USING ({names})
                LEFT JOIN terms_{n} USING ({names})"""
            return with_steps(self.steps(unigrams, scope, n), select)
        # The same in one pass, which is quicker to plan.
        rows = self.ngrams(level, columns(key(n)), level.count, scope.narrow(n))
        return f"""SELECT place, w0, {self.method.term(level)} AS term,
            CASE WHEN {level.total} > 0 THEN {self.method.leftover(level)} END AS leftover
            FROM (
            SELECT place, {self._named_sums(level)},
            unnest(list(w0)) AS w0, unnest(list({level.count})) AS {level.count}
            FROM (\n{rows}\n)
            JOIN {contexts} USING ({names})
            GROUP BY place
            )"""

    def one_level(self, scope: NumberedContexts, events: str, unigrams: str) -> str:
        """A query for the level's result at each `place`, with `is_seen`.

        The events have a `context`, a word `w0` and the `lower` level's result. Those are left
        out that keep it because their context is unseen.
        """
        n, level = scope.n, self.levels[scope.n - 1]
        folded = self.method.combine(
            level, self.method.term(level), level["leftover"], "lower", "true"
        )
        return with_steps(
            self.steps(unigrams, scope, n),
            f"""SELECT place, {folded} AS probability, {level.count} IS NOT NULL AS is_seen
            FROM seen_{n}
            RIGHT JOIN {events} USING (context, w0)
            {"JOIN" if self.method.passes_unseen_contexts else "LEFT JOIN"} contexts_{n}
            USING (context)""",
        )

    def probability(self, scope: Scope, top: int | None = None) -> str:
        folded = "probability_1"
        for level in self.levels[1:top]:
            term = self.method.term(level)
            folded = self.method.combine(
                level, f"\n{term}", level["leftover"], folded, scope.reaches(level.n)
            )
        return folded

    def ngrams(self, level: Level, kept: str, name: str, condition: str = "") -> str:
        """The level's rows, with the count that the method reads under the given name."""
        n, count = level.n, "count"
        if self.method.continues and self.order != str(n):
            count = f"CASE WHEN {n} < {self.order} THEN continuation ELSE count END"
            count = "continuation" if self.order.isdigit() else count
        real = f"w0 <> {START}" if n == 1 else unpadded(n) if self.padded else ""
        return f"""SELECT {kept}, {count} AS {name}
            FROM {live_counts(n)} g
            WHERE {" AND ".join(filter(None, [f"g.corpus = {self.corpus}", real, condition]))}"""

    def sums(self, level: Level) -> dict[str, str]:
        """The aggregates over a context's n-grams."""
        own = {"total": f"nullif(sum({level.count}::DOUBLE), 0)", "followers": "count(*)"}
        return own | self.method.sums(level)

    def _named_sums(self, level: Level) -> str:
        sums = self.sums(level).items()
        return ",\n".join(f"{sql}::DOUBLE AS {level[name]}" for name, sql in sums)

    def _steps(self, level: Level, scope: Scope) -> Steps:
        n, method, keys = level.n, self.method, scope.keys(level.n)
        leftover = method.leftover(level)
        if isinstance(method, ArpaTable):
            return {
                f"seen_{n}": scope.restrict(n, method.ngrams(level, self.corpus)),
                f"contexts_{n}": f"""SELECT {columns([*keys, leftover])} AS {level["leftover"]}
                    FROM (\n{scope.restrict(n, method.contexts(level, self.corpus))}\n)""",
            }
        rows = self.ngrams(level, columns(key(n)), level.count, scope.narrow(n))
        return {
            f"seen_{n}": method.extend(level, scope.restrict(n, rows)),
            f"contexts_{n}": f"""SELECT {columns([*keys, self._named_sums(level)])},
                CASE WHEN {level.total} > 0 THEN {leftover} END AS {level["leftover"]}
                FROM seen_{n}
                {f"GROUP BY {columns(keys)}" if keys else ""}""",
        }


def _on(keys: list[str]) -> str:
    return f"USING ({columns(keys)})" if keys else "ON true"
