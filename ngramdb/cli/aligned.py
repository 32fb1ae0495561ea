"""Rows as a table for people to read."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from rich.cells import cell_len

from ngramdb.cli.terminal import harmless
from ngramdb.display.serialising import converting_values, is_number, json_of


def as_table(parts: Iterable[pa.Table]) -> Iterator[str]:
    """The rows as text in aligned columns, a part at a time."""
    widths: list[int] = []
    for part in parts:
        if widths and not part.num_rows:
            continue
        with converting_values():
            columns = [column.to_pylist() for column in part.columns]
        if not widths:  # The first part has the header.
            named = zip(part.column_names, columns, strict=True)
            columns = [[name, *column] for name, column in named]
        cells = [[readable(value) for value in column] for column in columns]
        sizes = [[_width(cell) for cell in column] for column in cells]
        widths = [
            max(width, *column)
            for width, column in zip(widths or [0] * len(sizes), sizes, strict=True)
        ]
        for index, field in enumerate(part.schema):
            # A concordance's left context ends at its match.
            right = is_number(field.type) or field.name == "left"
            # One very long cell must not pad every other to its width.
            width = widths[index] if right else min(widths[index], 100)
            cells[index] = [
                " " * (width - size) + cell if right else cell + " " * (width - size)
                for cell, size in zip(cells[index], sizes[index], strict=True)
            ]
        yield "".join("  ".join(row).rstrip() + "\n" for row in zip(*cells, strict=True))


def readable(value: Any) -> str:
    """A cell's text, on one line and with no control characters."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, bool | list | dict):
        value = json_of(value)
    text = "" if value is None else str(value)
    return text if text.isprintable() else harmless(text).replace("\t", " ").replace("\n", "\\n")


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)
