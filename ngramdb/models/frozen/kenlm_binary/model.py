"""A frozen model that has a binary among its parts."""

from collections.abc import Sequence
from typing import Any

from ngramdb.models.frozen.kenlm_binary.header import damaged
from ngramdb.models.frozen.kenlm_binary.layout import BinaryLayout
from ngramdb.models.frozen.mapping import Mapping, release_pages
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.text.settings import Settings


class WithBinaries(Frozen):
    """A binary has no checksum, so damage to one may come to light only as it is searched."""

    def __init__(
        self,
        parts: Sequence[FrozenPart],
        vocabulary: Vocabulary,
        settings: Settings,
        gives_probabilities: bool = True,
        sums_to_one: bool = True,
    ) -> None:
        super().__init__(parts, vocabulary, settings, gives_probabilities, sums_to_one)
        self.binaries = [part.tables for part in parts if isinstance(part.tables, BinaryLayout)]

    def require_intact(self) -> None:
        for binary in self.binaries:
            if binary.overrun[0]:
                raise damaged(binary.origin)
            if isinstance(binary.data, Mapping) and binary.data.is_lost:
                self.mapping = binary.data
                super().require_intact()

    def release(self) -> None:
        for binary in self.binaries:
            release_pages(binary.data)
        self.require_intact()

    def __reduce__(self) -> tuple[Any, ...]:
        facts = self.settings, self.gives_probabilities, self.sums_to_one
        return (
            WithBinaries,
            (self.parts, self.vocabulary, *facts),
            {"beyond_data": self.beyond_data},
        )

    def __copy__(self) -> "WithBinaries":
        """A copy keeps all that `__reduce__` leaves behind."""
        other = object.__new__(WithBinaries)
        vars(other).update(vars(self))
        return other
