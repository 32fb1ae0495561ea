"""The cues of subtitle files: SubRip, WebVTT, SubViewer and SubStation Alpha."""

import html
import re
import warnings
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ngramdb.runtime.files.reading import File, damaged

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:](\d+))?"
_ARROW_TIMING = re.compile(rf"{_TIME}\s*--?>\s*{_TIME}")
_COMMA_TIMING = re.compile(rf"{_TIME},{_TIME}$")
_WEBVTT_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}")
_SPACING = re.compile(r"\\[Nh]|\[br\]|<br ?/?>")
_WORD_TIME = re.compile(r"<\d[\d:.]*><c>")
_VOICE = re.compile(r"<v[. ][^<>]*>")


class Line(NamedTuple):
    """A line's text, with no markup, and who says it if the file tells."""

    text: str
    voice: str = ""


class Cue(NamedTuple):
    """Lines that are shown together. Times are in seconds."""

    start: float
    end: float
    lines: list[Line]
    has_word_times: bool = False


def timed_cues(file: File) -> Iterator[Cue]:
    """The cues of a `.srt`, `.vtt` or `.sbv` file, where each is a line of times and then text."""
    for timing, written in _timed_lines(file):
        lines = []
        for line in written:
            text = html.unescape(_MARKUP.sub("", _SPACING.sub(" ", line))).strip()
            voice = _VOICE.match(line)
            if text:
                lines.append(Line(text, voice[0] if voice else ""))
        times = timing.groups("0")
        has_word_times = any(map(_WORD_TIME.search, written))
        yield Cue(_seconds(*times[:4]), _seconds(*times[4:]), lines, has_word_times)


def _timed_lines(file: File) -> list[tuple[re.Match[str], list[str]]]:
    """Each line of times, with the lines of text that follow it."""
    pattern = _COMMA_TIMING if file.suffix == ".sbv" else _ARROW_TIMING
    found: list[tuple[re.Match[str], list[str]]] = []
    has_text = False
    for _, block in groupby(file.lines(), lambda line: line == "\n"):
        # Files that were joined have a byte-order mark where each began.
        lines = [text for line in block if (text := line.lstrip("\ufeff").strip())]
        if not lines:
            continue
        timings = [pattern.match(line) for line in lines]
        if file.suffix == ".vtt" and not any(timings) and _WEBVTT_ASIDE.match(lines[0]):
            continue
        has_text = True
        for place, (line, timing) in enumerate(zip(lines, timings, strict=True)):
            is_before_timing = any(timings[place + 1 : place + 2])
            is_label = is_before_timing and (place == 0 or line.isdigit())
            if timing:
                if found and place == 0 and file.suffix == ".srt":
                    _drop_number(found[-1][1], len(found) + 1)
                found.append((timing, []))
            elif found and not is_label:
                found[-1][1].append(line)
    if has_text and not found:
        raise damaged(file, "it has no subtitle with a time")
    return found


def _drop_number(lines: list[str], number: int) -> None:
    """A blank line after a cue's `number` makes it look like the end of the `lines` before."""
    if lines[-1:] == [str(number)]:
        lines.pop()


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def substation_cues(file: File) -> Iterator[Cue]:
    """The cues of a `.ass` or `.ssa` file in order of time, without comments and drawings."""
    from pysubs2 import SSAFile
    from pysubs2.formats.substation import parse_tags

    # Styles say nothing of the words, and so a fault in one must not stop the reading.
    lines = [line.strip() for line in file.lines()]
    dialogue = "\n".join(line for line in lines if line.startswith("Dialogue:"))
    if not dialogue and any(lines) and "[script info]" not in map(str.lower, lines):
        raise damaged(file, "it has no subtitle with a time")
    try:
        with warnings.catch_warnings(action="ignore"):  # About margins and layers.
            events = SSAFile.from_string(dialogue, format_="ass").events
    except ValueError as error:
        raise damaged(file, error) from None
    shown = set()
    for event in sorted(events, key=lambda event: event.start):
        event.text = "".join(text for text, style in parse_tags(event.text) if not style.drawing)
        texts = tuple(filter(None, map(str.strip, event.plaintext.split("\n"))))
        # An outline or a shadow is made by showing the same text at once on several layers.
        if texts and (event.start, event.end, event.name, texts) not in shown:
            shown.add((event.start, event.end, event.name, texts))
            said = [Line(text, event.name) for text in texts]
            yield Cue(event.start / 1000, event.end / 1000, said)
