"""Make one back-off form of a mixture, which can then be pruned or written as ARPA.

It has every part's n-grams, each with the mixture's own probability. The others back off.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ngramdb.models.frozen.form import Form, Layer
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.thawing import link_suffixes
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.calls import report
from ngramdb.text.ids import FIRST_WORD

if TYPE_CHECKING:
    from ngramdb.models.frozen.model import Frozen

# It is given an order, that order's layer and, by the number of each part that has the order, where
# the part's rows lie in the layer. A row that lies nowhere has the layer's length.
Reviser = Callable[[int, Layer, dict[int, Ints]], None]


@dataclass
class _Source:
    """A part of the mixture, as far as it has been merged."""

    tables: Tables
    joint_ids: Ints  # The mixture's ids, indexed by the part's.
    places: Ints  # Where the part's rows of the latest order lie in the form.

    def ngrams(self, n: int, rows: slice) -> tuple[Ints, Ints]:
        """For some of order n's rows: their contexts' rows in the form, and last words."""
        contexts, words = self.tables.indexes[n - 2].pairs(rows)
        return self.places.take(contexts), self.joint_ids.take(words)

    def size(self, n: int) -> int:
        return len(self.tables.log10[n - 1])


def merged(model: "Frozen", space: Workspace, revise: Reviser | None = None) -> Form:
    """The form of the `model`. Whatever has a value for each n-gram lies in the `space`.

    An n-gram is listed if any part lists it. `revise` may change that, before its order's weights
    are set.
    """
    size, ids = len(model.words), model.candidates([], None)
    form = Form(space, [Layer(np.zeros(size), np.zeros(size, bool), np.full(size, np.nan))])
    form.layers[0].probability[ids] = model.distribution([], ids)
    sources = {}
    for number, part in enumerate(model.parts):
        joint_ids = _joint_ids(part, size)
        sources[number] = _Source(part.tables.plain(), joint_ids, joint_ids)
    columns: list[Ints] = [np.arange(size, dtype=np.int32)]
    for n in range(1, model.order + 1):
        report("Merging", (n - 1) / model.order)
        sources = {number: each for number, each in sources.items() if n <= each.tables.order}
        if n > 1:
            _add_order(form, list(sources.values()))
            columns = _set_probabilities(form, model, columns)
        for source in sources.values():
            _list_rows(form, source)
        if revise:
            revise(n, form.layers[-1], {number: each.places for number, each in sources.items()})
        if n > 1:
            link_suffixes(form, n)
            form.renormalise(n)
    return form


def _joint_ids(part: FrozenPart, size: int) -> Ints:
    """The mixture's ids, indexed by the part's. One that stands for no word has their `size`."""
    own = np.arange(len(part.tables.unigrams.log10))
    if part.own_ids is None:
        return own.clip(None, size)
    joint = np.where(own < FIRST_WORD, own, size)
    known = np.flatnonzero((part.own_ids >= FIRST_WORD) & (part.own_ids != part.absent_row))
    joint[part.own_ids[known]] = known
    return joint


def _add_order(form: Form, sources: list[_Source]) -> None:
    """Give the form the sources' rows of its next order, none of them listed yet."""
    space, n = form.space, len(form.layers) + 1
    keys, size = _distinct(space, _keys(form, sources), sum(each.size(n) for each in sources))
    form.add(size, ({"key": keys[rows]} for rows in space.slices(size)))
    form.layers[-1].listed = space.array(size, bool)
    for source in sources:

        def places(rows: slice, source: _Source = source) -> Ints:
            return form.indexes[-1].find(*source.ngrams(n, rows))

        source.places = space.computed(source.size(n), np.int32, places)


def _keys(form: Form, sources: list[_Source]) -> Iterator[Ints]:
    """Runs of the mixed keys that the sources' rows are to have in the form's next order."""
    n, index = len(form.layers) + 1, form.planned(0)
    for source in sources:
        for rows in form.space.slices(source.size(n)):
            yield index.mixed(*source.ngrams(n, rows))


def _distinct(space: Workspace, runs: Iterator[Ints], total: int) -> tuple[Ints, int]:
    """An array that begins with the distinct keys among a `total` of them, and their number."""

    def gathered(runs: Iterator[Ints]) -> tuple[Ints, int]:
        keys, size = space.array(total, np.int64), 0
        for run in runs:
            keys[size : size + len(run)] = run
            size += len(run)
        return keys, size

    def without_repeats(ranks: slice, places: Ints, keys: Ints) -> Ints:
        return keys.compress(np.append(True, keys[1:] != keys[:-1]))

    return gathered(space.in_order(gathered(runs)[0], without_repeats))


def _set_probabilities(form: Form, model: "Frozen", below: list[Ints]) -> list[Ints]:
    """Score the form's latest order. Give its rows' words, a column for each, as `below` has them.

    The model's highest order has no need of them, and gives none.
    """
    space, layer, n = form.space, form.layers[-1], len(form.layers)
    columns = [space.array(len(layer), np.int32) for _ in range(n if n < model.order else 0)]

    def score(rows: slice) -> None:
        contexts, last = form.indexes[-1].pairs(rows)
        words = [*(column.take(contexts) for column in below), last.astype(np.int32)]
        layer.probability[rows] = model.probabilities(np.column_stack(words))
        for column, some in zip(columns, words, strict=False):
            column[rows] = some

    for _ in space.each(len(layer), score):
        pass
    return columns


def _list_rows(form: Form, source: _Source) -> None:
    """List those of the latest order's rows that the source lists."""
    layer, listed = form.layers[-1], source.tables.listed[len(form.layers) - 1]
    for rows in form.space.slices(len(source.places)):
        places = source.places[rows] if listed is None else source.places[rows][listed[rows]]
        layer.listed[places[places < len(layer)]] = True
