"""Read one page of a PDF as lines."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from statistics import median_low
from typing import Any

from pypdfium2 import raw

from ngramdb.formats.documents.printed.accents import join_accents
from ngramdb.formats.documents.printed.characters import REMOVED, Characters, sample
from ngramdb.formats.documents.printed.clusters import mend_clusters
from ngramdb.formats.documents.printed.layout import Box, EndNumber, Line, Page
from ngramdb.formats.documents.printed.note_marks import remove_note_marks
from ngramdb.formats.documents.printed.radicals import without_radicals
from ngramdb.formats.documents.printed.right_to_left import RIGHT_TO_LEFT, in_reading_order
from ngramdb.formats.documents.printed.unmapped import blank_unmapped

# PDFium gives a hyphen at a line's end as U+FFFE, and no line break after it.
_LINE = re.compile(r"[^\s\0\ufffe](?:[^\r\n\ufffe]*[^\s\0\ufffe])?(?:[ \0]*\ufffe)?")
_FIRST_NUMBER = re.compile(r"(\d{1,5})(?:\s+|$)")
_LAST_NUMBER = re.compile(r"(?<=\S)\s+(\d{1,5})$")
_LEAST_WATERMARK_HEIGHT = 24


def read_page(page: Any) -> Page:
    """The lines of a pypdfium2 page, and what could not be read of it."""
    characters = Characters(page)
    unmapped = blank_unmapped(characters)
    lines = list(_lines(characters))
    is_picture = not lines and not unmapped and raw.FPDFPage_CountObjects(page) > 0
    return Page(lines, is_picture, unmapped)


def _lines(characters: Characters) -> Iterator[Line]:
    """Mend the page's characters, and cut them into lines."""
    characters.text = without_radicals(characters.text)
    accented = join_accents(characters)
    mend_clusters(characters)
    remove_note_marks(characters)
    text = characters.text
    spans = [range(*found.span()) for found in _LINE.finditer(text)]
    has_right_to_left = bool(RIGHT_TO_LEFT.search(text))
    if has_right_to_left:
        spans = _rejoined(characters, spans)
    as_found = _Stretch(text, characters.box, accented, characters.page_box)
    for span in spans:
        if has_right_to_left and RIGHT_TO_LEFT.search(text, span.start, span.stop):
            ordered, boxes = in_reading_order(characters, span)
            if ordered:
                yield _Stretch(ordered, boxes.__getitem__, {}, characters.page_box).whole()
        else:
            line = as_found.whole(span)
            if line.height > _LEAST_WATERMARK_HEIGHT:
                for part, is_diagonal in _by_slant(characters, span):
                    yield as_found.whole(part)._replace(is_diagonal=is_diagonal)
            else:
                yield line


def _by_slant(characters: Characters, span: range) -> Iterator[tuple[range, bool]]:
    """A line's parts, and whether each is diagonal. PDFium may add a watermark to a line."""
    text = characters.text
    printed = (place for place in span if text[place].strip() and text[place] != REMOVED)
    for is_diagonal, group in groupby(printed, characters.is_diagonal):
        places = list(group)
        yield range(places[0], places[-1] + 1), is_diagonal


def _rejoined(characters: Characters, spans: list[range]) -> list[range]:
    """PDFium breaks a line of Arabic or Hebrew at raised vowel marks. Join its pieces again."""
    joined: list[range] = []
    for span in spans:
        if joined and RIGHT_TO_LEFT.search(characters.text, joined[-1].start, span.stop):
            before = joined[-1]
            rise = abs(_baseline(characters, before) - _baseline(characters, span))
            if rise < 0.6 * characters.size(span.start):
                joined[-1] = range(before.start, span.stop)
                continue
        joined.append(span)
    return joined


def _baseline(characters: Characters, span: range) -> float:
    return median_low(characters.origin(span[place])[1] for place in sample(len(span)))


@dataclass
class _Stretch:
    """Text that lines are cut from, with the box and any accented letter at each place in it."""

    text: str
    box: Callable[[int], Box]
    accented: dict[int, str]
    page_box: Box

    def whole(self, span: range | None = None) -> Line:
        """The line at these places, by default all, with the numbers that stand at its ends."""
        span = span or range(len(self.text))
        line, numbers = self._line(span), []
        if first := _FIRST_NUMBER.match(self.text, span.start, span.stop):
            numbers.append(self._number(first, range(first.end(), span.stop)))
        if line.text[-1].isdecimal():
            nearby = max(span.start + 1, span.stop - 10)
            if last := _LAST_NUMBER.search(self.text, nearby, span.stop):
                numbers.append(self._number(last, range(span.start, last.start())))
        if numbers:
            return line._replace(numbers=tuple(filter(None, numbers)))
        return line

    def _number(self, digits: re.Match[str], others: range) -> EndNumber | None:
        """The number, if it is further from the rest of its line than a word would be."""
        box = self.box(digits.start(1))._replace(right=self.box(digits.end(1) - 1).right)
        if not others:
            return EndNumber(int(digits[1]), box, None)
        rest = self._line(others)
        gap = max(rest.left - box.right, box.left - rest.right)
        if rest.text and gap > 0.35 * box.height:
            return EndNumber(int(digits[1]), box, rest)
        return None

    def _line(self, span: range) -> Line:
        text = self.text[span.start : span.stop]
        if self.accented:
            text = "".join(self.accented.get(place, self.text[place]) for place in span)
        first, last, page = self.box(span[0]), self.box(span[-1]), self.page_box
        taller = first if first.height >= last.height else last
        margin = page.height / 6
        is_outer = taller.bottom < page.bottom + margin or taller.top > page.top - margin
        text = text.replace(REMOVED, "").replace("\ufffe", "-").strip()
        left, right = (
            (first.left, last.right) if first.left <= last.left else (last.left, first.right)
        )
        return Line(text, left, right, taller.bottom, taller.height, is_outer)
