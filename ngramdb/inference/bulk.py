"""Run the recursion for many windows, a level at a time.

Each level is one query about the distinct n-grams that can still gain from it. That keeps the
hash tables a fraction of the size that one query for every level would need.
"""

import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.inference.part import Part
from ngramdb.smoothing.recursion import NumberedContexts
from ngramdb.store.layout import NONE, UNKNOWN, context
from ngramdb.store.store import Store
from ngramdb.text.arrays import Ints, as_numpy, sort_pairs

_FEW_CONTEXTS = 20_000  # More than these touch nearly every zone.
_HALVED_ABOVE = 100_000  # Windows; for fewer, planning twice the queries costs more than it gains.


def score_windows(
    store: Store, part: Part, windows: Mapping[str, Ints]
) -> tuple[NDArray[np.float64], Ints]:
    """Each window's probability, and the length of the longest n-gram found in it."""
    words, climb = windows["w0"], _Climb(store, part, windows)
    if climb.top > 1 and len(words) > _HALVED_ABOVE and store.instance.threads > 1:
        store.call(climb.run_halves)
    else:
        climb.run(np.arange(len(words)))
    if part.unknown_words > 1:
        climb.probability[words == UNKNOWN] /= part.unknown_words
    return climb.probability, climb.matched


class _Climb:
    """The windows' results, which start as their unigrams' and rise through the levels."""

    def __init__(self, store: Store, part: Part, windows: Mapping[str, Ints]) -> None:
        self._store, self._part, self._windows = store, part, windows
        self._turn = threading.Lock()
        self.top = min(part.order, len(windows))
        probability, matched = _unigrams(store, part)
        self.probability, self.matched = probability[windows["w0"]], matched[windows["w0"]]

    def run_halves(self) -> None:
        """One half's next query is prepared while the other's runs, on its own range of rows."""
        last_words = self._windows["w1"]
        is_low = last_words <= np.median(last_words[::101])
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(self.run, map(np.flatnonzero, (is_low, ~is_low))))

    def run(self, live: Ints) -> None:
        """Take the windows at these places to the top."""
        windows, skips = self._windows, self._part.recursion.method.passes_unseen_contexts
        # Windows with the same n-gram have the same `gram`, and with the same context `history`.
        gram, history = windows["w0"].take(live), np.zeros(len(live), np.int32)
        has_context = np.ones(len(live), bool)
        for n in range(2, self.top + 1):
            farthest = windows[f"w{n - 1}"].take(live)
            # A longer context is never seen where a shorter one is not.
            kept = np.flatnonzero((farthest != NONE) & (has_context | (not skips)))
            if not len(kept):
                return
            live, farthest = live.take(kept), farthest.take(kept)
            gram, first = _distinct(gram.take(kept), farthest)
            history, leaders = _distinct(history.take(kept.take(first)), farthest.take(first))
            examples = live.take(first)
            place, folded, is_seen = self._level(n, examples, history, examples.take(leaders))

            row = np.full(len(examples), -1, np.int32)
            row[place] = np.arange(len(place), dtype=np.int32)
            row, history = row.take(gram), history.take(gram)
            has_context = row >= 0
            row, answered = row.compress(has_context), live.compress(has_context)
            self.probability[answered] = folded.take(row)
            self.matched[answered.compress(is_seen.take(row))] = n

    def _level(self, n: int, grams: Ints, history: Ints, contexts: Ints) -> list[NDArray[Any]]:
        """Ask about the n-grams and the contexts of the windows at these places."""
        spelled = {name: self._windows[name].take(contexts) for name in context(n)}
        words, lower = self._windows["w0"].take(grams), self.probability.take(grams)
        scope = NumberedContexts("contexts", len(contexts) < _FEW_CONTEXTS, n=n)
        with self._turn:
            return self._store.arrays(
                self._part.recursion.one_level(scope, "events", self._part.unigrams),
                contexts=_numbered("context", spelled),
                events=_numbered("place", {"context": history, "w0": words, "lower": lower}),
            )


def _distinct(numbers: Ints, words: Ints) -> tuple[Ints, Ints]:
    """A number for each pair, and the place of a pair for each number."""
    order, is_new = sort_pairs(numbers, words)
    numbers = np.empty(len(order), np.int32)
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
