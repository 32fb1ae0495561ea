"""Find a table's header among its first rows, for CSV and Excel alike."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ngramdb.errors import InputError
from ngramdb.formats.metadata import field_name
from ngramdb.formats.records.records import holder_of

log = logging.getLogger("ngramdb")

ROWS_SEARCHED_FOR_HEADER = 20
# What people call the column that names documents.
USUAL_KEYS = (
    "document",
    "file",
    "filename",
    "file_name",
    "file name",
    "doc_id",
    "path",
    "name",
    "id",
)

# A number, a date or a file's name: what a column holds, but is seldom called.
_VALUE = re.compile(r"[\W\d_]*\d[\W_]*|\S*\d\.[a-z]\w{1,3}|.*\.(txt|docx|pdf|html?|xml)")
_CHARACTERS_COMPARED = 200
_CHARACTERS_QUOTED = 60


class TopRow(NamedTuple):
    """One of a table's first rows that are not empty. `number` counts from 1, as users do.

    `is_merged_down` says that one of its cells is merged with the cell below.
    """

    number: int
    cells: Sequence[str]
    is_merged_down: bool = False

    @property
    def names(self) -> list[str]:
        """The cells as they would be named if they were the header."""
        return [field_name(cell.encode(errors="replace").decode()) for cell in self.cells]

    @property
    def filled(self) -> list[str]:
        """The names that are not blank."""
        return [name for name in self.names if name]


@dataclass(frozen=True)
class Header:
    """The `rows` that name the columns (one or two), and the rows `above` them."""

    above: Sequence[TopRow]
    rows: Sequence[TopRow]

    def names(self, origin: str) -> list[str]:
        """A name for each column. `origin` names the table in the error for a repeated one."""
        width = max(len(row.cells) for row in self.rows)
        upper, lower = (_padded(row.names, width) for row in (self.rows[0], self.rows[-1]))
        names = [below or above for above, below in zip(upper, lower, strict=True)]
        groups = [*self.above, *self.rows][-2:-1]
        if groups and len(groups[0].filled) > 1:
            names = _with_groups(names, _padded(groups[0].names, width))
        names = [name or f"column_{place}" for place, name in enumerate(names, 1)]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise InputError(f"{origin} has two columns named '{repeated}'. Rename one.")
        return names

    def report(self, origin: str, unit: str) -> None:
        """Say what was not read as a record. `unit` is `line` or `row`."""
        first, last = self.rows[0].number, self.rows[-1].number
        if self.above:
            texts = (" ".join(" ".join(row.cells).split()) for row in self.above)
            quoted = ", ".join(repr(text[:_CHARACTERS_QUOTED]) for text in texts)
            log.warning(
                "%s has its header on %s %d. Passed over, above it: %s.",
                origin,
                unit,
                first,
                quoted,
            )
        if first != last:
            log.warning("Took %ss %d and %d of %s as one header.", unit, first, last, origin)


@dataclass(frozen=True)
class SheetClues:
    """What shows a metadata sheet's header: its `key` column, or the cells that name documents."""

    key: str | None = None
    names_document: Callable[[str], bool] = lambda cell: False


def find_header(
    rows: Sequence[TopRow], column: str | None, origin: str, unit: str, clues: SheetClues | None
) -> Header | None:
    """The header among a table's first `rows`, or None if none of them names the text's `column`.

    With no `column` the table is a metadata sheet, and any `clues` are used. If a row could be
    the header or a record, the error says so, with `origin` and `unit`.
    """
    if not column:
        return _header_of_sheet(rows, clues or SheetClues(), origin, unit) if rows else None
    places = [place for place, row in enumerate(rows) if holder_of(column, row.names)]
    if not places:
        return None
    place = places[0]
    if place > 0 and _goes_on_below(rows, place - 1) and _is_under_titles(rows, place - 1, column):
        return Header(rows[: place - 1], rows[place - 1 : place + 1])
    if place > 0 and not _is_under_titles(rows, place, column):
        raise InputError(
            f"{origin}: cannot tell whether the header is {unit} {rows[0].number} or {unit} "
            f"{rows[place].number}, which has '{column}'.\nIf it is the later one, delete the "
            f"{unit}s above it. If not, name the column that holds the text with `text_column`."
        )
    for later in places[1:]:
        is_wider = len(rows[later].filled) > len(rows[place].filled)
        if _reads_as_header(rows, place) and len(rows[place].filled) > 2 and later > place + 1:
            break
        if is_wider and _is_under_titles(rows, later, column):
            place = later
    return _header_at(rows, place, column)


def _header_at(rows: Sequence[TopRow], place: int, column: str | None) -> Header:
    height = 2 if _goes_on_below(rows, place, column) else 1
    return Header(rows[:place], rows[place : place + height])


def _header_of_sheet(rows: Sequence[TopRow], clues: SheetClues, origin: str, unit: str) -> Header:
    """The row that holds the key, or else the one above the first row that names a document."""
    holding = [place for place, row in enumerate(rows) if clues.key in row.filled]
    if holding:
        place = holding[0]
        while place + 1 in holding:  # A group may be named as its first column is.
            place += 1
        return _header_at(rows, place, clues.key)

    # A sheet may begin with the rows of documents that the corpus lacks. So the header is not
    # always just above: it is the first row up to there that is no title.
    first_record = _first_naming_row(rows, clues)
    end = first_record or len(rows)
    place = next(place for place in range(end) if not _is_title(rows, place, end))
    header = _header_at(rows, place, None)
    has_spare_rows = first_record and first_record > place + len(header.rows)
    if has_spare_rows and not _has_usual_key(rows[place]) and _reads_as_header(rows, end - 1):
        if _has_usual_key(rows[end - 1]):
            return _header_at(rows, end - 1, None)
        raise InputError(
            f"{origin}: cannot tell whether the header is {unit} {rows[place].number} or {unit} "
            f"{rows[end - 1].number}.\nName the column that holds the documents' names with `key`."
        )
    return header


def _first_naming_row(rows: Sequence[TopRow], clues: SheetClues) -> int | None:
    """Where the column that names the most documents first names one, below the top row."""
    places_by_column: dict[int, list[int]] = {}
    for place, row in enumerate(rows[1:], 1):
        for column, cell in enumerate(row.cells):
            if clues.names_document(cell):
                places_by_column.setdefault(column, []).append(place)
    return max(places_by_column.values(), key=len)[0] if places_by_column else None


def _is_title(rows: Sequence[TopRow], place: int, end: int) -> bool:
    """Whether a later row, before `end`, would name more of a sheet's columns than this one."""
    if place + 1 == end or _goes_on_below(rows, place):
        return False
    row, later = rows[place], rows[place + 1 : end]
    if row.filled[0].startswith("# "):
        return True
    if len(row.filled) == 1 and row.names[0]:
        return any(len(each.filled) > 1 for each in later)
    # The first column may be an index, and one that is mostly empty may be notes. Neither needs
    # a name.
    records = rows[end:] or later
    uses = Counter(column for each in records for column in _filled_columns(each))
    needed = {column for column, count in uses.items() if column and 2 * count > len(records)}
    named = len(needed & _filled_columns(row))
    return any(
        len(needed & _filled_columns(each)) > named and not _has_values(each) for each in later
    )


def _filled_columns(row: TopRow) -> set[int]:
    return {column for column, cell in enumerate(row.cells) if cell.strip()}


def _is_under_titles(rows: Sequence[TopRow], place: int, column: str) -> bool:
    """Whether the row at `place` is a header, and all above it are titles, notes or groups."""
    row = rows[place]
    above = [each for each in rows[:place] if not each.filled[0].startswith("# ")]
    if not above:
        return True
    is_set_apart = row.number > rows[place - 1].number + 1
    are_narrower = all(len(each.filled) < len(row.filled) for each in above)
    # A lone name further right may be a header whose first column, an index, has no name.
    are_titles = all(len(each.filled) == 1 and each.names[0] for each in above)
    if not any(holder_of(column, each.names) for each in above):
        if are_titles or not _has_values(row):
            return is_set_apart or are_narrower
        return False
    if are_narrower and are_titles and above[-1].filled[0] not in (*USUAL_KEYS, column):
        return not _has_values(row) or _has_usual_key(row)
    return are_narrower and _reads_as_header(rows, place)


def _reads_as_header(rows: Sequence[TopRow], place: int) -> bool:
    """Whether a row is all words, and names a key or has only values under one of its words."""
    row, below = rows[place], [each.names for each in rows[place + 1 :]]
    if _has_values(row):
        return False
    if _has_usual_key(row):
        return True
    for name, *cells in zip(row.names, *below, strict=False):
        if name not in ("", "na", "n/a", "-") and cells and all(map(_is_value, cells)):
            return True
    return False


def _goes_on_below(rows: Sequence[TopRow], place: int, column: str | None = None) -> bool:
    """Whether the next row names the columns within groups, and is blank under the main one."""
    if place + 1 == len(rows):
        return False
    width = max(len(row.cells) for row in rows[place : place + 2])
    upper, lower = (_padded(row.names, width) for row in rows[place : place + 2])
    main = upper.index(holder_of(column or "", upper) or rows[place].filled[0])
    if lower[main]:
        return False
    if rows[place].is_merged_down:
        return True
    # A group's name stands over its first column, and leaves the next one blank.
    grouped = {
        first + 1
        for first in range(width - 1)
        if upper[first] and not upper[first + 1] and lower[first] and lower[first + 1]
    }
    if not _has_values(rows[place + 1]):
        return bool(grouped)
    # Years may name columns. A record would have a first cell, and a stray note none below it.
    return not lower[0] and any(grouped & _filled_columns(row) for row in rows[place + 2 :][:1])


def _with_groups(names: list[str], groups: list[str]) -> list[str]:
    """A name that comes twice is told apart by the group that it stands under."""
    told_apart, group = [], ""
    for name, above in zip(names, groups, strict=False):
        group = above or group
        is_repeated = name and names.count(name) > 1
        told_apart.append(f"{group} {name}".strip() if is_repeated else name)
    return told_apart


def _has_usual_key(row: TopRow) -> bool:
    return any(name in USUAL_KEYS for name in row.filled)


def _has_values(row: TopRow) -> bool:
    return any(map(_is_value, row.filled))


def _is_value(name: str) -> bool:
    return len(name) <= _CHARACTERS_COMPARED and bool(_VALUE.fullmatch(name))


def _padded(names: list[str], width: int) -> list[str]:
    return names + [""] * (width - len(names))
