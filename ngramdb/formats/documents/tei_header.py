"""What a TEI header says of its text, and of the persons who speak in it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder

from ngramdb.formats.documents.markup import Role, Walker
from ngramdb.formats.documents.xml_source import walked
from ngramdb.formats.records.records import too_long
from ngramdb.formats.speakers import spelled_sex
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_RECORD_BYTES, MAX_XML_DEPTH

# The elements that a `Header` is to observe.
HEADER_ELEMENTS = ("teiheader", "standoff", "listperson")

_PERSONS = ("person", "persongrp")
# Where the text's date may stand, best first. `<publicationStmt>` dates only the file.
_DATED = ("creation", "setting", "event", "bibl", "biblfull", "biblstruct")
_EVENTS_OF_A_PLAY = ("written", "premiere", "print")
_NO_TRAITS = ("bibl", "figure", "idno", "listevent", "note", "ptr")
_YEAR = re.compile(r"^-[0-9]{4}|(?<![0-9])[0-9]{4}(?![0-9])")
_ELEMENT_SIZE = 200  # About the bytes that an element takes in memory, without its text.

Fields = dict[str, str]


class _Trait(NamedTuple):
    """One thing that is said of a person, with the ISO dates between which it holds, if any."""

    field: str
    value: str
    first_day: str = ""
    last_day: str = ""

    def holds_on(self, date: str) -> bool:
        """Whether it holds at some time of `date`. Any of the dates may be a year or a month."""
        has_begun = self.first_day[: len(date)] <= date
        return has_begun and date[: len(self.last_day)] <= self.last_day


class Header:
    """Gathers a header of `file` as a `Walker`'s observer, holding only one entry at a time.

    Persons are kept only if it `wants_persons`. One whom it does not list is looked for in the
    header `above` it.
    """

    def __init__(self, file: File, above: "Header | None" = None, *, wants_persons: bool) -> None:
        self._file = file
        self._above = above
        self._wants_persons = wants_persons
        self._titles: Fields = {}
        self._dates: dict[int, tuple[int, str]] = {}  # The earliest of each rank, with its year.
        self._persons: dict[str, list[_Trait]] = {}
        self._open: list[str] = []
        self._entry: TreeBuilder | None = None  # The element that is being gathered.
        self._entry_depth = 0
        self._size = 0

    def fields(self) -> Fields:
        """The text's `title`, `author`, `date` and `year`, as far as they are given."""
        if not self._dates:
            return dict(self._titles)
        year, date = self._dates[min(self._dates)]
        return self._titles | {"date": date, "year": str(year)}

    def person(self, id: str, date: str) -> Fields | None:
        """The fields of the person with that `id`, or None if there is none.

        If `date` is in ISO's form, what held only at other times is left out.
        """
        if id not in self._persons:
            return self._above.person(id, date) if self._above else None
        values: dict[str, dict[str, None]] = {}
        for trait in self._persons[id]:
            if not _YEAR.match(date) or trait.holds_on(date):
                values.setdefault(trait.field, {})[trait.value] = None
        fields = {field: "; ".join(each) for field, each in values.items()}
        if "name" in values:  # Any others are translations and variants.
            fields["name"] = next(iter(values["name"]))
        return fields

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        """Open the element `tag`, which has these `attributes`."""
        name = local_name(tag)
        if self._entry is None and self._is_entry(name):
            self._entry, self._entry_depth = TreeBuilder(), len(self._open)
        self._open.append(name)
        if self._entry is not None:
            self._grow(_ELEMENT_SIZE + sum(map(len, attributes.values())))
            self._entry.start(name, attribute_fields(attributes))

    def data(self, text: str) -> None:
        """Take a piece of the innermost open element's `text`."""
        if self._entry is not None:
            self._grow(len(text))
            self._entry.data(text)

    def end(self, tag: str) -> None:
        """Close the innermost open element, which is `tag`."""
        name = self._open.pop()
        if self._entry is not None:
            element = self._entry.end(name)
            if len(self._open) == self._entry_depth:
                self._entry, self._size = None, 0
                self._take(element)

    def _is_entry(self, name: str) -> bool:
        if name in _PERSONS:
            return self._wants_persons
        if name == "titlestmt":
            return self._open[-1:] == ["filedesc"]
        if name.startswith("bibl"):
            return name in _DATED and "sourcedesc" in self._open
        return name in _DATED and not any(each in _PERSONS for each in self._open)

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > MAX_RECORD_BYTES:
            raise too_long(f"an entry in the header of {self._file}")

    def _take(self, entry: Element) -> None:
        if entry.tag in _PERSONS:
            if id := entry.get("id"):
                self._persons[id] = list(_traits(entry))
        elif entry.tag == "titlestmt":
            titles = entry.findall("title[@type='main']") or entry.findall("title")
            authors = filter(None, map(_name_in, entry.findall("author")))
            found = {"title": _text(titles[0]) if titles else "", "author": "; ".join(authors)}
            self._titles = {field: value for field, value in found.items() if value}
        elif entry.tag != "event":
            for element in entry.iter("date"):
                self._take_date(element, entry.tag)
        elif entry.get("type") in _EVENTS_OF_A_PLAY:
            self._take_date(entry, entry.tag)

    def _take_date(self, element: Element, place: str) -> None:
        date = _first_of(element, "when", "from", "notbefore", "notafter") or _text(element)
        if year := _YEAR.search(date):
            rank = min(_DATED.index(place), _DATED.index("bibl"))  # All sources rank alike.
            found = int(year[0]), date
            self._dates[rank] = min(found, self._dates.get(rank, found))


_last_list: dict[str, Header] = {}  # By its digest. Thousands of files may share it.


def listed_persons(person_list: File) -> Header:
    """The persons of a file that holds a `<listPerson>`."""
    if header := _last_list.get(person_list.first_digest):
        return header
    header = Header(person_list, wants_persons=True)

    def role(name: str, parent: str, attributes: Mapping[str, str]) -> Role:
        walker.observe(header)
        return Role.SKIPPED

    walker = Walker(person_list, role, MAX_XML_DEPTH)
    for _ in walked(person_list, walker):
        pass
    _last_list.clear()
    _last_list[person_list.first_digest] = header
    return header


def local_name(name: str) -> str:
    """An element's or an attribute's `name`, in lower case and without its namespace."""
    return name.rpartition("}")[2].lower()


def attribute_fields(attributes: Mapping[str, str]) -> Fields:
    """The `attributes` that have a value, by their `local_name`."""
    return {local_name(key): value.strip() for key, value in attributes.items() if value.strip()}


def without_hashes(pointers: str) -> str:
    """Pointers such as `#a #b` as the ids that they point to, `a b`."""
    return " ".join(each.rpartition("#")[2] for each in pointers.split())


def _traits(person: Element) -> Iterable[_Trait]:
    traits = [_Trait(field, value) for field, value in person.items() if field != "id"]
    for child in person:
        if child.tag in ("persname", "name"):
            field, value = "name", _text(child)
        else:
            field, value = child.tag, _value_of(child)
        if value and field not in _NO_TRAITS:
            traits.append(_Trait(field, value, child.get("from", ""), child.get("to", "")))
    for trait in traits:
        yield trait._replace(value=spelled_sex(trait.value)) if trait.field == "sex" else trait


def _value_of(element: Element) -> str:
    """An element's value: the one that is meant for programs, if it has one."""
    value = _first_of(element, "value", "when", "key")
    if not value and element.get("ref", "").startswith("#"):
        value = without_hashes(element.get("ref", ""))
    if not value and (date := element.find("date")) is not None:
        value = _value_of(date)
    return value or _text(element)


def _name_in(author: Element) -> str:
    name = author.find("persname")
    return _text(author if name is None else name)


def _first_of(element: Element, *attributes: str) -> str:
    return next(filter(None, map(element.get, attributes)), "")


def _text(element: Element) -> str:
    """An element's text, without identifiers and notes. The parts of a name are kept apart."""
    pieces = [element.text or ""]
    for child in element:
        inner = "" if child.tag in ("idno", "note") else _text(child)
        is_part = child.tag.endswith("name") or child.tag in ("lb", "namelink")
        pieces += [f" {inner}" if is_part else inner, child.tail or ""]
    return " ".join("".join(pieces).split())
