"""The text that Word shows for the body or the notes of a document, with its changes accepted.

A paragraph (`p`) holds runs (`r`), and a run holds text (`t`). Each begins with its properties,
so whether text is shown is known by the time that it comes.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from ngramdb.formats.documents.markup import GAP, LINE_BREAK, PARAGRAPH_END, Collector, attribute
from ngramdb.formats.documents.symbol_fonts import SYMBOL_FONTS, UNKNOWN_SIGN, sign_at
from ngramdb.formats.documents.word_styles import Format, is_on
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_XML_DEPTH

Attributes = Mapping[str, str]

_CHARACTERS = {"br": LINE_BREAK, "cr": LINE_BREAK, "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# The marks of notes, and pictures that stand in the line.
_GAPS = ("footnoteReference", "endnoteReference", "inline", "imagedata")
# Former formatting, tab stops, the reading above a word, deleted text, and data that is not shown.
_SKIPPED = ("pPrChange", "rPrChange", "tabs", "rt", "delText", "delInstrText", "fldData", "binData")
_DRAWINGS = ("drawing", "pict", "object")
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{1,7})\b(?:.*?\\f\s*"([^"]*)")?')
_NO_STYLE = Format()


class Surroundings(Protocol):
    """What the text needs from the rest of its document."""

    styles: dict[str, Format]
    unread: dict[str, None]  # What could not be read, in order, for a warning.

    def drawing(self, link: str) -> list[str]:
        """Return the paragraphs of the chart or SmartArt that the relationship `link` names."""

    def chunk(self, link: str) -> list[str]:
        """Return the paragraphs of the embedded file that the relationship `link` names."""


@dataclass(slots=True)
class _Field:
    code: list[str] = field(default_factory=list)
    has_result: bool = False  # Whether its code has ended, and what it shows has begun.


@dataclass(slots=True)
class _Paragraph:
    style: Format | None = None
    joint: str | None = None  # If it runs on into the next paragraph, what stands between them.
    open_drawings: int = 0
    open_fields: list[_Field] = field(default_factory=list)
    # The open run's style and its own formatting.
    run_style: Format | None = None
    run_format: Format | None = None


class WordText(Collector):
    """Collects the text of one part of `file`, which lies in these `surroundings`."""

    def __init__(self, file: File, surroundings: Surroundings) -> None:
        super().__init__(file)
        self._surroundings = surroundings
        self._open = ["", ""]  # The open elements' names. Even the root has a parent's parent.
        self._skipped_depth = 0  # The depth of the open element that is left out, or 0.
        self._paragraph = _Paragraph()
        self._outer_paragraphs: list[_Paragraph] = []  # A text box lies within a paragraph.
        self._pieces_shown = 0
        self._shown_before_alternatives: list[int] = []

    def start(self, tag: str, attributes: Attributes) -> None:
        """Open the element `tag`, which has these `attributes`."""
        name = tag.rpartition("}")[2]
        self._open.append(name)
        if len(self._open) > MAX_XML_DEPTH + 2:
            raise self._too_deep(MAX_XML_DEPTH)
        if name in _AT_START and not self._skipped_depth:
            _AT_START[name](self, attributes)

    def end(self, tag: str) -> None:
        """Close the innermost open element, which is `tag`."""
        name = self._open.pop()
        if self._skipped_depth:
            if len(self._open) < self._skipped_depth:
                self._skipped_depth = 0
        elif name in _AT_END:
            _AT_END[name](self)

    def data(self, text: str) -> None:
        """Take a piece of the innermost open element's `text`."""
        if self._skipped_depth:
            return
        name, paragraph = self._open[-1], self._paragraph
        if name == "instrText":
            if paragraph.open_fields:
                paragraph.open_fields[-1].code.append(text)
        # Outside `t`, white space lays out the XML, and a drawing's values give its position.
        elif name == "t" or not (text.isspace() or paragraph.open_drawings):
            if paragraph.run_format or paragraph.run_style or paragraph.style:
                font = self._format().font or ""
                if font.lower() in SYMBOL_FONTS:
                    text = self._known_signs(text.translate(SYMBOL_FONTS[font.lower()]), font)
            self._show(text)

    # What a run shows.

    def _show(self, text: str) -> None:
        paragraph = self._paragraph
        if paragraph.open_fields and not all(f.has_result for f in paragraph.open_fields[:-1]):
            return  # It is the result of a field within another field's code.
        is_formatted = paragraph.run_format or paragraph.run_style or paragraph.style
        if is_formatted and self._format().is_hidden:
            if LINE_BREAK in text or re.search(r"\s", text):
                self._text.append(GAP)
            return
        self._pieces_shown += 1
        self._text.append(text)

    def _format(self) -> Format:
        """Return the open run's format, with what it inherits from its styles."""
        own = self._paragraph.run_format or _NO_STYLE
        run_style = self._paragraph.run_style or _NO_STYLE
        paragraph_style = self._paragraph.style or _NO_STYLE
        is_hidden = own.is_hidden
        if is_hidden is None:  # Two styles that both hide cancel out (ECMA-376, 17.7.3).
            is_hidden = bool(run_style.is_hidden) != bool(paragraph_style.is_hidden)
        return Format(is_hidden, own.font or run_style.font or paragraph_style.font)

    def _known_signs(self, text: str, font: str) -> str:
        """Return `text` with a gap for each unknown sign, and note that `font` had some."""
        if UNKNOWN_SIGN in text:
            self._surroundings.unread[f"symbols in the font {font!r}"] = None
        return text.replace(UNKNOWN_SIGN, GAP)

    def _character(self, attributes: Attributes) -> None:
        self._show(_CHARACTERS[self._open[-1]])

    def _gap(self, attributes: Attributes) -> None:
        self._text.append(GAP)

    def _symbol(self, attributes: Attributes) -> None:
        font = attribute(attributes, "font")
        try:
            sign = sign_at(int(attribute(attributes, "char"), 16), font)
        except ValueError:
            sign = UNKNOWN_SIGN
        self._show(self._known_signs(sign, font))

    def _field_mark(self, attributes: Attributes) -> None:
        """Follow a field, which is a code and then its result. `SYMBOL` stores no result."""
        kind, fields = attribute(attributes, "fldCharType"), self._paragraph.open_fields
        if kind == "begin" and len(fields) < MAX_XML_DEPTH:
            fields.append(_Field())
        elif kind == "separate" and fields:
            fields[-1].has_result = True
        elif kind == "end" and fields:
            symbol = _SYMBOL_FIELD.match("".join(fields[-1].code))
            if symbol and not fields[-1].has_result:
                font = symbol[2] or ""
                self._show(self._known_signs(sign_at(int(symbol[1]), font), font))
            fields.pop()

    # Paragraphs, runs and their properties.

    def _start_paragraph(self, attributes: Attributes) -> None:
        self._outer_paragraphs.append(self._paragraph)
        self._paragraph = _Paragraph()

    def _finish_paragraph(self) -> None:
        if self._paragraph.joint is None:
            self._end_paragraph()
        else:
            self._text.append(self._paragraph.joint)
        self._paragraph = self._outer_paragraphs.pop()

    def _start_table(self, attributes: Attributes) -> None:
        self._end_paragraph()

    def _finish_run(self) -> None:
        self._paragraph.run_style = self._paragraph.run_format = None

    def _style(self, attributes: Attributes) -> None:
        style = self._surroundings.styles.get(attribute(attributes, "val"))
        if self._open[-1] == "pStyle":
            self._paragraph.style = style
        elif self._open[-3] == "r":
            self._paragraph.run_style = style

    def _run_property(self, attributes: Attributes) -> None:
        name, owner = self._open[-1], self._open[-3]  # Between the two stands `rPr`.
        if owner == "r":
            self._paragraph.run_format = self._paragraph.run_format or Format()
            self._paragraph.run_format.set(name, attributes)
        elif owner == "pPr" and name == "vanish" and is_on(attributes):
            self._paragraph.joint = GAP  # The mark that would end the paragraph is hidden.

    def _frame(self, attributes: Attributes) -> None:
        if attribute(attributes, "dropCap") in ("drop", "margin"):
            self._paragraph.joint = ""  # A large initial is stored as a paragraph.

    # What is left out.

    def _skip(self, attributes: Attributes) -> None:
        self._skipped_depth = len(self._open)

    def _skip_owner(self) -> None:
        """Leave out the rest of the element among whose properties the open element stands."""
        self._skipped_depth = len(self._open) - 2

    def _deletion(self, attributes: Attributes) -> None:
        """Accept the deletion of a paragraph's mark, of a row or cell, or of the runs within."""
        if self._open[-3:-1] == ["pPr", "rPr"]:  # The mark that would end the paragraph.
            self._paragraph.joint = GAP
        elif self._open[-3:-1] in (["tr", "trPr"], ["tc", "tcPr"]):
            self._skip_owner()
        else:
            self._skip(attributes)

    def _placeholder(self, attributes: Attributes) -> None:
        """Leave out a content control that shows only a prompt, such as "Click here"."""
        if self._open[-3] == "sdt" and is_on(attributes):
            self._text.append(GAP)
            self._skip_owner()

    def _formula(self, attributes: Attributes) -> None:
        self._text.append(GAP)
        self._skip(attributes)

    def _note(self, attributes: Attributes) -> None:
        if attribute(attributes, "type") not in ("", "normal"):  # Such as "continued overleaf".
            self._skip(attributes)

    def _start_alternatives(self, attributes: Attributes) -> None:
        self._shown_before_alternatives.append(self._pieces_shown)

    def _alternative(self, attributes: Attributes) -> None:
        """Of the forms of one thing for newer and older programs, read the first with any text."""
        before = self._shown_before_alternatives
        if before and self._pieces_shown > before[-1]:
            self._skip(attributes)

    def _finish_alternatives(self) -> None:
        self._shown_before_alternatives.pop()

    # Drawings, and what lies in other parts.

    def _start_drawing(self, attributes: Attributes) -> None:
        if self._format().is_hidden:
            self._skip(attributes)
        else:
            self._paragraph.open_drawings += 1

    def _finish_drawing(self) -> None:
        self._paragraph.open_drawings -= 1

    def _start_text_box(self, attributes: Attributes) -> None:
        self._begin_note()

    def _chart_or_smart_art(self, attributes: Attributes) -> None:
        link = attribute(attributes, "id") or attribute(attributes, "dm")
        self._begin_note()
        for paragraph in self._surroundings.drawing(link):
            self._show(paragraph.replace("\n", LINE_BREAK) + PARAGRAPH_END)
        self._end_note()

    def _chunk(self, attributes: Attributes) -> None:
        self._end_paragraph()
        for paragraph in self._surroundings.chunk(attribute(attributes, "id")):
            self._show(paragraph.replace("\n", LINE_BREAK) + PARAGRAPH_END)

    def _embedded_object(self, attributes: Attributes) -> None:
        self._text.append(GAP)
        program = attribute(attributes, "ProgID")
        if not program.startswith("Equation"):
            self._surroundings.unread[f"an embedded object of the kind {program!r}"] = None

    def _subdocument(self, attributes: Attributes) -> None:
        self._surroundings.unread["a subdocument, which is a file of its own"] = None


# What is done as each element starts and ends. The text within any other element is simply kept.
_AT_START: dict[str, Callable[[WordText, Attributes], None]] = {
    **dict.fromkeys(_CHARACTERS, WordText._character),
    **dict.fromkeys(_GAPS, WordText._gap),
    **dict.fromkeys(_SKIPPED, WordText._skip),
    **dict.fromkeys(_DRAWINGS, WordText._start_drawing),
    **dict.fromkeys(("sym", "symEx"), WordText._symbol),
    **dict.fromkeys(("pStyle", "rStyle"), WordText._style),
    **dict.fromkeys(("vanish", "rFonts"), WordText._run_property),
    **dict.fromkeys(("del", "moveFrom", "cellDel"), WordText._deletion),
    **dict.fromkeys(("footnote", "endnote"), WordText._note),
    **dict.fromkeys(("Choice", "Fallback"), WordText._alternative),
    **dict.fromkeys(("chart", "relIds"), WordText._chart_or_smart_art),
    "AlternateContent": WordText._start_alternatives,
    "altChunk": WordText._chunk,
    "fldChar": WordText._field_mark,
    "framePr": WordText._frame,
    "OLEObject": WordText._embedded_object,
    "oMath": WordText._formula,
    "p": WordText._start_paragraph,
    "showingPlcHdr": WordText._placeholder,
    "subDoc": WordText._subdocument,
    "tbl": WordText._start_table,
    "txbxContent": WordText._start_text_box,
}
_AT_END: dict[str, Callable[[WordText], None]] = {
    **dict.fromkeys(_DRAWINGS, WordText._finish_drawing),
    # Even a paragraph whose mark is deleted ends with its cell or its note.
    **dict.fromkeys(("tc", "footnote", "endnote"), WordText._end_paragraph),
    "AlternateContent": WordText._finish_alternatives,
    "p": WordText._finish_paragraph,
    "r": WordText._finish_run,
    "txbxContent": WordText._end_note,
}
