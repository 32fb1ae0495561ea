"""Lines with Arabic or Hebrew, put in reading order by where their glyphs stand.

The order in which PDFium gives them depends on the program that wrote the file, and is often wrong.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import median

from ngramdb.formats.documents.printed.characters import REMOVED, Characters
from ngramdb.formats.documents.printed.layout import Box

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_PRESENTATION_FORM = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]")
_WORD_GAP = 0.17  # As a share of the type's size.
# A letter for each of Unicode's bidirectional classes that matters here: right to left, left to
# right, digit, separator within a number, plus or minus, and unit. Any other is a space.
_KINDS = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D", "CS": "s", "ES": "p", "ET": "u"}
_RIGHT_TO_LEFT_RUN = re.compile("R(?:[^L]*R)?")
# Signs and units are part of a number among Hebrew letters, but not among Arabic ones.
_UNIT_IN_HEBREW = re.compile("L(?:[^R]*[LD])?|u*D+(?:[sp]D+)*u*|.")
_UNIT_IN_ARABIC = re.compile("L(?:[^R]*[LD])?|D+(?:sD+)*|.")
_ARABIC = re.compile("[\u0600-\u06ff]")
_PERSIAN = re.compile("[پچژکگی]")
_NON_JOINER = "\u200c"
_BRACKETS = {bracket: pair for pair in ("()", "[]", "{}", "«»") for bracket in pair}


@dataclass
class _Glyph:
    text: str
    box: Box
    start: float  # Where it is drawn from. Its strokes may reach further left.

    @property
    def kind(self) -> str:
        return _KINDS.get(unicodedata.bidirectional(self.text[0]), " ")


def in_reading_order(characters: Characters, places: Iterable[int]) -> tuple[str, list[Box]]:
    """The text of the line that has these places, and a box for each of its characters."""
    text = characters.text
    by_origin = defaultdict(list)
    for place in places:
        is_guessed = text[place].isspace() and characters.box(place).height == 0
        if text[place] != REMOVED and not is_guessed:
            by_origin[characters.origin(place)].append(place)
    if not by_origin:
        return "", []
    size = median(characters.size(own[0]) for own in by_origin.values())
    baseline = median(y for _, y in by_origin)
    drawn = [_glyph(characters, own, x) for (x, _), own in by_origin.items()]
    letters = "".join(glyph.text for glyph in drawn)
    is_persian, silent = bool(_PERSIAN.search(letters)), []
    # Where a letter and its marks are spelt out together, only the first glyph has a box.
    if is_persian or any(map(_is_mark, letters)):
        band = Box(0, baseline - 1, 0, baseline + size / 2)
        silent = [box for box in characters.silent_glyphs if box.is_level_with(band)]
    glyphs = _spaced(_with_marks(drawn), size, silent)
    if is_persian:
        _restore_non_joiners(glyphs, silent)
    kinds = "".join(glyph.kind for glyph in glyphs)
    if _is_right_to_left(kinds):
        glyphs = _from_the_right(glyphs)
        # These glyphs' boxes differ in height, though their type is of one size.
        for glyph in glyphs:
            glyph.box = glyph.box._replace(bottom=baseline - 0.25 * size, top=baseline + 0.9 * size)
    else:
        for run in _RIGHT_TO_LEFT_RUN.finditer(kinds):
            glyphs[run.start() : run.end()] = _from_the_right(glyphs[run.start() : run.end()])
    _face_brackets(glyphs)
    boxes = [glyph.box for glyph in glyphs for _ in glyph.text]
    return "".join(glyph.text for glyph in glyphs), boxes


def _glyph(characters: Characters, places: list[int], start: float) -> _Glyph:
    """What is drawn from one point: a letter or a ligature, and perhaps marks."""
    by_box: dict[Box, str] = defaultdict(str)
    for place in places:
        by_box[characters.box(place)] += characters.text[place]
    texts = []
    # Where the file spells a glyph out, PDFium shares its box among the letters, from the right.
    for box in sorted(by_box, key=lambda box: -box.right):
        text = by_box[box]
        # PDFium reverses the letters of a ligature, unless Unicode has one character for it.
        is_in_order = text in _ligatures() and text[::-1] not in _ligatures()
        if RIGHT_TO_LEFT.search(text) and not is_in_order:
            text = text[::-1]
        texts.append(_PRESENTATION_FORM.sub(_plain_letters, text))
    lefts, bottoms, rights, tops = zip(*by_box, strict=True)
    whole = Box(min(lefts), min(bottoms), max(rights), max(tops))
    text = "".join(texts)
    while _is_mark(text[0]) and not all(map(_is_mark, text)):
        text = text[1:] + text[0]
    return _Glyph(text.strip() or " ", whole, start)


def _plain_letters(form: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", form[0]).strip()


@cache
def _ligatures() -> set[str]:
    return {unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB1D, 0xFEFD)}


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) == "Mn"


def _with_marks(glyphs: list[_Glyph]) -> list[_Glyph]:
    """The glyphs from left to right, with each vowel mark joined to the letter that it is on."""
    letters = [glyph for glyph in glyphs if glyph.text[0].isalpha()]
    others = []
    for glyph in glyphs:
        if letters and _is_mark(glyph.text[0]):
            x = glyph.box.centre
            nearest = min(letters, key=lambda each: max(each.box.left - x, x - each.box.right))
            nearest.text += glyph.text
        else:
            others.append(glyph)
    # Stacked letters overlap, so only the points that they are drawn from show their order.
    return sorted(others, key=lambda glyph: glyph.start)


def _spaced(glyphs: list[_Glyph], size: float, silent: list[Box]) -> list[_Glyph]:
    """The glyphs with one space wherever one is drawn, or a gap has no `silent` glyph."""
    spaced: list[_Glyph] = []
    reached, is_parted = float("-inf"), False
    for glyph in glyphs:
        if glyph.text == " ":
            is_parted = True
            continue
        middle = (reached + glyph.start) / 2
        is_filled = any(box.left < middle < box.right for box in silent)
        is_gap = glyph.start - reached > _WORD_GAP * size and not is_filled
        if spaced and (is_parted or is_gap):
            spaced.append(_Glyph(" ", glyph.box, reached))
        spaced.append(glyph)
        reached, is_parted = max(reached, glyph.box.right), False
    return spaced


def _restore_non_joiners(glyphs: list[_Glyph], silent: list[Box]) -> None:
    """PDFium skips a glyph that has no ink. Within a Persian word, that is a non-joiner."""
    blanks = [box.left for box in silent if box.left == box.right]
    for left, right in pairwise(glyphs):
        is_in_word = left.kind == right.kind == "R" and _NON_JOINER not in left.text + right.text
        if is_in_word and any(left.box.centre < blank < right.box.centre for blank in blanks):
            right.text += _NON_JOINER


def _is_right_to_left(kinds: str) -> bool:
    """Whether a line is read from the right: by the letters at its ends, or else by most."""
    letters = re.sub("[^RL]", "", kinds)
    if letters[:1] == letters[-1:] == "R":
        return True
    return letters.count("R") >= letters.count("L")


def _from_the_right(glyphs: list[_Glyph]) -> list[_Glyph]:
    """The glyphs in reverse, except within numbers and stretches of Latin."""
    is_arabic = any(_ARABIC.match(glyph.text) for glyph in glyphs)
    pattern = _UNIT_IN_ARABIC if is_arabic else _UNIT_IN_HEBREW
    units = list(pattern.finditer("".join(glyph.kind for glyph in glyphs)))
    return [glyph for unit in reversed(units) for glyph in glyphs[unit.start() : unit.end()]]


def _face_brackets(glyphs: list[_Glyph]) -> None:
    """Turn each bracket towards the word that it touches. Files differ in which they name."""
    is_word = [False, *(glyph.text[0].isalnum() for glyph in glyphs), False]
    is_space = [True, *(glyph.text == " " for glyph in glyphs), True]
    for place, glyph in enumerate(glyphs, 1):
        if glyph.text in _BRACKETS:
            opening, closing = tuple(_BRACKETS[glyph.text])
            if is_word[place + 1] and not is_word[place - 1]:
                glyph.text = opening
            elif not is_space[place - 1] and not is_word[place + 1]:
                glyph.text = closing
