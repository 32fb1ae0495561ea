"""CSV and TSV. New cells follow each row as it was written."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.display.serialising import quoted_where
from ngramdb.errors import InputError
from ngramdb.formats.cleaning import clean_text
from ngramdb.formats.records.delimited import DELIMITED, Table
from ngramdb.formats.records.records import holder_of, text_of_cell
from ngramdb.pipelines.formats import format
from ngramdb.pipelines.formats.format import Block, Format, Texts, as_cells, joined, line_ends
from ngramdb.runtime.arrays import Flags, regex_quoted, strings


@dataclass
class Delimited(Format):
    """A block's rows are each a line's number, the text's cell or an error, and the row's text."""

    name = "a table with the same separator"
    suffixes = DELIMITED.suffixes

    _separator: str = ","
    _header: str = ""
    _holder: str = ""
    _is_reported: bool = False  # A job that ranks reads the table twice.

    def blocks(self) -> Iterator[Block]:
        table = Table(self.file, self.column, raw=True)
        self.check_free(table.names, str(self.file))
        if not self._is_reported:
            table.report()
            self._is_reported = True
        self._separator, self._header = table.separator, table.header
        self._holder = holder_of(self.column, table.names) or ""
        place = table.names.index(self._holder) if table.names else 0
        rows: list[tuple[int, str | InputError, str]] = []
        size = 0
        for line, cells, written in table.rows(keep_ragged=not self.added):
            if isinstance(cells, InputError):
                rows.append((line, cells, ""))
                continue
            rows.append((line, cells[place], "".join(written) or self._rewritten(cells)))
            size += len(rows[-1][2])
            if size >= format.BLOCK_BYTES:
                yield Block(0, rows)
                rows, size = [], 0
        yield Block(0, rows)

    def texts(self, block: Block) -> Texts:
        where, column = str(self.file), self.column

        def text_of(place: int, row: tuple[int, str | InputError, str]) -> str:
            line, cell, written = row
            if isinstance(cell, InputError):
                raise cell
            if column == self._holder and written.isascii():
                return cell
            clean_text(written, origin := f"{where}, line {line}", normalise=False)
            return text_of_cell(cell, self._holder, column, origin)

        return Texts.one_by_one(block.rows, text_of)

    def head(self) -> Any:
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


def quoted(texts: pa.Array, separator: str) -> pa.Array:
    return quoted_where(texts, rf'["\r\n]|{regex_quoted(separator)}')


def with_cells(rows: pa.Array, fields: pa.Table, separator: str, ends: pa.Array | str) -> pa.Array:
    cells = (as_cells(values, "") for values in fields.columns)
    return joined(pc.binary_join_element_wise(rows, *cells, separator), ends)
