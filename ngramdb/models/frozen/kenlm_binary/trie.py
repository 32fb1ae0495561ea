"""KenLM's trie layout: sorted word hashes, any bins, the unigrams, and packed rows an order."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ngramdb.kernels.run import Level
from ngramdb.kernels.trie_level import Rows, TrieLevel
from ngramdb.models.frozen.kenlm_binary.header import Cursor, Header
from ngramdb.models.frozen.kenlm_binary.layout import BinaryLayout
from ngramdb.models.frozen.mapping import Bytes
from ngramdb.runtime.arrays import Ints

if TYPE_CHECKING:
    from ngramdb.models.frozen.tables import Tables

_UNIGRAM_BYTES = 16
_WHOLE_LOG10_BITS, _WHOLE_WEIGHT_BITS = 31, 32  # A probability's sign is left out.
_MOST_QUANTISED_BITS = 25
_GUIDE_BITS = 15  # A guide to an order's steps has up to 2 ** this entries.
_NO_BINS = np.zeros(0, np.float32)

Bins = NDArray[Any]  # The number that each code stands for.


class Trie(BinaryLayout):
    """`orders` has the rows of each order from the second up."""

    def __init__(self, data: Bytes, header: Header, cursor: Cursor) -> None:
        super().__init__(data, header, cursor)
        counts = header.counts
        self.words = int.from_bytes(cursor.take(8), "little") + 1
        cursor.require(self.words <= counts[0])
        self._hashes = cursor.take(8 * counts[0])
        bins = _read_bins(cursor, header)
        # One more row ends the last word's children, and another is spare.
        self._unigrams = cursor.take((counts[0] + 2) * _UNIGRAM_BYTES)
        self.stored_unigrams = np.frombuffer(self._unigrams, "<f4").reshape(-1, 4)

        most_high_bits = 0
        if header.has_compressed_pointers and len(counts) > 2:
            version, most_high_bits = cursor.peek(2)
            cursor.require_version("pointer compression", version, 0)
        self.orders = [
            _read_rows(cursor, header, n, *bins[n - 2], most_high_bits)
            for n in range(2, len(counts) + 1)
        ]

    @property
    def first_bigrams(self) -> Ints:
        """For each of KenLM's ids, the first row of the bigrams that end in it."""
        return np.frombuffer(self._unigrams, "<i8")[1::2][: self.words]

    def level(self, n: int, higher: Level | None) -> Level:
        return TrieLevel(n, higher, self.orders[n - 2], self._unigrams, self.file_ids.data)

    def plain(self) -> "Tables":
        from ngramdb.models.frozen.kenlm_binary.unpacking import unpacked

        return unpacked(self)

    def hashed_words(self) -> tuple[NDArray[np.uint64], Ints]:
        return np.frombuffer(self._hashes, "<u8", self.words - 1), np.arange(1, self.words)


def _read_bins(cursor: Cursor, header: Header) -> list[tuple[Bins, Bins]]:
    """For each order from the second up, the bins of its probabilities and of its weights."""
    order = len(header.counts)
    if not header.is_quantised:
        return [(_NO_BINS, _NO_BINS)] * (order - 1)
    version, log10_bits, weight_bits = cursor.take(8)[:3]
    cursor.require_version("quantisation", version, 2)
    cursor.require(all(0 < bits <= _MOST_QUANTISED_BITS for bits in (log10_bits, weight_bits)))

    def bins(bits: int) -> Bins:
        return np.frombuffer(cursor.take(4 * 2**bits), "<f4")

    middle = [(bins(log10_bits), bins(weight_bits)) for _ in range(2, order)]
    return [*middle, (bins(log10_bits), _NO_BINS)]


def _read_rows(
    cursor: Cursor, header: Header, n: int, log10_bins: Bins, weight_bins: Bins, most_high_bits: int
) -> Rows:
    """Take order `n`. Up to `most_high_bits` of each pointer are kept apart from its row."""
    size, is_highest = header.counts[n - 1], n == len(header.counts)
    word_bits = header.counts[0].bit_length()
    if header.is_quantised:  # The weight comes first.
        log10_bits = len(log10_bins).bit_length() - 1
        weight_bits = 0 if is_highest else len(weight_bins).bit_length() - 1
        weight_at, log10_at = word_bits, word_bits + weight_bits
    else:
        log10_bits, weight_bits = _WHOLE_LOG10_BITS, 0 if is_highest else _WHOLE_WEIGHT_BITS
        log10_at, weight_at = word_bits, word_bits + log10_bits

    children = 0 if is_highest else header.counts[n]
    child_bits, steps = children.bit_length(), np.zeros(1, np.int64)
    if header.has_compressed_pointers and not is_highest:
        child_bits -= _high_bits(size + 1, children, most_high_bits)
        count = (children >> child_bits) + 1
        # The steps come after eight bytes of their own header, at a multiple of eight.
        first = -cursor.at % 8 + 8
        steps = np.frombuffer(cursor.take(8 * count + 15), "<i8", count, first)
    row_bits = word_bits + log10_bits + weight_bits + child_bits
    data = cursor.take(((size + 1) * row_bits + 7) // 8 + 8)

    shift = max(size.bit_length() - min(len(steps).bit_length(), _GUIDE_BITS), 0)
    guide = steps.searchsorted(np.arange((size >> shift) + 2) << shift, "right") - 1
    return Rows(
        data,
        size,
        word_bits,
        log10_at,
        log10_bits,
        weight_at,
        weight_bits,
        child_bits,
        log10_bins.data,
        weight_bins.data,
        steps.data,
        guide.clip(0).data,
        shift,
    )


def _high_bits(pointers: int, children: int, most: int) -> int:
    """How many bits KenLM takes off each pointer: the fewest with which the file is smallest."""
    whole = children.bit_length()

    def bits_gained(high: int) -> int:
        return 64 * (children >> (whole - high)) - pointers * high

    return min(range(min(whole, most) + 1), key=bits_gained)
