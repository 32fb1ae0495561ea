"""JSON Lines. New fields are spliced into each line, so all else stays as it was written."""

from collections.abc import Iterator
from dataclasses import dataclass
from json import dumps

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.formats.cleaning import clean_text
from ngramdb.formats.records.json_lines import JSON_LINES, json_row
from ngramdb.formats.records.records import holder_of, text_of_cell
from ngramdb.pipelines.formats.format import (
    Block,
    Format,
    Texts,
    as_cells,
    joined,
    line_blocks,
    line_ends,
    lines_of,
    not_text,
)
from ngramdb.runtime.arrays import Flags, regex_quoted
from ngramdb.runtime.limits import MAX_RECORD_BYTES


@dataclass
class JsonLines(Format):
    name = "JSON Lines"
    suffixes = JSON_LINES.suffixes

    def blocks(self) -> Iterator[Block]:
        return line_blocks(self.file, MAX_RECORD_BYTES)

    def texts(self, block: Block) -> Texts:
        lines, column, where = lines_of(block.rows), self.column, str(self.file)
        if (texts := self._all_at_once(lines)) is not None:
            return Texts(texts, [])

        def text_of(place: int, line: str | None) -> str | None:
            origin = f"{where}, line {block.first + place}"
            if line is None:
                raise not_text(origin)
            if not line.strip("\ufeff").strip():
                return None
            row = json_row(line, column, origin)
            self.check_free(list(row), origin)
            holder = holder_of(column, list(row)) or column
            return clean_text(
                text_of_cell(row[holder], holder, column, origin), origin, normalise=False
            )

        return Texts.one_by_one(lines.to_pylist(), text_of)

    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Array:
        lines = lines_of(block.rows).filter(kept)
        if not self.added:
            return lines
        objects = pc.binary_slice(pc.utf8_rtrim(lines, "\ufeff \t\r\n").view(pa.binary()), 0, -1)
        return with_members(objects.view(pa.string()), fields, line_ends(lines))

    def _all_at_once(self, lines: pa.Array) -> pa.Array | None:
        """By Arrow's parser, if each line is plainly one object with a text and no new name."""
        from pyarrow import json

        kind, path = pa.string(), self.column.split(".")
        for name in reversed(path):
            kind = pa.struct({name: kind})
        if lines.null_count or not len(lines) or not pc.all(pc.starts_with(lines, "{")).as_py():
            return None
        data = lines.buffers()[2]
        if self.added:
            names = "|".join(regex_quoted(dumps(name, ensure_ascii=False)) for name in self.added)
            if pc.any(pc.match_substring_regex(lines, rf"(?i)({names})\s*:")).as_py():
                return None
        try:
            rows = json.read_json(
                pa.BufferReader(data),
                json.ReadOptions(use_threads=False, block_size=data.size + 1),
                json.ParseOptions(pa.schema(kind), unexpected_field_behavior="ignore"),
            )
            texts = pc.struct_field(rows.to_struct_array(), path).combine_chunks()
            texts.validate(full=True)
        except pa.ArrowException:
            return None
        return texts if len(texts) == len(lines) and not texts.null_count else None


def with_members(unclosed: pa.Array, fields: pa.Table, ends: pa.Array | str) -> pa.Array:
    """JSON has no infinity, so that is null."""
    parts = [unclosed]
    for name, values in zip(fields.column_names, fields.columns, strict=True):
        if pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_finite(values), values, None)
        parts += [f", {dumps(name, ensure_ascii=False)}: ", as_cells(values, "null")]
    return joined(*parts, "}", ends)
