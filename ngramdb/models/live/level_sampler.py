"""Draw a word without computing its context's whole distribution.

A draw first picks a level, by the share of the probability that the level's own terms carry,
and then one of the few words seen there. SQL gives the terms and leftovers, for all the texts'
contexts at once. A draw that the model does not allow is thrown away and made again, which
leaves the distribution exact.
"""

import math

import numpy as np

from ngramdb.models.live import followers
from ngramdb.models.live.followers import Block, Context
from ngramdb.models.live.mixture import Mixture
from ngramdb.models.live.part import Part
from ngramdb.models.scorer import Sampler
from ngramdb.runtime.arrays import as_numpy
from ngramdb.store.layout import ABSENT, START, UNKNOWN

_TRIES = 50


class LevelSampler:
    """Draws a level and then a word from it, so that no whole distribution is needed."""

    def __init__(self, model: Mixture, exact: Sampler, random: np.random.Generator):
        self._parts = [_Levels(model, part) for part in model.parts if part.weight]
        self._exact = exact
        self._random = random

    def draw(self, contexts: list[Context]) -> list[int]:
        """A word for each context."""
        chains = [part.chains(contexts) for part in self._parts]
        drawn = [self._draw_one(list(own)) for own in zip(*chains, strict=True)]
        stuck = [context for context, word in zip(contexts, drawn, strict=True) if word is None]
        rescued = iter(self._exact.draw(stuck) if stuck else ())
        return [next(rescued) if word is None else word for word in drawn]

    def _draw_one(self, chains: list[list[Block]]) -> int | None:
        choices, total = [], 0.0
        for levels, chain in zip(self._parts, chains, strict=True):
            weight = levels.part.weight
            for depth, block in enumerate(chain):
                total += weight * block.mass
                choices.append((total, levels, chain, depth))
                weight *= 1 if math.isnan(block.leftover) else block.leftover
        for _ in range(_TRIES if total else 0):
            lot = self._random.random() * total
            _, levels, chain, depth = next(each for each in choices if each[0] > lot)
            block = chain[depth]
            word = int(
                block.words[block.cumulative.searchsorted(self._random.random() * block.mass)]
            )
            if not levels.part.method.interpolates and any(
                above.holds(word) for above in chain[:depth]
            ):
                continue
            word = levels.model_id(word, self._random)
            if word not in (UNKNOWN, START):
                return word
        return None


class _Levels:
    """One part's blocks, in its own ids."""

    def __init__(self, model: Mixture, part: Part) -> None:
        self._session, self.part = model.session, part
        ids = model.predictable
        own = part.own(ids)
        self._model_ids = np.full(own.max() + 1, UNKNOWN)
        self._model_ids[own[own > 0]] = ids[own > 0]
        # The model's words behind an id of this part that stands for several.
        self._shared = {id: ids[own == id] for id in (ABSENT, UNKNOWN)}

        words = np.sort(as_numpy(part.unigram_table(self._session).rows["w0"]))
        stands_for = np.where(words == ABSENT, len(self._shared[ABSENT]), 1.0)
        self._unigrams = Block(words, part.first_level(self._session, words)[0] * stands_for, 0)
        self._every_word = Block(words, stands_for, 0)
        unseen = part.method.after_unseen_context(part.levels[-1]) or "1"
        self._unseen = Block(
            words[:0], np.zeros(0), self._session.value(f"SELECT {unseen}::DOUBLE")
        )

    def model_id(self, word: int, random: np.random.Generator) -> int:
        return int(
            random.choice(self._shared[word]) if word in self._shared else self._model_ids[word]
        )

    def chains(self, contexts: list[Context]) -> list[list[Block]]:
        """Each context's blocks, from the highest level down."""
        own = self.part.own(np.array(contexts, np.int32))[:, : self.part.order - 1]
        contexts, lengths = list(map(tuple, own.tolist())), range(own.shape[1], 0, -1)
        found = followers.blocks(self._session, self.part, contexts)
        if lengths and not self.part.method.reads_lower_levels:
            return [[found[each] or self._unseen, self._every_word] for each in contexts]
        return [
            [*filter(None, (found[each[:length]] for length in lengths)), self._unigrams]
            for each in contexts
        ]
