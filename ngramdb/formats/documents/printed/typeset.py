"""Make paragraphs of the lines on printed pages."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ngramdb.formats.documents.printed.drop_caps import with_drop_caps_joined
from ngramdb.formats.documents.printed.layout import Line
from ngramdb.formats.documents.printed.line_numbers import without_line_numbers
from ngramdb.formats.wording import HYPHENS, SOFT_HYPHEN, Wording, broken_word

_PAGE_NUMBER = re.compile(r"(?i)\W*(page )?(#|[ivx]{1,6})( (of|/) #)?\W*")
_BULLET = re.compile(r"[•◦▪‣\uf0a7\uf0b7]\s*")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]{2}")
_MARGIN_LINES = 2
_LEAST_REPEATS = 3
_MOST_NOTE_LINES = 40
_FULL = 0.7  # A line that has this share of its column's width may run on.
_NEIGHBOURS = 4  # So many lines on either side show whether a line is in a narrow column.


def paragraphs(pages: list[list[Line]]) -> Iterator[str]:
    """The running text of the pages, each of which is a list of its lines in the file's order."""
    pages = _without_margins(without_line_numbers(_without_watermarks(pages)))
    lines = [line for page in pages for line in with_drop_caps_joined(page)]
    _finish_words_above_notes(lines)
    drops = [a.level - b.level for a, b in pairwise(lines) if a.level - b.level > a.height / 2]
    leading = float(np.quantile(drops or [0], 0.25))
    width = float(np.quantile([line.width for line in lines] or [0], 0.75))
    endings = _endings(lines)
    parts: list[str] = []
    for place, (line, following) in enumerate(zip(lines, [*lines[1:], None], strict=False)):
        text = _BULLET.sub("", line.text, count=1) if _BULLET.match(line.text) else line.text
        if place in endings:
            parts.append(text[:-1] + endings[place])
        elif following is None or _ends_paragraph(lines, place, leading, width):
            yield "".join([*parts, text])
            parts = []
        else:
            parts.append(text if _UNSPACED.match(text[-1:] + following.text[0]) else f"{text} ")


def _is_resized(line: Line, following: Line) -> bool:
    return abs(line.height - following.height) > 0.15 * line.height


def _ends_paragraph(lines: list[Line], place: int, leading: float, width: float) -> bool:
    line, following = lines[place], lines[place + 1]
    is_resized = _is_resized(line, following)
    # More than the usual drop, and more than large type needs by itself.
    is_apart = line.level - following.level > max(1.2 * leading, 1.3 * line.height)
    if following.text[0].islower():
        return is_apart and is_resized
    if is_apart or is_resized or _BULLET.match(following.text):
        return True
    return line.width < _FULL * width and not _fills_narrow_column(lines, place, width)


def _fills_narrow_column(lines: list[Line], place: int, usual_width: float) -> bool:
    """Whether a short line is as long as its neighbours, and they are prose rather than a list."""
    line = lines[place]
    if line.text[-1] in ".!?:;" or line.text.count(" ") < 2:
        return False
    column = [
        other
        for other in lines[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
        if other.width < _FULL * usual_width and abs(other.left - line.left) < 2 * line.height
    ]
    widest = max(other.width for other in column) if column else 0
    full = [other for other in column if other.width >= _FULL * widest]
    if line not in full or len(full) < max(3, 0.7 * len(column)):
        return False
    return any(other.text[0].islower() for other in column[1:])


def _endings(lines: list[Line]) -> dict[int, str]:
    """For each line that breaks a word, what stays of its hyphen."""
    broken = {
        place: halves
        for place, (line, following) in enumerate(pairwise(lines))
        if line.text[-1] in HYPHENS
        and not _is_note_below(line, following)
        and (halves := broken_word(line.text[:-1], following.text))
    }
    wording = Wording(" ".join(_unbroken(lines)))
    # Word processors break only words that have a hyphen. The words that recur show which this is.
    whole = sum("".join(halves) in wording for halves in broken.values())
    breaks_any_word = whole >= sum(wording.hyphenates(*halves) for halves in broken.values())

    def stays(hyphen: str, first: str, second: str) -> bool:
        if hyphen == SOFT_HYPHEN or first + second in wording:
            return False
        is_mixed = not (first + second).isalpha() or (second[0].isupper() and not first.isupper())
        are_words = all(len(half) > 3 and half in wording for half in (first, second))
        return not breaks_any_word or is_mixed or are_words or wording.hyphenates(first, second)

    endings = {}
    for place, (first, second) in broken.items():
        hyphen = lines[place].text[-1]
        if hyphen != SOFT_HYPHEN and wording.is_suspended(first, lines[place + 1].text):
            endings[place] = "- "
        else:
            endings[place] = "-" if stays(hyphen, first, second) else ""
    return endings


def _finish_words_above_notes(lines: list[Line]) -> None:
    """Where footnotes part the halves of a broken word, move the second half up to the first."""
    for place in range(len(lines) - 1):
        line = lines[place]
        if line.text[-1] not in HYPHENS or not _is_note_below(line, lines[place + 1]):
            continue
        for later in range(place + 2, min(place + 2 + _MOST_NOTE_LINES, len(lines))):
            resumed = lines[later]
            if not _is_resized(line, resumed):
                half, _, rest = resumed.text.partition(" ")
                if half[0].islower() and rest.strip() and resumed.level > line.level:
                    lines[later] = resumed._replace(text=rest.strip())
                    lines[place] = line._replace(text=line.text[:-1] + half)
                break


def _is_note_below(line: Line, following: Line) -> bool:
    """Whether the following line is in another size of type, below a gap, as a footnote is."""
    return _is_resized(line, following) and line.level - following.level > 1.3 * line.height


def _unbroken(lines: list[Line]) -> Iterator[str]:
    """The lines without the halves of broken words."""
    is_broken = False
    for line in lines:
        text = line.text.partition(" ")[2] if is_broken else line.text
        is_broken = line.text[-1] in HYPHENS
        yield text.rpartition(" ")[0] if is_broken else text


def _without_watermarks(pages: list[list[Line]]) -> list[list[Line]]:
    """Leave out the diagonal lines that stand on several pages, and on at least half of all."""
    repeats = Counter(
        text for page in pages for text in {line.text for line in page if line.is_diagonal}
    )
    marks = {text for text, count in repeats.items() if count >= max(2, len(pages) / 2)}
    # A document that has no other text keeps them.
    kept = [[e for e in page if not (e.is_diagonal and e.text in marks)] for page in pages]
    return kept if any(kept) else pages


def _without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    """Leave out page numbers, and the heads and feet that stand in one place on many pages."""

    def shape(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "#", line.text), round(line.level / 3)

    usual = float(np.median([line.height for page in pages for line in page]))

    def margins(page: list[Line]) -> list[Line]:
        """The first and last lines that a gap sets apart from the body."""
        found = []
        for side in (sorted(page, key=lambda line: sign * line.level) for sign in (1, -1)):
            for count, (line, inner) in enumerate(pairwise(side[: _MARGIN_LINES + 1]), 1):
                if abs(line.level - inner.level) > 1.5 * line.height:
                    found += side[:count]
        return [line for line in found if line.is_outer and line.height < 1.1 * usual]

    outer = [set(margins(page)) for page in pages]
    repeats = Counter(each for lines in outer for each in set(map(shape, lines)))
    least = max(min(_LEAST_REPEATS, len(pages)), 2)

    def may_be_margin(line: Line) -> bool:
        return repeats[shape(line)] >= least or bool(_PAGE_NUMBER.fullmatch(shape(line)[0]))

    suspects = [set(filter(may_be_margin, own)) for own in outer]
    # A line that stands where another page has its body is a heading, such as `Letter 3`.
    levels = [
        e.level for page, own in zip(pages, suspects, strict=True) for e in page if e not in own
    ]
    low, high = np.quantile(levels or [0], [0.005, 0.995], method="nearest")
    return [
        [line for line in page if line not in own or low - 2 <= line.level <= high + 2]
        for page, own in zip(pages, suspects, strict=True)
    ]
