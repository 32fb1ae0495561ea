"""A whole frozen model: its vocabulary, its reading settings, and a weighted sum of tables."""

import copy
import tempfile
import zlib
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from ngramdb.errors import InputError, OptionError
from ngramdb.kernels.walk import State, Walker
from ngramdb.models.direct_reading import DirectReader
from ngramdb.models.frozen.mapping import Bytes, Mapping, release_pages
from ngramdb.models.frozen.piece_check import PieceCheck
from ngramdb.models.frozen.walking import (
    FrozenPart,
    walk_sentences,
    walk_stream,
    walk_words,
    walker_of,
)
from ngramdb.models.frozen.workspace import BYTES_A_ROW, Workspace
from ngramdb.models.mixing import Mixer
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.runtime.arrays import Floats, Ints, are_filled
from ngramdb.runtime.pool import cores
from ngramdb.text.ids import ABSENT, START, UNKNOWN
from ngramdb.text.settings import Settings

if TYPE_CHECKING:
    from ngramdb.models.frozen.followers import Followers
    from ngramdb.models.frozen.form import Form
    from ngramdb.models.frozen.pruning import Pruning
    from ngramdb.models.frozen.shortlist import Shortlists

T = TypeVar("T")

_WORKING_BYTES = 2**30  # Exporting a model that needs more works in scratch files.


def if_lost(origin: str) -> str:
    """The message for a mapped file that has turned to zeros."""
    return f"{origin} was overwritten while in use, and no copy of it could be kept. Load it again."


def workspace_for(rows: int, threads: int) -> Workspace:
    """Room in which so many `threads` can work on a model of so many `rows`."""
    folder = Path(tempfile.gettempdir()) if rows * BYTES_A_ROW > _WORKING_BYTES else None
    return Workspace(folder, _WORKING_BYTES, threads)


class Frozen(Mixer[FrozenPart]):
    """A model that is looked up in arrays, which may lie in a mapped file."""

    def __init__(
        self,
        parts: Sequence[FrozenPart],
        words: pa.Array | Vocabulary,
        settings: Settings,
        gives_probabilities: bool,
        sums_to_one: bool = True,
    ) -> None:
        self.parts, self.threads = parts, cores()
        self.vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(words)
        self._settings, self._gives = settings, gives_probabilities
        self._sums_to_one = gives_probabilities and sums_to_one
        self.data: Bytes = b""  # Its file's bytes.
        self.beyond_data = ""  # Stands for whatever else decides its answers.
        self.origin = "the frozen model"  # As messages call it.
        self.path: Path | None = None  # Its file, which no call on it may write over.
        self.mapping: Mapping | None = None  # The file that the arrays lie in.
        self._piece_check = PieceCheck()

    @cached_property
    def walker(self) -> Walker:
        """The kernel that scores words by it."""
        ids, is_marked = len(self.vocabulary), self._settings.marked
        return walker_of(self.parts, ids, is_marked, self.guards())

    @cached_property
    def followers(self) -> "Followers":
        """What finds the words that follow a context. Making it reads all the bigrams.

        It raises an IndexError if it meets a row of a damaged file that leads nowhere.
        """
        from ngramdb.models.frozen.followers import Followers

        return Followers(self.parts, self.walker)

    @cached_property
    def shortlists(self) -> "Shortlists":
        """What finds the likeliest words with a prefix. Once it is made, every search uses it."""
        from ngramdb.models.frozen.shortlist import Shortlists

        return Shortlists(self.walker, self.followers, self.sorted_words)

    @cached_property
    def direct_reader(self) -> DirectReader | None:
        return DirectReader.of(self.vocabulary, self._settings)

    def require_intact(self) -> None:
        """Call this after reading the arrays, since their file can be lost at any moment."""
        if self.mapping is not None and self.mapping.is_lost:
            raise InputError(if_lost(self.origin))

    def guards(self) -> list[tuple[memoryview, str]]:
        """Bytes that turn to zero if it can no longer be trusted, each with a message for that."""
        return [(memoryview(self.data)[:1], if_lost(self.origin))] if self.data else []

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def order(self) -> int:
        return max(part.tables.order for part in self.parts)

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

    def with_parts(self, parts: Sequence[FrozenPart], vocabulary: Vocabulary | None = None) -> Self:
        other = copy.copy(self)
        other.parts, other.vocabulary = parts, vocabulary or self.vocabulary
        for cached in ("walker", "followers", "shortlists", "direct_reader"):
            vars(other).pop(cached, None)
        return other

    def within(self, vocabulary: Vocabulary, own_ids: Ints) -> Self:
        """The model over a larger vocabulary, whose words have `own_ids` here, or ABSENT."""
        own_ids = np.where(own_ids == ABSENT, UNKNOWN, own_ids)
        parts = [part.with_ids(part.own(own_ids)) for part in self.parts]
        return self.with_parts(parts, vocabulary)

    def begin(self, with_marker: bool) -> State:
        """The state before a sentence's first word, after the start marker or after nothing."""
        return self.walker.state_after([START] if with_marker and self._settings.marked else [])

    def distribution(self, context: Sequence[int], words: Ints) -> Floats:
        return 10 ** walk_words(self.walker, self.walker.state_after(context[::-1]), words)[0]

    def candidates(self, context: Sequence[int], best: int | None) -> Ints:
        return self.vocabulary.predictable

    def starting_with(
        self, context: Sequence[int], prefixes: Collection[str], best: int | None
    ) -> Ints:
        if best and ("shortlists" in vars(self) or self.is_searched_often()):
            return self.shortlists.of(context, self.sorted_words.spans(prefixes), best)
        return super().starting_with(context, prefixes, best)

    def steps(self, contexts: Ints, words: Ints) -> Floats:
        ngrams = np.column_stack([contexts[:, ::-1], words])
        n = ngrams.shape[1]
        return walk_stream(self.walker, ngrams.ravel(), n)[0][n - 1 :: n]

    def kept(self, name: str, make: Callable[[], T]) -> T:
        return self.vocabulary.kept(name, make)

    def probabilities(self, ngrams: Ints) -> Floats:
        """The probability of each row's last word, after the others."""
        return 10 ** self.steps(ngrams[:, -2::-1], ngrams[:, -1])

    def sentences(
        self, ids: Ints, offsets: Ints, start: bool, end: bool, lengths: bool
    ) -> tuple[Floats, Ints, None]:
        if not self._settings.rules.marks_spaces:
            self._piece_check.see(ids, self.vocabulary, self.origin)
        log10, matched = walk_sentences(self.walker, ids, offsets, start, end, self.order, lengths)
        return log10, matched, None

    def fingerprint(self) -> str:
        return f"{len(self.data)} {zlib.crc32(self.data)}{self.beyond_data}"

    def release(self) -> None:
        release_pages(self.data)
        self.require_intact()

    def ngram_count(self) -> int:
        return sum(part.tables.rows for part in self.parts)

    def workspace(self, others: int = 0) -> Workspace:
        return workspace_for(self.rows_to_hold(others), self.threads)

    def frozen_parts(self, space: Workspace, kind: DTypeLike) -> list[FrozenPart]:
        return list(self.parts)

    def one_form(self, space: Workspace, pruning: "Pruning") -> "tuple[Form, pa.Array]":
        from ngramdb.models.frozen import merging, thawing
        from ngramdb.models.frozen.pruning import prune_by_entropy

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
        if len(self.parts) == 1 and self.parts[0].own_ids is None:
            form = thawing.thawed(self.parts[0].tables.plain(), space)
        else:
            form = merging.merged(self, space)
        if pruning.by_entropy:
            prune_by_entropy(form, pruning, words)
        form.list_contexts()
        return form, self.words
