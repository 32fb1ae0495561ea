"""Run the recursion for many windows, a level at a time.

Each level is one query about the distinct n-grams that can still gain from it. That keeps the
hash tables a fraction of the size that one query for every level would need.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.inference.part import Part
from ngramdb.smoothing.recursion import NumberedContexts
from ngramdb.store.catalogue import TEXT
from ngramdb.store.layout import NONE, UNKNOWN, context
from ngramdb.store.store import Store
from ngramdb.text.arrays import Ints, as_numpy


def score_windows(
    store: Store, part: Part, windows: Mapping[str, Ints]
) -> tuple[NDArray[np.float64], Ints]:
    """Each window's probability, and the length of the longest n-gram found in it."""
    words, top = windows["w0"], min(part.order, len(windows))
    by_id = _unigrams(store, part)
    probability, matched = by_id[0][words], by_id[1][words]
    can_skip = part.recursion.method.passes_unseen_contexts
    # Whether a window's context is spelled by the window before it, as in running text.
    follows = np.full(len(words), part.entry.kind == TEXT)
    follows[:1] = False

    # The windows that can still gain, with a number for each one's n-gram and for its context.
    live, gram, history = np.arange(len(words)), words, np.zeros(len(words), np.int32)
    keep = np.ones(len(words), bool)
    for n in range(2, top + 1):
        farthest = windows[f"w{n - 1}"]
        keep &= farthest != NONE
        follows[1:] &= farthest[1:] == windows[f"w{n - 2}"][:-1]
        if can_skip and n > 2:  # In text, a context is seen only if it was found as an n-gram.
            keep[1:] &= ~follows[1:] | (matched[:-1] == n - 1)
        kept = np.flatnonzero(keep.take(live))
        if not len(kept):
            break
        live, farthest = live.take(kept), farthest.take(live.take(kept))
        gram, first = _distinct(gram.take(kept), farthest)
        histories, first_history = _distinct(history.take(kept.take(first)), farthest.take(first))
        example, history = live.take(first), histories.take(gram)

        spelled = {name: windows[name].take(example.take(first_history)) for name in context(n)}
        events = {"context": histories, "w0": words.take(example)}
        results = probability.take(example)
        place, folded, is_seen = store.arrays(
            part.recursion.one_level(NumberedContexts("contexts", n), "events", part.unigrams),
            contexts=_numbered("context", spelled),
            events=_numbered("place", events | {"lower": results}),
        )
        found = np.zeros(len(example), np.int8)  # 1 if the context was, and 2 if the n-gram too.
        results[place], found[place] = folded, 1 + is_seen
        probability[live], found = results.take(gram), found.take(gram)
        matched[live.compress(found == 2)] = n
        if can_skip:  # A longer context is never seen where a shorter one is not.
            keep[live.compress(found == 0)] = False
    if part.unknown_words > 1:
        probability[words == UNKNOWN] /= part.unknown_words
    return probability, matched


def _distinct(numbers: Ints, words: Ints) -> tuple[Ints, Ints]:
    """A number for each pair, and the place of a pair for each number."""
    pairs = numbers.astype(np.int64) << 32 | words.astype(np.uint32)
    order = np.argsort(pairs)  # np.unique would sort stably, at several times the cost.
    pairs = pairs.take(order)
    is_new = np.append(True, pairs[1:] != pairs[:-1])
    numbers = np.empty(len(pairs), np.int32)
    numbers[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return numbers, order.compress(is_new)


def _numbered(name: str, columns: Mapping[str, NDArray[np.generic]]) -> pa.Table:
    table = pa.table(columns)
    return table.append_column(name, pa.array(np.arange(table.num_rows, dtype=np.int32)))


def _unigrams(store: Store, part: Part) -> tuple[NDArray[np.float64], Ints]:
    """The first level's results, indexed by id; ABSENT, which is -1, finds the last."""

    def load() -> tuple[NDArray[np.float64], Ints]:
        found = store.table(f"SELECT w0, probability_1, matched_1 FROM {part.unigrams}")
        ids = as_numpy(found["w0"])
        probability, matched = np.zeros(ids.max() + 2), np.zeros(ids.max() + 2, np.int8)
        probability[ids], matched[ids] = as_numpy(found[1]), as_numpy(found[2])
        return probability, matched

    return store.cached(("by id", part.unigrams), load)
