"""What `help()` shows of each public method is complete, and its example prints what it says."""

import doctest
import inspect
import shutil
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

import ngramdb

ROOT = Path(__file__).parents[2]
OWNERS = (ngramdb.Database, ngramdb.Corpus, ngramdb.Model, ngramdb.FrozenModel)
METHODS = {
    f"{owner.__name__}.{name}": method
    for owner in OWNERS
    for name, method in inspect.getmembers(owner, inspect.isfunction)
    if not name.startswith("_")
} | {"connect": ngramdb.connect, "dedup": ngramdb.dedup, "load": ngramdb.load}
# Methods that share a declaration share its example, which runs once.
EXAMPLES = {
    method.__doc__: name for name, method in METHODS.items() if ">>>" in (method.__doc__ or "")
}


@pytest.mark.parametrize("name", METHODS)
def test_help_names_every_argument(name):
    method = METHODS[name]
    arguments = set(inspect.signature(method).parameters) - {"self"}
    assert method.__doc__
    described = method.__doc__
    assert [
        each for each in arguments if f" {each}: " not in described and f"`{each}`" not in described
    ] == []


@pytest.mark.parametrize("name", EXAMPLES.values())
def test_an_example_prints_what_it_says(db, name):
    if "en_core_web_sm" in METHODS[name].__doc__ and not find_spec("en_core_web_sm"):
        pytest.skip("spaCy's en_core_web_sm is not installed")
    shutil.copytree(ROOT / "examples", "examples")
    db.ingest("harbour", "examples/harbour", meta_from_name="{year}.txt")
    db.ingest("kitchen", "examples/kitchen.txt")
    names = {"db": db, "ngramdb": ngramdb, "pd": pd}
    example = doctest.DocTestParser().get_doctest(METHODS[name].__doc__, names, name, None, None)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    with pd.option_context("display.width", 200, "display.max_columns", None):
        assert runner.run(example).failed == 0
