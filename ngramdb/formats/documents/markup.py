"""The running text of XML and HTML, read as a stream. A format only says what its elements are."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from html.entities import html5
from typing import IO, Any, NamedTuple, Protocol

from ngramdb.errors import InputError
from ngramdb.formats.records.records import too_long
from ngramdb.runtime.calls import check
from ngramdb.runtime.files.reading import File, damaged
from ngramdb.runtime.limits import MAX_RECORD_BYTES, MAX_XML_DEPTH


class Role(Enum):
    """What an element does to the text in and around it."""

    INLINE = auto()  # Its text runs on with the text around it.
    PARAGRAPH = auto()
    RUNNING = auto()  # A paragraph in which no unknown element ends a sentence.
    VERBATIM = auto()  # A paragraph whose line breaks count.
    NOTE = auto()  # It is moved to the end of its paragraph, and leaves a `GAP`.
    FLOATING = auto()  # It is moved likewise, but leaves no gap: it may be anchored within a word.
    SKIPPED = auto()  # It is left out, as if it had never been there.
    OMITTED = auto()  # It is left out, and leaves a `GAP`.
    DELETED = auto()  # It is left out, and leaves a `GAP` only if it holds white space.
    GROUP = auto()  # It is inline, but the white space between its children is only indentation.
    CHOICE = auto()  # A group that gives its first `READING` or else its first `VARIANT`.
    READING = auto()
    VARIANT = auto()
    UNKNOWN = auto()  # Its neighbours decide: see `Walker._begin_unknown`.


# Marks in the text while it is collected. XML forbids these characters, so no document has them.
PARAGRAPH_END = "\x01"
LINE_BREAK = "\x02"
GAP = "\x03"  # Something was left out here. It becomes a space, unless punctuation follows.

_GAP_BEFORE_PUNCTUATION = re.compile(f"{GAP}+(?=[.,;:!?)\\]”。，、](?!\\w))")
_LEFT_OUT = (Role.SKIPPED, Role.OMITTED, Role.DELETED)
_STAND_IN = "stand-in"  # What the parser's errors call the text that replaces an outside file.
_MOVED = (Role.NOTE, Role.FLOATING)
_GROUPS = (Role.GROUP, Role.CHOICE)
_OF_GROUPS = (*_GROUPS, Role.READING, Role.VARIANT)

# Given an element's name and its parent's, without their namespaces, and its attributes, it
# returns the element's role, or else the text that the element stands for, such as `LINE_BREAK`.
Roles = Callable[[str, str, Mapping[str, str]], Role | str]


def roles(*groups: tuple[Role | str, str]) -> dict[str, Role | str]:
    """Return each element's role. A group is a role and its elements' names, parted by spaces."""
    return {name: role for role, names in groups for name in names.split()}


def attribute(attributes: Mapping[str, str], name: str) -> str:
    """Return the value that `attributes` has for `name` in any namespace, or an empty string."""
    for key, value in attributes.items():
        if key.rpartition("}")[2] == name:
            return value
    return ""


class Collector:
    """Gathers the text of `file` into paragraphs, and puts each note after its paragraph.

    A subclass is a target for lxml, which calls its `start`, `data` and `end` as it parses.
    """

    def __init__(self, file: File) -> None:
        self._file = file
        self._text: list[str] = []  # Where text goes now: the main text, or the innermost note.
        self._interrupted: list[list[str]] = []  # The texts that the open notes interrupt.
        self._notes: list[str] = []  # Finished notes, which wait for their paragraph to end.

    def paragraphs(self, steps: Iterable[object]) -> Iterator[str]:
        """Yield the paragraphs as they end. Each of the `steps` gives this some more text."""
        unfinished: list[str] = []
        for _ in steps:
            check()
            main_text = self._interrupted[0] if self._interrupted else self._text
            ended, mark, begun = "".join(main_text).rpartition(PARAGRAPH_END)
            main_text.clear()
            if mark:
                yield from _tidied("".join([*unfinished, ended]))
                unfinished.clear()
            unfinished.append(begun)
            if sum(map(len, unfinished)) > MAX_RECORD_BYTES:
                raise too_long(f"a paragraph of {self._file}")
        yield from _tidied("".join([*unfinished, *self._text, *self._notes]))

    def close(self) -> None:
        """Do nothing. lxml calls this at the document's end."""

    def _end_paragraph(self) -> None:
        self._text.append(PARAGRAPH_END)
        if self._notes and not self._interrupted:
            self._text += self._notes
            self._notes.clear()

    def _begin_note(self) -> None:
        self._interrupted.append(self._text)
        self._text = [PARAGRAPH_END]

    def _end_note(self) -> None:
        self._notes += [*self._text, PARAGRAPH_END]
        self._text = self._interrupted.pop()

    def _too_deep(self, limit: int) -> InputError:
        return InputError(f"{self._file} is nested deeper than the limit of {limit:,} levels.")


class Observer(Protocol):
    """Is told of an element and of all within it, whether that is read as text or left out."""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None: ...

    def data(self, text: str) -> None: ...

    def end(self, tag: str) -> None: ...


class _Enclosure(NamedTuple):
    """An open element whose text has marks around it."""

    depth: int
    closing: str
    earlier_notes: list[str] | None  # If it keeps its own notes, those that waited before it.


@dataclass
class _Choice:
    """An open `CHOICE`. Its first variant is set aside, in case no reading follows."""

    has_reading: bool = False
    variant: list[str] | None = None
    notes: list[str] = field(default_factory=list)  # The variant's own, once it has ended.


class Walker(Collector):
    """Collects the text of `file` as `role_of` directs, and refuses nesting past `most_depth`."""

    def __init__(self, file: File, role_of: Roles, most_depth: int) -> None:
        super().__init__(file)
        self._role_of = role_of
        self._most_depth = most_depth
        # The name and role of each open element, outermost first.
        self._open: list[tuple[str, Role | str]] = [("", Role.INLINE)]
        # The role of the open element that is left out. All within it has the same fate.
        self._left_out: Role | None = None
        self._open_verbatim = 0
        self._choices: list[_Choice] = []
        # The open elements that called for `rewrite`, each as its depth and its function.
        self._rewriters: list[tuple[int, Callable[[str], str]]] = []
        self._asked_marks: list[tuple[str, str]] = []  # From `enclose`, and not yet in the text.
        self._enclosures: list[_Enclosure] = []
        self._observer: Observer | None = None
        self._observed_depth = 0
        # The names of the elements within those that are left out. No role is asked for them.
        self.names_left_out: set[str] = set()

        # The rest serves only to place unknown elements.
        self._running_depth = 0  # The depth of the outermost open element of running text, or 0.
        self._ended_unknown = ""  # The name of an unknown element that no text has followed yet.
        self._ended_with_one_word = False  # Whether that element held one word at most.
        self._recent_text = ""  # The end of the text since an unknown element last began.

    def rewrite(self, rewriter: Callable[[str], str]) -> None:
        """Pass the text of the element whose role is being asked for through `rewriter`."""
        self._rewriters.append((len(self._open) + 1, rewriter))

    @property
    def depth(self) -> int:
        """How many elements are open around the one whose role is being asked for."""
        return len(self._open) - 1

    def enclose(self, opening: str, closing: str) -> None:
        """Put two marks around the text of the element whose role is being asked for.

        If `opening` begins with `PARAGRAPH_END`, the element's notes stay between them too.
        """
        self._asked_marks.append((opening, closing))

    def observe(self, observer: Observer) -> None:
        """Tell `observer` of the element whose role is being asked for, unless another listens."""
        if self._observer is None:
            self._observer, self._observed_depth = observer, len(self._open) + 1

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        """Open the element `tag`, which has these `attributes`."""
        if len(self._open) > self._most_depth:
            raise self._too_deep(self._most_depth)
        name = tag.rpartition("}")[2]
        if self._left_out:
            role: Role | str = Role.INLINE
            self.names_left_out.add(name)
        else:
            role = self._role_of(name, self._open[-1][0], attributes)
        self._open.append((name, role))
        if self._observer is not None:
            self._observer.start(tag, attributes)
        if role is Role.INLINE:
            pass
        elif isinstance(role, str):
            self._text.append(role)
        elif role in _LEFT_OUT:
            self._left_out = role
        elif role in _MOVED:
            self._begin_note()
        elif role is Role.UNKNOWN:
            self._begin_unknown(name)
        elif role in _OF_GROUPS:
            self._open[-1] = name, self._begin_in_group(role)
        else:
            if role is Role.RUNNING and not self._running_depth:
                self._running_depth = len(self._open)
            elif role is Role.VERBATIM:
                self._open_verbatim += 1
            self._end_paragraph()
        while self._asked_marks:
            self._begin_enclosure(*self._asked_marks.pop(0))

    def end(self, tag: str) -> None:
        """Close the innermost open element, which is `tag`."""
        while self._enclosures and self._enclosures[-1].depth == len(self._open):
            self._end_enclosure(self._enclosures.pop())
        if self._observer is not None:
            self._observer.end(tag)
            if self._observed_depth == len(self._open):
                self._observer = None
        if self._running_depth == len(self._open):
            self._running_depth = 0
        if self._rewriters and self._rewriters[-1][0] == len(self._open):
            self._rewriters.pop()
        name, role = self._open.pop()
        if role is Role.INLINE or isinstance(role, str):
            return
        if role in _LEFT_OUT:
            self._left_out = None
            if role is Role.OMITTED:
                self._text.append(GAP)
        elif role in _MOVED:
            self._end_note()
            if role is Role.NOTE:
                self._text.append(GAP)
        elif role is Role.UNKNOWN:
            self._end_unknown(name)
        elif role in _OF_GROUPS:
            self._end_in_group(role)
        else:
            if role is Role.VERBATIM:
                self._open_verbatim -= 1
            self._end_paragraph()

    def data(self, text: str) -> None:
        """Take a piece of the innermost open element's `text`."""
        if self._observer is not None:
            self._observer.data(text)
        if self._left_out:
            if self._left_out is Role.DELETED and re.search(r"\s", text):
                self._text.append(GAP)
            return
        if self._rewriters:
            text = self._rewriters[-1][1](text)
        if not text.isspace():
            # An element that has words of its own, beside its children, is running text.
            if not self._running_depth and self._open[-1][1] is not Role.INLINE:
                self._running_depth = len(self._open)
                if self._ended_unknown and text[:1].isalnum():
                    self._text.append(" ")
            self._ended_unknown = ""
            self._recent_text = self._recent_text[-40:] + text
        elif self._open[-1][1] in _GROUPS:
            return
        self._text.append(text.replace("\n", LINE_BREAK) if self._open_verbatim else text)

    def _begin_enclosure(self, opening: str, closing: str) -> None:
        if self._left_out:
            return
        earlier_notes = None
        if opening.startswith(PARAGRAPH_END):
            self._end_paragraph()
            earlier_notes, self._notes = self._notes, []
        self._text.append(opening)
        self._enclosures.append(_Enclosure(len(self._open), closing, earlier_notes))

    def _end_enclosure(self, enclosure: _Enclosure) -> None:
        if enclosure.earlier_notes is not None:
            self._text += self._notes
            self._notes = enclosure.earlier_notes
        self._text.append(enclosure.closing)

    def _begin_in_group(self, role: Role) -> Role:
        """Begin a group or one of its alternatives, and return the role that it has here."""
        if role is Role.CHOICE:
            self._choices.append(_Choice())
        if role in _GROUPS:
            return role
        choice = self._choices[-1] if self._choices else None
        if role is Role.READING and not (choice and choice.has_reading):
            if choice:
                choice.has_reading = True
            return Role.INLINE
        if choice is None or choice.has_reading or choice.variant is not None:
            self._left_out = Role.SKIPPED
            return Role.SKIPPED
        self._interrupted.append(self._text)
        self._text = choice.variant = []
        self._notes, choice.notes = choice.notes, self._notes
        return Role.VARIANT

    def _end_in_group(self, role: Role) -> None:
        if role is Role.VARIANT:
            choice = self._choices[-1]
            self._text = self._interrupted.pop()
            self._notes, choice.notes = choice.notes, self._notes
        elif role is Role.CHOICE:
            choice = self._choices.pop()
            if choice.variant and not choice.has_reading:
                self._text += choice.variant
                self._notes += choice.notes

    def _begin_unknown(self, name: str) -> None:
        """Part an unknown element from another that comes just before it.

        In running text, and in a series of words such as `<tok>We</tok><tok>go</tok>`, a space
        parts them. Elsewhere they are taken for the fields of a record, and each is a paragraph.
        """
        if self._ended_unknown:
            is_next_word = self._ended_unknown == name and self._ended_with_one_word
            if self._running_depth or is_next_word:
                self._text.append(" ")
            else:
                self._end_paragraph()
        self._recent_text = ""

    def _end_unknown(self, name: str) -> None:
        if not self._recent_text:  # An empty element, such as `<pause/>`, stands between words.
            self._text.append(" ")
        self._ended_unknown = name
        self._ended_with_one_word = len(self._recent_text.split(maxsplit=1)) < 2


def xml_paragraphs(file: File, binary: IO[bytes], role_of: Roles) -> Iterator[str]:
    """Yield the paragraphs of the XML in `binary`, as `role_of` directs. Errors name `file`."""
    return collected(file, binary, Walker(file, role_of, MAX_XML_DEPTH))


def collected(file: File, binary: IO[bytes], collector: Collector) -> Iterator[str]:
    """Yield the paragraphs that `collector` finds in the XML in `binary`. Errors name `file`."""
    return collected_from_pieces(file, byte_pieces(binary), collector)


def byte_pieces(binary: IO[bytes]) -> Iterator[bytes]:
    """Yield the rest of `binary` in pieces of a size that suits the parser."""
    while piece := binary.read(2**18):
        yield piece


def collected_from_pieces(
    file: File, pieces: Iterable[bytes], collector: Collector
) -> Iterator[str]:
    """As `collected`, for XML that comes in `pieces`."""
    from lxml import etree

    outside: list[str] = []  # The addresses that the document has asked for.

    class NoFiles(etree.Resolver):  # type: ignore[misc]
        """Any outside DTD is taken to declare the usual entities, and is never fetched.

        Every request is answered with declarations. They are an error within the text, so an
        entity that stands for another file's text is refused.
        """

        def resolve(self, url: str, name: str, context: Any) -> Any:
            # A prolog may name many sets of entities, and once is enough to declare them.
            declarations = '<!ENTITY nbsp "&#160;">' if outside else _usual_entities()
            outside.append(url)
            return self.resolve_string(declarations, context, base_url=_STAND_IN)

    parser = etree.XMLParser(
        target=collector,
        resolve_entities=True,  # Or else a prolog could not refer to its sets of entities.
        load_dtd=True,
        no_network=True,
    )
    parser.resolvers.add(NoFiles())

    def parse_in_steps() -> Iterator[None]:
        for piece in pieces:
            parser.feed(piece)
            yield
        parser.close()

    try:
        yield from collector.paragraphs(parse_in_steps())
        problems = [each.message for each in parser.feed_error_log if "ENTITY" in each.type_name]
    except etree.XMLSyntaxError as error:
        problems = [error.msg]
        if error.filename == _STAND_IN and "StartTag" in error.msg:
            raise InputError(
                f"{file} takes text from an outside entity, {outside[-1]!r}, which is never read."
            ) from None
    if problems and re.search("amplification|limit|too (big|long)", problems[0], re.IGNORECASE):
        raise InputError(f"{file} is past a limit on the expansion or size of XML: {problems[0]}")
    if problems:
        raise damaged(file, problems[0])


def _tidied(text: str) -> Iterator[str]:
    """Yield the paragraphs of collected `text`, with single spaces and without the marks."""
    if GAP in text:
        text = _GAP_BEFORE_PUNCTUATION.sub("", text).replace(GAP, " ")
    for paragraph in " ".join(text.split()).split(PARAGRAPH_END):
        if LINE_BREAK in paragraph:
            paragraph = "\n".join(map(str.strip, paragraph.split(LINE_BREAK)))
        if paragraph := paragraph.strip():
            yield paragraph


@cache
def _usual_entities() -> str:
    """Return a DTD that declares HTML's named characters, such as `&mdash;`."""
    coded = {name: "".join(f"&#38;#{ord(c)};" for c in text) for name, text in html5.items()}
    return "".join(f'<!ENTITY {name[:-1]} "{coded[name]}">' for name in coded if name[-1] == ";")
