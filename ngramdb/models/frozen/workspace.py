"""Room for arrays with a value for each n-gram: in memory if they fit, and else in mapped files."""

import mmap
import os
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ngramdb.models.frozen.scratch_array import ScratchArray, release
from ngramdb.runtime.arrays import Flags, Ints, sort_order
from ngramdb.runtime.calls import check
from ngramdb.runtime.pool import in_parallel

R = TypeVar("R")

BYTES_A_ROW = 70  # What an n-gram takes while a form is made.
ROWS_AT_ONCE = 2**19
_ASSUMED_MEMORY = 2**33  # Where the system does not say.
_FEWEST_SORTED = 2**10
_SORTED_PARTS = 16  # Fewer would each need more memory, and leave threads idle.
_FEWEST_ROWS_AT_ONCE = 2**15
_LEAST_WINDOW_BYTES, _MOST_WINDOW_BYTES = 2**22, 2**26

# How much of a thread's share of the memory limit is set aside for each row that it computes, each
# row that it sorts, and each byte of a scratch array's window. That is several times what they
# take, since DuckDB fills most of the limit with the counts that it has read.
_BYTES_A_COMPUTED_ROW = 1000
SORTED_BYTES = 400
_BYTES_A_MAPPED_BYTE = 3


def machine_memory() -> int:
    """The bytes of memory that this process can count on: the machine's, or its container's."""
    if not hasattr(os, "sysconf"):
        return _ASSUMED_MEMORY
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # With no limit, the file holds "max".
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


class Workspace:
    """With a folder, arrays lie in nameless files there, and each thread works on a slice."""

    def __init__(self, folder: Path | None, memory: int, threads: int) -> None:
        self._folder, self.threads = folder, threads
        share = memory // threads
        rows = max(share // _BYTES_A_COMPUTED_ROW, _FEWEST_ROWS_AT_ONCE)
        self.rows_at_once = min(rows, ROWS_AT_ONCE)
        self._sorted_at_once = min(
            max(share // SORTED_BYTES, _FEWEST_SORTED), 2**24 if folder else 2**20
        )
        window = max(share // _BYTES_A_MAPPED_BYTE, _LEAST_WINDOW_BYTES)
        self._window_bytes = min(window, _MOST_WINDOW_BYTES)
        self._maps: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()

    def array(self, size: int, kind: DTypeLike, fill: float = 0) -> NDArray[Any]:
        """A new array: in memory or, if the workspace has a folder, in a mapped file."""
        if self._folder is None or not size:
            return np.full(size, fill, kind) if fill else np.zeros(size, kind)
        with tempfile.TemporaryFile(dir=self._folder) as file:
            # Writing the blocks now makes a full disk an error, where a mapping would crash.
            for part in self.slices(size):
                file.write(np.full(part.stop - part.start, fill, kind).data)
            file.flush()
            self._maps.add(mapped := mmap.mmap(file.fileno(), 0))
        return ScratchArray.over(mapped, kind, self._window_bytes)

    def extended(self, values: NDArray[Any], size: int) -> NDArray[Any]:
        """A new array of that `size`, which begins with the `values`."""
        made = self.array(size, values.dtype)
        for part in self.slices(len(values)):
            made[part] = values[part]
        return made

    def slices(self, size: int) -> Iterator[slice]:
        """The rows from 0 to `size`, as many at a time as there is room for."""
        for first in range(0, size, self.rows_at_once):
            self.release()
            yield slice(first, min(first + self.rows_at_once, size))

    def each(self, size: int, work: Callable[[slice], R]) -> Iterator[R]:
        """The results of the `work` on each of the slices, which run side by side."""
        return in_parallel(work, self.slices(size), self.threads)

    def computed(self, size: int, kind: DTypeLike, values: Callable[[slice], Any]) -> NDArray[Any]:
        """A new array, in which each slice has what `values` gives for it."""
        made = self.array(size, kind)
        for _ in self.each(size, lambda part: made.__setitem__(part, values(part))):
            pass
        return made

    def release(self) -> None:
        """Hand the mapped pages back to the system's cache."""
        check()
        for mapped in list(self._maps):
            release(mapped)

    def count(self, flags: Flags) -> int:
        """How many of the flags are true."""
        return sum(int(np.count_nonzero(flags[part])) for part in self.slices(len(flags)))

    def are_all(self, flags: Flags) -> bool:
        """Whether every flag is true."""
        return self.count(flags) == len(flags)

    def in_order(self, keys: Ints, work: Callable[[slice, Ints, Ints], R]) -> Iterator[R]:
        """Sort keys a part at a time. `work` gets their ranks, places and values.

        Equal keys fall in the same part, so no key may occur very often.
        """
        at_once = min(self._sorted_at_once, max(len(keys) // _SORTED_PARTS, _FEWEST_ROWS_AT_ONCE))
        parts = -(-len(keys) // at_once)
        stride = max(1, len(keys) // (1000 * parts + 1))
        sample = np.sort(keys.take(np.arange(0, len(keys), stride)))
        bounds = sample[np.arange(1, parts) * len(sample) // max(parts, 1)]
        # Once each slice is sorted by itself, a part's keys lie together in every slice.
        by_slice = self.array(len(keys), np.int32 if len(keys) < 2**31 else np.int64)

        def sort_slice(rows: slice) -> Ints:
            order, values = sort_order(np.array(keys[rows], np.int64))
            by_slice[rows] = order + rows.start
            inner = rows.start + values.searchsorted(bounds)
            return np.concatenate([[rows.start], inner, [rows.stop]])

        edges = np.array(list(self.each(len(keys), sort_slice)), int).reshape(-1, len(bounds) + 2)
        sizes = np.diff(edges).sum(axis=0)

        def sort(part: int) -> R:
            places, values = np.empty((2, sizes[part]), np.int64)
            done = 0
            for start, stop in edges[:, part : part + 2].tolist():
                some = slice(done, done + stop - start)
                places[some] = by_slice[start:stop]
                values[some] = np.asarray(keys).take(places[some])
                done = some.stop
                self.release()
            first = int(sizes[:part].sum())
            order, values = sort_order(values)
            return work(slice(first, first + len(places)), places.take(order), values)

        return in_parallel(sort, np.flatnonzero(sizes).tolist(), self.threads, ahead=0)
