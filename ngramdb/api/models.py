"""The public Models: one corpus under several smoothing methods, side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from ngramdb.api.front import Rows, Shown
from ngramdb.api.methods import OnStore, rows
from ngramdb.api.model import steps_of
from ngramdb.api.questions import given_text
from ngramdb.commands.modelling import Perplexity, Prob, Steps
from ngramdb.models import prediction, scoring
from ngramdb.models.recipe import Recipe
from ngramdb.models.source import Source
from ngramdb.runtime.arrays import strings
from ngramdb.store.connection.session import Session


class Models(OnStore[Shown]):
    """Made by `Corpus.models`. Each answer is a table with the column `smoothing`."""

    def __init__(self, corpus: OnStore[Shown], recipes: Sequence[Recipe]) -> None:
        super().__init__(corpus._store, corpus._front)
        self._recipes = recipes

    @rows(Prob)
    def prob(self, session: Session, options: Prob) -> Rows:
        word, context = options.word, options.context
        return self._records(
            prediction.prob(
                each.without_cache.model_after(context), word, context, each.recipe.cache
            )
            for each in self._sources(session)
        )

    @rows(Steps)
    def steps(self, session: Session, options: Steps) -> Rows:
        return self._named(steps_of(source, options) for source in self._sources(session))

    @rows(Perplexity)
    def perplexity(self, session: Session, options: Perplexity) -> Rows:
        sources = self._sources(session)
        models = [source.without_cache.model() for source in sources]
        caches = [recipe.cache for recipe in self._recipes]
        batches = sources[0].batches(given_text(options.paths, options))
        return self._records(scoring.perplexities(models, batches, caches))

    def _sources(self, session: Session) -> list[Source]:
        return [Source(session, recipe) for recipe in self._recipes]

    def _records(self, records: Iterable[Any]) -> pa.Table:
        return self._named(pa.Table.from_pylist([asdict(record)]) for record in records)

    def _named(self, tables: Iterable[pa.Table]) -> pa.Table:
        return pa.concat_tables(
            table.append_column("smoothing", strings([recipe.method.name] * len(table)))
            for table, recipe in zip(tables, self._recipes, strict=True)
        )
