"""A page's characters and their places, as PDFium finds them."""

import ctypes
import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from statistics import mode
from typing import Any

from pypdfium2 import raw

from ngramdb.formats.documents.printed.layout import Box

# Stands for a character that has been taken out, so that the others keep their places.
REMOVED = "\0"

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_SAMPLES = 15


class Characters:
    """The text of a pypdfium2 page, turned so that most of it stands upright.

    A place is an index into `text`, which later stages mend without changing its length.
    """

    def __init__(self, page: Any) -> None:
        self._page = page
        page.set_rotation(0)
        self._found = page.get_textpage()
        size = self._found.count_chars()
        angles = [raw.FPDFText_GetCharAngle(self._found, index) for index in sample(size)]
        self._turns = mode([-round(angle / (math.pi / 2)) % 4 for angle in angles] or [0])
        if self._turns:
            page.set_rotation(90 * self._turns)
            self._found = page.get_textpage()
        self._handle = self._found.raw
        self.page_box = Box(*page.get_bbox()).turned(self._turns)
        self.text: str = self._found.get_text_range(errors="replace")
        self._wide = [found.start() for found in _TWO_UNITS.finditer(self.text)]
        # PDFium leaves some control characters out of the text, but counts them.
        self.left_out: int = self._found.count_chars() - len(self.text) - len(self._wide)
        self._rectangle = raw.FS_RECTF()

    def replace(self, changes: dict[int, str]) -> None:
        """Put one character for another at each of these places."""
        if changes:
            text = list(self.text)
            for place, character in changes.items():
                text[place] = character
            self.text = "".join(text)

    def box(self, place: int) -> Box:
        """The room that the character's font gives it."""
        found = self._rectangle
        raw.FPDFText_GetLooseCharBox(self._handle, self._index(place), found)
        box = Box(found.left, found.bottom, found.right, found.top)
        return box.turned(self._turns) if self._turns else box

    def ink(self, place: int) -> Box:
        """The room that the character's strokes take."""
        return Box(*self._found.get_charbox(self._index(place))).turned(self._turns)

    def origin(self, place: int) -> tuple[float, float]:
        """The point on the baseline from which the character's glyph is drawn."""
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, self._index(place), x, y)
        point = Box(x.value, y.value, x.value, y.value).turned(self._turns)
        return point.left, point.bottom

    def size(self, place: int) -> float:
        """The size of the character's type, as it is printed."""
        index, matrix = self._index(place), raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        unscaled: float = raw.FPDFText_GetFontSize(self._handle, index)
        return abs(unscaled) * math.hypot(matrix.c, matrix.d)

    def font(self, place: int) -> bytes:
        """The name of the character's font."""
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, self._index(place), name, len(name), None)
        return name.value

    def is_unmapped(self, place: int) -> bool:
        """Whether the character is only a glyph's code, for which the font names no character."""
        return bool(raw.FPDFText_HasUnicodeMapError(self._handle, self._index(place)) == 1)

    def is_diagonal(self, place: int) -> bool:
        """Whether the character's baseline is far from both level and upright."""
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, self._index(place), matrix)
        return 15 < math.degrees(math.atan2(matrix.b, matrix.a)) % 90 < 75

    def is_guessed(self, place: int) -> bool:
        """Whether the character is a space or a line break that PDFium has added."""
        return bool(raw.FPDFText_IsGenerated(self._handle, self._index(place)) == 1)

    def drawing(self, place: int) -> int | None:
        """A number for the run of glyphs that gives the character."""
        return _address(raw.FPDFText_GetTextObject(self._handle, self._index(place)))

    def spelling(self, place: int) -> int | None:
        """A number for the span that the character is from, if the file spells that span out."""
        drawing = raw.FPDFText_GetTextObject(self._handle, self._index(place))
        for number in range(raw.FPDFPageObj_CountMarks(drawing)):
            span = raw.FPDFPageObj_GetMark(drawing, number)
            if raw.FPDFPageObjMark_GetParamValueType(span, b"ActualText"):
                return _address(span)
        return None

    @cached_property
    def silent_glyphs(self) -> list[Box]:
        """Where glyphs give no character, as when the file spells out several of them as one."""
        indexes = range(self._found.count_chars())
        heard = {_address(raw.FPDFText_GetTextObject(self._handle, index)) for index in indexes}
        drawn = self._page.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=1)
        silent = [each for each in drawn if _address(each.raw) not in heard]
        return [Box(*each.get_bounds()).turned(self._turns) for each in silent]

    def _index(self, place: int) -> int:
        index = place + bisect_left(self._wide, place)  # PDFium counts in UTF-16.
        if self.left_out:
            return max(int(raw.FPDFText_GetCharIndexFromTextIndex(self._handle, index)), 0)
        return index


def _address(pointer: Any) -> int | None:
    return ctypes.cast(pointer, ctypes.c_void_p).value


def sample(size: int) -> Sequence[int]:
    """A few numbers that are spread evenly below `size`."""
    return range(0, size, size // _SAMPLES + 1)
