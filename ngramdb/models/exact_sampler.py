"""Draw from a context's whole distribution, which temperature and top-k need."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ngramdb.models.scorer import Context, Scorer
from ngramdb.runtime.arrays import Floats, Ints, as_numpy, top_places
from ngramdb.text.ids import END, UNKNOWN

_MOST_KEPT_CELLS = 10_000_000


class ExactSampler:
    """Draws from the whole distribution after each context, which any model can give."""

    def __init__(
        self, model: Scorer, temperature: float, top_k: int | None, random: np.random.Generator
    ) -> None:
        self._model, self._random = model, random
        self._temperature, self._top_k = temperature, top_k
        self._kept: dict[Context, tuple[Ints, Floats]] = {}
        self._kept_cells = 0

    @cached_property
    def _ranks(self) -> Ints:
        """Each word's place in the order of the text, which no history of the corpus changes."""
        return np.argsort(as_numpy(pc.sort_indices(self._model.words)))

    def draw(self, contexts: list[Context]) -> list[int]:
        """A word for each context; the end marker where no word can follow."""
        self._model.prepare(contexts)
        drawn = []
        for context, lot in zip(contexts, self._random.random(len(contexts)), strict=True):
            words, cumulative = self._kept.get(context) or self._table(context)
            drawn.append(
                int(words[cumulative.searchsorted(lot * cumulative[-1])]) if len(words) else END
            )
        return drawn

    def _table(self, context: Context) -> tuple[Ints, Floats]:
        """The words that may be drawn, in the order of their text, and their weights summed up."""
        model, top_k = self._model, self._top_k
        words = model.candidates(context, top_k and top_k + 1)  # One of them may be <unk>.
        words = words[np.argsort(self._ranks.take(words))]
        probability = model.distribution(context, words)
        possible = np.flatnonzero((probability > 0) & (words != UNKNOWN))
        if top_k and top_k < len(possible):
            possible = possible[top_places(probability[possible], top_k)]
            possible = possible[np.argsort(-probability[possible], kind="stable")[:top_k]]
        weights = probability[possible] / probability[possible].max(initial=0)
        table = words[possible], np.cumsum(weights ** (1 / self._temperature))
        if self._kept_cells < _MOST_KEPT_CELLS:
            self._kept[context] = table
            self._kept_cells += len(possible)
        return table
