"""A model as ARPA has it: each listed n-gram's probability, and each context's back-off weight.

For each order n this leaves two temporary tables. `listed_n` has a key, `probability` and whether
the n-gram is `kept`; above order 1, `weights_n` has a context and its `backoff`.
"""

import numpy as np
import pyarrow as pa

from ngramdb.arrays import as_numpy
from ngramdb.counting.windows import Windows
from ngramdb.models.methods.method import Step
from ngramdb.models.mixture import Mixture
from ngramdb.models.scopes import ContextRange
from ngramdb.store.layout import ABSENT, FIRST_WORD, START, columns, context, key
from ngramdb.store.session import Session
from ngramdb.store.sql import exact_sum, with_steps
from ngramdb.store.tables import COUNTS
from ngramdb.threads.calls import report

_TOKENS_AT_ONCE = 1_500_000
_MOST_RANGES = 64  # Writing reads all the weights once for each range.


def context_ranges(model: Mixture) -> list[ContextRange]:
    """Shares of the work whose hash tables and sorts are small, which makes them faster."""
    if len(model.parts) > 1:
        return [ContextRange()]
    entry = model.parts[0].entry
    rows = model.session.rows(
        f"""SELECT max(w0) AS last
        FROM (
        SELECT w0, sum(count) OVER (ORDER BY w0) AS running
        FROM {COUNTS[1].of(entry)}
        )
        GROUP BY running // {max(_TOKENS_AT_ONCE, entry.tokens // _MOST_RANGES)}
        ORDER BY last"""
    )
    lasts = [last for (last,) in rows[:-1]]
    bounds = zip([-1, *lasts], [*lasts, ContextRange().last], strict=True)
    return [ContextRange(before + 1, last) for before, last in bounds]


def tabulate(model: Mixture, thresholds: list[int], ranges: list[ContextRange]) -> None:
    for n, threshold in enumerate(thresholds, 1):
        report("Computing the model", (n - 1) / len(thresholds))
        if len(model.parts) > 1:
            _mixture_level(model, n, threshold)
        elif n == 1:
            _unigrams(model, threshold)
        else:
            for scope in ranges:
                _level(model, n, threshold, scope)
            if not model.parts[0].method.interpolates:
                _renormalise(model.session, n)
        if n == 1 and threshold:
            _spread_pruned_words(model.session)


def _unigrams(model: Mixture, threshold: int) -> None:
    part = model.parts[0]
    model.session.temporary(
        "listed_1",
        f"""SELECT u.w0, term_1 AS term, probability_1 AS probability,
        {_keeps_word(threshold, "u.w0")} AS kept
        FROM {part.unigram_table} u
        LEFT JOIN {COUNTS[1].of(part.entry)} g ON g.w0 = u.w0
        WHERE u.w0 <> {ABSENT}""",
    )


def _keeps_word(threshold: int, word: str = "w0") -> str:
    return f"{word} < {FIRST_WORD} OR coalesce(count, 0) > {threshold}" if threshold else "true"


def _spread_pruned_words(session: Session) -> None:
    """The words that stay share equally what the dropped ones had."""
    session.run(
        f"""UPDATE listed_1 SET probability = probability + (
        SELECT {exact_sum("if(kept, 0, probability)")} / count_if(kept) FROM listed_1
        )"""
    )


def _level(model: Mixture, n: int, threshold: int, scope: ContextRange) -> None:
    session, part = model.session, model.parts[0]
    method, level = part.method, part.levels[n - 1]
    names, contexts, lower = columns(key(n)), columns(context(n)), columns(key(n - 1))
    steps = {"lower": scope.restrict(n - 1, f"FROM listed_{n - 1}")}
    steps |= part.steps(part.unigram_table, scope, n)
    steps[f"terms_{n - 1}"] = f"SELECT {lower}, term AS term_{n - 1} FROM lower"

    def add(table: str, select: str) -> None:
        if scope.first:
            session.run(f"INSERT INTO {table}\n{with_steps(steps, select)}")
        else:
            session.temporary(table, with_steps(steps, select))

    if threshold:
        raw = f"SELECT {names}, count FROM {COUNTS[n].of(part.entry)}"
        terms = f"""SELECT {names}, term_{n} AS term, count > {threshold} AS kept
            FROM terms_{n}
            JOIN ({scope.restrict(n, raw)}) USING ({names})"""
        source = session.temporary("own_terms", with_steps(steps, terms))
        term, kept = "own_terms.term", "own_terms.kept"
        # What a dropped n-gram had goes to its context's leftover, as in lmplz.
        weights = f"""SELECT {contexts}, coalesce(leftover_{n}, 1) + dropped AS backoff
            FROM contexts_{n}
            JOIN (
            SELECT {contexts}, coalesce({exact_sum("if(kept, 0, term)")}, 0) AS dropped
            FROM own_terms
            GROUP BY ALL
            ) USING ({contexts})"""
    else:
        source, term, kept = f"seen_{n}", method.term(level), "true"
        sums = [level[name] for name in method.context_sums(level) if level[name] in term]
        weights = f"""SELECT {columns([*context(n), *sums])}, coalesce(leftover_{n}, 1) AS backoff
            FROM contexts_{n}"""
    session.temporary("own_weights", with_steps(steps, weights))
    add(f"weights_{n}", f"SELECT {contexts}, backoff FROM own_weights")

    probability = method.fold("lower.probability", [Step(level, term, "backoff")])
    # Every row has a match. With inner joins, DuckDB may pair contexts with lower n-grams first.
    add(
        f"listed_{n}",
        f"""SELECT {names}, {probability} AS probability, {kept} AS kept
        {"" if method.is_local else f", {term} AS term"}
        FROM {source}
        LEFT JOIN own_weights USING ({contexts})
        LEFT JOIN lower USING ({lower})""",
    )


def _mixture_level(model: Mixture, n: int, threshold: int) -> None:
    """List every part's n-grams, each with the mixture's own probability."""
    session, names = model.session, columns(key(n))
    session.temporary(
        "pooled", f"SELECT {names}, count FROM {COUNTS[n].of(model.parts[0].entry)} LIMIT 0"
    )
    if n == 1:
        session.run(f"INSERT INTO pooled SELECT id, 0 FROM {model.vocabulary}")
    for part in model.parts:
        if n <= part.order:
            ids = columns(f"{w}_joint.id" for w in key(n))
            joins = "".join(
                f"\nJOIN {model.vocabulary} {w}_joint ON {w}_joint.{part.column} = {w}"
                for w in key(n)
            )
            session.run(
                f"""INSERT INTO pooled
                SELECT {ids}, count FROM {COUNTS[n].of(part.entry)}{joins}"""
            )
    kept = _keeps_word(threshold) if n == 1 else f"count > {threshold}"
    session.temporary(
        "to_score",
        f"""SELECT {names}, {kept} AS kept
        FROM (SELECT {names}, sum(count) AS count FROM pooled WHERE w0 <> {START} GROUP BY ALL)
        ORDER BY {columns(reversed(key(n)))}""",
    )
    session.temporary(
        f"listed_{n}", f"SELECT {names}, kept, 0e0 AS probability FROM to_score LIMIT 0"
    )
    step = 2_000_000
    for first in range(0, session.value("SELECT count(*) FROM to_score"), step):
        rows = session.table(f"FROM to_score LIMIT {step} OFFSET {first}")
        windows = Windows.of_rows(np.column_stack([as_numpy(rows[w]) for w in key(n)]))
        scored = rows.append_column("probability", pa.array(model.score(windows)[0]))
        session.run(f"INSERT INTO listed_{n} FROM scored", scored=scored)
    if n > 1:
        _renormalise(session, n)


def _renormalise(session: Session, n: int) -> None:
    """The weights with which each context sums to one."""
    own, lower = exact_sum("own.probability"), exact_sum("lower.probability")
    session.temporary(
        f"weights_{n}",
        f"""SELECT {columns(context(n))},
        if(1 - {lower} > 1e-14, greatest(1 - {own}, 0) / (1 - {lower}), 1) AS backoff
        FROM listed_{n} own
        JOIN listed_{n - 1} lower USING ({columns(key(n - 1))})
        WHERE own.kept
        GROUP BY ALL""",
    )
