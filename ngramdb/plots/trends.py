"""The figure of a trend: lines with bands, or bars with whiskers."""

import logging
import re
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ngramdb.display.fonts import text_style
from ngramdb.plots.drawing import BLUE, ORANGE, PrintFigure, as_labels, column_of, label_axis

log = logging.getLogger("ngramdb")

# Series differ in more than colour, since print may have none. The lengths share no factor.
_COLOURS = (BLUE, ORANGE, "#222222", "#3a9470", "#a8559b", "#8a6d1d")
_DASHES = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
_MARKERS = "os^Dvx*"
_HATCHES = ("", "/////", "....", "xxxx", "||||", "\\" * 5, "oo")

_BOUNDS = {"per_million": ("low", "high"), "share": ("share_low", "share_high")}
_MOST_SERIES = 12  # Of a second field's values.
_MOST_INCHES = 16
# A tiny group's interval is huge. It runs off the figure at so many times the highest rate.
_MOST_HEADROOM = 3


class _Series(NamedTuple):
    """One line, or one set of bars. NaN is no value."""

    places: Any  # Where each of its rows lies along the axis.
    rates: Any
    low: Any
    high: Any


def trend(table: Any, rate: str | None = None) -> Figure:
    """Lines over numbers or dates, and bars over anything else, with their 95% intervals.

    Args:
        table: As `Corpus.trend` returns it. With one field, each pattern is a series. With two,
            each pattern has a panel, and each value of one field is a series.
        rate: The column to draw. By default `share` if there is one, and otherwise `per_million`.
            Only those two have intervals.

    Returns:
        The figure.
    """
    columns = list(getattr(table, "column_names", None) or table.columns)
    fields = columns[: max(columns.index("ngram"), 1)]
    rate = rate or ("share" if "share_low" in columns else "per_million")
    rates = column_of(table, rate).astype(float)
    has_bounds = rate in _BOUNDS and set(_BOUNDS[rate]) <= set(columns)
    low = high = np.full(len(rates), np.nan)
    if has_bounds:
        low, high = (column_of(table, name).astype(float) for name in _BOUNDS[rate])

    # A field that has an order goes along the axis, though it be the second.
    fields.sort(key=lambda field: _as_scale(_values(table, field)) is None)
    values = _values(table, fields[0])
    places, categories = _as_scale(values), None
    if places is None:
        categories = {value: place for place, value in enumerate(dict.fromkeys(values))}
        places = np.array([categories[value] for value in values], int)
    names, panels = _panels(table, fields[1] if len(fields) > 1 else None)

    height = 4 if len(panels) == 1 else 1 + 2.4 * len(panels)
    if categories is not None:
        height = 1.6 + len(panels) * (len(categories) * (0.1 + 0.09 * len(names)) + 0.3)
    figure = PrintFigure((7, min(height, _MOST_INCHES)))
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    measure = _measure(table, rate, has_bounds)
    for axes, (title, rows_by_series) in zip(all_axes, panels.items(), strict=True):
        series = [_Series(places[r], rates[r], low[r], high[r]) for r in rows_by_series]
        if categories is None:
            drawn = _lines(axes, series, places)
        else:
            drawn = _bars(axes, series, list(categories))
        axes.set_title(as_labels([title])[0], loc="left", fontsize=10, **text_style([title]))
        axes.spines[["top", "right"]].set_visible(False)

    across, up = as_labels(fields)[0], measure
    if categories is not None:
        across, up = up, across
        all_axes[0].set_xlim(0, _axis_end(rates, high))
    all_axes[-1].set_xlabel(across, **text_style(across.splitlines()))
    if len(panels) == 1:
        all_axes[0].set_ylabel(up, **text_style(up.splitlines()))
    else:
        figure.supylabel(up, fontsize="medium", **text_style(up.splitlines()))
    _legend(all_axes[0], drawn, names, fields[1:])
    return figure


def _values(table: Any, field: str) -> list[Any]:
    """A field's column, with None wherever it has no value."""
    return [None if value != value else value for value in column_of(table, field).tolist()]


def _name(value: Any) -> str:
    """A value as a label. pandas makes floats of whole numbers if one of them is missing."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "(none)" if value is None else str(value)


def _panels(table: Any, second: str | None) -> tuple[list[str], dict[str, list[list[int]]]]:
    """The series' names, and for each panel's title, the numbers of each series' rows."""
    ngrams = _values(table, "ngram")
    titles, keys = (
        ([""] * len(ngrams), ngrams) if second is None else (ngrams, _values(table, second))
    )
    shown = list(dict.fromkeys(keys))
    if second is not None and len(shown) > _MOST_SERIES:
        sizes: Counter[Any] = Counter()
        for key, count in zip(keys, _values(table, "count"), strict=True):
            sizes[key] += count
        log.warning(
            "'%s' has %d values. The figure shows the %d with the most hits.",
            second,
            len(shown),
            _MOST_SERIES,
        )
        largest = dict(sizes.most_common(_MOST_SERIES))
        shown = [key for key in shown if key in largest]
    rows = defaultdict(list)
    for row, title_and_key in enumerate(zip(titles, keys, strict=True)):
        rows[title_and_key].append(row)
    panels = {title: [rows[title, key] for key in shown] for title in dict.fromkeys(titles or [""])}
    return [_name(key) for key in shown], panels


def _measure(table: Any, rate: str, has_bounds: bool) -> str:
    """What the axis of the rates is called."""
    measure = "per million " + ("words" if rate.endswith("words") else "tokens")
    if rate == "share":
        measure = f"share of {as_labels([_note(table, 'relative_to') or 'the base'])[0]}"
    if has_bounds:
        measure += ", with 95% intervals"
    if smoothing := _note(table, "smoothing"):
        measure += f"\n(smoothed: {smoothing})"
    return measure


def _note(table: Any, name: str) -> str:
    """What a table's metadata says under that `name`, if anything."""
    if isinstance(table, pa.Table):
        return str((table.schema.metadata or {}).get(name.encode(), b"").decode())
    return str(table.attrs.get(name, ""))


def _as_scale(values: list[Any]) -> Any:
    """The values as numbers or times, if they are such. What has no value is left out of a line."""
    filled = [value for value in values if value is not None]
    if filled and all(type(value) in (int, float) for value in filled):
        return np.array(values, float)
    with suppress(ValueError):
        if filled and all(re.match(r"\d{4}-\d\d($|-)", str(value)) for value in filled):
            return np.array([value and str(value)[:19] for value in values], "datetime64[s]")
    return None


def _axis_end(rates: Any, high: Any) -> float | None:
    """Where the axis of the rates ends, or None if it may hold every interval whole."""
    end = _MOST_HEADROOM * float(np.nanmax(rates, initial=0))
    return end if 0 < end < np.nanmax(high, initial=0) else None


def _lines(axes: Axes, series: list[_Series], scale: Any) -> list[Any]:
    """Draw each series as a line in its band, and give the lines."""
    if scale.dtype.kind == "f":
        is_whole = bool(np.all(np.nan_to_num(scale) % 1 == 0))
        axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=is_whole))
        axes.ticklabel_format(axis="x", useOffset=False)
    else:
        axes.tick_params(axis="x", labelrotation=30)
    drawn = []
    for own, colour, dash, marker in zip(series, cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS)):
        order = np.argsort(own.places, kind="stable")
        places, rates, low, high = (column[order] for column in own)
        axes.fill_between(places, low, high, color=colour, alpha=0.16, lw=0)
        # A band has no width at a point with no neighbour, so such a point gets a whisker.
        is_bounded = np.pad(~np.isnan(high) & ~np.isnan(places), 1)
        is_alone = is_bounded[1:-1] & ~is_bounded[:-2] & ~is_bounded[2:]
        if is_alone.any():
            axes.vlines(places[is_alone], low[is_alone], high[is_alone], colour, alpha=0.3, lw=4)
        drawn += axes.plot(
            places,
            rates,
            color=colour,
            ls=dash,
            marker=marker,
            ms=4,
            lw=1.3,
            markevery=len(places) // 80 + 1,
            clip_on=False,
        )
    all_rates = np.concatenate([own.rates for own in series])
    axes.set_ylim(0, _axis_end(all_rates, np.concatenate([own.high for own in series])))
    return drawn


def _bars(axes: Axes, series: list[_Series], categories: list[Any]) -> list[Any]:
    """Draw each series as bars, and give them. They lie on their sides, so names can be read."""
    thickness, drawn = 0.8 / max(len(series), 1), []
    for number, (own, colour, hatch) in enumerate(zip(series, cycle(_COLOURS), cycle(_HATCHES))):
        middles = own.places - 0.4 + (number + 0.5) * thickness
        fill = "white" if hatch else colour
        drawn.append(
            axes.barh(
                middles, own.rates, thickness, color=fill, edgecolor=colour, hatch=hatch, lw=0.6
            )
        )
        axes.hlines(middles, own.low, own.high, "black", lw=1)
    label_axis(axes.yaxis, [_name(value) for value in categories], fontsize=8)
    axes.set_ylim(len(categories) - 0.4, -0.6)
    return drawn


def _legend(axes: Axes, drawn: list[Any], names: list[str], second_field: list[str]) -> None:
    """Name the series above the `axes`, under the name of the second field if there is one."""
    labels = as_labels(names)
    legend = axes.legend(
        drawn,
        labels,
        title="".join(as_labels(second_field)),
        loc="lower center",
        bbox_to_anchor=(0.5, 1.08 if second_field else 1),  # A panel's title needs room.
        ncols=min(len(labels), 4) or 1,
        frameon=False,
        handlelength=3,
    )
    for text in [*legend.get_texts(), legend.get_title()]:
        text.update(text_style([*labels, *second_field]))
