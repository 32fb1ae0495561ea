"""A whole frozen model: its vocabulary, its reading settings, and a weighted sum of tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.ingest.counting.windows import Padded
from ngramdb.models.frozen.mapping import Mapping
from ngramdb.models.frozen.tables import Rows, Tables
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Flags, Floats, Ints, are_filled, as_numpy
from ngramdb.runtime.pool import cores
from ngramdb.store.layout import NONE, START, UNKNOWN
from ngramdb.text.settings import Settings

State = tuple[tuple[int, ...], ...]

_TOKENS_AT_ONCE = 150_000  # Their working arrays stay in the cache, and threads seldom meet.
_PASSES_A_DICTIONARY = 10  # So many passes over the vocabulary cost what its dictionary does.


@dataclass(frozen=True)
class FrozenPart:
    tables: Tables
    weight: float = 1.0
    own_ids: Ints | None = None  # Indexed by the model's ids, unless they are the same.
    unknown_words: int = 1  # As for a live part.

    def own(self, ids: Ints) -> Ints:
        return ids if self.own_ids is None else self.own_ids.take(ids)

    def weighed(self, own: Ints, log10: Floats) -> Floats:
        return self.weight * 10**log10 / np.where(own == UNKNOWN, self.unknown_words, 1)


class Frozen(Scorer):
    def __init__(
        self,
        parts: list[FrozenPart],
        words: pa.Array,
        settings: Settings,
        gives_probabilities: bool,
    ) -> None:
        self.parts, self.threads = parts, cores()
        self._words, self._settings, self._gives = words, settings, gives_probabilities
        self._passes = 0
        self.only = parts[0].tables if len(parts) == 1 and parts[0].own_ids is None else None
        self.origin = "the frozen model"  # As messages call it.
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
    def words(self) -> pa.Array:
        return self._words

    @cached_property
    def id_of(self) -> dict[str, int]:
        known = dict(zip(self._words.to_pylist(), range(len(self._words)), strict=True))
        known.pop("", None)
        return known

    def ids(self, words: pa.Array | Sequence[str]) -> tuple[Ints, Flags]:
        is_many = len(words) > len(self._words) // 30
        self._passes += not is_many
        if isinstance(words, pa.Array) and (is_many or self._passes < _PASSES_A_DICTIONARY):
            places = as_numpy(pc.index_in(self._words, words).fill_null(len(words)))
            ids = np.zeros(len(words) + 1, np.int32)
            ids[places] = np.arange(len(places))
            ids = ids[:-1]
        else:
            listed = words.to_pylist() if isinstance(words, pa.Array) else words
            ids = np.fromiter(map(self.id_of.get, listed, repeat(NONE)), np.int32, len(listed))
        is_unknown, ids = ids == NONE, np.where(ids == NONE, UNKNOWN, ids)
        if (
            len(self.parts) == 1 and not self.only
        ):  # It does not know the joint vocabulary's others.
            own = self.parts[0].own(ids)
            lacked = (own == len(self.parts[0].tables.log10[0]) - 1) | (own == UNKNOWN)
            is_unknown |= lacked & (ids != UNKNOWN)
        return ids, is_unknown

    def step(self, state: State, word: int) -> tuple[float, State, int]:
        """The word's log10, the state after it, and the length of its longest n-gram with a row."""
        total, states, length = 0.0, [], 0
        for part, rows in zip(self.parts, state, strict=True):
            own = word if part.own_ids is None else int(part.own_ids[word])
            log10, after, found = part.tables.walk(rows, (own,))
            states.append(part.tables.least(after))
            length = max(length, len(found))
            self.require_intact()
            if self.only:
                return log10, (states[0],), length
            total += part.weight * 10**log10 / (part.unknown_words if own == UNKNOWN else 1)
        return math.log10(total) if total > 0 else -math.inf, tuple(states), length

    def begin(self, with_marker: bool) -> State:
        rows: Rows = (START,) if with_marker and self._settings.marked else ()
        return tuple(part.tables.least(rows[: len(part.tables.indexes)]) for part in self.parts)

    def total(self, state: State, ids: Sequence[int]) -> float:
        if self.only:
            total = self.only.walk(state[0], ids)[0]
            self.require_intact()
            return total
        total = 0.0
        for word in ids:
            log10, state, _ = self.step(state, word)
            total += log10
        return total

    def probability(self, word: int, context: Sequence[int]) -> float:
        return float(self.distribution(context, np.array([word]))[0])

    def distribution(self, context: Sequence[int], words: Ints) -> Floats:
        mixed = np.zeros(len(words))
        for part in self.parts:
            before, own = part.own(np.array(context[::-1], int)).tolist(), part.own(words)
            mixed += part.weighed(own, part.tables.after(before, own))
        self.require_intact()
        return mixed

    def candidates(self, context: Sequence[int], best: int | None) -> Ints:
        ids = np.flatnonzero(are_filled(self._words))
        return ids.compress(ids != START)

    def climb(self, ids: Ints, top: int, lengths: bool = False) -> tuple[Floats, Ints]:
        """As `Tables.climb`."""
        if self.only:
            return self.only.climb(ids, top, lengths=lengths)
        mixed, matched = np.zeros(len(ids)), np.zeros(len(ids), np.int32)
        for part in self.parts:
            log10, found = part.tables.climb(own := part.own(ids), top, lengths=lengths)
            mixed, matched = mixed + part.weighed(own, log10), np.maximum(matched, found)
        with np.errstate(divide="ignore"):
            return np.log10(mixed), matched

    def sentences(
        self, ids: Ints, offsets: Ints, start: bool, end: bool, lengths: bool
    ) -> tuple[Floats, Ints, None]:
        flat = Padded.of(ids, offsets, 2, start=start, end=end).flat
        log10, matched, lead = [np.zeros(0)], [np.zeros(0, np.int32)], self.order - 1
        for first, last in pairwise([*range(0, len(flat), _TOKENS_AT_ONCE), len(flat)]):
            part = flat[max(first - lead, 0) : last]
            found, found_lengths = self.climb(part, self.order, lengths)
            tokens = np.flatnonzero(flat[first:last] > START) + min(first, lead)
            log10.append(found.take(tokens))
            matched.append(found_lengths.take(tokens if lengths else tokens[:0]))
        self.require_intact()
        return np.concatenate(log10), np.concatenate(matched), None
