"""Draw from a context's whole distribution, which temperature and top-k need."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ngramdb.arrays import Ints
from ngramdb.models.lookup import Context
from ngramdb.models.mixture import Mixture
from ngramdb.store.layout import END, UNKNOWN

_CELLS_AT_ONCE = 1_000_000
_MOST_KEPT_CELLS = 10_000_000
# Above this many words, a query for one context is faster than its share of a grid.
_LARGE_VOCABULARY = 20_000


class ExactSampler:
    def __init__(
        self,
        model: Mixture,
        temperature: float,
        top_k: int | None,
        random: "np.random.Generator",
    ) -> None:
        self._model = model
        self._temperature = temperature
        self._top_k = top_k
        self._random = random
        self._kept: dict[Context, tuple[Ints, NDArray[np.float64]]] = {}
        self._kept_cells = 0

    def draw(self, contexts: list[Context]) -> list[int]:
        """A word for each context; the end marker where no word can follow."""
        lots, drawn = self._random.random(len(contexts)), np.full(len(contexts), END)
        askers: dict[Context, list[int]] = {}
        for index, context in enumerate(contexts):
            askers.setdefault(context, []).append(index)
        for context, words, cumulative in self._tables(list(askers)):
            if len(words):
                places = np.searchsorted(cumulative, lots[askers[context]] * cumulative[-1])
                drawn[askers[context]] = words[places]
        result: list[int] = drawn.tolist()
        return result

    def _tables(
        self, contexts: list[Context]
    ) -> Iterator[tuple[Context, Ints, NDArray[np.float64]]]:
        new = [context for context in contexts if context not in self._kept]
        yield from ((each, *self._kept[each]) for each in contexts if each in self._kept)
        words = self._model.predictable
        for context, probabilities in zip(new, self._distributions(new, words), strict=True):
            possible = np.flatnonzero((probabilities > 0) & (words != UNKNOWN))
            if self._top_k is not None and self._top_k < len(possible):
                least = np.partition(probabilities[possible], -self._top_k)[-self._top_k]
                possible = possible[probabilities[possible] >= least]
                ranked = np.argsort(-probabilities[possible], kind="stable")
                possible = possible[ranked[: self._top_k]]
            weights = (probabilities[possible] / probabilities[possible].max(initial=0)) ** (
                1 / self._temperature
            )
            table = (words[possible], np.cumsum(weights))
            if self._kept_cells < _MOST_KEPT_CELLS:
                self._kept[context] = table
                self._kept_cells += len(possible)
            yield context, *table

    def _distributions(self, contexts: list[Context], words: Ints) -> Iterator[NDArray[np.float64]]:
        model = self._model
        best = self._top_k and self._top_k + 1  # One of them may be <unk>.
        if len(words) > _LARGE_VOCABULARY or len(contexts) == 1:
            for context in contexts:
                ids, probabilities = model.session.arrays(
                    f"SELECT id, probability FROM (\n{model.distribution(context, best)}\n)"
                )
                by_id = np.zeros(words.max() + 1)
                by_id[ids] = probabilities
                yield by_id[words]
            return
        step = _CELLS_AT_ONCE // len(words)
        for first in range(0, len(contexts), step):
            yield from model.grid(np.array(contexts[first : first + step], np.int32), words)
