"""KenLM's probing layout: a hash table of the words, an array of unigrams, and a table an order."""

import struct
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from ngramdb.errors import InputError
from ngramdb.kernels.probing_level import ProbingLevel
from ngramdb.kernels.run import Level
from ngramdb.models.frozen.kenlm_binary.header import Cursor, Header, damaged
from ngramdb.models.frozen.kenlm_binary.layout import BinaryLayout
from ngramdb.models.frozen.mapping import Bytes
from ngramdb.runtime.arrays import Ints

_WORD_BUCKET = np.dtype([("hash", "<u8"), ("id", "<u4")])
_HASH_BYTES, _NUMBER_BYTES = 8, 4


class Probing(BinaryLayout):
    """It keeps only each n-gram's hash, so its n-grams can be looked up but not listed."""

    def __init__(self, data: Bytes, header: Header, cursor: Cursor) -> None:
        super().__init__(data, header, cursor)
        counts = header.counts
        version, self.words = struct.unpack("<II", cursor.take(8))
        cursor.require_version("probing vocabulary", version, 0)
        # There is one more unigram than the count, in case the ARPA file had no <unk>.
        cursor.require(1 <= self.words <= counts[0] + 1)
        self._word_table = cursor.take(self._buckets(counts[0]) * _WORD_BUCKET.itemsize)

        # A rest cost follows the probability and the weight. Only a translation decoder needs it.
        numbers = 3 if header.has_rest_costs else 2
        unigrams = cursor.take((counts[0] + 1) * numbers * _NUMBER_BYTES)
        self.stored_unigrams = np.frombuffer(unigrams, "<f4").reshape(-1, numbers)
        self._tables: list[tuple[memoryview, int]] = []
        for n, count in enumerate(counts[1:], 2):
            bucket_bytes = _HASH_BYTES + _NUMBER_BYTES * (numbers if n < len(counts) else 1)
            self._tables.append((cursor.take(self._buckets(count) * bucket_bytes), bucket_bytes))

    def level(self, n: int, higher: Level | None) -> Level:
        table, bucket_bytes = self._tables[n - 2]
        is_sound = memoryview(self.is_sound)
        return ProbingLevel(n, higher, table, bucket_bytes, self.file_ids.data, is_sound)

    def plain(self) -> NoReturn:
        raise InputError(
            f"{self.origin} is one of KenLM's probing binaries, which keep only a hash of each "
            "n-gram. It can be scored and asked, but not exported, imported or pruned.\n"
            "For those, give its ARPA file, or a trie that `build_binary trie` made from that."
        )

    def hashed_words(self) -> tuple[NDArray[np.uint64], Ints]:
        buckets = np.frombuffer(self._word_table, _WORD_BUCKET)
        filled = buckets[buckets["hash"] != 0]
        if (filled["id"] >= self.words).any():
            raise damaged(self.origin)
        return filled["hash"], filled["id"].astype(np.int32)

    def _buckets(self, entries: int) -> int:
        """KenLM works this out in single precision."""
        return max(entries + 1, int(np.float32(self.header.multiplier) * np.float32(entries)))
