"""Word documents: the body with its changes accepted, and then the footnotes and endnotes."""

from collections.abc import Iterator, Mapping

from ngramdb.files.archives import open_zip
from ngramdb.files.reading import File
from ngramdb.readers.markup import LINE_BREAK, Role, roles, xml_paragraphs
from ngramdb.readers.packages import elements, part
from ngramdb.readers.reader import Reader

_PARTS = ("main+xml", "footnotes+xml", "endnotes+xml")
_ROLES = roles(
    (Role.PARAGRAPH, "p"),
    (Role.NOTE, "txbxContent"),
    # `Fallback` repeats a text box for older programs, and `rt` is the reading above a word.
    (Role.SKIPPED, "del moveFrom Fallback oMath pPr rPr rt"),
    (LINE_BREAK, "br cr"),
    (" ", "tab ptab"),
    ("-", "noBreakHyphen"),
)


def _role(name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
    return _ROLES.get(name, Role.INLINE)


def _paragraphs(file: File) -> Iterator[str]:
    with open_zip(file) as archive:
        listed = [each for _, each in elements(file, archive, "[Content_Types].xml")]
        names = [
            each["PartName"].lstrip("/")
            for kind in _PARTS
            for each in listed
            if "word" in each.get("ContentType", "") and each["ContentType"].endswith(kind)
            if "PartName" in each and "glossary" not in each["PartName"]
        ]
        if not any("document" in name for name in names):
            names.insert(0, "word/document.xml")
        for name in names:
            with part(file, archive, name) as binary:
                yield from xml_paragraphs(file, binary, _role, holder="t")


WORD = Reader.of_paragraphs((".docx", ".docm"), _paragraphs)
