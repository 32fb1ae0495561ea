"""The lines of ARPA and count files, cut into fields where they lie."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from ngramdb.errors import InputError
from ngramdb.kernels.arpa_lines import read_decimals
from ngramdb.kernels.machine import Bytes
from ngramdb.runtime.arrays import Flags, Ints, are_filled, as_numpy, offsets_of, ranges
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_ORDER, MAX_TOKEN_CHARACTERS
from ngramdb.text.cutting import Cut, Words, byte_kinds, bytes_of, cut

_LONGEST_LINE = 4 * (MAX_ORDER + 1) * MAX_TOKEN_CHARACTERS
_NUMBER = r"(?i)^([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-inf(inity)?)$"
# Only spaces and tabs part fields. A form feed is part of a word, as it is to KenLM.
_IN_A_FILE, _IN_A_ROW = byte_kinds(" \t", "\n"), byte_kinds(" \t\r\n")
# Whether a byte can begin some other white space, in UTF-8.
_MAY_BEGIN_SPACE = np.isin(np.arange(256), list(b"\v\f\x1c\x1d\x1e\x1f\xc2\xe1\xe2\xe3"))
# The bits that a double has beyond a single, and their value half-way between two singles.
_FURTHER_BITS, _HALF_WAY = 2**29 - 1, 2**28


class Block(NamedTuple):
    """Whole lines of a file, in UTF-8."""

    text: bytes
    first_line: int  # The number of the first.


def read_blocks(file: File, size: int) -> Iterator[Block]:
    """The `file` in blocks of about that `size` in bytes, whose lines end in `\\n`."""
    line = 1
    for text in file.utf8_blocks(size, _LONGEST_LINE):
        yield Block(text, line)
        line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


@dataclass(frozen=True)
class Lines:
    """Lines that are not blank. A field is known by its place among those of all the lines."""

    origin: str  # What messages call the file.
    unit: str  # And what they call a line.
    numbers: Ints  # Of the lines, in the file.
    text: Bytes
    spans: Ints  # Each field's two 32-bit edges as one number, so that they move together.
    offsets: Ints  # Line i has the fields from `offsets[i]` to `offsets[i + 1]`.

    @classmethod
    def of_block(cls, origin: str, block: Block) -> "Lines":
        """The lines of a `block` of the file that is called `origin`."""
        return cls._of(origin, "line", block.first_line, cut(block.text, _IN_A_FILE))

    @classmethod
    def of_rows(cls, origin: str, rows: pa.Array, first_row: int) -> "Lines":
        """The same for a table's `rows`, of which each is one line."""
        text, bounds = bytes_of(rows)
        return cls._of(origin, "row", first_row, cut(text, _IN_A_ROW, bounds))

    @classmethod
    def _of(cls, origin: str, unit: str, first: int, found: Cut) -> "Lines":
        (text, edges), offsets = found.words, found.line_offsets
        filled = np.flatnonzero(offsets[1:] != offsets[:-1])
        offsets = np.append(offsets.take(filled), offsets[-1]).astype(np.int64)
        return cls(origin, unit, first + filled, text, edges.view(np.int64), offsets)._not_blank()

    def _not_blank(self) -> "Lines":
        """Without the lines that have nothing but rarer kinds of white space."""
        suspects = np.flatnonzero(_MAY_BEGIN_SPACE.take(self.bytes_at(self.offsets[:-1])))
        if not len(suspects):
            return self
        is_kept = np.ones(len(self), bool)
        is_kept[suspects] = are_filled(pc.utf8_trim_whitespace(self.whole(suspects)))
        starts, sizes = self.offsets[:-1][is_kept], np.diff(self.offsets)[is_kept]
        spans, numbers = self.spans.take(ranges(starts, sizes)), self.numbers[is_kept]
        return replace(self, numbers=numbers, spans=spans, offsets=offsets_of(sizes))

    def __len__(self) -> int:
        return len(self.numbers)

    def fields(self, places: Ints) -> Words:
        """The fields at those `places`."""
        return Words(self.text, self.spans.take(places).view(np.int32))

    def bytes_at(self, places: Ints, shift: int = 0) -> NDArray[np.uint8]:
        """The first byte of each of those fields, or the one that is `shift` bytes from it."""
        starts = self.fields(places).edges[0::2]
        return np.frombuffer(self.text, np.uint8).take(starts + shift, mode="clip")

    def whole(self, lines: Ints) -> pa.Array:
        """The text of the lines with those indices, from the first field to the last."""
        edges = self.fields(self.offsets.take(lines)).edges
        edges[1::2] = self.fields(self.offsets.take(lines + 1) - 1).edges[1::2]
        return as_strings(Words(self.text, edges))

    def values(self, places: Ints, kind: DTypeLike) -> NDArray[Any]:
        """For each of those fields, the nearest float of that `kind`; NaN if it is no number."""
        fields, doubles = self.fields(places), np.empty(len(places))
        read_decimals(fields.text, fields.edges.data, doubles.data)
        values, is_open = doubles.astype(kind), np.isnan(doubles)
        if values.itemsize < doubles.itemsize:  # Rounding twice may go the wrong way.
            is_open |= doubles.view(np.int64) & _FURTHER_BITS == _HALF_WAY
        if is_open.any():
            spelled = as_strings(self.fields(places[is_open]))
            spelled = pc.if_else(pc.match_substring_regex(spelled, _NUMBER), spelled, "nan")
            values[is_open] = as_numpy(spelled.cast(pa.from_numpy_dtype(values.dtype)))
        return values

    def refuse(self, is_faulty: Flags, problem: str) -> None:
        """Raise an error that names the `problem` for the first faulty line, if there is one."""
        if is_faulty.any():
            first = np.flatnonzero(is_faulty)[:1]
            shown = self.whole(first)[0].as_py().replace("\t", " ")[:80]
            where = f"{self.origin}, {self.unit} {self.numbers[first[0]]}"
            raise InputError(f"{where}: {problem}: '{shown}'")

    def refuse_long_words(self) -> None:
        """Raise an error if a field is longer than a token may be."""
        edges = self.spans.view(np.int32)
        suspects = np.flatnonzero(edges[1::2] - edges[0::2] > MAX_TOKEN_CHARACTERS)
        lengths = as_numpy(pc.utf8_length(as_strings(self.fields(suspects))))
        is_faulty = np.zeros(len(self), bool)
        is_faulty[
            self.offsets.searchsorted(suspects[lengths > MAX_TOKEN_CHARACTERS], "right") - 1
        ] = 1
        self.refuse(
            is_faulty, f"a word is longer than the limit of {MAX_TOKEN_CHARACTERS:,} characters"
        )


def as_strings(words: Words) -> pa.Array:
    """Words that come in the order of their text, as an Arrow array."""
    if not len(words.edges):
        return pa.array([], pa.string())
    buffers = pa.py_buffer(words.edges), pa.py_buffer(words.text)
    with_gaps = pa.StringArray.from_buffers(len(words.edges) - 1, *buffers)
    return with_gaps.take(np.arange(0, len(with_gaps), 2))
