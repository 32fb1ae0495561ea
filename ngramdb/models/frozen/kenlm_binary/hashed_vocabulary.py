"""The vocabulary of a binary that has only its words' hashes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from ngramdb.errors import InputError
from ngramdb.kernels.hashed_words import HashedWords
from ngramdb.kernels.run import ShortText
from ngramdb.kernels.words import utf8
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.runtime.arrays import Ints
from ngramdb.text.ids import END, UNKNOWN


class HashedVocabulary(Vocabulary):
    """It can find a word, but it cannot list any.

    Args:
        hashes: KenLM's hash of each word.
        ids: The id of each.
        size: How many ids there are.
        is_marked: Whether the model has sentence markers.
        origin: What messages call its file.
    """

    has_words = False

    def __init__(
        self, hashes: NDArray[np.uint64], ids: Ints, size: int, is_marked: bool, origin: str
    ) -> None:
        rising = hashes.argsort(kind="stable")
        self._hashes, self._ids = hashes[rising], ids[rising].astype(np.int32)
        self._size, self._is_marked, self._origin = size, is_marked, origin

    def __len__(self) -> int:
        return self._size

    @property
    def words(self) -> NoReturn:
        raise InputError(
            f"{self._origin} was built without its words (build_binary -v), so it can only score "
            "text. To predict words with it, or to mix, compare, export or import it, build it "
            "again without -v."
        )

    @cached_property
    def table(self) -> HashedWords:  # type: ignore[override]
        return HashedWords(self._hashes.data, self._ids.data)

    @cached_property
    def predictable(self) -> Ints:
        return np.arange(END if self._is_marked else UNKNOWN, self._size)

    def holds(self, characters: str) -> bool:
        """Nothing says that it does not."""
        return True

    def reader(self, separators: str) -> "_Reader":  # type: ignore[override]
        return _Reader(self.table, separators.encode())


@dataclass(frozen=True)
class _Reader:
    """Reads one short sentence at a time, as a `ShortReader` does."""

    table: HashedWords
    separators: bytes

    def read(self, text: str | bytes) -> ShortText | None:
        first = self.separators[:1]
        alike = utf8(text).translate(bytes.maketrans(self.separators, first * len(self.separators)))
        return self.table.short_text([word for word in alike.split(first) if word])
