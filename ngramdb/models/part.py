"""One corpus's share of a model, with what is worth keeping between queries."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ngramdb.arrays import Floats, Ints, as_numpy
from ngramdb.errors import CorpusError
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.methods.method import Level, Method
from ngramdb.models.recursion import Recursion
from ngramdb.store.catalogue import ARPA, TEXT, Entry
from ngramdb.store.layout import UNKNOWN
from ngramdb.store.session import Kept, Session
from ngramdb.store.sql import number, with_steps


@dataclass
class Savings:
    """What earlier queries leave for later ones."""

    blocks: dict[tuple[int, ...], Any] = field(default_factory=dict)  # Contexts' followers.
    rows: int = 0  # About how many those hold.
    spent: float = 0
    tables: Tables | None = None
    freezing: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class Part(Recursion):
    entry: Entry
    unigram_table: Kept
    weight: float = 1.0
    column: str = "id"  # The column of the model's vocabulary that has the part's own ids.
    own_ids: Ints | None = None  # The same, indexed by the model's ids, unless they are the same.
    # An ARPA model divides P(<unk>) among this many words: itself, and those that it lacks.
    unknown_words: int = 1
    kept: Savings = field(default_factory=Savings)

    @classmethod
    def build(cls, session: Session, entry: Entry, method: Method, order: int, size: int) -> "Part":
        if entry.kind != ARPA and not entry.tokens:
            raise CorpusError(
                f"corpus '{entry.name}' has no tokens, and so no model. Ingest some text into it."
            )
        levels = levels_of(session, entry, method, order, size)
        unigrams = session.kept("unigrams", Recursion(method, levels).unigrams())
        return cls(method, levels, entry, unigrams)

    @property
    def order(self) -> int:
        return len(self.levels)

    @property
    def skips_unseen_ngrams(self) -> bool:
        """Whether a context needs no query if it was not found as an n-gram one word earlier.

        That holds in the counts of a whole text. Imported ones may lack an n-gram's prefix.
        """
        return self.entry.kind == TEXT and self.passes_unseen_contexts

    def own(self, ids: Ints) -> Ints:
        return ids if self.own_ids is None else self.own_ids[ids]

    def shared(self, words: Ints, probability: Floats) -> Floats:
        if self.unknown_words > 1:
            return np.where(words == UNKNOWN, probability / self.unknown_words, probability)
        return probability

    def first_level(self, words: Ints) -> tuple[Floats, Ints]:
        """Each word's unigram probability, and whether it was seen."""
        return self._by_id[0].take(words), self._by_id[1].take(words)

    @cached_property
    def _by_id(self) -> tuple[Floats, Ints]:
        """ABSENT, which is -1, finds the last."""
        rows = self.unigram_table.rows
        ids = as_numpy(rows["w0"])
        probability, matched = np.zeros(ids.max() + 2), np.zeros(ids.max() + 2, np.int8)
        probability[ids], matched[ids] = (
            as_numpy(rows["probability_1"]),
            as_numpy(rows["matched_1"]),
        )
        return probability, matched


def levels_of(session: Session, entry: Entry, method: Method, order: int, size: int) -> list[Level]:
    levels = [Level(n, entry, order, number(size)) for n in range(1, order + 1)]
    if not (query := method.constants()):
        return levels
    # Order 0 gets the constants of an order with no n-grams.
    spectrum = f"{method.spectrum(levels[0])}\nUNION ALL\nSELECT 0, 0, 0"
    rows = session.table(with_steps({"spectrum": spectrum}, query)).to_pylist()
    found = {row["n"]: row for row in rows}

    def completed(level: Level) -> Level:
        row = found.get(level.n, found[0])
        constants = {name: number(row[name]) for name in row if name not in ("n", "usable")}
        return replace(level, constants=constants, falls_back=not row.get("usable", True))

    return list(map(completed, levels))
