"""Read the numbers on the lines of ARPA and count files, which `words.cut` has cut into fields."""

import math
from array import array

import cython
from cython.cimports.ngramdb.kernels.machine import (
    U64,
    Bytes,
    Doubles,
    Int32s,
    Size,
    WritableDoubles,
)

# So many digits, and that power of ten, are exact as doubles. Their quotient is rounded only once.
_MOST_DIGITS = cython.declare(Size, 15)
_POWERS_OF_TEN = memoryview(array("d", [10**power for power in range(_MOST_DIGITS + 1)]))
_NOT_READ = cython.declare(cython.double, math.nan)
_MINUS = cython.declare(cython.int, ord("-"))
_POINT = cython.declare(cython.int, ord("."))
_ZERO = cython.declare(cython.int, ord("0"))


def read_decimals(text: Bytes, edges: Int32s, values: WritableDoubles) -> None:
    """Put in `values` the double nearest to each field that is a short decimal, such as -1.25.

    Any other field, such as one with an exponent, gives NaN.

    Args:
        text, edges: Field k is `text[edges[2 * k] : edges[2 * k + 1]]`, which is not empty.
        values: Has a place for each field.
    """
    powers: Doubles = _POWERS_OF_TEN
    field: Size
    with cython.nogil:
        for field in range(len(values)):
            start: Size = edges[2 * field]
            if text[start] == _MINUS:
                values[field] = -_unsigned(text, start + 1, edges[2 * field + 1], powers)
            else:
                values[field] = _unsigned(text, start, edges[2 * field + 1], powers)


@cython.cfunc
@cython.nogil
@cython.inline
def _unsigned(text: Bytes, start: Size, stop: Size, powers: Doubles) -> float:
    """The value of some digits, which may have a point among them."""
    if stop - start > _MOST_DIGITS + 1:
        return _NOT_READ
    whole: U64 = 0
    point: Size = -1
    at: Size
    for at in range(start, stop):
        digit: cython.int = text[at] - _ZERO
        if 0 <= digit <= 9:
            whole = 10 * whole + digit
        elif text[at] == _POINT and point < 0:
            point = at
        else:
            return _NOT_READ
    digits: Size = stop - start - (point >= 0)
    if digits == 0 or digits > _MOST_DIGITS:
        return _NOT_READ
    divisor: float = powers[0 if point < 0 else stop - 1 - point]
    return whole / divisor
