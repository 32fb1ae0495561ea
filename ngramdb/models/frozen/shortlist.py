"""Find the few words among which are a frozen model's likeliest with some prefix.

A word either follows the context in a stored n-gram, or has its unigram's probability times the
context's weights. So only the followers and the likeliest unigrams need be scored.
"""

from collections.abc import Sequence

import numpy as np

from ngramdb.kernels.walk import State, Walker
from ngramdb.models.frozen.followers import Followers
from ngramdb.models.frozen.walking import walk_words
from ngramdb.models.sorted_words import SortedWords, Span
from ngramdb.runtime.arrays import Floats, Ints

FEW_WORDS = 400  # It is quickest to score all the words of a span that has no more.
_ROUNDING = 1e-6  # In log10.


class Shortlists:
    """For the model that has this `walker`, these `followers` and these sorted `words`."""

    def __init__(self, walker: Walker, followers: Followers, words: SortedWords) -> None:
        self._walker, self._followers, self._words = walker, followers, words
        self._ranked: dict[Span, tuple[Ints, Floats]] = {}

    def of(self, context: Sequence[int], spans: list[Span], best: int) -> Ints:
        """Distinct ids, among which are the `best` in the `spans` after a `context`."""
        large = [span for span in spans if span[1] - span[0] > max(FEW_WORDS, best)]
        if not large:
            return self._words.ids_in(spans)
        state = self._walker.state_after(context[::-1])
        back_offs = self._walker.back_offs(state, 1)
        if not all(is_multiplied for _, is_multiplied in back_offs):
            return self._words.ids_in(spans)  # As under add-k, a unigram says nothing here.
        weight = max(weight for weight, _ in back_offs)

        followers = self._followers.of(context)
        places = self._words.places.take(followers)
        found = [self._words.ids_in([span for span in spans if span not in large])]
        for start, stop in large:
            within = followers[(places >= start) & (places < stop)]
            found.append(self._best(state, within, (start, stop), weight, best))
        return np.concatenate(found)

    def _best(self, state: State, followers: Ints, span: Span, weight: float, best: int) -> Ints:
        """The best of the `followers`, and any other word of the `span` that may beat them."""
        ids, costs = self._ranked_unigrams(span)
        least = walk_words(self._walker, state, ids[:best])[0].min()
        if len(followers) > best:
            log10 = walk_words(self._walker, state, followers)[0]
            least = max(least, np.partition(log10, -best)[-best])
            followers = followers[log10 >= least]
        rivals = ids[: costs.searchsorted(weight - least + _ROUNDING, "right")]
        return np.union1d(followers, rivals) if len(rivals) else followers

    def _ranked_unigrams(self, span: Span) -> tuple[Ints, Floats]:
        """The span's ids from the likeliest with no context, and minus the log10 of each."""
        if span not in self._ranked:
            ids = self._words.ids_in([span])
            costs = -walk_words(self._walker, State(), ids)[0]
            order = np.argsort(costs, kind="stable")
            self._ranked[span] = ids[order], costs[order]
        return self._ranked[span]
