"""A back-off model while it is made: each n-gram's probability and each context's weight."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ngramdb.models.frozen.index import Index
from ngramdb.models.frozen.scratch_array import combine_at
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Flags, Floats, Ints
from ngramdb.text.ids import START


def _nothing() -> NDArray[Any]:
    return np.zeros(0, int)


@dataclass
class Layer:
    """One order's rows. As in `Tables`, every part of an n-gram has a row, `listed` or not."""

    probability: Floats
    listed: Flags
    backoff: Floats  # As a context; NaN if nothing follows it.
    suffix: Ints = field(default_factory=_nothing)  # The row of its last n − 1 words.
    share: Floats = field(default_factory=_nothing)  # Of the text, if that is wanted and known.

    def __len__(self) -> int:
        return len(self.probability)


@dataclass
class Form:
    """A back-off model while it is made, pruned or written. It has a layer for each order."""

    space: Workspace
    layers: list[Layer]
    indexes: list[Index] = field(default_factory=list)  # From the second order up.
    unseen: float | None = None  # The weight after an unseen context, unless that is 1.
    reads_lower_levels: bool = True
    # The start marker is never predicted. lmplz lists it with 0, and other toolkits with -99.
    start_log10: float = 0.0

    def planned(self, rows: int) -> Index:
        """An index for the next order, which is to have so many `rows`."""
        return Index.planned(len(self.layers[-1]), len(self.layers[0]), rows)

    def located(self, words: list[Ints]) -> tuple[Ints, Ints]:
        """For n-grams of the next order, in the order of the text: their contexts and suffixes."""
        contexts = words[0]
        for index, column in zip(self.indexes, words[1:-1], strict=True):
            contexts = index.find(contexts, column)
        if not self.indexes:
            return contexts, words[-1]
        return contexts, self.indexes[-1].find(self.layers[-1].suffix.take(contexts), words[-1])

    def add(self, rows: int, chunks: Iterable[dict[str, Any]]) -> None:
        """Lay the next order out, from chunks with a mixed `key` and some of a layer's columns."""
        space, done = self.space, 0
        columns: dict[str, NDArray[Any]] = {}
        for chunk in chunks:
            columns = columns or {
                name: space.array(rows, each.dtype) for name, each in chunk.items()
            }
            for name, each in chunk.items():
                columns[name][done : done + len(each)] = each
            done += len(chunk["key"])
            space.release()
        self.indexes.append(
            self.planned(rows).filled(space, columns.pop("key", np.zeros(0, int)), columns)
        )
        for name, kind, fill in (
            ("probability", float, 0),
            ("listed", bool, 1),
            ("backoff", float, np.nan),
        ):
            if name not in columns:
                columns[name] = space.array(rows, kind, fill)
        self.layers.append(Layer(**columns))

    def rows(self, n: int) -> Iterator[tuple[slice, Ints, Ints]]:
        """Runs of order n's rows, with their contexts' rows and their last words."""
        index = self.indexes[n - 2]
        return self.space.each(len(self.layers[n - 1]), lambda rows: (rows, *index.pairs(rows)))

    def unclaimed(self, n: int) -> tuple[Floats, Floats]:
        """For each context of order n: what its listed words leave, there and an order below."""
        layer, below = self.layers[n - 1], self.layers[n - 2]
        own, lower = (self.space.array(len(below), float, 1) for _ in range(2))
        for rows, contexts, _ in self.rows(n):
            listed = layer.listed[rows]
            combine_at(np.subtract, own, contexts, layer.probability[rows] * listed)
            backed_off = below.probability.take(layer.suffix[rows])
            combine_at(np.subtract, lower, contexts, backed_off * listed)
        return own, lower

    def renormalise(self, n: int) -> None:
        """Give order n's contexts the weights with which they sum to one."""
        layer, below = self.layers[n - 1], self.layers[n - 2]
        own, lower = self.unclaimed(n)
        for rows in self.space.slices(len(below)):
            has_room = lower[rows] > 1e-14
            weights = own[rows].clip(0) / np.where(has_room, lower[rows], 1)
            below.backoff[rows] = np.where(has_room & (lower[rows] < 1), weights, np.nan)
        for rows, contexts, _ in self.rows(n):
            weights = np.nan_to_num(below.backoff.take(contexts), nan=1)
            backed_off = weights * below.probability.take(layer.suffix[rows])
            np.copyto(layer.probability[rows], backed_off, where=~layer.listed[rows])

    def list_contexts(self) -> None:
        """List the context of every listed n-gram, as an ARPA file must."""
        for n in range(len(self.layers), 2, -1):
            if not self.space.are_all(self.layers[n - 2].listed):
                for rows, contexts, _ in self.rows(n):
                    self.layers[n - 2].listed[contexts[self.layers[n - 1].listed[rows]]] = True

    def compacted(self) -> "Form":
        """Without the rows that are neither listed nor part of one that is."""
        space = self.space
        if all(space.are_all(each.listed) for each in self.layers[1:]):
            return self
        needed = [space.computed(len(each), bool, each.listed.__getitem__) for each in self.layers]
        for n in range(len(needed), 2, -1):
            for rows, contexts, _ in self.rows(n):
                wanted = needed[n - 1][rows]
                for parts in (contexts, self.layers[n - 1].suffix[rows]):
                    needed[n - 2][parts[wanted]] = True
        return self.with_only(needed)

    def with_only(self, needed: list[Flags]) -> "Form":
        """With each order's `needed` rows, and all the unigrams. Their parts must be needed too."""
        space = self.space
        form, moved = replace(self, layers=self.layers[:1], indexes=[]), np.arange(len(needed[0]))
        for n, (layer, is_needed) in enumerate(zip(self.layers[1:], needed[1:], strict=True), 2):
            form.add(
                size := space.count(is_needed),
                self._moved(n, is_needed, moved, form.planned(size)),
            )
            below, moved = moved, space.array(len(layer), np.int32)
            for rows, contexts, words in self.rows(n):
                moved[rows] = form.indexes[-1].find(below.take(contexts), words)
        return form

    def _moved(self, n: int, needed: Flags, moved: Ints, index: Index) -> Iterator[dict[str, Any]]:
        layer = self.layers[n - 1]
        for rows, contexts, words in self.rows(n):
            kept = needed[rows]
            columns = {
                name: vars(layer)[name][rows][kept] for name in ("probability", "listed", "backoff")
            }
            yield columns | {"key": index.mixed(moved.take(contexts[kept]), words[kept])}

    def tables(self, kind: DTypeLike) -> Tables:
        """The form as logarithms of that `kind`, ready for lookup."""
        unseen = self.unseen
        if unseen is not None:
            unseen = math.log10(unseen) if unseen else -math.inf

        def logs(values: Floats, *, are_weights: bool) -> NDArray[Any]:
            def of(rows: slice) -> Floats:
                with np.errstate(divide="ignore"):
                    found = np.log10(values[rows])
                if are_weights:
                    found[found == 0] = -0.0
                    found[np.isnan(found)] = unseen or 0.0
                return found

            return self.space.computed(len(values), kind, of)

        log10 = [logs(each.probability, are_weights=False) for each in self.layers]
        log10[0][START] = self.start_log10  # Only the kenlm module asks for it.
        return Tables(
            self.indexes,
            log10,
            [logs(each.backoff, are_weights=True) for each in self.layers[:-1]],
            [None if self.space.are_all(each.listed) else each.listed for each in self.layers],
            unseen,
            self.reads_lower_levels,
        )
