"""An array in a mapped file, of which only a window at a time is in the process's memory.

A mapped page counts as the process's own from when it is touched until it is released. Scattered
places would touch them all, so places are visited window by window, with a release after each.
"""

import mmap
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ngramdb.runtime.arrays import Ints


class ScratchArray(np.ndarray[Any, Any]):
    """`take`, and assignment to an array of places, keep to a window. All else is as in NumPy."""

    mapping: mmap.mmap
    window_bytes: int

    @classmethod
    def over(cls, mapping: mmap.mmap, kind: DTypeLike, window_bytes: int) -> "ScratchArray":
        """The whole of a mapping, as values of that kind."""
        array = np.frombuffer(mapping, kind).view(cls)
        array.mapping, array.window_bytes = mapping, window_bytes
        return array

    def __array_finalize__(self, source: Any) -> None:
        """NumPy calls this for each view, such as a slice."""
        if isinstance(source, ScratchArray):
            self.mapping, self.window_bytes = source.mapping, source.window_bytes

    def __array_wrap__(self, result: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from it is an ordinary array."""
        return result[()] if return_scalar else result

    def take(self, places: Any, *, out: Any = None, mode: Any = "raise") -> Any:  # type: ignore[override]
        plain = np.asarray(self)
        taken = np.empty(len(places), self.dtype) if out is None else np.asarray(out)
        for some in by_window(self, places):
            taken[some] = plain.take(places[some], mode=mode)
        return taken

    def __setitem__(self, places: Any, values: Any) -> None:
        plain = np.asarray(self)
        if not isinstance(places, np.ndarray) or places.dtype == bool:
            plain[places] = values
            return
        values = np.broadcast_to(values, places.shape)
        for some in by_window(self, places):
            plain[places[some]] = values[some]


def by_window(array: NDArray[Any], places: Ints) -> Iterator[Ints | slice]:
    """Which of the places lie in each of the array's windows. Equal places keep their order."""
    if not isinstance(array, ScratchArray):
        yield slice(None)
        return
    window = array.window_bytes // array.itemsize
    if len(array) <= window:
        yield slice(None)
        release(array.mapping)
        return
    last = len(array) // window
    # NumPy sorts the smallest kinds of integer in linear time.
    windows = (np.asarray(places) // window).clip(0, last).astype(np.min_scalar_type(last))
    order = windows.argsort(kind="stable")
    for some in np.split(order, np.bincount(windows).cumsum()):
        if len(some):
            yield some
            release(array.mapping)


def combine_at(operation: np.ufunc, array: NDArray[Any], places: Ints, values: Any) -> None:
    """As `operation.at(array, places, values)`, a window at a time."""
    for some in by_window(array, places):
        operation.at(np.asarray(array), places[some], values[some])


def release(mapping: mmap.mmap) -> None:
    """Hand a mapping's pages back to the system's cache. Nothing that was written is lost."""
    if hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)
