"""The public Model: a corpus's counts, read through a smoothing method."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ngramdb.api.front import Shown
from ngramdb.api.methods import takes
from ngramdb.api.questions import Questions
from ngramdb.commands.modelling import Steps
from ngramdb.display.notebook import html_table
from ngramdb.models.live.mixture import Mixture, check
from ngramdb.models.live.steps import steps
from ngramdb.models.source import Source

if TYPE_CHECKING:
    from ngramdb.models.live.methods.method import Method


def steps_of(source: Source, options: Steps) -> pa.Table:
    """The rows of `steps`, for a model that has counts throughout."""
    source.recipe.require_counts("steps")
    source.recipe.refuse_cache()
    model = source.model_after(options.context)
    assert isinstance(model, Mixture)
    return steps(model, options.word, options.context)


class Model(Questions[Shown]):
    """Made by `Corpus.model`. It holds no counts, so it always sees the store as it is now."""

    @property
    def order(self) -> int:
        """The length of its longest n-grams."""
        files = self._recipe.files.values()
        return max([*(order for _, order in self._live_parts()), *(each.order for each in files)])

    @property
    def smoothing(self) -> str:
        """The name of its method."""
        return self._live_parts()[0][0].name

    @property
    def weights(self) -> tuple[float, ...] | None:
        """Jelinek-Mercer's weights, unigrams first, if they were given or fitted."""
        return getattr(self._recipe.method, "weights", None)

    @takes(Steps)
    def steps(self, options: Steps) -> Shown:
        return self._show(lambda source: steps_of(source, options))

    def _live_parts(self) -> "list[tuple[Method, int]]":
        """Each corpus's method and order."""
        assert self._store is not None
        parts = self._store.call(lambda session: check(session, self._recipe))
        return [(method, order) for _, method, order in parts]

    def _facts(self) -> dict[str, object]:
        method: Any = self._recipe.method
        facts = {"smoothing": self.smoothing, "order": self.order} | asdict(method)
        facts["vocabulary_size"] = self._recipe.vocabulary_size
        facts["mix"] = self.mix if len(self.mix) > 1 else None
        facts |= {"cache": self.cache, "cache_weights": self.cache_weights}
        return {name: value for name, value in facts.items() if value is not None}

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value!r}" for name, value in self._facts().items())
        return f"Model({self._recipe.corpora[0]!r}, {facts})"

    def _repr_html_(self) -> str:
        return html_table(f"Model of {self._recipe.corpora[0]}", self._facts())
