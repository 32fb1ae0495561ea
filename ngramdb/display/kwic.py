"""Lay concordance lines out: the matches in one column, and the words beside them kept."""

import html
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

Row = Mapping[str, Any]

CONTEXT = ("left", "match", "right")
_RIGHT_TO_LEFT_MARK, _LEFT_TO_RIGHT_MARK = "\u200f", "\u200e"
_LEAST_CONTEXT = 20


def is_right_to_left(row: Row) -> bool:
    """By most of the line's letters, so that one foreign name does not turn it round."""
    text = "".join(row[name] for name in CONTEXT)
    kinds = [] if text.isascii() else list(map(unicodedata.bidirectional, text))
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


class Layout:
    """Columns that fit a width. All values are text. The first rows fix the columns' widths."""

    def __init__(self, names: Sequence[str], rows: Sequence[Row], width: int) -> None:
        def needed(name: str) -> int:
            return max(map(cell_len, [name, *(row[name] for row in rows)]))

        self._widths = {name: min(needed(name), width // 5) for name in names}
        # In a narrow window, a line's numbers give way to its words.
        for name in ("position", "sentence", None):
            others = sum(
                size + 2 for each, size in self._widths.items() if each not in ("left", "right")
            )
            side = max((width - others - 2) // 2, 1)
            if side >= 2 * _LEAST_CONTEXT or name is None:
                break
            self._widths.pop(name, None)
        side = min(side, max(needed("left"), needed("right")))
        self._widths |= {"left": side, "right": side}

    def header(self) -> str:
        """The line that names the columns."""
        return self.line({name: name for name in self._widths})

    def line(self, row: Row, highlight: tuple[str, str] = ("", "")) -> str:
        """One hit as a line of text. `highlight` has what goes before and after its match."""
        before = [name for name in self._widths if name not in CONTEXT]
        cells = [
            _padded(_start_of(row[name], self._widths[name]), self._widths[name]) for name in before
        ]
        return "  ".join([*cells, self._context(row, highlight)]).rstrip()

    def _context(self, row: Row, highlight: tuple[str, str]) -> str:
        side, room = self._widths["left"], self._widths["match"] + self._widths["right"]
        match = _start_of(row["match"], room)
        marked, rest = match.join(highlight), room - cell_len(match)
        if not is_right_to_left(row):
            left = _end_of(row["left"], side)
            return (
                f"{' ' * (side - cell_len(left))}{left}  {marked}  {_start_of(row['right'], rest)}"
            )
        # The terminal turns the whole run round, which brings what follows the match to its left.
        right = _start_of(row["right"], side)
        run = f"{_end_of(row['left'], rest)}  {marked}  {right}"
        padding = _LEFT_TO_RIGHT_MARK + " " * (side - cell_len(right)) + _LEFT_TO_RIGHT_MARK
        return padding + _RIGHT_TO_LEFT_MARK + run + _RIGHT_TO_LEFT_MARK


def as_html(names: Sequence[str], rows: Sequence[Row], caption: str) -> str:
    """The `rows` as a table with the columns `names`, for a notebook."""
    others = [name for name in names if name not in CONTEXT]

    def cell(text: str, style: str, direction: str = "auto") -> str:
        return f'<td dir="{direction}" style="white-space:nowrap;{style}">{html.escape(text)}</td>'

    def cells(row: Row) -> Iterator[str]:
        direction = "rtl" if is_right_to_left(row) else "ltr"
        first, match, last = (row[name] for name in CONTEXT[:: -1 if direction == "rtl" else 1])
        yield from (cell(row[name], "text-align:left;opacity:.7") for name in others)
        yield cell(first, "text-align:right", direction)
        yield cell(match, "text-align:center;font-weight:bold", direction)
        yield cell(last, "text-align:left", direction)

    head = "".join(f'<th style="text-align:left">{html.escape(name)}</th>' for name in others)
    body = "".join(f"<tr>{''.join(cells(row))}</tr>" for row in rows)
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{html.escape(caption)}</caption>'
        f'<thead><tr>{head}<th colspan="3"></th></tr></thead><tbody>{body}</tbody></table>'
    )


def _start_of(text: str, width: int) -> str:
    text = text[: 2 * width]
    while cell_len(text) > width:
        text = text[: -max((cell_len(text) - width) // 2, 1)]
    return text


def _end_of(text: str, width: int) -> str:
    return _start_of(text[::-1], width)[::-1]


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
