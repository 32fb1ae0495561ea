"""The one interface of a model, live or frozen. Every model command is written against it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from ngramdb.models.sorted_words import SortedWords, have_prefix
from ngramdb.runtime.arrays import Flags, Floats, Ints
from ngramdb.runtime.calls import report
from ngramdb.runtime.pool import in_parallel
from ngramdb.text.ids import ABSENT, NONE, UNKNOWN
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokens import Tokens

if TYPE_CHECKING:
    from ngramdb.models.direct_reading import DirectReader, Found
    from ngramdb.models.frozen.form import Form
    from ngramdb.models.frozen.pruning import Pruning
    from ngramdb.models.frozen.walking import FrozenPart
    from ngramdb.models.frozen.workspace import Workspace

T = TypeVar("T")

SEARCHES_BEFORE_INDEX = 30  # So many searches for words cost about as much as indexing them.

Context = tuple[int, ...]  # Ids, the nearest word first.


class Sampler(Protocol):
    """Draws the next word of many texts at once."""

    def draw(self, contexts: list[Context]) -> list[int]:
        """A word for each context; the end marker where no word can follow."""


class Scores(NamedTuple):
    """Sentence i's tokens, with any end marker, are those from `offsets[i]` to `offsets[i + 1]`."""

    log10: Floats
    matched: Ints
    oov: Flags
    offsets: Ints
    exact: Floats | None = None  # The probabilities, where they came first.

    @property
    def probability(self) -> Floats:
        return 10**self.log10 if self.exact is None else self.exact

    def sums(self) -> dict[str, Floats | Ints]:
        """Each sentence's `tokens`, `oov` and `log10`."""
        firsts = self.offsets[:-1]
        oov = np.add.reduceat(self.oov, firsts, dtype=np.int64)
        return {
            "tokens": np.diff(self.offsets),
            "oov": oov,
            "log10": np.add.reduceat(self.log10, firsts),
        }


class Scorer(ABC):
    """Contexts are ids, the nearest first."""

    threads = 1  # How many batches it can score at once.

    @property
    @abstractmethod
    def settings(self) -> Settings: ...

    @property
    @abstractmethod
    def order(self) -> int: ...

    @property
    @abstractmethod
    def gives_probabilities(self) -> bool: ...

    @property
    @abstractmethod
    def words(self) -> pa.Array:
        """The words, indexed by id. An unused id has the empty string."""

    def words_for(self, ids: Ints) -> pa.Array:
        """The words that have these ids."""
        return self.words.take(ids)

    @abstractmethod
    def ids(self, words: pa.Array | Sequence[str]) -> tuple[Ints, Flags]:
        """The words' ids, or <unk>, and which are unknown. An array's words are distinct."""

    @abstractmethod
    def probability(self, word: int, context: Sequence[int]) -> float: ...

    @abstractmethod
    def distribution(self, context: Sequence[int], words: Ints) -> Floats:
        """The words' probabilities after one context."""

    @abstractmethod
    def steps(self, contexts: Ints, words: Ints) -> Floats:
        """The log10 of each word after its own row of `contexts`, which NONE fills up."""

    @abstractmethod
    def kept(self, name: str, make: Callable[[], T]) -> T:
        """What `make` gives of the model's words. It is made once, and kept under a `name`."""

    @abstractmethod
    def candidates(self, context: Sequence[int], best: int | None) -> Ints:
        """Words among which are the `best` after a context, or all, in the order of their ids."""

    @abstractmethod
    def sentences(
        self, ids: Ints, offsets: Ints, start: bool, end: bool, lengths: bool
    ) -> tuple[Floats, Ints, Floats | None]:
        """Each token's log10, its longest n-gram if `lengths` are wanted, and its probability."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A text that changes if the model's numbers do."""

    @abstractmethod
    def workspace(self, others: int = 0) -> "Workspace":
        """Room in which to make its `frozen_parts` or its `one_form`.

        `others` is the number of n-grams in any models that it is to be merged with.
        """

    @abstractmethod
    def frozen_parts(self, space: "Workspace", kind: DTypeLike) -> "list[FrozenPart]":
        """Its parts as tables. Numbers that must be computed are of that `kind`."""

    @abstractmethod
    def one_form(self, space: "Workspace", pruning: "Pruning") -> "tuple[Form, pa.Array]":
        """The model as one back-off form, and its words by id. Pruned words are empty."""

    @property
    def sums_to_one(self) -> bool:
        """Whether its probabilities after a context are meant to."""
        return self.gives_probabilities

    @property
    def direct_reader(self) -> "DirectReader | None":
        """What reads text straight to its ids, if its words are at hand and its rules allow."""
        return None

    @property
    def sorted_words(self) -> SortedWords:
        """Its words in the order of their spelling."""
        return self.kept("sorted", lambda: SortedWords(self.words, self.candidates([], None)))

    def starting_with(
        self, context: Sequence[int], prefixes: Collection[str], best: int | None
    ) -> Ints:
        """Ids among which are the `best` words after a context, or all, that have a prefix."""
        if "" in prefixes:
            return self.candidates(context, best)
        if len(prefixes) > 2 or self.is_searched_often():
            return self.sorted_words.ids_in(self.sorted_words.spans(prefixes))
        ids = self.candidates(context, None)
        return ids[have_prefix(self.words, prefixes).take(ids)]

    def is_searched_often(self) -> bool:
        """Count one more search among its words, and say whether an index would pay by now."""
        return next(self.kept("searches", count)) >= SEARCHES_BEFORE_INDEX

    def ngrams_to_freeze(self) -> int:
        """How many of its n-grams are still live."""
        return 0

    def ngram_count(self) -> int:
        """How many n-grams its parts have in all, live or frozen."""
        return self.ngrams_to_freeze()

    def release(self) -> None:  # noqa: B027
        """Give back the memory that reading its tables took, and check that they were intact."""

    def prepare(self, contexts: list[Context]) -> None:  # noqa: B027
        """Get ready for these contexts, if that is quicker for all of them at once."""

    def quick_sampler(self, exact: Sampler, random: "np.random.Generator") -> Sampler:
        """One that draws as `exact` does at temperature 1, and sooner if the model has a way."""
        return exact

    def masses_and_entropies(self, contexts: Ints) -> Iterator[Floats]:
        """Runs of rows, one for each row of `contexts`: its total probability, and its bits."""
        words = self.candidates([], None)

        def of(context: list[int]) -> Floats:
            each = self.distribution([id for id in context if id != NONE], words)
            each = each[each > 0]
            return np.array([[each.sum(), -(each * np.log2(each)).sum()]])

        for done, row in enumerate(in_parallel(of, contexts.tolist(), self.threads)):
            report("Finding entropies", done / len(contexts))
            yield row

    def scores_of(
        self, tokens: Tokens, start: bool = True, end: bool = True, lengths: bool = False
    ) -> Scores:
        """The scores of sentences' tokens. `start` and `end` add the markers."""
        (ids, oov), used = self.ids(tokens.words), tokens.indices
        return self.scores(ids.take(used), oov.take(used), tokens.offsets, start, end, lengths)

    def scores_found(self, found: "Found", start: bool = True, end: bool = True) -> Scores:
        """As `scores_of`, for what its `direct_reader` found."""
        return self.scores(*self.known(found.ids), found.offsets, start, end)

    def known(self, found: Ints) -> tuple[Ints, Flags]:
        """The ids that were `found`, with <unk> in place of ABSENT, and which words are unknown."""
        oov = found == ABSENT
        return found + oov * np.int32(UNKNOWN - ABSENT), oov

    def scores(
        self,
        ids: Ints,
        oov: Flags,
        offsets: Ints,
        start: bool = True,
        end: bool = True,
        lengths: bool = False,
    ) -> Scores:
        start, end = start and self.settings.marked, end and self.settings.marked
        log10, matched, exact = self.sentences(ids, offsets, start, end, lengths)
        if isinstance(self.settings.rules, Subwords):
            # Here <unk> is never a word of the text. It stands for what the tokenizer lacks.
            oov = oov | (ids == UNKNOWN)
        if end:
            oov = np.insert(oov, offsets[1:], False)
            offsets = offsets + np.arange(len(offsets))
        return Scores(log10, matched, oov, offsets, exact)
