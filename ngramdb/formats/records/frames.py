"""Tables in memory, in which a row is a document."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from ngramdb.errors import InputError
from ngramdb.formats.records.records import Records, Runs, field_names, too_long
from ngramdb.runtime.limits import MAX_RECORD_BYTES, RECORDS_AT_ONCE

if TYPE_CHECKING:
    import pandas as pd

_ORIGIN = "the frame"


class Frame(Protocol):
    """A table of pandas, Polars, Arrow, DuckDB or any other library that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def frame_records(frame: "pd.DataFrame | Frame", column: str | None) -> Runs:
    """The rows of a `frame`, which must have any given `column`."""
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _pandas_records(frame, column)
    try:
        reader = pa.RecordBatchReader.from_stream(frame)
    except (TypeError, pa.ArrowException):
        raise InputError(
            f"frame= takes a DataFrame or an Arrow table, not {type(frame).__name__}. Collect a "
            "lazy frame first, and give a Series or a list as texts=."
        ) from None
    batches = (
        batch[first : first + RECORDS_AT_ONCE]
        for batch in reader
        for first in range(0, len(batch), RECORDS_AT_ONCE)
    )
    return arrow_records(batches, column, _ORIGIN)


def arrow_records(batches: Iterable[pa.RecordBatch], column: str | None, origin: str) -> Runs:
    """The rows of the `batches`, which must have any given `column`. `origin` names them."""
    done = 0
    for batch in batches:
        origins = [f"{origin}, row {done + row + 1}" for row in range(batch.num_rows)]
        names = field_names(batch.schema.names, column, origin)
        if batch.num_rows == 1 and batch.nbytes > MAX_RECORD_BYTES:
            yield too_long(origins[0])
        else:
            values = (_with_times_as_text(each).to_pylist() for each in batch.columns)
            yield Records(origins, dict(zip(names, values, strict=True)))
        done += batch.num_rows


def _with_times_as_text(values: pa.Array) -> pa.Array:
    """Python's own types cannot hold nanoseconds."""
    return values.cast(pa.string()) if getattr(values.type, "unit", None) == "ns" else values


def _pandas_records(frame: Any, column: str | None) -> Runs:
    """pandas allows values of several types in one column, which Arrow would refuse."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        raise InputError("the frame has two columns of one name. Rename one.")
    for start in range(0, len(frame), 2**16):
        part = frame.iloc[start : start + 2**16].astype(object)
        origins = [f"{_ORIGIN}, row {start + row + 1}" for row in range(len(part))]
        names = field_names(map(str, frame.columns), column, _ORIGIN)
        values = part.where(part.notna(), None).to_numpy().T.tolist()
        yield Records(origins, dict(zip(names, values, strict=True)))
