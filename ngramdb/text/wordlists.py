"""Lists of words, such as a closed vocabulary or stop words."""

import os
from collections.abc import Iterable
from pathlib import Path

from ngramdb.errors import InputError
from ngramdb.text.files import find_files
from ngramdb.text.queries import clean_text
from ngramdb.text.settings import Settings, StrPath
from ngramdb.text.tokenizers import fold_word

WordList = StrPath | Iterable[str]


def read_words(listed: WordList, settings: Settings, store: Path | None) -> list[str]:
    """The distinct words of a file with a word a line, or of a list, as the corpus spells them."""
    if isinstance(listed, str | os.PathLike):
        origin = f"'{listed}'"
        lines = [line for file in find_files(listed, store=store) for line in file.lines()]
    else:
        origin, lines = "the word list", list(listed)
    words = [clean_text(line, origin).strip() for line in lines]
    for number, word in enumerate(words, 1):
        if len(word.split()) > 1:
            raise InputError(f"{origin}, line {number}: '{word[:60]}' is not one word.")
    if not any(words):
        raise InputError(f"{origin} lists no words.")
    return list(dict.fromkeys(fold_word(" ".join(words), settings).split()))
