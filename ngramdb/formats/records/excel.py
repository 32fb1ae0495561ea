"""Excel workbooks: the rows of every visible sheet that has the column."""

import logging
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from ngramdb.errors import InputError
from ngramdb.formats.metadata import Columns
from ngramdb.formats.reader import Reader
from ngramdb.formats.records.header import (
    ROWS_SEARCHED_FOR_HEADER,
    Header,
    SheetClues,
    TopRow,
    find_header,
)
from ngramdb.formats.records.records import Records, Runs, holder_of, no_column
from ngramdb.formats.records.workbook_survey import SheetSurvey, check_text, survey
from ngramdb.runtime.files.reading import File, damaged
from ngramdb.runtime.limits import RECORDS_AT_ONCE

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

log = logging.getLogger("ngramdb")

Rows = Iterator[tuple[int, list[Any]]]  # Each with its number, from 1.


class Tab:
    """One visible sheet of a workbook. It can be read once. `origin` names it in messages."""

    def __init__(self, file: File, sheet: "CalamineSheet", found: SheetSurvey, origin: str) -> None:
        self.name, self.origin = sheet.name, origin
        self._file, self._sheet, self._survey = file, sheet, found
        rows: Rows = enumerate(sheet.iter_rows(preserve_errors=True) if sheet.height else [], 1)
        self._rows: Rows = (row for row in rows if row[1].count("") < len(row[1]))
        shown = (row for row in self._rows if any(_text(cell).strip() for cell in row[1]))
        self._top = list(islice(shown, ROWS_SEARCHED_FOR_HEADER))
        self._errors: list[str] = []

    @property
    def is_empty(self) -> bool:
        """Whether it has neither a value nor a formula."""
        return not self._top and not self._survey.unsaved

    def header(self, column: str | None, clues: SheetClues | None = None) -> Header:
        """The header that `find_header` finds by the `column` or the `clues`, or else an error."""
        merged = self._sheet.merged_cell_ranges if self._survey.has_merged_cells else []
        tall = {first[0] + 1 for first, last in merged if last[0] > first[0]}
        top = [TopRow(n, list(map(_text, cells)), n in tall) for n, cells in self._top]
        if header := find_header(top, column, self.origin, "row", clues):
            return header
        self._require_saved_values()
        raise no_column(self.origin, column or "", top[0].names)

    def records(self, column: str | None, clues: SheetClues | None = None) -> Runs:
        """The rows under the header. What was passed over is reported after the last."""
        self._require_saved_values()
        header = self.header(column, clues)
        names, last = header.names(self.origin), header.rows[-1].number
        rows: Rows = chain((row for row in self._top if row[0] > last), self._rows)
        if self._survey.has_merged_cells:
            holder = holder_of(column or "", names)
            rows = self._unmerged(rows, names.index(holder) if holder else None)
        while some := list(islice(rows, RECORDS_AT_ONCE)):
            numbers, lists = zip(*some, strict=True)
            columns: Columns = {}
            for name, cells in zip(names, zip(*lists, strict=True), strict=True):
                sound = self._without_errors(cells, numbers, name)
                columns[name] = list(map(_text if name == column else _value, sound))
            yield Records([f"{self.origin}, row {number}" for number in numbers], columns)
        header.report(self.origin, "row")
        if self._errors:
            log.warning(
                "Cells of %s that hold an error were read as empty (%s). The first: %s.",
                self.origin,
                f"{len(self._errors):,}",
                self._errors[0],
            )
        if hidden := self._survey.hidden_rows:
            log.warning("The hidden rows of %s were read too (%s).", self.origin, f"{hidden:,}")

    def _require_saved_values(self) -> None:
        if self._survey.unsaved:
            raise InputError(
                f"{self.origin}: {self._survey.unsaved} has a formula with no saved value. "
                "Open the workbook in a spreadsheet program, and save it again."
            )

    def _without_errors(
        self, cells: tuple[Any, ...], numbers: tuple[int, ...], name: str
    ) -> tuple[Any, ...]:
        from python_calamine import CellError

        if CellError not in set(map(type, cells)):
            return cells
        for number, cell in zip(numbers, cells, strict=True):
            if isinstance(cell, CellError):
                self._errors.append(f"{cell.value} in row {number}, under '{name}'")
        return tuple("" if isinstance(cell, CellError) else cell for cell in cells)

    def _unmerged(self, rows: Rows, text_place: int | None) -> Rows:
        """Give a merged cell's value to each row of its first column. A text counts only once."""
        waiting = sorted(self._sheet.merged_cell_ranges, reverse=True)
        first_column = self._sheet.start[1] if self._sheet.start else 0
        covering: list[tuple[int, int, Any]] = []  # The last row, the place and the value.
        size = 0
        for number, cells in rows:
            while waiting and waiting[-1][0][0] < number:
                (top, left), (bottom, _) = waiting.pop()
                place = left - first_column
                if top + 1 == number and 0 <= place < len(cells) and place != text_place:
                    covering.append((bottom + 1, place, cells[place]))
            covering = [each for each in covering if each[0] >= number]
            for _, place, value in covering:
                size += len(_text(value)) + 1
                check_text(self._file, size)
                if cells[place] == "":
                    cells[place] = value
            yield number, cells


def tabs_of(file: File) -> tuple[list[Tab], list[str]]:
    """A workbook's visible sheets that are not empty, and the names of its hidden ones."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    surveys, tabs = survey(file), []
    with file.seekable() as binary:
        try:
            book = CalamineWorkbook.from_filelike(binary)
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            for name in shown:
                found = surveys.get(name, SheetSurvey())
                sheet = book.get_sheet_by_name(name, load_merged_cells=found.has_merged_cells)
                tabs.append(Tab(file, sheet, found, f"{file}, sheet '{name}'"))
        except CalamineError as error:
            raise damaged(file, error) from None
    tabs = [tab for tab in tabs if not tab.is_empty]
    if len(tabs) == 1:
        tabs[0].origin = str(file)
    return tabs, [name for name in book.sheet_names if name not in shown]


def report_hidden(file: File, names: list[str]) -> None:
    """Say that the `file`'s hidden sheets, with these `names`, were not read."""
    for name in names:
        log.warning("Passed over %s, sheet '%s': it is hidden.", file, name)


def workbook_records(file: File, column: str | None, clues: SheetClues | None = None) -> Runs:
    """The rows of the `file`'s sheets. `column` and `clues` are as for `find_header`."""
    tabs, hidden = tabs_of(file)
    tables: list[Tab] = []
    lacking, unrelated = {}, []
    known: set[str] = set()  # The other columns of the sheets that are read.
    for tab in tabs:
        try:
            header = tab.header(column, clues)
        except InputError as error:
            lacking[tab.origin] = error
            continue
        others = {name for row in header.rows for name in row.filled} - {column}
        # A codebook lists the columns' names, so one of its rows can look like a header.
        if column and tables and header.above and others and known.isdisjoint(others):
            unrelated.append(tab.origin)
        else:
            tables.append(tab)
            known |= others
    if lacking and not tables:
        report_hidden(file, hidden)
        raise next(iter(lacking.values()))
    for tab in tables:
        for run in tab.records(column, clues):
            if len(tables) > 1 and isinstance(run, Records):
                run = run._replace(columns={"sheet": [tab.name] * len(run.origins), **run.columns})
            yield run
    for origin in unrelated:
        log.warning(
            "Passed over %s: it has a title, and shares no column but '%s' with the sheets before "
            "it. If it holds text, delete the rows above its header.",
            origin,
            column,
        )
    for origin in lacking:
        log.warning("Passed over %s: it has no column '%s' in a clear header.", origin, column)
    report_hidden(file, hidden)


def _value(cell: Any) -> Any:
    """A cell as a field's value. Excel has only floats for numbers."""
    if isinstance(cell, str):
        return cell if cell.strip() else None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return cell


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else str(_value(cell))


READER = Reader(records=workbook_records)
