"""Records: rows with named fields, of which one holds the text."""

import json
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

from ngramdb.errors import InputError, did_you_mean
from ngramdb.formats.metadata import Columns, field_name, typed_column
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_RECORD_BYTES


class Records(NamedTuple):
    """Consecutive records. Handling them a column at a time is twice as fast."""

    origins: list[str]  # Where each stands, for errors.
    columns: Columns
    are_cells: bool = False  # Whether all values are text, though they may spell numbers.

    def part(self, rows: slice) -> "Records":
        """Only those `rows`."""
        columns: Columns = {name: values[rows] for name, values in self.columns.items()}
        return Records(self.origins[rows], columns, self.are_cells)

    def fields(self, but: str, *, exact: bool = False) -> Columns:
        """All columns `but` one, with cells read as numbers where they spell them.

        If `exact`, a cell is a number only if that would be written in the same way.
        """
        others = {name: values for name, values in self.columns.items() if name != but}
        if not self.are_cells:
            return others
        return {name: typed_column(cells, exact) for name, cells in others.items()}

    def values(self, column: str) -> Sequence[Any]:
        """Those in `column`, which may be a path such as `doc.text`, as they were read."""
        holder = holder_of(column, list(self.columns))
        assert holder is not None
        if holder == column:
            return self.columns[column]
        path = path_within(holder, column)
        taken = map(_taken_out, self.columns[holder], repeat(path), repeat(column), self.origins)
        return [value for value, _ in taken]

    def texts(self, column: str) -> list[str]:
        """The texts in `column`."""
        return list(map(text_of, self.values(column), repeat(column), self.origins))

    def texts_and_fields(self, column: str, *, exact: bool = False) -> tuple[list[str], Columns]:
        """The texts in `column`, which may be a path such as `doc.text`, and the other fields."""
        holder = holder_of(column, list(self.columns))
        assert holder is not None
        fields, values = self.fields(holder, exact=exact), self.columns[holder]
        if holder != column:
            path = path_within(holder, column)
            taken = map(_taken_out, values, repeat(path), repeat(column), self.origins)
            values, fields[holder] = zip(*taken, strict=True)
        return list(map(text_of, values, repeat(column), self.origins)), fields


# An error stands in the place of a record that cannot be read.
Runs: TypeAlias = Generator[Records | InputError, None, None]


def text_column_of(file: File) -> str:
    """The name of the field that holds the text of each of the `file`'s records."""
    return field_name(file.options.text_column or "text")


def text_of_cell(value: Any, holder: str, column: str, origin: str) -> str:
    """The text in one record's value of the column that holds it."""
    return Records([origin], {holder: [value]}).texts_and_fields(column)[0][0]


def holder_of(column: str, names: Sequence[str]) -> str | None:
    """The column itself or, for `doc.text`, the one that it lies in."""
    while column and column not in names:
        column = column.rpartition(".")[0]
    return column or None


def path_within(holder: str, column: str) -> list[str]:
    """The keys and indices that lead from the `holder` of a `column` to the column itself."""
    return column.removeprefix(holder).split(".")[1:]


def field_names(keys: Iterable[str], column: str | None, origin: str) -> list[str]:
    """The `keys` as fields' names, which must be distinct and hold any given `column`."""
    names = [field_name(key) for key in keys]
    if len(set(names)) < len(names):
        raise InputError(f"{origin} has two fields whose names differ only in case or spaces.")
    if column and not holder_of(column, names):
        raise no_column(origin, column, names)
    return names


def text_of(value: object, column: str, origin: str) -> str:
    """A record's `value` in the text's `column` as text. A number is spelled, and null is empty."""
    if isinstance(value, str):
        if len(value) > MAX_RECORD_BYTES:
            raise too_long(origin)
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        advice = ""
        if isinstance(value, dict | list) and value:
            inner = next(iter(value)) if isinstance(value, dict) else 0
            advice = f" Name a field within it, as in `text_column='{column}.{inner}'`."
        raise InputError(f"{origin}: '{column}' holds {type(value).__name__}, not text.{advice}")
    return "" if value is None else str(value)


def _taken_out(value: Any, path: list[str], column: str, origin: str) -> tuple[Any, Any]:
    """What lies at the end of a path of keys and indices, and the value without it."""
    if not path or value is None:
        return value, None
    if isinstance(value, str):  # A table's cell may hold JSON.
        with suppress(ValueError, RecursionError):
            value = json.loads(value) if value.strip() else None
        if value is None:
            return None, None
    value = value.tolist() if hasattr(value, "tolist") else value
    members = dict(enumerate(value)) if isinstance(value, list) else value
    keys = {field_name(key): key for key in members} if isinstance(members, dict) else {}
    if path[0] not in keys:
        where = column.removesuffix("." + ".".join(path))
        raise no_column(origin, column, [f"{where}.{key}" for key in keys] or [where])
    key = keys[path[0]]
    found, rest = _taken_out(members[key], path[1:], column, origin)
    others = {k: rest if k == key else v for k, v in members.items() if k != key or rest}
    return found, (list(others.values()) if isinstance(value, list) else others) or None


def no_column(origin: str, column: str, names: list[str]) -> InputError:
    """The error for records whose `names` lack the `column`."""
    shown = ", ".join(name[:40] for name in names[:20])
    return InputError(
        f"{origin} has no column '{column}'.{did_you_mean(column, names)}\n"
        f"Its columns are: {shown}. Name the one that holds the text with `text_column`."
    )


def too_long(origin: str) -> InputError:
    """The error for a record at `origin` that is past the limit."""
    return InputError(f"{origin} is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB.")
