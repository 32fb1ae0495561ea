"""Write a model as an ARPA file, with each order's n-grams sorted by their words' ids."""

from collections.abc import Iterator
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa

from ngramdb.models.frozen.form import Form
from ngramdb.runtime.arrays import Floats, Ints, are_filled
from ngramdb.runtime.calls import report
from ngramdb.text.ids import START, key
from ngramdb.text.ngram_files.writing import Speller, write_lines

_ZERO = 1e-99  # As ARPA files write it.


def write_arpa(form: Form, words: pa.Array, file: IO[bytes]) -> None:
    """Write the form to an open file. Its `words` are indexed by id, and spelled for the file."""
    space = form.space
    first = form.layers[0]
    first.listed[:] = False
    first.listed[np.flatnonzero(are_filled(words))] = True
    first.probability[START] = 10**form.start_log10
    sizes = [space.count(layer.listed) for layer in form.layers]
    while len(sizes) > 2 and not sizes[-1] and not _has_weights(form, len(sizes) - 1):
        sizes.pop()
    header = "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
    file.write(f"\\data\\\n{header}".encode())
    speller, sections = Speller(words), _Sections(form, len(sizes))
    for n in range(1, len(sizes) + 1):
        report("Writing", sum(sizes[: n - 1]) / sum(sizes))
        file.write(f"\n\\{n}-grams:\n".encode())
        write_lines(file, sections.rows(n), partial(speller.arpa_lines, n), space.threads)
    file.write(b"\n\\end\\\n")


def _has_weights(form: Form, n: int) -> bool:
    """Whether order n has a back-off weight other than 1, which it would lose as the highest."""
    backoff = form.layers[n - 1].backoff
    runs = (np.nan_to_num(backoff[rows], nan=1) for rows in form.space.slices(len(backoff)))
    return any((np.abs(weights - 1) > 1e-9).any() for weights in runs)


class _Sections:
    """An order is sorted by its contexts' ranks, so it must come after the order below."""

    def __init__(self, form: Form, highest: int) -> None:
        self._form, self._highest = form, highest
        self._ranks: Ints = np.arange(len(form.layers[0]), dtype=np.int32)
        self._words = [self._ranks]  # Of the order below, by rank.
        self._is_all_listed = [form.space.are_all(layer.listed) for layer in form.layers]

    def rows(self, n: int) -> Iterator[pa.Table]:
        if n == 1:
            yield self._table(1, self._ranks, self._words)
            return
        space, width = self._form.space, len(self._form.layers[0])
        size = len(self._form.layers[n - 1]) * (n < self._highest)

        def unsorted(rows: slice) -> Ints:
            contexts, words = self._form.indexes[n - 2].pairs(rows)
            words += np.multiply(self._ranks.take(contexts), width, dtype=np.int64)
            return words

        keys = space.computed(len(self._form.layers[n - 1]), np.int64, unsorted)
        below, self._ranks = self._words, space.array(size, np.int32)
        self._words = [space.array(size, np.int32) for _ in range(n)]

        def table(ranks: slice, rows: Ints, keys: Ints) -> pa.Table:
            contexts = keys // width
            words = [
                *(each.take(contexts) for each in below),
                (keys - contexts * width).astype(np.int32),
            ]
            if size:
                self._ranks[rows] = np.arange(ranks.start, ranks.stop)
                for kept, each in zip(self._words, words, strict=True):
                    kept[ranks] = each
            return self._table(n, rows, words)

        yield from space.in_order(keys, table)

    def _table(self, n: int, rows: Ints, words: list[Ints]) -> pa.Table:
        layer = self._form.layers[n - 1]
        columns = dict(zip(reversed(key(n)), words, strict=True))
        numbers = {"log10": _log10(layer.probability.take(rows).clip(None, 1))}
        if n < self._highest:
            numbers["backoff"] = _log10(np.nan_to_num(layer.backoff.take(rows), nan=1, copy=False))
        table = pa.table(columns | numbers)
        return table if self._is_all_listed[n - 1] else table.filter(layer.listed.take(rows))


def _log10(values: Floats) -> pa.Array:
    return pa.array(np.log10(np.where(values <= 0, _ZERO, values)).astype(np.float32))
