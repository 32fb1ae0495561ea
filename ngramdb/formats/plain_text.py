"""Plain text, read as one document and written back a line at a time."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.formats.cleaning import BYTE_ORDER_MARK
from ngramdb.formats.lines import (
    in_json,
    joined,
    line_blocks,
    line_ends,
    lines_of,
    not_text,
    quoted,
    with_cells,
    with_lines,
    with_members,
)
from ngramdb.formats.reader import Reader
from ngramdb.formats.registry import DELIMITED, JSON_LINES, PARQUET, PLAIN_TEXT
from ngramdb.formats.rewriting import Block, ParquetLayout, Rewriter, Texts
from ngramdb.runtime.arrays import Flags, as_numpy, strings
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_LINE_BYTES

log = logging.getLogger("ngramdb")

_OBJECT = re.compile(r'\ufeff?\{\s*".*":.*\}\s*')


def json_lines_doubt(file: File, start: str) -> str | None:
    """What to tell the user if the `start` of a `file` that is taken for text looks like JSON."""
    if file.suffix in PLAIN_TEXT.suffixes or not _OBJECT.fullmatch(start.partition("\n")[0]):
        return None
    if file.is_regular:
        advice = "end its name in .jsonl. If it is text, end its name in .txt."
    else:
        advice = "give `text_column`. If it is text, save it as a .txt file."
    return f"{file} begins like JSON Lines. If it is, {advice}"


def text_of(file: File, *, raw: bool = False) -> Iterator[str]:
    """The `file` in blocks of lines, with a warning if it may not be meant as plain text.

    If `raw`, the lines keep the ends that they have.
    """
    for number, block in enumerate(file.blocks(raw=raw)):
        if number == 0 and raw:
            block = block.removeprefix(BYTE_ORDER_MARK)
        if number == 0 and not file.span and (doubt := json_lines_doubt(file, block)):
            log.warning("%s It is read as plain text, with its braces and keys.", doubt)
        yield block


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
        if doubt := json_lines_doubt(self.file, first or ""):
            raise InputError(doubt)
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
            return with_members(joined('{"text": ', in_json(texts)), fields, "\n")
        if self.target in DELIMITED.suffixes:
            return with_cells(quoted(texts, self._separator), fields, self._separator, "\n")
        return fields.add_column(0, "text", texts)

    def with_texts(self, block: Block, texts: pa.Array) -> Block:
        def changed(line: str, text: str) -> str:
            mark = BYTE_ORDER_MARK if line.startswith(BYTE_ORDER_MARK) else ""
            end = line[len(line.rstrip("\r\n")) :]
            return mark + text.removeprefix(mark) + end

        return with_lines(block, texts, changed)

    @property
    def _separator(self) -> str:
        return "\t" if self.target == ".tsv" else ","


READER = Reader(text=text_of, written=partial(text_of, raw=True), rewriter=PlainTextRewriter)
