"""The public Models: one corpus under several smoothing methods, side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, Unpack

import pyarrow as pa

from ngramdb.api.front import Rows, Shown
from ngramdb.api.methods import OnStore
from ngramdb.api.questions import Paths, TextOptions, given_text
from ngramdb.api.undeclared import rows
from ngramdb.models import prediction, scoring
from ngramdb.models.live.mixture import resolve
from ngramdb.models.live.recipe import Recipe
from ngramdb.models.live.steps import steps
from ngramdb.models.texts import text_batches
from ngramdb.runtime.arrays import strings
from ngramdb.store.connection.session import Session
from ngramdb.text.queries import Query


class Models(OnStore[Shown]):
    """Made by `Corpus.models`. Each answer is a table with the column `smoothing`."""

    def __init__(self, corpus: OnStore[Shown], recipes: Sequence[Recipe]) -> None:
        super().__init__(corpus._store, corpus._front)
        self._recipes = recipes

    @rows
    def prob(self, session: Session, word: Query, context: Query = "") -> Rows:
        models = (prediction.model_for(session, each, context) for each in self._recipes)
        return self._records(prediction.prob(model, word, context) for model in models)

    @rows
    def steps(self, session: Session, word: Query, context: Query = "") -> Rows:
        models = (prediction.model_for(session, each, context) for each in self._recipes)
        return self._named(steps(model, word, context) for model in models)

    @rows
    def perplexity(
        self, session: Session, paths: Paths | None = None, **text: Unpack[TextOptions]
    ) -> Rows:
        models = [resolve(session, each) for each in self._recipes]
        batches = text_batches(session, models[0].parts[0].entry, given_text(paths, text))
        return self._records(scoring.perplexities(models, batches))

    def _records(self, records: Iterable[Any]) -> pa.Table:
        return self._named(pa.Table.from_pylist([asdict(record)]) for record in records)

    def _named(self, tables: Iterable[pa.Table]) -> pa.Table:
        return pa.concat_tables(
            table.append_column("smoothing", strings([recipe.method.name] * len(table)))
            for table, recipe in zip(tables, self._recipes, strict=True)
        )
