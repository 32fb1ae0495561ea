"""The likeliest paths through sentences that have alternatives at each place.

All the sentences go forward together, a place at a time, so the model scores a batch at each step.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ngramdb.models.decoding.beam import Beam
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Floats, Ints, offsets_of, ranges
from ngramdb.runtime.calls import check
from ngramdb.text.ids import END, START


class Lattice(NamedTuple):
    """Sentences of places, places of alternatives, and alternatives of words.

    Sentence i has the places from `places[i]` to `places[i + 1]`. In the same way, `alternatives`
    parts the alternatives by place, and `words` parts the `ids` by alternative.
    """

    places: Ints
    alternatives: Ints  # Each place has at least one.
    words: Ints  # An alternative may have none.
    ids: Ints
    costs: Floats  # What each alternative takes off a path's log10.
    widths: Ints  # For each place, how many hypotheses may go on from it.
    least_log10: float = -np.inf  # No word of an alternative scores less than this.


class Paths(NamedTuple):
    """Path i has the `choices` from `offsets[i]` to `offsets[i + 1]`: an alternative a place."""

    sentence: Ints
    log10: Floats  # With the end marker, and less the costs.
    share: Floats  # Of the probability of all the sentence's paths that the beam held.
    offsets: Ints
    choices: Ints


def best_paths(model: Scorer, lattice: Lattice, count: int = 1) -> Paths:
    """The `count` best paths of each sentence of a `lattice`, by sentence and from the best."""
    lengths, is_marked = np.diff(lattice.places), model.settings.marked
    beam = Beam.after([START] if is_marked else [], model.order, len(lengths))
    steps: list[tuple[Ints, Ints]] = []  # After each place, the beam's parents and choices.
    ended: list[Beam] = []
    for step in range(int(lengths.max(initial=0)) + 1):
        check()
        goes_on = lengths[beam.sentence] > step
        if not goes_on.all() or not ended:
            rows = np.flatnonzero(~goes_on)
            ended.append(beam.branched(rows, rows))
        if goes_on.any():
            places = np.minimum(lattice.places[:-1] + step, len(lattice.widths) - 1)
            grown = _grown(model, lattice, beam, np.flatnonzero(goes_on), places)
            beam = grown.pruned(lattice.widths[places], count)
            steps.append((beam.parent, beam.choice))

    whole = _joined(ended)
    if is_marked and len(whole):
        whole.log10[:] += model.steps(whole.state, np.full(len(whole), END, np.int32))
    totals = np.full(len(lengths), -np.inf)  # As natural logs.
    np.logaddexp.at(totals, whole.sentence, whole.log10 * np.log(10) + np.log(whole.weight))
    best = whole.pruned(np.full(len(lengths), count), per_state=len(whole))
    with np.errstate(invalid="ignore"):  # No path may have any probability.
        share = np.nan_to_num(np.exp(best.log10 * np.log(10) - totals[best.sentence]))
    return Paths(best.sentence, best.log10, share, *_traced(steps, best, lengths[best.sentence]))


def _grown(model: Scorer, lattice: Lattice, beam: Beam, rows: Ints, places: Ints) -> Beam:
    """The hypotheses in those `rows`, with each alternative at their sentences' `places`."""
    place = places[beam.sentence[rows]]
    firsts = lattice.alternatives[place]
    counts = lattice.alternatives[place + 1] - firsts
    grown = beam.branched(np.repeat(rows, counts), ranges(firsts, counts))
    grown.log10[:] -= lattice.costs[grown.choice]
    starts = lattice.words[grown.choice]
    lengths = lattice.words[grown.choice + 1] - starts
    for done in range(lengths.max()):
        longer = np.flatnonzero(lengths > done)
        words = lattice.ids[starts[longer] + done]
        log10 = model.steps(grown.state[longer], words)
        grown.add(longer, words, np.maximum(log10, lattice.least_log10))
    return grown


def _joined(beams: Sequence[Beam]) -> Beam:
    return Beam(*map(np.concatenate, zip(*(vars(beam).values() for beam in beams), strict=True)))


def _traced(steps: list[tuple[Ints, Ints]], ended: Beam, lengths: Ints) -> tuple[Ints, Ints]:
    """The offsets and the choices of the paths that `ended` after so many places."""
    offsets, rows = offsets_of(lengths), ended.parent.copy()
    choices = np.empty(offsets[-1], np.int64)
    for step, (parents, chosen) in reversed(list(enumerate(steps))):
        paths = np.flatnonzero(lengths > step)
        choices[offsets[paths] + step] = chosen[rows[paths]]
        rows[paths] = parents[rows[paths]]
    return offsets, choices
