"""A whole frozen model: its vocabulary, its reading settings, and a weighted sum of tables."""

import copy
import math
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from ngramdb.errors import InputError, OptionError
from ngramdb.models.frozen import thawing
from ngramdb.models.frozen.form import Form
from ngramdb.models.frozen.mapping import Bytes, Mapping, release_pages
from ngramdb.models.frozen.pruning import Pruning, prune_by_entropy
from ngramdb.models.frozen.tables import Rows, Tables
from ngramdb.models.frozen.workspace import BYTES_A_ROW, Workspace
from ngramdb.models.mixing import Mixer, Share, log10_of, weighted_sum
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.runtime.arrays import Floats, Ints, are_filled
from ngramdb.runtime.pool import cores
from ngramdb.text.ids import ABSENT, START, UNKNOWN
from ngramdb.text.settings import Settings
from ngramdb.text.windows import Padded

State = tuple[tuple[int, ...], ...]

TOKENS_AT_ONCE = 150_000  # Their working arrays stay in the cache, and threads seldom meet.
_WORKING_BYTES = 2**30  # Exporting a model that needs more works in scratch files.


@dataclass(frozen=True)
class FrozenPart(Share):
    """One back-off model's tables, with its place in a mixture."""

    tables: Tables

    @property
    def absent(self) -> int:
        return len(self.tables.log10[0]) - 1


class Frozen(Mixer[FrozenPart]):
    """A model that is looked up in arrays, which may lie in a mapped file."""

    def __init__(
        self,
        parts: Sequence[FrozenPart],
        words: pa.Array,
        settings: Settings,
        gives_probabilities: bool,
        sums_to_one: bool = True,
    ) -> None:
        self.parts, self.threads = parts, cores()
        self.vocabulary = Vocabulary(words)
        self._settings, self._gives = settings, gives_probabilities
        self._sums_to_one = gives_probabilities and sums_to_one
        self._single = _single_tables(parts)
        self.data: Bytes = b""  # Its file's bytes.
        self.origin = "the frozen model"  # As messages call it.
        self.path: Path | None = None  # Its file, which no call on it may write over.
        self.mapping: Mapping | None = None  # The file that the arrays lie in.

    def require_intact(self) -> None:
        """Call this after reading the arrays, since their file can be lost at any moment."""
        if self.mapping is not None and self.mapping.is_lost:
            raise InputError(
                f"{self.origin} was overwritten while in use, and no copy of it could be kept. "
                "Load it again."
            )

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def order(self) -> int:
        return max(len(part.tables.log10) for part in self.parts)

    @property
    def gives_probabilities(self) -> bool:
        return self._gives

    @property
    def sums_to_one(self) -> bool:
        return self._sums_to_one

    @property
    def words(self) -> pa.Array:
        return self.vocabulary.words

    def look_up(self, words: pa.Array | Sequence[str]) -> Ints:
        return self.vocabulary.look_up(words)

    def with_parts(self, parts: Sequence[FrozenPart]) -> Self:
        other = copy.copy(self)
        other.parts, other._single = parts, _single_tables(parts)
        return other

    def within(self, vocabulary: Vocabulary, own_ids: Ints) -> Self:
        """The model over a larger vocabulary, whose words have `own_ids` here, or ABSENT."""
        own_ids = np.where(own_ids == ABSENT, UNKNOWN, own_ids)
        other = self.with_parts([part.with_ids(part.own(own_ids)) for part in self.parts])
        other.vocabulary = vocabulary
        return other

    def step(self, state: State, word: int) -> tuple[float, State, int]:
        """The word's log10, the state after it, and the length of its longest n-gram with a row."""
        probabilities, states, length = [], [], 0
        for part, rows in zip(self.parts, state, strict=True):
            own = word if part.own_ids is None else int(part.own_ids[word])
            log10, after, found = part.tables.walk(rows, (own,))
            states.append(part.tables.least(after))
            length = max(length, len(found))
            self.require_intact()
            if self._single:
                return log10, (states[0],), length
            probabilities.append(10**log10 / (part.unknown_words if own == UNKNOWN else 1))
        total = weighted_sum(self.parts, probabilities)
        return math.log10(total) if total > 0 else -math.inf, tuple(states), length

    def begin(self, with_marker: bool) -> State:
        """The state before a sentence's first word, after the start marker or after nothing."""
        rows: Rows = (START,) if with_marker and self._settings.marked else ()
        return tuple(part.tables.least(rows[: len(part.tables.indexes)]) for part in self.parts)

    def total(self, state: State, ids: Sequence[int]) -> float:
        """The summed log10 of the `ids`, which follow the `state`."""
        if self._single:
            total = self._single.walk(state[0], ids)[0]
            self.require_intact()
            return total
        total = 0.0
        for word in ids:
            log10, state, _ = self.step(state, word)
            total += log10
        return total

    def part_distribution(self, part: FrozenPart, context: list[int], words: Ints) -> Floats:
        log10 = part.tables.after(context[::-1], words)
        self.require_intact()
        return 10**log10

    def candidates(self, context: Sequence[int], best: int | None) -> Ints:
        return self.vocabulary.predictable

    def climb(self, ids: Ints, top: int, lengths: bool = False) -> tuple[Floats, Ints]:
        """As `Tables.climb`."""
        if self._single:
            return self._single.climb(ids, top, lengths=lengths)
        probabilities, matched = [], np.zeros(len(ids), np.int32)
        for part in self.parts:
            log10, found = part.tables.climb(own := part.own(ids), top, lengths=lengths)
            probabilities.append(part.shared(own, 10**log10))
            matched = np.maximum(matched, found)
        return log10_of(weighted_sum(self.parts, probabilities)), matched

    def sentences(
        self, ids: Ints, offsets: Ints, start: bool, end: bool, lengths: bool
    ) -> tuple[Floats, Ints, None]:
        flat = Padded.of(ids, offsets, 2, start=start, end=end).flat
        log10, matched, lead = [np.zeros(0)], [np.zeros(0, np.int32)], self.order - 1
        for first, last in pairwise([*range(0, len(flat), TOKENS_AT_ONCE), len(flat)]):
            part = flat[max(first - lead, 0) : last]
            found, found_lengths = self.climb(part, self.order, lengths)
            tokens = np.flatnonzero(flat[first:last] > START) + min(first, lead)
            log10.append(found.take(tokens))
            matched.append(found_lengths.take(tokens if lengths else tokens[:0]))
        self.require_intact()
        return np.concatenate(log10), np.concatenate(matched), None

    def fingerprint(self) -> str:
        return f"{len(self.data)} {zlib.crc32(self.data)}"

    def release(self) -> None:
        release_pages(self.data)
        self.require_intact()

    def workspace(self) -> Workspace:
        rows = sum(len(log10) for part in self.parts for log10 in part.tables.log10)
        folder = Path(tempfile.gettempdir()) if rows * BYTES_A_ROW > _WORKING_BYTES else None
        return Workspace(folder, _WORKING_BYTES, self.threads)

    def frozen_parts(self, space: Workspace, kind: DTypeLike) -> list[FrozenPart]:
        return list(self.parts)

    def one_form(self, space: Workspace, pruning: Pruning) -> tuple[Form, pa.Array]:
        if any(pruning.prune or ()):
            raise OptionError(
                f"{self.origin} is frozen, so it has no counts for `prune`. Use `max_ngrams` or "
                "`prune_entropy`."
            )
        backs_off = all(
            part.tables.unseen is None and part.tables.reads_lower_levels for part in self.parts
        )
        if not (backs_off and self.gives_probabilities):
            raise OptionError("this model's smoothing has no ARPA form, and cannot be pruned.")
        words = int(are_filled(self.words).sum())
        pruning.check_room(words)
        form = thawing.thawed(self._single, space) if self._single else thawing.merged(self, space)
        if pruning.by_entropy:
            prune_by_entropy(form, pruning, words)
        form.list_contexts()
        return form, self.words


def _single_tables(parts: Sequence[FrozenPart]) -> Tables | None:
    """The tables of a model that is no mixture. Their logarithms serve as they are."""
    return parts[0].tables if len(parts) == 1 and parts[0].own_ids is None else None
