"""How likely a spelling is for a real word that the model lacks.

This is what tells "unkindnesses" from "unkidnness". A new word is either a known one with a common
ending or beginning, or a run of letters like those of the known words.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ngramdb.runtime.arrays import Floats, Ints, offsets_of

_ORDER = 4  # Of the model of letters.
_TRUST = 8  # A context of letters counts as much as the shorter one once it is seen so often.
_BUCKET_BITS = 20
_SAMPLE = 50_000  # Only so many of the likeliest words are learned from.
_LONGEST_AFFIX, _SHORTEST_STEM = 4, 3
_COMMON = 1 / 1000  # A letter or an affix is of the language if this share of the words has it.


class UnseenSpellings:
    """Learns from the known `words`, which are in lower case, the likeliest first."""

    def __init__(self, words: Sequence[str]) -> None:
        self._known = frozenset(words)
        sample = words[:_SAMPLE]
        least = _COMMON * len(sample)
        letters = Counter("".join(sample))
        self._alphabet = {letter for letter, count in letters.items() if count >= least} | set("'-")
        self._counts = [
            (_counted(contexts), _counted(ngrams)) for contexts, ngrams in _buckets(sample)
        ]
        affixes = Counter(affix for word in sample for affix in self._affixes(word))
        self._shares = {
            affix: count / len(sample) for affix, count in affixes.items() if count >= least
        }

    def is_in_alphabet(self, word: str) -> bool:
        """Whether the known words have all its letters. If not, it is of another language."""
        return self._alphabet.issuperset(word)

    def log10(self, words: Sequence[str]) -> Floats:
        """The log10 of each spelling's probability, among all new words."""
        probability: Floats = np.array(1 / len(self._alphabet))
        for (of_contexts, of_ngrams), (contexts, ngrams) in zip(
            self._counts, _buckets(words), strict=True
        ):
            seen = np.minimum(of_ngrams[ngrams], of_contexts[contexts])  # Buckets may be shared.
            probability = (seen + _TRUST * probability) / (of_contexts[contexts] + _TRUST)
        firsts = offsets_of(np.fromiter(map(len, words), np.int64) + 1)[:-1]
        by_letters = np.multiply.reduceat(probability, firsts)
        shares = [sum(self._shares.get(each, 0) for each in self._affixes(word)) for word in words]
        log10: Floats = np.log10(by_letters + np.array(shares) / len(self._known))
        return log10

    def _affixes(self, word: str) -> list[str]:
        """The endings, such as `+s`, and beginnings, such as `un+`, added to a known word."""
        found = []
        for size in range(1, min(_LONGEST_AFFIX, len(word) - _SHORTEST_STEM) + 1):
            if word[:-size] in self._known:
                found.append("+" + word[-size:])
            if size > 1 and word[size:] in self._known:
                found.append(word[:size] + "+")
        return found


def _buckets(words: Sequence[str]) -> list[tuple[Ints, Ints]]:
    """For each order, the hashes of the context and the n-gram at each letter and word end."""
    text = "".join(f"{' ' * (_ORDER - 1)}{word}." for word in words)
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    places = np.flatnonzero(points != ord(" "))
    factor, shift = np.uint64(0x9E3779B97F4A7C15), np.uint64(64 - _BUCKET_BITS)
    context = np.zeros(len(places), np.uint64)
    orders = []
    for back in range(_ORDER):
        if back:
            context = (context + points[places - back]) * factor
        ngram = (context + points[places]) * factor
        orders.append(((context >> shift).astype(np.int32), (ngram >> shift).astype(np.int32)))
    return orders


def _counted(buckets: Ints) -> Ints:
    return np.bincount(buckets, minlength=2**_BUCKET_BITS).astype(np.int32)
