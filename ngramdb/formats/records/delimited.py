"""CSV and TSV files, read as records and written back."""

from collections.abc import Iterator
from dataclasses import dataclass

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
from ngramdb.formats.records.delimited_table import Table
from ngramdb.formats.records.header import SheetClues
from ngramdb.formats.records.records import Records, Runs, holder_of, text_of_cell
from ngramdb.formats.rewriting import Block, Rewriter, Texts, in_blocks
from ngramdb.runtime.arrays import Flags, strings
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import BATCH_CHARACTERS, RECORDS_AT_ONCE

# Its first line's number, the text's cell or why the row is bad, and the row as it was written.
_KeptRow = tuple[int, str | InputError, str]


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
    _is_reported: bool = False  # A job that ranks reads the table twice.

    def blocks(self) -> Iterator[Block]:
        table = Table(self.file, self.column, raw=True)
        self.check_free(table.names, str(self.file))
        if not self._is_reported:
            table.report()
            self._is_reported = True
        self._separator, self._header = table.separator, table.header
        self._holder = holder_of(self.column, table.names) or ""
        for rows in in_blocks(self._rows(table), lambda row: len(row[2])):
            yield Block(0, rows)

    def _rows(self, table: Table) -> Iterator[_KeptRow]:
        place = table.names.index(self._holder) if table.names else 0
        for line, cells, written in table.rows(keep_ragged=not self.added):
            if isinstance(cells, InputError):
                yield line, cells, ""
            else:
                yield line, cells[place], "".join(written) or self._rewritten(cells)

    def texts(self, block: Block) -> Texts:
        where, column = str(self.file), self.column

        def text_of(place: int, row: _KeptRow) -> str:
            line, cell, written = row
            if isinstance(cell, InputError):
                raise cell
            if column == self._holder and written.isascii():
                return cell
            origin = f"{where}, line {line}"
            clean_text(written, origin, normalise=False)  # This refuses bytes that are no text.
            return text_of_cell(cell, self._holder, column, origin)

        return Texts.one_by_one(block.rows, text_of)

    def head(self) -> str:
        if not self.added:
            return self._header
        header = self._header.rstrip("\r\n")
        added = quoted(strings(self.added), self._separator).to_pylist()
        return header and self._separator.join([header, *added]) + self._line_end

    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Array:
        rows = strings(
            [row[2] for row, is_kept in zip(block.rows, kept.tolist(), strict=True) if is_kept]
        )
        if not self.added:
            return rows
        return with_cells(pc.utf8_rtrim(rows, "\r\n"), fields, self._separator, line_ends(rows))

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
            return text if is_plain else '"' + text.replace('"', '""') + '"'

        return self._separator.join(map(cell, cells)) + self._line_end


READER = Reader(records=delimited_records, rewriter=DelimitedRewriter)
