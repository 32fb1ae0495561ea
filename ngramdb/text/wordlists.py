"""Lists of words: a closed vocabulary, or stop words."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ngramdb.commands.groups import WordList
from ngramdb.errors import InputError, OptionError
from ngramdb.formats.cleaning import clean_text
from ngramdb.runtime.files.finding import find_files
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.languages import language_code

# A `#` or a `|` that is alone on its line is a stop word itself.
_COMMENT = re.compile(r"^#.*\s.*|(^|\s)\|.+|\s\|$|(?<=\w)\|\s.*|\s#.*")
_SEVERAL = re.compile(r"\t|\w[,;]\s|([^\W\d][,;]\w*){2}")


class Language(str):
    """A language's code, which is never taken for a file's name."""


def read_words(listed: WordList, settings: Settings, store: Path | None) -> list[str]:
    """The distinct words of a file with a word a line, or of a list, as the corpus spells them."""
    origin, lines = _lines(listed, store)
    for number, line in enumerate(lines, 1):
        if len(line.split()) > 1:
            raise InputError(f"{origin}, line {number}: '{line[:60]}' is not one word.")
    return list(dict.fromkeys(settings.rules.fold(" ".join(_filled(origin, lines))).split()))


def read_stop_list(listed: WordList, settings: Settings, store: Path | None) -> list[list[str]]:
    """The tokens of each word or phrase. Comments follow `#`, or `|` as in Snowball's lists."""
    if words := _of_language(listed):
        if not settings.lowercase:
            words += [word.capitalize() for word in words]
        return _as_tokens(words, settings)
    origin, lines = _lines(listed, store)
    lines = [_COMMENT.sub("", line).strip() for line in lines]
    for number, line in enumerate(lines, 1):
        if _SEVERAL.search(line) or len(line.split()) > MAX_ORDER:
            raise InputError(f"{origin}, line {number}: '{line[:60]}' is not one word or phrase.")
    if len(lines) == 1 and len(lines[0].split()) > 2 and isinstance(listed, str | os.PathLike):
        raise InputError(f"{origin} has all its words on one line. Give each a line of its own.")
    return _as_tokens(_filled(origin, lines), settings)


def _as_tokens(lines: list[str], settings: Settings) -> list[list[str]]:
    phrases = [settings.rules.query(line, True) for line in lines if len(line.split()) > 1]
    words = (line for line in lines if len(line.split()) == 1)
    return phrases + [[form] for word in words for form in settings.rules.forms(word)]


def _of_language(listed: WordList) -> list[str]:
    """The words of the language whose code it is, unless a file has that name."""
    name = os.fspath(listed) if isinstance(listed, str | os.PathLike) else ""
    is_code = re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z]{2})?", name) and not os.path.isfile(name)
    if not (is_code or isinstance(listed, Language)):
        return []
    import stopwordsiso

    with suppress(OptionError):
        if words := stopwordsiso.stopwords(language_code(name)):
            return sorted(map(clean_text, words))
    lacking = f"no list of stop words for the language '{name}'"
    if not isinstance(listed, Language):
        lacking = f"no file '{name}', and no list of stop words for such a language"
    raise InputError(
        f"there is {lacking}.\nThere are lists for: {', '.join(sorted(stopwordsiso.langs()))}."
    )


def _lines(listed: WordList, store: Path | None) -> tuple[str, list[str]]:
    if isinstance(listed, str | os.PathLike):
        origin = f"'{printable_path(listed)}'"
        try:
            lines = [line for file in find_files(listed, store=store) for line in file.lines()]
        except InputError as error:
            if error.parameter != "encoding":
                raise
            # A command's `encoding`, if it has one, is that of its text and not of its lists.
            raise InputError(f"{origin} is not UTF-8 text. Save the list as UTF-8.") from None
    else:
        origin, lines = "the word list", list(listed)
    return origin, [clean_text(line, origin).strip() for line in lines]


def _filled(origin: str, lines: list[str]) -> list[str]:
    if not any(lines):
        raise InputError(f"{origin} lists no words.")
    return list(filter(None, lines))
