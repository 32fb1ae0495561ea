"""One corpus's share of a model, with what is worth keeping between queries."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.errors import CorpusError
from ngramdb.kernels.walk import Walker
from ngramdb.models.live.methods.method import Level, Method
from ngramdb.models.live.recursion import Recursion
from ngramdb.models.mixing import Share
from ngramdb.runtime.arrays import Floats, Ints, as_numpy
from ngramdb.store.catalogue import ARPA, COUNTED, Entry
from ngramdb.store.connection.session import Kept, Session
from ngramdb.store.sql import number, with_steps
from ngramdb.store.tables import UNPRUNED_SPECTRA

LARGE_VOCABULARY = 100_000  # Above this, a first few queries compute only the words they need.
_RISING_FROM = 5  # Discounts can outweigh the difference between lower counts.


@dataclass
class Savings:
    """What earlier queries leave for later ones."""

    blocks: dict[tuple[int, ...], Any] = field(default_factory=dict)  # Contexts' followers.
    rows: int = 0  # About how many those hold.
    spent: float = 0
    unigrams: Kept | None = None
    first_level: tuple[Floats, Ints] | None = None  # The same, by id. ABSENT finds the last.
    copy: Walker | None = None
    freezing: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class Part(Recursion, Share):
    """One corpus under one smoothing method, with its place in a mixture."""

    entry: Entry
    column: str = "id"  # The column of the model's vocabulary that has the part's own ids.
    kept: Savings = field(default_factory=Savings)

    @classmethod
    def build(cls, session: Session, entry: Entry, method: Method, order: int, size: int) -> "Part":
        """The corpus's model of that `order`, over a vocabulary of `size` words."""
        if entry.kind != ARPA and not entry.tokens:
            raise CorpusError(
                f"corpus '{entry.name}' has no tokens, and so no model. Ingest some text into it."
            )
        return cls(method, levels_of(session, entry, method, order, size), entry, name=entry.name)

    @property
    def order(self) -> int:
        return len(self.levels)

    @property
    def skips_unseen_ngrams(self) -> bool:
        """Whether a context needs no query if it was not found as an n-gram one word earlier.

        That holds in the counts of a whole text. Imported ones may lack an n-gram's prefix.
        """
        return self.entry.has_whole_counts and self.passes_unseen_contexts

    def unigram_table(self, session: Session) -> Kept:
        """The rows of `unigrams`, for every word."""
        self.kept.unigrams = self.kept.unigrams or session.kept("unigrams", self.unigrams())
        return self.kept.unigrams

    def first_level(self, session: Session, words: Ints) -> tuple[Floats, Ints]:
        """Each word's unigram probability, and whether it was seen."""
        found, size = self.kept.first_level, self.entry.vocabulary_size
        are_few = size > max(LARGE_VOCABULARY, 4 * len(words)) and not self.kept.unigrams
        if not found and are_few and session.is_among_first(self.unigrams(), 3):
            query = self.unigrams("SELECT DISTINCT w0 FROM wanted")
            found = _by_id(session.table(query, wanted=pa.table({"w0": words})))
        elif not found:
            found = self.kept.first_level = _by_id(self.unigram_table(session).rows)
        return found[0].take(words), found[1].take(words)

    def likeliest_words(self, session: Session, best: int) -> Ints:
        """Words among which are the likeliest unigrams; none if the counts cannot tell."""
        count = self.levels[0].count
        query = f"""WITH seen AS NOT MATERIALIZED (\n{self.method.ngrams(self.levels[0])}\n)
            SELECT w0 FROM seen
            WHERE {count} >= {_RISING_FROM} AND {count} >= (
            SELECT {count} FROM seen WHERE {count} >= {_RISING_FROM}
            ORDER BY {count} DESC LIMIT 1 OFFSET {best - 1}
            )"""
        words: Ints = session.cached(query, lambda: session.arrays(query)[0])
        return words


def _by_id(rows: pa.Table) -> tuple[Floats, Ints]:
    ids = as_numpy(rows["w0"])
    size = ids.max(initial=0) + 2
    probability, matched = np.zeros(size), np.zeros(size, np.int8)
    probability[ids], matched[ids] = as_numpy(rows["probability_1"]), as_numpy(rows["matched_1"])
    return probability, matched


def levels_of(session: Session, entry: Entry, method: Method, order: int, size: int) -> list[Level]:
    """A level for each order from 1 up, with the constants that the method needs there."""
    # Good-Turing's estimates are of the words that are left.
    is_pruned = entry.kind == COUNTED and not method.unigram_only and _has_dropped(session, entry)
    levels = [
        Level(n, entry, order, number(size), is_pruned=is_pruned) for n in range(1, order + 1)
    ]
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


def _has_dropped(session: Session, entry: Entry) -> bool:
    return bool(session.rows(f"FROM {UNPRUNED_SPECTRA.of(entry)} WHERE dropped LIMIT 1"))
