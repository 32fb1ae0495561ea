"""The notebook for a class runs from top to bottom, and shows what its text says."""

import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "examples/ngram-models.ipynb"


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_the_notebook_is_stored_without_outputs():
    for cell in code_cells(nbformat.read(NOTEBOOK, as_version=4)):
        assert not cell.outputs and cell.execution_count is None, cell.source


def test_the_notebook_runs_and_shows_its_figures_and_numbers():
    shutil.copytree(NOTEBOOK.parent, "examples")
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": "examples"}}).execute()

    def shown_by(code):
        [cell] = [cell for cell in code_cells(notebook) if code in cell.source]
        return cell.outputs[-1].data

    assert "image/png" in shown_by("plots.matrix")
    assert "image/png" in shown_by("plots.top")
    assert float(shown_by("add_one.prob")["text/plain"]) == pytest.approx((2 + 1) / (2 + 9))


def test_progress_and_ranking_work_in_jupyter_without_ipywidgets():
    """DuckDB refuses to change the settings of its progress bar there."""
    code = """
import sys
sys.modules["ipywidgets"] = None
import ngramdb

db = ngramdb.connect("store.duckdb", progress=lambda task, share: None)
foxes = db.ingest("foxes", texts=["The red fox runs."])
with open("lines.txt", "w") as file:
    file.write("Blue whales swim.\\nThe red fox runs.\\n")
print(*foxes.model().filter("lines.txt", keep=0.5))
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    NotebookClient(notebook).execute()
    assert notebook.cells[0].outputs[-1].text.strip() == "The red fox runs."
