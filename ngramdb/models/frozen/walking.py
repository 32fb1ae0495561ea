"""Set the kernel's walk up for a model's parts, and give it arrays."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ngramdb.kernels import note_if_slow
from ngramdb.kernels.run import Level
from ngramdb.kernels.walk import Guard, Part, State, Walker
from ngramdb.models.frozen.layout import Layout
from ngramdb.models.mixing import Share
from ngramdb.runtime.arrays import Floats, Ints
from ngramdb.runtime.calls import check
from ngramdb.text.ids import ABSENT


@dataclass(frozen=True)
class FrozenPart(Share):
    """One back-off model's numbers, with its place in a mixture."""

    tables: Layout
    absent_row: int = ABSENT  # The unigram that stands for a word that it never saw, if one does.

    @classmethod
    def alone(cls, tables: Layout, words: int) -> Self:
        """The only part of a model of so many `words`. A unigram beyond them is the absent one."""
        rows = len(tables.unigrams.log10)
        return cls(tables, rows - 1 if rows > words else ABSENT)

    @property
    def absent(self) -> int:
        return self.absent_row


def walker_of(
    parts: Sequence[FrozenPart],
    ids: int,
    is_marked: bool,
    guards: Sequence[tuple[memoryview, str]] = (),
) -> Walker:
    """The walk through the mixture of the `parts`, for a model that has so many `ids`.

    Each of the `guards` is a byte, and the message of the error to raise once that is zero.
    """
    first = None
    for part in reversed(parts):
        first = _kernel_part(part, first)
    assert first is not None
    guard = None
    for flag, message in reversed(guards):
        guard = Guard(flag, message, guard)
    # The same model has the same mark in every process, so a state can be sent to a worker.
    sample = [(each.tables.rows, each.tables.unigrams.log10[:1000].tobytes()) for each in parts]
    return Walker(first, ids, is_marked, guard, 1 + zlib.crc32(repr(sample).encode()))


def _kernel_part(part: FrozenPart, following: Part | None) -> Part:
    tables = part.tables
    bigrams: Level | None = None
    for n in range(tables.order, 1, -1):
        bigrams = tables.level(n, bigrams)
    log10, backoff, listed = tables.unigrams
    unigrams = np.zeros(2 * len(log10))
    unigrams[0::2] = log10
    if backoff is not None:
        unigrams[1::2] = backoff
    return Part(
        unigrams.data,
        b"" if listed is None else listed.view("u1").data,
        bigrams,
        tables.unseen,
        tables.reads_lower_levels,
        np.ascontiguousarray(() if part.own_ids is None else part.own_ids, np.int32).data,
        part.weight,
        part.unknown_words,
        -math.inf if part.absent_row == ABSENT else float(log10[part.absent_row]),
        following,
    )


def walk_sentences(
    walker: Walker, ids: Ints, offsets: Ints, start: bool, end: bool, top: int, lengths: bool
) -> tuple[Floats, Ints]:
    """Each token's log10 at order `top` and, if `lengths` are wanted, its longest listed n-gram.

    Sentence i is `ids[offsets[i] : offsets[i + 1]]`. `start` and `end` add the markers.
    """
    size = int(offsets[-1] - offsets[0]) + (len(offsets) - 1 if end else 0)
    note_if_slow(size)
    log10, matched = np.empty(size), np.empty(size if lengths else 0, np.int32)
    ids, offsets = np.ascontiguousarray(ids, np.int32), np.ascontiguousarray(offsets, np.int64)
    walker.sentences(ids.data, offsets.data, start, end, top, log10.data, matched.data, check)
    return log10, matched


def walk_stream(walker: Walker, ids: Ints, top: int, lengths: bool = False) -> tuple[Floats, Ints]:
    """The same for `ids` that hold their own markers, and in which NONE parts the sentences."""
    return walk_sentences(walker, ids, np.array([0, len(ids)]), False, False, top, lengths)


def walk_words(
    walker: Walker, state: State, words: Ints, lengths: bool = False
) -> tuple[Floats, Ints]:
    """Each word's log10 in the one `state` and, if `lengths` are wanted, its longest n-gram."""
    log10, matched = np.empty(len(words)), np.empty(len(words) if lengths else 0, np.int32)
    walker.distribution(state, np.ascontiguousarray(words, np.int32).data, log10.data, matched.data)
    return log10, matched
