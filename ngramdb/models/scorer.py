"""What prediction and scoring need of a model, live or frozen."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.runtime.arrays import Flags, Floats, Ints
from ngramdb.store.layout import UNKNOWN
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokens import Tokens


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
    def candidates(self, context: Sequence[int], best: int | None) -> Ints:
        """Words among which are the `best` after a context, or all, in the order of their ids."""

    @abstractmethod
    def sentences(
        self, ids: Ints, offsets: Ints, start: bool, end: bool, lengths: bool
    ) -> tuple[Floats, Ints, Floats | None]:
        """Each token's log10, its longest n-gram if `lengths` are wanted, and its probability."""

    def scores_of(
        self, tokens: Tokens, start: bool = True, end: bool = True, lengths: bool = False
    ) -> Scores:
        (ids, oov), used = self.ids(tokens.words), tokens.indices
        return self.scores(ids.take(used), oov.take(used), tokens.offsets, start, end, lengths)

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
            unknown = np.flatnonzero(oov)
            oov = np.zeros(len(log10), bool)
            oov[unknown + offsets[1:].searchsorted(unknown, "right")] = True
            offsets = offsets + np.arange(len(offsets))
        return Scores(log10, matched, oov, offsets, exact)
