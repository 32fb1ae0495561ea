"""Find the few words among which are a frozen model's likeliest with some prefix.

A word either follows a context in a stored n-gram, or has the probability that a shorter context
gives it, times a weight. So only the followers, and the words that are likeliest after the shorter
context, need be scored.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ngramdb.kernels.walk import State, Walker
from ngramdb.models.frozen.followers import Followers
from ngramdb.models.frozen.walking import walk_words
from ngramdb.models.sorted_words import SortedWords, Span
from ngramdb.runtime.arrays import Floats, Ints

FEW_WORDS = 400  # It is quickest to score all the words of a span that has no more.
# A common word has thousands of followers, so the best in each span are kept: this many.
KEPT_FOLLOWERS = 100
_KEPT_LISTS = 20_000
_ROUNDING = 1e-6  # In log10.


class _Ranked(NamedTuple):
    """A span's likeliest words after a short context, in order, and minus the log10 of each."""

    ids: Ints
    costs: Floats


class Shortlists:
    """For the model that has this `walker`, these `followers` and these sorted `words`."""

    def __init__(self, walker: Walker, followers: Followers, words: SortedWords) -> None:
        self._walker, self._followers, self._words = walker, followers, words
        self._after_nothing = lru_cache(None)(self._rank_after_nothing)
        self._after_word = lru_cache(_KEPT_LISTS)(self._rank_after_word)

    def of(self, context: Sequence[int], spans: list[Span], best: int) -> Ints:
        """Distinct ids, among which are the `best` in the `spans` after a `context`."""
        large = [span for span in spans if span[1] - span[0] > max(FEW_WORDS, best)]
        if not large:
            return self._words.ids_in(spans)
        state = self._walker.state_after(context[::-1])
        if not all(is_multiplied for _, is_multiplied in self._walker.back_offs(state, 1)):
            return self._words.ids_in(spans)  # As under add-k, a shorter context says nothing.
        found = [self._words.ids_in([span for span in spans if span not in large])]
        for span in large:
            ids = self._by_trigrams(context, state, span, best)
            found.append(self._by_bigrams(context, state, span, best) if ids is None else ids)
        return np.concatenate(found)

    def _by_bigrams(self, context: Sequence[int], state: State, span: Span, best: int) -> Ints:
        """The shortlist, from all that follow the last word and from the likeliest unigrams."""
        followers = self._within(span, self._followers.of(context))
        return self._best(state, followers, self._after_nothing(span), 1, best)[0]

    def _by_trigrams(
        self, context: Sequence[int], state: State, span: Span, best: int
    ) -> Ints | None:
        """The same from the fewer words that follow the last two, or None if those cannot tell."""
        if best > KEPT_FOLLOWERS or len(self._followers.of(context)) <= FEW_WORDS:
            return None
        if (followers := self._followers.of_two(state)) is None:
            return None
        ranked = self._after_word(context[0], span)
        ids, needs_more = self._best(state, self._within(span, followers), ranked, 2, best)
        return None if needs_more else ids

    def _best(
        self, state: State, followers: Ints, ranked: _Ranked, length: int, best: int
    ) -> tuple[Ints, bool]:
        """The best `followers`, with those `ranked` words that may beat them by backing off.

        The ranking is by n-grams of that `length`. The flag says that even its last word may win.
        """
        least = walk_words(self._walker, state, ranked.ids[:best])[0].min()
        if len(followers) > best:
            log10 = walk_words(self._walker, state, followers)[0]
            least = max(least, np.partition(log10, -best)[-best])
            followers = followers[log10 >= least]
        weight = max(weight for weight, _ in self._walker.back_offs(state, length))
        rivals = ranked.ids[: ranked.costs.searchsorted(weight - least + _ROUNDING, "right")]
        return np.union1d(followers, rivals), len(rivals) == len(ranked.ids)

    def _within(self, span: Span, ids: Ints) -> Ints:
        places = self._words.places.take(ids)
        within: Ints = ids[(places >= span[0]) & (places < span[1])]
        return within

    def _rank_after_nothing(self, span: Span) -> _Ranked:
        return self._ranked(State(), self._words.ids_in([span]))

    def _rank_after_word(self, word: int, span: Span) -> _Ranked:
        state = self._walker.state_after([word])
        ids, costs = self._ranked(state, self._by_bigrams([word], state, span, KEPT_FOLLOWERS))
        return _Ranked(ids[:KEPT_FOLLOWERS].copy(), costs[:KEPT_FOLLOWERS].copy())

    def _ranked(self, state: State, ids: Ints) -> _Ranked:
        costs = -walk_words(self._walker, state, ids)[0]
        order = np.argsort(costs, kind="stable")
        return _Ranked(ids[order], costs[order])
