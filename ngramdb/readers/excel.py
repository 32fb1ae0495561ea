"""Excel workbooks: the rows of every visible sheet that has the column."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ngramdb.errors import InputError
from ngramdb.files.archives import open_zip
from ngramdb.files.reading import File, damaged
from ngramdb.limits import RECORDS_AT_ONCE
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


def _records(file: File, column: str | None) -> Runs:
    """With no column, only the first sheet that has rows."""
    lacking: list[tuple[str, list[str]]] = []
    is_read = False
    for sheet, is_alone, rows in _sheets(file):
        where = str(file) if is_alone else f"{file}, sheet '{sheet}'"
        if (header := next(rows, None)) is None:
            continue
        names = [field_name(_value(cell) or "") for cell in header[1]]
        if column and not holder_of(column, names):
            for number, cells in islice(rows, LINES_SEARCHED_FOR_HEADER):
                if column in map(field_name, cells):
                    raise under_title(where, "row", number)
            lacking.append((where, names))
            continue
        names, is_read = header_names(names, where), True
        while some := list(islice(rows, RECORDS_AT_ONCE)):
            numbers, lists = zip(*some, strict=True)
            columns: Columns = {} if is_alone or not column else {"sheet": [sheet] * len(some)}
            for name, own in zip(names, zip(*lists, strict=True), strict=True):
                columns[name] = list(map(_text if name == column else _value, own))
            yield Records([f"{where}, row {number}" for number in numbers], columns)
        if not column:
            return
    if lacking and not is_read:
        raise no_column(lacking[0][0], column or "", lacking[0][1])
    for where, _ in lacking:
        log.warning("Passed over %s: it has no column '%s'.", where, column)


def _sheets(file: File) -> Iterator[tuple[str, bool, Rows]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with open_zip(file) as archive:
        # calamine does not hold members to their stated sizes, on which the limit rests.
        if wrong := archive.testzip():
            raise damaged(file, f"{wrong} has a wrong checksum")
    with file.seekable() as binary:
        try:
            book = CalamineWorkbook.from_filelike(binary)
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            for name in shown:
                sheet = book.get_sheet_by_name(name)
                rows = enumerate(sheet.iter_rows() if sheet.height else (), 1)
                yield name, len(shown) == 1, (row for row in rows if _has_content(row[1]))
        except CalamineError as error:
            if "limit" in str(error):
                raise InputError(f"{file} has a sheet past the limit of cells: {error}.") from None
            raise damaged(file, error) from None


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
