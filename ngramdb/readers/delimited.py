"""CSV and TSV files as named columns of cells."""

import csv
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from ngramdb.errors import InputError
from ngramdb.files.reading import File
from ngramdb.limits import BATCH_CHARACTERS, MAX_RECORD_BYTES, RECORDS_AT_ONCE
from ngramdb.readers.metadata import Columns, field_name, typed_column
from ngramdb.readers.quoting import ambiguous, csv_rows, look_like_rows, tsv_is_quoted
from ngramdb.readers.reader import Reader, Records, no_text_column

log = logging.getLogger("ngramdb")

_SEPARATORS = ",;\t|"
_LINES_SEARCHED_FOR_HEADER = 20


def _records(file: File, column: str) -> Iterator[Records]:
    origin = str(file)
    for lines, cells in _columns(file, column):
        texts = cells.pop(column)
        fields: Columns = {name: typed_column(own) for name, own in cells.items()}
        yield Records([f"{origin}, line {line}" for line in lines], texts, fields)


def _columns(file: File, text_column: str) -> Iterator[tuple[list[int], dict[str, Sequence[str]]]]:
    """Runs of the rows that are not empty: the lines on which they start, and their columns."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = file.lines(MAX_RECORD_BYTES)
    head = list(islice(lines, _LINES_SEARCHED_FOR_HEADER))
    filled = [index for index, line in enumerate(head) if _has_content(line)]
    if not filled and len(head) < _LINES_SEARCHED_FOR_HEADER:
        return
    start, separator = _find_header(file, head, filled, text_column)
    # A table that was typed as `1, "a, b"` has spaces before its cells' quotation marks.
    spaced = separator != "\t" and len(_names(head[start:], separator)) > 1
    rows = _parse(file, chain(head[start:], lines), separator, spaced, start)
    _, header = next(rows)
    names = [
        field_name(cell.strip('"')) or f"column_{index}" for index, cell in enumerate(header, 1)
    ]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{file} has two columns named '{repeated[0]}'. Rename one.")
    where = str(file)
    starts: list[int] = []
    run: list[list[str]] = []
    size = 0
    for line, cells in rows:
        content = "".join(cells)
        if not content.strip():
            continue
        if len(cells) != len(names):
            cells = _fitted(cells, names, text_column, separator, f"{where}, line {line}")
        starts.append(line)
        run.append(cells)
        size += len(content)
        if len(run) == RECORDS_AT_ONCE or size > BATCH_CHARACTERS:
            yield starts, dict(zip(names, zip(*run, strict=True), strict=True))
            starts, run, size = [], [], 0
    if run:
        yield starts, dict(zip(names, zip(*run, strict=True), strict=True))


def _fitted(
    cells: list[str], names: list[str], text_column: str, separator: str, origin: str
) -> list[str]:
    """A row with a cell for each name, where that loses nothing."""
    if len(names) == 1:  # With one column, a separator can only be part of the text.
        return [separator.join(cells)]
    if text_column not in names[: len(cells)] or "".join(cells[len(names) :]).strip():
        raise InputError(
            f"{origin}: the row has {len(cells)} cells, but the header has "
            f"{len(names)}. Quote a cell that holds {separator!r} or a line break."
        )
    return cells[: len(names)] + [""] * (len(names) - len(cells))


def _has_content(line: str) -> bool:
    # Excel writes `sep=;` above the header.
    return bool(line.strip().strip(_SEPARATORS + '" ')) and not line.lstrip('"').startswith("sep=")


def _find_header(
    file: File, head: list[str], filled: list[int], text_column: str
) -> tuple[int, str]:
    """The header's line, and the separator under which it names the text column."""
    separators = "\t" + _SEPARATORS if file.suffix == ".tsv" else _SEPARATORS
    for index in filled:
        for separator in separators:
            if text_column not in _names(head[index:], separator):
                continue
            if index == filled[0]:
                return index, separator
            raise InputError(
                f"{file} has its header on line {index + 1}, under a title or other text. "
                "Delete the lines above the header."
            )
    first = head[filled[0] :] if filled else [""]
    names = max((_names(first, separator) for separator in separators), key=len)
    raise no_text_column(str(file), text_column, names)


def _names(lines: list[str], separator: str) -> list[str]:
    cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True), [])
    return [field_name(cell) for cell in cells]


def _parse(
    file: File, lines: Iterator[str], separator: str, spaced: bool, skipped: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and its cells. `lines` begin with the header, after those skipped."""
    number, quoting = skipped + 1, file.quoting or ("csv" if separator != "\t" else None)
    columns, has_warned = 0, False
    for line in lines if quoting != "csv" else ():
        if quoting is None and (line[0] == '"' or '\t"' in line):  # The readings part here.
            if not file.is_regular:
                raise ambiguous(str(file), number)
            again = islice(replace(file).lines(MAX_RECORD_BYTES), skipped, None)
            quoting = "csv" if tsv_is_quoted(again, str(file), skipped + 1) else "none"
            if quoting == "csv":
                lines = chain([line], lines)
                break
        yield number, line.rstrip("\n").split(separator)
        number += 1
    try:
        for cells, written in csv_rows(lines, separator, spaced):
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
            yield number, cells
            number += len(written)
    except csv.Error as error:
        raise InputError(
            f"{file}, line {number}: cannot read the row ({error}). Check that its quotation marks "
            "are closed, and doubled inside a quoted cell. If they are text, give `quoting='none'`."
        ) from None


DELIMITED = Reader((".csv", ".tsv"), records=_records)
