"""Tell which rows have a hash bucket to themselves."""

import cython
from cython.cimports.ngramdb.kernels.machine import U64, Int32s, Size, WritableBytes, wrapped

_MIXER = cython.declare(U64, 0x9E3779B97F4A7C15)
_LOW_HALF = cython.declare(U64, 0xFFFF_FFFF)


def mark_alone(keys: Int32s, marks: WritableBytes, alone: WritableBytes) -> None:
    """Set `alone` to 1 for each key that shares its bucket with no other, and else to 0.

    `marks` must be zeros, and not empty. Each byte serves four buckets: its low four bits say
    which of them have a key, and its high four which have several.
    """
    buckets: U64 = 4 * len(marks)
    row: Size
    bucket: U64
    with cython.nogil:
        for row in range(len(keys)):
            bucket = _bucket(keys[row], buckets)
            bit: cython.int = 1 << (bucket & 3)
            mark: cython.int = marks[bucket >> 2]
            marks[bucket >> 2] = mark | bit | (mark & bit) << 4
        for row in range(len(keys)):
            bucket = _bucket(keys[row], buckets)
            alone[row] = 1 - (marks[bucket >> 2] >> (4 + (bucket & 3)) & 1)


@cython.cfunc
@cython.nogil
@cython.inline
def _bucket(key: cython.int, buckets: U64) -> U64:
    """The key's 32-bit hash, scaled to the number of `buckets`."""
    return (wrapped((key & _LOW_HALF) * _MIXER) >> 32) * buckets >> 32
