"""Join the printed lines that XML marks, and the words that their ends break."""

import re

from ngramdb.formats.wording import HYPHENS, SOFT_HYPHEN, Wording, broken_word

# Marks for the end of a printed line, column or page. XML forbids these characters.
LINE_END = "\x04"
LINE_END_IN_WORD = "\x05"  # The element says `break="no"`.
_LINE_ENDS = re.compile(f"([{LINE_END}{LINE_END_IN_WORD}][{LINE_END}{LINE_END_IN_WORD} ]*)")
# A milestone may stand within a word. It parts words only after punctuation.
MILESTONE = "\x06"
_MILESTONE_BETWEEN_WORDS = re.compile(f"(?<=[.,;:!?]){MILESTONE}+(?=\\w)")

_BREAKING_HYPHENS = (SOFT_HYPHEN, "¬")  # These only ever break a word, and never join two.
_ALL_HYPHENS = (*HYPHENS, "¬", "⸗")


def joined_lines(paragraphs: list[str]) -> list[str]:
    """Return the `paragraphs` without these marks. They show one another how words are spelled."""
    paragraphs = list(map(_without_milestones, paragraphs))
    wording = Wording(" ".join(paragraphs))
    return [
        _without_line_ends(each, wording) if LINE_END in each or LINE_END_IN_WORD in each else each
        for each in paragraphs
    ]


def _without_milestones(paragraph: str) -> str:
    if MILESTONE not in paragraph:
        return paragraph
    paragraph = _MILESTONE_BETWEEN_WORDS.sub(" ", paragraph).replace(MILESTONE, "")
    return "\n".join(" ".join(line.split()) for line in paragraph.split("\n")).strip()


def _without_line_ends(paragraph: str, wording: Wording) -> str:
    """Join a paragraph's printed lines, and the words that their ends break."""
    pieces = _LINE_ENDS.split(paragraph)
    lines, ends = pieces[::2], pieces[1::2]
    joined = []
    for line, end, next_line in zip(lines, ends, lines[1:], strict=False):
        line = line.rstrip(" ")
        has_hyphen = line.endswith(_ALL_HYPHENS)
        if LINE_END_IN_WORD in end:
            joined.append(line[:-1] if has_hyphen else line)
        elif has_hyphen and (halves := broken_word(line[:-1], next_line)):
            joined.append(line[:-1] + _joint(halves[0], line[-1], halves[1], wording))
        elif line.endswith("\n") or next_line.startswith("\n"):
            joined.append(line)
        else:
            joined.append(f"{line} ")
    return "".join([*joined, lines[-1]]).strip()


def _joint(first: str, hyphen: str, second: str, wording: Wording) -> str:
    """Return what stands between two halves, in place of the `hyphen` at a line's end."""
    if hyphen in _BREAKING_HYPHENS or first + second in wording:
        return ""
    if wording.is_suspended(first, second):
        return "- "
    has_digit = first[-1].isdigit() or second[0].isdigit()
    starts_name = first[-1].islower() and second[0].isupper()
    if has_digit or starts_name or wording.hyphenates(first, second):
        return "-"
    return ""
