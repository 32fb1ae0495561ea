"""Set several models side by side, each by itself but over their joint vocabulary."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ngramdb.analysis import classification
from ngramdb.api.front import Front, Rows
from ngramdb.api.questions import given_text
from ngramdb.api.recipes import listed, model_name, recipe_of
from ngramdb.commands.groups import SmoothingOptions
from ngramdb.commands.modelling import Classify, Compare
from ngramdb.errors import CorpusError, UsageError
from ngramdb.models.recipe import Recipe
from ngramdb.models.source import Source

if TYPE_CHECKING:
    from ngramdb.store.connection.session import Session


def compare(session: "Session", options: Compare, front: Front[Any]) -> pa.Table:
    """The rows of `compare`. The front end draws them, if a plot is asked for."""
    from ngramdb.analysis import comparison

    recipe = _each_alone(session, listed(options.corpora), "compare", options, front=None)
    table = comparison.compare(session, recipe)
    front.figure(options.plot, "compare", lambda: table)
    return table


def classify(session: "Session | None", options: Classify, front: Front[Any]) -> Rows:
    """The rows of `classify`. Among files alone, it needs no `session`."""
    among = [] if options.among is None else listed(options.among)
    if options.among is None and session is not None:
        from ngramdb.store import catalogue

        among = list(catalogue.entries(session))
    recipe = _each_alone(session, among, "classify", options, front)
    source = Source(session, recipe)
    try:
        joint = source.model()
    except CorpusError as error:
        if options.among is not None:
            raise
        raise CorpusError(f"{error}\nChoose the corpora with `among`.") from None
    return classification.classify(joint, source.batches(given_text(options.paths, options)))


def _each_alone(
    session: "Session | None",
    models: Sequence[Any],
    purpose: str,
    options: SmoothingOptions,
    front: Front[Any] | None,
) -> Recipe:
    distinct = list({model_name(model): model for model in models}.values())
    recipe = recipe_of(session, distinct, options, front) if distinct else None
    if recipe is None or len(distinct) < 2:
        raise UsageError(f"{purpose} needs at least two corpora.")
    recipe.require_distribution(purpose)
    return recipe
