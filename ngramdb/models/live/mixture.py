"""A recipe as the store now stands, ready to query: a weighted sum of parts, usually of one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from ngramdb.models.frozen.form import Form
from ngramdb.models.frozen.pruning import Pruning
from ngramdb.models.frozen.walking import FrozenPart, walk_stream
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.models.live import followers
from ngramdb.models.live.backoff_form import size_of, workspace_for
from ngramdb.models.live.bulk import climb
from ngramdb.models.live.copies import frozen_copy
from ngramdb.models.live.entropy import by_followers
from ngramdb.models.live.methods.arpa_table import ArpaTable
from ngramdb.models.live.methods.method import Method
from ngramdb.models.live.part import Part
from ngramdb.models.mixing import Mixer, log10_of, weighted_sum
from ngramdb.models.recipe import Recipe
from ngramdb.models.scorer import Context, Sampler
from ngramdb.runtime.arrays import Floats, Ints, as_numpy
from ngramdb.store import catalogue
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, START, UNKNOWN
from ngramdb.store.tables import ARPA_LINES, COUNTS, DROPPED, WORDS
from ngramdb.store.vocabulary import joint_vocabulary, look_up, spellings, words_for
from ngramdb.text.settings import Settings
from ngramdb.text.windows import Padded, Windows

T = TypeVar("T")

_FEW_WINDOWS = 60
_CONTEXTS_AT_ONCE = 200_000


@dataclass
class Mixture(Mixer[Part]):
    """Ids are those of `vocabulary`: the corpus's own, or the joint vocabulary's."""

    session: Session
    parts: Sequence[Part]
    vocabulary: str  # A relation of `id` and `word`.

    @property
    def settings(self) -> Settings:
        return self.parts[0].entry.settings

    @property
    def order(self) -> int:
        return max(part.order for part in self.parts)

    @property
    def gives_probabilities(self) -> bool:
        return all(part.method.gives_probabilities for part in self.parts)

    @property
    def words(self) -> pa.Array:
        return spellings(self.session, self.vocabulary)

    @property
    def predictable(self) -> Ints:
        """The ids of all that can be predicted, in order."""
        query = f"SELECT id FROM {self.vocabulary} WHERE id <> {START} ORDER BY id"
        return as_numpy(self.session.kept("predictable", query).rows["id"])

    def words_for(self, ids: Ints) -> pa.Array:
        return words_for(self.session, self.vocabulary, ids)

    @property
    def sums_to_one(self) -> bool:
        return self.gives_probabilities and self.parts[0].method.sums_to_one

    def with_parts(self, parts: Sequence[Part]) -> Self:
        return replace(self, parts=parts)

    def within(self, own_ids: Ints) -> Self:
        """One corpus's model as a member of a blend, whose words have `own_ids` here, or ABSENT."""
        [part] = self.parts
        if part.entry.kind == ARPA:
            own_ids = np.where(own_ids == ABSENT, UNKNOWN, own_ids)
        return self.with_parts([part.with_ids(own_ids)])

    def look_up(self, words: pa.Array | Sequence[str]) -> Ints:
        return look_up(self.session, self.vocabulary, words)

    def score(self, windows: Windows) -> tuple[Floats, Ints]:
        """The probability of each window's token, and the length of the longest n-gram found."""
        probabilities, matched = [], []
        for part in self.parts:
            own = replace(windows, flat=part.own(windows.flat))
            if copy := frozen_copy(self.session, part, len(own), len(own) <= _FEW_WINDOWS):
                first, last = own.starts[0], own.starts[-1] + own.width
                # The copy's last id is that of a word which the part lacks.
                ids = own.flat[first:last] % copy.size
                found = walk_stream(copy, ids, own.width, lengths=True)
                log10, lengths = (each.take(own.starts - first + own.width - 1) for each in found)
                probability = 10.0**log10
            elif len(own) <= _FEW_WINDOWS:
                rows = np.column_stack(list(own.columns().values()))
                probability, lengths = followers.score_few(self.session, part, rows)
            else:
                probability, lengths = climb(self.session, part, own)
            probabilities.append(part.shared(own.column(0), probability))
            matched.append(lengths)
        return weighted_sum(self.parts, probabilities), np.maximum.reduce(matched)

    def probability(self, word: int, context: Sequence[int]) -> float:
        return float(self.score(Windows.of_rows(np.array([[word, *context]], np.int32)))[0][0])

    def steps(self, contexts: Ints, words: Ints) -> Floats:
        rows = np.column_stack([words, contexts]).astype(np.int32)
        return log10_of(self.score(Windows.of_rows(rows))[0])

    def kept(self, name: str, make: Callable[[], T]) -> T:
        return self.session.cached((name, self.vocabulary), make)

    def windows(self, ids: Ints, offsets: Ints, start: bool, end: bool) -> Iterator[Windows]:
        """Each token with the tokens before it, a bounded number at a time."""
        laid = Padded.of(ids, offsets, self.order, start=start, end=end)
        return map(laid.windows, laid.places(with_start=False))

    def sentences(
        self, ids: Ints, offsets: Ints, start: bool, end: bool, lengths: bool
    ) -> tuple[Floats, Ints, Floats]:
        found = [*map(self.score, self.windows(ids, offsets, start, end))]
        probability = np.concatenate([np.zeros(0), *(each for each, _ in found)])
        matched = np.concatenate([np.zeros(0, np.int32), *(each for _, each in found)])
        return log10_of(probability), matched, probability

    def grid(self, contexts: Ints, words: Ints) -> Floats:
        """Each word's probability (columns) after each context (rows, nearest word first)."""
        grid = [np.tile(words, len(contexts)), np.repeat(contexts, len(words), axis=0)]
        windows = Windows.of_rows(np.column_stack(grid))
        return self.score(windows)[0].reshape(len(contexts), len(words))

    def distribution(self, context: Sequence[int], words: Ints) -> Floats:
        def of(part: Part) -> Floats:
            before, own = part.own(np.array(context, int)).tolist(), part.own(words)
            return part.shared(own, followers.distribution(self.session, part, tuple(before), own))

        return weighted_sum(self.parts, map(of, self.parts))

    def prepare(self, contexts: list[Context]) -> None:
        for part in self.parts:
            own = part.own(np.array(contexts, np.int32))[:, : part.order - 1]
            followers.blocks(self.session, part, map(tuple, own.tolist()))

    def quick_sampler(self, exact: Sampler, random: "np.random.Generator") -> Sampler:
        from ngramdb.models.live.level_sampler import LevelSampler

        return LevelSampler(self, exact, random)

    def masses_and_entropies(self, contexts: Ints) -> Iterator[Floats]:
        if len(self.parts) > 1 or self.parts[0].entry.kind == ARPA:
            yield from super().masses_and_entropies(contexts)
            return
        for first in range(0, len(contexts), _CONTEXTS_AT_ONCE):
            some = contexts[first : first + _CONTEXTS_AT_ONCE]
            yield by_followers(self.session, self.parts[0], some)

    def candidates(self, context: Sequence[int], best: int | None) -> Ints:
        part = self.parts[0]
        if not best or part.own_ids is not None or not part.method.ranks_by_unigram_counts:
            return self.predictable
        # A word that was never seen here cannot overtake one with a likelier unigram.
        if not len(unigrams := part.likeliest_words(self.session, best)):
            return self.predictable
        seen = followers.blocks(self.session, part, [tuple(context[:1])]).values()
        words = np.union1d(unigrams, next((block.words for block in seen if block), unigrams))
        return words.compress(words != START)

    def fingerprint(self) -> str:
        """It is made of the counts, since the store's revision changes with other corpora too."""
        facts: list[object] = []
        for part in self.parts:
            entry = part.entry
            tables = [DROPPED, *(COUNTS[n] for n in range(1, entry.order + 1))]
            if entry.kind == ARPA:
                tables = [ARPA_LINES]
            facts += [part.method, part.weight, part.order, part.levels[0].size]
            facts += [entry.settings, entry.settings.definition]
            facts += [
                self.session.value(f"SELECT sum(hash(*COLUMNS(*))) FROM {table.of(entry)}")
                for table in (WORDS, *tables)
            ]
        return repr(facts)

    def ngrams_to_freeze(self) -> int:
        return sum(size_of(self.session, part) for part in self.parts)

    def workspace(self, others: int = 0) -> Workspace:
        return workspace_for(self.session, self.rows_to_hold(others))

    def frozen_parts(self, space: Workspace, kind: DTypeLike) -> list[FrozenPart]:
        from ngramdb.models.live import freezing

        return freezing.frozen_parts(self, space, kind)

    def one_form(self, space: Workspace, pruning: Pruning) -> tuple[Form, pa.Array]:
        from ngramdb.models.live import freezing

        return freezing.one_form(self, space, pruning)


def resolve(session: Session, recipe: Recipe, highest: int | None = None) -> Mixture:
    """`highest` lowers the order of a model of counts."""
    built = session.cached((recipe, highest), lambda: _build(session, recipe, highest))
    return Mixture(session, *built)


def check(session: Session, recipe: Recipe) -> list[tuple[Entry, Method, int]]:
    """Each live part's corpus, method and order, if they make a model."""
    parts = []
    for name, method in recipe.live_parts:
        entry = catalogue.get(session, name)
        method = ArpaTable() if entry.kind == ARPA else method
        order = recipe.order or (1 if method.unigram_only else entry.order)
        method.check_order(order)
        entry.require_order("`order`", order)
        parts.append((entry, method, int(order)))
        parts[0][0].require_like(entry, "mixed or compared")
    return parts


def _build(session: Session, recipe: Recipe, highest: int | None) -> tuple[tuple[Part, ...], str]:
    checked = check(session, recipe)
    entries = [entry for entry, _, _ in checked]
    joint = joint_vocabulary(session, entries) if len(entries) > 1 else None
    size = joint.rows.num_rows - entries[0].settings.marked if joint else entries[0].vocabulary_size

    parts = []
    for index, (entry, method, order) in enumerate(checked):
        order = min(order, highest) if highest and entry.kind != ARPA else order
        part = Part.build(session, entry, method, order, recipe.vocabulary_size or size)
        if joint:
            ids, column = as_numpy(joint.rows["id"]), f"id_{index}"
            own = np.arange(ids.max() + 1, dtype=np.int32)
            own[ids] = as_numpy(joint.rows[column])
            unknown = size - entry.vocabulary_size + 1 if entry.kind == ARPA else 1
            part = replace(part, column=column, own_ids=own, unknown_words=unknown)
        parts.append(replace(part, weight=recipe.weights[index]))
    return tuple(parts), joint or WORDS.of(entries[0])
