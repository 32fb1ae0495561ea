"""How much of a pattern stands at each place of a text, in linear time: the Z algorithm."""

import cython
from cython.cimports.ngramdb.kernels.machine import Int32s, Size, WritableInt32s


def match_lengths(pattern: Int32s, own: Int32s, text: Int32s, lengths: WritableInt32s) -> None:
    """Set `lengths[i]` to how many of the pattern's first ids the `text` has from place i on.

    `own` must have the same lengths for the text `pattern[1:]`. To find those, give one array as
    both `own` and `lengths`: each item is written before it is read.
    """
    # Of the matches so far, the one from `start` up to `stop` reaches furthest.
    start: Size = 0
    stop: Size = 0
    pattern_size: Size = len(pattern)
    text_size: Size = len(text)
    place: Size
    length: Size
    with cython.nogil:
        for place in range(text_size):
            length = 0
            if place < stop:  # Up to `stop`, the text is a copy of the pattern.
                length = min(own[place - start - 1], stop - place)
            while (
                length < pattern_size
                and place + length < text_size
                and text[place + length] == pattern[length]
            ):
                length += 1
            if place + length > stop:
                start, stop = place, place + length
            lengths[place] = length
