"""Find the words that follow a context in a frozen model, without visiting its vocabulary.

Every part of a stored n-gram is stored too. So a word that follows a context at one order also
follows its end at each order below, and any order's followers include those of the higher ones.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngramdb.kernels.walk import State, Walker
from ngramdb.models.frozen.layout import Layout
from ngramdb.models.frozen.sorted_order import SortedOrder
from ngramdb.models.frozen.walking import FrozenPart, walk_words, walker_of
from ngramdb.runtime.arrays import Ints
from ngramdb.text.ids import ABSENT, UNKNOWN


class Scored(NamedTuple):
    """Some followers. The score of each of the `words` is its `log10` plus the `weight`."""

    words: Ints
    log10: NDArray[np.float32]
    weight: float = 0.0


class Followers:
    """The followers of contexts, in the model that has these `parts` and this `walker`.

    A context is a list of ids, with its nearest word first.
    """

    def __init__(self, parts: Sequence[FrozenPart], walker: Walker) -> None:
        self._walker = walker
        self._parts = [_PartFollowers(part, walker.size) for part in parts if part.tables.order > 1]
        is_plain = len(parts) == 1 and parts[0].own_ids is None
        self._tables = parts[0].tables if is_plain else None

    def of(self, context: Sequence[int]) -> Ints:
        """The ids, each once, of the words that make a stored n-gram with an end of the `context`.

        Each part gives any other word only what it gets by backing off to the unigrams.
        """
        if not (context and self._parts):
            return np.zeros(0, np.int32)
        found = [part.after(context[0]) for part in self._parts]
        return found[0] if len(found) == 1 else np.unique(np.concatenate(found))

    def of_two(self, state: State) -> Ints | None:
        """The words that make a stored n-gram with at least the last two words of a `state`.

        It is None if the model's trigrams are not sorted.
        """
        if len(self._sorted_orders) < 2:
            return None
        handles = state.context_handles()
        if len(handles) < 2:
            return np.zeros(0, np.int32)
        return self._sorted_orders[1].words_after(handles[1])

    def scored(self, context: Sequence[int], state: State) -> Iterator[Scored]:
        """The followers that do not just back off, with their scores, in one or more runs.

        `state` is the walker's after the `context`. If a word is in two runs, the later is right.
        """
        if not self._sorted_orders:
            yield self._looked_up(self.of(context), state)
            return
        handles = state.context_handles()
        for n, (order, handle) in enumerate(zip(self._sorted_orders, handles, strict=False), 2):
            words, log10 = order.after(handle)
            is_last_sorted = order is self._sorted_orders[-1]
            if is_last_sorted and len(handles) >= n:  # They may follow a longer context too.
                yield self._looked_up(words, state)
            else:
                [(weight, is_multiplied)] = self._walker.back_offs(state, n)
                if is_multiplied:
                    yield Scored(words, log10, weight)

    @cached_property
    def _sorted_orders(self) -> list[SortedOrder]:
        """Those whose own numbers give the model's scores, from the second order up.

        A context has thousands of followers among the bigrams, and hundreds among the trigrams.
        The higher orders have so few that looking them up costs less than sorting them would.
        """
        if self._tables is None or not self._parts:
            return []
        bigrams = self._parts[0].bigrams
        if not isinstance(bigrams, SortedOrder):
            return []
        trigrams = SortedOrder.of(self._tables, 3, contexts=len(bigrams))
        return [bigrams] if trigrams is None else [bigrams, trigrams]

    def _looked_up(self, words: Ints, state: State) -> Scored:
        return Scored(words, walk_words(self._walker, state, words)[0].astype(np.float32))


class _PartFollowers:
    """One part's bigrams, by the ids of the whole model, which has so many `ids`."""

    def __init__(self, part: FrozenPart, ids: int) -> None:
        own_words = len(part.tables.unigrams.log10)
        bigrams = SortedOrder.of(part.tables, 2, contexts=own_words)
        self.bigrams = _SearchedBigrams(part.tables) if bigrams is None else bigrams
        self._own_ids = part.own(np.arange(ids))
        self._has_model_ids = part.own_ids is None
        self._model_ids = np.full(own_words, ABSENT, np.int32)
        self._model_ids[self._own_ids] = np.arange(ids)
        # The part's <unk> stands for every word of the model that the part lacks.
        self._model_ids[UNKNOWN] = UNKNOWN
        lacked = np.flatnonzero(self._own_ids == UNKNOWN)
        self._lacked = lacked[lacked != UNKNOWN].astype(np.int32)

    def after(self, id: int) -> Ints:
        """The words that follow the one with this `id`."""
        found = self.bigrams.words_after(int(self._own_ids[id]))
        if self._has_model_ids:
            return found
        found = self._model_ids.take(found)
        found = found[found != ABSENT]
        return np.concatenate([found, self._lacked]) if UNKNOWN in found else found


class _SearchedBigrams:
    """For bigrams that are not sorted: tries every word after a given one, once, and keeps hits."""

    def __init__(self, tables: Layout) -> None:
        self._words = np.arange(len(tables.unigrams.log10), dtype=np.int32)
        self._walker = walker_of([FrozenPart(tables)], len(self._words), is_marked=False)
        self._found: dict[int, Ints] = {}

    def words_after(self, word: int) -> Ints:
        if word not in self._found:
            state = self._walker.state_after([word])
            lengths = walk_words(self._walker, state, self._words, lengths=True)[1]
            self._found[word] = self._words[lengths > 1]
        return self._found[word]
