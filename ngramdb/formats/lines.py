"""Lines as Arrow arrays, to which the formats that are text append cells or JSON members."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from json import dumps
from json.encoder import encode_basestring

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.formats.rewriting import Block, changed_rows, in_blocks
from ngramdb.runtime.arrays import quoted_where, regex_quoted, strings
from ngramdb.runtime.files.reading import File


def line_blocks(file: File, limit: int) -> Iterator[Block]:
    """The `file` in blocks whose rows are one string. No line may have over `limit` bytes."""
    first = 1
    for parts in in_blocks(file.blocks(limit, raw=True, lenient=file.options.skip_bad), len):
        text = "".join(parts)
        yield Block(first, text)
        first += text.count("\n") or text.count("\r")


def lines_of(text: str) -> pa.Array:
    """The lines of `text`, with their line ends. One with bytes that are no text is null."""
    try:
        data = text.encode()
    except UnicodeError:
        data = None
    if data is None or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        lines = io.StringIO(text, newline="")
        return strings([each if _is_text(each) else None for each in lines])
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    if data and not data.endswith(b"\n"):
        ends = np.append(ends, len(data))
    offsets = np.append(0, ends).astype(np.int32)
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def with_lines(block: Block, texts: pa.Array, change: Callable[[str, str], str]) -> Block:
    """The `block` of lines, with `change(line, text)` for each of the `texts` that is not null."""
    lines = io.StringIO(block.rows, newline="").readlines()
    for place, text in changed_rows(texts):
        lines[place] = change(lines[place], text)
    return block._replace(rows="".join(lines))


def not_text(origin: str) -> InputError:
    """The error for the line at `origin`, which `lines_of` gave as null."""
    return InputError(f"{origin} holds bytes that are not text.")


def line_ends(lines: pa.Array) -> pa.Array:
    """The end of each of the `lines`, which is `\\n` for one that has none."""
    others = pc.if_else(pc.ends_with(lines, "\r"), "\r", "\n")
    return pc.if_else(pc.ends_with(lines, "\r\n"), "\r\n", others)


def joined(*parts: pa.Array | str) -> pa.Array:
    """The `parts` end to end, row by row."""
    return pc.binary_join_element_wise(*parts, "")


def quoted(texts: pa.Array, separator: str) -> pa.Array:
    """The `texts` as cells of a table with that `separator`."""
    return quoted_where(texts, rf'["\r\n]|{regex_quoted(separator)}')


def with_cells(rows: pa.Array, fields: pa.Table, separator: str, ends: pa.Array | str) -> pa.Array:
    """Each of a table's `rows`, then its `fields` as cells, and then its line end."""
    cells = (
        _as_text(values, "", partial(quoted, separator=separator)) for values in fields.columns
    )
    return joined(pc.binary_join_element_wise(rows, *cells, separator), ends)


def with_members(unclosed: pa.Array, fields: pa.Table, ends: pa.Array | str) -> pa.Array:
    """Each JSON object, which lacks its `}`, with its `fields` and line end. Infinity is null."""
    parts = [unclosed]
    for name, values in zip(fields.column_names, fields.columns, strict=True):
        if pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_finite(values), values, None)
        parts += [f", {dumps(name, ensure_ascii=False)}: ", _as_text(values, "null", in_json)]
    return joined(*parts, "}", ends)


def in_json(texts: pa.Array) -> pa.Array:
    """The `texts` as JSON's strings. A null stays null."""
    return strings(
        [None if text is None else encode_basestring(text) for text in texts.to_pylist()]
    )


def _as_text(
    values: pa.ChunkedArray, missing: str, quoting: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    """Numbers as they are spelled, and texts with the format's `quoting`."""
    spelled = values.combine_chunks().cast(pa.string())
    if pa.types.is_string(values.type):
        spelled = quoting(spelled)
    return spelled.fill_null(missing)


def _is_text(line: str) -> bool:
    return line.isascii() or line.encode(errors="ignore").decode() == line
