"""The recursion for a few contexts, in two small queries.

Planning the general query takes longer than running it. Here one query with no join finds the
contexts' sums at every level, and the next folds them. The method must be a local one.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ngramdb.arrays import Floats, Ints
from ngramdb.models.methods.method import Level, Step
from ngramdb.models.part import Part
from ngramdb.models.scopes import OneContext
from ngramdb.store.layout import ABSENT, NONE, ZONE, ZONED_FROM, columns, context
from ngramdb.store.session import Session
from ngramdb.store.sql import number, union_all

_MOST_LISTED = 200

Context = tuple[int, ...]  # Ids, the nearest first.
# A context's sums by name, and the counts of some words after it.
Found = dict[Context, tuple[dict[str, float | None], dict[int, int]]]


def score_few(session: Session, part: Part, windows: Ints) -> tuple[Floats, Ints]:
    """As `climb`, for windows as rows of `w0`, `w1`, …"""
    rows, levels = windows.tolist(), part.levels[1 : windows.shape[1]]
    found = _find(session, part, rows)
    probability, matched = part.first_level(windows[:, 0])
    events, steps = {"lower": probability}, []
    for level in levels:
        n, names = level.n, [*part.method.context_sums(level), "count"]
        cells = np.full((len(names), len(rows)), np.nan)
        for place, row in enumerate(rows):
            sums, counts = found.get(tuple(row[1:n]), ({}, {}))
            if sums:
                cells[:, place] = [*sums.values(), counts.get(row[0])]
        if np.isnan(cells).all() and part.passes_unseen_contexts:
            break
        matched[~np.isnan(cells[-1])] = n
        events |= {
            level[name]: pa.array(each, mask=np.isnan(each))
            for name, each in zip(names, cells, strict=True)
        }
        events[level["reaches"]] = windows[:, n - 1] != NONE
        steps.append(_step(part, level, level["reaches"]))
    if steps:
        query = f"SELECT {part.method.fold('lower', steps)} FROM events"
        [probability] = session.arrays(query, events=pa.table(events))
    return probability, matched


def distribution(session: Session, part: Part, ids: list[int], best: int | None) -> str:
    """A query for `w0`, `word` and `probability`: of every word, or at least of the `best`."""
    found, steps, seen = _find(session, part, [[NONE, *ids]]), [], []
    for level in part.levels[1 : len(ids) + 1]:
        if sums := found.get(tuple(ids[: level.n - 1])):
            seen.append(level)
            numbers = {name: number(value) for name, value in sums[0].items()}
            steps.append(_step(part, replace(level, constants={**level.constants, **numbers})))
        elif not part.passes_unseen_contexts:
            steps.append(Step(level, number(None), number(None)))
    select = f"""SELECT w0, word, {part.method.fold("probability_1", steps)} AS probability
        FROM {part.unigram_table}"""
    if not seen:
        return select
    rows, join = [_rows(part, each, "w0", OneContext(ids)) for each in seen], "LEFT JOIN"
    if best and best <= _MOST_LISTED and part.method.interpolates:
        # A word that was never seen here cannot overtake one with a likelier unigram.
        query = f"""SELECT list(w0) FROM (
            FROM {part.unigram_table} WHERE w0 <> {ABSENT}
            ORDER BY probability_1 DESC, word LIMIT {best}
            )"""
        besides = session.cached(query, lambda: session.value(query))
        rows, join = [*rows, f"SELECT 1, unnest({besides}), NULL"], "JOIN"
    counts = ",\n".join(f"max(count_0) FILTER (n = {each.n}) AS {each.count}" for each in seen)
    return f"""{select}
        {join} (
        SELECT w0, {counts}
        FROM (\n{union_all(rows)}\n)
        GROUP BY w0
        ) USING (w0)"""


def _step(part: Part, level: Level, reaches: str = "true") -> Step:
    return Step(level, part.method.term(level), part.method.leftover_if_seen(level), reaches)


def _rows(part: Part, level: Level, kept: str, scope: OneContext | str) -> str:
    """One level's share of a union, in which every level's count is `count_0`."""
    if isinstance(scope, str):
        rows = part.method.ngrams(level, scope)
    else:
        rows = scope.restrict(level.n, part.method.ngrams(level))
    return f"SELECT {level.n} AS n, {kept}, {level.count} AS count_0 FROM (\n{rows}\n)"


def _find(session: Session, part: Part, windows: list[list[int]]) -> Found:
    """The windows' seen contexts, with their words' counts, and perhaps others too."""
    top, selects = min(part.order, len(windows[0])), []
    for level in part.levels[1:top]:
        n = level.n
        if wanted := {tuple(each[1:n]) for each in windows if each[n - 1] != NONE}:
            kept = columns(["w0", *context(n), *(f"{NONE} AS {w}" for w in context(top)[n - 1 :])])
            selects.append(_rows(part, level, kept, _near(session, n, wanted)))
    if not selects:
        return {}
    sums = part.method.context_sums(replace(part.levels[0], n=0))
    asked = f"FILTER (w0 IN ({columns(map(str, {each[0] for each in windows}))}))"
    rows = session.rows(
        f"""SELECT n, list([w0, count_0]) {asked}, {columns([*context(top), *sums.values()])}
        FROM (\n{union_all(selects)}\n)
        GROUP BY ALL"""
    )
    return {
        tuple(rest[: n - 1]): (dict(zip(sums, rest[top - 1 :], strict=True)), dict(counts or ()))
        for n, counts, *rest in rows
    }


def _near(session: Session, n: int, contexts: set[Context]) -> str:
    """A condition of constants, which the contexts' rows meet and few others do."""
    words = dict(zip(context(n), zip(*contexts, strict=True), strict=True))
    if n >= ZONED_FROM and len(contexts) > 1:
        pairs = columns(f"unnest({[*words[w]]}) AS {w}" for w in ("w1", "w2"))
        query = f"SELECT {ZONE} FROM (SELECT {pairs})"
        words = {"zone": next(zip(*session.rows(query), strict=True))} | words
    return " AND ".join(f"{name} IN ({columns(map(str, set(ids)))})" for name, ids in words.items())
