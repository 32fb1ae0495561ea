"""Look n-grams up in the hash tables of KenLM's probing binaries.

A bucket holds an n-gram's 64-bit hash and then its numbers; an empty one has the hash 0. The hash
begins as the last word's id and takes in the others from right to left. So each slot keeps its
suffix's hash in `run.nodes`, and an n-gram's handle is its first word.
"""

from __future__ import annotations

import cython
from cython.cimports.ngramdb.kernels.kenlm_numbers import log10_from, weight_from
from cython.cimports.ngramdb.kernels.machine import (
    U64,
    Bytes,
    Int32s,
    Size,
    WritableBytes,
    eight_bytes,
    four_bytes,
    prefetch,
    single_of,
    wrapped,
)
from cython.cimports.ngramdb.kernels.run import Level, Run

_SUFFIX_MULTIPLIER = cython.declare(U64, 8978948897894561157)
_WORD_MULTIPLIER = cython.declare(U64, 17894857484156487943)
# Even a table that is 99% full has no run of filled buckets as long as this.
_LONGEST_RUN = cython.declare(Size, 2**20)
_CACHE_LINE = cython.declare(Size, 64)


@cython.final
@cython.cclass
class ProbingLevel(Level):
    """One order's hash table.

    Args:
        n, higher: As for any level.
        table: Its buckets, of which there is at least one.
        bucket_bytes: The size of each. If there is a `higher` level, it has room for a weight.
        file_ids: KenLM's id for each of the walk's.
        is_sound: One byte, which is cleared if a search meets no empty bucket. The file is then
            damaged, and is searched no more.
    """

    table: Bytes
    bucket_bytes: Size
    buckets: U64
    longest_run: Size
    file_ids: Int32s
    is_sound: WritableBytes

    def __init__(
        self,
        n: Size,
        higher: Level | None,
        table: Bytes,
        bucket_bytes: Size,
        file_ids: Int32s,
        is_sound: WritableBytes,
    ) -> None:
        super().__init__(n, higher)
        self.table, self.bucket_bytes = table, bucket_bytes
        self.buckets = len(table) // bucket_bytes
        self.longest_run = min(len(table) // bucket_bytes, _LONGEST_RUN)
        self.file_ids, self.is_sound = file_ids, is_sound

    @cython.cfunc
    @cython.nogil
    def find(self, run: Run) -> cython.void:
        n: Size = self.n
        last_id: U64 = len(self.file_ids) - 1
        last_byte: Size = len(self.table) - 1
        each: Size
        slot: Size
        at: Size
        for each in range(run.count):
            slot = run.places[each]
            word: U64 = run.handles[n - 1][run.previous[slot]]
            suffix: U64 = run.nodes[slot]
            if n == 2:
                word, suffix = self.file_ids[min(word, last_id)], self.file_ids[run.words[slot]]
            key: U64 = wrapped(suffix * _SUFFIX_MULTIPLIER) ^ wrapped((word + 1) * _WORD_MULTIPLIER)
            at = (key % self.buckets) * self.bucket_bytes
            run.nodes[slot], run.keys[each], run.rows[each] = key, word, at
            # A search often runs on into the next buckets.
            prefetch(cython.address(self.table[at]))
            prefetch(cython.address(self.table[min(at + _CACHE_LINE, last_byte)]))

        for each in range(run.count):
            slot = run.places[each]
            at = self.bucket_of(run.nodes[slot], run.rows[each])
            if at >= 0:
                log10: float = log10_from(single_of(four_bytes(self.table, at + 8)))
                weight: float = 0.0
                if self.higher is not None:
                    weight = weight_from(single_of(four_bytes(self.table, at + 12)))
                run.record(slot, n, run.keys[each], log10, weight, True)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def bucket_of(self, key: U64, at: Size) -> Size:
        """Where the bucket with this key begins, searching from the one `at` that byte; or -1."""
        if not self.is_sound[0]:
            return -1
        _: Size
        for _ in range(self.longest_run):
            found: U64 = eight_bytes(self.table, at)
            if found == key:
                return at
            if found == 0:
                return -1
            at += self.bucket_bytes
            if at == len(self.table):
                at = 0
        self.is_sound[0] = 0
        return -1
