"""CSV and TSV files, read as records and written back."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, product

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.formats.cleaning import clean_text
from ngramdb.formats.lines import (
    line_ends,
    quoted,
    with_cells,
)
from ngramdb.formats.reader import Reader
from ngramdb.formats.records.changed_text import value_with_text
from ngramdb.formats.records.delimited_table import FittedCells, Table
from ngramdb.formats.records.header import SheetClues
from ngramdb.formats.records.records import Records, Runs, holder_of, path_within, text_of_cell
from ngramdb.formats.rewriting import Block, Rewriter, Texts, changed_rows, in_blocks
from ngramdb.runtime.arrays import Flags, strings
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import BATCH_CHARACTERS, RECORDS_AT_ONCE

# Its first line's number, its cells or why it is bad, and the row as it was written.
_KeptRow = tuple[int, list[str] | InputError, str]
# How a quotation mark is written within a quoted cell: as usual, and by R.
_INNER_MARKS = ('""', '\\"')


def delimited_records(file: File, column: str | None, clues: SheetClues | None = None) -> Runs:
    """The rows of the `file`. `column` and `clues` are as for `find_header`."""
    table, where = Table(file, column, clues, raw=True), str(file)
    origins: list[str] = []
    run: list[list[str]] = []
    size = 0

    def taken() -> Records:
        columns = dict(zip(table.names, zip(*run, strict=True), strict=True))
        records = Records(origins[:], {**columns}, are_cells=True)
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
    table.report()


@dataclass
class DelimitedRewriter(Rewriter):
    """New cells follow each row as it was written. A block's rows are a list of `_KeptRow`."""

    name = "a table with the same separator"

    _separator: str = ","
    _header: str = ""
    _holder: str = ""  # The column that holds the text, perhaps within its JSON.
    _place: int = 0  # That column's.
    _is_reported: bool = False  # A job that ranks reads the table twice.

    def blocks(self) -> Iterator[Block]:
        table = Table(self.file, self.column, raw=True)
        self.check_free(table.names, str(self.file))
        if not self._is_reported:
            table.report()
            self._is_reported = True
        self._separator, self._header = table.separator, table.header
        self._holder = holder_of(self.column, table.names) or ""
        self._place = table.names.index(self._holder) if table.names else 0
        kept = ((line, cells, "".join(written)) for line, cells, written in table.rows())
        for rows in in_blocks(kept, lambda row: len(row[2])):
            yield Block(0, rows)

    def texts(self, block: Block) -> Texts:
        where, column = str(self.file), self.column

        def text_of(place: int, row: _KeptRow) -> str:
            line, cells, written = row
            if isinstance(cells, InputError):
                raise cells
            if column == self._holder and written.isascii():
                return cells[self._place]
            origin = f"{where}, line {line}"
            clean_text(written, origin, normalise=False)  # This refuses bytes that are no text.
            return text_of_cell(cells[self._place], self._holder, column, origin)

        return Texts.one_by_one(block.rows, text_of)

    def head(self) -> str:
        if not self.added:
            return self._header
        header = self._header.rstrip("\r\n")
        added = quoted(strings(self.added), self._separator).to_pylist()
        return header and self._separator.join([header, *added]) + self._line_end

    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Array:
        chosen = compress(block.rows, kept.tolist())
        if not self.added:
            return strings([written for _, _, written in chosen])
        rows = strings(
            [
                self._rewritten(cells) if isinstance(cells, FittedCells) else written
                for _, cells, written in chosen
            ]
        )
        return with_cells(pc.utf8_rtrim(rows, "\r\n"), fields, self._separator, line_ends(rows))

    def with_texts(self, block: Block, texts: pa.Array) -> Block:
        rows, path = list(block.rows), path_within(self._holder, self.column)
        for place, text in changed_rows(texts):
            line, cells, written = rows[place]
            text = value_with_text(cells[self._place], path, text)
            rows[place] = line, cells, self._row_with_text(cells, written, text)
        return block._replace(rows=rows)

    def _row_with_text(self, cells: list[str], written: str, text: str) -> str:
        """The row that was `written`, with `text` in the place of the cell that held its text."""
        row = written.rstrip("\r\n")
        line_end = written[len(row) :]
        if span := self._span_of_text(cells, row):
            start, end = span
            cell = self._quoted_like(row[start:end], cells[self._place], text)
            return row[:start] + cell + row[end:] + line_end
        # The row is quoted in some odd way, so all its cells are written anew.
        cells = [*cells[: self._place], text, *cells[self._place + 1 :]]
        return self._separator.join(_in_quotes(cell, '""') for cell in cells) + line_end

    def _span_of_text(self, cells: list[str], row: str) -> tuple[int, int] | None:
        """Where the text's cell stands in a `row`, with any quotation marks, if it can be found."""
        if cells == [row]:  # In a table of one column, a separator is part of the text.
            return 0, len(row)
        span: tuple[int, int] | None = None
        for cell in cells[: self._place + 1]:
            span = self._span_of_cell(cell, row, start=span[1] + 1 if span else 0)
            if span is None:
                return None
        return span

    def _span_of_cell(self, cell: str, row: str, start: int) -> tuple[int, int] | None:
        """Where a `cell` stands in the `row`: at `start`, or past the spaces there."""
        past_spaces = len(row) - len(row[start:].lstrip(" "))
        forms = [cell, *(_in_quotes(cell, mark) for mark in _INNER_MARKS)]
        for begin, form in product((start, past_spaces), forms):
            end = begin + len(form)
            if row.startswith(form, begin) and row[end : end + 1] in ("", self._separator):
                return begin, end
        return None

    def _quoted_like(self, written: str, old: str, new: str) -> str:
        """The `new` value of a cell, quoted as the `old` one was `written`."""
        quoting = self.file.options.quoting or ("none" if self._separator == "\t" else "csv")
        if written == old and (quoting == "none" or not new.startswith('"')):
            return new
        marks = (mark for mark in _INNER_MARKS if _in_quotes(old, mark) == written)
        return _in_quotes(new, next(marks, _INNER_MARKS[0]))

    @property
    def _line_end(self) -> str:
        if self._header.endswith("\r"):
            return "\r"
        return "\r\n" if self._header.endswith("\r\n") else "\n"

    def _rewritten(self, cells: list[str]) -> str:
        """A row that has not the header's number of cells."""

        def cell(text: str) -> str:
            is_plain = not any(each in text for each in (self._separator, "\n", "\r"))
            is_plain &= self._separator == "\t" or not text.startswith('"')
            return text if is_plain else _in_quotes(text, _INNER_MARKS[0])

        return self._separator.join(map(cell, cells)) + self._line_end


def _in_quotes(cell: str, inner_mark: str) -> str:
    return '"' + cell.replace('"', inner_mark) + '"'


READER = Reader(records=delimited_records, rewriter=DelimitedRewriter)
