"""From a page's bytes to source that an HTML parser reads rightly, in bounded time and memory."""

import re
from collections import Counter
from dataclasses import dataclass, field
from email.message import Message
from html import escape
from html.entities import html5
from typing import IO

from ngramdb.errors import InputError
from ngramdb.runtime.calls import check
from ngramdb.runtime.files.not_text import MARKED_TEXT
from ngramdb.runtime.files.reading import File, damaged
from ngramdb.runtime.limits import MAX_HTML_DEPTH, MAX_PAGE_BYTES, MAX_PAGE_ELEMENTS

# At each tag the parser may search all open elements. This many steps take a few seconds.
_MAX_SEARCH_STEPS = 2_000_000_000
# A page with fewer tags is cheap however they are nested.
_FEW_TAGS = 1000
_DECLARATION_BYTES = 8192


def names(spaced: str) -> frozenset[str]:
    """The names of elements in `spaced`, which has spaces between them."""
    return frozenset(spaced.split())


_VOID = names("area base br col embed frame hr img input link meta param source wbr")
_CLOSED_BY_THE_NEXT = names("a dd dt li option p rb rp rt tbody")
# If these are left open, the parser copies them into each later paragraph.
_FORMATTING = names("b big code em font i nobr s small strike strong tt u")
_RAW_TEXT = names("iframe noembed noframes script style textarea title")

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*)([^<>]*)")
_SELF_CLOSED = re.compile(r"<([a-zA-Z][\w:.-]*)(?:\s[^<>]*)?/>")
_COMMENT_OR_CDATA = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")


def page_source(file: File, binary: IO[bytes]) -> str:
    """The text of the page in `binary`. Bytes that are not text raise a `UnicodeError`.

    Valid UTF-8 is read as UTF-8, since a page that is converted often keeps its old declaration.
    Any other page is read as its byte-order mark says or, failing that, its declaration.
    """
    import webencodings

    data = binary.read(MAX_PAGE_BYTES + 1)
    if len(data) > MAX_PAGE_BYTES:
        raise too_large(file)
    try:
        source = data.decode("utf-8-sig")
    except UnicodeError:
        source = None
    # ISO-2022-JP passes for UTF-8, as it is all ASCII. It shifts to Japanese with this sequence.
    if source is None or "\x1b$" in source:
        source, _ = webencodings.decode(data, _declared_encoding(data), errors="strict")
    if "\0" in source or source.startswith(MARKED_TEXT):
        raise UnicodeDecodeError("utf-8", data, 0, 1, "not text")
    return source


def _declared_encoding(data: bytes) -> str:
    """Lexbor's own decoding hides bad bytes, and misreads the quotes of a page in 'iso-8859-1'."""
    import webencodings
    from selectolax.lexbor import LexborHTMLParser

    head = data[:_DECLARATION_BYTES]
    labels = []
    for meta in LexborHTMLParser(head.decode("latin-1")).css("meta[charset], meta[http-equiv]"):
        header = Message()
        header["Content-Type"] = " ".join((meta.attributes.get("content") or "").split())
        labels.append(meta.attributes.get("charset") or header.get_content_charset(""))
    if declaration := _XML_ENCODING.match(head):
        labels.append(declaration[1].decode())
    for label in labels:
        encoding = webencodings.lookup(label)
        # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        if encoding and not encoding.name.startswith(("utf-", "replacement", "x-user")):
            return str(encoding.name)
    return "utf-8"


def xhtml_as_html(file: File, source: str) -> str:
    """`source` without the entities and CDATA of XML. It need not be well formed."""
    if "<!ENTITY" in source.partition("<body")[0]:
        source = _with_entities_expanded(file, source)
    if "<![CDATA[" in source:
        source = _COMMENT_OR_CDATA.sub(lambda found: escape(found[1] or ""), source)
    return source.replace("</br>", "")  # HTML would take it for a second break.


def _with_entities_expanded(file: File, source: str) -> str:
    from lxml import etree

    declared = set(re.findall(r"<!ENTITY\s+(\w+)", source))

    def numbered(entity: re.Match[str]) -> str:
        if entity[1].removesuffix(";") in declared:
            return entity[0]
        return "".join(f"&#{ord(each)};" for each in html5.get(entity[1], "")) or entity[0]

    # HTML's own entities are declared in a DTD, which is never fetched.
    source = re.sub(r"&(\w+;)", numbered, source)
    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", no_network=True)
    try:
        return str(etree.tostring(etree.fromstring(source.encode(), parser), encoding="unicode"))
    except etree.XMLSyntaxError as error:
        raise damaged(file, error.msg) from None


def with_end_tags(source: str) -> str:
    """`source` with each self-closed element ended. In HTML it would hold all that follows."""

    def ended(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        if name in _RAW_TEXT:
            return ""  # The tag may be quoted in a script, which an end tag would cut short.
        if tag[0][-3] not in "\"'" and "=" in tag[0].split()[-1]:
            return tag[0]  # In `<a href=/news/>`, the slash is part of the address.
        return tag[0] if name in _VOID else f"{tag[0][:-2]}></{name}>"

    return _SELF_CLOSED.sub(ended, source) if "/>" in source else source


@dataclass
class _Unclosed:
    """The tags left open in a table's cell, or outside all tables. They end with the cell."""

    depth: int  # Those around the cell count too.
    counts: Counter[str] = field(default_factory=Counter)
    formatting: list[tuple[str, str]] = field(default_factory=list)


def check_cost(file: File, source: str) -> None:
    """Refuse `source` if it would take too long, or too much memory, to parse.

    Both can grow as the square of the tags left open, and the parser cannot be stopped once it
    has begun. So they are estimated from the tags alone.
    """
    if source.count("<") < _FEW_TAGS:
        return
    cell = _Unclosed(0)
    outer_cells: list[_Unclosed] = []
    elements = steps = 0
    for tag in _TAG.finditer(source):
        is_end, name = tag[1], tag[2].lower()
        steps += cell.depth
        if not is_end:
            elements += 1 + len(cell.formatting)
        if elements > MAX_PAGE_ELEMENTS:
            raise InputError(
                f"{file} has a page past the limit of {MAX_PAGE_ELEMENTS:,} elements. A tag such "
                "as <font> that is left open counts again at each later tag."
            )
        if steps > _MAX_SEARCH_STEPS:
            raise InputError(
                f"{file} is nested deeper than the limit of {MAX_HTML_DEPTH:,} levels, or leaves "
                f"too many tags open ({cell.depth:,})."
            )
        if name in _CLOSED_BY_THE_NEXT or name in _VOID:
            continue
        if name == "table":
            if not is_end:
                outer_cells.append(cell)
                cell = _Unclosed(cell.depth + 1)
            elif outer_cells:
                cell = outer_cells.pop()
        elif name in ("td", "th", "tr"):
            if outer_cells and (cell.counts or cell.formatting):
                cell = _Unclosed(outer_cells[-1].depth + 1)
        elif is_end:
            _close(cell, name)
        else:
            cell.counts[name] += 1
            cell.depth += 1
            # The HTML standard copies at most three tags that are alike.
            if name in _FORMATTING and cell.formatting.count((name, tag[3])) < 3:
                cell.formatting.append((name, tag[3]))
    check()


def _close(cell: _Unclosed, name: str) -> None:
    if not cell.counts[name]:
        return
    cell.counts[name] -= 1
    cell.depth -= 1
    if name in _FORMATTING:
        for index in reversed(range(len(cell.formatting))):
            if cell.formatting[index][0] == name:
                del cell.formatting[index]
                return


def too_large(file: File) -> InputError:
    """The error for a page of `file` that is past `MAX_PAGE_BYTES`."""
    return InputError(
        f"{file} has a page larger than the limit of {MAX_PAGE_BYTES >> 20} MiB. Split it."
    )
