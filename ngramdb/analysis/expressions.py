"""Users' regular expressions, which are given only so much time and room."""

import math
import time

import regex

from ngramdb.errors import OptionError

_SPARE_SECONDS = 2.0
_SECONDS_A_WORD = 1e-4  # An ordinary pattern takes a hundredth of this.
_MOST_REPEATS = 200_000  # The library spells counted repeats out when it compiles them.


class Matcher:
    """Says whether a whole word matches."""

    def __init__(self, pattern: str, *, ignore_case: bool = False) -> None:
        self._pattern, self._seconds = pattern, _SPARE_SECONDS
        repeats = regex.findall(r"(?<!\\)\{\s*(\d{1,18})", pattern)
        if math.prod(max(int(each), 1) for each in repeats) > _MOST_REPEATS:
            raise OptionError(f"'{pattern}' has more than {_MOST_REPEATS:,} repeats. Use + or *.")
        try:
            flags = regex.IGNORECASE | regex.FULLCASE if ignore_case else 0
            self._matches = regex.compile(pattern, flags).fullmatch
        except (regex.error, RecursionError) as error:
            raise OptionError(
                f"'{pattern}' is not a regular expression: {error}.\n"
                "With `regex`, each part between spaces matches one whole token."
            ) from None

    def __call__(self, word: str) -> bool:
        began = time.perf_counter()
        try:
            found = self._matches(word, timeout=self._seconds + 0.05)
        except TimeoutError:
            raise OptionError(
                f"'{self._pattern}' takes too long on the word '{word[:60]}'.\n"
                "Write it so that a repeated part can match the same letters in only one way."
            ) from None
        self._seconds += _SECONDS_A_WORD - (time.perf_counter() - began)
        self._seconds = min(max(self._seconds, 0), _SPARE_SECONDS)
        return found is not None
