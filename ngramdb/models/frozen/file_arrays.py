"""Arrays in the body of an `.ngm` file, and the places by which its header names them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALIGNMENT = 64
_ROWS_AT_ONCE = 2**16

# An array's offset in the body, its length and, if it is one of several columns, a row's bytes.
Place = list[int]


def require(condition: object) -> None:
    """Raise the error that marks a file as damaged, unless the `condition` holds."""
    if not condition:
        raise ValueError


class ArrayWriter:
    """Gives arrays their places, and then their bytes."""

    def __init__(self) -> None:
        self.size = 0  # Of the body so far.
        self._tables: list[tuple[Sequence[NDArray[Any]], np.dtype[Any]]] = []

    def place(self, values: NDArray[Any] | None, kind: str) -> Place | None:
        """Add an array of that NumPy `kind`, if there is one."""
        return None if values is None else self.place_columns([values], [kind])[0][:2]

    def place_columns(self, columns: Sequence[NDArray[Any]], kinds: Sequence[str]) -> list[Place]:
        """Add arrays of one length side by side, so that a lookup finds a whole row at once."""
        row = np.dtype([("", kind) for kind in kinds])
        rows, offsets = len(columns[0]), [row.fields[name][1] for name in row.names]  # type: ignore[index, union-attr]
        places = [[self.size + offset, rows, row.itemsize] for offset in offsets]
        self._tables.append((columns, row))
        self.size += rows * row.itemsize + -rows * row.itemsize % ALIGNMENT
        return places

    def chunks(self) -> Iterator[memoryview]:
        """The body's bytes."""
        for columns, row in self._tables:
            rows = len(columns[0])
            for first in range(0, rows, _ROWS_AT_ONCE):
                some = [column[first : first + _ROWS_AT_ONCE] for column in columns]
                chunk = np.empty(len(some[0]), row)
                for name, values in zip(row.names or (), some, strict=True):
                    chunk[name] = values
                yield chunk.view(np.uint8).data
            yield memoryview(bytes(-rows * row.itemsize % ALIGNMENT))


class ArrayReader:
    """Gives arrays that lie within a `body`, wherever a damaged header says that they are."""

    def __init__(self, body: memoryview) -> None:
        self._body = body

    def array(self, place: Place, kind: str, size: int | None = None) -> NDArray[Any]:
        """The array of that NumPy `kind` at a `place`. It must have any `size` that is given."""
        offset, length, *row_bytes = place
        item_bytes = np.dtype(kind).itemsize
        require(offset >= 0 and length >= 0 and size in (None, length))
        require(all(each > 0 and each % item_bytes == 0 for each in row_bytes))
        require(offset % item_bytes == 0)
        if not length:
            return np.zeros(0, kind)
        require(offset + (length - 1) * max(row_bytes, default=item_bytes) < len(self._body))
        return np.ndarray(length, kind, self._body, offset, row_bytes or None)

    def whole(self, place: Place, kind: str, size: int | None = None) -> NDArray[Any]:
        """As `array`, for one that cannot be a column."""
        require(len(place) == 2)
        return self.array(place, kind, size)

    def optional(self, place: Place | None, kind: str, size: int) -> NDArray[Any] | None:
        """As `whole`, for one that a model may lack."""
        return None if place is None else self.whole(place, kind, size)
