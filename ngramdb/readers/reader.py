"""What a reader is: it turns a file into one document's text, or into records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

from ngramdb.errors import InputError, did_you_mean
from ngramdb.files.reading import File
from ngramdb.limits import MAX_RECORD_BYTES
from ngramdb.readers.metadata import Columns, field_name


class Records(NamedTuple):
    """Consecutive records. Handling them a column at a time is twice as fast."""

    origins: list[str]  # Where each stands, for errors.
    texts: Sequence[str]
    fields: Columns

    @classmethod
    def of(cls, origins: list[str], fields: Columns, column: str) -> "Records":
        return cls(origins, list(map(text_of, fields.pop(column), repeat(column), origins)), fields)


@dataclass(frozen=True)
class Reader:
    """It has one of the two functions."""

    suffixes: tuple[str, ...]
    # The document in blocks of whole lines, each with its line end.
    text: Callable[[File], Iterable[str]] | None = None
    # Given the name of the column that holds the text.
    records: Callable[[File, str], Iterator[Records]] | None = None


def field_names(keys: Sequence[str], column: str, origin: str) -> list[str]:
    names = [field_name(key) for key in keys]
    if len(set(names)) < len(names):
        raise InputError(f"{origin} has two fields whose names differ only in case or spaces.")
    if column not in names:
        raise no_text_column(origin, column, names)
    return names


def text_of(value: object, column: str, origin: str) -> str:
    if isinstance(value, str):
        if len(value) > MAX_RECORD_BYTES:
            raise too_long(origin)
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        raise InputError(f"{origin}: '{column}' holds {type(value).__name__}, not text.")
    return "" if value is None else str(value)


def no_text_column(origin: str, text_column: str, names: list[str]) -> InputError:
    shown = ", ".join(name[:40] for name in names[:20])
    return InputError(
        f"{origin} has no column '{text_column}'.{did_you_mean(text_column, names)}\n"
        f"Its columns are: {shown}. Name the one that holds the text with `text_column`."
    )


def too_long(origin: str) -> InputError:
    return InputError(f"{origin} is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB.")
