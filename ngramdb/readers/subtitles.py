"""SubRip and WebVTT subtitles, as running text: a sentence goes on from cue to cue."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ngramdb.files.reading import File, damaged
from ngramdb.readers.reader import Reader

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:]\d+)?"
_TIMING = re.compile(rf"\s*{_TIME}\s*--?>\s*{_TIME}")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}")
_WORD_TIME = re.compile(r"<\d[\d:.]*><c>")
_VOICE = re.compile(r"<v[. ][^<>]*>")
_SPEAKER = re.compile(r"(?:[-–—]|>>)\s*(?=\D)")
# A short word's full stop may be an abbreviation's, which is left to the segmenter.
_STOP = re.compile(r"(\w{5}\.|[!?。！？؟।])[\"'’”)\]]*$")
_PAUSE_SECONDS = 3


class _Cue(NamedTuple):
    start: int
    end: int
    lines: list[str]


def _paragraphs(file: File) -> Iterator[str]:
    cues = list(_cues(file))
    # Captions that scroll, as YouTube's do, show each line again above the next.
    scrolls = any(_WORD_TIME.search(line) for cue in cues for line in cue.lines)
    said: list[tuple[bool, str]] = []  # Whether a pause or a new speaker comes before the line.
    voice = ""
    for before, cue in zip([*cues[:1], *cues], cues, strict=False):
        is_paused = cue.start - before.end >= _PAUSE_SECONDS
        for line in cue.lines:
            named, voice = voice, found[0] if (found := _VOICE.match(line)) else voice
            line = html.unescape(_MARKUP.sub("", line)).replace("\\N", " ").strip()
            speaker = _SPEAKER.match(line)
            line = line[speaker.end() :] if speaker else line
            if line and not (scrolls and said and line == said[-1][1]):
                said.append(
                    (bool(speaker) or named != voice or (is_paused and not line[0].islower()), line)
                )
                is_paused = False
    # With next to no punctuation, only the lines say where sentences end.
    is_punctuated = sum(bool(re.search(r"[.!?。！？؟।]", line)) for _, line in said) * 20 > len(
        said
    )
    paragraph: list[str] = []
    for opens, line in said:
        has_ended = paragraph and _STOP.search(paragraph[-1][-8:])
        if paragraph and (opens or not is_punctuated or (has_ended and not line[0].islower())):
            yield " ".join(paragraph)
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield " ".join(paragraph)


def _cues(file: File) -> Iterator[_Cue]:
    cue, is_empty = None, True
    for is_filled, block in groupby(file.lines(), lambda line: line != "\n"):
        lines = [line.strip() for line in block if line.strip()] if is_filled else []
        is_empty = is_empty and (not lines or lines[0].startswith("WEBVTT"))
        timings = [_TIMING.match(line) if ">" in line else None for line in lines]
        if not any(timings) and file.suffix == ".vtt":  # The header, a note or a style.
            continue
        for place, (line, timing) in enumerate(zip(lines, timings, strict=True)):
            is_label = any(timings[place + 1 : place + 2]) and (not place or line.isdigit())
            if timing:
                times = [int(each or 0) for each in timing.groups()]
                yield (cue := _Cue(_seconds(*times[:3]), _seconds(*times[3:]), []))
            elif cue and not is_label:
                cue.lines.append(line)
    if cue is None and not is_empty:
        raise damaged(file, "it has no subtitle with a time")


def _seconds(hours: int, minutes: int, seconds: int) -> int:
    return 3600 * hours + 60 * minutes + seconds


SUBTITLES = Reader.of_paragraphs((".srt", ".vtt"), _paragraphs)
