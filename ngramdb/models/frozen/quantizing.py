"""Stand a few chosen numbers, the **levels**, in the place of all of a column's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Floats, Ints

Levels = NDArray[np.float32]

# These mean more than a size, and so are kept exactly. They are always the first levels.
_EXACT = np.array([0.0, -0.0, -np.inf], np.float32)
_SAMPLED = 2**20
_ROUNDS = 10


def levels_for(values: NDArray[Any], bits: int, space: Workspace) -> Levels:
    """The 2^`bits` levels that leave the least squared error in the `values`.

    Levels begin where that is least for many of them, with a density that is the cube root of the
    values' (Panter and Dite 1951). Each then moves to the mean of its values (Lloyd 1982).
    """
    sample, count = _sample(values, space), 2**bits - len(_EXACT)
    chosen = np.unique(sample)
    if len(chosen) > count:
        spread = np.cumsum(np.diff(sample, prepend=sample[0]) ** (2 / 3))
        chosen = np.unique(
            sample[spread.searchsorted((np.arange(count) + 0.5) / count * spread[-1])]
        )
        sums = np.append(0, np.cumsum(sample))
        for _ in range(_ROUNDS):
            edges = np.unique([0, *sample.searchsorted(_midpoints(chosen)), len(sample)])
            chosen = np.diff(sums[edges]) / np.diff(edges)
    chosen = np.where(chosen == 0, -0.0, chosen) if len(chosen) else np.array([-0.0])
    return np.append(_EXACT, np.pad(chosen, (0, count - len(chosen)), "edge")).astype(np.float32)


def codes_of(values: NDArray[Any], levels: Levels) -> Ints:
    """The index of each value's nearest level."""
    values = np.asarray(values, np.float32)
    codes = _midpoints(levels[len(_EXACT) :].astype(float)).searchsorted(values) + len(_EXACT)
    for code, exact in enumerate(_EXACT.view(np.uint32)):
        codes[values.view(np.uint32) == exact] = code
    return codes


def _sample(values: NDArray[Any], space: Workspace) -> Floats:
    """Evenly spaced values, in order. Each run also gives its lowest and its highest."""
    step, taken = max(len(values) // _SAMPLED, 1), [np.zeros(0, np.float32)]
    for rows in space.slices(len(values)):
        run = np.asarray(values[rows], np.float32)
        run = run[np.isfinite(run) & (run != 0)]
        taken.append(run[::step].copy())
        if step > 1 and len(run):
            taken.append(np.array([run.min(), run.max()]))
    return np.sort(np.concatenate(taken)).astype(float)


def _midpoints(levels: Floats) -> Floats:
    return (levels[1:] + levels[:-1]) / 2
