"""Run the recursion for many windows, a level at a time.

Each level is one query about the distinct n-grams that can still gain from it. That keeps the
hash tables a fraction of the size that one query for every level would need.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.inference.part import Part
from ngramdb.store.catalogue import ARPA, TEXT
from ngramdb.store.layout import NONE, UNKNOWN, key
from ngramdb.store.store import Store
from ngramdb.text.arrays import Ints, as_numpy


def score_windows(
    store: Store, part: Part, windows: Mapping[str, Ints]
) -> tuple[NDArray[np.float64], Ints]:
    """Each window's probability, and the length of the longest n-gram found in it."""
    words, top = windows["w0"], min(part.order, len(windows))
    by_id = _unigrams(store, part)
    probability, matched = by_id[0][words], by_id[1][words]
    can_skip = part.recursion.method.passes_unseen_contexts and part.entry.kind != ARPA
    # Whether a window's context is spelled by the window before it, as in running text.
    follows = np.full(len(words), part.entry.kind == TEXT)
    follows[:1] = False

    live, gram = np.arange(len(words), dtype=np.int32), words
    for n in range(2, top + 1):
        farthest = windows[f"w{n - 1}"]
        keep = farthest[live] != NONE
        follows[1:] &= farthest[1:] == windows[f"w{n - 2}"][:-1]
        if can_skip and n > 2:  # In text, a context is seen only if it was found as an n-gram.
            keep &= ~follows[live] | (matched[live - 1] == n - 1)
        live, gram = live[keep], gram[keep]
        if not len(live):
            break
        gram, example = _distinct(gram.astype(np.int64) << 32 | farthest[live].astype(np.uint32))
        example = live[example]
        wanted = {"place": np.arange(len(example), dtype=np.int32), "lower": probability[example]}
        place, folded, is_seen, has_context = store.arrays(
            part.recursion.one_level(n, "wanted", part.unigrams),
            wanted=pa.table(wanted | {name: windows[name][example] for name in key(n)}),
        )
        row = np.empty(len(example), np.int32)
        row[place] = wanted["place"]
        row = row[gram]
        probability[live] = folded[row]
        matched[live[is_seen[row]]] = n
        if can_skip:  # A longer context is never seen where a shorter one is not.
            keep = has_context[row]
            live, gram = live[keep], gram[keep]
    if part.unknown_words > 1:
        probability[words == UNKNOWN] /= part.unknown_words
    return probability, matched


def _distinct(values: Ints) -> tuple[Ints, Ints]:
    """A number for each value, and the place of a value for each number."""
    order = np.argsort(values)  # np.unique would sort stably, at several times the cost.
    is_new = np.diff(values[order], prepend=values[order[0]] - 1) != 0
    numbers = np.empty(len(values), np.int32)
    numbers[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return numbers, order[is_new]


def _unigrams(store: Store, part: Part) -> tuple[NDArray[np.float64], Ints]:
    """The first level's results, indexed by id; ABSENT, which is -1, finds the last."""

    def load() -> tuple[NDArray[np.float64], Ints]:
        found = store.table(f"SELECT w0, probability_1, matched_1 FROM {part.unigrams}")
        ids = as_numpy(found["w0"])
        probability, matched = np.zeros(ids.max() + 2), np.zeros(ids.max() + 2, np.int8)
        probability[ids], matched[ids] = as_numpy(found[1]), as_numpy(found[2])
        return probability, matched

    return store.cached(("by id", part.unigrams), load)
