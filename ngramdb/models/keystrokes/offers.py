"""When `complete` first offers each word of a text, found for all its words at once.

A word is offered if fewer than `limit` others with its typed start rank above it. Each round takes
one more character of all the words that have not been offered yet.
"""

from collections.abc import Iterator
from functools import cache as remembered
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.models.cache.batches import Stretch
from ngramdb.models.cache.formula import ORDERS, Cache, Counts
from ngramdb.models.cache.new_words import NewWords
from ngramdb.models.cache.sliding import sliding_counts
from ngramdb.models.prediction import likeliest
from ngramdb.models.scorer import Scorer
from ngramdb.models.typed_text import half_typed
from ngramdb.runtime.arrays import Flags, Floats, Ints, as_numpy, ranges, sort_pairs
from ngramdb.runtime.calls import check
from ngramdb.text.ids import FIRST_WORD, NONE
from ngramdb.text.windows import Padded

NEVER = -1
PAIRS_AT_ONCE = 500_000  # How many rivals of tokens are held in memory.

_COMMON_RIVALS = 12  # Beyond `limit`. They cheaply rule out most words that are not yet offered.


class _Rivals(NamedTuple):
    """Words that compete for the place of some tokens. No token has the same word twice."""

    owners: Ints  # Each one's token, as a place among those that were asked about.
    words: Ints
    counts: Ints  # As `Counts.ngrams`.


class Offers:
    """For the tokens of a `stretch`, if the `model` and any `cache` offer `limit` words.

    A token is known by its place in the stretch's batch.
    """

    def __init__(self, model: Scorer, cache: Cache | None, stretch: Stretch, limit: int) -> None:
        self._model, self._cache, self._stretch, self._limit = model, cache, stretch, limit
        tokens = stretch.batch.tokens
        if cache is None:
            self._spellings, self._spelled = tokens.words, tokens.indices
        else:
            self._places = stretch.places(model.settings)
            self._spellings, self._spelled = stretch.spellings, stretch.words[self._places]
        self._new = NewWords(model, self._spellings)
        self._ids = self._new.ids.take(self._spelled)
        self._contexts = _contexts(model, self._new.as_the_models(self._ids), tokens.offsets)

        held = np.zeros((ORDERS, len(self._ids)), np.int32)
        if cache is not None:
            counts = sliding_counts(stretch.words, stretch.documents, cache.size)
            held, self._context_counts = (each[:, self._places] for each in counts)
        self._probability = self._probability_of(np.arange(len(self._ids)), self._ids, held)

    def characters_typed(self) -> Ints:
        """For each token, how many of its characters are typed when it is offered, or NEVER."""
        typed = np.full(len(self._ids), NEVER)
        lengths = as_numpy(pc.utf8_length(self._spellings)).take(self._spelled)
        waiting = np.flatnonzero((self._ids >= FIRST_WORD) & (self._probability > 0))
        for size in count():
            waiting = waiting[(lengths[waiting] > size) & (typed[waiting] == NEVER)]
            if not len(waiting):
                break
            starts = pc.dictionary_encode(pc.utf8_slice_codeunits(self._spellings, 0, size))
            typed[self._offered(waiting, starts)] = size
        return typed

    def _offered(self, tokens: Ints, starts: pa.DictionaryArray) -> Ints:
        """Those of the `tokens` that are offered once their `starts`, one a spelling, are typed."""
        model, limit = self._model, self._limit
        prefixes = starts.dictionary.to_pylist()
        start_of = as_numpy(starts.indices).take(self._spelled)

        @remembered
        def is_half_a_word(start: int) -> bool:
            """A tokenizer may read the start of `--` or `3.5` as finished."""
            prefix = prefixes[start]
            return not prefix or prefix.isalpha() or half_typed(model, prefix, True) == prefix

        @remembered
        def common(start: int) -> list[int]:
            found = likeliest(model, [], limit + _COMMON_RIVALS, [prefixes[start]])
            return [each.id for each in found]

        def best(start: int, context: list[int]) -> list[int]:
            check()
            context = [id for id in context if id != NONE]
            return [each.id for each in likeliest(model, context, limit, [prefixes[start]])]

        tokens = tokens[[is_half_a_word(start) for start in start_of[tokens].tolist()]]
        # A rival that is ahead even without the cache's help is ahead with it too.
        hopeful = [tokens[:0]]
        for run in _runs(np.full(len(tokens), limit + _COMMON_RIVALS)):
            some = tokens[run]
            rivals = _listed([common(start) for start in start_of[some].tolist()])
            hopeful.append(some[self._are_ahead(some, rivals)])
        tokens = np.concatenate(hopeful)

        # The words that can be ahead of a token are the model's best, and those in the cache.
        in_order, firsts, sizes = self._held_with_the_same_start(tokens, as_numpy(starts.indices))
        offered = [tokens[:0]]
        for run in _runs(sizes + limit):
            some = tokens[run]
            asked = zip(start_of[some].tolist(), self._contexts[some].tolist(), strict=True)
            rivals = _listed([best(start, context) for start, context in asked])
            if self._cache is not None:
                held = in_order.take(ranges(firsts[run], sizes[run]))
                rivals = self._with_held(some, rivals, held, sizes[run])
            offered.append(some[self._are_ahead(some, rivals)])
        return np.concatenate(offered)

    def _held_with_the_same_start(self, tokens: Ints, starts: Ints) -> tuple[Ints, Ints, Ints]:
        """Places of the stretch, and for each token where its run of them begins and its length.

        A token's run has the places in its cache whose spellings have the same of the `starts`.
        """
        if self._cache is None:
            return tokens[:0], np.zeros_like(tokens), np.zeros_like(tokens)
        words, documents = self._stretch.words, self._stretch.documents
        keys = starts.take(words).astype(np.int64) * len(words) + np.arange(len(words))
        in_order, places = np.sort(keys), self._places[tokens]
        reach = np.minimum(places - documents.searchsorted(documents[places]), self._cache.size)
        firsts = in_order.searchsorted(keys[places] - reach)
        return in_order % len(words), firsts, in_order.searchsorted(keys[places]) - firsts

    def _with_held(self, tokens: Ints, rivals: _Rivals, held: Ints, sizes: Ints) -> _Rivals:
        """The `rivals`, and the words at the places `held`, of which each token has so many."""
        text, documents = self._stretch.words, self._stretch.documents
        owners = np.repeat(np.arange(len(tokens)), sizes)
        all_owners = np.append(owners, rivals.owners)
        words = np.append(self._new.ids.take(text.take(held)), rivals.words)
        if not len(words):
            return rivals
        order, is_another = sort_pairs(all_owners, words)
        pair = np.empty(len(order), np.intp)
        pair[order] = np.cumsum(is_another) - 1
        distinct = order[is_another]

        counts = np.zeros((ORDERS, len(distinct)), np.int32)
        pair, places = pair[: len(held)], self._places[tokens].take(owners)
        counts[0] = np.bincount(pair, minlength=len(distinct))
        for distance in range(1, ORDERS):
            # Keep the held tokens that follow the same word as their owner, so far before.
            before = np.maximum(held - distance, 0)
            is_like = (held >= distance) & (documents[before] == documents[held])
            is_like &= text[before] == text[np.maximum(places - distance, 0)]
            held, places, pair = held[is_like], places[is_like], pair[is_like]
            counts[distance] = np.bincount(pair, minlength=len(distinct))
        return _Rivals(all_owners[distinct], words[distinct], counts)

    def _are_ahead(self, tokens: Ints, rivals: _Rivals) -> Flags:
        """Which of the `tokens` rank below fewer than `limit` of their `rivals`."""
        check()
        against, words = tokens.take(rivals.owners), rivals.words
        lead = self._probability_of(against, words, rivals.counts) - self._probability[against]
        can_win = (words >= FIRST_WORD) & (words != self._ids[against])
        wins = can_win & (lead > 0)
        tied = np.flatnonzero(can_win & (lead == 0))  # These rank by their spelling.
        own_spellings = self._spellings.take(self._spelled[against[tied]])
        wins[tied] = as_numpy(pc.less(self._new.words_for(words[tied]), own_spellings))
        return np.bincount(rivals.owners[wins], minlength=len(tokens)) < self._limit

    def _probability_of(self, tokens: Ints, words: Ints, counts: Ints) -> Floats:
        """That of each word in the place of its token, if the cache has those `counts` of it."""
        if not len(words):
            return np.zeros(0)
        is_new = self._new.are_new(words)
        log10 = self._model.steps(self._contexts[tokens], self._new.as_the_models(words))
        own = np.where(is_new, 0, 10**log10)
        if self._cache is None:
            return own
        return self._cache.probability(own, is_new, Counts(counts, self._context_counts[:, tokens]))


def _contexts(model: Scorer, ids: Ints, offsets: Ints) -> Ints:
    """A row for each token, of the `ids` before it in its sentence. NONE fills a row up."""
    laid = Padded.of(ids, offsets, model.order, start=model.settings.marked, end=False)
    windows = (laid.windows(at) for at in laid.places(with_start=False))
    return np.concatenate([np.column_stack([*each.columns().values()]) for each in windows])[:, 1:]


def _listed(words: list[list[int]]) -> _Rivals:
    """Each token's list of `words` as its rivals, as if the cache held none of them."""
    owners = np.repeat(np.arange(len(words)), [len(each) for each in words])
    ids = np.array([id for each in words for id in each], np.int64)
    return _Rivals(owners, ids, np.zeros((ORDERS, len(ids)), np.int32))


def _runs(sizes: Ints) -> Iterator[slice]:
    """Runs of tokens that have about `PAIRS_AT_ONCE` rivals, if each has so many."""
    firsts = np.flatnonzero(np.diff(np.cumsum(sizes) // PAIRS_AT_ONCE, prepend=-1)).tolist()
    return map(slice, firsts, [*firsts[1:], len(sizes)])
