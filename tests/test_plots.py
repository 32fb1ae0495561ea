from pathlib import Path

import pytest

from ngramdb import plots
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
