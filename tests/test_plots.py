from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pytest import approx

from ngramdb import plots
from ngramdb.display import fonts
from tests.corpora import FOXES

MAGIC = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


@pytest.mark.parametrize(
    ("command", "extension"),
    [
        ("spectrum a", "png"),
        ("spectrum b -n 3", "svg"),
        ("top a", "svg"),
        ("top a --match zebra", "png"),
        ("matrix a", "pdf"),
        ("matrix a --probabilities --smoothing mle", "png"),
        ("compare a b --smoothing mle", "png"),
        ("trend a fox $\\frac{$ --by kind", "svg"),
    ],
)
def test_a_plot_is_written_whatever_the_words(cli, command, extension):
    cli(
        "ingest",
        "a",
        "--text",
        FOXES + "$\\frac{$ _x 狐 \x07",
        "--tokenizer",
        "whitespace",
        "--meta",
        "kind=$^$",
    )
    cli("ingest", "b", "--text", "one two", "--tokenizer", "whitespace")
    cli(*command.split(), "--plot", f"plot.{extension}")
    assert Path(f"plot.{extension}").read_bytes().startswith(MAGIC[extension])


def test_figures_show_their_tables(db, foxes):
    bars, zipf = plots.top(foxes.top()).axes
    assert [label.get_text() for label in bars.get_yticklabels()] == [
        "fox",
        "red",
        "runs",
        "blue",
        "sleeps",
    ]
    assert [bar.get_width() for bar in bars.patches] == [3, 2, 2, 1, 1]
    assert zipf.lines[0].get_xydata().tolist() == [[1, 3], [1, 3], [2, 2], [3, 2], [4, 1], [5, 1]]
    assert [bar.get_height() for bar in plots.spectrum(foxes.spectrum()).axes[0].patches] == [
        2,
        2,
        1,
    ]
    assert (
        plots.matrix(foxes.matrix()).axes[0].images[0].get_array() == foxes.matrix().values
    ).all()

    db.ingest("years", texts="_a b", meta={"year": 1}, tokenizer="whitespace")
    [axes] = plots.trend(
        db.ingest("years", texts="b", meta={"year": 3}).trend("_a", by="year")
    ).axes
    assert axes.lines[0].get_xydata().tolist() == [[1, 5e5], [3, 0]]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["_a"]


def test_things_show_in_a_notebook_with_their_text_escaped(db):
    corpus = db.ingest("<b>&", texts=FOXES)
    model = corpus.model(smoothing="add-k", k=0.5)
    for thing in (db, corpus, model):
        assert "&lt;b&gt;&amp;" in thing._repr_html_()
    assert "<th>tokens</th><td>4</td>" in model.perplexity(text="red fox runs")._repr_html_()
    assert repr(model) == "Model('<b>&', smoothing='add-k', order=5, k=0.5)"
    assert plots.top(corpus.top())._repr_png_().startswith(MAGIC["png"])


@pytest.fixture
def talks(db):
    rows = {"text": ["a b c", "a a"], "who": ["Poe", "Ann"], "year": [1, 2]}
    return db.ingest("c", frame=pd.DataFrame(rows | {"day": ["2020-01-31", "2021-06-01"]}))


def test_series_differ_without_colour_and_categories_are_bars(talks):
    lines = plots.trend(talks.trend("a", "b", "c", by="year")).axes[0].lines
    assert len({each.get_marker() for each in lines}) == len({e.get_ls() for e in lines}) == 3
    [axes] = plots.trend(talks.trend("a", "b", by="who")).axes
    assert not axes.lines and [each.get_text() for each in axes.get_yticklabels()] == ["Ann", "Poe"]
    assert [bar.get_width() for bar in axes.patches] == approx([1e6, 1e6 / 3, 0, 1e6 / 3])
    assert axes.patches[0].get_hatch() != axes.patches[2].get_hatch()
    [line] = plots.trend(talks.trend("a", by="day")).axes[0].lines
    assert np.diff(line.get_xydata()[:, 0]) == [487]


def test_a_figure_is_saved_for_print(talks):
    talks.trend("a", by="year", plot="a.png")
    assert Image.open("a.png").info["dpi"] == approx((300, 300), abs=0.1)


def test_a_script_with_no_font_gets_a_warning(db, caplog, monkeypatch):
    own = [each for each in fonts.installed() if each[0] == "DejaVu Sans"]
    monkeypatch.setattr(fonts, "installed", lambda: own)
    db.ingest("c", texts="école лиса").top(plot="a.png")
    assert not caplog.messages
    db.ingest("c", texts="ภาษา").top(plot="a.png")
    assert "No installed font" in caplog.text and "Thai" in caplog.text
