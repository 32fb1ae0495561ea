"""XML of any vocabulary. Of TEI, only `<text>` is read, in its editor's version."""

from collections.abc import Iterator, Mapping

from ngramdb.files.reading import File
from ngramdb.readers.markup import LINE_BREAK, NO_BREAK, Role, roles, xml_paragraphs
from ngramdb.readers.reader import Reader

_TEI = ("tei", "tei.2", "teicorpus")
_ROLES = roles(
    (
        Role.INLINE,
        """abbr add app b bold c choice corr damage em emph emphasis ex expan g hi i italic lem orig
        pc reg sc sic span strong sub subst sup supplied unclear""",
    ),
    (Role.RUNNING, "ab byline dateline h1 h2 h3 p para s salute sentence signed speaker u"),
    (Role.PARAGRAPH, "cell div head item lg li list sp table td text trailer"),
    (Role.NOTE, "fn footnote note"),
    (Role.SKIPPED, "binary binaryobject del figdesc fw rdg script style teiheader"),
    (LINE_BREAK, "br l"),
    (" ", "cb lb pb space w"),
)
_UNREAD_WITHIN = {
    "choice": ("abbr", "orig", "sic"),
    **dict.fromkeys(("gap", "incident", "kinesic", "vocal"), ("desc",)),
}


def _role(name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
    name, parent = name.lower(), parent.lower()
    if parent in _TEI and name not in ("text", *_TEI):
        return Role.SKIPPED
    if name in _UNREAD_WITHIN.get(parent, ()):
        return Role.SKIPPED
    if attributes.get("break") == "no":
        return NO_BREAK
    return _ROLES.get(name, Role.UNKNOWN)


def _paragraphs(file: File) -> Iterator[str]:
    with file.binary() as binary:
        yield from xml_paragraphs(file, binary, _role)


XML = Reader.of_paragraphs((".xml", ".tei"), _paragraphs)
