"""Cut sentences into stretches that spaCy can take, and gather those into parcels of work."""

import re
from collections.abc import Iterator

import numpy as np

from ngramdb.ingest.tagging.messages import Stretch
from ngramdb.runtime.arrays import Flags, Ints
from ngramdb.text.places import Places

# spaCy's memory grows with the text that it has at once, and its speed does not past this size.
PARCEL_CHARACTERS = 10_000
MAX_STRETCH_CHARACTERS = 5_000

# Where to cut, best first: after the last thing that looks like a sentence, or the last space.
_CUTS = (re.compile(r"(?s).*(?:[.!?][\"'’”)]*\s|[。！？])"), re.compile(r"(?s).*\s"))


def parcels(places: Places, offsets: Ints, wanted: Flags) -> Iterator[list[Stretch]]:
    """The `wanted` sentences in order. Sentence i has the tokens from `offsets[i]` in `places`."""
    parcel: list[Stretch] = []
    size = 0
    for sentence in np.flatnonzero(wanted).tolist():
        origin, following = places.origins[sentence : sentence + 2].tolist()
        starts = places.start[offsets[sentence] : offsets[sentence + 1]]
        for stretch in _stretches(places.text, origin, following - 1, starts):
            parcel.append(stretch)
            size += len(stretch.text)
            if size >= PARCEL_CHARACTERS:
                yield parcel
                parcel, size = [], 0
    if parcel:
        yield parcel


def _stretches(text: str, begin: int, end: int, starts: Ints) -> Iterator[Stretch]:
    """The sentence `text[begin:end]`, whose tokens have the `starts`. Each is in one stretch."""
    while end - begin > MAX_STRETCH_CHARACTERS:
        cut = _place_to_cut(text, begin)
        before = int(starts.searchsorted(cut))
        if before:
            yield Stretch(text[begin:cut], starts[:before] - begin)
        begin, starts = cut, starts[before:]
    if len(starts):
        yield Stretch(text[begin:end], starts - begin)


def _place_to_cut(text: str, begin: int) -> int:
    limit = begin + MAX_STRETCH_CHARACTERS
    for pattern in _CUTS:
        if found := pattern.match(text, begin, limit):
            return found.end()
    return limit
