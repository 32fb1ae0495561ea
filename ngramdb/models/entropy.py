"""How uncertain a model is about the word that follows each token."""

import numpy as np

from ngramdb.errors import OptionError
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Floats
from ngramdb.text.tokens import Tokens
from ngramdb.text.windows import Padded

_LOST_MASS = 0.01  # ARPA files round their numbers.


def entropies(model: Scorer, tokens: Tokens, start: bool) -> Floats:
    """In bits, for each token; NaN where no word can follow."""
    if not model.sums_to_one:
        raise _no_distribution()
    ids, width = model.ids(tokens.words)[0].take(tokens.indices), max(model.order - 1, 1)
    laid = Padded.of(ids, tokens.offsets, width, start=start and model.settings.marked, end=False)
    rows = [
        np.column_stack([*laid.windows(at).columns().values()])
        for at in laid.places(with_start=False)
    ]
    contexts = np.concatenate([np.zeros((0, width), np.int32), *rows]) * (model.order > 1)
    contexts, uses = np.unique(contexts, axis=0, return_inverse=True)
    mass, bits = np.concatenate([np.zeros((0, 2)), *model.masses_and_entropies(contexts)]).T
    if (np.minimum(mass, abs(mass - 1)) > _LOST_MASS).any():
        raise _no_distribution()
    return np.where(mass > _LOST_MASS, np.maximum(bits, 0), np.nan).take(uses.ravel())


def _no_distribution() -> OptionError:
    return OptionError(
        "`entropy` needs probabilities that sum to one over the vocabulary, and this model's do "
        "not.\nUse the default `smoothing`, and a model that was exported with all its words."
    )
