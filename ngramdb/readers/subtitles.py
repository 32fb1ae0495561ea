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
_SPACE_CODE = re.compile(r"\\[Nh]")  # SubStation's line break and fixed space.
_WORD_TIME = re.compile(r"<\d[\d:.]*><c>")
_VOICE = re.compile(r"<v[. ][^<>]*>")
_SPEAKER = re.compile(r"(?:[-–—]|>>)\s*(?=\D)")
# A short word's full stop may be an abbreviation's, which is left to the segmenter.
_STOP = re.compile(r"(\w{5}\.|[!?。！？؟।])[\"'’”)\]]*$")
_ANY_STOP = re.compile(r"[.!?。！？؟।]")
_PAUSE_SECONDS = 3
_MOST_ROLLED_LINES = 4


class _Cue(NamedTuple):
    start: int
    end: int
    lines: list[str]


class _Line(NamedTuple):
    """A line without its markup. It `opens` a turn if it has a speaker's dash, or a new voice."""

    text: str
    opens: bool


def _paragraphs(file: File) -> Iterator[str]:
    said = list(_said(list(_cues(file))))
    # With next to no punctuation, only the lines say where sentences end.
    is_punctuated = 20 * sum(bool(_ANY_STOP.search(line.text)) for line in said) > len(said)
    paragraph: list[str] = []
    for text, opens in said:
        has_ended = paragraph and _STOP.search(paragraph[-1][-8:]) and not text[0].islower()
        if paragraph and (opens or has_ended or not is_punctuated):
            yield " ".join(paragraph)
            paragraph = []
        paragraph.append(text)
    if paragraph:
        yield " ".join(paragraph)


def _said(cues: list[_Cue]) -> Iterator[_Line]:
    """The lines in order, each once. One that follows a pause opens a turn too."""
    shown = list(_shown(cues))
    repeats = [0, *map(_repeated_lines, shown, shown[1:])]
    if not _scrolls(cues, shown, repeats):
        repeats = [0] * len(cues)
    last_end = cues[0].start if cues else 0
    for cue, lines, repeated in zip(cues, shown, repeats, strict=False):
        new = lines[repeated:]
        if new and cue.start - last_end >= _PAUSE_SECONDS and not new[0].text[0].islower():
            new[0] = _Line(new[0].text, opens=True)
        yield from new
        last_end = cue.end


def _shown(cues: list[_Cue]) -> Iterator[list[_Line]]:
    """Each cue's lines that have text."""
    voice = ""
    for cue in cues:
        lines = []
        for written in cue.lines:
            is_new_voice = False
            if named := _VOICE.match(written):
                is_new_voice, voice = named[0] != voice, named[0]
            text = html.unescape(_MARKUP.sub("", written))
            if "\\" in text:
                text = _SPACE_CODE.sub(" ", text)
            text = text.strip()
            if dash := _SPEAKER.match(text):
                text = text[dash.end() :]
            if text:
                lines.append(_Line(text, is_new_voice or dash is not None))
        yield lines


def _repeated_lines(before: list[_Line], lines: list[_Line]) -> int:
    """How many of a cue's first lines are the last ones of the cue before."""
    if not lines or all(lines[0].text != line.text for line in before):
        return 0
    earlier, texts = ([line.text for line in each] for each in (before, lines))
    counts = range(min(len(before), len(lines), _MOST_ROLLED_LINES), 0, -1)
    return next((count for count in counts if earlier[-count:] == texts[:count]), 0)


def _scrolls(cues: list[_Cue], shown: list[list[_Line]], repeats: list[int]) -> bool:
    """Whether the captions roll up, as YouTube's do: each line is shown again above the next."""
    if any(_WORD_TIME.search(line) for cue in cues for line in cue.lines):
        return True
    has_rolled = any(0 < count < len(lines) for count, lines in zip(repeats, shown, strict=False))
    repeating = sum(count > 0 for count in repeats)
    return has_rolled and repeating >= max(2, len(cues) / 3)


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
