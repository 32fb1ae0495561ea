"""What each element of XML does to the text. Of TEI, only `<text>` is read, as it was edited."""

from collections.abc import Mapping

from ngramdb.formats.documents.markup import LINE_BREAK, Role, roles
from ngramdb.formats.documents.printed_lines import LINE_END, LINE_END_IN_WORD, MILESTONE
from ngramdb.runtime.files.options import SourceOptions

TEI_ROOTS = ("tei", "tei.2", "teicorpus")
_ROLES = roles(
    (
        Role.INLINE,
        """abbr add app b bold c choice corr damage em emph emphasis ex expan g hi i italic lem orig
        pc reg sc sic span strong sub subst sup supplied unclear""",
    ),
    (Role.RUNNING, "ab byline dateline h1 h2 h3 p para s salute sentence signed speaker u"),
    (Role.PARAGRAPH, "cell div head item lg li list sp table td text trailer"),
    (Role.NOTE, "fn footnote note"),
    (Role.SKIPPED, "rdg"),  # Another reading of the text that stands beside it.
    (Role.OMITTED, "binary binaryobject figdesc fw script style teiheader"),
    (Role.DELETED, "del"),
    (LINE_BREAK, "br l"),
    (LINE_END, "cb lb pb"),
    (" ", "space w"),
)
# In other vocabularies, these names may hold running text.
_TEI_ROLES = _ROLES | roles(
    (Role.INLINE, "anchor"),
    (Role.GROUP, "rdggrp subst"),
    (Role.CHOICE, "app choice"),
    (Role.READING, "lem"),
    (Role.VARIANT, "rdg"),
    (Role.SKIPPED, "index wit witdetail"),
    (MILESTONE, "milestone"),
)
_SOURCE_SIDE = ("abbr", "am", "orig", "sic")
_UNREAD_WITHIN = {
    "choice": _SOURCE_SIDE,
    "expan": ("am",),
    **dict.fromkeys(("gap", "incident", "kinesic", "vocal"), ("desc",)),
}
# They stand in a play's text, but nobody says them.
_UNSPOKEN = ("speaker", "stage")
_SPEECHES = ("sp", "u")
# Parts of a header that a corpus keeps in files of their own.
_HEADER_PARTS = ("listorg", "listperson", "taxonomy")


class XmlRoles:
    """Gives roles to the elements of one file, which is read under `options`."""

    def __init__(self, options: SourceOptions) -> None:
        self._to_skip = options.names_to_skip
        self._unspoken = set(_UNSPOKEN if options.skips_defaults else ()) - {options.unit_name}
        if options.skips_defaults and options.unit_name in _SPEECHES:
            self._unspoken.add("note")  # An editor's or a clerk's words are not the speaker's.
        self._is_tei = False
        self._abbreviation_is_expanded = False  # Whether the last `<abbr>` was in an `<expan>`.

    def role(self, name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
        """Return the role of the element `name`, in `parent`. Both names are in lower case."""
        if name in self._to_skip:
            return Role.OMITTED
        if not parent and name in _HEADER_PARTS:
            return Role.SKIPPED
        if parent in TEI_ROOTS:
            self._is_tei = True
            if name not in ("text", *TEI_ROOTS):
                return Role.SKIPPED
        if self._is_tei and name in self._unspoken:
            return Role.OMITTED
        breaks_words = attributes.get("break") if attributes else None
        if breaks_words == "no":
            return LINE_END_IN_WORD
        if breaks_words == "yes" and name in ("cb", "lb", "milestone", "pb"):
            return " "
        if self._is_tei and parent == "choice":
            return Role.VARIANT if name in _SOURCE_SIDE else Role.READING
        if name in _UNREAD_WITHIN.get(parent, ()):
            return Role.SKIPPED
        if not self._is_tei:
            return _ROLES.get(name, Role.UNKNOWN)
        if name == "abbr":
            self._abbreviation_is_expanded = parent == "expan"
        elif name == "am" and parent == "abbr" and self._abbreviation_is_expanded:
            return Role.SKIPPED
        elif name == "ref" and attributes.get("type") == "noteAnchor":
            return Role.OMITTED
        elif name == "milestone" and attributes.get("unit") in ("column", "line", "page"):
            return LINE_END
        elif name == "app" and (parent == "listapp" or "from" in attributes or "loc" in attributes):
            return Role.INLINE  # It points to text that stands elsewhere, which no variant joins.
        return _TEI_ROLES.get(name, Role.UNKNOWN)
