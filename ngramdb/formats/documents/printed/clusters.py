"""Mend the syllables that are drawn as several glyphs, as in Hindi, Tamil and Thai.

PDFium measures such a syllable by one glyph, so it may add a space after it, or give it twice.
"""

import re

from ngramdb.formats.documents.printed.characters import REMOVED, Characters

# Combining accents, and the scripts of South and South-East Asia.
_CLUSTERED = "[\u0300-\u036f\u0900-\u109f\u1780-\u17ff]"
_CHARACTER = re.compile(_CLUSTERED)
_SPACE_AFTER = re.compile(f"({_CLUSTERED})[ \0]* (?=[^\\s\0])")
_WORD_GAP = 0.14  # As a share of the type's size.


def mend_clusters(characters: Characters) -> None:
    """Remove the repeated syllables and the false spaces from the page's text."""
    if not _CHARACTER.search(characters.text):
        return
    characters.replace(dict.fromkeys(_repeats(characters), REMOVED))
    false_spaces = []
    for found in _SPACE_AFTER.finditer(characters.text):
        between = range(found.end(1), found.end())
        spaces = [place for place in between if found.string[place] == " "]
        if all(map(characters.is_guessed, spaces)) and _touch(
            characters, found.start(), found.end()
        ):
            false_spaces += spaces
    characters.replace(dict.fromkeys(false_spaces, REMOVED))


def _repeats(characters: Characters) -> list[int]:
    """The places at which a span that the file spells out is given again, for a later glyph."""
    first_drawings: dict[int, int | None] = {}
    repeats = []
    for found in _CHARACTER.finditer(characters.text):
        if spelling := characters.spelling(found.start()):
            drawing = characters.drawing(found.start())
            if first_drawings.setdefault(spelling, drawing) != drawing:
                repeats.append(found.start())
    return repeats


def _touch(characters: Characters, last: int, following: int) -> bool:
    """Whether no gap parts the syllable that ends at `last` from the character at `following`."""
    own, after = characters.box(last), characters.box(following)
    start, end = characters.origin(last)[0], characters.origin(following)[0]
    if not own.is_level_with(after):
        return False
    reached = own.right
    letter = characters.box(max(last - 1, 0))  # An accent may end before its letter does.
    if letter.is_level_with(after) and letter.left < end:
        reached = max(reached, letter.right)
    size = characters.size(following)
    if end < start - size:
        return False
    if end - reached < _WORD_GAP * size:
        return True
    for glyph in characters.silent_glyphs:
        if start < glyph.right and glyph.left < end and glyph.height and glyph.is_level_with(after):
            reached = max(reached, glyph.right)
    return end - reached < _WORD_GAP * size
