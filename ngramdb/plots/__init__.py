"""Figures for the tables that the API returns. Each function gives a matplotlib Figure.

A table is a DataFrame, as the method of the same name returns it.
"""

import warnings
from pathlib import Path
from typing import IO, Any

import duckdb
import numpy as np
import pyarrow as pa
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ngramdb.commands.groups import StrPath
from ngramdb.display.fonts import text_style
from ngramdb.display.results import Matrix
from ngramdb.errors import OptionError
from ngramdb.models.live.methods.simple_good_turing import smoothed_counts
from ngramdb.plots.drawing import (
    BLUE,
    ORANGE,
    PrintFigure,
    as_labels,
    column_of,
    figure_of,
    label_axis,
)
from ngramdb.plots.trends import trend
from ngramdb.runtime.files.atomic import replacing

__all__ = [
    "check_path",
    "compare",
    "keywords",
    "matrix",
    "save",
    "spectrum",
    "top",
    "trend",
    "write",
]

_MOST_BARS = 30
_MOST_WRITTEN_CELLS = 225


def spectrum(table: Any) -> Figure:
    """The ten lowest counts, the ten highest, and N_c on log-log axes with the fitted line."""
    counts, types = column_of(table, "count"), column_of(table, "types")
    figure = PrintFigure((12, 3.8))
    low, high, whole = figure.subplots(1, 3)
    for axes, part, title in ((low, slice(10), "lowest"), (high, slice(-10, None), "highest")):
        places = range(len(counts[part]))
        axes.bar_label(axes.bar(places, types[part], color=BLUE), fmt="{:,.0f}", fontsize=8)
        axes.set_xticks(
            places, [str(count) for count in counts[part]], rotation=45 * (axes is high)
        )
        axes.set(title=f"The ten {title} counts", xlabel="count $c$", ylabel="types $N_c$")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    whole.set(title="All counts", xlabel="count $c$", ylabel="types $N_c$")
    if not len(counts):
        return figure
    with duckdb.connect() as connection:
        connection.register("given", pa.table({"count": counts, "types": types}))
        fit = connection.sql(f"{smoothed_counts('FROM given')} ORDER BY count").to_arrow_table()
    whole.loglog(counts, types, ".", color=BLUE, label="$N_c$")
    if (slope := fit["slope"][0].as_py()) is not None:
        averaged = column_of(fit, "averaged")
        whole.loglog(counts, averaged, "x", ms=3, color="0.6", zorder=1, label="averaged over gaps")
        line = column_of(fit, "line")
        whole.loglog(counts, line, color=ORANGE, label=f"fitted line, slope {slope:.2f}")
    whole.legend()
    return figure


def top(table: Any, spectrum: Any = None) -> Figure:
    """Bars for the first rows, and rank against frequency for all rows or for a whole spectrum."""
    ngrams, counts = column_of(table, "ngram")[:_MOST_BARS], column_of(table, "count")
    figure = PrintFigure((9, max(3.5, 1.2 + 0.24 * len(ngrams))))
    bars, zipf = figure.subplots(1, 2)
    drawn = bars.barh(range(len(ngrams)), counts[:_MOST_BARS], color=BLUE)
    bars.bar_label(drawn, fmt="{:,.0f}", fontsize=8, padding=2)
    bars.set_yticks(range(len(ngrams)), as_labels(ngrams), **text_style(ngrams))
    bars.set(title="Most frequent", xlabel="count")
    bars.margins(x=0.1, y=0.01)
    bars.invert_yaxis()

    counts, types = np.unique(counts, return_counts=True)
    if spectrum is not None:
        counts, types = column_of(spectrum, "count"), column_of(spectrum, "types")
    order = np.argsort(-counts)
    last = np.cumsum(types[order])
    if len(last):
        ranks = np.column_stack([last - types[order] + 1, last]).ravel()
        zipf.loglog(ranks, np.repeat(counts[order], 2), color=BLUE)
    zipf.set(title="Rank against frequency", xlabel="rank", ylabel="count")
    return figure


def keywords(table: Any) -> Figure:
    """Bars for the first rows: the evidence for each difference, and its size."""
    ngrams = column_of(table, "ngram")[:_MOST_BARS]
    figure = PrintFigure((9, max(3.5, 1.2 + 0.24 * len(ngrams))))
    evidence, size = figure.subplots(1, 2, sharey=True)
    colours = np.where(column_of(table, "log_ratio")[:_MOST_BARS] < 0, ORANGE, BLUE)
    for axes, name, title, unit in (
        (evidence, "log_likelihood", "Evidence", "log likelihood $G^2$"),
        (size, "log_ratio", "Size of the difference", "log ratio: 1 is twice as frequent"),
    ):
        drawn = axes.barh(range(len(ngrams)), column_of(table, name)[:_MOST_BARS], color=colours)
        axes.bar_label(drawn, fmt="{:,.1f}", fontsize=8, padding=2)
        axes.set(title=title, xlabel=unit)
        axes.margins(x=0.12, y=0.01)
    evidence.set_yticks(range(len(ngrams)), as_labels(ngrams), **text_style(ngrams))
    evidence.invert_yaxis()
    return figure


def matrix(table: Any) -> Figure:
    """A heat map of counts or probabilities."""
    if not isinstance(table, Matrix):
        table = Matrix(list(table.index), list(table.columns), table.to_numpy())
    is_counts = table.cells.dtype.kind == "i"
    scale = PowerNorm(0.5, 0, table.cells.max(initial=0) or 1)
    measure = "count" if is_counts else "probability"
    axes = _heat_map(table.cells, table.contexts, table.words, scale, measure)
    axes.set(xlabel="word", ylabel="context")
    return figure_of(axes)


def compare(table: Any) -> Figure:
    """A heat map of perplexities. A model's own training text is in brackets, and not coloured."""
    models, texts = (list(dict.fromkeys(column_of(table, name))) for name in ("model", "text"))
    cells = column_of(table, "perplexity").astype(float).reshape(len(models), len(texts))
    training = column_of(table, "training").reshape(cells.shape)
    coloured = np.ma.masked_where(training | np.isinf(cells), cells)
    scale = LogNorm() if coloured.count() else Normalize(0, 1)
    axes = _heat_map(coloured, models, texts, scale, "perplexity", cell=0.9)
    axes.set(xlabel="text", ylabel="model", title="(in brackets: training text)")
    for (row, column), value in np.ndenumerate(cells):
        if training[row, column] or np.isinf(value):
            shown = f"({value:.4g})" if training[row, column] else "∞"
            axes.text(column, row, shown, ha="center", va="center", fontsize=8, color="0.4")
    return figure_of(axes)


def check_path(path: StrPath) -> None:
    """Raise `OptionError` unless the path's extension is one that a figure can have."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise OptionError(f"cannot plot to '{path}'. End its name in .png, .svg or .pdf.")


def save(figure: Figure, path: StrPath) -> None:
    """Save the figure at `path`, in the format that its extension names."""
    check_path(path)
    with replacing(path) as file:
        write(figure, file, Path(path).suffix.lower()[1:])


def write(figure: Figure, file: IO[bytes], format: str) -> None:
    """Write the figure to an open file. The `format` is png, svg or pdf."""
    # Publishers ask for TrueType fonts in a PDF, and `text_style` has named what no font has.
    with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=format, dpi=300)


def _heat_map(
    cells: Any,
    rows: list[str],
    columns: list[str],
    scale: Normalize,
    measure: str,
    cell: float = 0.45,
) -> Axes:
    width, height = (min(2.4 + cell * len(each), 13) for each in (columns, rows))
    figure = PrintFigure((width + 1.2, height))
    axes = figure.subplots()
    if not cells.size:
        return axes
    image = axes.imshow(cells, cmap="Blues", norm=scale, aspect="auto")
    bar = figure.colorbar(image, label=measure, format=FuncFormatter(lambda value, _: f"{value:g}"))
    bar.ax.yaxis.set_minor_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    label_axis(axes.xaxis, columns, rotation=60, ha="right", rotation_mode="anchor")
    label_axis(axes.yaxis, rows)
    if cells.size <= _MOST_WRITTEN_CELLS:
        for (row, column), value in np.ndenumerate(cells):
            if cells[row, column] is np.ma.masked:
                continue
            colour = "white" if scale(value) > 0.6 else "black"
            shown = (
                f"{value:.2g}" if value < 1 else f"{value:.4g}" if value < 1000 else f"{value:.0f}"
            )
            axes.text(column, row, shown, ha="center", va="center", fontsize=7, color=colour)
    return axes
