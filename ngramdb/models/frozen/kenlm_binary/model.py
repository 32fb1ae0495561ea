"""A frozen model that has a binary among its parts."""

from collections.abc import Sequence
from typing import Any

from ngramdb.errors import InputError
from ngramdb.models.frozen.kenlm_binary.header import damaged
from ngramdb.models.frozen.kenlm_binary.layout import BinaryLayout
from ngramdb.models.frozen.mapping import release_pages
from ngramdb.models.frozen.model import Frozen, if_lost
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

    def guards(self) -> list[tuple[memoryview, str]]:
        guards = []
        for binary in self.binaries:
            guards.append((memoryview(binary.data)[:1], if_lost(binary.origin)))
            guards.append((memoryview(binary.is_sound), str(damaged(binary.origin))))
        return guards

    def require_intact(self) -> None:
        for flag, message in self.guards():
            if not flag[0]:
                raise InputError(message)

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
