"""Find the words that follow a context in a frozen model, without visiting its vocabulary.

Every part of a stored n-gram is stored too. So a word that follows a context at any order also
follows that context's last word, and the bigrams are all that need to be listed.
"""

from collections.abc import Sequence

import numpy as np

from ngramdb.models.frozen.index import Index
from ngramdb.models.frozen.layout import Layout
from ngramdb.models.frozen.walking import FrozenPart, walk_words, walker_of
from ngramdb.models.frozen.workspace import ROWS_AT_ONCE
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.calls import check
from ngramdb.text.ids import ABSENT, UNKNOWN

_MOST_SORTED_BIGRAMS = 2**24  # Sorting more would keep the first question waiting for seconds.


class Followers:
    """The followers of contexts, in the mixture of the `parts`, which has so many `ids`."""

    def __init__(self, parts: Sequence[FrozenPart], ids: int) -> None:
        self._parts = [_PartFollowers(part, ids) for part in parts if part.tables.order > 1]

    def of(self, context: Sequence[int]) -> Ints:
        """The ids, each once, of the words that make a stored n-gram with an end of the `context`.

        The context has its nearest word first. Each part gives any other word only what it gets by
        backing off to the unigrams.
        """
        if not (context and self._parts):
            return np.zeros(0, np.int32)
        found = [part.after(context[0]) for part in self._parts]
        return found[0] if len(found) == 1 else np.unique(np.concatenate(found))


class _PartFollowers:
    """One part's bigrams, by the ids of the whole model."""

    def __init__(self, part: FrozenPart, ids: int) -> None:
        index = part.tables.bigram_index(_MOST_SORTED_BIGRAMS)
        self._bigrams = _SearchedBigrams(part.tables) if index is None else _SortedBigrams(index)
        self._own_ids = part.own(np.arange(ids))
        self._model_ids = np.full(len(part.tables.unigrams.log10), ABSENT, np.int32)
        self._model_ids[self._own_ids] = np.arange(ids)
        # The part's <unk> stands for every word of the model that the part lacks.
        self._model_ids[UNKNOWN] = UNKNOWN
        lacked = np.flatnonzero(self._own_ids == UNKNOWN)
        self._lacked = lacked[lacked != UNKNOWN].astype(np.int32)
        self._has_same_ids = part.own_ids is None and len(self._model_ids) == ids

    def after(self, id: int) -> Ints:
        """The words that follow the one with this `id`."""
        own = self._bigrams.after(int(self._own_ids[id]))
        if self._has_same_ids:
            return own
        found = self._model_ids.take(own)
        found = found[found != ABSENT]
        return np.concatenate([found, self._lacked]) if UNKNOWN in found else found


class _SortedBigrams:
    """All of an index's bigrams, in the order of their first words. Each takes four bytes."""

    def __init__(self, index: Index) -> None:
        size, width = len(index.rests), index.width
        pairs = np.empty(size, np.int64)
        for first in range(0, size, ROWS_AT_ONCE):
            check()
            rows = slice(first, min(first + ROWS_AT_ONCE, size))
            contexts, words = index.pairs(rows)
            pairs[rows] = contexts * width + words
        pairs.sort()
        self._starts = pairs.searchsorted(np.arange(width + 1) * width)
        pairs %= width
        self._words = pairs.astype(np.int32)

    def after(self, word: int) -> Ints:
        return self._words[self._starts[word] : self._starts[word + 1]]


class _SearchedBigrams:
    """For bigrams that are not listed: tries every word after a given one, once, and keeps hits."""

    def __init__(self, tables: Layout) -> None:
        self._words = np.arange(len(tables.unigrams.log10), dtype=np.int32)
        self._walker = walker_of([FrozenPart(tables)], len(self._words), is_marked=False)
        self._found: dict[int, Ints] = {}

    def after(self, word: int) -> Ints:
        if word not in self._found:
            state = self._walker.state_after([word])
            lengths = walk_words(self._walker, state, self._words, lengths=True)[1]
            self._found[word] = self._words[lengths > 1]
        return self._found[word]
