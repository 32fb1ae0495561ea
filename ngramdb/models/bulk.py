"""Run the recursion for many windows, a level at a time.

Each level is one query about the distinct n-grams that can still gain from it. That keeps the
hash tables a fraction of the size that one query for every level would need.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.arrays import Flags, Ints, as_numpy, sort_pairs
from ngramdb.counting.windows import Windows
from ngramdb.models.part import Part
from ngramdb.models.recursion import NumberedContexts
from ngramdb.store.catalogue import TEXT
from ngramdb.store.layout import NONE, UNKNOWN, context
from ngramdb.store.store import Store

_FEW_CONTEXTS = 20_000  # More than these touch nearly every zone.
_HALVED_ABOVE = 100_000  # Windows; for fewer, planning twice the queries costs more than it gains.

_Columns = Mapping[str, NDArray[np.generic]]


def score_windows(store: Store, part: Part, windows: Windows) -> tuple[NDArray[np.float64], Ints]:
    """Each window's probability, and the length of the longest n-gram found in it."""
    climb = _Climb(store, part, windows)
    if climb.top > 1:
        store.call(climb.run)
    if part.unknown_words > 1:
        climb.probability[windows.column(0) == UNKNOWN] /= part.unknown_words
    return climb.probability, climb.matched


class _Rising(NamedTuple):
    """Windows that can gain from the next level. The same context so far has the same number."""

    places: Ints
    contexts: Ints
    are_seen: Flags  # A longer context is never seen where a shorter one is not.


class _Climb:
    """The windows' results, which start as their unigrams' and rise through the levels."""

    def __init__(self, store: Store, part: Part, windows: Windows) -> None:
        self._store, self._part, self._windows = store, part, windows
        self.top = min(part.order, windows.width)
        self._unigrams, probability, matched = _unigrams(store, part)
        words = windows.column(0)
        self.probability, self.matched = probability.take(words), matched.take(words)

    def run(self) -> None:
        rising = [
            _Rising(each, np.zeros(len(each), np.int32), np.ones(len(each), bool))
            for each in self._shares()
        ]
        # In counts of a whole text, a context is seen only if it was found as the window before.
        is_implied = np.append(False, np.diff(self._windows.starts) == 1)
        skips = self._part.recursion.method.passes_unseen_contexts
        is_implied &= skips and self._part.entry.kind == TEXT
        with ThreadPoolExecutor(len(rising)) as pool:
            for n in range(2, self.top + 1):
                may_be_seen = ~is_implied | (np.roll(self.matched, 1) == n - 1)
                rising = list(pool.map(partial(self._rise, n, may_be_seen), rising))

    def _shares(self) -> list[Ints]:
        """A long text goes in halves, which run side by side and read different rows."""
        if len(self._windows) <= _HALVED_ABOVE or self._store.instance.threads == 1:
            return [np.arange(len(self._windows))]
        last_words = self._windows.column(1)
        is_low = last_words <= np.median(last_words[::101])
        return [np.flatnonzero(is_low), np.flatnonzero(~is_low)]

    def _rise(self, n: int, may_be_seen: Flags, rising: _Rising) -> _Rising:
        """Take the windows through level n."""
        windows = self._windows.only(rising.places)
        farthest = windows.column(n - 1)
        is_kept = rising.are_seen & (farthest != NONE) & may_be_seen.take(rising.places)
        kept = np.flatnonzero(is_kept)
        if not len(kept):
            return rising._replace(are_seen=is_kept)
        live, contexts = rising.places.take(kept), rising.contexts.take(kept)
        windows = windows.only(kept)
        words = windows.column(0)
        contexts, leaders = _distinct(contexts, farthest.take(kept))
        grams, first = _distinct(contexts, words)
        leading = windows.only(leaders)
        results = self.probability.take(live.take(first))
        place, folded, is_seen = self._level(
            n,
            {name: leading.column(i) for i, name in enumerate(context(n), 1)},
            {"context": contexts.take(first), "w0": words.take(first), "lower": results},
        )

        has_context, has_gram = np.zeros((2, len(first)), bool)
        place = place.astype(np.intp)
        results[place], has_context[place], has_gram[place] = folded, True, is_seen
        self.probability[live] = results.take(grams)
        self.matched[live.compress(has_gram.take(grams))] = n
        return _Rising(live, contexts, has_context.take(grams))

    def _level(self, n: int, contexts: _Columns, events: _Columns) -> list[NDArray[Any]]:
        scope = NumberedContexts("contexts", len(contexts["w1"]) < _FEW_CONTEXTS, n=n)
        return self._store.arrays(
            self._part.recursion.one_level(scope, "events", "unigrams"),
            aside=True,
            contexts=_numbered("context", contexts),
            events=_numbered("place", events),
            unigrams=self._unigrams,
        )


def _distinct(numbers: Ints, words: Ints) -> tuple[Ints, Ints]:
    """A number for each pair, and the place of a pair for each number."""
    order, is_new = sort_pairs(numbers, words)
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return numbers, order.compress(is_new)


def _numbered(name: str, columns: _Columns) -> pa.Table:
    table = pa.table(columns)
    return table.append_column(name, pa.array(np.arange(table.num_rows, dtype=np.int32)))


def _unigrams(store: Store, part: Part) -> tuple[pa.Table, NDArray[np.float64], Ints]:
    """The first level's terms, and its results by id; ABSENT, which is -1, finds the last."""

    def load() -> tuple[pa.Table, NDArray[np.float64], Ints]:
        found = store.table(f"SELECT w0, probability_1, matched_1, term_1 FROM {part.unigrams}")
        ids = as_numpy(found["w0"])
        probability, matched = np.zeros(ids.max() + 2), np.zeros(ids.max() + 2, np.int8)
        probability[ids], matched[ids] = as_numpy(found[1]), as_numpy(found[2])
        return found.select(["w0", "term_1"]), probability, matched

    return store.cached(("by id", part.unigrams), load)
