"""The types and the few machine operations that kernels use, as plain Python has them.

machine.pxd has the same names for the compiler. An array is given to a kernel as a `memoryview`,
whose items are Python's own numbers; NumPy's would be slower, and would overflow.
"""

import struct
from typing import Any, TypeAlias

Size = int  # A length or a place. It may be negative.
U64 = int  # 64 bits, without a sign.

Bytes: TypeAlias = "memoryview[int] | bytes"
Int32s: TypeAlias = "memoryview[int]"
Int64s: TypeAlias = "memoryview[int]"
Doubles: TypeAlias = "memoryview[Any]"

WritableBytes: TypeAlias = "memoryview[int]"
WritableInt32s: TypeAlias = "memoryview[int]"
WritableInt64s: TypeAlias = "memoryview[int]"
WritableU64s: TypeAlias = "memoryview[int]"
WritableFloats: TypeAlias = "memoryview[Any]"
WritableDoubles: TypeAlias = "memoryview[Any]"

# A column's values may have those of other columns between them.
UInt32Column: TypeAlias = "memoryview[int]"
FloatColumn: TypeAlias = "memoryview[Any]"
DoubleColumn: TypeAlias = "memoryview[Any]"


def prefetch(address: object) -> None:
    """Have the processor start to fetch what is at `address`, and go on without waiting for it.

    It is to be read once, and so does not push other data out of the larger caches.
    """


def prefetch_to_keep(address: object) -> None:
    """As `prefetch`, for what may soon be read again."""


def wrapped(number: int) -> U64:
    """The low 64 bits of a `number`, which are all that compiled arithmetic keeps."""
    return number & 0xFFFF_FFFF_FFFF_FFFF


def four_bytes(data: Bytes, at: Size) -> U64:
    """The little-endian number in the four bytes of `data` that begin at `at`."""
    return int(struct.unpack_from("<I", data, at)[0])


def eight_bytes(data: Bytes, at: Size) -> U64:
    """The little-endian number in the eight bytes of `data` that begin at `at`."""
    return int(struct.unpack_from("<Q", data, at)[0])


def single_of(bits: U64) -> float:
    """The single-precision number that the low 32 of these `bits` spell."""
    return float(struct.unpack("<f", struct.pack("<I", bits & 0xFFFF_FFFF))[0])


def copy_sixteen_bytes(out: WritableBytes, at: Size, data: Bytes, start: Size) -> None:
    """Copy the sixteen bytes of `data` that begin at `start` to `out`, from `at` on."""
    out[at : at + 16] = data[start : start + 16]
