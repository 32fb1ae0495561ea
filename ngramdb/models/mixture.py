"""A model that is ready to query: a weighted sum of parts, which is usually of one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.arrays import Ints, as_numpy
from ngramdb.counting.windows import Windows
from ngramdb.models.bulk import score_windows
from ngramdb.models.methods.arpa_table import ArpaTable
from ngramdb.models.methods.method import Method
from ngramdb.models.part import Part
from ngramdb.models.recipe import ModelSpec
from ngramdb.models.recursion import OneContext
from ngramdb.store import catalogue
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.layout import ABSENT, START, UNKNOWN
from ngramdb.store.sql import number
from ngramdb.store.store import Store
from ngramdb.store.vocabulary import joint_vocabulary, look_up_few, spellings, words_of
from ngramdb.tokenizers.queries import Query, query_tokens
from ngramdb.tokenizers.settings import Settings


@dataclass(frozen=True)
class Member:
    """A part's place in a model."""

    part: Part
    weight: float
    column: str = "id"  # The column of the model's vocabulary that has the part's own ids.
    own_ids: Ints | None = None  # The same, indexed by the model's ids, unless they are the same.

    def own(self, ids: Ints) -> Ints:
        return ids if self.own_ids is None else self.own_ids[ids]


@dataclass(frozen=True)
class LanguageModel:
    """Ids are those of `vocabulary`: the corpus's own, or the joint vocabulary's."""

    store: Store
    members: tuple[Member, ...]
    vocabulary: str  # A query for `id` and `word`.

    @property
    def settings(self) -> Settings:
        return self.members[0].part.entry.settings

    @property
    def order(self) -> int:
        return max(member.part.order for member in self.members)

    @property
    def words(self) -> pa.Array:
        """The words, indexed by id."""
        key = ("spellings", self.vocabulary)
        return self.store.cached(key, lambda: spellings(self.store, self.vocabulary))

    @property
    def predictable(self) -> Ints:
        """The ids of all that can be predicted, in the order of their text."""
        query = f"SELECT id FROM ({self.vocabulary}) WHERE id <> {START} ORDER BY word"
        return self.store.cached(query, lambda: as_numpy(self.store.table(query)["id"]))

    def only(self, index: int) -> "LanguageModel":
        """One part by itself, still over the joint vocabulary."""
        return replace(self, members=(replace(self.members[index], weight=1.0),))

    def tokens(self, query: Query) -> list[str]:
        tokens = query_tokens(query, self.settings)
        streams_start = not self.settings.marked and tokens[:1] == [self.settings.start_token]
        return tokens[streams_start:]

    def ids(self, words: Sequence[str]) -> Ints:
        """The words' ids, with <unk> for those outside the vocabulary."""
        ids = look_up_few(self.store, self.vocabulary, words)
        ids[ids == ABSENT] = UNKNOWN
        return ids

    def scored(self, windows: Windows, **extra: NDArray[np.generic]) -> tuple[str, pa.Table]:
        """A query over the table `events`, and that table.

        The query gives each window in turn its `extra` columns, its `probability` and `matched`,
        and each part's own probability as `part_0`, `part_1`, …
        """
        results = [
            score_windows(self.store, each.part, replace(windows, flat=each.own(windows.flat)))
            for each in self.members
        ]
        parts = {f"part_{index}": found for index, (found, _) in enumerate(results)}
        matched = np.maximum.reduce([lengths for _, lengths in results]).astype(np.int32)
        events = pa.table({**extra, **parts, "matched": matched})
        return f"SELECT *, {self.mixed(parts)} AS probability FROM events", events

    def probabilities(self, windows: Windows) -> NDArray[np.float64]:
        query, events = self.scored(windows)
        return as_numpy(self.store.table(f"SELECT probability FROM ({query})", events=events)[0])

    def grid(self, contexts: Ints, words: Ints) -> NDArray[np.float64]:
        """Each word's probability (columns) after each context (rows, nearest word first)."""
        grid = [np.tile(words, len(contexts)), np.repeat(contexts, len(words), axis=0)]
        windows = Windows.of_rows(np.column_stack(grid))
        return self.probabilities(windows).reshape(len(contexts), len(words))

    def distribution(self, context: Sequence[int], best: int | None = None) -> str:
        """A query for `id`, `word` and `probability`: of every word, or at least of the `best`."""
        best = best if self.members[0].own_ids is None else None
        selects = []
        for member in self.members:
            scope = OneContext(member.own(np.array(context, int)).tolist())
            selects.append(member.part.distribution(self.store, scope, best))
        if self.members[0].own_ids is None:
            return (
                f"SELECT w0 AS id, word, probability FROM (\n{selects[0]}\n) WHERE w0 <> {ABSENT}"
            )
        joins = "".join(
            f"\nJOIN (\n{select}\n) m{index} ON m{index}.w0 = joint.{member.column}"
            for index, (member, select) in enumerate(zip(self.members, selects, strict=True))
        )
        mixed = self.mixed(f"m{index}.probability" for index in range(len(selects)))
        return f"""SELECT joint.id, joint.word, {mixed} AS probability
            FROM ({self.vocabulary}) joint{joins}"""

    def mixed(self, probabilities: Iterable[str]) -> str:
        """The weighted sum of the parts' probabilities."""
        pairs = zip(self.members, probabilities, strict=True)
        return " + ".join(f"{number(member.weight)} * {each}" for member, each in pairs)


def resolve(store: Store, spec: ModelSpec, highest: int | None = None) -> LanguageModel:
    """The model as the store now stands. `highest` lowers the order of a model of counts."""
    built = store.cached((spec, highest), lambda: _build(store, spec, highest))
    return LanguageModel(store, *built)


def check(store: Store, spec: ModelSpec) -> list[tuple[Entry, Method, int]]:
    """Each part's corpus, method and order, if they make a model."""
    parts = []
    for component in spec.components:
        entry = catalogue.get(store, component.corpus)
        method = ArpaTable() if entry.kind == ARPA else component.method
        order = spec.order or (1 if method.unigram_only else entry.order)
        method.check_order(order)
        entry.require_order("--order", order)
        parts.append((entry, method, order))
        parts[0][0].require_like(entry, "mixed or compared")
    return parts


def _build(store: Store, spec: ModelSpec, highest: int | None) -> tuple[tuple[Member, ...], str]:
    parts = check(store, spec)
    entries = [entry for entry, _, _ in parts]
    vocabulary, size = words_of(entries[0]), entries[0].vocabulary_size
    if len(entries) > 1:
        vocabulary = joint_vocabulary(store, entries)
        size = store.value(f"SELECT count(*) FROM ({vocabulary}) WHERE id <> {START}")

    members = []
    for index, (entry, method, order) in enumerate(parts):
        weight = spec.components[index].weight
        if highest and entry.kind != ARPA:
            order = min(order, highest)
        part = Part.build(store, entry, method, order, spec.vocabulary_size or size)
        if len(entries) == 1:
            members.append(Member(part, weight))
            continue
        if entry.kind == ARPA:
            part = replace(part, unknown_words=size - entry.vocabulary_size + 1)
        pairs = store.table(f"SELECT id, id_{index} AS own FROM ({vocabulary})")
        own = np.arange(as_numpy(pairs["id"]).max() + 1, dtype=np.int32)
        own[as_numpy(pairs["id"])] = as_numpy(pairs["own"])
        members.append(Member(part, weight, f"id_{index}", own))
    return tuple(members), vocabulary
