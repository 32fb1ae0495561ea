"""What all the figures share: their canvas, colours and labels."""

import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ngramdb.display.fonts import text_style

BLUE, ORANGE = "#3b6ea5", "#d9772b"

_MOST_LABELS = 80


class PrintFigure(Figure):
    """A figure of a `size` in inches, at the resolution that print needs."""

    def __init__(self, size: tuple[float, float]) -> None:
        super().__init__(size, 300, layout="constrained")

    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure without pyplot."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


def label_axis(axis: Any, names: list[str], **style: Any) -> None:
    """Put the `names` at 0, 1, 2 and so on. Of very many, only some are shown."""
    places = range(0, len(names), len(names) // _MOST_LABELS + 1)
    labels = as_labels([names[place] for place in places])
    axis.set_ticks(places, labels, **style, **text_style(labels))


def figure_of(axes: Axes) -> Figure:
    """The figure that the `axes` are in."""
    assert isinstance(axes.figure, Figure)
    return axes.figure


def column_of(table: Any, name: str) -> Any:
    """A column of a DataFrame or an Arrow table, as a NumPy array."""
    return np.asarray(table[name].to_pylist() if isinstance(table, pa.Table) else table[name])


def as_labels(texts: Any) -> list[str]:
    """The `texts`, cut short and without control characters."""
    shown = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "�", str(text)) for text in texts)
    return [text if len(text) <= 40 else text[:39] + "…" for text in shown]
