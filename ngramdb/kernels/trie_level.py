"""Look n-grams up in KenLM's trie binaries.

An n-gram's parent is its last n − 1 words. A parent's children are consecutive rows of the next
order, sorted by their first words. So each slot keeps its suffix's children in `run.nodes` and
`run.node_ends`, and an n-gram's handle is its first word.
"""

from __future__ import annotations

import cython
from cython.cimports.ngramdb.kernels.kenlm_numbers import log10_from, weight_from
from cython.cimports.ngramdb.kernels.machine import (
    U64,
    Bytes,
    FloatColumn,
    Int32s,
    Int64s,
    Size,
    WritableDoubles,
    WritableInt64s,
    eight_bytes,
    prefetch,
    single_of,
)
from cython.cimports.ngramdb.kernels.run import SLOTS, Level, Run, SlotInts

# Ids are in the order of their words' hashes, so they are spread evenly, and a few guesses find
# one. After so many a range is halved instead, which ends soon whatever a damaged file holds.
_GUESSES = cython.declare(Size, 8)
_UNIGRAM_BYTES = cython.declare(Size, 16)  # Its two numbers, and then its first child.


@cython.final
@cython.cclass
class Rows:
    """One order's rows, packed bit to bit: a first word, two numbers, and a first child.

    Args:
        data: The rows, one more that ends the last one's children, and eight spare bytes.
        size: How many n-grams there are.
        word_bits: The width of a word.
        log10_at, log10_bits, weight_at, weight_bits: Where in a row each number is, and its width.
        child_bits: The width of a first child's low bits, which end the row.
        log10_bins, weight_bins: What each code stands for. They are empty if numbers are whole.
        steps: For each value of a first child's high bits, the first row that reaches it.
        guide, guide_shift: For each multiple of 2 ** guide_shift, and one more, the last step
            that is not after that row.
    """

    data: Bytes
    size: Size
    row_bits: Size
    word_bits: Size
    log10_at: Size
    log10_bits: Size
    weight_at: Size
    weight_bits: Size
    child_bits: Size
    log10_bins: FloatColumn
    weight_bins: FloatColumn
    steps: Int64s
    guide: Int64s
    guide_shift: Size

    def __init__(
        self,
        data: Bytes,
        size: Size,
        word_bits: Size,
        log10_at: Size,
        log10_bits: Size,
        weight_at: Size,
        weight_bits: Size,
        child_bits: Size,
        log10_bins: FloatColumn,
        weight_bins: FloatColumn,
        steps: Int64s,
        guide: Int64s,
        guide_shift: Size,
    ) -> None:
        self.data, self.size = data, size
        self.word_bits, self.child_bits = word_bits, child_bits
        self.log10_at, self.log10_bits, self.log10_bins = log10_at, log10_bits, log10_bins
        self.weight_at, self.weight_bits, self.weight_bins = weight_at, weight_bits, weight_bins
        self.row_bits = word_bits + log10_bits + weight_bits + child_bits
        self.steps, self.guide, self.guide_shift = steps, guide, guide_shift

    def read_words(self, rows: Int64s, words: WritableInt64s) -> None:
        """Put in `words` the first word of each of the `rows`."""
        each: Size
        with cython.nogil:
            for each in range(len(rows)):
                words[each] = self.word(rows[each])

    def read_numbers(self, first: Size, log10: WritableDoubles, weights: WritableDoubles) -> None:
        """Fill `log10` and `weights` from consecutive rows, beginning with the `first`."""
        each: Size
        with cython.nogil:
            for each in range(len(log10)):
                log10[each], weights[each] = self.log10(first + each), self.weight(first + each)

    def find_parents(self, children: Int64s, parents: WritableInt64s) -> None:
        """Put in `parents` the row that has each of the next order's `children`, which rise."""
        parent: Size = 0
        each: Size
        with cython.nogil:
            for each in range(len(children)):
                # Stride on while the parent is too early, and then come back by halves.
                stride: Size = 1
                while self.is_not_after(parent + stride, children[each]):
                    parent, stride = parent + stride, 2 * stride
                while stride > 1:
                    stride >>= 1
                    if self.is_not_after(parent + stride, children[each]):
                        parent += stride
                parents[each] = parent

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def is_not_after(self, row: Size, child: Size) -> cython.bint:
        return row < self.size and self.first_child(row) <= child

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def field(self, row: Size, at: Size, bits: Size) -> Size:
        """So many `bits` of a row, beginning `at` that one."""
        one: U64 = 1
        at += row * self.row_bits
        return (eight_bytes(self.data, at >> 3) >> (at & 7)) & ((one << bits) - 1)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def fetch(self, row: Size) -> cython.void:
        prefetch(cython.address(self.data[(row * self.row_bits) >> 3]))

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def word(self, row: Size) -> Size:
        return self.field(row, 0, self.word_bits)

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def log10(self, row: Size) -> float:
        code: Size = self.field(row, self.log10_at, self.log10_bits)
        return log10_from(self.log10_bins[code] if len(self.log10_bins) else single_of(code))

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def weight(self, row: Size) -> float:
        if not self.weight_bits:
            return 0.0
        code: Size = self.field(row, self.weight_at, self.weight_bits)
        return weight_from(self.weight_bins[code] if len(self.weight_bins) else single_of(code))

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def first_child(self, row: Size) -> Size:
        step: Size = self.guide[row >> self.guide_shift]
        steps: Size = self.guide[(row >> self.guide_shift) + 1] - step + 1
        while steps > 1:
            half: Size = steps >> 1
            step += half if self.steps[step + half] <= row else 0
            steps -= half
        low_bits: Size = self.field(row, self.row_bits - self.child_bits, self.child_bits)
        return step << self.child_bits | low_bits


@cython.final
@cython.cclass
class TrieLevel(Level):
    """One order of a trie.

    Args:
        n, higher: As for any level.
        rows: Its n-grams.
        unigrams: The file's first order, with one more row that ends the last one's children.
        file_ids: KenLM's id for each of the walk's.
    """

    rows: Rows
    unigrams: Bytes
    file_ids: Int32s

    def __init__(
        self, n: Size, higher: Level | None, rows: Rows, unigrams: Bytes, file_ids: Int32s
    ) -> None:
        super().__init__(n, higher)
        self.rows, self.unigrams, self.file_ids = rows, unigrams, file_ids

    @cython.cfunc
    @cython.nogil
    def find(self, run: Run) -> cython.void:
        """Until the end, `run.keys` and `run.rows` have each slot's first word and its row."""
        each: Size
        slot: Size
        for each in range(run.count):
            slot = run.places[each]
            run.keys[slot] = run.handles[self.n - 1][run.previous[slot]]
        if self.n == 2:
            self.leave_unigrams(run)
        self.search(run)
        for each in range(run.count):
            slot = run.places[each]
            row: Size = run.rows[slot]
            weight: float = 0.0
            if self.higher is not None:
                weight = self.rows.weight(row)
                run.nodes[slot] = self.rows.first_child(row)
                run.node_ends[slot] = self.rows.first_child(row + 1)
            run.record(slot, self.n, run.keys[slot], self.rows.log10(row), weight, True)

    @cython.cfunc
    @cython.nogil
    def leave_unigrams(self, run: Run) -> cython.void:
        """Turn the walk's ids into KenLM's, and find the children of each last word."""
        last_id: U64 = len(self.file_ids) - 1
        each: Size
        slot: Size
        at: Size
        for each in range(run.count):
            slot = run.places[each]
            run.keys[slot] = self.file_ids[min(run.keys[slot], last_id)]
            run.rows[slot] = at = self.file_ids[run.words[slot]] * _UNIGRAM_BYTES + 8
            prefetch(cython.address(self.unigrams[at]))
        for each in range(run.count):
            slot = run.places[each]
            at = run.rows[slot]
            run.nodes[slot] = eight_bytes(self.unigrams, at)
            run.node_ends[slot] = eight_bytes(self.unigrams, at + _UNIGRAM_BYTES)

    @cython.cfunc
    @cython.nogil
    def search(self, run: Run) -> cython.void:
        """Keep the places whose words are among their suffixes' children, and set their rows.

        All the searches take a step together: one pass guesses and prefetches, and the next reads.
        """
        searching: SlotInts
        lowest: SlotInts  # The least and the greatest word that a slot's range can still hold.
        highest: SlotInts
        if not cython.compiled:
            searching, lowest, highest = [0] * SLOTS, [0] * SLOTS, [0] * SLOTS
        size: U64 = self.rows.size
        words: U64 = len(self.file_ids)
        left: Size = 0
        each: Size
        slot: Size
        for each in range(run.count):
            slot = searching[left] = run.places[each]
            lowest[slot], highest[slot] = 0, words - 1
            begin: U64 = run.nodes[slot]
            end: U64 = run.node_ends[slot]
            if begin < end <= size:
                left += (end - begin <= words) & (run.keys[slot] < words)

        found: Size = 0
        guesses: Size = 0
        row: U64
        while left:
            for each in range(left):
                slot = searching[each]
                length: Size = run.node_ends[slot] - run.nodes[slot]
                row = length >> 1
                if guesses < _GUESSES:
                    spread: float = highest[slot] - lowest[slot] + 1
                    wanted: Size = run.keys[slot]
                    row = cython.cast(Size, (wanted - lowest[slot] + 0.5) / spread * length)
                run.rows[slot] = run.nodes[slot] + row
                self.rows.fetch(run.rows[slot])
            guesses += 1

            # There is no branch here for the processor to guess wrong.
            kept: Size = 0
            for each in range(left):
                slot = searching[each]
                row = run.rows[slot]
                word: Size = self.rows.word(row)
                wanted = run.keys[slot]
                is_low: cython.bint = word < wanted
                is_high: cython.bint = word > wanted
                run.nodes[slot] += is_low * (row + 1 - run.nodes[slot])
                run.node_ends[slot] -= is_high * (run.node_ends[slot] - row)
                lowest[slot] += is_low * (word + 1 - lowest[slot])
                highest[slot] -= is_high * (highest[slot] - word + 1)
                run.places[found] = searching[kept] = slot
                found += word == wanted
                kept += (word != wanted) & (run.nodes[slot] < run.node_ends[slot])
            left = kept
        run.count = found
