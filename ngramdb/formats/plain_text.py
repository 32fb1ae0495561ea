"""Plain text, read as one document and written back a line at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from json.encoder import encode_basestring

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.formats.cleaning import BYTE_ORDER_MARK
from ngramdb.formats.lines import (
    joined,
    line_blocks,
    line_ends,
    lines_of,
    not_text,
    quoted,
    with_cells,
    with_members,
)
from ngramdb.formats.reader import Reader
from ngramdb.formats.registry import DELIMITED, JSON_LINES, PARQUET, PLAIN_TEXT
from ngramdb.formats.rewriting import Block, ParquetLayout, Rewriter, Texts
from ngramdb.runtime.arrays import Flags, as_numpy, strings
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_LINE_BYTES

_OBJECT = re.compile(r'\ufeff?\{\s*".*":.*\}\s*')


@dataclass
class PlainTextRewriter(Rewriter):
    """A line is a record. New fields follow it after tabs, unless it goes to another format."""

    name = "plain text"

    target: str = ""  # The extension of the file that it goes to, if that is of another format.

    def blocks(self) -> Iterator[Block]:
        return line_blocks(self.file, MAX_LINE_BYTES)

    def texts(self, block: Block) -> Texts:
        lines = lines_of(block.rows)
        first = lines[0].as_py() if block.first == 1 and len(lines) else None
        if self.file.suffix not in PLAIN_TEXT.suffixes and _OBJECT.fullmatch(first or ""):
            raise InputError(
                f"{self.file} begins like JSON Lines. If it is, end its name in .jsonl, or for "
                "standard input give `text_column`. If it is text, end its name in .txt."
            )
        numbers = (block.first + np.flatnonzero(as_numpy(lines.is_null()))).tolist()
        if first and first.startswith(BYTE_ORDER_MARK):  # It is the file's, and not a word's.
            lines = pa.concat_arrays([strings([first[1:]]), lines[1:]])
        return Texts(
            pc.utf8_rtrim(lines, "\r\n"), [not_text(f"{self.file}, line {n}") for n in numbers]
        )

    def head(self) -> str | ParquetLayout:
        if self.target in DELIMITED.suffixes:
            return self._separator.join(["text", *self.added]) + "\n"
        return ParquetLayout(None, "zstd") if self.target in PARQUET.suffixes else ""

    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Array | pa.Table:
        lines = lines_of(block.rows).filter(kept)
        if not self.added:
            return lines
        texts, ends = pc.utf8_rtrim(lines, "\r\n"), line_ends(lines)
        if not self.target:
            return with_cells(texts, fields, "\t", ends)
        texts = pc.utf8_ltrim(texts, "\ufeff")
        if self.target in JSON_LINES.suffixes:
            written = strings(list(map(encode_basestring, texts.to_pylist())))
            return with_members(joined('{"text": ', written), fields, "\n")
        if self.target in DELIMITED.suffixes:
            return with_cells(quoted(texts, self._separator), fields, self._separator, "\n")
        return fields.add_column(0, "text", texts)

    @property
    def _separator(self) -> str:
        return "\t" if self.target == ".tsv" else ","


READER = Reader(text=File.blocks, rewriter=PlainTextRewriter)
