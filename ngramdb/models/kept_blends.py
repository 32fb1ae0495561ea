"""Keep the last few mixtures of files, so that their vocabularies and indexes outlast a call.

They are kept here and not on a recipe, since a server makes a new recipe for each request.
"""

import weakref
from collections.abc import Callable, Hashable
from typing import NamedTuple

from ngramdb.models.blend import Blend
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.recipe import Recipe

MOST_KEPT = 4


class _Kept(NamedTuple):
    blend: Blend
    watchers: list[weakref.ref[Frozen]]  # Each drops the blend once its file's model is gone.


_kept: dict[Hashable, _Kept] = {}  # The one that was used longest ago comes first.


def blend_of_files(recipe: Recipe, make: Callable[[], Blend]) -> Blend:
    """The mixture of a `recipe` that has only files: one that was kept, or what `make` gives."""
    models = recipe.files.values()
    key = (tuple(map(id, models)), recipe.corpora, recipe.weights)
    found = _kept.pop(key, None)
    if found is None:
        watchers = [weakref.ref(model, lambda _: _kept.pop(key, None)) for model in models]
        found = _Kept(make(), watchers)
    _kept[key] = found
    for oldest in list(_kept)[:-MOST_KEPT]:
        _kept.pop(oldest, None)
    return found.blend
