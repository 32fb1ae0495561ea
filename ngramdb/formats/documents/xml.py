"""XML of any vocabulary. Of TEI, only `<text>` is read, in its editor's version."""

import codecs
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import IO

from ngramdb.formats.documents.markup import (
    LINE_BREAK,
    Role,
    Walker,
    byte_pieces,
    collected_from_pieces,
    roles,
)
from ngramdb.formats.reader import Reader
from ngramdb.formats.wording import HYPHENS, SOFT_HYPHEN, Wording, broken_word
from ngramdb.runtime.files.decoding import MARK_BYTES, codec_for, marked_encoding
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_XML_DEPTH

log = logging.getLogger("ngramdb")

# Marks for the end of a printed line, column or page. XML forbids these characters.
_LINE_END = "\x04"
_LINE_END_IN_WORD = "\x05"  # The element says `break="no"`.
_LINE_ENDS = re.compile(f"([{_LINE_END}{_LINE_END_IN_WORD}][{_LINE_END}{_LINE_END_IN_WORD} ]*)")
# A milestone may stand within a word. It parts words only after punctuation.
_MILESTONE = "\x06"
_MILESTONE_BETWEEN_WORDS = re.compile(f"(?<=[.,;:!?]){_MILESTONE}+(?=\\w)")

_BREAKING_HYPHENS = (SOFT_HYPHEN, "¬")  # These only ever break a word, and never join two.
_ALL_HYPHENS = (*HYPHENS, "¬", "⸗")
# So much text at a time is searched for the usual spelling of a broken word.
_CONTEXT_CHARACTERS = 2_000_000

# A declaration of an encoding, or the zero bytes by which the parser knows UTF-16 and UTF-32.
_SHOWS_ENCODING = re.compile(rb"<\?xml[^>]*\sencoding\s*=|.?\0")
_MOST_NAMED = 5  # So many included files are named in a warning.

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
    (Role.SKIPPED, "rdg"),  # Another reading of the text that stands beside it.
    (Role.OMITTED, "binary binaryobject figdesc fw script style teiheader"),
    (Role.DELETED, "del"),
    (LINE_BREAK, "br l"),
    (_LINE_END, "cb lb pb"),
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
    (_MILESTONE, "milestone"),
)
_SOURCE_SIDE = ("abbr", "am", "orig", "sic")
_UNREAD_WITHIN = {
    "choice": _SOURCE_SIDE,
    "expan": ("am",),
    **dict.fromkeys(("gap", "incident", "kinesic", "vocal"), ("desc",)),
}


class _Document:
    """Gives roles to a document's elements, and notes the files that it includes."""

    def __init__(self) -> None:
        self._is_tei = False
        self._abbreviation_is_expanded = False  # Whether the last `<abbr>` was in an `<expan>`.
        self.included: dict[str, None] = {}

    def role(self, name: str, parent: str, attributes: Mapping[str, str]) -> Role | str:
        """Return the role of the element `name`, which is in `parent` and has `attributes`."""
        name, parent = name.lower(), parent.lower()
        if name == "include" and "href" in attributes:
            self.included[attributes["href"]] = None
        if parent in _TEI:
            self._is_tei = True
            if name not in ("text", *_TEI):
                return Role.SKIPPED
        breaks_words = attributes.get("break")
        if breaks_words == "no":
            return _LINE_END_IN_WORD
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
            return _LINE_END
        elif name == "app" and (parent == "listapp" or "from" in attributes or "loc" in attributes):
            return Role.INLINE  # It points to text that stands elsewhere, which no variant joins.
        return _TEI_ROLES.get(name, Role.UNKNOWN)


def _paragraphs(file: File) -> Iterator[str]:
    document = _Document()
    with file.binary() as binary:
        walker = Walker(file, document.role, MAX_XML_DEPTH)
        paragraphs = collected_from_pieces(file, _pieces(file, binary), walker)
        for batch in _batches(map(_without_milestones, paragraphs)):
            wording = Wording(" ".join(batch))
            for paragraph in batch:
                if _LINE_END in paragraph or _LINE_END_IN_WORD in paragraph:
                    paragraph = _without_line_ends(paragraph, wording)
                if paragraph:
                    yield paragraph
    if included := list(document.included):
        names = ", ".join(map(repr, included[:_MOST_NAMED]))
        if len(included) > _MOST_NAMED:
            names += f" and {len(included) - _MOST_NAMED:,} more"
        log.warning("%s: left out the files that it includes: %s. Ingest them too.", file, names)


def _pieces(file: File, binary: IO[bytes]) -> Iterator[bytes]:
    """The bytes for the parser. If they name no encoding, they are recoded from the user's."""
    rest = byte_pieces(binary)
    start = next(rest, b"")
    pieces = chain([start], rest)
    if marked_encoding(start[:MARK_BYTES]) or _SHOWS_ENCODING.match(start):
        return pieces
    return map(str.encode, codecs.iterdecode(pieces, codec_for(b"", file.options.encoding)))


def _without_milestones(paragraph: str) -> str:
    if _MILESTONE not in paragraph:
        return paragraph
    paragraph = _MILESTONE_BETWEEN_WORDS.sub(" ", paragraph).replace(_MILESTONE, "")
    return "\n".join(" ".join(line.split()) for line in paragraph.split("\n")).strip()


def _batches(paragraphs: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for paragraph in paragraphs:
        batch.append(paragraph)
        characters += len(paragraph)
        if characters > _CONTEXT_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def _without_line_ends(paragraph: str, wording: Wording) -> str:
    """Join a paragraph's printed lines, and the words that their ends break."""
    pieces = _LINE_ENDS.split(paragraph)
    lines, ends = pieces[::2], pieces[1::2]
    joined = []
    for line, end, next_line in zip(lines, ends, lines[1:], strict=False):
        line = line.rstrip(" ")
        has_hyphen = line.endswith(_ALL_HYPHENS)
        if _LINE_END_IN_WORD in end:
            joined.append(line[:-1] if has_hyphen else line)
        elif has_hyphen and (halves := broken_word(line[:-1], next_line)):
            joined.append(line[:-1] + _joint(halves[0], line[-1], halves[1], wording))
        elif line.endswith("\n") or next_line.startswith("\n"):
            joined.append(line)
        else:
            joined.append(f"{line} ")
    return "".join([*joined, lines[-1]]).strip()


def _joint(first: str, hyphen: str, second: str, wording: Wording) -> str:
    """Return what stands between two halves, in place of the `hyphen` at a line's end."""
    if hyphen in _BREAKING_HYPHENS or first + second in wording:
        return ""
    if wording.is_suspended(first, second):
        return "- "
    has_digit = first[-1].isdigit() or second[0].isdigit()
    starts_name = first[-1].islower() and second[0].isupper()
    if has_digit or starts_name or wording.hyphenates(first, second):
        return "-"
    return ""


READER = Reader.of_paragraphs(_paragraphs)
