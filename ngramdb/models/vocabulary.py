"""A model's words, held in memory."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.kernels.words import ShortReader, WordTable
from ngramdb.runtime.arrays import Ints, are_filled, as_numpy
from ngramdb.text.cutting import Words, byte_kinds, bytes_of
from ngramdb.text.ids import ABSENT, FIRST_WORD, START

T = TypeVar("T")


class Vocabulary:
    """`words` is indexed by id. An unused id has the empty string."""

    has_words = True  # Whether its `words` can be listed, and not only found.

    def __init__(self, words: pa.Array) -> None:
        self.words = words

    def __len__(self) -> int:
        return len(self.words)

    def __getstate__(self) -> dict[str, object]:
        """The kernel's table cannot be pickled. It is made again, as is all that was kept."""
        return {name: value for name, value in vars(self).items() if name not in ("table", "_kept")}

    @cached_property
    def table(self) -> WordTable:
        """The kernel's table, which finds a word's id from its UTF-8."""
        text, edges = Words.of(self.words)
        return WordTable(text, edges.data, np.empty(len(self), np.int32).data, room=len(self))

    def kept(self, name: str, make: Callable[[], T]) -> T:
        """What `make` gives. It is made once, and kept under a `name`."""
        if name not in self._kept:
            self._kept[name] = make()
        found: T = self._kept[name]
        return found

    @cached_property
    def _kept(self) -> dict[str, Any]:
        return {}

    @cached_property
    def predictable(self) -> Ints:
        """The ids of all that can be predicted, in order."""
        ids = np.flatnonzero(are_filled(self.words))
        return ids.compress(ids != START)

    def holds(self, characters: str) -> bool:
        """Whether any word has these `characters` in it."""
        return characters.encode() in bytes(bytes_of(self.words)[0])

    def reader(self, separators: str) -> ShortReader:
        """What reads a short sentence whose words are parted by those `separators`, as it is."""
        return ShortReader(self.table, byte_kinds(separators), is_wary=False)

    def find(self, words: Words) -> Ints:
        """Each word's id, or ABSENT."""
        ids = np.empty(len(words.edges) // 2, np.int32)
        self.table.find(words.text, words.edges.data, ids.data)
        return ids

    def look_up(self, words: pa.Array | Sequence[str]) -> Ints:
        """As `find`, for strings."""
        if isinstance(words, pa.Array):
            return self.find(Words.of(words))
        return np.array([*map(self.table.id_of, words)], np.int32)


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
