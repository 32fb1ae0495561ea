"""Ids for the words that a document has and its model lacks, so that they can be offered."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.models.frozen.model import Frozen
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Flags, Ints
from ngramdb.text.ids import UNKNOWN


class NewWords:
    """Those of the distinct `spellings` that the `model` lacks. Their ids follow its own."""

    def __init__(self, model: Scorer, spellings: pa.Array) -> None:
        self._model = model
        # A KenLM binary may know how many words it has, and yet be unable to list them.
        self.first_id = len(model.vocabulary if isinstance(model, Frozen) else model.words)
        ids, is_new = model.ids(spellings)
        self.words = spellings.filter(pa.array(is_new)).cast(pa.string())
        self.ids = np.where(is_new, self.first_id + np.cumsum(is_new) - 1, ids)  # By spelling.

    def are_new(self, ids: Ints) -> Flags:
        """Which of the `ids` the model lacks."""
        return ids >= self.first_id

    def as_the_models(self, ids: Ints) -> Ints:
        """The `ids`, with <unk> in place of the new ones."""
        return np.where(self.are_new(ids), UNKNOWN, ids).astype(np.int32)

    def words_for(self, ids: Ints) -> pa.Array:
        """The words that have these `ids`, new or not."""
        is_new = self.are_new(ids)
        known = self._model.words_for(self.as_the_models(ids)).cast(pa.string())
        return pc.replace_with_mask(known, is_new, self.words.take(ids[is_new] - self.first_id))
