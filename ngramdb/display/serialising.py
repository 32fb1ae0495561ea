"""Rows as JSON, TSV or CSV, a column at a time."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import QueryError
from ngramdb.runtime.arrays import quoted_where

_FORMULA = r"^([\t\r]|\s*[=+\-@＝＋－＠])"


def as_json(parts: Iterable[pa.Table]) -> Iterator[str]:
    """The rows as one array of objects, in pieces of text."""
    opening = "[\n"
    for part in parts:
        if part.num_rows:
            yield opening + _objects(part, ",\n")
            opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def as_json_lines(parts: Iterable[pa.Table]) -> Iterator[str]:
    """The rows as an object a line, in pieces of text."""
    return (_objects(part, "\n") + "\n" for part in parts if part.num_rows)


def as_tsv(parts: Iterable[pa.Table]) -> Iterator[str]:
    """A cell is quoted only where a reader would otherwise misread it."""
    return _delimited(parts, "\t", lambda text: quoted_where(text, r'^"|[\t\r\n]'))


def as_csv(parts: Iterable[pa.Table]) -> Iterator[str]:
    """The rows as CSV in which no spreadsheet finds a formula, in pieces of text."""

    def defused(text: pa.Array) -> pa.Array:
        formula = pc.match_substring_regex(text, _FORMULA)
        text = pc.if_else(formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)
        # Some spreadsheets split at semicolons or tabs, which would start a new cell.
        return quoted_where(text, r'[",;\t\r\n]')

    return _delimited(parts, ",", defused)


SERIALISERS = {"json": as_json, "jsonl": as_json_lines, "tsv": as_tsv, "csv": as_csv}


def with_nan_as_text(rows: pa.Table) -> pa.Table:
    """The `rows`, with text for each column in which JSON could turn NaN or infinity into null."""

    def spelled(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, default=str)

    columns = []
    for column in rows.columns:
        is_float = pa.types.is_floating(column.type)
        has_nan = is_float and not pc.all(pc.is_finite(column), min_count=0).as_py()
        is_at_risk = has_nan or pa.types.is_nested(column.type)
        columns.append(_each(column, spelled) if is_at_risk else column)
    return pa.table(columns, names=rows.column_names)


def _objects(rows: pa.Table, between: str) -> str:
    members = [
        pc.binary_join_element_wise(json_of(name), _json_values(column), ": ")
        for name, column in zip(rows.column_names, rows.columns, strict=True)
    ]
    return "{" + _joined(members, ", ", "}" + between + "{") + "}"


def _delimited(
    parts: Iterable[pa.Table], separator: str, protect: Callable[[pa.Array], pa.Array]
) -> Iterator[str]:
    for index, part in enumerate(parts):
        if not index:
            yield separator.join(protect(pa.array(part.column_names)).to_pylist()) + "\n"
        if part.num_rows:
            cells = [
                (_text(column) if is_number(column.type) else protect(_text(column))).fill_null("")
                for column in part.columns
            ]
            if len(cells) == 1:  # An empty line would not be read as a row.
                cells[0] = pc.if_else(pc.equal(cells[0], ""), '""', cells[0])
            yield _joined(cells, separator, "\n") + "\n"


def _joined(cells: list[pa.ChunkedArray], between_cells: str, between_rows: str) -> str:
    return between_rows.join(pc.binary_join_element_wise(*cells, between_cells).to_pylist())


def is_number(kind: pa.DataType) -> bool:
    """Whether an Arrow type holds numbers."""
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_number(column.type) or column.type in (pa.string(), pa.bool_()):
        return column.cast(pa.string())
    return _each(
        column, lambda value: json_of(value) if isinstance(value, list | dict) else str(value)
    )


def _json_values(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        text = pc.if_else(pc.is_finite(column), _text(column), None)
    elif is_number(column.type) or column.type == pa.bool_():
        text = _text(column)
    elif (
        column.type != pa.string()
        or pc.any(pc.match_substring_regex(column, r"[\x00-\x1f]")).as_py()
    ):
        text = _each(column, json_of)
    else:
        escaped = pc.replace_substring(pc.replace_substring(column, "\\", "\\\\"), '"', '\\"')
        text = pc.binary_join_element_wise('"', escaped, '"', "")
    return text.fill_null("null")


def _each(column: pa.ChunkedArray, write: Callable[[Any], str]) -> pa.ChunkedArray:
    with converting_values():
        values = column.to_pylist()
    written = [None if value is None else write(value) for value in values]
    return pa.chunked_array([written], pa.string())


@contextmanager
def converting_values() -> Iterator[None]:
    """Around a conversion of a query's rows to Python's values: explain one that has no match."""
    try:
        yield
    except (OverflowError, ValueError, NotImplementedError) as error:
        raise QueryError(
            f"the result has a value that Python cannot hold, such as a date before the year 1 "
            f"({error}). Cast its column to text, as in SELECT day::TEXT."
        ) from None


def json_of(value: Any) -> str:
    """A value as JSON, in which an infinite number is null."""
    return json.dumps(_finite(value), ensure_ascii=False, default=str)


def _finite(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    if isinstance(value, dict):
        return {name: _finite(each) for name, each in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
