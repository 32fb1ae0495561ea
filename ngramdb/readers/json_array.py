"""A `.json` file that is one array, of objects or of strings, read an item at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from ngramdb.errors import InputError
from ngramdb.files.reading import File
from ngramdb.limits import MAX_RECORD_BYTES, RECORDS_AT_ONCE
from ngramdb.readers.json_lines import DECODER, Row, named, runs_of, without_halves
from ngramdb.readers.metadata import too_deep
from ngramdb.readers.reader import Reader
from ngramdb.readers.records import Runs, too_long

_SPACE = re.compile(r"[ \t\n]*")
_LONGEST_LITERAL = 64


def is_one_value(file: File) -> bool:
    """Whether it starts as an array does, or as an object that is laid out over several lines."""
    with file.binary() as binary:
        start = binary.read(4096).decode(file.codec, "ignore")
    return bool(re.match(r"[\ufeff\s]*(\[|\{\s*\n)", start))


class _Scanner:
    def __init__(self, pieces: Iterator[str], origin: str) -> None:
        self._pieces, self._origin = pieces, origin
        self._text, self._place, self._lines = "", 0, 1

    def mark(self, wanted: str) -> str:
        """Take the next character if it is one of those, and else give nothing."""
        found = self.peek()
        self._place += found in wanted and found != ""
        return found if found in wanted else ""

    def peek(self) -> str:
        while True:
            space = _SPACE.match(self._text, self._place)
            self._place = space.end() if space else self._place
            if self._place < len(self._text) or not self._read_on():
                return self._text[self._place : self._place + 1]

    def value(self, origin: str) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._place)
            except RecursionError:
                raise too_deep(origin) from None
            except json.JSONDecodeError as error:
                is_cut = "Unterminated" in error.msg or error.pos + _LONGEST_LITERAL > len(
                    self._text
                )
                if len(self._text) - self._place > MAX_RECORD_BYTES:
                    raise too_long(origin) from None
                if not (is_cut and self._read_on()):
                    raise self.faulty(error.msg, error.pos) from None
            except ValueError as error:
                raise self.faulty(str(error)) from None
            else:
                written, self._place = self._text[self._place : end], end
                whole = without_halves(written)
                return value if whole == written else json.loads(whole)

    def faulty(self, problem: str, place: int | None = None) -> InputError:
        line = self._lines + self._text.count("\n", 0, self._place if place is None else place)
        return InputError(f"{self._origin}, line {line}: the JSON is damaged ({problem}).")

    def _read_on(self) -> bool:
        """Double what is unread, so that a long item is not parsed over and over."""
        unread, more = self._text[self._place :], ""
        while len(more) <= len(unread) and (piece := next(self._pieces, "")):
            more += piece
        if more:
            self._lines += self._text.count("\n", 0, self._place)
            self._text, self._place = unread + more, 0
        return bool(more)


def _items(file: File) -> Iterator[tuple[str, Any]]:
    """Arrays and objects may follow one another, as `jq` and `cat` leave them."""
    where, number = str(file), 0
    with closing(file.pieces(lenient=file.skip_bad)) as pieces:
        scanner = _Scanner(pieces, where)
        while scanner.peek():
            is_array = scanner.mark("[")
            if is_array and scanner.mark("]"):
                continue
            while True:
                number += 1
                origin = f"{where}, item {number}"
                yield origin, scanner.value(origin)
                if not is_array or (mark := scanner.mark(",]")) == "]":
                    break
                if not mark:
                    raise scanner.faulty("a comma or the array's end is missing")


def _row(item: Any, column: str | None, origin: str) -> Row:
    if isinstance(item, str) and column:
        return {column: item}
    if not isinstance(item, dict):
        raise InputError(f"{origin} is neither a JSON object nor a string.")
    return named(item, column, origin)


def _records(file: File, column: str | None) -> Runs:
    items = _items(file)
    while some := dict(islice(items, RECORDS_AT_ONCE)):
        yield from runs_of(some, _row, column)


JSON_ARRAY = Reader((), records=_records)
