"""Write rows of n-grams as lines of text, on several threads."""

from collections.abc import Callable, Iterable
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.kernels import note_if_slow
from ngramdb.kernels.arpa_writing import LineWriter
from ngramdb.runtime.arrays import Ints, as_numpy
from ngramdb.runtime.pool import in_parallel
from ngramdb.text.cutting import bytes_of
from ngramdb.text.ids import key

_ROWS_AT_ONCE = 32_768  # Their text stays in the cache.


class Speller:
    """Turns tables of n-grams into text. A table has its n-grams' ids in the columns of `key(n)`.

    Args:
        words: The words as they are to be written, indexed by id.
    """

    def __init__(self, words: pa.Array) -> None:
        text, bounds = bytes_of(words)
        self._writer = LineWriter(text, bounds.data)

    def arpa_lines(self, n: int, rows: pa.Table) -> memoryview:
        """The lines of rows that have a `log10`, and perhaps a `backoff`, as 32-bit floats."""
        columns, out = self._prepared(n, rows)
        log10 = as_numpy(rows["log10"]).view(np.int32)
        has_backoff = "backoff" in rows.column_names
        backoff = as_numpy(rows["backoff"]).view(np.int32) if has_backoff else log10[:0]
        size = self._writer.arpa_lines(columns.data, n, log10.data, backoff.data, out.data)
        return out.data[:size]

    def count_lines(self, n: int, rows: pa.Table) -> memoryview:
        """The lines of rows that have a `count`."""
        columns, out = self._prepared(n, rows)
        counts = as_numpy(rows["count"].cast(pa.int64()))
        return out.data[: self._writer.count_lines(columns.data, n, counts.data, out.data)]

    def ngrams(self, n: int, rows: pa.Table) -> pa.Array:
        """Each row's words, with spaces between."""
        columns, out = self._prepared(n, rows)
        bounds = np.zeros(rows.num_rows + 1, np.int32)
        self._writer.ngrams(columns.data, n, bounds[1:].data, out.data)
        return pa.StringArray.from_buffers(rows.num_rows, pa.py_buffer(bounds), pa.py_buffer(out))

    def _prepared(self, n: int, rows: pa.Table) -> tuple[Ints, NDArray[Any]]:
        """The ids as the kernel takes them, and room for its text."""
        columns = np.concatenate([as_numpy(rows[w]) for w in reversed(key(n))], dtype=np.int32)
        note_if_slow(len(columns))
        return columns, np.empty(self._writer.room(columns.data, n), np.uint8)


def write_lines(
    file: IO[bytes],
    parts: Iterable[pa.Table],
    lines: Callable[[pa.Table], memoryview],
    threads: int,
) -> None:
    """Write the text that `lines` gives for the rows of the `parts`, in their order."""
    runs = (
        rows.slice(i, _ROWS_AT_ONCE)
        for rows in parts
        for i in range(0, rows.num_rows, _ROWS_AT_ONCE)
    )
    for text in in_parallel(lines, runs, threads, ahead=6 * threads):
        file.write(text)
