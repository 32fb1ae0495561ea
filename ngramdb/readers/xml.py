"""XML of any vocabulary. Of TEI, only `<text>` is read, in its editor's version."""

from collections.abc import Iterator, Mapping

from ngramdb.files.reading import File
from ngramdb.readers.markup import LINE_BREAK, NO_BREAK, Role, roles, xml_paragraphs
from ngramdb.readers.reader import Reader

_TEI = ("tei", "tei.2", "teicorpus")
_RUNNING = (
    "ab byline cell dateline h1 h2 h3 head item li p para s salute signed speaker td trailer u"
)
_INLINE = """a abbr add app b bold c choice corr damage em emph emphasis ex expan foreign g hi i
    italic l lem mentioned orig pc q reg said sc seg sic span strong sub subst sup supplied
    unclear"""
_ROLES = roles(
    (Role.INLINE, _INLINE),
    (Role.PARAGRAPH, f"{_RUNNING} div lg list sp table text"),
    (Role.NOTE, "fn footnote note"),
    (Role.SKIPPED, "binary binaryobject del figdesc fw rdg script style teiheader"),
    (LINE_BREAK, "br l"),
    (" ", "cb lb pb space w"),
)
_HOLD_TEXT = {*_RUNNING.split(), *_INLINE.split(), "w", "note"}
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
    return _ROLES.get(name, Role.INLINE if parent in _HOLD_TEXT else Role.UNKNOWN)


def _paragraphs(file: File) -> Iterator[str]:
    with file.binary() as binary:
        yield from xml_paragraphs(file, binary, _role, encoding=file.encoding and file.codec)


XML = Reader.of_paragraphs((".xml", ".tei"), _paragraphs)
