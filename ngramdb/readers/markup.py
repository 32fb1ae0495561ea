"""The running text of XML and HTML, read as a stream. A format only says what its elements are."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum, auto
from functools import cache, partial
from html.entities import html5
from typing import IO, Any

from ngramdb.errors import InputError
from ngramdb.files.reading import File, damaged
from ngramdb.limits import MAX_RECORD_BYTES, MAX_XML_DEPTH
from ngramdb.readers.records import too_long
from ngramdb.threads.calls import check


class Role(Enum):
    INLINE = auto()
    PARAGRAPH = auto()
    RUNNING = auto()  # A paragraph in which no unknown element ends a sentence.
    VERBATIM = auto()  # A paragraph whose line breaks count.
    NOTE = auto()  # It is moved to the end of its paragraph, so as not to break a sentence.
    SKIPPED = auto()
    UNKNOWN = auto()  # Its neighbours decide: see `Walker._begin_unknown`.


# A role may also be the text that an element stands for, such as one of these.
LINE_BREAK, NO_BREAK = "\x02", "\x03"
_PARAGRAPH_END = "\x01"

# Given an element's name and its parent's, without their namespaces, and its attributes.
Roles = Callable[[str, str, Mapping[str, str]], Role | str]


def roles(*groups: tuple[Role | str, str]) -> dict[str, Role | str]:
    """Each role comes with its elements' names, with spaces between."""
    return {name: role for role, names in groups for name in names.split()}


def xml_paragraphs(
    file: File, binary: IO[bytes], role_of: Roles, *, holder: str = ""
) -> Iterator[str]:
    """With a `holder`, only the text in elements of that name counts."""
    from lxml import etree

    class NoFiles(etree.Resolver):  # type: ignore[misc]
        """Any outside DTD is taken to declare the usual entities, and is never fetched."""

        def resolve(self, url: str, name: str, context: Any) -> Any:
            return self.resolve_string(_usual_entities(), context)

    walker = Walker(file, role_of, MAX_XML_DEPTH, holder)
    parser = etree.XMLParser(
        target=walker,
        resolve_entities="internal",
        load_dtd=True,
        no_network=True,
    )
    parser.resolvers.add(NoFiles())
    try:
        yield from walker.fed(parser, iter(partial(binary.read, 2**18), b""))
        problems = [each.message for each in parser.feed_error_log if "ENTITY" in each.type_name]
    except etree.XMLSyntaxError as error:
        problems = [error.msg]
    if problems and re.search("amplification|limit|too (big|long)", problems[0], re.IGNORECASE):
        raise InputError(f"{file} is past a limit on the expansion or size of XML: {problems[0]}")
    if problems:
        raise damaged(file, problems[0])


class Walker:
    """What lxml calls as it parses."""

    def __init__(self, file: File, role_of: Roles, most_depth: int, holder: str) -> None:
        self._file, self._role_of, self._holder = file, role_of, holder
        self._most_depth = most_depth
        self._open: list[tuple[str, Role | str]] = [("", Role.INLINE)]
        self._text: list[str] = []
        self._around_notes: list[list[str]] = []
        self._notes: list[str] = []
        self._skipping = self._verbatim = 0
        self._running = 0  # The depth from which the open elements lie in running text, or 0.
        # The unknown element that has just ended, and whether it held a single word.
        self._ended: tuple[str, bool] | None = None
        self._last_text = ""

    def fed(self, parser: Any, pieces: Iterable[bytes]) -> Iterator[str]:
        held: list[str] = []
        for piece in pieces:
            check()
            parser.feed(piece)
            main = self._around_notes[0] if self._around_notes else self._text
            ended, mark, begun = "".join(main).rpartition(_PARAGRAPH_END)
            main.clear()
            if mark:
                yield from _tidied("".join([*held, ended]))
                held.clear()
            held.append(begun)
            if sum(map(len, held)) > MAX_RECORD_BYTES:
                raise too_long(f"a paragraph of {self._file}")
        parser.close()
        yield from _tidied("".join([*held, *self._text, *self._notes]))

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > self._most_depth:
            raise InputError(
                f"{self._file} is nested deeper than the limit of {self._most_depth:,} levels."
            )
        name = tag.rpartition("}")[2]
        role = (
            Role.SKIPPED if self._skipping else self._role_of(name, self._open[-1][0], attributes)
        )
        self._open.append((name, role))
        if role is Role.INLINE:
            return
        if isinstance(role, str):
            self._text.append(role)
        elif role is Role.SKIPPED:
            self._skipping += 1
        elif role is Role.NOTE:
            self._around_notes.append(self._text)
            self._text = [_PARAGRAPH_END]
        elif role is Role.UNKNOWN:
            self._begin_unknown(name)
        else:
            self._running = self._running or len(self._open) * (role is Role.RUNNING)
            self._verbatim += role is Role.VERBATIM
            self._end_paragraph()

    def end(self, tag: str) -> None:
        self._running *= self._running < len(self._open)
        name, role = self._open.pop()
        if role is Role.INLINE or isinstance(role, str):
            return
        if role is Role.SKIPPED:
            self._skipping -= 1
        elif role is Role.NOTE:
            self._notes += [*self._text, _PARAGRAPH_END]
            self._text = self._around_notes.pop()
        elif role is Role.UNKNOWN:
            self._text.append(" " * (not self._last_text))  # Such as a pause.
            self._ended = name, len(self._last_text.split(maxsplit=1)) < 2
        else:
            self._verbatim -= role is Role.VERBATIM
            self._end_paragraph()

    def data(self, text: str) -> None:
        if self._skipping or (self._holder and self._open[-1][0] != self._holder):
            return
        if self._open[-1][1] is not Role.INLINE and not text.isspace():
            if self._ended and not self._running and text[:1].isalnum():
                self._text.append(" ")
            self._running = self._running or len(self._open)
        if not text.isspace():
            self._ended, self._last_text = None, self._last_text[-40:] + text
        self._text.append(text.replace("\n", LINE_BREAK) if self._verbatim else text)

    def close(self) -> None:
        pass

    def _begin_unknown(self, name: str) -> None:
        """Outside running text, it starts a paragraph, unless it is one of a series of words."""
        if self._ended and not self._running and self._ended != (name, True):
            self._end_paragraph()
        elif self._ended:
            self._text.append(" ")
        self._last_text = ""

    def _end_paragraph(self) -> None:
        self._text.append(_PARAGRAPH_END)
        if self._notes and not self._around_notes:
            self._text += self._notes
            self._notes.clear()


def _tidied(text: str) -> Iterator[str]:
    text = " ".join(text.split())
    if NO_BREAK in text:
        text = re.sub(f"[-\u00ad]? ?{NO_BREAK} ?", "", text)
    for paragraph in text.split(_PARAGRAPH_END):
        if LINE_BREAK in paragraph:
            paragraph = "\n".join(map(str.strip, paragraph.split(LINE_BREAK)))
        if paragraph := paragraph.strip():
            yield paragraph


@cache
def _usual_entities() -> str:
    coded = {name: "".join(f"&#38;#{ord(c)};" for c in text) for name, text in html5.items()}
    return "".join(f'<!ENTITY {name[:-1]} "{coded[name]}">' for name in coded if name[-1] == ";")
