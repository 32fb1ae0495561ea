"""A model's words in the order of their spelling, where those with one prefix lie together."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Flags, Ints, as_numpy

Span = tuple[int, int]  # From one place in the sorted words up to another.

_PAST_ALL = "\U0010ffff"  # It sorts after any character that a word goes on with.


class SortedWords:
    """Made of all the `words` by id, of which it holds those that are `predictable`."""

    def __init__(self, words: pa.Array, predictable: Ints) -> None:
        listed = words.take(predictable)
        order = pc.sort_indices(listed)
        self._spellings: list[str] = listed.take(order).to_pylist()
        self.ids = predictable.take(as_numpy(order).astype(np.intp)).astype(np.int32)
        self.places = np.full(len(words), -1, np.int32)  # By id.
        self.places[self.ids] = np.arange(len(self.ids))

    def spans(self, prefixes: Iterable[str]) -> list[Span]:
        """Where the words with any of the `prefixes` lie, in order and without overlap."""
        spans: list[Span] = []
        for start, stop in sorted(map(self._span, prefixes), key=lambda each: (each[0], -each[1])):
            if stop > (spans[-1][1] if spans else 0) and stop > start:
                spans.append((start, stop))
        return spans

    def has_prefix(self, prefix: str) -> bool:
        """Whether any word starts with the `prefix`."""
        start = bisect_left(self._spellings, prefix)
        return start < len(self._spellings) and self._spellings[start].startswith(prefix)

    def ids_in(self, spans: list[Span]) -> Ints:
        """The ids of all the words in the `spans`."""
        return np.concatenate([self.ids[:0], *(self.ids[start:stop] for start, stop in spans)])

    def characters_after(self, prefix: str) -> Iterator[str]:
        """Each character that comes next in some word with that `prefix`."""
        start, stop = self._span(prefix)
        if start < stop and self._spellings[start] == prefix:
            start += 1
        while start < stop:
            longer = self._spellings[start][: len(prefix) + 1]
            yield longer[-1]
            start = bisect_left(self._spellings, longer + _PAST_ALL, start + 1, stop)

    def _span(self, prefix: str) -> Span:
        start = bisect_left(self._spellings, prefix)
        return start, bisect_left(self._spellings, prefix + _PAST_ALL, start)


def have_prefix(words: pa.Array, prefixes: Iterable[str]) -> Flags:
    """Which of some unsorted `words` start with any of the `prefixes`."""
    found = np.zeros(len(words), bool)
    for prefix in prefixes:
        found |= as_numpy(pc.starts_with(words, prefix))
    return found
