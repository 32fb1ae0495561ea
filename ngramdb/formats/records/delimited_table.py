"""Parse a CSV or TSV file: find its separator and its header, and split its rows into cells."""

import csv
import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from ngramdb.errors import InputError
from ngramdb.formats.cleaning import clean_text
from ngramdb.formats.records.header import (
    ROWS_SEARCHED_FOR_HEADER,
    Header,
    SheetClues,
    TopRow,
    find_header,
)
from ngramdb.formats.records.quoting import (
    ambiguous,
    csv_rows,
    escapes_with_backslashes,
    look_like_rows,
    tsv_is_quoted,
)
from ngramdb.formats.records.records import holder_of, no_column
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_RECORD_BYTES

log = logging.getLogger("ngramdb")

_SEPARATORS = ",;\t|"


# Its first line's number, its cells and, until the next row is read, its lines.
Row = tuple[int, list[str] | InputError, list[str]]


class FittedCells(list[str]):
    """The cells of a row that was written with more or fewer than the header has."""


class Table:
    """A table whose header has been read. If `raw`, lines keep the ends that they have.

    `header` is all that stands before the records, as it was written. `column` and `clues` are
    as for `find_header`.
    """

    def __init__(
        self, file: File, column: str | None, clues: SheetClues | None = None, *, raw: bool = False
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
        lines = file.lines(MAX_RECORD_BYTES, raw=raw, lenient=file.options.skip_bad)
        head = list(islice(lines, ROWS_SEARCHED_FOR_HEADER))
        self.names: list[str] = []
        self.origin, self.separator, self.header = str(file), ",", ""
        self._rows, self._found = iter(list[Row]()), None
        mark = "\ufeff" if head and head[0].startswith("\ufeff") else ""
        head[:1] = [line.removeprefix(mark) for line in head[:1]]
        if not any(map(_has_content, head)) and len(head) < ROWS_SEARCHED_FOR_HEADER:
            return
        self.separator, found = _separator_and_header(file, head, column, clues)
        start = found.rows[0].number - 1
        # A table that was typed as `1, "a, b"` has spaces before its cells' quotation marks.
        spaced = self.separator != "\t" and len(found.rows[0].cells) > 1
        self._rows = _parse(file, chain(head[start:], lines), self.separator, spaced, start)
        self.header = "".join([mark, *head[:start]])
        self._found = replace(found, rows=[self._header_row(row.number) for row in found.rows])
        self._has_row_names = _has_row_names(head[start:], self.separator)
        if self._has_row_names:
            rows = [row._replace(cells=["", *row.cells]) for row in self._found.rows]
            self._found = replace(found, rows=rows)
        self.names = self._found.names(self.origin)
        self._needed = self.names.index(holder_of(column or "", self.names) or self.names[0]) + 1

    def _header_row(self, number: int) -> TopRow:
        """Read on to the row that starts on that line, and keep all as part of the `header`."""
        for line, cells, written in self._rows:
            if isinstance(cells, InputError):
                raise cells
            clean_text("".join(written), self.origin)  # This refuses bytes that are no text.
            self.header += "".join(written)
            if line >= number:
                return TopRow(number, [cell.strip('"') for cell in cells])
        raise InputError(f"{self.origin}, line {number}: cannot read the header.")

    def report(self) -> None:
        """Tell the user how the header was read, if it is not simply the first line."""
        if self._found:
            self._found.report(self.origin, "line")
            if self._has_row_names:
                log.warning(
                    "The rows of %s have one cell more than its header. Took the first as the "
                    "row's name, as R writes it, into the field 'column_1'.",
                    self.origin,
                )

    def rows(self) -> Iterator[Row]:
        """Those that are not empty, with their cells fitted to the header."""
        width = len(self.names)
        for row in self._rows:
            line, cells, written = row
            if isinstance(cells, list):
                if not "".join(cells).strip():
                    continue
                if len(cells) != width:
                    origin = f"{self.origin}, line {line}"
                    fitted = _fitted(cells, width, self._needed, self.separator, origin)
                    row = line, fitted, written
            yield row


def _fitted(
    cells: list[str], width: int, needed: int, separator: str, origin: str
) -> list[str] | InputError:
    """A row with a cell for each name, where that loses nothing."""
    if width == 1:  # With one column, a separator can only be part of the text.
        return FittedCells([separator.join(cells)])
    if len(cells) < needed or "".join(cells[width:]).strip():
        return InputError(
            f"{origin}: the row has {len(cells)} cells, but the header has "
            f"{width}. Quote a cell that holds {separator!r} or a line break."
        )
    return FittedCells(cells[:width] + [""] * (width - len(cells)))


def _has_content(line: str) -> bool:
    # Excel writes `sep=;` above the header.
    return bool(line.strip().strip(_SEPARATORS + '" ')) and not line.lstrip('"').startswith("sep=")


def _separator_and_header(
    file: File, head: list[str], column: str | None, clues: SheetClues | None
) -> tuple[str, Header]:
    """The separator under which the first lines have a header, which names any given `column`."""
    separators = "\t" + _SEPARATORS if file.suffix == ".tsv" else _SEPARATORS
    readings = {separator: _top_rows(head, separator) for separator in separators}
    headers, doubts = {}, []
    for separator, rows in readings.items():
        try:
            if header := find_header(rows, column, str(file), "line", clues):
                headers[separator] = header
        except InputError as error:
            doubts.append(error)
    if doubts and not (column and headers):
        raise doubts[0]
    if headers:
        # Under a wrong separator, the header is one cell. Of equals, the first is taken.
        best = max(headers, key=lambda each: _fitness(headers[each], readings[each]))
        return best, headers[best]
    firsts = [rows[0].names for rows in readings.values() if rows]
    raise no_column(str(file), column or "", max(firsts, key=len, default=[]))


def _fitness(header: Header, rows: list[TopRow]) -> tuple[int, int]:
    """How many rows are about as wide as a header of several cells, and then its width."""
    width = len(header.rows[-1].cells)
    return sum(width > 1 and len(row.cells) - width in (0, 1) for row in rows), width


def _top_rows(head: list[str], separator: str) -> list[TopRow]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    for cells in reader:
        row = TopRow(start + 1, cells)
        if _has_content(head[start]) and row.filled:
            rows.append(row)
        start = reader.line_num
    return rows


def _has_row_names(lines: list[str], separator: str) -> bool:
    """Whether each row starts with a name of its own that has no cell in the header, as in R.

    `lines` begin with the header. The extra cell could also be the last, or half of a text, so
    the header and the names must be quoted, unless they are numbers before a TSV's only column.
    """
    rows = [
        (cells, written[0])
        for cells, written in csv_rows(lines, separator, is_escaped=lambda: True)
        if isinstance(cells, list) and cells
    ]
    if len(rows) < 2 or len(rows[1][0]) != len(rows[0][0]) + 1:
        return False
    header, body = rows[0][0], [cells for cells, _ in rows[1:] if len(cells) > len(rows[0][0])]
    names = {cells[0] for cells in body}
    # Not quite all, since the last line here may be in the midst of a cell.
    if len(names) < max(len(body), 0.8 * (len(rows) - 1)) or not any(c[-1].strip() for c in body):
        return False
    if rows[0][1].startswith('"') and rows[1][1].startswith('"'):
        return True
    return separator == "\t" and len(header) == 1 and all(map(str.isdigit, names))


def _parse(
    file: File, lines: Iterator[str], separator: str, spaced: bool, skipped: int
) -> Iterator[Row]:
    """The rows of the `lines`, which begin with the header. `skipped` lines came before it."""
    number, quoting = skipped + 1, file.options.quoting or ("csv" if separator != "\t" else None)
    columns, has_warned = 0, False

    def again() -> Iterator[str]:
        return islice(replace(file).lines(MAX_RECORD_BYTES, lenient=True), skipped, None)

    @cache
    def is_escaped() -> bool:
        return file.is_regular and escapes_with_backslashes(again, separator)

    if quoting != "csv":  # Split plainly, until a line shows that the file is quoted after all.
        for line in lines:
            if quoting is None and (line[0] == '"' or '\t"' in line):
                if not file.is_regular:
                    raise ambiguous(str(file), number)
                is_from_r = number == skipped + 1 and is_escaped()  # R quotes its header.
                is_quoted = is_from_r or tsv_is_quoted(again(), str(file), skipped + 1)
                quoting = "csv" if is_quoted else "none"
                if quoting == "csv":
                    lines = chain([line], lines)
                    break
            yield number, line.rstrip("\r\n").split(separator), [line]
            number += 1
    for cells, written in csv_rows(lines, separator, spaced, is_escaped):
        if isinstance(cells, csv.Error):
            yield number, _unreadable(f"{file}, line {number}", cells), written
        else:
            columns = columns or len(cells)
            is_suspect = (
                len(written) > 1 and columns > 1 and not (has_warned or file.options.quoting)
            )
            if is_suspect and look_like_rows(written, separator, columns):
                has_warned = True
                log.warning(
                    "%s, line %d: a quoted cell holds what look like rows. If its quotation "
                    "marks are text, give `quoting='none'`.",
                    file,
                    number,
                )
            yield number, cells, written
        number += len(written)


def _unreadable(origin: str, error: csv.Error) -> InputError:
    return InputError(
        f"{origin}: cannot read the row ({error}). Check that its quotation marks are closed, "
        "and doubled inside a quoted cell. If they are text, give `quoting='none'`."
    )
