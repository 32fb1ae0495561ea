"""Documents' metadata: field names, typed values, and fields taken from file names."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any

from ngramdb.errors import InputError, OptionError
from ngramdb.formats.cleaning import clean_text
from ngramdb.runtime.limits import MAX_METADATA_DEPTH

Metadata = dict[str, Any]
Columns = dict[str, Sequence[Any]]  # Several records' fields; None where one has no value.

# Only what a number prints as: 007, +44 and 1e5 are codes, and long digits would be rounded.
# 1.125 stays as it is written, since its field's other values may show it to be 1125.
_INTEGER = r"-?[1-9][0-9]{0,17}|0"
_INTEGERS = re.compile(rf"(?:(?:{_INTEGER})\0)*+")
_NUMBER = re.compile(
    rf"({_INTEGER})"
    r"|-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)(0|[1-9][0-9]{0,15})\.[0-9]{1,22}"
    r"|-?[1-9](\.[0-9]{1,17})?[eE][-+][0-9]{2}"
)
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_NUMERIC_DATE = re.compile(r"\s*([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})((?:,? .*)?)")
LAST_SHORT_YEAR = 2029  # As in spreadsheets, the year 29 is this one, and 30 is 1930.
DATE_ORDERS = {"dmy": "%d %m", "mdy": "%m %d"}
# These attributes say something only of their own element, so one around a unit gives `div_id`.
OWN_ATTRIBUTES = {"ana", "corresp", "id", "n", "subtype", "type"}
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def field_name(name: object) -> str:
    """Fields are SQL columns, whose names ignore case."""
    return clean_text(str(name), "a field's name").strip().lower()


def typed(cell: str) -> str | int | float:
    """A cell of a text table, or a part of a file name, as a number if it is written as one."""
    cell = cell.strip()
    number = _NUMBER.fullmatch(cell)
    if number is None:
        return cell
    return int(cell) if number[1] else float(cell)


def typed_column(cells: Sequence[str], exact: bool = False) -> list[str | int | float | None]:
    """As `typed`, with None for a blank. No cell holds a NUL, since no text file does."""
    if _INTEGERS.fullmatch("\0".join([*cells, ""])):
        return list(map(int, cells))
    values = {cell: typed(cell) for cell in set(cells) if cell.strip()}
    values |= {cell: cell for cell in values if exact and str(values[cell]) != cell}
    return list(map(values.get, cells))


def year_first(value: Any, order: str | None, origin: str) -> Any:
    """A date such as 02/03/2022 as ISO 8601 writes it, if its order is known."""
    date = _NUMERIC_DATE.fullmatch(value) if order and isinstance(value, str) else None
    if date is None or order is None:
        return value
    year = (
        int(date[4])
        if len(date[4]) == 4
        else LAST_SHORT_YEAR - (LAST_SHORT_YEAR - int(date[4])) % 100
    )
    try:
        day = datetime.strptime(f"{date[1]} {date[3]} {year}", f"{DATE_ORDERS[order]} %Y")
        return f"{day.date()}{date[5]}"
    except ValueError:
        raise InputError(f"{origin}: '{value}' is no date under `dates={order!r}`.") from None


def to_json(metadata: Metadata, origin: str) -> str:
    """The fields, whose names `field_name` made."""
    return _ENCODER.encode(_plain(metadata, origin, MAX_METADATA_DEPTH))


def each_to_json(fields: Columns, origins: Sequence[str]) -> list[str]:
    """As `to_json`, for each record."""
    columns = [[""] * len(origins)]
    for name, values in fields.items():
        key = f",{encode_basestring(name)}:"
        columns.append(
            [
                "" if v is None else f"{key}{v if type(v) is int else _encoded(v, origin)}"
                for v, origin in zip(values, origins, strict=True)
            ]
        )
    return [f"{{{members[1:]}}}" for members in map("".join, zip(*columns, strict=True))]


def given_metadata(meta: Mapping[str, Any] | None) -> Metadata:
    """A caller's `meta`, with its keys as fields' names."""
    return {field_name(key): value for key, value in (meta or {}).items()}


def metadata_from_name(template: str, name: str) -> Metadata:
    """Read fields from the end of a path, as in `{year}-{author}.txt` or `{genre}/{id}.txt`."""
    parts = _PLACEHOLDER.split(clean_text(template))
    if len(parts) == 1:
        raise OptionError(
            f"`meta_from_name` '{template}' names no field. Write one as in '{{year}}.txt'."
        )
    pattern = "([^/]+?)".join(re.escape(literal) for literal in parts[::2])
    match = re.search(rf"(?i)(?:^|/){pattern}(?:\.(?:gz|bz2|xz|zst))?$", clean_text(name))
    if match is None:
        raise InputError(f"the name '{name}' does not fit `meta_from_name` '{template}'.")
    return {
        field_name(key): typed(value)
        for key, value in zip(parts[1::2], match.groups(), strict=True)
    }


def template_fields(template: str) -> list[str]:
    """The fields that a template such as `{year}.txt` names."""
    return list(map(field_name, _PLACEHOLDER.findall(template)))


def too_deep(origin: str) -> InputError:
    """The error for metadata that is nested past the limit."""
    return InputError(f"{origin} is nested deeper than the limit of {MAX_METADATA_DEPTH} levels.")


def _encoded(value: Any, origin: str) -> str:
    value = _plain(value, origin, MAX_METADATA_DEPTH - 1)
    return repr(value) if isinstance(value, float) else _ENCODER.encode(value)


def _plain(value: Any, origin: str, depth: int) -> Any:
    """The value in the types that JSON has."""
    if isinstance(value, str):
        return clean_text(value, origin)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping | list | tuple):
        if depth == 0:
            raise too_deep(origin)
        if isinstance(value, Mapping):
            return {
                clean_text(str(key), origin): _plain(item, origin, depth - 1)
                for key, item in value.items()
            }
        return [_plain(item, origin, depth - 1) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    return _plain(value.tolist(), origin, depth) if hasattr(value, "tolist") else str(value)
