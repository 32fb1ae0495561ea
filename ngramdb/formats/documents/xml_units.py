"""Make a document of each element of XML that the option `unit` names, and give it fields.

While the text is collected, marks are put around each unit's, as paragraphs of their own. They
move with the text, as a note's does, and `Units.grouped` parts it at them.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count, groupby
from typing import NamedTuple

from ngramdb.errors import InputError, did_you_mean
from ngramdb.formats.documents.markup import PARAGRAPH_END, Walker
from ngramdb.formats.documents.tei_header import Fields, Header, attribute_fields, without_hashes
from ngramdb.formats.documents.tei_tokens import without_marks
from ngramdb.formats.metadata import OWN_ATTRIBUTES
from ngramdb.formats.speakers import spelled_sex
from ngramdb.runtime.files.reading import File

log = logging.getLogger("ngramdb")

# XML forbids these characters, so no document has them. The unit's number follows the first.
_UNIT_START = "\x07"
_UNIT_END = "\x08"

# These say how an element looks or is encoded.
_NO_FIELDS = {"base", "facs", "rend", "rendition", "schemalocation", "space", "style"}
_MOST_NAMED = 5  # So many unknown speakers are named in a warning.
_LONGEST_LABEL = 1000


class _Element(NamedTuple):
    name: str
    attributes: Fields


@dataclass(eq=False)
class _Unit:
    elements: tuple[_Element, ...]  # Those around it, outermost first, and then its own.
    header: Header
    is_empty: bool = True  # So far it has had no text and no unit within it.


class _SpeakerLabel:
    """Observes a `<speaker>`, and makes its text an attribute of the `speech`."""

    def __init__(self, speech: _Element) -> None:
        self._speech = speech
        self._text = ""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        pass

    def data(self, text: str) -> None:
        self._text = (self._text + text)[:_LONGEST_LABEL]

    def end(self, tag: str) -> None:
        if label := " ".join(self._text.split()).rstrip(" .:"):
            self._speech.attributes["speaker"] = label


class Units:
    """Follows the units of `file` as the `walker` meets them."""

    def __init__(self, file: File, walker: Walker) -> None:
        self._file = file
        self._walker = walker
        self._name = file.options.unit_name or ""
        self._open: list[_Element] = []
        self._numbers = count()
        self._waiting: dict[int, _Unit] = {}  # Those whose text `grouped` has not reached.
        self._unknown_speakers: dict[str, None] = {}

    def note(self, name: str, attributes: Mapping[str, str], header: Header) -> None:
        """Take the element `name`, whose role is being asked for, and which `header` describes."""
        del self._open[self._walker.depth :]
        if name == "speaker" and self._open and self._open[-1].name == "sp":
            self._walker.observe(_SpeakerLabel(self._open[-1]))
        self._open.append(_Element(name, attribute_fields(attributes) if attributes else {}))
        if name == self._name:
            number = next(self._numbers)
            self._waiting[number] = _Unit(tuple(self._open), header)
            self._walker.enclose(
                f"{PARAGRAPH_END}{_UNIT_START}{number}{PARAGRAPH_END}",
                f"{PARAGRAPH_END}{_UNIT_END}{PARAGRAPH_END}",
            )

    def grouped(self, paragraphs: Iterable[str]) -> Iterator[tuple[Fields, Iterator[str]]]:
        """Yield each document's fields and paragraphs, given all `paragraphs` with their marks.

        Text belongs to the innermost unit. If that parts an outer unit's text, each stretch is a
        document. Text in no unit is left out, and counted.
        """
        has_units, size = False, 0
        for unit, pairs in groupby(self._with_units(paragraphs), lambda pair: pair[0]):
            has_units, fields = True, self._fields(unit)
            size += sum(map(len, fields)) + sum(map(len, fields.values()))
            self._file.expand("fields", size)  # A long attribute is repeated for each unit in it.
            yield fields, (paragraph for _, paragraph in pairs if paragraph)
        if self._file.words_outside_units and not has_units:
            near = did_you_mean(self._name, self._file.elements - {self._name})
            raise InputError(
                f"{self._file} has no <{self._name}> in its text, to be its `unit`.{near}\n"
                f"It has {', '.join(sorted(self._file.elements)[:40])}."
            )
        if self._unknown_speakers:
            log.warning(
                "%s: no header or list of persons describes %s, so `who` brings no fields.",
                self._file,
                ", ".join(map(repr, self._unknown_speakers)),
            )

    def _with_units(self, paragraphs: Iterable[str]) -> Iterator[tuple[_Unit, str]]:
        """Each paragraph of text with its unit. An empty unit comes once, with no text."""
        self._file.words_outside_units = 0
        open_units: list[_Unit] = []
        for paragraph in paragraphs:
            if paragraph == _UNIT_END:
                if (unit := open_units.pop()).is_empty:
                    yield unit, ""
                continue
            if open_units:
                open_units[-1].is_empty = False
            if paragraph.startswith(_UNIT_START):
                open_units.append(self._waiting.pop(int(paragraph[1:])))
            elif open_units:
                yield open_units[-1], paragraph
            else:
                self._file.words_outside_units += len(without_marks(paragraph).split())

    def _fields(self, unit: _Unit) -> Fields:
        """Of two values with one name, the nearer has that name, and the other a prefix."""
        *around, own = unit.elements
        fields = {key: value for key, value in own.attributes.items() if key not in _NO_FIELDS}

        def add(prefix: str, more: Fields) -> None:
            for key, value in more.items():
                if key in _NO_FIELDS:
                    continue
                if key in OWN_ATTRIBUTES or fields.get(key, value) != value:
                    key = f"{prefix}_{key}"
                fields.setdefault(key, value)

        for element in reversed(around):
            add(element.name, element.attributes)
        for name, attributes in reversed(unit.elements):
            if name.startswith("div") and "n" in attributes and "type" in attributes:
                fields.setdefault(attributes["type"].lower(), attributes["n"])  # As in act = 1.
        add("header", unit.header.fields())
        if "sex" in fields:
            fields["sex"] = spelled_sex(fields["sex"])
        if "who" in fields:
            add("who", self._shared_by(fields["who"], unit.header, fields.get("date", "")))
            fields["who"] = without_hashes(fields["who"])
        return fields

    def _shared_by(self, who: str, header: Header, date: str) -> Fields:
        """The fields on which all the speakers that `who` points to agree."""
        persons = []
        for pointer in who.split():
            person = header.person(without_hashes(pointer), date)
            if person is None and "#" in pointer and len(self._unknown_speakers) < _MOST_NAMED:
                self._unknown_speakers[pointer] = None
            persons.append(person or {})
        return {
            field: value
            for field, value in persons[0].items()
            if all(other.get(field) == value for other in persons)
        }
