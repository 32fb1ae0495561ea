"""Write rows of n-grams as lines of text.

Each piece of a line carries its own separator. Taking such pieces one after another is far quicker
than joining strings.
"""

from collections.abc import Callable, Iterable
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, as_numpy
from ngramdb.runtime.pool import in_parallel
from ngramdb.text.ids import key

_ROWS_AT_ONCE = 32_768  # Their text stays in the cache.


class Speller:
    """Spells n-grams: their words with a space between, inside `before` and `after`."""

    def __init__(self, words: pa.Array, n: int, before: str = "", after: str = "") -> None:
        frames = [(" " if i else before, after if i == n - 1 else "") for i in range(n)]
        kinds = list(dict.fromkeys(frames))
        self._pieces = pa.concat_arrays([_framed(words, *frame) for frame in kinds])
        firsts = (len(words) * kinds.index(frame) for frame in frames)
        self._firsts = dict(zip(reversed(key(n)), firsts, strict=True))

    def __call__(self, rows: pa.Table) -> pa.Array:
        return _joined(self._pieces, [as_numpy(rows[w]) + at for w, at in self._firsts.items()])


def last_field(numbers: pa.ChunkedArray) -> pa.DictionaryArray:
    """A tab, the number and the line's end. Each distinct number is written out once."""
    encoded = numbers.combine_chunks().dictionary_encode()
    text = _framed(encoded.dictionary.cast(pa.string()), "\t", "\n")
    return pa.DictionaryArray.from_arrays(encoded.indices, text, safe=False)


def write_lines(
    file: IO[bytes],
    parts: Iterable[pa.Table],
    pieces: Callable[[pa.Table], list[pa.Array]],
    threads: int,
) -> None:
    """Write each row's pieces of text."""

    def text(rows: pa.Table) -> pa.Buffer:
        pool: list[pa.Array] = []
        places = []
        for piece in pieces(rows):
            is_encoded = isinstance(piece, pa.DictionaryArray)
            own = as_numpy(piece.indices) if is_encoded else np.arange(len(piece), dtype=np.int32)
            places.append(own + sum(map(len, pool)))
            pool.append(piece.dictionary if is_encoded else piece)
        lines = _joined(pa.concat_arrays(pool), places)
        return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]

    runs = (
        rows.slice(i, _ROWS_AT_ONCE)
        for rows in parts
        for i in range(0, rows.num_rows, _ROWS_AT_ONCE)
    )
    for data in in_parallel(text, runs, threads, ahead=6 * threads):
        file.write(data)


def _framed(texts: pa.Array, before: str, after: str) -> pa.Array:
    return pc.binary_join_element_wise(before, texts, after, "")


def _joined(pieces: pa.Array, places: list[Ints]) -> pa.Array:
    """For each row, the pieces at its places as one string."""
    flat = pieces.take(np.stack(places, axis=1).ravel())
    _, offsets, characters = flat.buffers()
    starts = np.frombuffer(offsets, np.int32, len(flat) + 1)[:: len(places)].copy()
    return pa.StringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), characters)
