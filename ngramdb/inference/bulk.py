"""Run the recursion for many windows, a level at a time.

Each level is one query about the distinct n-grams that can still gain from it. That keeps the
hash tables a fraction of the size that one query for every level would need.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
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
    probability, matched = (column[words] for column in _unigrams(store, part))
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
        pairs = gram.astype(np.int64) << 32 | farthest[live].astype(np.uint32)
        distinct = pc.dictionary_encode(pa.array(pairs))
        gram = as_numpy(distinct.indices)
        example = np.empty(len(distinct.dictionary), np.int32)
        example[gram] = live
        wanted = {"place": np.arange(len(example), dtype=np.int32), "lower": probability[example]}
        found = store.table(
            part.recursion.one_level(n, "wanted", part.unigrams),
            wanted=pa.table(wanted | {name: windows[name][example] for name in key(n)}),
        )
        row = np.empty(len(example), np.int32)
        row[as_numpy(found["place"])] = wanted["place"]
        row = row[gram]
        probability[live] = as_numpy(found["probability"])[row]
        matched[live[as_numpy(found["is_seen"])[row]]] = n
        if can_skip:  # A longer context is never seen where a shorter one is not.
            keep = as_numpy(found["has_context"])[row]
            live, gram = live[keep], gram[keep]
    if part.unknown_words > 1:
        probability[words == UNKNOWN] /= part.unknown_words
    return probability, matched


def _unigrams(store: Store, part: Part) -> tuple[NDArray[np.float64], Ints]:
    """The first level's results, indexed by id; ABSENT, which is -1, finds the last."""

    def load() -> tuple[NDArray[np.float64], Ints]:
        found = store.table(f"SELECT w0, probability_1, matched_1 FROM {part.unigrams}")
        ids = as_numpy(found["w0"])
        probability, matched = np.zeros(ids.max() + 2), np.zeros(ids.max() + 2, np.int8)
        probability[ids], matched[ids] = as_numpy(found[1]), as_numpy(found[2])
        return probability, matched

    return store.cached(("by id", part.unigrams), load)
