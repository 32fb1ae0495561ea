"""Subtitles as running text: a sentence goes on from cue to cue."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ngramdb.formats.documents.cues import Cue, substation_cues, timed_cues
from ngramdb.formats.reader import Reader
from ngramdb.runtime.files.reading import File

_SUBSTATION = (".ass", ".ssa")
_SPEAKER = re.compile(r"(?:[-–—]|>>)\s*(?=\D)")
_PUNCTUATION = re.compile(r"[.!?。！？؟।]")
# A short word's full stop may be an abbreviation's, which is left to the segmenter.
_STOP = re.compile(r"(\w{5}\.|[!?。！？؟।])[\"'’”)\]]*$")
_PAUSE_SECONDS = 3
_INSTANT_SECONDS = 0.1  # Too short a time to say anything in.
_MOST_ROWS = 15  # Of a screen of captions.


class _Said(NamedTuple):
    text: str
    opens: bool  # Whether a pause or a new speaker comes before it.


def _paragraphs(file: File) -> Iterator[str]:
    read = substation_cues if file.suffix in _SUBSTATION else timed_cues
    said = list(_lines_said(_unrolled(list(read(file)))))
    # With next to no punctuation, only the lines say where sentences end.
    is_punctuated = sum(bool(_PUNCTUATION.search(line.text)) for line in said) * 20 > len(said)
    paragraph: list[str] = []
    for text, opens in said:
        has_ended = paragraph and _STOP.search(paragraph[-1][-8:])
        if paragraph and (opens or not is_punctuated or (has_ended and not text[0].islower())):
            yield " ".join(paragraph)
            paragraph = []
        paragraph.append(text)
    if paragraph:
        yield " ".join(paragraph)


def _lines_said(cues: list[Cue]) -> Iterator[_Said]:
    voice, last_end = "", 0.0
    for cue in cues:
        is_paused = int(cue.start) - int(last_end) >= _PAUSE_SECONDS
        last_end = cue.end
        for line in cue.lines:
            dash = _SPEAKER.match(line.text)
            text = line.text[dash.end() :] if dash else line.text
            is_new_speaker = bool(dash) or line.voice not in ("", voice)
            voice = line.voice or voice
            if text:
                yield _Said(text, is_new_speaker or (is_paused and not text[0].islower()))
                is_paused = False


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Captions that roll, as YouTube's do, show each line again above the next. Keep it once.

    They roll if the file times each word, or if lines stay on in several cues, and in at least a
    third of all. In any other file, a repeated line was said twice.
    """
    stayed = [_lines_that_stay(before, cue) for before, cue in pairwise(cues)]
    rolling = sum(count > 0 for count in stayed)
    is_usual = rolling >= 2 and 3 * rolling >= len(stayed)
    if not (is_usual or any(cue.has_word_times for cue in cues)):
        return cues
    later = zip(cues[1:], stayed, strict=True)
    return [cues[0], *(cue._replace(lines=cue.lines[count:]) for cue, count in later)]


def _lines_that_stay(before: Cue, cue: Cue) -> int:
    """How many of a cue's first lines are the last lines of the cue before."""
    old = [line.text for line in before.lines[-_MOST_ROWS:]]
    new = [line.text for line in cue.lines]
    is_instant = cue.end - cue.start < _INSTANT_SECONDS
    only_scrolls = len(new) < len(old) and cue.start - before.end < _INSTANT_SECONDS
    # Any other cue brings a new line, even if that is the same as the one above it.
    most = len(new) if is_instant or only_scrolls else len(new) - 1
    for count in range(min(most, len(old)), 0, -1):
        if old[-count:] == new[:count]:
            return count
    return 0


READER = Reader.of_paragraphs(_paragraphs)
