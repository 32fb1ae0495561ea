"""Excel workbooks: the rows of every visible sheet that has the column."""

import logging
import re
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import Any

from ngramdb.errors import InputError
from ngramdb.files.archives import open_zip
from ngramdb.files.reading import File, damaged
from ngramdb.limits import MAX_SHEET_CELLS, RECORDS_AT_ONCE
from ngramdb.readers.metadata import Columns, field_name
from ngramdb.readers.reader import Reader
from ngramdb.readers.records import (
    LINES_SEARCHED_FOR_HEADER,
    Records,
    Runs,
    header_names,
    holder_of,
    no_column,
    under_title,
)

log = logging.getLogger("ngramdb")

Rows = Iterator[tuple[int, list[Any]]]

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})([0-9]{1,7})"[^>]*(?<!/)>')


def _records(file: File, column: str | None) -> Runs:
    """With no column, only the first sheet that has rows."""
    tables: dict[str, tuple[str, list[str]]] = {}
    lacking = {}
    sheets = _sheets(file)
    for sheet, rows in sheets.items():
        where = str(file) if len(sheets) == 1 else f"{file}, sheet '{sheet}'"
        if (header := next(rows, None)) is None or (tables and not column):
            continue
        names = [field_name(_text(cell)) for cell in header[1]]
        if not column or holder_of(column, names):
            tables[sheet] = where, header_names(names, where)
            continue
        below = islice(rows, LINES_SEARCHED_FOR_HEADER)
        title = next((number for number, cells in below if column in map(field_name, cells)), 0)
        lacking[where] = (
            under_title(where, "row", title) if title else no_column(where, column, names)
        )
    for where, error in lacking.items():
        if not tables:
            raise error
        log.warning("Passed over %s: it has no column '%s'.", where, column)

    for sheet, (where, names) in tables.items():
        while some := list(islice(sheets[sheet], RECORDS_AT_ONCE)):
            numbers, lists = zip(*some, strict=True)
            columns: Columns = {"sheet": [sheet] * len(some)} if len(tables) > 1 else {}
            for name, own in zip(names, zip(*lists, strict=True), strict=True):
                columns[name] = list(map(_text if name == column else _value, own))
            yield Records([f"{where}, row {number}" for number in numbers], columns)


def _sheets(file: File) -> dict[str, Rows]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    _check_size(file)
    with file.seekable() as binary:
        try:
            book = CalamineWorkbook.from_filelike(binary)
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
        except CalamineError as error:
            raise damaged(file, error) from None
    return {
        sheet.name: (row for row in enumerate(sheet.iter_rows(), 1) if _has_content(row[1]))
        for sheet in sheets
        if sheet.height
    }


def _check_size(file: File) -> None:
    """calamine makes room for every empty cell, and does not hold members to their stated sizes."""
    cells = 0
    with open_zip(file) as archive:
        for member in archive.infolist():
            letters, height = {b"A"}, 0
            with archive.open(member) as binary:
                while data := binary.read(2**20):
                    found = _FILLED_CELL.findall(data)
                    letters.update(column for column, _ in found)
                    height = max([height, *(int(row) for _, row in found)])
            last = max(letters, key=lambda each: (len(each), each))
            cells += height * reduce(lambda number, letter: 26 * number + letter - 64, last, 0)
            if cells > MAX_SHEET_CELLS:
                raise InputError(
                    f"{file} reaches to cell {last.decode()}{height}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save it as CSV."
                )


def _has_content(cells: list[Any]) -> bool:
    return cells.count("") < len(cells)


def _value(cell: Any) -> Any:
    """Excel has only floats for numbers."""
    if isinstance(cell, str):
        return cell if cell.strip() else None
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    )


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else str(_value(cell))


EXCEL = Reader((".xlsx", ".xlsm"), records=_records)
