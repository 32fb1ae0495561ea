"""The likeliest ways to go on from a context, where the alternatives are found along the way."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ngramdb.models.decoding.beam import Beam
from ngramdb.runtime.arrays import Floats, Ints
from ngramdb.runtime.calls import check
from ngramdb.text.ids import NONE

Run = tuple[int, ...]  # The ids that a hypothesis has added.


class Offers(NamedTuple):
    """What can become of a hypothesis."""

    ids: Ints  # The words that it may go on with.
    probabilities: Floats
    stopping: float = 0.0  # What its probability is multiplied by if it ends here.

    @classmethod
    def only_stopping(cls, stopping: float) -> "Offers":
        """Those for a hypothesis that cannot go on."""
        return cls(np.zeros(0, np.int32), np.zeros(0), stopping)


def likeliest_runs(
    context: list[int],
    order: int,
    offers_for: Callable[[list[int], Run], Offers],
    width: int,
    count: int,
) -> dict[Run, float]:
    """Finished runs with their probabilities, among which are the best `count` that it finds.

    Args:
        context: The ids that come before, the nearest first.
        order: The model's.
        offers_for: Is given a hypothesis's context and its run. Runs must come to an end.
        width: How many hypotheses are held at once.
    """
    finished: dict[Run, float] = {}
    beam, runs = Beam.after(context, order), list[Run]([()])
    while len(beam):
        check()
        contexts = ([id for id in state if id != NONE] for state in beam.state.tolist())
        offers = list(map(offers_for, contexts, runs))
        for run, log10, own in zip(runs, beam.log10.tolist(), offers, strict=True):
            if own.stopping > 0:
                finished[run] = 10**log10 * own.stopping

        words = np.concatenate([own.ids for own in offers])
        parents = np.repeat(np.arange(len(beam)), [len(own.ids) for own in offers])
        beam = beam.branched(parents, words)
        beam.add(slice(None), words, np.log10(np.concatenate([o.probabilities for o in offers])))
        if len(finished) >= count:  # A further word can only make a run less likely.
            least = sorted(finished.values())[-count]
            beam = beam.only(beam.log10 >= (math.log10(least) if least else -math.inf))
        beam = beam.pruned(np.array([width]), per_state=width)
        steps = zip(beam.parent.tolist(), beam.choice.tolist(), strict=True)
        runs = [(*runs[parent], word) for parent, word in steps]
    return finished
