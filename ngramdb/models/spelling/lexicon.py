"""A model's words as a speller sees them: in lower case, and each with those that are near it."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ngramdb.errors import OptionError
from ngramdb.models.mixing import log10_of
from ngramdb.models.scorer import Scorer
from ngramdb.models.spelling.neighbours import Neighbours
from ngramdb.models.spelling.slips import LOST, ONLY_VOWELS, SECOND_SLIP, consonants, slip_cost
from ngramdb.models.spelling.unseen_spellings import UnseenSpellings
from ngramdb.runtime.arrays import Floats, Ints, as_numpy
from ngramdb.text.ids import UNKNOWN

MOST_WORDS = 200_000  # Only so many of the likeliest words are offered.
MOST_LETTERS = 30  # A longer word is neither changed nor offered.
MOST_ALTERNATIVES = 8  # For one word.
_MOST_PRICED = 12  # The alternatives are the best of so many.
SHORTEST_WITH_TWO_SLIPS = 4
LEAST_LOG10 = -15.0  # For the models that give <unk> no probability, or next to none.

# Costs are in log10, as those of slips are.
_NEW_WORD = 0.5  # Of a word that the model lacks, beyond that of its spelling.
_REAL_WORD = 0.5  # Added to a slip that makes another known word.
# An alternative is not tried if its context would have to favour it by more than this.
_MOST_FROM_CONTEXT = 4.0

_WORD = r"^\pL[\pL\pM]*(['-]\pL[\pL\pM]*)*$"

# What may have been meant, each with its cost.
Alternatives = list[tuple[str, float]]


class Lexicon:
    """Holds no reference to its `model`, so it can be kept from one call to the next."""

    def __init__(self, model: Scorer) -> None:
        spellings, rules = model.words, model.settings.rules
        is_word = pc.match_substring_regex(spellings, _WORD)
        is_short = pc.less_equal(pc.utf8_length(spellings), MOST_LETTERS)
        ids = np.flatnonzero(as_numpy(pc.and_(is_word, is_short)))
        if not len(ids):
            raise OptionError("this model has no words that are made of letters to correct with.")
        log10 = log10_of(model.distribution([], np.append(ids, UNKNOWN)))
        self._unknown_log10 = max(float(log10[-1]), LEAST_LOG10)
        likeliest = np.argsort(-log10[:-1], kind="stable")[:MOST_WORDS]
        rarest = ids[likeliest[-1:]].astype(np.int32)
        if model.steps(np.tile(rarest, (1, model.order - 1)), rarest)[0] == -np.inf:
            raise OptionError(
                "this model gives no probability to what it has not seen, so it cannot weigh one "
                "spelling against another. Choose another `smoothing`."
            )

        self._numbers: dict[str, int] = {}
        kept: list[int] = []
        lowered = rules.lower(" ".join(spellings.take(ids[likeliest]).to_pylist())).split(" ")
        for word, place in zip(lowered, likeliest.tolist(), strict=True):
            if word not in self._numbers:
                self._numbers[word] = len(kept)
                kept.append(place)
        self._words = list(self._numbers)
        self._ids: list[int] = ids[kept].tolist()
        self._log10 = np.maximum(log10[kept], LEAST_LOG10)
        self._consonants = _consonants_of(self._words)
        self._unseen = UnseenSpellings(self._words)

    def id_of(self, word: str) -> int:
        """The model's id for the likeliest way to capitalise a lower-case `word`, or <unk>."""
        number = self._numbers.get(word)
        return UNKNOWN if number is None else self._ids[number]

    def for_known(self, words: Sequence[str]) -> dict[str, Alternatives]:
        """What each of these `words`, which the model has, may be a slip for."""
        log10 = self._log10[[self._numbers.get(word, -1) for word in words]]
        return self._alternatives(words, log10, np.full(len(words), _REAL_WORD), self._near)

    def for_unknown(self, words: Sequence[str]) -> dict[str, Alternatives]:
        """As `for_known`, for words that the model scores as <unk>.

        What a model gives to <unk> says more of how it was made than of any word. So the costs put
        the probability of the word's own spelling in its place, and may be negative.
        """
        doubtful = [word for word in words if self._may_be_wrong(word)]
        found: dict[str, Alternatives] = {word: [] for word in words}
        if doubtful:  # Otherwise the larger index need not be made.
            log10 = self._unseen.log10(doubtful) - _NEW_WORD
            found |= self._alternatives(doubtful, log10, log10 - self._unknown_log10, self._far)
        return found

    @cached_property
    def _near(self) -> Neighbours:
        return Neighbours(self._words, deleted=1)

    @cached_property
    def _far(self) -> Neighbours:
        return Neighbours(self._words, deleted=2)

    def _may_be_wrong(self, word: str) -> bool:
        """An unknown word is right if it is foreign, or made of known ones, as "dog's" may be."""
        parts = [part for part in re.split("['-]", word) if len(part) > 2]
        is_compound = not word.isalpha() and all(part in self._numbers for part in parts)
        return self._unseen.is_in_alphabet(word) and not is_compound

    def _keeps_marks(self, written: str, meant: str) -> bool:
        """Hyphens stay. An apostrophe may be added, and only a known word may lose one."""
        loses_apostrophe = written.count("'") > meant.count("'")
        if loses_apostrophe and written not in self._numbers:
            return False
        return written.count("-") == meant.count("-")

    def _alternatives(
        self, words: Sequence[str], log10: Floats, surcharges: Floats, index: Neighbours
    ) -> dict[str, Alternatives]:
        """The neighbours that are likeliest out of context, beside the `words`' own `log10`."""
        asked, found, slips = index.near(words)
        gains = self._log10[found] - log10[asked]
        # Pricing is slow, so only the pairs with the best hopes get it. These costs are typical.
        is_alike = self._consonants[found] == _consonants_of(words)[asked]
        of_two = np.where(is_alike, ONLY_VOWELS, 2 * LOST + SECOND_SLIP)
        hopes = gains - np.where(slips == 1, LOST, of_two)
        is_long = np.fromiter(map(len, words), np.int64) >= SHORTEST_WITH_TWO_SLIPS
        tried = np.flatnonzero((hopes > -_MOST_FROM_CONTEXT) & ((slips == 1) | is_long[asked]))
        tried = tried[np.lexsort((-hopes[tried], asked[tried]))]
        ranks = np.arange(len(tried)) - asked[tried].searchsorted(asked[tried])
        tried = tried[ranks < _MOST_PRICED]

        ranked: list[list[tuple[float, str, float]]] = [[] for _ in words]
        columns = (each[tried].tolist() for each in (asked, found, gains))
        for number, neighbour, gain in zip(*columns, strict=True):
            written, meant = words[number], self._words[neighbour]
            cost = slip_cost(written, meant)
            if cost - gain < _MOST_FROM_CONTEXT and self._keeps_marks(written, meant):
                ranked[number].append((cost - gain, meant, cost))
        return {
            word: [(meant, cost + surcharge) for _, meant, cost in sorted(each)[:MOST_ALTERNATIVES]]
            for word, each, surcharge in zip(words, ranked, surcharges.tolist(), strict=True)
        }


def _consonants_of(words: Sequence[str]) -> Ints:
    """A hash of each word's consonants."""
    return np.fromiter(map(hash, consonants(" ".join(words)).split(" ")), np.int64)
