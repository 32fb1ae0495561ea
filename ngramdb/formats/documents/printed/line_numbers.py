"""Leave out the numbers that count lines in a margin, but not those of a list or a table."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ngramdb.formats.documents.printed.layout import EndNumber, Line

_SPARSE_STEPS = (5, 10)  # No list counts in fives, with five lines to each item.


class _Found(NamedTuple):
    page: int
    place: int  # Of its line on the page.
    number: EndNumber


def without_line_numbers(pages: list[list[Line]]) -> list[list[Line]]:
    """The pages' lines without their numbers, if they are numbered."""
    rests: dict[tuple[int, int], Line | None] = {}
    for column in _columns(pages):
        by_page: dict[int, list[_Found]] = {}
        for found in column:
            by_page.setdefault(found.page, []).append(found)
        numbered = {page: own for page, own in by_page.items() if _is_in_margin(own, pages[page])}
        if _counts_lines(numbered, pages):
            for own in numbered.values():
                rests |= {(found.page, found.place): found.number.rest for found in own}
    if not rests:
        return pages
    return [
        [kept for place, line in enumerate(lines) if (kept := rests.get((page, place), line))]
        for page, lines in enumerate(pages)
    ]


def _columns(pages: list[list[Line]]) -> Iterator[list[_Found]]:
    """The numbers that stand above one another, through all pages."""
    numbers = [
        _Found(page, place, number)
        for page, lines in enumerate(pages)
        for place, line in enumerate(lines)
        for number in line.numbers
    ]
    column: list[_Found] = []
    for found in sorted(numbers, key=lambda found: found.number.box.centre):
        if column and found.number.box.centre - column[-1].number.box.centre > 5:
            yield column
            column = []
        column.append(found)
    yield column


def _text_beside(column: list[_Found], lines: list[Line]) -> list[Line]:
    """A page's lines without the numbers of this column, and without any that is only a number."""
    rests = {found.place: found.number.rest for found in column}
    kept = (rests.get(place, line) for place, line in enumerate(lines))
    return [line for line in kept if line and not line.text.isdecimal()]


def _is_in_margin(column: list[_Found], lines: list[Line]) -> bool:
    """Whether the page's text keeps clear of the column, but for a head or a foot."""
    centre = column[0].number.box.centre
    text = _text_beside(column, lines)
    across = [line for line in text if line.left - line.height / 2 < centre < line.right]
    top = max(found.number.box.top for found in column)
    if any(0 < line.level + line.height - top < 2 * line.height for line in across):
        return False  # The column has a heading, as a table's has.
    return len(across) <= min(len(text) / 8, 3)


def _counts_lines(columns: dict[int, list[_Found]], pages: list[list[Line]]) -> bool:
    """Whether the numbers go up as the lines beside them do. `columns` are by their pages."""
    steps: Counter[int] = Counter()
    pairs = lines = wrapped = 0
    for page, column in columns.items():
        if len(column) < 2:
            continue
        text = _text_beside(column, pages[page])
        numbers = sorted((found.number for found in column), key=lambda each: -each.box.bottom)
        text = _nearest_column(text, numbers[0].box.centre)
        levels = sorted({round(line.level + line.height / 2) for line in text})
        for upper, lower in pairwise(numbers):
            step = lower.value - upper.value
            between = bisect(levels, upper.box.bottom) - bisect(levels, lower.box.bottom)
            pairs += 1
            # Blank lines may be counted too.
            if step > 0 and step // 2 <= between <= step:
                steps[step] += 1
        lines += len(text)
        wrapped += _wrapped_lines(text)
    if not steps or steps.total() < 0.7 * pairs:
        return False
    if steps.most_common(1)[0][0] in _SPARSE_STEPS:
        return True
    # A list or a table may have a number on every line too, but its lines do not run on.
    return pairs >= 2 and wrapped >= lines / 4


def _nearest_column(text: list[Line], centre: float) -> list[Line]:
    """Of a page in several columns, the lines of the one that is next to the numbers."""
    if not text:
        return text
    usual = median(line.width for line in text)
    longer = [line for line in text if line.width >= usual]
    nearest = min(longer, key=lambda line: min(abs(line.left - centre), abs(line.right - centre)))
    return [line for line in text if line.left < nearest.right and nearest.left < line.right]


def _wrapped_lines(text: list[Line]) -> int:
    """How many lines are full, and break off within a sentence that the next one takes up."""
    widest = max((line.width for line in text), default=0)
    count = 0
    for line, following in pairwise(text):
        next_word = following.text.partition(" ")[0]
        with_next_word = line.width * (1 + (len(next_word) + 2) / len(line.text))
        is_full = with_next_word > widest and line.width > 12 * line.height
        breaks_off = line.text[-1].isalpha() or line.text[-1] in ",-"
        if is_full and breaks_off and next_word[0].isalpha() and not next_word[0].isupper():
            count += 1
    return count
