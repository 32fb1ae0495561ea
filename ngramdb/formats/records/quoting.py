"""Whether a TSV file's quotation marks are CSV's quoting or are text. The whole file decides.

Most TSV has no quoting, but spreadsheets and pandas quote it as they would CSV.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from ngramdb.errors import InputError
from ngramdb.runtime.limits import MAX_RECORD_BYTES

QUOTINGS = ("csv", "none")

# In ordinary CSV, a backslash may stand before a doubled mark in the midst of a cell.
_ESCAPED_MARK = re.compile(r'\\"(?!"[^,;|\t\r\n])')


def csv_rows(
    lines: Iterable[str],
    separator: str,
    spaced: bool = False,
    is_escaped: Callable[[], bool] | None = None,
) -> Iterator[tuple[list[str] | csv.Error, list[str]]]:
    """Each row's cells, and the lines that it was written on.

    After an error, reading goes on from the faulty row's second line. `is_escaped` is asked,
    where it matters, whether a backslash stands for the doubling of a quotation mark.
    """
    taken: list[str] = []
    again: list[str] = []  # Lines to read again after an error, the last of them first.
    lines = iter(lines)

    def feed() -> Iterator[str]:
        size = 0
        for line in chain((again.pop() for _ in range(len(again))), lines):
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if size > MAX_RECORD_BYTES:
                raise csv.Error(f"it is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB")
            if is_escaped and "\\" in line and _ESCAPED_MARK.search(line) and is_escaped():
                yield re.sub(r'\\"(?!\t)', '""', line)  # Before a tab, the mark ends its cell.
            else:
                yield line

    while True:
        rows = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced)
        try:
            for cells in rows:
                yield cells, taken
                taken.clear()
            return
        except csv.Error as error:
            yield error, taken[:1]
            again += reversed(taken[1:])
            taken.clear()


def escapes_with_backslashes(lines: Callable[[], Iterable[str]], separator: str) -> bool:
    """Whether a table is sounder if `\\"` is a quotation mark within a cell, as R writes it.

    `lines` reads the table anew, from its header on.
    """

    def faults(is_escaped: bool) -> int:
        rows = csv_rows(lines(), separator, is_escaped=lambda: is_escaped)
        next(rows, None)  # R's header is narrower than its rows.
        widths = Counter(len(cells) if isinstance(cells, list) else None for cells, _ in rows)
        del widths[0]
        return widths.pop(None, 0) + widths.total() - max(widths.values(), default=0)

    if not any(map(_ESCAPED_MARK.search, lines())):
        return False
    as_doubled = faults(False)
    return as_doubled > 0 and faults(True) < as_doubled


def look_like_rows(lines: list[str], separator: str, columns: int) -> bool:
    """Whether each line of a row that has several would make a whole row by itself."""
    filled = [line for line in lines if line.strip()]
    return len(filled) > 1 and all(line.count(separator) == columns - 1 for line in filled)


@dataclass
class _Signs:
    """What a file shows when it is read as CSV. A number is the first such line's, or 0."""

    for_csv: bool = False  # Something that only a CSV writer would leave.
    quoted_header: bool = False
    needless: int = 0  # Quotation marks around a cell that needs none.
    around_comma: bool = False  # The same around a comma, as Excel puts them.
    bare_comma: bool = False
    swallowed: int = 0  # A cell that holds what look like rows.
    spanning: int = 0  # A cell whose lines do not.
    doubtful: int = 0  # Such a cell with tabs in it, as ragged rows would make.


def tsv_is_quoted(lines: Iterable[str], origin: str, first_line: int) -> bool:
    """Whether a TSV's quotation marks enclose its cells. If that cannot be told, it is refused.

    `lines` begin with the header, which is line `first_line` of the file that `origin` names.
    """
    signs, number, columns = _Signs(), first_line, 0
    quoted_columns: set[int] = set()
    bare_columns: set[int] = set()
    for cells, written in csv_rows(lines, "\t"):
        if isinstance(cells, csv.Error):
            if signs.spanning or signs.quoted_header:  # Perhaps it was quoted, and then damaged.
                raise ambiguous(origin, number)
            return False
        is_header = columns == 0
        for column, (cell, is_quoted) in enumerate(_with_quoting(cells, "".join(written))):
            if not is_quoted:
                signs.bare_comma |= "," in cell
                if not is_header and cell.strip():
                    bare_columns.add(column)
                continue
            quoted_columns.add(column)
            signs.quoted_header |= is_header
            signs.for_csv |= is_header or '"' in cell or not cell
            signs.for_csv |= "\t" in cell and len(cells) == columns and len(written) == 1
            if not re.search(r'["\t\n]', cell):
                if "," in cell:
                    signs.around_comma = True
                else:
                    signs.needless = signs.needless or number
        if len(written) > 1 and look_like_rows(written, "\t", columns):
            signs.swallowed = signs.swallowed or number
        elif len(written) > 1:
            if any("\t" in cell for cell in cells):
                signs.doubtful = signs.doubtful or number
            signs.spanning = signs.spanning or number
        columns, number = columns or len(cells), number + len(written)

    if signs.doubtful and not signs.for_csv:
        raise ambiguous(origin, signs.doubtful)
    if signs.spanning or (signs.for_csv and not signs.swallowed):
        return True
    as_typed = signs.needless or (signs.around_comma and signs.bare_comma)
    if as_typed and quoted_columns <= bare_columns and not signs.for_csv:
        return False
    if doubtful := signs.swallowed or signs.needless:
        if signs.for_csv and columns == 1:
            return True
        raise ambiguous(origin, doubtful)
    return not signs.bare_comma


def ambiguous(origin: str, line: int) -> InputError:
    """The error for a file whose quoting cannot be told, as its `line` shows."""
    return InputError(
        f"{origin}, line {line}: cannot tell whether the file's quotation marks are quoting or "
        "text.\nGive `quoting='none'` if they are text, or `quoting='csv'` if they enclose cells."
    )


def _with_quoting(cells: list[str], written: str) -> Iterator[tuple[str, bool]]:
    place = 0
    for cell in cells:
        is_quoted = written.startswith('"', place)
        place += len(cell) + 1 + (2 + cell.count('"') if is_quoted else 0)
        yield cell, is_quoted
