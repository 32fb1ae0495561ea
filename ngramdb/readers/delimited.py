"""CSV and TSV files as named columns of cells."""

import csv
import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from ngramdb.errors import InputError
from ngramdb.files.reading import File
from ngramdb.limits import BATCH_CHARACTERS, MAX_RECORD_BYTES, RECORDS_AT_ONCE
from ngramdb.readers.metadata import field_name
from ngramdb.readers.quoting import ambiguous, csv_rows, look_like_rows, tsv_is_quoted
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

_SEPARATORS = ",;\t|"


# Its first line's number, its cells and, until the next row is read, its lines.
Row = tuple[int, list[str] | InputError, list[str]]


class Table:
    """A table whose header has been read. If `raw`, lines keep the ends that they have."""

    def __init__(self, file: File, column: str | None, *, raw: bool = False) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
        lines = file.lines(MAX_RECORD_BYTES, raw=raw, lenient=file.skip_bad)
        head = list(islice(lines, LINES_SEARCHED_FOR_HEADER))
        self.names: list[str] = []
        self.separator, self.header, self._rows = ",", "", iter(list[Row]())
        mark = "\ufeff" * "".join(head[:1]).startswith("\ufeff")
        head[:1] = [line.removeprefix(mark) for line in head[:1]]
        filled = [index for index, line in enumerate(head) if _has_content(line)]
        if not filled and len(head) < LINES_SEARCHED_FOR_HEADER:
            return
        start, self.separator = _find_header(file, head, filled, column)
        # A table that was typed as `1, "a, b"` has spaces before its cells' quotation marks.
        spaced = self.separator != "\t" and len(_names(head[start:], self.separator)) > 1
        self._rows = _parse(file, chain(head[start:], lines), self.separator, spaced, start)
        _, cells, written = next(self._rows)
        if isinstance(cells, InputError):
            raise cells
        self.origin, self.header = str(file), "".join([mark, *head[:start], *written])
        self.names = header_names((cell.strip('"') for cell in cells), self.origin)
        self._needed = self.names.index(holder_of(column or "", self.names) or self.names[0]) + 1

    def rows(self) -> Iterator[Row]:
        """Those that are not empty. One that had to be fitted to the header has no lines."""
        width = len(self.names)
        for row in self._rows:
            line, cells, _ = row
            if isinstance(cells, list):
                if not "".join(cells).strip():
                    continue
                if len(cells) != width:
                    origin = f"{self.origin}, line {line}"
                    row = line, _fitted(cells, width, self._needed, self.separator, origin), []
            yield row


def _records(file: File, column: str | None) -> Runs:
    table, where = Table(file, column), str(file)
    origins: list[str] = []
    run: list[list[str]] = []
    size = 0

    def taken() -> Records:
        columns = dict(zip(table.names, zip(*run, strict=True), strict=True))
        records = Records(origins[:], {**columns}, True)
        del origins[:], run[:]
        return records

    for line, cells, _ in table.rows():
        if isinstance(cells, InputError):
            if run:
                yield taken()
            yield cells
            continue
        origins.append(f"{where}, line {line}")
        run.append(cells)
        size += sum(map(len, cells))
        if len(run) == RECORDS_AT_ONCE or size > BATCH_CHARACTERS:
            yield taken()
            size = 0
    if run:
        yield taken()


def _fitted(
    cells: list[str], width: int, needed: int, separator: str, origin: str
) -> list[str] | InputError:
    """A row with a cell for each name, where that loses nothing."""
    if width == 1:  # With one column, a separator can only be part of the text.
        return [separator.join(cells)]
    if len(cells) < needed or "".join(cells[width:]).strip():
        return InputError(
            f"{origin}: the row has {len(cells)} cells, but the header has "
            f"{width}. Quote a cell that holds {separator!r} or a line break."
        )
    return cells[:width] + [""] * (width - len(cells))


def _has_content(line: str) -> bool:
    # Excel writes `sep=;` above the header.
    return bool(line.strip().strip(_SEPARATORS + '" ')) and not line.lstrip('"').startswith("sep=")


def _find_header(
    file: File, head: list[str], filled: list[int], column: str | None
) -> tuple[int, str]:
    """The header's line, and the separator under which it names the column."""
    separators = "\t" + _SEPARATORS if file.suffix == ".tsv" else _SEPARATORS
    for index in filled:
        for separator in separators:
            if not column or not holder_of(column, _names(head[index:], separator)):
                continue
            if index == filled[0]:
                return index, separator
            raise under_title(str(file), "line", index + 1)
    first = head[filled[0] :] if filled else [""]
    widest = max(separators, key=lambda separator: len(_names(first, separator)))
    if column is None and filled:
        return filled[0], widest
    raise no_column(str(file), column or "", _names(first, widest))


def _names(lines: list[str], separator: str) -> list[str]:
    cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    return [field_name(cell) for cell in cells]


def _parse(
    file: File, lines: Iterator[str], separator: str, spaced: bool, skipped: int
) -> Iterator[Row]:
    """`lines` begin with the header, after those skipped."""
    number, quoting = skipped + 1, file.quoting or ("csv" if separator != "\t" else None)
    columns, has_warned = 0, False
    for line in lines if quoting != "csv" else ():
        if quoting is None and (line[0] == '"' or '\t"' in line):  # The readings part here.
            if not file.is_regular:
                raise ambiguous(str(file), number)
            again = islice(replace(file).lines(MAX_RECORD_BYTES, lenient=True), skipped, None)
            quoting = "csv" if tsv_is_quoted(again, str(file), skipped + 1) else "none"
            if quoting == "csv":
                lines = chain([line], lines)
                break
        yield number, line.rstrip("\r\n").split(separator), [line]
        number += 1
    for cells, written in csv_rows(lines, separator, spaced):
        if isinstance(cells, csv.Error):
            yield number, _unreadable(f"{file}, line {number}", cells), written
        else:
            columns = columns or len(cells)
            is_suspect = len(written) > 1 and columns > 1 and not (has_warned or file.quoting)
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


DELIMITED = Reader((".csv", ".tsv"), records=_records)
