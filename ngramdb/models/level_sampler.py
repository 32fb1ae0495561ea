"""Draw a word without computing its context's whole distribution.

A draw first picks a level, by the share of the probability that the level's own terms carry,
and then one of the few words seen there. SQL gives the terms and leftovers, for all the texts'
contexts at once. A draw that the model does not allow is thrown away and made again, which
leaves the distribution exact.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.arrays import Ints, as_numpy
from ngramdb.models.exact_sampler import ExactSampler
from ngramdb.models.lookup import Context
from ngramdb.models.mixture import Mixture
from ngramdb.models.part import Part
from ngramdb.models.scopes import ContextsOf
from ngramdb.store.layout import ABSENT, START, UNKNOWN, columns
from ngramdb.store.layout import context as context_columns
from ngramdb.store.sql import union_all, with_steps

_TRIES = 50
_MOST_KEPT_ROWS = 10_000_000


@dataclass(frozen=True, slots=True)
class _Block:
    """Words in the order of their ids, their terms summed up, and the weight of the next block."""

    words: Ints
    cumulative: NDArray[np.float64]
    leftover: float

    @property
    def mass(self) -> float:
        return float(self.cumulative[-1]) if len(self.words) else 0.0

    def holds(self, word: int) -> bool:
        place = self.words.searchsorted(np.int32(word))
        return bool(place < len(self.words) and self.words[place] == word)


class LevelSampler:
    def __init__(self, model: Mixture, exact: ExactSampler, random: "np.random.Generator"):
        self._parts = [_Levels(model, part) for part in model.parts if part.weight]
        self._exact = exact
        self._random = random

    def draw(self, contexts: list[Context]) -> list[int]:
        chains = [part.chains(contexts) for part in self._parts]
        drawn = [self._draw_one(list(own)) for own in zip(*chains, strict=True)]
        stuck = [context for context, word in zip(contexts, drawn, strict=True) if word is None]
        rescued = iter(self._exact.draw(stuck) if stuck else ())
        return [next(rescued) if word is None else word for word in drawn]

    def _draw_one(self, chains: list[list[_Block]]) -> int | None:
        choices, total = [], 0.0
        for part, chain in zip(self._parts, chains, strict=True):
            weight = part.weight
            for depth, block in enumerate(chain):
                total += weight * block.mass
                choices.append((total, part, chain, depth))
                weight *= block.leftover
        for _ in range(_TRIES if total else 0):
            lot = self._random.random() * total
            _, part, chain, depth = next(each for each in choices if each[0] > lot)
            block = chain[depth]
            word = int(
                block.words[block.cumulative.searchsorted(self._random.random() * block.mass)]
            )
            if not part.interpolates and any(above.holds(word) for above in chain[:depth]):
                continue
            word = part.model_id(word, self._random)
            if word != UNKNOWN:
                return word
        return None


class _Levels:
    """One part's blocks, in its own ids, fetched as their contexts come up."""

    def __init__(self, model: Mixture, part: Part) -> None:
        self._session, self._part = model.session, part
        self.weight, self.interpolates = part.weight, part.method.interpolates
        self._blocks: dict[Context, _Block | None] = {}
        self._rows = 0

        ids = model.predictable
        own = part.own(ids)
        self._model_ids = np.full(own.max() + 1, UNKNOWN)
        self._model_ids[own[own > 0]] = ids[own > 0]
        # The model's words behind an id of this part that stands for several.
        self._shared = {id: ids[own == id] for id in (ABSENT, UNKNOWN)}

        found = part.unigram_table.rows.select(["w0", "probability_1"]).sort_by("w0")
        words = as_numpy(found["w0"])
        stands_for = np.where(words == ABSENT, len(self._shared[ABSENT]), 1)
        terms = np.nan_to_num(as_numpy(found["probability_1"])) * stands_for
        self._unigrams = _Block(words, np.cumsum(terms), 0)
        self._every_word = _Block(words, np.cumsum(stands_for, dtype=float), 0)
        unseen = part.method.after_unseen_context(part.levels[-1]) or "1"
        self._unseen = _Block(
            words[:0], np.zeros(0), self._session.value(f"SELECT {unseen}::DOUBLE")
        )

    def model_id(self, word: int, random: "np.random.Generator") -> int:
        return int(
            random.choice(self._shared[word]) if word in self._shared else self._model_ids[word]
        )

    def chains(self, contexts: list[Context]) -> list[list[_Block]]:
        """Each context's blocks, from the highest level down."""
        own = self._part.own(np.array(contexts, np.int32))[:, : self._part.order - 1]
        contexts = list(map(tuple, own.tolist()))
        reads_lower = self._part.method.reads_lower_levels
        lengths = range(len(contexts[0]), 0, -1)[: None if reads_lower else 1]
        if self._rows > _MOST_KEPT_ROWS:
            self._blocks, self._rows = {}, 0
        self._fetch({context[:length] for context in contexts for length in lengths})

        if lengths and not reads_lower:
            return [[self._blocks[each] or self._unseen, self._every_word] for each in contexts]
        return [
            [*filter(None, (self._blocks[context[:length]] for length in lengths)), self._unigrams]
            for context in contexts
        ]

    def _may_be_seen(self, context: Context) -> bool:
        if not self._part.skips_unseen_ngrams or context[1:] not in self._blocks:
            return True
        before = self._blocks[context[1:]]
        return before is not None and before.holds(context[0])

    def _fetch(self, contexts: Iterable[Context]) -> None:
        new = sorted(context for context in contexts if context not in self._blocks)
        wanted = [context for context in new if self._may_be_seen(context)]
        self._blocks |= dict.fromkeys(new)
        selects, tables = [], {}
        for n in sorted({len(context) + 1 for context in wanted}):
            places = [place for place, context in enumerate(wanted) if len(context) == n - 1]
            words = np.array([wanted[place] for place in places], np.int32).T
            names, name = context_columns(n), f"wanted_{n}"
            tables[name] = pa.table({"place": places, **dict(zip(names, words, strict=True))})
            selects.append(f"(\n{self._followers(n, name)}\n)")
        if not selects:
            return
        place, w0, term, leftover = self._session.arrays(
            f"""SELECT place, coalesce(w0, {START}) AS w0,
            if(w0 = {START}, 0, coalesce(term, 0)) AS term, coalesce(leftover, 1) AS leftover
            FROM (\n{union_all(selects)}\n)
            ORDER BY place, w0""",
            **tables,
        )
        firsts = np.flatnonzero(np.diff(place, prepend=-1)).tolist()
        for first, last in zip(firsts, [*firsts[1:], len(place)], strict=False):
            block = _Block(w0[first:last], term[first:last].cumsum(), float(leftover[first]))
            self._blocks[wanted[place[first]]] = block
        self._rows += len(place) + 10 * len(new)

    def _followers(self, n: int, contexts: str) -> str:
        part, names = self._part, columns(context_columns(n))
        select = f"""SELECT place, w0, term_{n} AS term, leftover_{n} AS leftover
            FROM {contexts}
            JOIN contexts_{n} USING ({names})
            LEFT JOIN terms_{n} USING ({names})"""
        return with_steps(part.steps(part.unigram_table, ContextsOf(contexts, True), n), select)
