"""The public Model: a corpus's counts, read through a smoothing method."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, TypeVar, Unpack

from ngramdb.api.front import Rows, Shown
from ngramdb.api.frozen_model import FrozenModel
from ngramdb.api.methods import OnStore
from ngramdb.api.questions import Questions, Source
from ngramdb.api.undeclared import reads, rows
from ngramdb.display.notebook import html_table
from ngramdb.exchange.model_export import export_model
from ngramdb.models import completion as completing
from ngramdb.models import generation, prediction
from ngramdb.models.frozen.mapping import mapped
from ngramdb.models.frozen.pruning import Pruning, PruningOptions
from ngramdb.models.live.freezing import write_frozen
from ngramdb.models.live.methods.method import Method
from ngramdb.models.live.mixture import Mixture, check, resolve
from ngramdb.models.live.recipe import Recipe
from ngramdb.models.live.steps import steps
from ngramdb.models.texts import Text, text_batches
from ngramdb.pipelines.judges import LiveJudges
from ngramdb.runtime.files.paths import StrPath
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.text.queries import Query
from ngramdb.text.sentences import Batch
from ngramdb.text.settings import Settings

T = TypeVar("T")


class _Live:
    def __init__(self, session: Session, recipe: Recipe) -> None:
        self._session, self._recipe = session, recipe

    def model(self, context: Query | None = None) -> Mixture:
        if context is None:
            return resolve(self._session, self._recipe)
        return prediction.model_for(self._session, self._recipe, context)

    def batches(self, text: Text, by_line: bool = False) -> Iterator[Batch]:
        return text_batches(self._session, check(self._session, self._recipe)[0][0], text, by_line)

    def judges(self, against: str | None, purpose: str) -> LiveJudges:
        return LiveJudges(self._session, self._recipe, against, purpose)


class Model(OnStore[Shown], Questions[Shown]):
    """Made by `Corpus.model`. It holds no counts, so it always sees the store as it is now."""

    def __init__(self, corpus: OnStore[Shown], recipe: Recipe) -> None:
        super().__init__(corpus._store, corpus._front)
        self._recipe = recipe

    @property
    def order(self) -> int:
        return max(order for _, _, order in self._parts())

    @property
    def settings(self) -> Settings:
        """How the model reads text."""
        return self._parts()[0][0].settings

    @property
    def smoothing(self) -> str:
        return self._parts()[0][1].name

    @property
    def weights(self) -> tuple[float, ...] | None:
        """Jelinek-Mercer's weights, unigrams first, if they were given or fitted."""
        return getattr(self._recipe.method, "weights", None)

    @property
    def mix(self) -> dict[str, float]:
        """Each corpus's weight in the model."""
        return dict(zip(self._recipe.corpora, self._recipe.weights, strict=True))

    @rows
    def steps(self, session: Session, word: Query, context: Query = "") -> Rows:
        """How `prob` comes about: a row for each level, from the unigram up."""
        return steps(prediction.model_for(session, self._recipe, context), word, context)

    @rows
    def complete(
        self,
        session: Session,
        typed: str = "",
        *,
        words: int = 1,
        limit: int | None = 5,
        partial: bool = False,
    ) -> Rows:
        """Suggestions for a sentence being typed: `completion`, `probability`."""
        return completing.complete(resolve(session, self._recipe), typed, words, limit, partial)

    @reads
    def half_typed(self, session: Session, typed: str, *, partial: bool = False) -> str:
        """The last word, if `complete` would finish it rather than follow it."""
        return completing.split_typed(resolve(session, self._recipe), typed, partial)[1]

    @reads
    def completed(
        self, session: Session, typed: str, completion: str, *, partial: bool = False
    ) -> str:
        """The typed text once it has taken one of `complete`'s suggestions."""
        return completing.completed(resolve(session, self._recipe), typed, completion, partial)

    @rows
    def generate(
        self,
        session: Session,
        count: int = 1,
        *,
        prompt: str = "",
        seed: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        max_tokens: int = 50,
    ) -> Rows:
        """Texts sampled from the model, each beginning with the prompt: `text`."""
        model = resolve(session, self._recipe)
        return generation.generate(model, count, prompt, seed, temperature, top_k, max_tokens)

    @reads
    def export(self, session: Session, path: StrPath, **pruning: Unpack[PruningOptions]) -> None:
        """Write the model as an ARPA or an `.ngm` file."""
        export_model(resolve(session, self._recipe), path, Pruning.of(pruning))

    @reads
    def freeze(self, session: Session, **pruning: Unpack[PruningOptions]) -> FrozenModel[Shown]:
        """The model as it is now, laid out for lookup. It needs no store."""
        with tempfile.TemporaryFile(dir=session.file.spill_folder) as file:
            write_frozen(resolve(session, self._recipe), file, Pruning.of(pruning))
            return FrozenModel(mapped(file), None, self._front)

    def _call(self, work: Callable[[Source], T]) -> T:
        return self._store.call(lambda session: work(_Live(session, self._recipe)))

    @reads
    def _parts(self, session: Session) -> list[tuple[Entry, Method, int]]:
        return check(session, self._recipe)

    def _facts(self) -> dict[str, object]:
        method: Any = self._recipe.method
        facts = {"smoothing": self.smoothing, "order": self.order} | asdict(method)
        facts["vocabulary_size"] = self._recipe.vocabulary_size
        facts["mix"] = self.mix if len(self.mix) > 1 else None
        return {name: value for name, value in facts.items() if value is not None}

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value!r}" for name, value in self._facts().items())
        return f"Model({self._recipe.corpora[0]!r}, {facts})"

    def _repr_html_(self) -> str:
        return html_table(f"Model of {self._recipe.corpora[0]}", self._facts())
