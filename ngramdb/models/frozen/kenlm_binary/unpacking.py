"""List a trie's n-grams in plain tables, a slice of rows at a time."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ngramdb.models.frozen.index import Index
from ngramdb.models.frozen.kenlm_binary.header import damaged
from ngramdb.models.frozen.mapping import release_pages
from ngramdb.models.frozen.model import workspace_for
from ngramdb.models.frozen.tables import Tables
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.calls import report
from ngramdb.runtime.pool import cores
from ngramdb.text.ids import ABSENT, UNKNOWN

if TYPE_CHECKING:
    from ngramdb.models.frozen.kenlm_binary.trie import Trie


def unpacked(trie: "Trie") -> Tables:
    """The trie's numbers as plain tables, which lie in scratch files if they are large."""
    unpacker = _Unpacker(trie)
    log10, weights, _ = trie.unigrams
    tables = Tables([], [log10], [] if weights is None else [weights], [None] * trie.order)
    for n in range(2, trie.order + 1):
        report("Unpacking", sum(trie.header.counts[: n - 1]) / trie.rows)
        unpacker.add_order(tables, n)
    return tables


class _Unpacker:
    def __init__(self, trie: "Trie") -> None:
        self._trie, self._space = trie, workspace_for(trie.rows, cores())
        self._first_bigrams = np.ascontiguousarray(trie.first_bigrams)
        # The walk's id for each of KenLM's. Markers that the file lacks share <unk>'s.
        self._ids = np.full(trie.words, ABSENT)
        self._ids[trie.file_ids] = np.arange(len(trie.file_ids))
        self._ids[0] = UNKNOWN

    def add_order(self, tables: Tables, n: int) -> None:
        """Add order `n` to `tables` that have the orders below it."""
        space, size = self._space, self._trie.header.counts[n - 1]
        index = Index.planned(len(tables.log10[-1]), len(tables.log10[0]), size)
        keys = space.array(size, np.int64)
        columns: dict[str, NDArray[Any]] = {"log10": space.array(size, np.float32)}
        if n < self._trie.order:
            columns["backoff"] = space.array(size, np.float32)

        def fill(rows: slice) -> None:
            *context, last = self._words(n, rows)
            context_rows = context[0]
            for lower, words in zip(tables.indexes, context[1:], strict=True):
                context_rows = lower.find(context_rows, words)
                self._require((context_rows < len(lower.rests)).all())
            keys[rows] = index.mixed(context_rows, last)
            numbers = np.empty(len(last)), np.empty(len(last))
            self._trie.orders[n - 2].read_numbers(rows.start, numbers[0].data, numbers[1].data)
            for column, values in zip(columns.values(), numbers, strict=False):
                column[rows] = values

        for _ in space.each(size, fill):
            release_pages(self._trie.data)
        tables.indexes.append(index.filled(space, keys, columns))
        tables.log10.append(columns["log10"])
        if "backoff" in columns:
            tables.backoff.append(columns["backoff"])

    def _words(self, n: int, wanted: slice) -> list[Ints]:
        """The walk's ids of some of order n's rows, as a column for each word, from the left."""
        # The row before is read too, so that every two neighbours are compared in some slice.
        first = max(wanted.start - 1, 0)
        rows, columns = np.arange(first, wanted.stop), []
        for length in range(n, 1, -1):
            words = np.empty_like(rows)
            self._trie.orders[length - 2].read_words(rows.data, words.data)
            self._require((words < self._trie.words).all())
            rows = self._parents(length, rows)
            if length == n:  # Rows that rise like this hold no n-gram twice.
                steps = np.diff(rows)
                self._require(((steps > 0) | ((steps == 0) & (np.diff(words) > 0))).all())
            columns.append(words)
        ids = [self._ids.take(each[wanted.start - first :]) for each in (*columns, rows)]
        self._require(all((each != ABSENT).all() for each in ids))
        return ids

    def _parents(self, n: int, rows: Ints) -> Ints:
        """For rising `rows` of order n, those of their last n − 1 words."""
        if n == 2:
            parents: Ints = self._first_bigrams.searchsorted(rows, "right") - 1
            self._require((parents >= 0).all())
            return parents
        self._require(self._trie.header.counts[n - 2])
        parents = np.empty_like(rows)
        self._trie.orders[n - 3].find_parents(rows.data, parents.data)
        return parents

    def _require(self, condition: object) -> None:
        if not condition:
            raise damaged(self._trie.origin)
