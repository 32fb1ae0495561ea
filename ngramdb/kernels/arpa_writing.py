"""Write n-grams as the lines of an ARPA or a count file.

A run of n-grams is given as its **columns**: the ids of all the first words, then those of all the
second words, and so on.
"""

from array import array

import cython
from cython.cimports.ngramdb.kernels.machine import (
    U64,
    Bytes,
    Doubles,
    Int32s,
    Int64s,
    Size,
    WritableBytes,
    WritableInt32s,
    copy_sixteen_bytes,
)

_TAB = cython.declare(cython.int, ord("\t"))
_LINE_END = cython.declare(cython.int, ord("\n"))
_SPACE = cython.declare(cython.int, ord(" "))
_MINUS = cython.declare(cython.int, ord("-"))
_POINT = cython.declare(cython.int, ord("."))
_ZERO = cython.declare(cython.int, ord("0"))
_N = cython.declare(cython.int, ord("n"))
_A = cython.declare(cython.int, ord("a"))
# The smallest float takes a sign, "0." and 45 decimals, and a tab or a line end goes with it.
_LONGEST_NUMBER = cython.declare(Size, 49)

# A 32-bit float is a whole number times 2 ** (exponent - 150). That power is the gap between the
# float and the next. For each exponent, these are the fewest decimals that tell such floats apart,
# and the gap in units of the last of those decimals, which is from 1 to 10.
_TOP_EXPONENT = cython.declare(cython.int, 150)
_decimals = [len(str(2 ** (150 - exponent))) for exponent in range(150)] + [0]
_gaps = [10**decimals / 2 ** (150 - exponent) for exponent, decimals in enumerate(_decimals)]
_DECIMALS = cython.declare(Int32s, memoryview(array("i", _decimals)))
_GAPS = cython.declare(Doubles, memoryview(array("d", _gaps)))
_POWERS_OF_TEN = cython.declare(Int64s, memoryview(array("q", [10**n for n in range(17)])))
_spelled = [int.from_bytes(b"%04d" % number, "little") for number in range(10_000)]
_FOUR_DIGITS = cython.declare(Int32s, memoryview(array("i", _spelled)))


@cython.final
@cython.cclass
class LineWriter:
    """Writes n-grams' words and numbers into a buffer, `out`. Threads may share one.

    Each method gives the number of bytes that it wrote. `out` must have the size that `room` gives
    for the same n-grams.

    Args:
        text, bounds: The word with id i is `text[bounds[i] : bounds[i + 1]]`.
    """

    text: Bytes
    bounds: Int32s

    def __init__(self, text: Bytes, bounds: Int32s) -> None:
        self.text = b"".join([text, bytes(16)])  # Words are copied sixteen bytes at a time.
        self.bounds = bounds

    def room(self, columns: Int32s, n: Size) -> int:
        """How many bytes the lines of these n-grams can take. It checks their ids too."""
        size: Size = len(columns) + 2 * _LONGEST_NUMBER * (len(columns) // n) + 16
        at: Size = 0
        with cython.nogil:
            while at < len(columns) and 0 <= columns[at] < len(self.bounds) - 1:
                size += self.bounds[columns[at] + 1] - self.bounds[columns[at]]
                at += 1
        if at < len(columns):
            raise IndexError(f"no word has the id {columns[at]}")
        return size

    def arpa_lines(
        self, columns: Int32s, n: Size, log10: Int32s, backoff: Int32s, out: WritableBytes
    ) -> int:
        """Write ARPA lines. Numbers are 32-bit floats' bits; the highest order has no `backoff`."""
        rows: Size = len(columns) // n
        at: Size = 0
        row: Size
        with cython.nogil:
            for row in range(rows):
                at = _put_float(out, at, log10[row])
                out[at] = _TAB
                at = _put_words(out, at + 1, self.text, self.bounds, columns, row, rows)
                if len(backoff):
                    out[at] = _TAB
                    at = _put_float(out, at + 1, backoff[row])
                out[at] = _LINE_END
                at += 1
        return at

    def count_lines(self, columns: Int32s, n: Size, counts: Int64s, out: WritableBytes) -> int:
        """Write each n-gram, a tab and its count, which is not negative."""
        rows: Size = len(columns) // n
        at: Size = 0
        row: Size
        with cython.nogil:
            for row in range(rows):
                at = _put_words(out, at, self.text, self.bounds, columns, row, rows)
                out[at] = _TAB
                at = _put_decimal(out, at + 1, counts[row], 0)
                out[at] = _LINE_END
                at += 1
        return at

    def ngrams(self, columns: Int32s, n: Size, ends: WritableInt32s, out: WritableBytes) -> int:
        """Write the n-grams alone, end to end, and put in `ends` where each one stops."""
        rows: Size = len(columns) // n
        at: Size = 0
        row: Size
        with cython.nogil:
            for row in range(rows):
                at = _put_words(out, at, self.text, self.bounds, columns, row, rows)
                ends[row] = at
        return at


# Each of the following writes at a place in `out`, and gives the place after what it wrote.


@cython.cfunc
@cython.nogil
@cython.inline
def _put_words(
    out: WritableBytes,
    at: Size,
    text: Bytes,
    bounds: Int32s,
    columns: Int32s,
    row: Size,
    rows: Size,
) -> Size:
    """The words of one of the `rows`, with spaces between."""
    place: Size = row
    while place < len(columns):
        start: Size = bounds[columns[place]]
        length: Size = bounds[columns[place] + 1] - start
        # Nearly every word needs one round. What is copied from past its end is written over.
        done: Size = 0
        while done < length:
            copy_sixteen_bytes(out, at + done, text, start + done)
            done += 16
        out[at + length] = _SPACE
        at += length + 1
        place += rows
    return at - 1


@cython.cfunc
@cython.nogil
@cython.inline
def _put_eight_bytes(out: WritableBytes, at: Size, eight: U64) -> cython.void:
    """Compilers turn this into one store."""
    out[at] = eight & 255
    out[at + 1] = eight >> 8 & 255
    out[at + 2] = eight >> 16 & 255
    out[at + 3] = eight >> 24 & 255
    out[at + 4] = eight >> 32 & 255
    out[at + 5] = eight >> 40 & 255
    out[at + 6] = eight >> 48 & 255
    out[at + 7] = eight >> 56


@cython.cfunc
@cython.nogil
@cython.inline
def _put_float(out: WritableBytes, at: Size, bits: cython.int) -> Size:
    """The float with those `bits`, in as few decimals as read back as the same float.

    No logarithm reaches 2 ** 24, so any such float is taken for what is not a number.
    """
    exponent: cython.int = bits >> 23 & 255
    whole: cython.int = bits & 0x7FFFFF
    if exponent > _TOP_EXPONENT:
        out[at], out[at + 1], out[at + 2] = _N, _A, _N
        return at + 3
    if exponent == 0:
        exponent = 1
    elif whole == 0 and exponent > 1:  # The gap below a power of two is that of the exponent below.
        whole, exponent = 0x1000000, exponent - 1
    else:
        whole += 0x800000
    if bits < 0:
        out[at] = _MINUS
        at += 1
    if whole == 0:
        return _put_decimal(out, at, 0, 0)

    decimals: Size = _DECIMALS[exponent]
    scaled: cython.double = whole * _GAPS[exponent]
    digits: cython.int = cython.cast(cython.int, scaled + 0.5)
    # At most one multiple of ten is within half a gap. The margin allows for readers' rounding.
    tens: cython.int = cython.cast(cython.int, scaled * 0.1 + 0.5)
    is_near: cython.bint = abs(10.0 * tens - scaled) < 0.499999 * _GAPS[exponent]
    is_shorter: cython.bint = is_near & (decimals > 0)
    digits += is_shorter * (tens - digits)  # A branch would be guessed wrong half of the time.
    decimals -= is_shorter
    while digits % 10 == 0 and decimals > 0:
        digits //= 10
        decimals -= 1
    units: Size = whole >> min(_TOP_EXPONENT - exponent, 31)
    if units > 9 or not 0 < decimals <= 16:
        return _put_decimal(out, at, digits, decimals)

    # Nearly every logarithm has one digit before its point, and so needs no loop.
    fraction: U64 = (digits - units * _POWERS_OF_TEN[decimals]) * _POWERS_OF_TEN[16 - decimals]
    out[at], out[at + 1] = _ZERO + units, _POINT
    _put_eight_bytes(out, at + 2, _eight_digits(fraction // 100_000_000))
    _put_eight_bytes(out, at + 10, _eight_digits(fraction % 100_000_000))
    return at + 2 + decimals


@cython.cfunc
@cython.nogil
@cython.inline
def _put_decimal(out: WritableBytes, at: Size, digits: U64, decimals: Size) -> Size:
    """A number's `digits`, of which so many come after the point."""
    wholes: Size = 1 - decimals  # How many come before it.
    rest: U64 = digits
    while rest >= 10:
        rest //= 10
        wholes += 1
    point: Size = at + max(wholes, 1)
    place: Size
    for place in range(point + decimals, point, -1):
        out[place] = _ZERO + digits % 10
        digits //= 10
    for place in range(point - 1, at - 1, -1):
        out[place] = _ZERO + digits % 10
        digits //= 10
    if decimals == 0:
        return point
    out[point] = _POINT
    return point + 1 + decimals


@cython.cfunc
@cython.nogil
@cython.inline
def _eight_digits(number: U64) -> U64:
    """The characters of a `number` that is padded with zeros, the first in the lowest byte."""
    last_four: U64 = _FOUR_DIGITS[number % 10_000]
    return last_four << 32 | _FOUR_DIGITS[number // 10_000]
