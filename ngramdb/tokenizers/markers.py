"""Sentence markers that stand in the text, and ordinary words that are spelled like them."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import Flags, as_numpy
from ngramdb.tokenizers.settings import Settings


def escape(words: pa.Array, reserved: Sequence[str]) -> pa.Array:
    """Put a backslash before each word that is a reserved spelling after any backslashes.

    `\\<s>` gains one too, so that two different words never become one.
    """
    clashes = _clashes(words, reserved)
    if not pc.any(clashes).as_py():
        return words
    return pc.if_else(clashes, pc.utf8_replace_slice(words, 0, 0, "\\"), words)


def respell(words: pa.Array, old: Sequence[str], new: Sequence[str]) -> pa.Array:
    """Move tokens from one set of reserved spellings to another. Each begins with its markers."""
    is_escaped = pc.and_(_clashes(words, old), pc.starts_with(words, "\\"))
    moved = escape(pc.if_else(is_escaped, pc.utf8_slice_codeunits(words, 1), words), new)
    for old_marker, new_marker in zip(old[:2], new[:2], strict=True):
        moved = pc.if_else(pc.equal(words, old_marker), new_marker, moved)
    return moved


def strip_markers(lines: pa.Array, settings: Settings) -> tuple[pa.Array, Flags, Flags]:
    """The lines without the markers at their ends, and which lines had a start and an end one."""
    found = []
    for marker, shape in zip(settings.markers, (r"^(\s*{}{})+", r"({1}{0}\s*)+$"), strict=True):
        has_marker = pc.match_substring_regex(lines, _quote(marker))
        if pc.any(has_marker).as_py():
            # `<s>Hello` holds a marker for a tokenizer that splits off punctuation.
            splits_off = not settings.rules.keeps_chunks and marker[0] + marker[-1] == "<>"
            gap = "" if splits_off else r"(\s|^|$)"
            pattern = shape.format(_quote(marker), gap).replace(r"\s", r"[\s\pZ]")
            has_marker = pc.match_substring_regex(lines, pattern)
            lines = pc.replace_substring_regex(lines, pattern, "", max_replacements=1)
        found.append(as_numpy(has_marker))
    return lines, found[0], found[1]


def _clashes(words: pa.Array, reserved: Sequence[str]) -> pa.Array:
    return pc.is_in(pc.utf8_ltrim(words, "\\"), pa.array(reserved))


def _quote(marker: str) -> str:
    return "".join(rf"\x{{{ord(character):x}}}" for character in marker)
