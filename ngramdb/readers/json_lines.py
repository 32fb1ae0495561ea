"""JSON Lines: an object on each line."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from ngramdb.errors import InputError
from ngramdb.files.reading import File
from ngramdb.limits import MAX_RECORD_BYTES, RECORDS_AT_ONCE
from ngramdb.readers.metadata import Columns, field_name, too_deep
from ngramdb.readers.reader import Reader, Records, field_names, text_of

_DECODER = json.JSONDecoder()
# A backslash's escape, a whole surrogate pair, or (in the group) half of one.
_SURROGATE = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})")


def json_text(line: str, column: str, origin: str) -> str:
    return text_of(_json_row(line, column, origin)[column], column, origin)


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
                yield Records.of(list(filled), fields, column)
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
    return dict(zip(field_names(tuple(row), column, origin), row.values(), strict=True))


@lru_cache(64)
def _are_field_names(keys: tuple[str, ...]) -> bool:
    return all(field_name(key) == key for key in keys)


JSON_LINES = Reader((".jsonl", ".ndjson", ".json"), records=_json_records)
