"""OpenDocument text: the body with its changes accepted, and each note after its paragraph."""

import logging
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping

from ngramdb.files.archives import encrypted, open_zip
from ngramdb.files.reading import File
from ngramdb.readers.markup import (
    LINE_BREAK,
    PARAGRAPH_END,
    Role,
    attribute,
    roles,
    xml_paragraphs,
)
from ngramdb.readers.packages import elements, part
from ngramdb.readers.reader import Reader

log = logging.getLogger("ngramdb")

_MANIFEST, _STYLES = "META-INF/manifest.xml", "styles.xml"
_HIDES_TEXT = re.compile(rb"display=.none")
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

    Styles come before the text that uses them, so those that hide text are noted in passing.
    """

    def __init__(self, file: File, archive: zipfile.ZipFile) -> None:
        self._file, self._archive = file, archive
        self._remaining_parts = set(archive.namelist())  # An object is read only once.
        # A style is known by its family and its name.
        self._style = ("", "")  # The one that is being defined.
        self._parents: dict[tuple[str, str], tuple[str, str]] = {}
        self._hides: dict[tuple[str, str], bool] = {}  # For the styles that say so themselves.
        self.foreign_objects = 0

    def paragraphs(self) -> Iterator[str]:
        """Yield the paragraphs that the document shows."""
        if _STYLES in self._remaining_parts:
            with part(self._file, self._archive, _STYLES) as binary:
                # The styles are often far longer than the text, and seldom hide any.
                if _HIDES_TEXT.search(binary.read()):
                    binary.seek(0)
                    list(xml_paragraphs(self._file, binary, self._role_among_styles))
        with part(self._file, self._archive, "content.xml") as binary:
            for paragraph in xml_paragraphs(self._file, binary, self._role):
                if _HIDDEN_PARAGRAPH not in paragraph:
                    yield paragraph

    def _role_among_styles(self, name: str, parent: str, attributes: Mapping[str, str]) -> Role:
        if name == "automatic-styles":  # Those of page heads, whose names the body may use too.
            return Role.SKIPPED
        self._note_style(name, parent, attributes)
        return Role.INLINE

    def _role(self, name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
        if parent in ("automatic-styles", "style"):
            self._note_style(name, parent, attributes)
            return Role.INLINE if name == "style" else Role.SKIPPED
        if name == "title" and parent in _SHAPES:  # A shape's label, which is not shown.
            return Role.SKIPPED
        if name in ("object", "object-ole"):
            return self._object_text(name, attribute(attributes, "href"))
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
        elif parent == "style" and name == "text-properties" and attribute(attributes, "display"):
            self._hides[self._style] = attribute(attributes, "display") == "none"

    def _is_hidden(self, name: str, attributes: Mapping[str, str]) -> bool:
        if name not in _STYLE_FAMILIES:  # A section or a field says so itself.
            is_never_shown = attribute(attributes, "display") == "none"
            return is_never_shown or attribute(attributes, "is-hidden") == "true"
        if not self._hides:
            return False
        style = _STYLE_FAMILIES[name], attribute(attributes, "style-name")
        for _ in range(_MOST_ANCESTORS):
            if style in self._hides or style not in self._parents:
                break
            style = self._parents[style]
        return self._hides.get(style, False)

    def _object_text(self, element: str, folder: str) -> str:
        """Return the words of an embedded chart or table, which is a document in a `folder`."""
        if element == "object-ole":
            self.foreign_objects += 1
        name = posixpath.normpath(f"{folder}/content.xml")
        if name == "content.xml" or name not in self._remaining_parts:
            return ""
        self._remaining_parts.remove(name)
        with part(self._file, self._archive, name) as binary:
            paragraphs = xml_paragraphs(self._file, binary, _role_in_object)
            return PARAGRAPH_END.join(paragraphs).replace("\n", LINE_BREAK)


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
    if document.foreign_objects:
        log.warning("%s: left out what could not be read: objects of other programs.", file)


OPEN_DOCUMENT = Reader.of_paragraphs((".odt",), _paragraphs)
