"""A model's words, held in memory."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, are_filled, as_numpy
from ngramdb.text.ids import ABSENT, FIRST_WORD, START

_PASSES_A_DICTIONARY = 10  # So many passes over the vocabulary cost what its dictionary does.


class Vocabulary:
    """`words` is indexed by id. An unused id has the empty string."""

    def __init__(self, words: pa.Array) -> None:
        self.words = words
        self._passes = 0

    @cached_property
    def id_of(self) -> dict[str, int]:
        """Each word's id."""
        known = dict(zip(self.words.to_pylist(), range(len(self.words)), strict=True))
        known.pop("", None)
        return known

    @cached_property
    def predictable(self) -> Ints:
        """The ids of all that can be predicted, in order."""
        ids = np.flatnonzero(are_filled(self.words))
        return ids.compress(ids != START)

    def look_up(self, words: pa.Array | Sequence[str]) -> Ints:
        """Each word's id, or ABSENT. An array's words are distinct."""
        is_many = len(words) > len(self.words) // 30
        self._passes += not is_many
        if isinstance(words, pa.Array) and (is_many or self._passes < _PASSES_A_DICTIONARY):
            places = as_numpy(pc.index_in(self.words, words).fill_null(len(words)))
            ids = np.full(len(words) + 1, ABSENT, np.int32)
            ids[places] = np.arange(len(places))
            return ids[:-1]
        listed = words.to_pylist() if isinstance(words, pa.Array) else words
        return np.fromiter(map(self.id_of.get, listed, repeat(ABSENT)), np.int32, len(listed))


def joined(vocabularies: Sequence[pa.Array]) -> tuple[Vocabulary, list[Ints]]:
    """The words of all the vocabularies, and for each the ids that they have in it, or ABSENT."""
    ordinary = [words[FIRST_WORD:].cast(pa.string()) for words in vocabularies]
    distinct = pa.concat_arrays(ordinary).unique()
    distinct = distinct.filter(pc.not_equal(distinct, ""))
    own_ids = []
    for words in ordinary:
        found = as_numpy(pc.add(pc.index_in(distinct, words), FIRST_WORD).fill_null(ABSENT))
        own_ids.append(np.concatenate([np.arange(FIRST_WORD), found]).astype(np.int32))
    special = vocabularies[0][:FIRST_WORD].cast(pa.string())
    return Vocabulary(pa.concat_arrays([special, distinct])), own_ids
