"""JSON Lines: an object on each line."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.formats.cleaning import checked_text
from ngramdb.formats.lines import (
    line_blocks,
    line_ends,
    lines_of,
    not_text,
    with_lines,
    with_members,
)
from ngramdb.formats.metadata import field_name, too_deep
from ngramdb.formats.reader import Reader
from ngramdb.formats.records.changed_text import json_with_text
from ngramdb.formats.records.records import (
    Records,
    Runs,
    field_names,
    holder_of,
    path_within,
    text_of_cell,
)
from ngramdb.formats.rewriting import Block, Rewriter, Texts
from ngramdb.runtime.arrays import Flags, regex_quoted
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_RECORD_BYTES, RECORDS_AT_ONCE

T = TypeVar("T")
Row = dict[str, Any]

DECODER = json.JSONDecoder()
# A backslash's escape, a whole surrogate pair, or (in the group) half of one.
_SURROGATE = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})")


def runs_of(
    items: dict[str, T], row_of: Callable[[T, str | None, str], Row], column: str | None
) -> Runs:
    """The records that `row_of` makes of `items`, whose keys are their origins.

    If one is bad, the items are halved until it is alone, and its error then stands for it.
    """
    try:
        rows = [row_of(item, column, origin) for origin, item in items.items()]
    except InputError as error:
        if len(items) == 1:
            yield error
            return
        pairs, half = list(items.items()), len(items) // 2
        yield from runs_of(dict(pairs[:half]), row_of, column)
        yield from runs_of(dict(pairs[half:]), row_of, column)
    else:
        if rows:
            yield _as_records(list(items), rows)


def named(row: Row, column: str | None, origin: str) -> Row:
    """The object with its keys as fields' names."""
    if column in row and _are_field_names(tuple(row)):
        return row
    return dict(zip(field_names(row, column, origin), row.values(), strict=True))


def without_halves(text: str) -> str:
    """An emoji that was cut in two becomes U+FFFD."""
    if "\\ud" in text or "\\uD" in text:
        return _SURROGATE.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    return text


def _as_records(origins: list[str], rows: list[Row]) -> Records:
    names = dict.fromkeys(chain.from_iterable(rows))
    return Records(origins, {name: [row.get(name) for row in rows] for name in names})


def _json_records(file: File, column: str | None) -> Runs:
    where, first = str(file), 1
    for block in file.blocks(MAX_RECORD_BYTES, lenient=file.options.skip_bad):
        lines = block.removesuffix("\n").split("\n")
        for start in range(0, len(lines), RECORDS_AT_ONCE):
            numbered = enumerate(lines[start : start + RECORDS_AT_ONCE], first + start)
            filled = {f"{where}, line {number}": line for number, line in numbered if line.strip()}
            yield from runs_of(filled, json_row, column)
        first += len(lines)


def json_row(line: str, column: str | None, origin: str) -> Row:
    """The object on one `line`, which must have any given `column`."""
    line = without_halves(line.strip("\ufeff \t\r\n"))
    try:
        row, end = DECODER.raw_decode(line)  # Half the cost of json.loads.
    except RecursionError:
        raise too_deep(origin) from None
    except ValueError:
        row, end = None, 0
    if not isinstance(row, dict) or end < len(line):
        raise InputError(
            f"{origin} is not a JSON object. JSON Lines has one whole object on each line."
        )
    return named(row, column, origin)


@lru_cache(64)
def _are_field_names(keys: tuple[str, ...]) -> bool:
    return all(field_name(key) == key for key in keys)


@dataclass
class JsonLinesRewriter(Rewriter):
    """New fields are spliced into each line, so all else stays as it was written."""

    name = "JSON Lines"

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
            text = text_of_cell(row[holder], holder, column, origin)
            checked_text(text, origin)
            return text

        return Texts.one_by_one(lines.to_pylist(), text_of)

    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Array:
        lines = lines_of(block.rows).filter(kept)
        if not self.added:
            return lines
        objects = pc.binary_slice(pc.utf8_rtrim(lines, "\ufeff \t\r\n").view(pa.binary()), 0, -1)
        return with_members(objects.view(pa.string()), fields, line_ends(lines))

    def with_texts(self, block: Block, texts: pa.Array) -> Block:
        def changed(line: str, text: str) -> str:
            column = self.column
            holder = column
            if "." in column:
                holder = holder_of(column, list(json_row(line, column, str(self.file)))) or column
            return json_with_text(line, [holder, *path_within(holder, column)], text)

        return with_lines(block, texts, changed)

    def _all_at_once(self, lines: pa.Array) -> pa.Array | None:
        """The texts by Arrow's fast parser, or None if any line needs a closer look.

        Each line must plainly be one object that has a text, and none of the added fields.
        """
        from pyarrow import json as arrow_json

        kind, path = pa.string(), self.column.split(".")
        for name in reversed(path):
            kind = pa.struct({name: kind})
        if lines.null_count or not len(lines) or not pc.all(pc.starts_with(lines, "{")).as_py():
            return None
        data = lines.buffers()[2]
        if self.added:
            names = "|".join(
                regex_quoted(json.dumps(name, ensure_ascii=False)) for name in self.added
            )
            if pc.any(pc.match_substring_regex(lines, rf"(?i)({names})\s*:")).as_py():
                return None
        try:
            rows = arrow_json.read_json(
                pa.BufferReader(data),
                arrow_json.ReadOptions(use_threads=False, block_size=data.size + 1),
                arrow_json.ParseOptions(pa.schema(kind), unexpected_field_behavior="ignore"),
            )
            texts = pc.struct_field(rows.to_struct_array(), path).combine_chunks()
            texts.validate(full=True)
        except pa.ArrowException:
            return None
        return texts if len(texts) == len(lines) and not texts.null_count else None


READER = Reader(records=_json_records, rewriter=JsonLinesRewriter)
