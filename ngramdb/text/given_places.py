"""From places in a text as it was read, to places in the text as it was given.

Reading changes white space, composes accents, and drops byte-order marks, sentence markers and
some hyphens. It adds nothing else. So once both texts are decomposed, the *letters* that were read
(all but white space) are among the given ones, in the same order. Mostly they are all of them.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ngramdb.formats.cleaning import BYTE_ORDER_MARK
from ngramdb.runtime.arrays import Ints, ranges

_ANY_ACCENT = "\u0301"


class Blocks(NamedTuple):
    """Texts end to end. Block i is `text[bounds[i] : bounds[i + 1]]`."""

    text: str
    bounds: Ints

    def block(self, index: int) -> str:
        """The text of one block."""
        return self.text[self.bounds[index] : self.bounds[index + 1]]


def given_places(
    read: Blocks, given: Blocks, starts: Ints, ends: Ints, markers: Sequence[str]
) -> tuple[Ints, Ints]:
    """Where stretches of the `read` text, from `starts` up to `ends`, stand in the `given` one.

    Each block that was read was made from the given block with the same index, perhaps by dropping
    the sentence `markers`.
    """
    read_places, given_letters = _letter_places(read.text), _letter_places(given.text)
    read_bounds = read_places.searchsorted(read.bounds)
    given_bounds = given_letters.searchsorted(given.bounds)
    # The given place of each letter that was read.
    sizes = np.diff(read_bounds)
    moved = given_letters.take(ranges(given_bounds[:-1], sizes), mode="clip")
    for block in np.flatnonzero(sizes != np.diff(given_bounds)).tolist():
        found = _among(read.block(block), given.block(block), markers)
        moved[read_bounds[block] : read_bounds[block + 1]] = given.bounds[block] + np.array(found)

    def move(places: Ints, letters: Ints) -> Ints:
        """Each place keeps its distance from its letter, or else from its block's last."""
        block = read.bounds.searchsorted(places, "right") - 1
        shifts = given.bounds[block] - read.bounds[block]
        has_letters = sizes[block] > 0
        letters = np.minimum(letters, read_bounds[block + 1] - 1)[has_letters]
        shifts[has_letters] = moved[letters] - read_places[letters]
        return np.clip(places + shifts, given.bounds[block], given.bounds[block + 1] - 1)

    # A token may start or end in white space. That then goes by the letter after it.
    lasts = ends - 1
    last_letters = np.maximum(
        read_places.searchsorted(lasts), read_places.searchsorted(lasts, "right") - 1
    )
    return move(starts, read_places.searchsorted(starts)), move(lasts, last_letters) + 1


@cache
def _letters(character: str) -> str:
    """A character's letters. Accents are all alike, since composing may change their order."""
    if character.isspace() or character == BYTE_ORDER_MARK:
        return ""
    parts = unicodedata.normalize("NFD", character)
    return "".join(_ANY_ACCENT if unicodedata.combining(part) else part for part in parts)


def _letter_places(text: str) -> Ints:
    """The place of each letter's character."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    counts = np.zeros(points.max(initial=0) + 1, np.int8)
    counts[points] = 1
    for point in np.flatnonzero(counts).tolist():
        counts[point] = len(_letters(chr(point)))
    return np.repeat(np.arange(len(points), dtype=np.int32), counts[points])


def _among(read: str, given: str, markers: Sequence[str]) -> list[int]:
    """The place in `given` of each letter of `read`, where some letters were dropped."""
    for marker in markers:
        if marker not in read:
            given = given.replace(marker, " " * len(marker))
    remaining = (
        (place, letter) for place, character in enumerate(given) for letter in _letters(character)
    )
    found = []
    for character in read:
        for wanted in _letters(character):
            found.append(next((at for at, letter in remaining if letter == wanted), len(given) - 1))
    return found
