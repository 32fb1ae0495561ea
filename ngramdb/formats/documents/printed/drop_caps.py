"""Join the large capital that opens a paragraph to the rest of its word."""

from ngramdb.formats.documents.printed.layout import Line


def with_drop_caps_joined(page: list[Line]) -> list[Line]:
    """The page's lines, with each drop cap at the start of the top line that stands beside it."""
    lines = list(page)
    for cap in page:
        if len(cap.text) != 1 or not cap.text.isupper():
            continue
        beside = [line for line in lines if _is_beside(cap, line)]
        first = max(beside, key=lambda line: line.level, default=None)
        # A capital that stands on the line's own baseline has not been dropped.
        if first and first.text[0].islower() and first.level - cap.level > first.height:
            lines[lines.index(first)] = first._replace(text=cap.text + first.text)
            lines.remove(cap)
    return lines


def _is_beside(cap: Line, line: Line) -> bool:
    return (
        cap.height > 2 * line.height
        and abs(line.left - cap.right) < line.height / 2
        and cap.level < line.level < cap.level + cap.height
    )
