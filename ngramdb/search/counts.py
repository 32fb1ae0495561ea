"""The matcher's shortcut: the stored counts answer a pattern that is no longer than an n-gram."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import cast

import numpy as np
import pyarrow as pa

from ngramdb.runtime.arrays import Ints
from ngramdb.search.pattern import FEW_IDS, Pattern
from ngramdb.search.steps import Group, Ids, Steps, Test, all_of, can_pass, takes_any, tests_of
from ngramdb.search.tree import Edge, Mark
from ngramdb.store.catalogue import TEXT
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, columns, key
from ngramdb.store.pages import WORD
from ngramdb.store.sql import union_all
from ngramdb.store.tables import COUNTS

log = logging.getLogger("ngramdb")


def is_in_ngrams(pattern: Pattern) -> bool:
    """Whether the counted column's n-grams, each within its sentence, show all the matches."""
    if pattern.entry.kind != TEXT:
        return True
    if pattern.reach or pattern.can_nest or pattern.edges:
        return False
    return pattern.columns <= {pattern.entry.layer or WORD}


def stored_uses(pattern: Pattern) -> int | None:
    """The number of matches in the whole corpus, or None if the counts do not hold it."""
    if not is_in_ngrams(pattern):
        return None
    if max(pattern.lengths) > pattern.entry.order:
        return 0 if _has_an_absent_part(pattern) else None
    if pattern.edges:
        return _uses_as_whole_words(pattern)
    return _summed_counts(pattern)


def _summed_counts(pattern: Pattern) -> int:
    """The summed counts of the n-grams that fit, whatever stands around them."""
    counts = union_all(
        f"SELECT count FROM {COUNTS[n].of(pattern.entry)} WHERE {ngram_condition(pattern, n)}"
        for n in set(pattern.lengths)
    )
    return int(pattern.session.value(f"SELECT coalesce(sum(count), 0) FROM (\n{counts}\n)"))


def _uses_as_whole_words(pattern: Pattern) -> int:
    """For subwords with no stored text: all the uses, less those that run on into a word.

    Those that do so on both sides are taken off twice, and so are added again.
    """
    assert pattern.surfaces is not None
    starting: Test = ((Ids(WORD, pattern.surfaces.starting_with_letters),),)
    ending: Test = ((Ids(WORD, pattern.surfaces.ending_with_letters),),)

    def asks(step: object, edge: Edge) -> bool:
        return isinstance(step, tuple) and any(ids.column == edge.value for ids in chain(*step))

    def run_into(steps: Steps) -> Steps:
        first = all_of([cast(Test, steps[0]), starting]) if asks(steps[0], Edge.STARTS_WORD) else ()
        return (ending, first, *steps[1:]) if can_pass(first) else ()

    def run_out_of(steps: Steps) -> Steps:
        last = all_of([cast(Test, steps[-1]), ending]) if asks(steps[-1], Edge.ENDS_WORD) else ()
        return (*steps[:-1], last, starting) if can_pass(last) else ()

    before = list(filter(None, map(run_into, pattern.sequences)))
    after = list(filter(None, map(run_out_of, pattern.sequences)))
    both = list(filter(None, map(run_out_of, before)))
    needed = max(map(len, before + after + both), default=0)
    if needed > pattern.entry.order:
        log.warning(
            "The count of '%s' may include parts of longer words. Corpus '%s' has no text, and "
            "telling them apart takes order %d.",
            pattern.typed.text,
            pattern.entry.name,
            needed,
        )
        return _summed_counts(pattern)
    terms = ((1, pattern.sequences), (-1, before), (-1, after), (1, both))
    return sum(
        sign * _summed_counts(replace(pattern, sequences=each)) for sign, each in terms if each
    )


def _has_an_absent_part(pattern: Pattern) -> bool:
    """A long phrase cannot occur unless each of its n-grams does."""
    steps, order = pattern.sequences[0], pattern.entry.order
    has_marks = len(tests_of(steps)) < len(steps)
    if has_marks or len(pattern.sequences) > 1 or pattern.entry.kind != TEXT:
        return False
    parts = (steps[place : place + order] for place in range(len(steps) - order + 1))
    return any(not stored_uses(replace(pattern, sequences=[part])) for part in parts)


def ngram_condition(pattern: Pattern, n: int, *, any_marker: bool = False) -> str:
    """SQL for whether an n-gram's key fits. With `any_marker`, a `*` may be a marker too."""

    def conditions(steps: Steps) -> Iterator[str]:
        for name, step in zip(reversed(key(n)), steps, strict=True):
            assert not isinstance(step, Group)
            if isinstance(step, Mark):
                yield f"{name} = {step.value}"
            elif takes_any(step):
                yield "true" if any_marker else f"{name} > {END}"
            else:
                ids = np.concatenate([each.ids for each in chain(*step) if not each.is_edge])
                yield f"{name} IN ({listed(pattern.session, ids)})"

    fitting = [steps for steps in pattern.sequences if len(steps) == n]
    return "(" + " OR ".join(f"({' AND '.join(conditions(steps))})" for steps in fitting) + ")"


def listed(session: Session, ids: Ints) -> str:
    """What goes in SQL's `IN (…)`: a few ids themselves, or a temporary table of many."""
    if len(ids) <= FEW_IDS:
        return columns(map(str, ids.tolist())) or "NULL"
    name = f"slot_{hash(ids.tobytes()) % 2**63}"
    return f"FROM {session.temporary(name, 'FROM ids', ids=pa.table({'id': ids}))}"
