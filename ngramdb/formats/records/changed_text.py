"""Put another text into a record, at the end of a path of keys, and leave all else as it is."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from ngramdb.formats.metadata import field_name

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\ufeff\s:,]*")


def json_with_text(written: str, path: list[str], text: str) -> str:
    """The JSON that is `written`, with `text` at the end of the `path`, which must be in it."""
    start = _past_gap(written, 0)
    while path and written[start] in "{[":
        start, path = dict(_members(written, start))[path[0]], path[1:]
    value, end = _DECODER.raw_decode(written, start)
    if path:  # The value is a string that holds JSON itself.
        text = json_with_text(value, path, text)
    keeps_to_ascii = written[start:end].isascii()
    return written[:start] + json.dumps(text, ensure_ascii=keeps_to_ascii) + written[end:]


def value_with_text(value: Any, path: list[str], text: str) -> Any:
    """As `json_with_text`, for a `value` of dictionaries, lists and strings of JSON."""
    if not path:
        return text
    if isinstance(value, str):
        return json_with_text(value, path, text)
    keys = range(len(value)) if isinstance(value, list) else value
    key = next(key for key in keys if field_name(key) == path[0])
    changed = value.copy()
    changed[key] = value_with_text(value[key], path[1:], text)
    return changed


def _members(written: str, start: int) -> Iterator[tuple[str, int]]:
    """Each key or index of the object or array at `start`, with the place of its value."""
    place = _past_gap(written, start + 1)
    for index in count():
        if written[place] in "}]":
            return
        key = index
        if written[start] == "{":
            key, end = _DECODER.raw_decode(written, place)
            place = _past_gap(written, end)
        yield field_name(key), place
        place = _past_gap(written, _DECODER.raw_decode(written, place)[1])


def _past_gap(written: str, place: int) -> int:
    gap = _BETWEEN_VALUES.match(written, place)
    assert gap is not None
    return gap.end()
