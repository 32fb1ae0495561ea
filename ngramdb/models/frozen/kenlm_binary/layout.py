"""What the layouts of KenLM's two data structures share."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ngramdb.kernels import kenlm_numbers
from ngramdb.models.frozen.kenlm_binary.header import Cursor, Header, read_header
from ngramdb.models.frozen.layout import Layout, Unigrams
from ngramdb.models.frozen.mapping import Bytes
from ngramdb.runtime.arrays import Ints
from ngramdb.text.ids import NONE


class BinaryLayout(Layout):
    """A binary's numbers. It can be walked once `used_with` has said what the ids stand for.

    Args:
        data: The file's bytes.
        header: What they begin with.
        cursor: It stands after the header, and is left before the words.
    """

    words: int  # How many ids KenLM has for words. Its <unk> is 0.
    file_ids: Ints  # KenLM's id for each of the walk's.
    stored_unigrams: NDArray[Any]  # A row for each of KenLM's ids, with its two numbers first.

    def __init__(self, data: Bytes, header: Header, cursor: Cursor) -> None:
        self.data, self.header, self.origin = data, header, cursor.origin
        self._order = len(header.counts)
        self.is_sound = bytearray([1])  # A level clears it on finding that the file is damaged.

    def used_with(self, file_ids: Ints, order: int) -> Self:
        """Serve up to that `order`, in a model whose words have those `file_ids`. Give itself."""
        self.file_ids, self._order = np.ascontiguousarray(file_ids, np.int32), order
        return self

    def opener(self) -> "Callable[[Bytes], BinaryLayout]":
        """A function that makes this layout again from the same bytes. It can be pickled."""
        return partial(_opened, type(self), self.origin, self.file_ids, self.order)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.opener(), (bytes(self.data),)

    @property
    def order(self) -> int:
        return self._order

    @property
    def rows(self) -> int:
        return sum(self.header.counts[: self.order])

    @cached_property
    def unigrams(self) -> Unigrams:
        with np.errstate(invalid="ignore"):  # A damaged file may hold NaNs.
            log10, weights = (self.stored_unigrams[self.file_ids, i].astype(float) for i in (0, 1))
        kenlm_numbers.convert(log10.data, weights.data)
        log10[NONE], weights[NONE] = -np.inf, 0.0
        return Unigrams(log10, weights if self.order > 1 else None, None)

    @abstractmethod
    def hashed_words(self) -> tuple[NDArray[np.uint64], Ints]:
        """The hash of each word but <unk>, and KenLM's id for it."""


def _opened(
    kind: type[BinaryLayout], origin: str, file_ids: Ints, order: int, data: Bytes
) -> BinaryLayout:
    cursor = Cursor(data, origin)
    return kind(data, read_header(cursor), cursor).used_with(file_ids, order)
