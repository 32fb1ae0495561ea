"""Web pages: the text of the body, without scripts, menus and the marks of footnotes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from ngramdb.formats.documents import html_source
from ngramdb.formats.documents.html_source import names
from ngramdb.formats.documents.markup import LINE_BREAK, Role, Walker, roles
from ngramdb.formats.reader import Reader
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_HTML_DEPTH, MAX_PAGE_BYTES

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_ROLES = roles(
    (
        Role.PARAGRAPH,
        """address article aside blockquote body button caption center dd details dialog dir div dl
        dt fieldset figcaption figure footer foreignobject form h1 h2 h3 h4 h5 h6 header hgroup hr
        legend li main menu nav noscript ol p search section summary table td text th tr ul""",
    ),
    (Role.VERBATIM, "listing plaintext pre xmp"),
    (LINE_BREAK, "br"),
)
# These stand apart from the words beside them, but do not end a sentence.
_SET_APART = names("embed img input math mi mn mo ms mtext object svg")

# What is left out, each with the text that takes its place. An element that takes no room in its
# line, such as a deleted letter or a ruby reading, may stand within a word and leaves nothing.
_LEFT_OUT = {
    **dict.fromkeys(names("annotation annotation-xml datalist del desc metadata mphantom"), ""),
    **dict.fromkeys(names("noembed noframes rp rt rtc script style template title xml"), ""),
    **dict.fromkeys(names("audio canvas iframe select textarea video"), " "),
}
_NOTE_MARK = re.compile(
    r"\b(noteref|backlink|footnote-(ref|reference|back)|sd(foot|end)note(anc|sym)|fnanchor"
    r"|Mso(Foot|End)noteReference)\b"
)
_NOTE_LABEL = re.compile(r"[\[(]?(\d{1,4}|[a-z]|[ivx]{1,6}|[*†‡§]{1,3})[\])]?")
_PAGE_NUMBER = re.compile(r"\b(pagebreak|pagenum|pageno)\b")
_PAGE_LABEL = re.compile(r"\W{0,3}((page|pg|p)\W{0,3})?(\d+|[ivxlc]+)\W{0,3}", re.IGNORECASE)
_NOT_IN_WORDS = re.compile(r"\W+")
_INVISIBLE_STYLE = re.compile(r"(^|[;\s])visibility\s*:\s*(hidden|collapse)", re.IGNORECASE)
_BLOCK_STYLE = re.compile(r"(^|[;\s])display\s*:\s*(block|flex|grid|list-item|table)", re.I)
_HIDDEN_STYLE = re.compile(r"(^|[;\s])display\s*:\s*none", re.IGNORECASE)

# While a table of contents is read, these stand around the text of each link within the book.
_LINK_START, _LINK_END = "\x04", "\x05"
_LINK = re.compile(f"{_LINK_START}[^{_LINK_START}{_LINK_END}]*{_LINK_END}")
_NODES_AT_ONCE = 1000
# To judge a `<nav>`, all the text in it is measured. One within so many others is simply kept.
_MOST_OPEN_NAVS = 4


def xhtml_paragraphs(file: File, source: str, *, has_contents: bool = False) -> Iterator[str]:
    """The paragraphs of `source`, which is XHTML or SVG, well formed or not. Errors name `file`.

    If it `has_contents`, a line with no words outside its links is an entry, and is left out.
    """
    source = html_source.xhtml_as_html(file, source)
    for paragraph in _paragraphs(file, source, is_xml=True, marks_links=has_contents):
        if has_contents:
            paragraph = "\n".join(line for line in paragraph.split("\n") if not _is_entry(line))
            paragraph = paragraph.replace(_LINK_START, "").replace(_LINK_END, "").strip()
        if paragraph:
            yield paragraph


def _is_entry(line: str) -> bool:
    return _LINK_START in line and not any(map(str.isalpha, _LINK.sub("", line)))


def _joined(file: File, pieces: Iterable[str]) -> str:
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size > MAX_PAGE_BYTES:
            raise html_source.too_large(file)
    return "".join(held)


def _paragraphs(
    file: File, source: str, *, is_xml: bool = False, marks_links: bool = False
) -> Iterator[str]:
    from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

    source = html_source.with_end_tags(source)
    html_source.check_cost(file, source)
    root = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS).root
    walker = Walker(file, _role, MAX_HTML_DEPTH)
    return walker.paragraphs(_walk(root, walker, is_xml, marks_links))


def _walk(
    node: "LexborNode | None", walker: Walker, is_xml: bool, marks_links: bool
) -> Iterator[None]:
    """Tell `walker` of each node in order, with a pause now and then for it to give paragraphs."""
    opened: list[tuple[LexborNode, str, str]] = []  # Each with its name, and the text after it.
    visited = open_navs = 0
    while node is not None or opened:
        if node is None:
            parent, name, after = opened.pop()
            if name == "nav":
                open_navs -= 1
            if after:
                walker.data(after)
            walker.end(name)
            node = parent.next
            continue
        visited += 1
        if visited % _NODES_AT_ONCE == 0:
            yield
        if node.is_text_node:
            walker.data(node.text_content or "")
        elif node.is_element_node:
            name, attributes = (node.tag or "").lower(), node.attributes
            if is_xml:
                name = name.rpartition(":")[2]
            if name == "nav" and open_navs >= _MOST_OPEN_NAVS:
                name = "div"
            stand_in = _stand_in(node, name, attributes)
            if "style" in attributes and _is_styled_as_block(name, attributes["style"] or ""):
                name = "div"
            walker.start(name, {})
            if stand_in is None:
                before, after = _around(name, attributes, marks_links)
                if before:
                    walker.data(before)
                opened.append((node, name, after))
                if name == "nav":
                    open_navs += 1
                node = node.first_child
                continue
            walker.data(stand_in)
            walker.end(name)  # A block that is left out still ends the paragraph before it.
        node = node.next


def _role(name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
    return _ROLES.get(name, Role.INLINE)


def _around(name: str, attributes: Mapping[str, str | None], marks_links: bool) -> tuple[str, str]:
    """The text to put before and after an element's own."""
    if name in _SET_APART:
        return " ", " "
    if name == "tspan" and ("y" in attributes or "dy" in attributes):  # A new line in SVG.
        return " ", ""
    if marks_links and name == "a" and "://" not in (attributes.get("href") or "://"):
        return _LINK_START, _LINK_END
    return "", ""


def _stand_in(node: "LexborNode", name: str, attributes: Mapping[str, str | None]) -> str | None:
    """What takes the place of an element that is not running text, or None if it is to be read."""
    if name in _LEFT_OUT:
        return _LEFT_OUT[name]
    if name == "nav" and _is_menu(node):
        return ""
    if name == "dialog" and "open" not in attributes:
        return ""
    if name == "sup" and _is_linked_note_mark(node):
        return " " if _is_before_a_word(node) else ""
    # Some pages hide all of themselves until a script has run.
    if not attributes or name in ("html", "body"):
        return None
    is_hidden = attributes.get("hidden", "until-found") != "until-found"
    if is_hidden:
        return ""
    if style := attributes.get("style"):
        if _HIDDEN_STYLE.search(style):
            return ""
        # An invisible element still takes its room, and a part of it may be made visible again.
        if _INVISIBLE_STYLE.search(style) and node.css_first("[style*=visible]") is None:
            return " "
    if name in ("div", "p"):
        # A block of the class `pagebreak` may also be a chapter that starts on a new page.
        if _PAGE_NUMBER.search(_kinds(attributes)) and _PAGE_LABEL.fullmatch(node.text().strip()):
            return ""
    elif name in ("a", "sup", "span"):
        kinds = _kinds(attributes)
        if _PAGE_NUMBER.search(kinds):
            return ""  # A page may end within a word.
        if _NOTE_MARK.search(kinds) or (name == "sup" and "reference" in kinds):
            return " " if _is_before_a_word(node) else ""
    return None


def _kinds(attributes: Mapping[str, str | None]) -> str:
    """The words by which an element says what it is."""
    get = attributes.get
    return f"{get('class', '')} {get('role', '')} {get('epub:type', '')}"


def _is_styled_as_block(name: str, style: str) -> bool:
    # What floats, such as a drop cap, does not break its line.
    if name in _ROLES or name in _SET_APART or "float" in style:
        return False
    return _BLOCK_STYLE.search(style) is not None


def _is_menu(nav: "LexborNode") -> bool:
    """Whether `nav` is mostly links. One that is never closed holds the rest of the page."""
    if nav.css_first("main, article h1, h1 ~ p") is not None:
        return False
    shown = _letters(nav) - sum(map(_letters, nav.css("script, style")))
    linked = 0
    for link in nav.css("a"):
        linked += _letters(link)
        if 2 * linked >= shown:
            return True
    return False


def _letters(node: "LexborNode") -> int:
    return len(_NOT_IN_WORDS.sub("", node.text()))


def _is_linked_note_mark(sup: "LexborNode") -> bool:
    """Whether `sup` is only a label, such as `1` or `*`, that links to a place in a page."""
    is_alone = sup.prev is None and sup.next is None
    if is_alone and sup.parent is not None and sup.parent.tag == "a":
        return _is_link_to_note(sup.parent)
    children = list(sup.iter())
    if not children or any(map(str.isalnum, sup.text(deep=False))):
        return False
    return all(map(_is_link_to_note, children))


def _is_link_to_note(node: "LexborNode") -> bool:
    if node.tag != "a" or "#" not in (node.attributes.get("href") or ""):
        return False
    return _NOTE_LABEL.fullmatch(node.text().strip()) is not None


def _is_before_a_word(node: "LexborNode") -> bool:
    if node.next is None and node.parent is not None and node.parent.tag == "a":
        node = node.parent
    return node.next is not None and (node.next.text_content or "")[:1].isalnum()


def _file_paragraphs(file: File) -> Iterator[str]:
    if file.options.encoding:
        source = _joined(file, file.pieces())
    else:
        with file.binary() as binary:
            source = html_source.page_source(file, binary)
        file.bytes_read = file.size
    if file.suffix == ".xhtml" or source.startswith("<?xml"):
        return xhtml_paragraphs(file, source)
    return _paragraphs(file, source)


READER = Reader.of_paragraphs(_file_paragraphs)
