"""OpenDocument text: the body with its changes accepted, and each note after its paragraph."""

from collections.abc import Iterator, Mapping

from ngramdb.files.archives import encrypted, open_zip
from ngramdb.files.reading import File
from ngramdb.readers.markup import LINE_BREAK, Role, roles, xml_paragraphs
from ngramdb.readers.packages import elements, part
from ngramdb.readers.reader import Reader

_MANIFEST = "META-INF/manifest.xml"
_ROLES = roles(
    (Role.PARAGRAPH, "h p"),
    (Role.NOTE, "note frame custom-shape"),
    (
        Role.SKIPPED,
        """annotation automatic-styles binary-data forms index-title-template math
        note-citation number ruby-text scripts tracked-changes""",
    ),
    (LINE_BREAK, "line-break"),
    (" ", "s tab"),
)


def _role(name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
    if parent in ("frame", "custom-shape") and name in ("title", "desc"):  # A picture's label.
        return Role.SKIPPED
    return _ROLES.get(name, Role.INLINE)


def _paragraphs(file: File) -> Iterator[str]:
    with open_zip(file) as archive:
        listed = elements(file, archive, _MANIFEST) if _MANIFEST in archive.namelist() else []
        if any(name == "encryption-data" for name, _ in listed):
            raise encrypted(file)
        with part(file, archive, "content.xml") as binary:
            yield from xml_paragraphs(file, binary, _role)


OPEN_DOCUMENT = Reader.of_paragraphs((".odt",), _paragraphs)
