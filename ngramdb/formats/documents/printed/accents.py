"""Put back on their letters the accents that are drawn apart from them, as TeX draws them."""

import re
from collections.abc import Callable
from functools import cache

from ngramdb.formats.documents.printed.characters import REMOVED, Characters
from ngramdb.formats.documents.printed.layout import Box

_COMBINING = {
    "`": "\u0300", "ˋ": "\u0300", "´": "\u0301", "ˊ": "\u0301", "^": "\u0302", "ˆ": "\u0302",
    "~": "\u0303", "˜": "\u0303", "¯": "\u0304", "ˉ": "\u0304", "˘": "\u0306", "˙": "\u0307",
    "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327", "˛": "\u0328",
}  # fmt: skip
_ACCENT = re.compile(f"[{re.escape(''.join(_COMBINING))}\u0300-\u036f]")
_DOTTED = {"ı": "i", "ȷ": "j"}
_NEAR = 3  # In characters: a line break may come between an accent and its letter.
_LONGEST_LINE = 120


def join_accents(characters: Characters) -> dict[int, str]:
    """Remove such accents from the text. Give the accented letters, by their places."""
    text, box = characters.text, cache(characters.box)
    accented: dict[int, str] = {}
    removed: dict[int, str] = {}
    for found in _ACCENT.finditer(text):
        place, accent = found.start(), found[0]
        letter = _letter_under(characters, place, box)
        if letter is None:
            continue
        so_far = accented.get(letter, _DOTTED.get(text[letter], text[letter]))
        accented[letter] = so_far + _COMBINING.get(accent, accent)
        removed |= dict.fromkeys(_with_false_spaces(text, place, box), REMOVED)
    characters.replace(removed)
    return accented


def _letter_under(characters: Characters, place: int, box: Callable[[int], Box]) -> int | None:
    """The place of the letter that the accent is drawn on, if the accent must be moved to it."""
    text, ink = characters.text, characters.ink(place)
    before = text[max(place - 1, 0) : place]
    if text[place] not in _COMBINING and before.strip():
        previous = box(place - 1)
        if _ACCENT.match(before) or (ink.left <= previous.right and previous.left <= ink.right):
            return None  # A combining accent that follows its letter is right as it is.
    # PDFium gives a raised accent, such as a capital's, after the words that follow the letter.
    is_adrift = not before.strip() or not text[place + 1 : place + 2].strip()
    reach = _LONGEST_LINE if is_adrift else _NEAR
    others = range(max(place - reach, 0), min(place + _NEAR + 1, len(text)))
    for other in sorted(others, key=lambda other: abs(other - place)):
        if text[other].isalpha() and text[other] not in _COMBINING:
            letter = box(other)
            is_close = letter.bottom - letter.height / 4 < ink.top < letter.top + letter.height / 3
            if letter.left < ink.centre < letter.right and is_close:
                return other
    return None


def _with_false_spaces(text: str, place: int, box: Callable[[int], Box]) -> list[int]:
    """The accent's place, and those of the spaces and line breaks that PDFium adds for it."""
    first, last = place - 1, place + 1
    while first >= 0 and text[first].isspace():
        first -= 1
    while last < len(text) and text[last].isspace():
        last += 1
    if first < 0 or last == len(text):
        return [place]
    before, after, between = box(first), box(last), range(first + 1, last)
    if not before.is_level_with(after) or after.left < before.left:
        return [place]
    if after.left - before.right < 0.12 * after.height:
        return list(between)
    spaces = [each for each in between if text[each] == " "]
    return [each for each in between if each != spaces[0]] if spaces else [place]
