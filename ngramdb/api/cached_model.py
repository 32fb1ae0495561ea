"""The public CachedModel: a frozen model that adapts to the document in hand."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ngramdb.api.front import Shown
from ngramdb.api.questions import Questions
from ngramdb.models.cache.formula import Cache

if TYPE_CHECKING:
    from ngramdb.api.frozen_model import FrozenModel


class CachedModel(Questions[Shown]):
    """Made by `FrozenModel.with_cache`. It keeps no text between calls, so threads may share it."""

    def __init__(self, model: "FrozenModel[Shown]", cache: Cache | None) -> None:
        super().__init__(replace(model._recipe, cache=cache), model._front)
        self._model, self._frozen_mix = model, model._frozen_mix

    @property
    def order(self) -> int:
        """The length of the frozen model's longest n-grams."""
        return self._model.order

    def __reduce__(self) -> tuple[Any, ...]:
        return CachedModel, (self._model, self._recipe.cache)

    def __repr__(self) -> str:
        return f"{self._model!r}.with_cache({self.cache}, cache_weights={self.cache_weights})"
