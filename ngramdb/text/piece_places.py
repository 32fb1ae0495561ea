"""Where subword pieces stand in a text that they spell byte for byte."""

import numpy as np
import pyarrow as pa

from ngramdb.runtime.arrays import Ints, offsets_of


class PiecePlacer:
    """Places tokens that are indices into `surfaces`, the UTF-8 of each distinct piece."""

    def __init__(self, surfaces: list[bytes]) -> None:
        self._surfaces = pa.array(surfaces, pa.large_binary())
        self._sizes = np.array([len(each) for each in surfaces], np.int64)
        # A piece's place leaves out the white space before its characters, if it has any of those.
        self._indents = np.array(
            [len(each) - len(each.lstrip()) if each.strip() else 0 for each in surfaces], np.int64
        )

    def places(self, tokens: Ints, text: str) -> tuple[Ints, Ints] | None:
        """Each token's start and end, in characters. None if they do not spell just the `text`.

        The pieces of one character all have its place.
        """
        bounds = offsets_of(self._sizes.take(tokens))
        characters = self._surfaces.take(tokens).buffers()[2]  # They lie end to end there.
        written, spelled = text.encode(), bytes(characters or b"")[: bounds[-1]]
        added = len(spelled) - len(written)  # Many tokenizers put a space before a text.
        if added not in (0, 1) or spelled != b" " * added + written:
            return None
        bounds = bounds - added
        start = np.maximum(bounds[:-1] + self._indents.take(tokens), 0)
        end = np.maximum(bounds[1:], 0)
        if len(written) == len(text):
            return start, end
        # In UTF-8, each byte of a character but the first begins with the bits 10.
        firsts = np.flatnonzero(np.frombuffer(written + b" ", np.uint8) >> 6 != 0b10)
        return firsts.searchsorted(start, "right") - 1, firsts.searchsorted(end)
