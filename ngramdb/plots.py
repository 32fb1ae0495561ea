"""Figures for the tables that the API returns. Each function gives a matplotlib Figure.

A table is a DataFrame, as the method of the same name returns it.
"""

import io
import re
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ngramdb.analysis.matrix import Matrix
from ngramdb.errors import OptionError
from ngramdb.files.atomic import replacing
from ngramdb.files.paths import StrPath
from ngramdb.models.methods.simple_good_turing import smoothed_counts

_MOST_BARS = 30
_MOST_LABELS = 60
_MOST_WRITTEN_CELLS = 225
_BLUE, _ORANGE = "#3b6ea5", "#d9772b"
# Tried, where installed, for scripts that matplotlib's own font lacks.
_OTHER_FONTS = (
    r"Noto Sans( CJK SC| Devanagari| Arabic| Thai)?|PingFang SC|Microsoft YaHei|Nirmala UI"
)


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure without pyplot."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def spectrum(table: Any) -> Figure:
    """The ten lowest counts, the ten highest, and N_c on log-log axes with the fitted line."""
    counts, types = _column(table, "count"), _column(table, "types")
    figure = _Figure((14, 4.2), layout="constrained")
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
    slope, intercept = fit["slope"][0].as_py(), fit["intercept"][0].as_py()
    if slope is not None:
        averaged = _column(fit, "averaged")
        whole.loglog(counts, averaged, "x", ms=3, color="0.6", zorder=1, label="averaged over gaps")
        line = np.exp(intercept + slope * np.log(counts))
        whole.loglog(counts, line, color=_ORANGE, label=f"fitted line, slope {slope:.2f}")
    whole.legend()
    return figure


def top(table: Any, spectrum: Any = None) -> Figure:
    """Bars for the first rows, and rank against frequency for all rows or for a whole spectrum."""
    ngrams, counts = _column(table, "ngram")[:_MOST_BARS], _column(table, "count")
    figure = _Figure((12, max(4, 1.2 + 0.24 * len(ngrams))), layout="constrained")
    bars, zipf = figure.subplots(1, 2)
    drawn = bars.barh(range(len(ngrams)), counts[:_MOST_BARS], color=_BLUE)
    bars.bar_label(drawn, fmt="{:,.0f}", fontsize=8, padding=2)
    bars.set_yticks(range(len(ngrams)), _labels(ngrams), **_as_text())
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


def trend(table: Any) -> Figure:
    """A line for each phrase."""
    field = next(iter(getattr(table, "column_names", None) or table.columns))
    values, ngrams, rates = (_column(table, name) for name in (field, "ngram", "per_million"))
    figure = _Figure((10, 4.5), layout="constrained")
    axes = figure.subplots()
    if values.dtype.kind in "if":
        axes.xaxis.set_major_locator(
            MaxNLocator(steps=[1, 2, 5, 10], integer=bool(np.all(np.nan_to_num(values) % 1 == 0)))
        )
        axes.ticklabel_format(axis="x", useOffset=False)
    else:
        places = {value: place for place, value in enumerate(dict.fromkeys(map(str, values)))}
        values = np.array([places[str(value)] for value in values])
        _label_axis(axes.xaxis, list(places), rotation=60, ha="right", rotation_mode="anchor")
    phrases = list(dict.fromkeys(ngrams))
    lines = [axes.plot(values[ngrams == each], rates[ngrams == each], ".-")[0] for each in phrases]
    for text in axes.legend(lines, _labels(phrases)).get_texts():
        text.update(_as_text())
    axes.set_xlabel(_labels([field])[0], **_as_text())
    axes.set(ylabel="per million tokens", ylim=(0, None))
    return figure


def check_path(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise OptionError(f"cannot plot to '{path}'. End its name in .png, .svg or .pdf.")


def save(figure: Figure, path: StrPath) -> None:
    check_path(path)
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=Path(path).suffix.lower()[1:], dpi=110)


def _heat_map(
    cells: Any,
    rows: list[str],
    columns: list[str],
    scale: Normalize,
    measure: str,
    cell: float = 0.45,
) -> Axes:
    width, height = (min(2.4 + cell * len(each), 13) for each in (columns, rows))
    figure = _Figure((width + 1.2, height), layout="constrained")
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
    axis.set_ticks(places, _labels([names[place] for place in places]), **style, **_as_text())


def _figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _column(table: Any, name: str) -> Any:
    return np.asarray(table[name].to_pylist() if isinstance(table, pa.Table) else table[name])


def _labels(texts: Any) -> list[str]:
    shown = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "�", str(text)) for text in texts)
    return [text if len(text) <= 40 else text[:39] + "…" for text in shown]


@cache
def _as_text() -> dict[str, Any]:
    """Users' text is never mathematics, whatever dollar signs it holds."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    others = sorted(name for name in installed if re.fullmatch(_OTHER_FONTS, name))
    return {"parse_math": False, "fontfamily": ["DejaVu Sans", *others]}
