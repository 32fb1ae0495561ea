"""The start of one of KenLM's binaries, which says what the rest of it holds."""

import re
import struct
from dataclasses import dataclass

from ngramdb.errors import InputError
from ngramdb.models.frozen.mapping import Bytes
from ngramdb.runtime.limits import MAX_ORDER

_VERSION = 5
_FIRST_LINE = re.compile(rb"mmap lm http://kheafield\.com/code format version (\d{1,9})\n")
_UNFINISHED = b"mmap lm http://kheafield.com/code incomplete\n"

# Fixed numbers follow the first line, and show how the machine that wrote them lays numbers out.
_TEST_NUMBERS_AT = 56
_TEST_NUMBERS = struct.pack("<fffIIIQ", 0, 1, -0.5, 1, 2**32 - 1, 0, 1)
_BIG_ENDIAN_TEST_NUMBERS = struct.pack(">fffII", 0, 1, -0.5, 1, 2**32 - 1)
_OLD_TEST_NUMBERS = struct.pack("<fffIIQ", 0, 1, -0.5, 1, 2**32 - 1, 1)

# The order, the probing multiplier, the type, whether there are words, and the type's version.
_PARAMETERS = struct.Struct("<B3xfI?3xI")
_PROBING, _REST_PROBING, _TRIE, _QUANTISED_TRIE, _COMPRESSED_TRIE, _SMALLEST_TRIE = range(6)
_MOST_WORDS = 2**31 - 8


class Cursor:
    """Takes a file's parts in turn, and never one that goes past its end.

    Args:
        data: The file's bytes.
        origin: What messages call it.
    """

    def __init__(self, data: Bytes, origin: str) -> None:
        self._data, self.origin = memoryview(data), origin
        self.at = 0

    def peek(self, size: int) -> memoryview:
        """The next `size` bytes, which stay the next."""
        if self.at + size > len(self._data):
            raise cut_short(self.origin)
        return self._data[self.at : self.at + size]

    def take(self, size: int) -> memoryview:
        """The next `size` bytes."""
        part = self.peek(size)
        self.at += size
        return part

    def rest(self) -> memoryview:
        """All the bytes that are left."""
        return self.take(len(self._data) - self.at)

    def require(self, condition: object) -> None:
        """Refuse the file as damaged unless the `condition` holds."""
        if not condition:
            raise damaged(self.origin)

    def require_version(self, part: str, found: int, known: int) -> None:
        """Refuse the file if the version of that `part` of it is not the `known` one."""
        if found != known:
            raise _unreadable(
                self.origin, f"has version {found} of KenLM's {part}, and only {known} can be read"
            )


@dataclass(frozen=True)
class Header:
    """What kind of binary a file is."""

    counts: tuple[int, ...]  # Of each order's n-grams.
    multiplier: float  # How many buckets a hash table has for each n-gram.
    has_words: bool
    is_trie: bool
    has_rest_costs: bool
    is_quantised: bool
    has_compressed_pointers: bool


def read_header(cursor: Cursor) -> Header:
    """Take a file's header, or say why the file cannot be read."""
    origin = cursor.origin
    if cursor.peek(len(_UNFINISHED)) == _UNFINISHED:
        raise _unreadable(origin, "is a KenLM binary that build_binary did not finish")
    first_line = _FIRST_LINE.match(cursor.take(_TEST_NUMBERS_AT))
    if first_line is None:
        raise damaged(origin)
    cursor.require_version("binary format", int(first_line[1]), _VERSION)
    numbers = bytes(cursor.take(len(_TEST_NUMBERS)))
    if numbers.startswith(_BIG_ENDIAN_TEST_NUMBERS):
        raise _unreadable(origin, "is a KenLM binary in big-endian byte order")
    if numbers.startswith(_OLD_TEST_NUMBERS):
        raise _unreadable(origin, "is in KenLM's old 32-bit format")
    cursor.require(numbers == _TEST_NUMBERS)

    order, multiplier, kind, has_words, version = _PARAMETERS.unpack(cursor.take(_PARAMETERS.size))
    if kind > _SMALLEST_TRIE:
        raise _unreadable(origin, f"is a KenLM binary of the unknown type {kind}")
    is_trie = kind >= _TRIE
    if is_trie:
        cursor.require_version("trie", version, 1)
    else:
        cursor.require_version("hash tables", version, 0)
    if order > MAX_ORDER:
        raise InputError(f"{origin} has order {order}, and the highest order is {MAX_ORDER}.")
    counts = struct.unpack(f"<{order}Q", cursor.take(8 * order))
    cursor.take(-cursor.at % 8)
    cursor.require(order >= 2 and 0 < counts[0] <= _MOST_WORDS and max(counts) < 2**56)
    cursor.require(is_trie or 1 <= multiplier < 2**32)
    return Header(
        counts,
        multiplier,
        has_words,
        is_trie,
        has_rest_costs=kind == _REST_PROBING,
        is_quantised=kind in (_QUANTISED_TRIE, _SMALLEST_TRIE),
        has_compressed_pointers=kind in (_COMPRESSED_TRIE, _SMALLEST_TRIE),
    )


def damaged(origin: str) -> InputError:
    """The error for a file whose bytes cannot be those that KenLM wrote."""
    return InputError(f"{origin} is a damaged KenLM binary. Copy or build it again.")


def cut_short(origin: str) -> InputError:
    """The error for a file that is shorter than its header says."""
    return InputError(f"{origin} is a KenLM binary that is cut short. Copy or download it again.")


def _unreadable(origin: str, why: str) -> InputError:
    return InputError(
        f"{origin} {why}. Give the ARPA file that it was built from, or build it again with a "
        "current build_binary."
    )
