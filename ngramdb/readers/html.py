"""Web pages: the text of the body, without scripts, menus and the marks of footnotes."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ngramdb.files.reading import File
from ngramdb.limits import MAX_HTML_DEPTH
from ngramdb.readers.markup import LINE_BREAK, Role, Roles, Walker, roles
from ngramdb.readers.reader import Reader

_ROLES = roles(
    (
        Role.PARAGRAPH,
        """address article aside blockquote body caption center dd details dialog div dl dt fieldset
        figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu ol p
        section summary table td th tr ul""",
    ),
    (
        Role.SKIPPED,
        """annotation audio button canvas datalist del iframe nav noembed noframes noscript
        rp rt script select style svg template textarea title video xml""",
    ),
    (Role.VERBATIM, "pre"),
    (LINE_BREAK, "br"),
    (" ", "img input"),
)
_NOTE_MARK = re.compile(
    r"\b(noteref|backlink|pagebreak|footnote-(ref|back)|sd(foot|end)note(anc|sym)|fnanchor|pagenum)\b"
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none")
# In XHTML these may close themselves. HTML would take all that follows for their content.
_SELF_CLOSED = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>")


def page_paragraphs(file: File, pieces: Iterable[str]) -> Iterator[str]:
    return _parsed(file, (_SELF_CLOSED.sub("", piece) for piece in pieces), _role)


def _parsed(file: File, pieces: Iterable[str], role_of: Roles) -> Iterator[str]:
    from lxml import etree

    walker = Walker(file, role_of, MAX_HTML_DEPTH, "")
    # Pictures may stand in attributes. The encoding overrules a declaration that is out of date.
    parser = etree.HTMLParser(target=walker, encoding="utf-8", huge_tree=True, no_network=True)
    parser.feed(b"")
    return walker.fed(parser, map(str.encode, pieces))


def _role(name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
    if attributes and name not in ("html", "body") and _is_unread(name, attributes):
        return Role.SKIPPED
    return _ROLES.get(name, Role.INLINE)


def _is_unread(name: str, attributes: Mapping[str, str]) -> bool:
    is_hidden = attributes.get("hidden", "until-found") != "until-found"
    if is_hidden or _HIDDEN_STYLE.search(attributes.get("style", "")):
        return True
    if name not in ("a", "sup", "span"):
        return False
    kinds = " ".join(attributes.get(each, "") for each in ("class", "role", "epub:type"))
    return bool(_NOTE_MARK.search(kinds)) or (name == "sup" and "reference" in kinds)


HTML = Reader.of_paragraphs(
    (".html", ".htm", ".xhtml"), lambda file: page_paragraphs(file, file.pieces())
)
