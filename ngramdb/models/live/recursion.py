"""The steps that give each level its quantities, for a method to fold into probabilities.

For each level n there are three: `seen_n`, the n-grams after the wanted contexts; `contexts_n`,
each context's sums and leftover; and `terms_n`, each n-gram's own term.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ngramdb.models.live.methods.method import Level, Method
from ngramdb.models.live.scopes import ContextsOf, Scope
from ngramdb.store.layout import ABSENT, NONE, START, columns, key
from ngramdb.store.sql import Steps, with_steps
from ngramdb.store.tables import DROPPED, WORDS


@dataclass(frozen=True)
class Recursion:
    """Builds the SQL that folds a method's levels into one probability."""

    method: Method
    levels: Sequence[Level]

    @property
    def passes_unseen_contexts(self) -> bool:
        """Whether every word keeps the result of the level below after an unseen context."""
        return self.method.after_unseen_context(self.levels[-1]) is None

    def unigrams(self, words: str | None = None) -> str:
        """A query for `term_1` and `probability_1`: of some `w0`, or of every word and ABSENT."""
        level = self.levels[0]
        step, steps = self.method.step(level), self._steps(level, Scope())
        every_word = f"""SELECT id AS w0 FROM {WORDS.of(level.corpus)} WHERE id <> {START}
            UNION ALL
            SELECT {ABSENT}"""
        steps["words"] = words or every_word
        return with_steps(
            steps,
            f"""SELECT w0, ({level.count} IS NOT NULL)::INTEGER AS matched_1,
            {step.term} AS term_1,
            {self.method.fold(self.method.floor(level), [step])} AS probability_1
            FROM words
            LEFT JOIN seen_1 USING (w0)
            LEFT JOIN contexts_1 ON true""",
        )

    def steps(self, unigrams: str, scope: Scope, top: int | None = None) -> Steps:
        """The steps of the levels above the unigrams, which are in the named table."""
        steps = {"terms_1": f"SELECT w0, term_1 FROM {unigrams}"}
        for level in self.levels[1:top]:
            steps |= self._steps(level, scope)
            steps[f"terms_{level.n}"] = f"""SELECT {columns(key(level.n))},
                {self.method.term(level)} AS {level["term"]}
                FROM seen_{level.n}
                LEFT JOIN contexts_{level.n} {_on(scope.keys(level.n))}"""
        return steps

    def joined(self, unigrams: str, contexts: str, *, few: bool = True) -> tuple[Steps, str, str]:
        """The steps, a FROM clause with each event's quantities, and its probability from those.

        The table `events` has `w0`, `w1`, … They are `few` if they ask about a small share of each
        context's followers.
        """
        steps, folded = self.steps(unigrams, ContextsOf(contexts)), []
        joins = ["FROM events", f"JOIN {unigrams} USING (w0)"]
        for level in self.levels[1:]:
            n, names = level.n, key(level.n)
            steps[f"hits_{n}"] = f"FROM seen_{n}"
            if few:
                steps[f"hits_{n}"] += f"\nSEMI JOIN events {_on(names)}"
            joins += [
                f"LEFT JOIN contexts_{n} {_on(names[1:])}",
                f"LEFT JOIN hits_{n} {_on(names)}",
            ]
            folded.append(self.method.step(level, f"w{n - 1} <> {NONE}"))
        return steps, "\n".join(joins), self.method.fold("probability_1", folded)

    def with_unigram_counts(self, unigrams: str) -> tuple[Steps, str]:
        """As `joined`, with the first level's quantities too."""
        steps, source, _ = self.joined(unigrams, "events")
        first = "\nLEFT JOIN seen_1 USING (w0)\nLEFT JOIN contexts_1 ON true"
        return self._steps(self.levels[0], Scope()) | steps, source + first

    def _steps(self, level: Level, scope: Scope) -> Steps:
        n, method, restrict = level.n, self.method, partial(scope.restrict, level.n)
        seen = restrict(method.ngrams(level, scope.narrow(n)))
        if level.is_pruned:
            dropped = restrict(f"FROM {DROPPED.of(level.corpus)} WHERE n = {n}")
            seen = method.with_rest(level, seen, dropped)
        return {
            f"seen_{n}": method.extend(level, seen),
            f"contexts_{n}": method.contexts(level, scope.keys(n), restrict),
        }


def _on(keys: list[str]) -> str:
    return f"USING ({columns(keys)})"
