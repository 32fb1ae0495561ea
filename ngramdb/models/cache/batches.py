"""Score a text with the cache, a batch at a time. A document may run through many batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.models.cache.formula import ORDERS, Cache, Counts
from ngramdb.models.cache.sliding import sliding_counts
from ngramdb.models.mixing import fitted_weights, log10_of
from ngramdb.models.scorer import Scorer, Scores
from ngramdb.runtime.arrays import Flags, Ints, as_numpy, strings
from ngramdb.text.sentences import Batch
from ngramdb.text.settings import Settings


@dataclass(frozen=True)
class Stretch:
    """A batch's tokens as the cache reads them: with end markers, and after those before them.

    Stretches do not depend on each other, so threads can score several at once.
    """

    batch: Batch
    spellings: pa.Array  # Distinct. With no cache, this and the two below are empty.
    words: Ints  # Each token, as a place among the `spellings`.
    documents: Ints  # Each token's document.
    earlier: int = 0  # How many of the tokens are from earlier batches.

    def places(self, settings: Settings) -> Ints:
        """Where the batch's own tokens stand, if the text has these `settings`."""
        lengths = self.batch.tokens.lengths
        places = self.earlier + np.arange(lengths.sum())
        if settings.marked:  # Each sentence before a token's own has added an end marker.
            places += np.repeat(np.arange(len(lengths)), lengths)
        return places

    def scores(
        self,
        model: Scorer,
        cache: Cache | None,
        start: bool = True,
        end: bool = True,
        lengths: bool = False,
    ) -> Scores:
        """As `Scorer.scores_of`, for the batch's tokens under the `model` and any `cache`."""
        if cache is None:
            return model.scores_of(self.batch.tokens, start, end, lengths)
        own, is_new, counts = self.parts(model, cache.size, start, end, lengths)
        probability = cache.probability(own.probability, is_new, counts)
        return own._replace(log10=log10_of(probability), exact=probability)

    def parts(
        self, model: Scorer, size: int, start: bool = True, end: bool = True, lengths: bool = False
    ) -> tuple[Scores, Flags, Counts]:
        """The model's own scores, which tokens it lacks, and what a cache of that `size` holds."""
        tokens = self.batch.tokens
        ids, is_new = model.ids(tokens.words)
        ids, is_new = ids.take(tokens.indices), is_new.take(tokens.indices)
        own = model.scores(ids, is_new, tokens.offsets, start, end, lengths)

        if model.settings.marked and end:
            is_new = np.insert(is_new, tokens.offsets[1:], False)
            scored = np.arange(self.earlier, len(self.words))
        else:  # End markers are in the cache even if they are not scored.
            scored = self.places(model.settings)
        if not len(self.words):
            return own, is_new, Counts(*np.zeros((2, ORDERS, 0), np.int32))
        counts = sliding_counts(self.words, self.documents, size)
        return own, is_new, Counts(*(each.take(scored, axis=1) for each in counts))


def stretches(
    batches: Iterable[Batch], settings: Settings, cache: Cache | None
) -> Iterator[Stretch]:
    """Each batch, with as much of its first document's past as the `cache` needs, if any."""
    if cache is None:
        nothing = np.zeros(0, np.int32)
        return (Stretch(batch, strings([]), nothing, nothing) for batch in batches)
    return _with_past(batches, settings, cache.reach)


def _with_past(batches: Iterable[Batch], settings: Settings, reach: int) -> Iterator[Stretch]:
    """Each batch, after up to `reach` earlier tokens of its first document."""
    past, past_document = strings([]), 0
    for batch in batches:
        tokens = batch.tokens
        if len(batch.document) and batch.document[0] != past_document:
            past = strings([])
        spellings = [past, tokens.words.cast(pa.string()), strings([settings.end_token])]
        encoded = pc.dictionary_encode(pa.concat_arrays(spellings))
        numbers = as_numpy(encoded.indices)

        words, lengths = numbers[len(past) :].take(tokens.indices), tokens.lengths
        if settings.marked:
            words, lengths = np.insert(words, tokens.offsets[1:], numbers[-1]), lengths + 1
        words = np.append(numbers[: len(past)], words)
        documents = np.append(np.full(len(past), past_document), np.repeat(batch.document, lengths))
        yield Stretch(batch, encoded.dictionary, words, documents, len(past))

        if len(words):
            past_document = documents[-1]
            first = max(documents.searchsorted(past_document), len(words) - reach)
            past = encoded.dictionary.take(words[first:])


def fitted(cache: Cache, model: Scorer, batches: Iterable[Batch]) -> Cache:
    """The `cache` with the weights that make the text likeliest, beside that `model`."""
    terms = []
    for stretch in stretches(batches, model.settings, cache):
        own, is_new, counts = stretch.parts(model, cache.size)
        terms.append(np.array(cache.terms(own.probability, is_new, counts)))
    _, *weights = fitted_weights(np.concatenate(terms, axis=1))
    return replace(cache, weights=tuple(weights))
