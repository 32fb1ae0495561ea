"""What the walk needs of a back-off model's numbers, however they are laid out."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from ngramdb.kernels.run import Level
from ngramdb.runtime.arrays import Flags

if TYPE_CHECKING:
    from ngramdb.models.frozen.index import Index
    from ngramdb.models.frozen.tables import Tables


class Unigrams(NamedTuple):
    """A model's first order. Its rows are the ids of its words."""

    log10: NDArray[Any]
    backoff: NDArray[Any] | None  # None in a model of unigrams alone.
    listed: Flags | None  # None if all are.


class Layout(ABC):
    """One back-off model's numbers.

    A back-off weight is a logarithm. It is -0 for a context whose weight is 1, and +0 for an
    n-gram that is no context.
    """

    # The log weight after an unseen context; None if that is 0, and so goes without saying.
    unseen: float | None = None
    # Whether a weight multiplies the probability of the order below, or takes its place.
    reads_lower_levels: bool = True

    @property
    @abstractmethod
    def order(self) -> int:
        """The length of its longest n-grams."""

    @property
    @abstractmethod
    def unigrams(self) -> Unigrams:
        """Its first order."""

    @property
    @abstractmethod
    def rows(self) -> int:
        """How many rows its orders have in all."""

    @abstractmethod
    def level(self, n: int, higher: Level | None) -> Level:
        """The kernel that looks order `n` up, and leads to the `higher` one. `n` is 2 or more."""

    def listing(self, n: int, most: int) -> "tuple[Index, NDArray[Any]] | None":
        """Order `n`'s index and each row's log10, if it has an index, of at `most` so many rows.

        A row of that index is the handle by which the order's level knows the n-gram.
        """
        return None

    @abstractmethod
    def plain(self) -> "Tables":
        """The same numbers as plain tables, whose n-grams can be listed, pruned and written."""
