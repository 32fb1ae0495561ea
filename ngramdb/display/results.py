"""The results that are more than plain tables, as methods hand them to a front end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.runtime.arrays import Ints, strings


@dataclass(frozen=True)
class Matrix:
    """`cells` has a row for each of the `contexts`, and a column for each of the `words`."""

    contexts: list[str]
    words: list[str]
    cells: NDArray[np.float64] | Ints

    def as_table(self) -> pa.Table:
        """With the contexts as the first column; the word `context` is written `\\context`."""
        names = [f"\\{word}" if word.lstrip("\\") == "context" else word for word in self.words]
        return pa.table([strings(self.contexts), *self.cells.T], ["context", *names])


class Prose(NamedTuple):
    """Documents' texts. A front end takes either the `parts` or the `pieces`, and not both."""

    parts: Iterator[pa.Table]  # A row for each document.
    pieces: Iterator[tuple[int, str]]  # A document's number, and a stretch of its text.
    encoding: Callable[[], str]  # That of the text as it was given, once a piece has been read.


class Concordance(NamedTuple):
    """A concordance's lines, in `parts`, and the number of all its `hits`."""

    parts: Iterator[pa.Table]
    hits: int | None  # None if the search stopped at its limit.
