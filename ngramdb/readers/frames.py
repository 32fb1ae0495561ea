"""DataFrames, in which a row is a document."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ngramdb.errors import InputError
from ngramdb.readers.metadata import field_name
from ngramdb.readers.reader import Records, field_names

if TYPE_CHECKING:
    import pandas as pd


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
        names = field_names(tuple(map(str, frame.columns)), column, "the frame")
        values = part.where(part.notna(), None).to_numpy().T.tolist()
        yield Records.of(origins, dict(zip(names, values, strict=True)), column)
