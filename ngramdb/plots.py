"""Figures for the tables that the API returns. Each function gives a matplotlib Figure.

A table is a DataFrame, as the method of the same name returns it.
"""

import io
import re
import warnings
from contextlib import suppress
from itertools import cycle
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
from ngramdb.runtime.files.atomic import replacing

_MOST_BARS = 30
_MOST_LABELS = 80
_MOST_WRITTEN_CELLS = 225
_BLUE, _ORANGE = "#3b6ea5", "#d9772b"
# Series differ in more than colour, since print may have none. The lengths share no factor.
_COLOURS = (_BLUE, _ORANGE, "#222222", "#3a9470", "#a8559b", "#8a6d1d")
_DASHES = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
_MARKERS = "os^Dvx*"
_HATCHES = ("", "/////", "....", "xxxx", "||||", "\\" * 5, "oo")


class _Figure(Figure):
    def __init__(self, size: tuple[float, float]) -> None:
        super().__init__(size, 300, layout="constrained")

    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure without pyplot."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


def spectrum(table: Any) -> Figure:
    """The ten lowest counts, the ten highest, and N_c on log-log axes with the fitted line."""
    counts, types = _column(table, "count"), _column(table, "types")
    figure = _Figure((12, 3.8))
    low, high, whole = figure.subplots(1, 3)
    for axes, part, title in ((low, slice(10), "lowest"), (high, slice(-10, None), "highest")):
        places = range(len(counts[part]))
        axes.bar_label(axes.bar(places, types[part], color=_BLUE), fmt="{:,.0f}", fontsize=8)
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
    whole.loglog(counts, types, ".", color=_BLUE, label="$N_c$")
    if (slope := fit["slope"][0].as_py()) is not None:
        averaged = _column(fit, "averaged")
        whole.loglog(counts, averaged, "x", ms=3, color="0.6", zorder=1, label="averaged over gaps")
        line = _column(fit, "line")
        whole.loglog(counts, line, color=_ORANGE, label=f"fitted line, slope {slope:.2f}")
    whole.legend()
    return figure


def top(table: Any, spectrum: Any = None) -> Figure:
    """Bars for the first rows, and rank against frequency for all rows or for a whole spectrum."""
    ngrams, counts = _column(table, "ngram")[:_MOST_BARS], _column(table, "count")
    figure = _Figure((9, max(3.5, 1.2 + 0.24 * len(ngrams))))
    bars, zipf = figure.subplots(1, 2)
    drawn = bars.barh(range(len(ngrams)), counts[:_MOST_BARS], color=_BLUE)
    bars.bar_label(drawn, fmt="{:,.0f}", fontsize=8, padding=2)
    bars.set_yticks(range(len(ngrams)), _labels(ngrams), **text_style(ngrams))
    bars.set(title="Most frequent", xlabel="count")
    bars.margins(x=0.1, y=0.01)
    bars.invert_yaxis()

    counts, types = np.unique(counts, return_counts=True)
    if spectrum is not None:
        counts, types = _column(spectrum, "count"), _column(spectrum, "types")
    order = np.argsort(-counts)
    last = np.cumsum(types[order])
    if len(last):
        ranks = np.column_stack([last - types[order] + 1, last]).ravel()
        zipf.loglog(ranks, np.repeat(counts[order], 2), color=_BLUE)
    zipf.set(title="Rank against frequency", xlabel="rank", ylabel="count")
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
    return _figure_of(axes)


def compare(table: Any) -> Figure:
    """A heat map of perplexities. A model's own training text is in brackets, and not coloured."""
    models, texts = (list(dict.fromkeys(_column(table, name))) for name in ("model", "text"))
    cells = _column(table, "perplexity").astype(float).reshape(len(models), len(texts))
    training = _column(table, "training").reshape(cells.shape)
    coloured = np.ma.masked_where(training | np.isinf(cells), cells)
    scale = LogNorm() if coloured.count() else Normalize(0, 1)
    axes = _heat_map(coloured, models, texts, scale, "perplexity", cell=0.9)
    axes.set(xlabel="text", ylabel="model", title="(in brackets: training text)")
    for (row, column), value in np.ndenumerate(cells):
        if training[row, column] or np.isinf(value):
            shown = f"({value:.4g})" if training[row, column] else "∞"
            axes.text(column, row, shown, ha="center", va="center", fontsize=8, color="0.4")
    return _figure_of(axes)


def trend(table: Any, rate: str = "per_million") -> Figure:
    """A line for each phrase over numbers or dates, and bars for anything else."""
    field = next(iter(getattr(table, "column_names", None) or table.columns))
    values, ngrams, rates = (_column(table, name) for name in (field, "ngram", rate))
    series = {each: rates[ngrams == each] for each in dict.fromkeys(ngrams)}
    values = values[ngrams == ngrams[0]] if len(ngrams) else values
    measure = "per million " + ("words" if rate.endswith("words") else "tokens")
    if smoothing := _smoothing_of(table):
        measure += f"\n(smoothed: {smoothing})"
    scale = _as_scale(values)
    axes, drawn = (
        _bars(values, series, measure) if scale is None else _lines(scale, series, measure)
    )
    (axes.yaxis if scale is None else axes.xaxis).set_label_text(
        _labels([field])[0], **text_style([field])
    )
    names = _labels(series)
    legend = axes.legend(
        drawn,
        names,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=min(len(names), 4) or 1,
        frameon=False,
        handlelength=3,
    )
    for text in legend.get_texts():
        text.update(text_style(names))
    axes.spines[["top", "right"]].set_visible(False)
    return _figure_of(axes)


def _smoothing_of(table: Any) -> str:
    """How a trend's rates were averaged, if they were."""
    if isinstance(table, pa.Table):
        return str((table.schema.metadata or {}).get(b"smoothing", b"").decode())
    return str(table.attrs.get("smoothing", ""))


def _as_scale(values: Any) -> Any:
    """The values as numbers or times, if they are such. What has no value is left out of a line."""
    given = [None if value is None or value != value else value for value in values.tolist()]
    filled = [value for value in given if value is not None]
    if filled and all(type(value) in (int, float) for value in filled):
        return np.array(given, float)
    with suppress(ValueError):
        if filled and all(re.match(r"\d{4}-\d\d($|-)", str(value)) for value in filled):
            return np.array([value and str(value)[:19] for value in given], "datetime64[s]")
    return None


def _lines(scale: Any, series: dict[str, Any], measure: str) -> tuple[Axes, list[Any]]:
    axes = _Figure((7, 4)).subplots()
    if scale.dtype.kind == "f":
        is_whole = bool(np.all(np.nan_to_num(scale) % 1 == 0))
        axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=is_whole))
        axes.ticklabel_format(axis="x", useOffset=False)
    else:
        axes.tick_params(axis="x", labelrotation=30)
    styles = zip(cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS))
    drawn = [
        axes.plot(
            scale,
            rates,
            color=colour,
            ls=dash,
            marker=marker,
            ms=4,
            lw=1.3,
            markevery=len(scale) // 80 + 1,
            clip_on=False,
        )[0]
        for rates, (colour, dash, marker) in zip(series.values(), styles, strict=False)
    ]
    axes.set(ylabel=measure, ylim=(0, None))
    return axes, drawn


def _bars(values: Any, series: dict[str, Any], measure: str) -> tuple[Axes, list[Any]]:
    """They lie on their sides, so that the names can be read."""
    height = min(1.6 + len(values) * (0.1 + 0.09 * len(series)), 16)
    axes, thickness = (
        _Figure((7, height)).subplots(),
        0.8 / max(len(series), 1),
    )
    drawn = []
    for place, (rates, colour, hatch) in enumerate(
        zip(series.values(), cycle(_COLOURS), cycle(_HATCHES))
    ):
        middles = np.arange(len(values)) - 0.4 + (place + 0.5) * thickness
        fill = "white" if hatch else colour
        drawn.append(
            axes.barh(middles, rates, thickness, color=fill, edgecolor=colour, hatch=hatch, lw=0.6)
        )
    names = ["(none)" if value is None or value != value else str(value) for value in values]
    _label_axis(axes.yaxis, names, fontsize=8)
    axes.set(xlabel=measure, xlim=(0, None), ylim=(len(values) - 0.4, -0.6))
    return axes, drawn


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
    figure = _Figure((width + 1.2, height))
    axes = figure.subplots()
    if not cells.size:
        return axes
    image = axes.imshow(cells, cmap="Blues", norm=scale, aspect="auto")
    bar = figure.colorbar(image, label=measure, format=FuncFormatter(lambda value, _: f"{value:g}"))
    bar.ax.yaxis.set_minor_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    _label_axis(axes.xaxis, columns, rotation=60, ha="right", rotation_mode="anchor")
    _label_axis(axes.yaxis, rows)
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


def _label_axis(axis: Any, names: list[str], **style: Any) -> None:
    places = range(0, len(names), len(names) // _MOST_LABELS + 1)
    labels = _labels([names[place] for place in places])
    axis.set_ticks(places, labels, **style, **text_style(labels))


def _figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _column(table: Any, name: str) -> Any:
    return np.asarray(table[name].to_pylist() if isinstance(table, pa.Table) else table[name])


def _labels(texts: Any) -> list[str]:
    shown = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "�", str(text)) for text in texts)
    return [text if len(text) <= 40 else text[:39] + "…" for text in shown]
