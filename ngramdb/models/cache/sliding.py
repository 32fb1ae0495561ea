"""What the cache holds at every token of a text, found by a few sorts, whatever its size."""

import numpy as np

from ngramdb.models.cache.formula import ORDERS, Counts
from ngramdb.runtime.arrays import Ints, sort_pairs


def sliding_counts(words: Ints, documents: Ints, size: int) -> Counts:
    """For each token, how often its n-grams and their contexts are in the cache before it.

    Args:
        words: A number for each token, which is the same for the same word. There is at least one.
        documents: Each token's document. These numbers never fall.
        size: The cache holds the n-grams that end in so many of the document's last tokens.
    """
    place_in_document = np.arange(len(words)) - documents.searchsorted(documents)
    counts = Counts(*np.zeros((2, ORDERS, len(words)), np.int32))

    # A word gets another number in each document, so no n-gram is found outside its own.
    unigrams, counts.ngrams[0] = _repeats(documents - documents[0], words, size)
    counts.contexts[0] = np.minimum(place_in_document, size)
    ngrams = unigrams
    for row in range(1, ORDERS):
        # A token's context is the n-gram of the order below that ends one token earlier.
        contexts = np.append(-1, ngrams[:-1])
        ngrams, counts.ngrams[row] = _repeats(unigrams, contexts, size)
        counts.contexts[row, 1:] = counts.ngrams[row - 1, :-1]
    counts.contexts[:, place_in_document == 0] = 0
    return counts


def _repeats(firsts: Ints, seconds: Ints, size: int) -> tuple[Ints, Ints]:
    """Each pair's number, which equal pairs share, and its count in the `size` places before it."""
    places, is_another = sort_pairs(firsts, seconds)
    sorted_numbers = np.cumsum(is_another)
    # Put the places of each pair on one line, those of different pairs more than `size` apart.
    stride = len(places) + size
    line = np.sort(sorted_numbers * stride + places, kind="stable")
    places = line - sorted_numbers * stride

    numbers, counts = np.empty((2, len(places)), np.int32)
    numbers[places] = sorted_numbers
    counts[places] = np.arange(len(line)) - line.searchsorted(line - size)
    return numbers, counts
