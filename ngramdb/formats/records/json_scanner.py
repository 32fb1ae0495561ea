"""Step through JSON that is too long to hold, a value at a time."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ngramdb.errors import InputError
from ngramdb.formats.metadata import too_deep
from ngramdb.formats.records.json_lines import DECODER, without_halves
from ngramdb.formats.records.records import too_long
from ngramdb.runtime.limits import MAX_RECORD_BYTES

_SPACE = re.compile(r"[ \t\n]*")
_LONGEST_LITERAL = 64
_DEEPEST_WRAPPER = 3

Keys = tuple[str, ...]  # The way to a value, from the outermost object.


class Scanner:
    """A place in the text that comes as `pieces`. `origin` names the file in errors."""

    def __init__(self, pieces: Iterator[str], origin: str) -> None:
        self._pieces, self._origin = pieces, origin
        self._text, self._place, self._lines = "", 0, 1

    def mark(self, wanted: str) -> str:
        """Take the next character if it is one of those, and else give nothing."""
        found = self.peek()
        if not found or found not in wanted:
            return ""
        self._place += 1
        return found

    def peek(self) -> str:
        """The next character that is no white space, or nothing at the end. It is not taken."""
        while True:
            space = _SPACE.match(self._text, self._place)
            self._place = space.end() if space else self._place
            if self._place < len(self._text) or not self._read_on():
                return self._text[self._place : self._place + 1]

    def value(self, origin: str) -> Any:
        """Take the next whole value. `origin` names it in errors."""
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._place)
            except RecursionError:
                raise too_deep(origin) from None
            except json.JSONDecodeError as error:
                is_near_end = error.pos + _LONGEST_LITERAL > len(self._text)
                is_cut = is_near_end or "Unterminated" in error.msg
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
        """The error for a `problem` at a `place` in the held text, or else right here."""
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


def elements(scanner: Scanner, origin: Callable[[], str]) -> Iterator[Any]:
    """The items of an array whose bracket has been taken. `origin` names the next in an error."""
    if scanner.mark("]"):
        return
    while True:
        yield scanner.value(origin())
        if scanner.mark("]"):
            return
        if not scanner.mark(","):
            raise scanner.faulty("a comma or the array's end is missing")


def members(
    scanner: Scanner, origin: Callable[[], str], keys: Keys = ()
) -> Iterator[tuple[Keys, bool, Any]]:
    """What lies within the next value: its keys, whether it is an array's item, and itself."""
    if scanner.mark("["):
        yield keys, False, []
        for item in elements(scanner, origin):
            yield keys, True, item
    elif len(keys) < _DEEPEST_WRAPPER and scanner.mark("{"):
        yield keys, False, {}
        while not scanner.mark("}"):
            key = scanner.value(origin())
            if not isinstance(key, str) or not scanner.mark(":"):
                raise scanner.faulty("a key or its colon is missing")
            yield from members(scanner, origin, (*keys, key))
            if not scanner.mark(",") and scanner.peek() != "}":
                raise scanner.faulty("a comma or the object's end is missing")
    else:
        yield keys, False, scanner.value(origin())
