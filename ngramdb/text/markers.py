"""Sentence markers that stand in the text, and ordinary words that are spelled like them."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Flags, as_numpy, regex_quoted, strings
from ngramdb.text.settings import Settings


def escaped(word: str, reserved: Sequence[str]) -> str:
    """An ordinary word that is a reserved spelling, after any backslashes, gains one more.

    `\\<s>` gains one too, so that two different words never become one.
    """
    return f"\\{word}" if word.lstrip("\\") in reserved else word


def escape(words: pa.Array, reserved: Sequence[str]) -> pa.Array:
    """Each of the `words`, `escaped`."""
    return _changed(words, reserved, lambda word: escaped(word, reserved))


def respell(words: pa.Array, old: Sequence[str], new: Sequence[str]) -> pa.Array:
    """Move tokens from one set of reserved spellings to another. Each begins with its markers."""

    def moved(word: str) -> str:
        if word in old[:2]:
            return new[old.index(word)]
        return escaped(word.removeprefix("\\") if word.lstrip("\\") in old else word, new)

    return _changed(words, [*old, *new], moved)


def strip_markers(lines: pa.Array, settings: Settings) -> tuple[pa.Array, Flags, Flags]:
    """The lines without the markers at their ends, and which lines had a start and an end one."""
    if settings.follows_ccnet:  # To its models, `<s>` in a text is only three characters.
        unmarked = np.zeros(len(lines), bool)
        return lines, unmarked, unmarked
    found = []
    for marker, shape in zip(settings.markers, (r"^(\s*{}{})+", r"({1}{0}\s*)+$"), strict=True):
        has_marker = pc.match_substring_regex(lines, regex_quoted(marker))
        if pc.any(has_marker).as_py():
            # `<s>Hello` holds a marker for a tokenizer that splits off punctuation.
            splits_off = not settings.rules.keeps_chunks and marker[0] + marker[-1] == "<>"
            gap = "" if splits_off else r"(\s|^|$)"
            pattern = shape.format(regex_quoted(marker), gap).replace(r"\s", r"[\s\pZ]")
            some = lines.filter(has_marker)
            stripped = pc.replace_substring_regex(some, pattern, "", max_replacements=1)
            lines = pc.replace_with_mask(lines, has_marker, stripped)
            has_marker = pc.replace_with_mask(has_marker, has_marker, pc.not_equal(some, stripped))
        found.append(as_numpy(has_marker))
    return lines, found[0], found[1]


def _changed(words: pa.Array, reserved: Sequence[str], change: Callable[[str], str]) -> pa.Array:
    clashes = pc.is_in(pc.utf8_ltrim(words, "\\"), strings(reserved))
    found = words.filter(clashes).to_pylist()
    return pc.replace_with_mask(words, clashes, strings([*map(change, found)])) if found else words
