"""Give a subword model a long text in parts, and get the ids that the whole would have.

The libraries need tens or hundreds of bytes for each character of a text. So it is cut, but only
where the model itself, when shown the text on both sides, puts the end of a piece.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import numpy as np

from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.calls import check

Encode = Callable[[list[str]], list[list[int]]]

PART_CHARACTERS = 500_000
_CONTEXT = 1000  # The characters on each side of a cut that the model is shown.
_WORD_END = re.compile(r"(?<=\w)\W")
_TRIES = 20  # How many words' ends are tried for each cut.


def encoded_in_parts(text: str, encode: Encode) -> Ints:
    """The ids of the `text`. `encode` gives those of each of some short texts."""
    parts = []
    for start, end in pairwise([0, *_cuts(text, encode), len(text)]):
        check()
        # A model may treat a text's start differently, so each part follows what came before it.
        lead = text[max(start - _CONTEXT, 0) : start]
        lead_ids, ids = encode([lead, lead + text[start:end]])
        parts.append(np.array(ids[len(lead_ids) :], np.int32))
    return np.concatenate(parts)


def _cuts(text: str, encode: Encode) -> Iterator[int]:
    """A place to cut after about every PART_CHARACTERS, wherever one is found."""
    for first in range(PART_CHARACTERS, len(text) - _CONTEXT, PART_CHARACTERS):
        ends = _WORD_END.finditer(text, first, first + PART_CHARACTERS - _CONTEXT)
        for found in islice(ends, _TRIES):
            cut = found.start()
            before = text[cut - _CONTEXT : cut]
            alone, followed = encode([before, before + text[cut : cut + _CONTEXT]])
            if followed[: len(alone)] == alone:
                yield cut
                break
