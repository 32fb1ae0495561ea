"""Tables in which a row is a document: CSV, TSV, JSON Lines, Parquet and DataFrames."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ngramdb.errors import InputError
from ngramdb.text.delimited import delimited_rows, no_text_column
from ngramdb.text.files import File
from ngramdb.text.limits import MAX_RECORD_BYTES
from ngramdb.text.metadata import Metadata, field_name, too_deep, typed

if TYPE_CHECKING:
    import pandas as pd

# Where a record stands (for errors), its text, and its other fields.
Record = tuple[str, str, Metadata]

_JSON_LINES = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", ".parquet")
_ROWS_AT_ONCE = 256


def is_table(file: File) -> bool:
    return file.suffix in _TABLES


def holds_records(file: File) -> bool:
    return is_table(file) or is_json_lines(file)


def is_json_lines(file: File) -> bool:
    """A pipe has no extension; naming a text column says that it carries JSON Lines."""
    piped = file.text_column is not None and not file.is_regular and not is_table(file)
    return piped or file.suffix in _JSON_LINES


def file_records(file: File) -> Iterator[Record]:
    column, origin = field_name(file.text_column or "text"), str(file)
    if file.suffix == ".parquet":
        yield from _parquet_records(file, column)
    elif is_table(file):
        for line, cells in delimited_rows(file, column):
            text = cells.pop(column)
            fields = {name: typed(cell) for name, cell in cells.items() if cell.strip()}
            yield f"{origin}, line {line}", text, fields
    else:
        for line, content in enumerate(file.lines(MAX_RECORD_BYTES), 1):
            if content.strip():
                yield json_record(content, column, f"{origin}, line {line}")


def json_record(line: str, column: str, origin: str) -> Record:
    try:
        row = json.loads(line.lstrip("\ufeff"))
    except RecursionError:
        raise too_deep(origin) from None
    except ValueError as error:
        row = getattr(error, "msg", error)
    if not isinstance(row, dict):
        raise InputError(
            f"{origin} is not a JSON object. JSON Lines has one whole object on each line."
        )
    return _record(row, column, origin)


def frame_records(frame: "pd.DataFrame", text_column: str | None) -> Iterator[Record]:
    column = field_name(text_column or "text")
    if not hasattr(frame, "columns"):
        raise InputError("frame= takes a DataFrame. Give a Series or a list as texts=.")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        raise InputError("the frame has two columns of one name. Rename one.")
    names = list(frame.columns)
    for start in range(0, len(frame), 2**16):
        part = frame.iloc[start : start + 2**16].astype(object)
        for number, values in enumerate(part.where(part.notna(), None).to_numpy(), start + 1):
            yield _record(dict(zip(names, values, strict=True)), column, f"the frame, row {number}")


def _parquet_records(file: File, column: str) -> Iterator[Record]:
    import pyarrow.parquet as pq

    number = 0
    with file.binary() as binary:
        try:
            for batch in pq.ParquetFile(binary).iter_batches(_ROWS_AT_ONCE):
                for row in _with_times_as_text(batch).to_pylist():
                    number += 1
                    yield _record(row, column, f"{file}, row {number}")
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"cannot read {file} as Parquet: {error}") from None


def _with_times_as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Python's own types cannot hold nanoseconds."""
    for index, field in enumerate(batch.schema):
        if getattr(field.type, "unit", None) == "ns":
            batch = batch.set_column(index, field.name, batch[index].cast(pa.string()))
    return batch


def _record(row: dict[Any, Any], column: str, origin: str) -> Record:
    fields = {field_name(name): value for name, value in row.items()}
    if len(fields) < len(row):
        raise InputError(f"{origin} has two fields whose names differ only in case or spaces.")
    if column not in fields:
        raise no_text_column(origin, column, list(fields))
    text = fields.pop(column)
    if isinstance(text, int | float) and not isinstance(text, bool):
        text = str(text)
    if not isinstance(text, str | None):
        raise InputError(f"{origin}: '{column}' holds {type(text).__name__}, not text.")
    if text and len(text) > MAX_RECORD_BYTES:
        raise InputError(f"{origin} is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB.")
    return origin, text or "", {name: value for name, value in fields.items() if value is not None}
