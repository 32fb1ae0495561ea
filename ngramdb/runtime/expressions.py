"""Users' regular expressions, which are given only so much time and room."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

import regex

from ngramdb.errors import OptionError

T = TypeVar("T")

SPARE_SECONDS = 2.0
_SECONDS_A_WORD = 1e-4  # An ordinary pattern takes a hundredth of this.
_SECONDS_A_CHARACTER = 1e-5
_MOST_REPEATS = 200_000  # The library spells counted repeats out when it compiles them.


class Expression:
    """`advice` ends the error for a pattern that does not compile."""

    def __init__(self, pattern: str, advice: str, *, ignore_case: bool = False) -> None:
        self._pattern, self._seconds = pattern, SPARE_SECONDS
        repeats = regex.findall(r"(?<!\\)\{\s*(\d{1,18})", pattern)
        if math.prod(max(int(each), 1) for each in repeats) > _MOST_REPEATS:
            raise OptionError(f"'{pattern}' has more than {_MOST_REPEATS:,} repeats. Use + or *.")
        try:
            flags = regex.IGNORECASE | regex.FULLCASE if ignore_case else 0
            self._compiled = regex.compile(pattern, flags)
        except (regex.error, RecursionError) as error:
            raise OptionError(
                f"'{pattern}' is not a regular expression: {error}.\n{advice}"
            ) from None

    def matches(self, word: str) -> bool:
        """Whether the whole word does."""
        return self._timed(self._compiled.fullmatch, word) is not None

    def spans(self, word: str) -> list[tuple[int, int]]:
        """Of the matches that are not empty."""

        def find(word: str, timeout: float) -> list[tuple[int, int]]:
            return [m.span() for m in self._compiled.finditer(word, timeout=timeout) if m[0]]

        return self._timed(find, word)

    def _timed(self, search: Callable[..., T], word: str) -> T:
        began, earned = time.perf_counter(), _SECONDS_A_WORD + _SECONDS_A_CHARACTER * len(word)
        try:
            found = search(word, timeout=self._seconds + earned + 0.05)
        except TimeoutError:
            raise OptionError(
                f"'{self._pattern}' takes too long on the word '{word[:60]}'.\n"
                "Write it so that a repeated part can match the same letters in only one way."
            ) from None
        self._seconds += earned - (time.perf_counter() - began)
        self._seconds = min(max(self._seconds, 0), SPARE_SECONDS)
        return found
