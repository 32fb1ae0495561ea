"""The matcher's shortcut: the stored counts answer a pattern that is no longer than an n-gram."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ngramdb.runtime.arrays import Ints
from ngramdb.search.pattern import FEW_IDS, Pattern
from ngramdb.search.steps import Group, Steps, takes_any, tests_of
from ngramdb.search.tree import Mark
from ngramdb.store.catalogue import TEXT
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, columns, key
from ngramdb.store.pages import WORD
from ngramdb.store.sql import union_all
from ngramdb.store.tables import COUNTS


def is_in_ngrams(pattern: Pattern) -> bool:
    """Whether the counted column's n-grams, each within its sentence, show all the matches."""
    if pattern.entry.kind != TEXT:
        return True
    if pattern.reach or pattern.can_nest:
        return False
    return pattern.columns <= {pattern.entry.layer or WORD}


def stored_uses(pattern: Pattern) -> int | None:
    """The number of matches in the whole corpus, or None if the counts do not hold it."""
    if not is_in_ngrams(pattern):
        return None
    if max(pattern.lengths) > pattern.entry.order:
        return 0 if _has_an_absent_part(pattern) else None
    counts = union_all(
        f"SELECT count FROM {COUNTS[n].of(pattern.entry)} WHERE {ngram_condition(pattern, n)}"
        for n in set(pattern.lengths)
    )
    return int(pattern.session.value(f"SELECT coalesce(sum(count), 0) FROM (\n{counts}\n)"))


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
                ids = np.concatenate([demands[0].ids for demands in step])
                yield f"{name} IN ({listed(pattern.session, ids)})"

    fitting = [steps for steps in pattern.sequences if len(steps) == n]
    return "(" + " OR ".join(f"({' AND '.join(conditions(steps))})" for steps in fitting) + ")"


def listed(session: Session, ids: Ints) -> str:
    """What goes in SQL's `IN (…)`: a few ids themselves, or a temporary table of many."""
    if len(ids) <= FEW_IDS:
        return columns(map(str, ids.tolist())) or "NULL"
    name = f"slot_{hash(ids.tobytes()) % 2**63}"
    return f"FROM {session.temporary(name, 'FROM ids', ids=pa.table({'id': ids}))}"
