"""Give a row to every part of an n-gram, where a pruned file lists the n-gram without it.

The walk reaches an n-gram only through its context and its suffix. A row that is added for one of
those is not listed, and holds the probability that backing off gives it.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngramdb.models.frozen.index import Index
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Ints
from ngramdb.text.ids import ABSENT
from ngramdb.text.ngram_files.arpa_reader import Ngrams


@dataclass
class Gaps:
    """What a file's tables lack, in runs of n-grams of one length each."""

    orphans: list[Ngrams] = field(default_factory=list)  # Listed, but with no row for a context.
    lacking: list[Ints] = field(default_factory=list)  # The words of suffixes that have no row.

    def add(self, orphans: Ngrams | None, lacking: Ints | None) -> None:
        """Note a run of either kind, or of both."""
        if orphans is not None:
            self.orphans.append(orphans)
        if lacking is not None:
            self.lacking.append(lacking)

    def repeated_lines(self, n: int) -> tuple[int, int] | None:
        """The lines of two orphans of order `n` that are the same, if any are."""
        runs = [run for run in self.orphans if len(run.words) == n]
        if not runs:
            return None
        words = np.concatenate([run.words for run in runs], axis=1)
        order = np.lexsort(words)
        words, lines = words[:, order], np.concatenate([run.lines for run in runs])[order]
        places = np.flatnonzero((words[:, 1:] == words[:, :-1]).all(axis=0))
        return (lines[places[0]], lines[places[0] + 1]) if len(places) else None


class _Added(NamedTuple):
    """Rows that an order is to gain."""

    key: Ints
    log10: NDArray[Any]
    backoff: NDArray[Any]
    listed: NDArray[Any]


def mark_contexts(backoff: NDArray[Any], contexts: Ints) -> None:
    """Give the weight -0 to those of the `contexts` that have +0, which says "no context"."""
    backoff[contexts[backoff.take(contexts) == 0]] = -0.0


def closed(tables: Tables, gaps: Gaps, space: Workspace) -> Tables:
    """The `tables` with rows for the `gaps`, and for all their parts. They are used up."""
    runs = [*(run.words for run in gaps.orphans), *gaps.lacking]
    if not runs:
        return tables
    closer = _Closer(tables, space)
    # For each run: the row of the n − 1 words from each place in it, where n is the order at hand.
    parts = list(runs)
    for n in range(2, tables.order + 1):
        # Orphans come first, so that one which is also a part of something longer stays listed.
        added = [
            closer.listed(n, run, rows)
            for run, rows in zip(gaps.orphans, parts, strict=False)
            if len(run.words) == n
        ]
        for words, rows in zip(runs, parts, strict=True):
            if len(words) >= n:
                added.append(closer.unlisted(n, rows, words))
        closer.add(n, added)
        for number, (words, rows) in enumerate(zip(runs, parts, strict=True)):
            if len(words) > n:
                found = tables.indexes[n - 2].find(rows[:-1].ravel(), words[n - 1 :].ravel())
                parts[number] = found.astype(np.int32).reshape(len(rows) - 1, -1)
    return tables


class _Closer:
    """Lays the orders out anew from the bottom up, since a key holds the row of a context."""

    def __init__(self, tables: Tables, space: Workspace) -> None:
        self._tables, self._space = tables, space
        # Of the order below, if it has changed: each row's old number or ABSENT, and the reverse.
        self._old_rows: Ints | None = None
        self._new_rows: Ints | None = None

    def listed(self, n: int, orphans: Ngrams, parts: Ints) -> _Added:
        """The rows of some orphans of order `n`, whose contexts now have rows."""
        keys = self._keys(n, parts[0], orphans.words[-1])
        return _Added(keys, orphans.log10, orphans.backoff, np.ones(len(keys), bool))

    def unlisted(self, n: int, parts: Ints, words: Ints) -> _Added:
        """Rows for the `n`-grams within a run's `words` that have none."""
        tables = self._tables
        self._space.release()
        contexts, suffixes, lasts = parts[:-1].ravel(), parts[1:].ravel(), words[n - 1 :].ravel()
        old_contexts = contexts if self._old_rows is None else self._old_rows.take(contexts)
        is_new = tables.indexes[n - 2].find_or_absent(old_contexts, lasts) == ABSENT
        contexts, suffixes, lasts = contexts[is_new], suffixes[is_new], lasts[is_new]
        log10 = tables.backoff[n - 2].take(contexts) + tables.log10[n - 2].take(suffixes)
        keys = self._keys(n, contexts, lasts)
        return _Added(keys, log10, np.zeros_like(log10), np.zeros(len(keys), bool))

    def add(self, n: int, runs: list[_Added]) -> None:
        """Lay order `n` out again, with the first of each row that the `runs` have."""
        tables, space = self._tables, self._space
        if self._new_rows is None and not any(len(run.key) for run in runs):
            return
        old = len(tables.log10[n - 1])
        added = _distinct(runs)
        size = old + len(added.key)
        keys, old_rows = space.array(size, np.int64), space.array(size, np.int32, ABSENT)

        def move(rows: slice) -> None:
            contexts, words = tables.indexes[n - 2].pairs(rows)
            if self._new_rows is not None:
                contexts = self._new_rows.take(contexts)
            keys[rows] = self._planned(n, 0).mixed(contexts, words)
            old_rows[rows] = np.arange(rows.start, rows.stop)

        for _ in space.each(old, move):
            pass
        keys[old:] = added.key
        columns = {"log10": space.extended(tables.log10[n - 1], size)}
        columns["listed"] = space.array(size, bool, 1)
        if n < tables.order:
            columns["backoff"] = space.extended(tables.backoff[n - 1], size)
        for name, each in columns.items():
            each[old:] = getattr(added, name)
        columns["old_row"] = old_rows

        tables.indexes[n - 2] = self._planned(n, size).filled(space, keys, columns)
        tables.log10[n - 1] = columns["log10"]
        tables.listed[n - 1] = None if added.listed.all() else columns["listed"]
        if n < tables.order:
            tables.backoff[n - 1] = columns["backoff"]
            self._old_rows, self._new_rows = columns["old_row"], space.array(old, np.int32)
            for rows in space.slices(size):
                is_old = self._old_rows[rows] != ABSENT
                self._new_rows[self._old_rows[rows][is_old]] = rows.start + np.flatnonzero(is_old)

    def _keys(self, n: int, contexts: Ints, words: Ints) -> Ints:
        mark_contexts(self._tables.backoff[n - 2], contexts)
        return self._planned(n, 0).mixed(contexts, words)

    def _planned(self, n: int, rows: int) -> Index:
        log10 = self._tables.log10
        return Index.planned(len(log10[n - 2]), len(log10[0]), rows)


def _distinct(runs: list[_Added]) -> _Added:
    """The first row with each key."""
    if not runs:
        return _Added(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), np.zeros(0, bool))
    columns = [np.concatenate(each) for each in zip(*runs, strict=True)]
    _, firsts = np.unique(columns[0], return_index=True)
    return _Added(*(each.take(firsts) for each in columns))
