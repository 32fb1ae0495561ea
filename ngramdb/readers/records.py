"""Tables in which a row is a document: CSV, TSV, JSON Lines, Parquet and DataFrames."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from ngramdb.errors import InputError
from ngramdb.files.reading import File
from ngramdb.limits import MAX_RECORD_BYTES, RECORDS_AT_ONCE
from ngramdb.readers.delimited import delimited_columns, no_text_column
from ngramdb.readers.metadata import Columns, field_name, too_deep, typed_column
from ngramdb.readers.parquet import open_parquet

if TYPE_CHECKING:
    import pandas as pd

_JSON_LINES = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", ".parquet")
_DECODER = json.JSONDecoder()
# A backslash's escape, a whole surrogate pair, or (in the group) half of one.
_SURROGATE = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})")


class Records(NamedTuple):
    """Consecutive records. Handling them a column at a time is twice as fast."""

    origins: list[str]  # Where each stands, for errors.
    texts: Sequence[str]
    fields: Columns


def is_table(file: File) -> bool:
    return file.suffix in _TABLES


def holds_records(file: File) -> bool:
    return is_table(file) or is_json_lines(file)


def is_json_lines(file: File) -> bool:
    """A pipe has no extension; naming a text column says that it carries JSON Lines."""
    piped = file.text_column is not None and not file.is_regular and not is_table(file)
    return piped or file.suffix in _JSON_LINES


def file_records(file: File) -> Iterator[Records]:
    column, origin = field_name(file.text_column or "text"), str(file)
    if file.suffix == ".parquet":
        yield from _parquet_records(file, column)
    elif is_table(file):
        for lines, cells in delimited_columns(file, column):
            texts = cells.pop(column)
            fields: Columns = {name: typed_column(own) for name, own in cells.items()}
            yield Records([f"{origin}, line {line}" for line in lines], texts, fields)
    else:
        yield from _json_records(file, column)


def json_text(line: str, column: str, origin: str) -> str:
    return _text(_json_row(line, column, origin)[column], column, origin)


def frame_records(frame: "pd.DataFrame", text_column: str | None) -> Iterator[Records]:
    column = field_name(text_column or "text")
    if not hasattr(frame, "columns"):
        raise InputError("frame= takes a DataFrame. Give a Series or a list as texts=.")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        raise InputError("the frame has two columns of one name. Rename one.")
    for start in range(0, len(frame), 2**16):
        part = frame.iloc[start : start + 2**16].astype(object)
        origins = [f"the frame, row {start + row + 1}" for row in range(len(part))]
        names = _names(tuple(map(str, frame.columns)), column, "the frame")
        values = part.where(part.notna(), None).to_numpy().T.tolist()
        yield _records(origins, dict(zip(names, values, strict=True)), column)


def _json_records(file: File, column: str) -> Iterator[Records]:
    where, first = str(file), 1
    for block in file.blocks(MAX_RECORD_BYTES):
        lines = block.removesuffix("\n").split("\n")
        for start in range(0, len(lines), RECORDS_AT_ONCE):
            numbered = enumerate(lines[start : start + RECORDS_AT_ONCE], first + start)
            filled = {f"{where}, line {number}": line for number, line in numbered if line.strip()}
            if rows := [_json_row(line, column, origin) for origin, line in filled.items()]:
                names = dict.fromkeys(chain.from_iterable(rows))
                fields: Columns = {name: [row.get(name) for row in rows] for name in names}
                yield _records(list(filled), fields, column)
        first += len(lines)


def _json_row(line: str, column: str, origin: str) -> dict[str, Any]:
    line = line.strip("\ufeff \t\r\n")
    if "\\ud" in line or "\\uD" in line:  # An emoji that was cut in two becomes U+FFFD.
        line = _SURROGATE.sub(lambda found: "\ufffd" if found[1] else found[0], line)
    try:
        row, end = _DECODER.raw_decode(line)  # Half the cost of json.loads.
    except RecursionError:
        raise too_deep(origin) from None
    except ValueError:
        row, end = None, 0
    if not isinstance(row, dict) or end < len(line):
        raise InputError(
            f"{origin} is not a JSON object. JSON Lines has one whole object on each line."
        )
    if column in row and _are_field_names(tuple(row)):
        return row
    return dict(zip(_names(tuple(row), column, origin), row.values(), strict=True))


def _parquet_records(file: File, column: str) -> Iterator[Records]:
    name, done = str(file), 0
    with open_parquet(file) as parquet:
        for batch in parquet.batches(RECORDS_AT_ONCE):
            origins = [f"{name}, row {done + row + 1}" for row in range(batch.num_rows)]
            if batch.num_rows == 1 and batch.nbytes > MAX_RECORD_BYTES:
                raise _too_long(origins[0])
            names = _names(batch.schema.names, column, name)
            values = (each.to_pylist() for each in _with_times_as_text(batch).columns)
            yield _records(origins, dict(zip(names, values, strict=True)), column)
            done += batch.num_rows


def _with_times_as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Python's own types cannot hold nanoseconds."""
    for index, field in enumerate(batch.schema):
        if getattr(field.type, "unit", None) == "ns":
            batch = batch.set_column(index, field.name, batch[index].cast(pa.string()))
    return batch


@lru_cache(64)
def _are_field_names(keys: tuple[str, ...]) -> bool:
    return all(field_name(key) == key for key in keys)


def _names(keys: Sequence[str], column: str, origin: str) -> list[str]:
    names = [field_name(key) for key in keys]
    if len(set(names)) < len(names):
        raise InputError(f"{origin} has two fields whose names differ only in case or spaces.")
    if column not in names:
        raise no_text_column(origin, column, names)
    return names


def _records(origins: list[str], fields: Columns, column: str) -> Records:
    pairs = zip(fields.pop(column), origins, strict=True)
    return Records(origins, [_text(value, column, origin) for value, origin in pairs], fields)


def _text(value: object, column: str, origin: str) -> str:
    if isinstance(value, str):
        if len(value) > MAX_RECORD_BYTES:
            raise _too_long(origin)
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        raise InputError(f"{origin}: '{column}' holds {type(value).__name__}, not text.")
    return "" if value is None else str(value)


def _too_long(origin: str) -> InputError:
    return InputError(f"{origin} is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB.")
