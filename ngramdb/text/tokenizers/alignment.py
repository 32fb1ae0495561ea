"""Find where tokens stand in a text, when no pattern made them from it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

_LOOKED_AHEAD = 200


def aligned(tokens: Sequence[str], text: str) -> list[tuple[int, int]]:
    """Each token's start and end. The tokens may be spelled a little differently in the text."""
    places = [found.start() for found in re.finditer(r"\S", text)]
    written = "".join(text[place].lower()[0] for place in places)
    spelled = "".join(character.lower()[0] for character in "".join(tokens))
    moved = _moved(spelled, written)
    places.append(len(text))
    spans = []
    for start, end in pairwise(accumulate(map(len, tokens), initial=0)):
        first, stop = moved[start], moved[end]
        spans.append((places[first], places[stop - 1] + 1 if stop > first else places[first]))
    return spans


def _moved(ours: str, theirs: str) -> Sequence[int]:
    """For each place in one string, and its end, the place that answers to it in the other."""
    if ours == theirs:
        return range(len(ours) + 1)
    moved: list[int] = []
    there = 0
    while (here := len(moved)) < len(ours):  # A stretch at a time, since matching is quadratic.
        stretches = ours[here : here + _LOOKED_AHEAD], theirs[there : there + _LOOKED_AHEAD]
        steps = SequenceMatcher(None, *stretches, autojunk=False).get_opcodes()
        while len(steps) > 1 and steps[-1][0] != "equal" and here + _LOOKED_AHEAD < len(ours):
            steps.pop()
        for _, a, b, c, d in steps:
            moved += [there + c + (d - c) * step // (b - a) for step in range(b - a)]
        there += steps[-1][4]
    return [*moved, len(theirs)]
