"""Turn the numbers in KenLM's binaries into the walk's.

Those files have no checksum, so any bits may stand for a number. None may give the walk a NaN, or a
weight that overflows when it is raised to a power.
"""

from __future__ import annotations

import cython
from cython.cimports.ngramdb.kernels.machine import Size, WritableDoubles

_LOWEST = cython.declare(cython.double, -999)
_HIGHEST_WEIGHT = cython.declare(cython.double, 30)


def log10_from(stored: float) -> float:
    """A log10 probability. KenLM drops its sign, or uses that for a flag."""
    log10: float = -abs(stored)
    return log10 if log10 > _LOWEST else _LOWEST


def weight_from(stored: float) -> float:
    """A back-off weight. To KenLM, +0 marks a context and -0 none, and to the walk the reverse."""
    if stored == 0:
        return -stored
    return min(stored, _HIGHEST_WEIGHT) if stored > _LOWEST else _LOWEST


def convert(log10: WritableDoubles, weights: WritableDoubles) -> None:
    """Turn stored probabilities and weights into the walk's, where they lie."""
    each: Size
    for each in range(len(log10)):
        log10[each], weights[each] = log10_from(log10[each]), weight_from(weights[each])
