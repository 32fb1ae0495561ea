"""The recursion for a few contexts: each one's followers are fetched once, and kept.

The contexts that cost most to fetch are the frequent ones, which are also the most asked about.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.models.live.methods.method import Step
from ngramdb.models.live.part import Part
from ngramdb.models.live.scopes import ContextsOf
from ngramdb.runtime.arrays import Floats, Ints, sort_pairs
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import NONE, ZONE, ZONED_FROM, columns, context
from ngramdb.store.sql import number, union_all, with_steps

Context = tuple[int, ...]  # Ids, the nearest first.

_MOST_KEPT_ROWS = 5_000_000
_FEW = 50  # Contexts of one level that are quicker to find as constants than by a join.


@dataclass(frozen=True)
class Block:
    """The words seen after a context, in the order of their ids, with their terms."""

    words: Ints
    terms: Floats
    leftover: float

    @cached_property
    def cumulative(self) -> Floats:
        return np.nan_to_num(self.terms).cumsum()

    @property
    def mass(self) -> float:
        return float(self.cumulative[-1]) if len(self.words) else 0.0

    def holds(self, word: int) -> bool:
        place = self.words.searchsorted(np.int32(word))
        return bool(place < len(self.words) and self.words[place] == word)

    def terms_of(self, words: Ints) -> Floats:
        """NaN for a word that was not seen."""
        if not len(self.words):
            return np.full(len(words), np.nan)
        places = self.words.searchsorted(words.astype(np.int32))
        is_held = self.words.take(places, mode="clip") == words
        return np.where(is_held, self.terms.take(places, mode="clip"), np.nan)


def blocks(
    session: Session, part: Part, contexts: Iterable[Context]
) -> dict[Context, Block | None]:
    """Of the contexts, and of those shorter forms that the method reads; None if never seen."""
    if part.kept.rows > _MOST_KEPT_ROWS:
        part.kept.blocks.clear()
        part.kept.rows = 0
    lower = part.method.reads_lower_levels
    wanted = {
        each[:n] for each in contexts for n in range(1 if lower else len(each), len(each) + 1)
    }
    found = {each: block for each in wanted if (block := part.kept.blocks.get(each, 0)) != 0}
    new = sorted(wanted - found.keys() - {()}, key=len)
    # In a text, the short contexts rule most of the long ones out.
    rounds = [
        list(g) for _, g in groupby(new, lambda each: len(each) > 2 and len(new) > part.order)
    ]
    for asked in rounds:
        fetched = _fetch(session, part, [each for each in asked if _may_be_seen(part, each)])
        found |= (own := {each: fetched.get(each) for each in asked})
        part.kept.blocks.update(own)
        part.kept.rows += 20 * len(own) + sum(len(block.words) for block in fetched.values())
    return found


def score_few(session: Session, part: Part, windows: Ints) -> tuple[Floats, Ints]:
    """As `climb`, for windows as rows of `w0`, `w1`, …"""
    contexts = [tuple(id for id in row[1 : part.order] if id != NONE) for row in windows.tolist()]
    return _folded(session, part, contexts, windows[:, :1])


def distribution(session: Session, part: Part, context: Context, words: Ints) -> Floats:
    """The probabilities of some words after one context."""
    if not len(words):
        return np.zeros(0)
    return _folded(session, part, [context[: part.order - 1]], words[None])[0]


def _folded(
    session: Session, part: Part, contexts: list[Context], words: Ints
) -> tuple[Floats, Ints]:
    """`words` has a row for each context."""
    found, lengths = blocks(session, part, contexts), np.array([*map(len, contexts)])
    probability, matched = part.first_level(session, words.ravel())
    events, steps = {"lower": probability}, []
    for level in part.levels[1 : lengths.max() + 1]:
        terms, leftovers = np.full((2, *words.shape), np.nan)
        for row, each in enumerate(contexts):
            if len(each) >= level.n - 1 and (block := found.get(each[: level.n - 1])):
                terms[row], leftovers[row] = block.terms_of(words[row]), block.leftover
        if part.passes_unseen_contexts and np.isnan(leftovers).all():
            continue
        matched[~np.isnan(terms.ravel())] = level.n
        step = Step(level, level["term"], level["leftover"], level["reaches"])
        events[step.term], events[step.leftover] = terms.ravel(), leftovers.ravel()
        if not part.passes_unseen_contexts:
            events[step.reaches] = np.repeat(lengths >= level.n - 1, words.shape[1])
        steps.append(step)
    if steps:
        probability = _evaluated(session, part.method.fold("lower", steps), events)
    return probability, matched


def _evaluated(session: Session, formula: str, events: dict[str, Any]) -> Floats:
    """For each row of the columns, where NaN is NULL. One row is quicker written than lent."""
    if len(events["lower"]) > 1:
        table = pa.table(
            {name: pa.array(each, mask=np.isnan(each)) for name, each in events.items()}
        )
        return np.asarray(session.arrays(f"SELECT {formula} FROM events", events=table)[0])
    row = columns(f"{number(None if np.isnan(x) else x)} AS {name}" for name, [x] in events.items())
    return np.array([session.value(f"SELECT {formula} FROM (SELECT {row})")])


def _may_be_seen(part: Part, asked: Context) -> bool:
    if not part.skips_unseen_ngrams or len(asked) == 1:
        return True
    before = part.kept.blocks.get(asked[1:], 0)
    return _may_be_seen(part, asked[1:]) if before == 0 else bool(before and before.holds(asked[0]))


def _fetch(session: Session, part: Part, contexts: Sequence[Context]) -> dict[Context, Block]:
    """The blocks of those contexts that were seen. They come shortest first."""
    if not contexts:
        return {}
    longest = len(contexts[-1])
    ids = np.array([(*each, *[NONE] * (longest - len(each))) for each in contexts], np.int32)
    wanted = dict(zip(context(longest + 1), ids.T, strict=True))
    wanted |= {"n": (ids != NONE).sum(axis=1) + 1, "place": np.arange(len(ids))}
    is_local = part.method.is_local and not part.levels[0].is_pruned
    query = (_in_one_pass if is_local else _by_steps)(session, part, wanted)
    tables = {"wanted": pa.table(wanted)} if "wanted" in query else {}
    place, words, terms, leftovers = session.arrays(query, **tables)
    if not len(place):
        return {}
    order, _ = sort_pairs(place, words)
    place, words = place.take(order), words.take(order)
    terms, leftovers = (np.ma.filled(each, np.nan).take(order) for each in (terms, leftovers))
    firsts = np.flatnonzero(np.diff(place, prepend=-1))
    bounds = pairwise([*firsts.tolist(), len(place)])
    return {
        contexts[at]: Block(words[first:last], terms[first:last], leftover)
        for at, leftover, (first, last) in zip(
            place[firsts].tolist(), leftovers[firsts].tolist(), bounds, strict=True
        )
    }


def _by_steps(session: Session, part: Part, wanted: dict[str, Ints]) -> str:
    """A query for `place`, `w0`, term and leftover. A context may have a weight but no follower."""
    selects, unigrams = [], part.unigram_table(session) if part.method.reads_lower_terms else ""
    for n in np.unique(wanted["n"]).tolist():
        names, own = columns(context(n)), f"(FROM wanted WHERE n = {n})"
        select = f"""SELECT place, coalesce(w0, {NONE}), term_{n}, leftover_{n}
            FROM {own}
            LEFT JOIN contexts_{n} USING ({names})
            LEFT JOIN terms_{n} USING ({names})
            WHERE w0 IS NOT NULL OR leftover_{n} IS NOT NULL"""
        steps = part.steps(unigrams, ContextsOf(own, are_few=True), n)
        selects.append(f"(\n{with_steps(steps, select)}\n)")
    return union_all(selects)


def _in_one_pass(session: Session, part: Part, wanted: dict[str, Ints]) -> str:
    """The same, for a local method. One formula for all the levels is much quicker to plan."""
    method, names = part.method, list(wanted)[:-2]
    ns, selects = np.unique(wanted["n"]).tolist(), []
    is_one_a_level = len(ns) == len(wanted["n"])

    @cache
    def zones() -> Any:
        pairs = columns(f"unnest({wanted[w].tolist()}) AS {w}" for w in ("w1", "w2"))
        return session.arrays(f"SELECT {ZONE} FROM (SELECT {pairs})")[0]

    for n in ns:
        own = {w: wanted[w][wanted["n"] == n] for w in context(n)}
        scope = ContextsOf(f"(FROM wanted WHERE n = {n})", are_few=True)
        narrowed = scope.narrow(n)
        if len(own["w1"]) <= _FEW:  # Zone maps find several contexts sooner by their zones.
            by_zone = n >= ZONED_FROM and len(own["w1"]) > 1
            listed = {"zone": zones()[wanted["n"] == n]} if by_zone else own
            narrowed = " AND ".join(
                f"{w} IN ({columns(map(str, set(ids)))})" for w, ids in listed.items()
            )
        padded = columns([*own, *(f"{NONE} AS {w}" for w in names[n - 1 :])])
        kept = f"{ns.index(n)} AS place" if is_one_a_level else padded
        rows = method.ngrams(part.levels[n - 1], narrowed)
        kept += "".join(
            f", {sql} AS {name}_0" for name, sql in part.levels[n - 1].constants.items()
        )
        selects.append(f"SELECT {n} AS n, {kept}, w0, count_{n} AS count_0 FROM (\n{rows}\n)")
    level = replace(part.levels[0], n=0, constants={})
    keys = columns(["place", *(level[name] for name in part.levels[0].constants)])
    sums = columns(f"{sql} AS {level[name]}" for name, sql in method.context_sums(level).items())
    return f"""SELECT place, w0, {method.term(level)}, leftover
        FROM (
        SELECT {keys}, {sums}, {method.leftover_if_seen(level)} AS leftover,
        unnest(list(w0)) AS w0, unnest(list(count_0)) AS count_0
        FROM (\n{union_all(selects)}\n)
        {"" if is_one_a_level else f"JOIN wanted USING (n, {columns(names)})"}
        GROUP BY {keys}
        )"""
