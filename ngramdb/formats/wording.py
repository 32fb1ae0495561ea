"""What a text shows about the words that the ends of its lines break."""

import unicodedata
from functools import cached_property
from itertools import pairwise

import regex

SOFT_HYPHEN = "\u00ad"
HYPHENS = f"-‐{SOFT_HYPHEN}"

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}]+\Z")
_COMPOUND = regex.compile(r"[\p{L}\p{M}\p{N}]++(?:-[\p{L}\p{M}\p{N}]++)++")
# What follows the hyphen in "Ein- und Ausgang" or "pre- and post-war". The English conjunctions
# also end many words, such as "operand", so they count only before a compound.
_CONJUNCTION = regex.compile(r"(?:und|u|oder|bzw|sowie)\b|(?:and|or|to)(?= \w+-)")


def broken_word(before: str, after: str) -> tuple[str, str] | None:
    """The halves on either side of a hyphen, if it stands within a word."""
    first, second = _LAST_WORD.match(before), _WORD.match(after)
    return (first[0], second[0]) if first and second else None


class Wording:
    """A text's words, whatever their case and ligatures. They are found only if they are needed."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __contains__(self, word: str) -> bool:
        return _folded(word) in self._words

    def hyphenates(self, first: str, second: str) -> bool:
        return (_folded(first), _folded(second)) in self._pairs

    def is_suspended(self, first: str, after: str) -> bool:
        """Whether the hyphen between the word `first` and the text `after` ends a word."""
        conjunction = _CONJUNCTION.match(after)
        return conjunction is not None and first + conjunction[0] not in self

    @cached_property
    def _chunks(self) -> str:
        return _folded(" ".join(set(self._text.split())))

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(self._chunks))

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        found = _COMPOUND.findall(self._chunks)
        return {pair for compound in found for pair in pairwise(compound.split("-"))}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace(SOFT_HYPHEN, "")
