"""Cut UTF-8 text at ASCII white space, by the kernel, and give it the arrays that it needs."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.kernels import note_if_slow
from ngramdb.kernels import words as kernel
from ngramdb.kernels.machine import Bytes
from ngramdb.runtime.arrays import Ints

# What `str.split` parts ASCII text at.
ASCII_SPACES = " \t\n\v\f\r\x1c\x1d\x1e\x1f"
_BYTES_PER_WORD = 5  # Roughly, with its space.


class Words(NamedTuple):
    """Word k is `text[edges[2 * k] : edges[2 * k + 1]]`."""

    text: Bytes
    edges: Ints

    @classmethod
    def of(cls, words: pa.Array) -> "Words":
        """The `words` of an Arrow array, where they lie."""
        text, bounds = bytes_of(words)
        return cls(text, np.repeat(bounds, 2)[1:-1])

    def distinct(self) -> tuple[pa.Array, Ints]:
        """The distinct words in the order of their first uses, and each use's index among them."""
        indices = np.empty(len(self.edges) // 2, np.int32)
        kernel.WordTable(self.text, self.edges.data, indices.data)
        characters, offsets = kernel.number_words(self.text, self.edges.data, indices.data)
        buffers = pa.py_buffer(offsets), pa.py_buffer(characters)
        return pa.StringArray.from_buffers(len(offsets) // 4 - 1, *buffers), indices


class Cut(NamedTuple):
    """Texts that were cut into lines, blank ones too, and those into words."""

    words: Words
    line_offsets: Ints  # Line i has the words from `line_offsets[i]` to `line_offsets[i + 1]`.
    text_offsets: Ints  # And so for a text's lines.


def byte_kinds(spaces: str, line_ends: str = "", doubtful: bytes = b"") -> bytes:
    """What each byte is to the kernel. Those that are not named are plain letters."""
    kinds = bytearray([kernel.LETTER]) * 256
    for chosen, kind in (
        (doubtful, kernel.DOUBTFUL),
        (spaces.encode("ascii"), kernel.SPACE),
        (line_ends.encode("ascii"), kernel.LINE_END),
    ):
        for byte in chosen:
            kinds[byte] = kind
    return bytes(kinds)


def bytes_of(texts: pa.Array) -> tuple[Bytes, Ints]:
    """An Arrow array's UTF-8, and the bounds of each of its `texts` in that."""
    texts = texts.cast(pa.string()) if texts.type != pa.string() else texts
    _, offsets, characters = texts.buffers()
    if not len(texts):
        return b"", np.zeros(1, np.int32)
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return memoryview(characters or b"").cast("B"), bounds


def cut(text: Bytes, kinds: bytes, bounds: Ints | None = None) -> Cut:
    """The lines and words of a `text` of under 2 GiB, or of the texts between its `bounds`."""
    bounds = np.array([0, len(text)], np.int32) if bounds is None else bounds
    size, texts = int(bounds[-1] - bounds[0]), len(bounds) - 1
    # These have room for the worst case. Pages that are never written take no memory.
    edges = np.empty(size + 2 * texts, np.int32)
    line_offsets = np.empty(1 + texts + (size if kernel.LINE_END in kinds else 0), np.int32)
    text_offsets = np.empty(1 + texts, np.int32)
    line_offsets[0] = text_offsets[0] = 0
    note_if_slow(size // _BYTES_PER_WORD)
    ends = line_offsets[1:].data, text_offsets[1:].data
    lines, words = kernel.cut(text, bounds.data, kinds, edges.data, *ends)
    return Cut(Words(text, edges[: 2 * words]), line_offsets[: lines + 1], text_offsets)
