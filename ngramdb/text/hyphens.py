"""Put together the words that the ends of wrapped lines break."""

from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.formats.wording import HYPHENS, SOFT_HYPHEN, Wording, broken_word
from ngramdb.runtime.arrays import Flags, Ints, as_lists, as_numpy, strings


def rejoined(lines: pa.Array, continues: Flags, passage: Ints) -> tuple[pa.Array, Flags]:
    """The lines less the hyphens that go, and which of them follow the line before with no space.

    A hyphen goes if it is soft, or if the word's passage has it whole.
    """
    is_glued = np.zeros(len(lines), bool)
    ends = as_numpy(pc.is_in(pc.utf8_slice_codeunits(lines, -1), strings(list(HYPHENS))))
    broken = np.flatnonzero(ends[:-1] & continues[1:])
    pairs = zip(
        broken, lines.take(broken).to_pylist(), lines.take(broken + 1).to_pylist(), strict=True
    )
    is_cut, cut = np.zeros(len(lines), bool), []
    for number, found in groupby(pairs, lambda pair: passage[pair[0]]):
        own = as_lists(lines, passage.searchsorted([number, number + 1]))
        wording = Wording(pc.binary_join(own, " ")[0].as_py())
        for place, line, following in found:
            if halves := broken_word(line[:-1], following):
                is_glued[place + 1] = True
                if line[-1] == SOFT_HYPHEN or "".join(halves) in wording:
                    is_cut[place] = True
                    cut.append(line[:-1])
    return pc.replace_with_mask(lines, is_cut, strings(cut)) if cut else lines, is_glued
