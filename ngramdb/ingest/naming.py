"""Match a sheet's rows to documents by name, with or without folder and extension."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.formats.records.sheets import as_name, shorter_names

_RECORD = re.compile(r":\d+(#\d+)?$")  # How a record's name ends.
_LONGEST_NAME = 1000
_LEADING_ZEROS = re.compile(r"^0+(?=[0-9]+$)")
_ZERO_FRACTION = re.compile(r"^([0-9]+)\.0$")  # pandas writes 1 as 1.0 in a column with gaps.


class Named(NamedTuple):
    """A stored document, with each name by which a sheet's row may mean it."""

    id: int
    name: str
    source: int | None
    file: str | None
    path: str | None
    metadata: str
    sheet: str | None

    def shares_file_with(self, other: "Named") -> bool:
        """Two uploads may have one path, but then they have different names."""
        return self.path is not None and (self.path, self.file) == (other.path, other.file)


@dataclass
class Rows:
    """Rows and documents go by their places in their lists."""

    keys: list[str]
    documents: list[Named]
    of_documents: dict[int, int] = field(default_factory=dict)
    by_field: bool = False
    lost_zeros: int = 0  # How many documents were found only without their leading zeros.

    @property
    def used(self) -> int:
        """How many rows describe a document."""
        return len(set(self.of_documents.values()))

    def unmatched(self) -> list[int]:
        """The rows whose key no document has."""
        used = {self.keys[row] for row in self.of_documents.values()}
        return [row for row, key in enumerate(self.keys) if key not in used]

    def is_of_file(self, place: int) -> bool:
        """Whether the document's row describes its whole file, with any records that it gains."""
        document = self.documents[place]
        if document.source is None:
            return False
        if not _RECORD.search(document.name):
            return True
        return not self.by_field and not _RECORD.search(self.keys[self.of_documents[place]])

    def check(self, origins: list[str], fields: list[str]) -> None:
        """Refuse rows that contradict each other, and a name that fits two files."""
        used, first_rows = {self.keys[row] for row in self.of_documents.values()}, dict[str, int]()
        for row, key in enumerate(self.keys):
            if key in used and fields[first_rows.setdefault(key, row)] != fields[row]:
                raise InputError(f"{origins[row]}: '{key}' has a second row, with other values.")
        first_uses: dict[int, Named] = {}
        for place, row in () if self.by_field else self.of_documents.items():
            ours = self.documents[place]
            first = first_uses.setdefault(row, ours)
            if first is not ours and not first.shares_file_with(ours):
                raise InputError(
                    f"{origins[row]}: '{self.keys[row]}' could be '{first.name}' or "
                    f"'{ours.name}'. Write it with its folder and extension."
                )


def name_test(documents: list[Named]) -> Callable[[str], bool]:
    """A test of whether a cell could name one of the `documents`, in any way that a key may."""
    names = {_without_zeros(name.casefold()) for each in documents for name in _all_names(each)}

    def names_document(cell: str) -> bool:
        key = _without_fraction(as_name(cell[-_LONGEST_NAME:]).casefold())
        return not names.isdisjoint(map(_without_zeros, shorter_names(key)))

    return names_document


def matched_rows(keys: list[str], documents: list[Named], column: str, zeros: bool) -> Rows:
    """Closer likenesses go first, and a row that has found its documents is not tried further.

    If `zeros`, a key may have lost its leading zeros, as numbers do in a spreadsheet.
    """
    rows = Rows(keys, documents)

    def match(
        of_key: Callable[[str], Iterable[str]],
        of_document: Callable[[Named], Iterable[str]],
        fold: Callable[[str], str] = str,
    ) -> None:
        free: dict[str, list[int]] = {}
        for row in rows.unmatched():
            for name in of_key(keys[row]):
                free.setdefault(fold(name), []).append(row)
        free.pop("", None)
        for place, document in enumerate(documents) if free else ():
            if place not in rows.of_documents:
                names = map(fold, of_document(document))
                found = next((free[name] for name in names if name in free), [])
                # Rows that end alike, such as a/1.txt and b/1.txt, say nothing of 1.txt.
                if len({keys[row] for row in found}) == 1:
                    rows.of_documents[place] = found[0]

    for fold in (str, str.casefold):
        match(_itself, _whole_names, fold)
        match(_itself, _all_names, fold)
        match(shorter_names, _whole_names, fold)
    if zeros:
        exact = len(rows.of_documents)
        match(
            lambda key: [_without_fraction(key)],
            lambda document: map(_without_zeros, _all_names(document)),
        )
        rows.lost_zeros = len(rows.of_documents) - exact
    return rows


def rows_by_field(keys: list[str], documents: list[Named], column: str, zeros: bool) -> Rows:
    """Match the keys with the documents' own values in the field that has the column's name.

    `zeros` is as for `matched_rows`.
    """
    first = {key: row for row, key in reversed(list(enumerate(keys))) if key}
    values = [as_name(json.loads(each.metadata).get(column)) for each in documents]
    found = {place: first[value] for place, value in enumerate(values) if value in first}
    rows = Rows(keys, documents, found, by_field=True)
    first = {_without_fraction(key): row for key, row in first.items()} | first
    exact, spellings = set(values), dict[str, str]()
    for place, value in enumerate(values) if zeros else ():
        key = _without_zeros(value)
        if place in found or key not in first or (key != value and key in exact):
            continue
        if spellings.setdefault(key, value) != value:
            raise InputError(
                f"'{key}' in the sheet's column '{column}' could be '{spellings[key]}' or "
                f"'{value}'. Save the column as text, with its leading zeros."
            )
        found[place] = first[key]
        rows.lost_zeros += 1
    return rows


def _without_zeros(name: str) -> str:
    return _LEADING_ZEROS.sub("", name)


def _without_fraction(key: str) -> str:
    return _ZERO_FRACTION.sub(r"\1", key)


def _itself(key: str) -> list[str]:
    return [key]


def _whole_names(document: Named) -> list[str]:
    return [as_name(document.name), as_name(document.file)]


def _all_names(document: Named) -> Iterator[str]:
    yield from shorter_names(as_name(document.path))
    yield from shorter_names(as_name(document.name))
