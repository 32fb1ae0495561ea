"""Cut UTF-8 text into words, and find them in a table, with no Python string in between.

Words are given by their **edges**: word k is `text[edges[2 * k] : edges[2 * k + 1]]`.
"""

import os
from array import array

import cython
from cython.cimports.ngramdb.kernels.machine import (
    U64,
    Bytes,
    Int32s,
    Size,
    WritableBytes,
    WritableInt32s,
    WritableU64s,
    eight_bytes,
    four_bytes,
    prefetch_to_keep,
    wrapped,
)
from cython.cimports.ngramdb.kernels.run import SHORT_TEXT_WORDS, ShortText

from ngramdb.runtime import limits
from ngramdb.text import ids as special_ids

# What a byte can be. A table of `kinds` has one of these for each of the 256.
LETTER, SPACE, LINE_END = 0, 1, 2
# A letter that the tokenizer may read in some other way, such as a part of a Unicode space.
DOUBTFUL = 4

_GAP = cython.declare(cython.int, SPACE | LINE_END)
_LINE_END = cython.declare(cython.int, LINE_END)
_DOUBTFUL = cython.declare(cython.int, DOUBTFUL)
_BACKSLASH = cython.declare(cython.int, ord("\\"))
_NEWLINE = cython.declare(cython.int, ord("\n"))
_ABSENT = cython.declare(cython.int, special_ids.ABSENT)
_UNKNOWN = cython.declare(cython.int, special_ids.UNKNOWN)
_LONGEST_WORD = cython.declare(Size, limits.MAX_TOKEN_CHARACTERS)
_SHORT_TEXT_BYTES = cython.declare(Size, 4096)
_WORDS_AT_ONCE = cython.declare(Size, 256)
_FEWEST_SLOTS = cython.declare(Size, 1024)
_ALL_BITS = cython.declare(U64, 0xFFFF_FFFF_FFFF_FFFF)
# It is chosen anew in each process, so that no file can be made of words that all collide.
_MULTIPLIER = cython.declare(U64, int.from_bytes(os.urandom(8)) | 1)


def cut(
    text: Bytes,
    bounds: Int32s,
    kinds: Bytes,
    edges: WritableInt32s,
    line_ends: WritableInt32s,
    text_ends: WritableInt32s,
) -> tuple[int, int]:
    """Cut texts into lines and words, and say how many of each there are.

    Args:
        text, bounds: Text i is `text[bounds[i] : bounds[i + 1]]`.
        kinds: What each byte is.
        edges: Gets the words' edges. It needs a place for each byte, and two for each text.
        line_ends: Gets the number of words up to the end of each line, blank ones too. It needs a
            place for each byte that ends a line, and one for each text.
        text_ends: Gets the number of lines up to the end of each text.
    """
    words: Size = 0
    lines: Size = 0
    number: Size
    with cython.nogil:
        for number in range(len(bounds) - 1):
            first: Size = bounds[number]
            lines = _cut(text, first, bounds[number + 1], kinds, edges, words, line_ends, lines)
            words = line_ends[lines - 1]
            text_ends[number] = lines
    return lines, words


@cython.cfunc
@cython.nogil
@cython.inline
def _cut(
    text: Bytes,
    first: Size,
    stop: Size,
    kinds: Bytes,
    edges: WritableInt32s,
    words: Size,
    line_ends: WritableInt32s,
    lines: Size,
) -> Size:
    """Cut one text, which comes after so many `words` and `lines`. Give the lines there now are."""
    count: Size = 2 * words
    was_gap: cython.bint = True
    at: Size
    for at in range(first, stop):
        # Every place is written down, and only an edge is kept. A branch would be guessed wrong.
        kind: cython.int = kinds[text[at]]
        is_gap: cython.bint = (kind & _GAP) != 0
        edges[count] = at
        count += is_gap != was_gap
        was_gap = is_gap
        if kind == _LINE_END:
            line_ends[lines] = count >> 1
            lines += 1
    edges[count] = stop
    line_ends[lines] = (count + 1) >> 1
    return lines + 1


@cython.cfunc
@cython.nogil
@cython.inline
def _scrambled(number: U64) -> U64:
    number = wrapped(number * _MULTIPLIER)
    return number ^ (number >> 32)


@cython.cfunc
@cython.nogil
@cython.inline
def _key(text: Bytes, start: Size, stop: Size) -> U64:
    """A word of up to eight bytes is its own key. A longer one has a hash."""
    key: U64 = 0
    if start >= stop:
        return key
    if stop - start > 8:
        while stop - start > 4:
            key = _scrambled(key ^ four_bytes(text, start))
            start += 4
        return _scrambled(key ^ four_bytes(text, stop - 4))
    if start + 8 <= len(text):
        return eight_bytes(text, start) & (_ALL_BITS >> (64 - 8 * (stop - start)))
    while stop > start:
        stop -= 1
        key = key << 8 | text[stop]
    return key


@cython.final
@cython.cclass
class _Scratch:
    """Room to work in, for one thread."""

    keys: WritableU64s
    text: WritableBytes
    edges: WritableInt32s
    line_ends: WritableInt32s
    ids: WritableInt32s

    def __init__(self, text_bytes: Size) -> None:
        self.keys = memoryview(array("Q", bytes(8 * _WORDS_AT_ONCE)))
        self.text = memoryview(bytearray(text_bytes + 8))
        self.edges = memoryview(array("i", bytes(4 * text_bytes + 8)))
        self.line_ends = memoryview(array("i", bytes(4 * text_bytes + 4)))
        self.ids = memoryview(array("i", bytes(4 * _WORDS_AT_ONCE)))


_SPARE = cython.declare(_Scratch, _Scratch(_SHORT_TEXT_BYTES))


@cython.ccall
def utf8(text: object) -> bytes:
    """A string or bytes, as UTF-8. Half of a surrogate pair becomes bytes that no word has."""
    if type(text) is bytes:
        return text
    if type(text) is str:
        try:
            return cython.cast(str, text).encode()
        except UnicodeEncodeError:
            pass
    if isinstance(text, bytes):
        return bytes(text)
    return str.encode(text, errors="surrogatepass")  # type: ignore[arg-type]


@cython.cfunc
@cython.inline
def _scratch_with(text: bytes) -> _Scratch:
    """Room that holds a short text. Compiled calls can share it, since they keep the GIL."""
    scratch: _Scratch = _SPARE if cython.compiled else _Scratch(len(text))
    at: Size
    for at in range(len(text)):
        scratch.text[at] = text[at]
    return scratch


@cython.final
@cython.cclass
class WordTable:
    """Finds words by their bytes. A word's id is the first place that it has among the `edges`.

    It is an open-addressed table, at most half full. A slot is two numbers: a word's key, and then
    its length and its id. Threads may share a table.

    Args:
        text, edges: The words. An empty one is left out.
        ids: Gets each word's id.
        room: For how many different words to make room at once. The table grows at need.
    """

    text: Bytes
    edges: Int32s
    slots: WritableU64s
    mask: U64
    filled: Size

    def __init__(self, text: Bytes, edges: Int32s, ids: WritableInt32s, room: Size = 0) -> None:
        self.text, self.edges, self.filled = text, edges, 0
        self.slots = memoryview(array("Q", [0, 0]))
        words: Size = len(edges) // 2
        self.make_room(room)
        scratch: _Scratch = _Scratch(0)
        done: Size = 0
        while done < words:
            self.make_room(self.filled + 1)
            with cython.nogil:
                done = self.add_from(done, scratch, ids)

    def find(self, text: Bytes, edges: Int32s, ids: WritableInt32s) -> None:
        """Put in `ids` the id of each word of a `text`, or ABSENT."""
        scratch: _Scratch = _Scratch(0)
        words: Size = len(edges) // 2
        first: Size = 0
        with cython.nogil:
            while first < words:
                stop: Size = min(first + _WORDS_AT_ONCE, words)
                self.find_some(text, edges, first, stop, scratch, ids)
                first = stop

    def id_of(self, written: object) -> int:
        """The id of one word, given as a string or in UTF-8, or ABSENT."""
        word: bytes = utf8(written)
        size: Size = len(word)
        if size > _SHORT_TEXT_BYTES:
            return self.id_in(self.slot_of(word, 0, size, _key(word, 0, size)))
        scratch: _Scratch = _scratch_with(word)
        return self.id_in(self.slot_of(scratch.text, 0, size, _key(scratch.text, 0, size)))

    @cython.cfunc
    def short_text(self, text: bytes, kinds: Bytes, is_wary: cython.bint) -> ShortText:
        if len(text) > _SHORT_TEXT_BYTES:
            return None  # type: ignore[return-value]
        scratch: _Scratch = _scratch_with(text)
        lines: Size = _cut(
            scratch.text, 0, len(text), kinds, scratch.edges, 0, scratch.line_ends, 0
        )
        words: Size = scratch.line_ends[lines - 1]
        if words > SHORT_TEXT_WORDS:
            return None  # type: ignore[return-value]
        self.find_some(scratch.text, scratch.edges, 0, words, scratch, scratch.ids)
        found: ShortText = ShortText()
        found.size = words
        word: Size
        for word in range(words):
            found.ids[word] = scratch.ids[word]
            if is_wary and _is_doubtful(scratch.text, scratch.edges, word, found.ids[word], kinds):
                return None  # type: ignore[return-value]
        return found

    @cython.cfunc
    @cython.nogil
    def find_some(
        self,
        text: Bytes,
        edges: Int32s,
        first: Size,
        stop: Size,
        scratch: _Scratch,
        ids: WritableInt32s,
    ) -> cython.void:
        self.fetch_slots(text, edges, first, stop, scratch)
        word: Size
        for word in range(first, stop):
            key: U64 = scratch.keys[word - first]
            ids[word] = self.id_in(self.slot_of(text, edges[2 * word], edges[2 * word + 1], key))

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def fetch_slots(
        self, text: Bytes, edges: Int32s, first: Size, stop: Size, scratch: _Scratch
    ) -> cython.void:
        """Work out some words' keys, and prefetch their slots."""
        word: Size
        for word in range(first, stop):
            key: U64 = _key(text, edges[2 * word], edges[2 * word + 1])
            scratch.keys[word - first] = key
            prefetch_to_keep(cython.address(self.slots[self.home_of(key)]))

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def home_of(self, key: U64) -> Size:
        """The first slot in which a word with this key may be."""
        return _scrambled(_scrambled(key)) & self.mask

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def slot_of(self, text: Bytes, start: Size, stop: Size, key: U64) -> Size:
        """The slot that has a word, or else the empty one in which it would go."""
        slot: Size = self.home_of(key)
        while self.slots[slot + 1]:
            length: Size = self.slots[slot + 1] >> 32
            is_like: cython.bint = self.slots[slot] == key and length == stop - start
            if is_like and (length <= 8 or self.spells(self.id_in(slot), text, start, length)):
                break
            slot = (slot + 2) & self.mask
        return slot

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def id_in(self, slot: Size) -> cython.int:
        """The id in a slot, which is stored as one more so that an empty slot gives ABSENT."""
        stored: Size = self.slots[slot + 1] & (_ALL_BITS >> 32)
        return stored - 1

    @cython.cfunc
    @cython.nogil
    def spells(self, id: Size, text: Bytes, start: Size, length: Size) -> cython.bint:
        """Whether the word with that id is the one in the text. Both have over eight bytes."""
        own: Size = self.edges[2 * id]
        at: Size = 0
        while at < length - 8:
            if eight_bytes(self.text, own + at) != eight_bytes(text, start + at):
                return False
            at += 8
        return eight_bytes(self.text, own + length - 8) == eight_bytes(text, start + length - 8)

    @cython.cfunc
    @cython.nogil
    def add_from(self, first: Size, scratch: _Scratch, ids: WritableInt32s) -> Size:
        """Add words until they are done or the table is half full. Say how far that came."""
        words: Size = len(self.edges) >> 1
        word: Size
        while first < words and 4 * self.filled < len(self.slots):
            stop: Size = min(first + _WORDS_AT_ONCE, words)
            self.fetch_slots(self.text, self.edges, first, stop, scratch)
            for word in range(first, stop):
                start: Size = self.edges[2 * word]
                length: Size = self.edges[2 * word + 1] - start
                key: U64 = scratch.keys[word - first]
                slot: Size = self.slot_of(self.text, start, start + length, key)
                if length and not self.slots[slot + 1]:
                    self.slots[slot], self.slots[slot + 1] = key, length << 32 | (word + 1)
                    self.filled += 1
                ids[word] = self.id_in(slot)
            first = stop
        return first

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def make_room(self, words: Size) -> cython.int:
        """Move to a larger table, unless so many words would leave half of this one empty."""
        size: Size = _FEWEST_SLOTS
        while size < 2 * words:
            size *= 2
        if 2 * size <= len(self.slots):
            return 0
        old: WritableU64s = self.slots
        self.slots, self.mask = memoryview(array("Q", [0]) * (2 * size)), 2 * size - 2
        each: Size
        for each in range(0, len(old), 2):
            if old[each + 1]:
                slot: Size = self.home_of(old[each])
                while self.slots[slot + 1]:
                    slot = (slot + 2) & self.mask
                self.slots[slot], self.slots[slot + 1] = old[each], old[each + 1]
        return 0


@cython.final
@cython.cclass
class ShortReader:
    """Reads one short sentence at a time.

    Args:
        table: The words.
        kinds: What each byte is.
        is_wary: Whether to give up on a sentence that has a doubtful word.
    """

    table: WordTable
    kinds: Bytes
    is_wary: cython.bint

    def __init__(self, table: WordTable, kinds: Bytes, is_wary: cython.bint) -> None:
        self.table, self.kinds, self.is_wary = table, kinds, is_wary

    def read(self, text: object) -> ShortText | None:
        """The ids of the words in a string or in UTF-8.

        None if the text is not short, or has a word to be wary of.
        """
        return self.table.short_text(utf8(text), self.kinds, self.is_wary)


@cython.cfunc
@cython.nogil
@cython.inline
def _is_doubtful(text: Bytes, edges: Int32s, word: Size, id: Size, kinds: Bytes) -> cython.bint:
    """Whether a tokenizer might not take the word as it stands.

    An ordinary word of the vocabulary is sure, unless it may be a marker behind a backslash.
    """
    start: Size = edges[2 * word]
    stop: Size = edges[2 * word + 1]
    if id >= _UNKNOWN:
        return text[start] == _BACKSLASH and stop - start > 1
    if id != _ABSENT or stop - start > _LONGEST_WORD:
        return True
    found: cython.int = 0
    at: Size
    for at in range(start, stop):
        found |= kinds[text[at]]
    return (found & _DOUBTFUL) != 0


def doubtful_words(text: Bytes, edges: Int32s, ids: Int32s, kinds: Bytes) -> bytes:
    """The words that a tokenizer might not take as they stand, each with a line end after it."""
    size: Size = 0
    word: Size
    at: Size
    with cython.nogil:
        for word in range(len(ids)):
            if _is_doubtful(text, edges, word, ids[word], kinds):
                size += edges[2 * word + 1] - edges[2 * word] + 1
    if size == 0:
        return b""
    found = bytearray(size)
    characters: WritableBytes = memoryview(found)
    size = 0
    with cython.nogil:
        for word in range(len(ids)):
            if not _is_doubtful(text, edges, word, ids[word], kinds):
                continue
            for at in range(edges[2 * word], edges[2 * word + 1]):
                characters[size] = text[at]
                size += 1
            characters[size] = _NEWLINE
            size += 1
    return bytes(found)


def number_words(text: Bytes, edges: Int32s, ids: WritableInt32s) -> tuple[bytearray, bytes]:
    """Replace the `ids` that a table gave its own words by 0, 1, 2, … in the order of first uses.

    Gives the distinct words end to end, and the 32-bit offsets that part them.
    """
    count: Size = 0
    size: Size = 0
    word: Size
    at: Size
    with cython.nogil:
        for word in range(len(ids)):
            is_first: cython.bint = ids[word] == word
            count += is_first
            size += is_first * (edges[2 * word + 1] - edges[2 * word])
    joined, offsets = bytearray(size), array("i", [0]) * (count + 1)
    characters: WritableBytes = memoryview(joined)
    ends: WritableInt32s = memoryview(offsets)
    count = size = 0
    with cython.nogil:
        for word in range(len(ids)):
            if ids[word] != word:
                ids[word] = ids[ids[word]]
                continue
            for at in range(edges[2 * word], edges[2 * word + 1]):
                characters[size] = text[at]
                size += 1
            ids[word] = count
            count += 1
            ends[count] = size
    return joined, offsets.tobytes()
