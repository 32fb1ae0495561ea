"""What each kind of slip costs: minus the log10 of its chance, in a word that was meant.

A word has only one way to lose a given letter, or to swap a given pair, but there are some
twenty-five letters that could be added or put in its place. So those slips cost more.
"""

import math
import unicodedata
from functools import lru_cache

LOST = 2.5  # "wrd" for "word"
SWAPPED = 2.7  # "wrod"
ADDED = 3.9  # "worxd"
CHANGED = 3.9  # "wkrd"
AT_FIRST_LETTER = 0.4  # Added to any of these, since people seldom get a word's start wrong.

# Slips that people make more often than the rest of their kind.
DOUBLE_MADE_SINGLE = 2.0  # "ocur"
SINGLE_MADE_DOUBLE = 2.9  # "untill"
VOWEL_FOR_VOWEL = 3.2  # "seperate"
ACCENT = 2.0  # "eleve" has two, for "élève".
LOST_APOSTROPHE = 2.0  # "dont"

SECOND_SLIP = 0.7  # Added to the sum of two slips.
ONLY_VOWELS = 3.9  # For two slips that leave the consonants as they are: "their", "there".

_VOWELS = frozenset("aeiouyæøœıαεηιουωаеиоуыэюяіє")
_NO_VOWELS = dict.fromkeys(map(ord, [*_VOWELS, "'"]))


@lru_cache(2**16)
def slip_cost(written: str, meant: str) -> float:
    """The cost of the likeliest way to write one word for another, both in lower case.

    It is infinite if that takes more than two slips.
    """
    cost = _cheapest(written, meant, 0, 0, slips=1)
    if cost == math.inf:
        cost = _cheapest(written, meant, 0, 0, slips=2)
        if cost < math.inf and consonants(written) == consonants(meant):
            cost = ONLY_VOWELS
    return cost if written[:1] == meant[:1] else cost + AT_FIRST_LETTER


def consonants(text: str) -> str:
    """A lower-case `text` without its vowels and apostrophes."""
    return text.translate(_NO_VOWELS)


def _cheapest(written: str, meant: str, i: int, j: int, slips: int) -> float:
    """The cost of `written[i:]` for `meant[j:]`, in at most so many `slips`."""
    while i < len(written) and j < len(meant) and written[i] == meant[j]:
        i, j = i + 1, j + 1
    has_written, has_meant = i < len(written), j < len(meant)
    if not (has_written or has_meant):
        return 0.0

    # Each slip that could be here: its cost, and where the two words go on after it.
    ways = []
    if has_meant:
        ways.append((_lost(meant, j), i, j + 1))
    if has_written:
        is_doubled = i > 0 and written[i] == written[i - 1]
        ways.append((SINGLE_MADE_DOUBLE if is_doubled else ADDED, i + 1, j))
    if has_written and has_meant:
        ways.append((_changed(written[i], meant[j]), i + 1, j + 1))
        if written[i : i + 2] == meant[j : j + 2][::-1]:
            ways.append((SWAPPED, i + 2, j + 2))

    best = math.inf
    for cost, next_i, next_j in ways:
        if written[next_i:] == meant[next_j:]:
            best = min(best, cost)
        elif slips > 1 and cost < best:
            rest = _cheapest(written, meant, next_i, next_j, slips - 1)
            best = min(best, cost + SECOND_SLIP + rest)
    return best


def _lost(meant: str, place: int) -> float:
    if meant[place] == "'":
        return LOST_APOSTROPHE
    return DOUBLE_MADE_SINGLE if place > 0 and meant[place] == meant[place - 1] else LOST


@lru_cache(2**12)
def _changed(written: str, meant: str) -> float:
    written, meant = _without_accents(written), _without_accents(meant)
    if written == meant:
        return ACCENT
    return VOWEL_FOR_VOWEL if written in _VOWELS and meant in _VOWELS else CHANGED


def _without_accents(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter)
    return parts[0] if all(map(unicodedata.combining, parts[1:])) else letter
