"""Find words by KenLM's hash of them, in a binary that was built without the words themselves."""

from __future__ import annotations

import cython
from cython.cimports.ngramdb.kernels.machine import (
    U64,
    Bytes,
    Int32s,
    Size,
    WritableInt32s,
    WritableU64s,
    eight_bytes,
    wrapped,
)
from cython.cimports.ngramdb.kernels.run import SHORT_TEXT_WORDS, ShortText

from ngramdb.kernels.words import utf8
from ngramdb.text import ids as special_ids

_ABSENT = cython.declare(cython.int, special_ids.ABSENT)
_MULTIPLIER = cython.declare(U64, 0xC6A4A7935BD1E995)


@cython.cfunc
@cython.nogil
@cython.inline
def _hash(text: Bytes, start: Size, stop: Size) -> U64:
    """Austin Appleby's MurmurHash64A, with the seed 0."""
    length: U64 = stop - start
    hashed: U64 = wrapped(length * _MULTIPLIER)
    block: U64
    while stop - start >= 8:
        block = wrapped(eight_bytes(text, start) * _MULTIPLIER)
        block = wrapped((block ^ (block >> 47)) * _MULTIPLIER)
        hashed = wrapped((hashed ^ block) * _MULTIPLIER)
        start += 8
    if start < stop:
        block = 0
        while stop > start:
            stop -= 1
            block = block << 8 | text[stop]
        hashed = wrapped((hashed ^ block) * _MULTIPLIER)
    hashed = wrapped((hashed ^ (hashed >> 47)) * _MULTIPLIER)
    return hashed ^ (hashed >> 47)


def hash_of(word: bytes) -> int:
    """KenLM's hash of a `word`."""
    return _hash(word, 0, len(word))


@cython.final
@cython.cclass
class HashedWords:
    """It answers as a `WordTable` does.

    Args:
        hashes: The words' hashes, which rise. There is at least one.
        ids: The id of each.
    """

    hashes: WritableU64s
    ids: Int32s

    def __init__(self, hashes: WritableU64s, ids: Int32s) -> None:
        self.hashes, self.ids = hashes, ids

    def find(self, text: Bytes, edges: Int32s, ids: WritableInt32s) -> None:
        """Put in `ids` the id of each word of a `text`, or ABSENT."""
        word: Size
        with cython.nogil:
            for word in range(len(ids)):
                ids[word] = self.id_with(_hash(text, edges[2 * word], edges[2 * word + 1]))

    def id_of(self, written: object) -> int:
        """The id of one word, given as a string or in UTF-8, or ABSENT."""
        word: bytes = utf8(written)
        return self.id_with(_hash(word, 0, len(word)))

    def short_text(self, words: list[bytes]) -> ShortText | None:
        """The ids of a sentence's `words`; None if it is not short."""
        if len(words) > SHORT_TEXT_WORDS:
            return None
        found: ShortText = ShortText()
        for word in words:
            found.ids[found.size] = self.id_with(_hash(word, 0, len(word)))
            found.size += 1
        return found

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def id_with(self, hashed: U64) -> cython.int:
        place: Size = 0
        places: Size = len(self.hashes)
        while places > 1:
            half: Size = places >> 1
            place += half if self.hashes[place + half] <= hashed else 0
            places -= half
        return self.ids[place] if self.hashes[place] == hashed else _ABSENT
