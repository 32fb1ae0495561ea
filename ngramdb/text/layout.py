"""Tell hard-wrapped documents, whose line breaks mean nothing, from the others."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Flags, Ints, as_numpy

_STOPS = ".!?…。！？।؟۔"
_NARROWEST, _WIDEST = 25, 135


def hard_wrapped(lines: pa.Array, document: Ints) -> Flags:
    """For each document (numbered from 0, in order): is it hard-wrapped?

    It is if it has sentence punctuation, and most of the lines that another line follows reach
    near the document's width and stop in mid-sentence. `lines` are trimmed.
    """
    documents = int(document[-1]) + 1

    def tally(flags: Flags) -> Ints:
        return np.bincount(document[flags], minlength=documents)

    length = as_numpy(pc.utf8_length(lines))
    filled = length > 0
    followed = np.append(filled[:-1] & filled[1:] & (document[:-1] == document[1:]), False)
    if not followed.any():
        return np.zeros(documents, bool)

    # The ninth decile of the lengths, so that a few long lines do not set the width.
    sizes = tally(filled)
    # One sort orders them by document, which is in the high bits, and then by length.
    by_length = np.sort(document[filled].astype(np.int64) << 32 | length[filled]) & 0xFFFFFFFF
    width = by_length[np.clip(np.cumsum(sizes) - 1 - sizes // 10, 0, None)]

    last = pc.utf8_slice_codeunits(pc.utf8_rtrim(lines, "\"'’”»)]_* "), -1)
    stops = as_numpy(pc.is_in(last, pa.array(list(_STOPS))))
    broken = tally(followed & ~stops)
    near_width = tally(followed & (length >= 0.8 * width[document]))
    wrapped: Flags = (
        (width >= _NARROWEST)
        & (width <= _WIDEST)
        & (near_width > 0.55 * tally(followed))
        & (broken >= 0.35 * tally(followed))
    )
    if wrapped.any():
        punctuated = pc.match_substring_regex(lines, rf"[{_STOPS}](\W|$)")
        wrapped &= tally(as_numpy(punctuated)) * 15 >= sizes
    return wrapped
