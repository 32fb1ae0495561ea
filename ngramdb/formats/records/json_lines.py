"""JSON Lines: an object on each line."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from ngramdb.errors import InputError
from ngramdb.formats.metadata import field_name, too_deep
from ngramdb.formats.reader import Reader
from ngramdb.formats.records.records import Records, Runs, field_names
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
    """`items` are by their origins."""
    try:
        rows = [row_of(item, column, origin) for origin, item in items.items()]
    except InputError as error:
        pairs, half = list(items.items()), len(items) // 2
        if not half:
            yield error
        for part in (pairs[:half], pairs[half:]) if half else ():
            yield from runs_of(dict(part), row_of, column)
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
    for block in file.blocks(MAX_RECORD_BYTES, lenient=file.skip_bad):
        lines = block.removesuffix("\n").split("\n")
        for start in range(0, len(lines), RECORDS_AT_ONCE):
            numbered = enumerate(lines[start : start + RECORDS_AT_ONCE], first + start)
            filled = {f"{where}, line {number}": line for number, line in numbered if line.strip()}
            yield from runs_of(filled, json_row, column)
        first += len(lines)


def json_row(line: str, column: str | None, origin: str) -> Row:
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


JSON_LINES = Reader((".jsonl", ".ndjson", ".json"), records=_json_records)
