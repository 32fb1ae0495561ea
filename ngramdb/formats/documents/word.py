"""Word documents: the body with its changes accepted, and then the footnotes and endnotes."""

import logging
import posixpath
import zipfile
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import unquote

from ngramdb.errors import InputError
from ngramdb.formats.documents.markup import LINE_BREAK, Role, collected, roles, xml_paragraphs
from ngramdb.formats.documents.packages import elements, part
from ngramdb.formats.documents.word_chunks import chunk_paragraphs, embedded_file
from ngramdb.formats.documents.word_styles import read_styles
from ngramdb.formats.documents.word_text import WordText
from ngramdb.formats.reader import Reader
from ngramdb.runtime.files.archives import open_zip
from ngramdb.runtime.files.reading import File, damaged
from ngramdb.runtime.limits import MAX_ARCHIVE_DEPTH

log = logging.getLogger("ngramdb")

_MOST_NAMED = 10  # So many unread things are named in a document's warning.
_DRAWING_ROLES = roles(
    (Role.PARAGRAPH, "p pt v"),
    # A chart's numbers, its references to a workbook, and its settings.
    (Role.OMITTED, "extLst f fld formatCode numDim numLit numRef oMath pivotSource printSettings"),
    (Role.OMITTED, "binary separator"),
    (LINE_BREAK, "br"),
)


def _drawing_role(name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
    return _DRAWING_ROLES.get(name, Role.INLINE)


class _Document:
    """The parts of `file`, which is open as `archive`. It is the `Surroundings` of its text."""

    def __init__(self, file: File, archive: zipfile.ZipFile) -> None:
        self._file, self._archive = file, archive
        self._types_by_name: dict[str, str] = {}
        self._types_by_suffix: dict[str, str] = {}
        for _, entry in elements(file, archive, "[Content_Types].xml"):
            content_type = entry.get("ContentType", "")
            if "PartName" in entry:
                self._types_by_name[entry["PartName"].lstrip("/")] = content_type
            elif "Extension" in entry:
                self._types_by_suffix[entry["Extension"].lower()] = content_type

        self._part = ""  # The name of the part that is being read.
        self._links: dict[str, str] | None = None  # That part's relationships, once needed.
        self._linked_paragraphs: dict[str, list[str]] = {}  # By the linked part's name.
        self._linked_characters = 0

        self.unread: dict[str, None] = {}
        styles = [name for name in self._parts("styles+xml") if name in archive.namelist()]
        self.styles = read_styles(file, archive, styles[0]) if styles else {}

    def paragraphs(self) -> Iterator[str]:
        """Yield the paragraphs of the body, the footnotes and the endnotes."""
        bodies = self._parts("main+xml") or ["word/document.xml"]
        for name in (*bodies, *self._parts("footnotes+xml"), *self._parts("endnotes+xml")):
            self._part, self._links = name, None
            with part(self._file, self._archive, name) as binary:
                yield from collected(self._file, binary, WordText(self._file, self))

    def drawing(self, link: str) -> list[str]:
        """Return the paragraphs of the chart or SmartArt that the relationship `link` names."""
        return self._linked(link, self._read_drawing)

    def chunk(self, link: str) -> list[str]:
        """Return the paragraphs of the embedded file that the relationship `link` names."""
        return self._linked(link, self._read_chunk)

    def _parts(self, kind: str) -> list[str]:
        """Return the parts whose type ends in `kind`. The glossary holds only unused templates."""
        return [
            name
            for name, content_type in self._types_by_name.items()
            if "word" in content_type and content_type.endswith(kind) and "glossary" not in name
        ]

    def _linked(self, link: str, read: Callable[[str], list[str]]) -> list[str]:
        """Return what `read` finds in a linked part. If that fails, note why, and return none."""
        if self._links is None:
            self._links = self._read_links()
        name = self._links.get(link, link)
        if name not in self._linked_paragraphs:
            try:
                self._linked_paragraphs[name] = read(name)
            except InputError as error:
                self._linked_paragraphs[name] = []
                self.unread[f"a part ({str(error).splitlines()[0].rstrip('.')})"] = None
        paragraphs = self._linked_paragraphs[name]
        # A part may be linked any number of times, and each counts towards the limit on expansion.
        self._linked_characters += sum(map(len, paragraphs))
        self._file.expand("linked parts", self._linked_characters)
        return paragraphs

    def _read_links(self) -> dict[str, str]:
        folder, name = posixpath.split(self._part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self._archive.namelist():
            return {}
        return {
            link["Id"]: posixpath.normpath(posixpath.join("/", folder, unquote(link["Target"])))[1:]
            for _, link in elements(self._file, self._archive, listing)
            if "Id" in link and "Target" in link
        }

    def _read_drawing(self, name: str) -> list[str]:
        with part(self._file, self._archive, name) as binary:
            paragraphs = list(xml_paragraphs(self._file, binary, _drawing_role))
        if "chart" in name:  # A chart stores its labels again for each series, but shows them once.
            return list(dict.fromkeys(paragraphs))
        return paragraphs

    def _read_chunk(self, name: str) -> list[str]:
        with part(self._file, self._archive, name) as binary:
            content = binary.read()
        chunk = embedded_file(self._file, name, content)
        if not content.startswith(b"PK\x03\x04"):  # A ZIP archive here is another Word document.
            suffix = name.rpartition(".")[2].lower()
            content_type = self._types_by_name.get(name) or self._types_by_suffix.get(suffix, "")
            paragraphs = map(str.strip, chunk_paragraphs(chunk, content_type))
            return [paragraph for paragraph in paragraphs if paragraph]
        if chunk.depth > MAX_ARCHIVE_DEPTH:
            raise damaged(chunk, f"it lies within more than {MAX_ARCHIVE_DEPTH} other files")
        chunk.shown = f"{chunk} in {self._file}"
        return list(_paragraphs(chunk))


def _paragraphs(file: File) -> Iterator[str]:
    with open_zip(file) as archive:
        document = _Document(file, archive)
        yield from document.paragraphs()
    if unread := list(document.unread):
        if len(unread) > _MOST_NAMED:
            unread[_MOST_NAMED:] = [f"and {len(unread) - _MOST_NAMED:,} more"]
        log.warning("%s: left out what could not be read: %s.", file, "; ".join(unread))


READER = Reader.of_paragraphs(_paragraphs)
