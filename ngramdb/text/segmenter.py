"""Split paragraphs into sentences, inside quotations too."""

import re
from functools import cache
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencex
from numpy.typing import NDArray

from ngramdb.runtime.arrays import Ints, as_numpy, offsets_of, strings
from ngramdb.runtime.limits import BATCH_CHARACTERS
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.tokenizer import compiled

# The kinds of character, a bit each. `_kinds` says which characters are of which.
_SPACE, _QUOTE, _DASH, _LOWER, _UPPER, _LETTER, _WIDE_STOP, _OPENER = (1 << i for i in range(8))
_QUOTES = "\"'`‘’‚“”„«»‹›「」『』《》_*"
# Each starts with a plain character, which `re` finds many times faster than a class.
_DASHES_AFTER_STOPS = [
    re.compile(rf"{dash}(?:(?<=[.!?].)|(?<=[.!?][\"'’”].)){rest}")
    for dash, rest in (("-", "-+"), ("—", ""))
]
# What the segmenter may need to see after a full stop to judge it.
_LOOKAHEAD = 1000
SENTENCES_AT_ONCE = 100_000  # How many are held as Python strings at a time.


def segment(lines: pa.Array, gaps: pa.Array, settings: Settings) -> tuple[pa.Array, Ints]:
    """The sentences of trimmed, non-empty lines, and the line on which each starts.

    `gaps` go before the lines: a blank line between paragraphs, and else a space or nothing.
    """
    parts = pc.binary_join_element_wise(gaps, lines, "")
    line_starts = offsets_of(as_numpy(pc.utf8_length(parts)))
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(parts)], parts), "")[0].as_py()
    del parts

    cuts, start = [np.zeros(1, np.int64)], 0
    while start < len(text):
        window = text[start : start + BATCH_CHARACTERS]
        found = _boundaries(window, settings)
        if start + len(window) < len(text):
            safe = len(window) - _LOOKAHEAD
            found = found[found <= safe]
            step = int(found[-1]) if len(found) else safe
        else:
            step = len(window)
        cuts.append(start + found)
        start += step

    ends = np.append(np.concatenate(cuts), len(text)).tolist()
    pieces = (text[a:b] for a, b in pairwise(ends))  # As strings, all at once would be large.
    sentences = []
    while some := list(islice(pieces, SENTENCES_AT_ONCE)):
        sentences.append(pc.utf8_trim_whitespace(strings(some)))
    return pa.concat_arrays(sentences), np.searchsorted(line_starts, ends[:-1], "right") - 1


def _boundaries(text: str, settings: Settings) -> Ints:
    """Where sentences start, other than at 0."""
    points = np.frombuffer(f"{text}  ".encode("utf-32-le"), np.uint32)
    kinds = _kinds()[np.minimum(points, 0xFFFF)]

    # sentencex never splits inside a quotation, so it is shown spaces in place of the marks.
    quotes = np.flatnonzero(kinds & _QUOTE)
    quotes = quotes[(kinds[quotes - 1] & kinds[quotes + 1] & _LETTER) == 0]
    hidden = points[:-2].copy()
    hidden[quotes] = ord(" ")
    # So it is for the dash of `No.--He left`, which ends a sentence as a space would.
    for dash in (found for pattern in _DASHES_AFTER_STOPS for found in pattern.finditer(text)):
        hidden[dash.start() : dash.end()] = ord(" ")
        kinds[dash.start() : dash.end()] = _SPACE | _DASH
    hidden[_match_ends(settings.rules.false_stops, text) - 1] = ord(",")
    pieces = sentencex.segment(settings.language, hidden.tobytes().decode("utf-32-le"))

    # It returns only some of the paragraph breaks, so the pieces are measured without them.
    cuts = offsets_of(as_numpy(pc.utf8_length(pc.utf8_trim(strings(pieces), "\n"))))
    cuts = cuts[:-1][np.diff(cuts) > 0]
    breaks = np.flatnonzero(points == ord("\n"))
    cuts += np.searchsorted(breaks - np.arange(len(breaks)), cuts, "right")
    following = kinds[cuts]

    # A cut now stands after every mark, but those that follow the last space open a sentence.
    back = _skip_back(kinds, cuts, _QUOTE)
    cuts = np.where(kinds[back - 1] & _SPACE, back, _skip_back(kinds, cuts, _OPENER))

    stop = _skip_back(kinds, cuts, _SPACE | _QUOTE) - 1
    ends_paragraph = points[cuts - 1] == ord("\n")
    # A cut inside a chunk, as in `Yahoo!Mail`, would change the tokens.
    between_chunks = (kinds[cuts - 1] & _SPACE | kinds[stop] & _WIDE_STOP) > 0
    # `"Who?" said he` and `Oh! no` go on, unless the text has no capitals to tell by.
    has_capital = np.bitwise_or.reduceat(kinds, np.append(0, cuts))[:-1] & _UPPER > 0
    exclaims = (points[stop] != ord(".")) | (kinds[stop + 1] & (_QUOTE | _DASH) > 0)
    goes_on = (
        (following & _LOWER > 0) & exclaims & (has_capital | (2 * has_capital.sum() > len(cuts)))
    )
    kept: Ints = cuts[(cuts > 0) & (ends_paragraph | (between_chunks & ~goes_on))]
    return np.union1d(kept, _match_ends(settings.rules.sentence_ends, text))


def _match_ends(pattern: str, text: str) -> Ints:
    found = compiled(pattern).finditer(text, concurrent=False) if pattern else ()
    return np.array([match.end() for match in found], np.int64)


def _skip_back(kinds: NDArray[np.uint8], positions: Ints, kind: int) -> Ints:
    """Move each position back over a few characters of a kind."""
    for _ in range(6):
        positions = positions - ((kinds[positions - 1] & kind > 0) & (positions > 0))
    return positions


@cache
def _kinds() -> NDArray[np.uint8]:
    """What each character of the Basic Multilingual Plane is."""
    characters = np.arange(0x10000, dtype=np.uint32).view("U1")
    kinds = np.zeros(0x10000, np.uint8)
    for kind, flags in (
        (_SPACE, np.strings.isspace(characters)),
        (_LOWER, np.strings.islower(characters)),
        (_UPPER, np.strings.isupper(characters)),
        (_LETTER, np.strings.isalpha(characters) & (np.arange(0x10000) < 0x2E80)),
        (_QUOTE, np.isin(characters, list(_QUOTES))),
        (_OPENER, np.isin(characters, list("‘“「『《"))),
        (_WIDE_STOP, np.isin(characters, list("。！？｡"))),
    ):
        kinds[flags] |= kind
    return kinds
