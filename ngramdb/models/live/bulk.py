"""The recursion for many windows, a level at a time.

Each level is one query about the distinct n-grams that can still gain from it. That keeps the
hash tables a fraction of the size that one query for every level would need.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.models.live.part import Part
from ngramdb.models.live.scopes import NumberedContexts
from ngramdb.runtime.arrays import Floats, Ints, sort_pairs
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FEW_CONTEXTS, NONE, context
from ngramdb.store.sql import with_steps
from ngramdb.text.windows import Windows


def climb(session: Session, part: Part, windows: Windows) -> tuple[Floats, Ints]:
    """Each window's probability, and the length of the longest n-gram found in it."""
    probability, matched = part.first_level(session, windows.column(0))
    follows = np.append(False, np.diff(windows.starts) == 1) & part.skips_unseen_ngrams
    # The windows that are still rising. Those with the same context so far have the same number.
    live, contexts = np.arange(len(windows)), np.zeros(len(windows), np.int32)
    are_seen = np.ones(len(windows), bool)  # A longer context is never seen where a shorter is not.
    for n in range(2, min(part.order, windows.width) + 1):
        may_be_seen = ~follows | (np.roll(matched, 1) == n - 1)
        farthest = windows.only(live).column(n - 1)
        kept = np.flatnonzero(are_seen & (farthest != NONE) & may_be_seen.take(live))
        if not len(kept):
            break
        live = live.take(kept)
        rising = windows.only(live)
        words = rising.column(0)
        contexts, leaders = _distinct(contexts.take(kept), farthest.take(kept))
        grams, first = _distinct(contexts, words)
        leading, results = rising.only(leaders), probability.take(live.take(first))
        place, folded, is_seen = session.arrays(
            _level(session, part, NumberedContexts("contexts", len(leaders) < FEW_CONTEXTS, n=n)),
            contexts=_numbered(
                "context", {w: leading.column(i) for i, w in enumerate(context(n), 1)}
            ),
            events=_numbered(
                "place",
                {"context": contexts.take(first), "w0": words.take(first), "lower": results},
            ),
        )
        has_context, has_gram = np.zeros((2, len(first)), bool)
        place = place.astype(np.intp)
        results[place], has_context[place], has_gram[place] = folded, True, is_seen
        probability[live] = results.take(grams)
        matched[live.compress(has_gram.take(grams))] = n
        are_seen = has_context.take(grams)
    return probability, matched


def _level(session: Session, part: Part, scope: NumberedContexts) -> str:
    """The result at each `place`. Those are left out that keep the lower level's."""
    n, level = scope.n, part.levels[scope.n - 1]
    return with_steps(
        part.steps(part.unigram_table(session), scope, n),
        f"""SELECT place, {part.method.fold("lower", [part.method.step(level)])} AS probability,
        {level.count} IS NOT NULL AS is_seen
        FROM seen_{n}
        RIGHT JOIN events USING (context, w0)
        {"JOIN" if part.passes_unseen_contexts else "LEFT JOIN"} contexts_{n} USING (context)""",
    )


def _distinct(numbers: Ints, words: Ints) -> tuple[Ints, Ints]:
    """A number for each pair, and the place of a pair for each number."""
    order, is_new = sort_pairs(numbers, words)
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return numbers, order.compress(is_new)


def _numbered(name: str, columns: Mapping[str, Any]) -> pa.Table:
    table = pa.table(columns)
    return table.append_column(name, pa.array(np.arange(table.num_rows, dtype=np.int32)))
