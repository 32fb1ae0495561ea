"""PDF files. PDFium gives lines and their places, and `typeset` makes paragraphs of them."""

import logging
import math
import re
import threading
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from statistics import mode
from typing import Any, NamedTuple

from ngramdb.errors import InputError
from ngramdb.files.archives import encrypted
from ngramdb.files.reading import File, damaged
from ngramdb.readers.reader import Reader
from ngramdb.readers.typeset import Line, paragraphs
from ngramdb.threads.calls import check

log = logging.getLogger("ngramdb")

_ONE_THREAD = threading.Lock()  # PDFium allows no more, even for different documents.
# PDFium gives a hyphen at a line's end as U+FFFE, and no line break after it.
_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f]")
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_NUMBER_AFTER_WORD = re.compile(r"[0-9](?:(?<=[^\W\d]{3}.)|(?<=\D[.,;:!?”’)].))[0-9]{0,2}\b")


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def turned(self, turns: int) -> "_Box":
        """By so many quarters, clockwise."""
        return (
            _Box(self.bottom, -self.right, self.top, -self.left).turned(turns - 1)
            if turns
            else self
        )


def _paragraphs(file: File) -> Iterator[str]:
    import pypdfium2 as pdfium

    pages: list[list[Line]] = []
    scans = 0
    with file.seekable() as binary, _ONE_THREAD:
        try:
            with closing(pdfium.PdfDocument(binary)) as document:
                for page in document:
                    check()
                    pages.append(list(_lines(page)))
                    pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
                    scans += not pages[-1] and any(True for _ in pictures)
                    page.close()
        except pdfium.PdfiumError as error:
            is_locked = error.err_code in (
                pdfium.raw.FPDF_ERR_PASSWORD,
                pdfium.raw.FPDF_ERR_SECURITY,
            )
            raise encrypted(file) if is_locked else damaged(file, error) from None
    if not any(pages):
        raise InputError(f"{file} has no text. If it is a scan, run it through OCR first.")
    if scans:
        log.warning("%s: %d of its %d pages have only pictures, or scans.", file, scans, len(pages))
    return paragraphs(pages)


def _upright(page: Any) -> tuple[Any, int]:
    """The page's characters, read with the page turned so that most of them stand upright."""
    from pypdfium2.raw import FPDFText_GetCharAngle as angle_of

    page.set_rotation(0)
    characters = page.get_textpage()
    size = characters.count_chars()
    angles = (angle_of(characters, place) for place in range(0, size, size // 15 + 1))
    turns = mode([-round(angle / (math.pi / 2)) % 4 for angle in angles] or [0])
    page.set_rotation(90 * turns)
    return page.get_textpage() if turns else characters, turns


def _lines(page: Any) -> Iterator[Line]:
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex as character_at

    characters, turns = _upright(page)
    text, whole = characters.get_text_range(errors="replace"), _Box(*page.get_bbox()).turned(turns)
    wide = [found.start() for found in _TWO_UNITS.finditer(text)]

    def box(place: int) -> _Box:
        units = place + bisect_left(wide, place)  # PDFium counts in UTF-16.
        return _Box(
            *characters.get_charbox(max(character_at(characters, units), 0), loose=True)
        ).turned(turns)

    def without_mark(number: re.Match[str]) -> str:
        """A small raised number points to a note."""
        own, before = box(number.start()), box(number.start() - 1)
        is_mark = own.height < 0.85 * before.height and own.bottom > before.bottom
        return "\0" * len(number[0]) if is_mark else number[0]

    for found in _LINE.finditer(_NUMBER_AFTER_WORD.sub(without_mark, text)):
        first, last = box(found.start()), box(found.start() + len(found[0].rstrip()) - 1)
        taller = max(first, last, key=lambda each: each.height)
        if line := _CONTROL.sub("", found[0]).replace("\ufffe", "-").strip():
            is_outer = min(taller.bottom - whole.bottom, whole.top - taller.top) < whole.height / 6
            yield Line(line, abs(last.right - first.left), taller.bottom, taller.height, is_outer)


PDF = Reader.of_paragraphs((".pdf",), _paragraphs)
