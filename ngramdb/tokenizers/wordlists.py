"""Lists of words: a closed vocabulary, or stop words."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ngramdb.cleaning import clean_text
from ngramdb.errors import InputError
from ngramdb.files.finding import find_files
from ngramdb.files.paths import StrPath
from ngramdb.limits import MAX_ORDER
from ngramdb.tokenizers.settings import Settings

WordList = StrPath | Iterable[str]

# A `#` or a `|` that is alone on its line is a stop word itself.
_COMMENT = re.compile(r"^#.*\s.*|(^|\s)\|.+|\s\|$|(?<=\w)\|\s.*|\s#.*")
_SEVERAL = re.compile(r"\t|\w[,;]\s|([^\W\d][,;]\w*){2}")


def read_words(listed: WordList, settings: Settings, store: Path | None) -> list[str]:
    """The distinct words of a file with a word a line, or of a list, as the corpus spells them."""
    origin, lines = _lines(listed, store)
    for number, line in enumerate(lines, 1):
        if len(line.split()) > 1:
            raise InputError(f"{origin}, line {number}: '{line[:60]}' is not one word.")
    return list(dict.fromkeys(settings.rules.fold(" ".join(_filled(origin, lines))).split()))


def read_stop_list(listed: WordList, settings: Settings, store: Path | None) -> list[list[str]]:
    """The tokens of each word or phrase. Comments follow `#`, or `|` as in Snowball's lists."""
    origin, lines = _lines(listed, store)
    lines = [_COMMENT.sub("", line).strip() for line in lines]
    for number, line in enumerate(lines, 1):
        if _SEVERAL.search(line) or len(line.split()) > MAX_ORDER:
            raise InputError(f"{origin}, line {number}: '{line[:60]}' is not one word or phrase.")
    if len(lines) == 1 and len(lines[0].split()) > 2 and isinstance(listed, str | os.PathLike):
        raise InputError(f"{origin} has all its words on one line. Give each a line of its own.")
    rules = settings.rules
    return [
        rules.split(line) if len(line.split()) > 1 else [rules.fold(line)]
        for line in _filled(origin, lines)
    ]


def _lines(listed: WordList, store: Path | None) -> tuple[str, list[str]]:
    if isinstance(listed, str | os.PathLike):
        origin = f"'{listed}'"
        lines = [line for file in find_files(listed, store=store) for line in file.lines()]
    else:
        origin, lines = "the word list", list(listed)
    return origin, [clean_text(line, origin).strip() for line in lines]


def _filled(origin: str, lines: list[str]) -> list[str]:
    if not any(lines):
        raise InputError(f"{origin} lists no words.")
    return list(filter(None, lines))
