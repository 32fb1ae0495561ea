"""Glyphs for which a PDF names no character. PDFium gives their codes as if they were text."""

import re
from collections import defaultdict

from ngramdb.formats.documents.printed.characters import Characters, sample

_NO_CHARACTER = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ufffd]")
_SMALL_LETTER = re.compile("[a-z ]")


def blank_unmapped(characters: Characters) -> int:
    """Put spaces for the glyphs that cannot be read, and count all that have no mapping."""
    text = characters.text
    unreadable = {found.start() for found in _NO_CHARACTER.finditer(text)}
    by_font = defaultdict(list)
    # To ask about every character of every page would double the time that a PDF takes.
    if unreadable or characters.left_out or any(map(characters.is_unmapped, sample(len(text)))):
        for place in filter(characters.is_unmapped, range(len(text))):
            by_font[characters.font(place)].append(place)
    unmapped = unreadable.union(*by_font.values())
    for places in by_font.values():
        # Old fonts, such as TeX's bitmaps, have no mapping because their codes are ASCII.
        small_letters = sum(bool(_SMALL_LETTER.match(text[place])) for place in places)
        if small_letters < len(places) / 2:
            unreadable.update(places)
    characters.replace(dict.fromkeys(unreadable, " "))
    return len(unmapped)
