"""OpenDocument text: the body with its changes accepted, and each note after its paragraph."""

import logging
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from functools import partial

from ngramdb.formats.documents.markup import (
    GAP,
    LINE_BREAK,
    PARAGRAPH_END,
    Role,
    Walker,
    attribute,
    collected,
    roles,
    xml_paragraphs,
)
from ngramdb.formats.documents.packages import elements, part
from ngramdb.formats.documents.symbol_fonts import SYMBOL_FONTS, UNKNOWN_SIGN
from ngramdb.formats.reader import Reader
from ngramdb.runtime.files.archives import encrypted, open_zip
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_XML_DEPTH

log = logging.getLogger("ngramdb")

_MANIFEST, _STYLES = "META-INF/manifest.xml", "styles.xml"
_HIDES_TEXT = re.compile(rb"display=.none")
_SYMBOL_FONT = re.compile(rb'font-name="(?:Symbol|W[a-z]+dings|Zapf)')
_HIDDEN_PARAGRAPH = "\x04"  # Marks a paragraph that a field within it hides. XML forbids it.
_MOST_ANCESTORS = 32  # Styles may be based on each other in a circle.

_SHAPES = roles(
    (
        Role.NOTE,
        """caption circle connector control custom-shape ellipse frame g line measure
        page-thumbnail path polygon polyline rect regular-polygon scene""",
    )
)
_ROLES = _SHAPES | roles(
    (Role.PARAGRAPH, "h p"),
    (Role.NOTE, "note"),
    (
        Role.SKIPPED,
        """annotation binary-data covered-table-cell desc forms index-entry-span
        index-title-template master-styles note-citation number ruby-text scripts
        tracked-changes""",
    ),
    (Role.OMITTED, "math placeholder script"),
    (LINE_BREAK, "line-break"),
    (" ", "s tab"),
)
_STYLE_FAMILIES = {"h": "paragraph", "p": "paragraph", "span": "text"}


class _Document:
    """Gives roles to the elements of `file`, which is open as `archive`.

    Styles come before the text that uses them, so their effects are noted in passing.
    """

    def __init__(self, file: File, archive: zipfile.ZipFile) -> None:
        self._file, self._archive = file, archive
        self._remaining_parts = set(archive.namelist())  # An object is read only once.
        # A style is known by its family and its name.
        self._style = ("", "")  # The one that is being defined.
        self._parents: dict[tuple[str, str], tuple[str, str]] = {}
        self._hides: dict[tuple[str, str], bool] = {}  # For the styles that say so themselves.
        self._fonts: dict[tuple[str, str], str] = {}  # Likewise.
        self._font_families: dict[str, str] = {}  # By the document's own name for each font.
        self._has_symbol_styles = False
        self._walker = Walker(file, self._role, MAX_XML_DEPTH)
        self.unread: dict[str, None] = {}  # What could not be read, in order, for a warning.

    def paragraphs(self) -> Iterator[str]:
        """Yield the paragraphs that the document shows."""
        if _STYLES in self._remaining_parts:
            with part(self._file, self._archive, _STYLES) as binary:
                # The styles are often far longer than the text, and seldom change it.
                styles = binary.read()
                if _HIDES_TEXT.search(styles) or _has_symbol_style(styles):
                    binary.seek(0)
                    list(xml_paragraphs(self._file, binary, self._role_among_styles))
        with part(self._file, self._archive, "content.xml") as binary:
            for paragraph in collected(self._file, binary, self._walker):
                if _HIDDEN_PARAGRAPH not in paragraph:
                    yield paragraph

    def _role_among_styles(self, name: str, parent: str, attributes: Mapping[str, str]) -> Role:
        if name == "automatic-styles":  # Those of page heads, whose names the body may use too.
            return Role.SKIPPED
        self._note_style(name, parent, attributes)
        return Role.INLINE

    def _role(self, name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
        if parent in ("automatic-styles", "font-face-decls", "style"):
            self._note_style(name, parent, attributes)
            return Role.INLINE if name == "style" else Role.SKIPPED
        if name == "title" and parent in _SHAPES:  # A shape's label, which is not shown.
            return Role.SKIPPED
        if name in ("object", "object-ole"):
            return self._object_text(name, attribute(attributes, "href"))
        if self._has_symbol_styles and name in _STYLE_FAMILIES:
            self._apply_font(name, attributes)
        if not attributes:
            return _ROLES.get(name, Role.INLINE)
        if self._is_hidden(name, attributes):
            return _HIDDEN_PARAGRAPH if name == "hidden-paragraph" else Role.DELETED
        if name in _SHAPES and attribute(attributes, "anchor-type") not in ("", "as-char"):
            return Role.FLOATING
        return _ROLES.get(name, Role.INLINE)

    def _note_style(self, name: str, parent: str, attributes: Mapping[str, str]) -> None:
        if name == "style":
            family = attribute(attributes, "family")
            self._style = family, attribute(attributes, "name")
            self._parents[self._style] = family, attribute(attributes, "parent-style-name")
        elif name == "font-face":
            self._font_families[attribute(attributes, "name")] = attribute(
                attributes, "font-family"
            )
        elif parent == "style" and name == "text-properties":
            if display := attribute(attributes, "display"):
                self._hides[self._style] = display == "none"
            if font := attribute(attributes, "font-name") or attribute(attributes, "font-family"):
                font = (self._font_families.get(font) or font).strip("'\"")
                self._fonts[self._style] = font
                if font.lower() in SYMBOL_FONTS:
                    self._has_symbol_styles = True

    def _apply_font(self, name: str, attributes: Mapping[str, str]) -> None:
        font = self._fonts.get(self._deciding_style(name, attributes, self._fonts), "")
        if font or name != "span":  # A span that names no font has that of the text around it.
            self._walker.rewrite(partial(self._shown_in, font))

    def _shown_in(self, font: str, text: str) -> str:
        """Return what `font` shows for `text`, with a gap for each unknown sign."""
        if font.lower() not in SYMBOL_FONTS:
            return text
        text = text.translate(SYMBOL_FONTS[font.lower()])
        if UNKNOWN_SIGN in text:
            self.unread[f"symbols in the font {font!r}"] = None
        return text.replace(UNKNOWN_SIGN, GAP)

    def _is_hidden(self, name: str, attributes: Mapping[str, str]) -> bool:
        if name not in _STYLE_FAMILIES:  # A section or a field says so itself.
            is_never_shown = attribute(attributes, "display") == "none"
            return is_never_shown or attribute(attributes, "is-hidden") == "true"
        if not self._hides:
            return False
        return self._hides.get(self._deciding_style(name, attributes, self._hides), False)

    def _deciding_style(
        self, name: str, attributes: Mapping[str, str], settings: Mapping[tuple[str, str], object]
    ) -> tuple[str, str]:
        """Return an element's style or, if `settings` lacks it, the nearest that it is based on."""
        style = _STYLE_FAMILIES[name], attribute(attributes, "style-name")
        for _ in range(_MOST_ANCESTORS):
            if style in settings or style not in self._parents:
                break
            style = self._parents[style]
        return style

    def _object_text(self, element: str, folder: str) -> str:
        """Return the words of an embedded chart or table, which is a document in a `folder`."""
        if element == "object-ole":
            self.unread["objects of other programs"] = None
        name = posixpath.normpath(f"{folder}/content.xml")
        if name == "content.xml" or name not in self._remaining_parts:
            return ""
        self._remaining_parts.remove(name)
        with part(self._file, self._archive, name) as binary:
            paragraphs = xml_paragraphs(self._file, binary, _role_in_object)
            return PARAGRAPH_END.join(paragraphs).replace("\n", LINE_BREAK)


def _has_symbol_style(styles: bytes) -> bool:
    """Whether `styles` may set text in a symbol font. Most use one only for lists' bullets."""
    if not _SYMBOL_FONT.search(styles):
        return False
    for style in styles.split(b"<style:style "):
        is_for_bullets = style.startswith((b'style:name="WW', b'style:name="ListLabel'))
        if not is_for_bullets and _SYMBOL_FONT.search(style.partition(b"</style:style>")[0]):
            return True
    return False


def _role_in_object(name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
    is_number = attribute(attributes, "value-type") not in ("", "string")
    if is_number or name == "automatic-styles":
        return Role.SKIPPED
    return _ROLES.get(name, Role.INLINE)


def _paragraphs(file: File) -> Iterator[str]:
    with open_zip(file) as archive:
        listed = elements(file, archive, _MANIFEST) if _MANIFEST in archive.namelist() else []
        if any(name == "encryption-data" for name, _ in listed):
            raise encrypted(file)
        document = _Document(file, archive)
        yield from document.paragraphs()
    if document.unread:
        log.warning("%s: left out what could not be read: %s.", file, "; ".join(document.unread))


READER = Reader.of_paragraphs(_paragraphs)
