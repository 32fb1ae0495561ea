"""A `.json` file that is one array, of objects or of strings, read an item at a time.

The array may lie within an object, as in `{"data": [...]}`.
"""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ngramdb.errors import InputError
from ngramdb.formats.metadata import field_name
from ngramdb.formats.reader import Reader
from ngramdb.formats.records.json_lines import Row, named, runs_of
from ngramdb.formats.records.json_scanner import Keys, Scanner, elements, members
from ngramdb.formats.records.records import Runs, holder_of, text_column_of
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import RECORDS_AT_ONCE

log = logging.getLogger("ngramdb")

_RECORDS_OUTLINED = 1000  # An object with more is taken for a wrapper without reading to its end.
_KEYS_LISTED = 20


def is_one_value(file: File) -> bool:
    """Whether it is an array, an object around one, or an object laid out over several lines."""
    with file.binary() as binary:
        start = binary.read(4096).decode(file.codec, "ignore")
    if re.match(r"[\ufeff\s]*(\[|\{\s*\n)", start):
        return True
    column = text_column_of(file)
    outline = _outline(file, column)
    return bool(outline.arrays_of_records(column) or outline.arrays_of_records(None))


@dataclass
class _Outline:
    """What a file's first object shows: an item of each array, and whether nothing follows it.

    The item is the first that has the text's column, or else the array's first.
    """

    samples: dict[Keys, Any] = field(default_factory=dict)
    outer_keys: set[str] = field(default_factory=set)
    is_alone: bool = True

    def arrays_of_records(self, column: str | None) -> list[Keys]:
        """Those whose items have the `column`. With none given, any array of objects will do."""
        if column is None and not self.is_alone:
            return []
        return [
            keys
            for keys, item in self.samples.items()
            if _is_record(item, column)
            or (column and isinstance(item, str) and len(keys) == len(self.outer_keys) == 1)
        ]


def _is_record(item: Any, column: str | None) -> bool:
    return isinstance(item, dict) and (not column or _has_column(item, column))


def _has_column(keys: Iterable[str], column: str | None) -> bool:
    return bool(holder_of(column or "", list(map(field_name, keys))))


def _outline(file: File, column: str | None) -> _Outline:
    """It is empty if the first value is no object, or has the `column` and so is a record."""
    outline, where = _Outline(), str(file)
    # A fault is left to the reading proper, which can place it and skip it.
    with suppress(InputError), closing(replace(file).pieces(lenient=True)) as pieces:
        scanner = Scanner(pieces, where)
        if scanner.peek() != "{":
            return outline
        records = 0
        for keys, is_item, value in members(scanner, lambda: where):
            if is_item:
                sample = outline.samples.setdefault(keys, value)
                if not _is_record(sample, column) and _is_record(value, column):
                    outline.samples[keys] = value
                records += _is_record(value, None)
            elif _has_column(keys[:1], column):
                return _Outline()
            outline.outer_keys.update(keys[:1])
            if records > _RECORDS_OUTLINED and outline.arrays_of_records(column):
                return outline
        outline.is_alone = not scanner.peek()
    return outline


def _items(file: File, column: str | None) -> Iterator[tuple[str, Any]]:
    """Arrays and objects may follow one another, as `jq` and `cat` leave them."""
    where, number = str(file), 1
    arrays = _outline(file, column).arrays_of_records(column)

    def origin() -> str:
        return f"{where}, item {number}"

    with closing(file.pieces(lenient=file.options.skip_bad)) as pieces:
        scanner = Scanner(pieces, where)
        if arrays:
            items = _unwrapped(scanner, origin, arrays[0], column, where)
        else:
            items = _bare(scanner, origin)
        for item in items:
            yield origin(), item
            number += 1


def _bare(scanner: Scanner, origin: Callable[[], str]) -> Iterator[Any]:
    while scanner.peek():
        if scanner.mark("["):
            yield from elements(scanner, origin)
        else:
            yield scanner.value(origin())


def _unwrapped(
    scanner: Scanner, origin: Callable[[], str], array: Keys, column: str | None, where: str
) -> Iterator[Any]:
    """The items of one `array`. The keys beside it are reported, and must hold no records."""
    name, beside = ".".join(array), dict[str, None]()
    while scanner.peek():
        for keys, is_item, value in members(scanner, origin):
            if is_item and keys == array:
                yield value
            elif (is_item and _is_record(value, column)) or _has_column(keys[:1], column):
                raise InputError(
                    f"{where}: either '{name}' or '{'.'.join(keys)}' could hold the records. "
                    "Save the one that you mean as a file of its own."
                )
            elif keys != array[: len(keys)] and len(beside) < _KEYS_LISTED:
                shared = sum(keys[:n] == array[:n] for n in range(1, len(array) + 1))
                beside[".".join(keys[: shared + 1])] = None
    if beside:
        others = ", ".join(repr(key[:40]) for key in beside)
        log.warning("Read the records under '%s' in %s. Passed over: %s.", name, where, others)


def _row(item: Any, column: str | None, origin: str) -> Row:
    if isinstance(item, str) and column:
        return {column: item}
    if not isinstance(item, dict):
        raise InputError(f"{origin} is neither a JSON object nor a string.")
    return named(item, column, origin)


def _records(file: File, column: str | None) -> Runs:
    items = _items(file, column)
    while some := dict(islice(items, RECORDS_AT_ONCE)):
        yield from runs_of(some, _row, column)


READER = Reader(records=_records)
