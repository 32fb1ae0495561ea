"""Turn a frozen model back into one back-off form, which can be pruned or written as ARPA."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ngramdb.models.frozen.form import Form, Layer
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Flags, Floats, Ints
from ngramdb.text.ids import FIRST_WORD, START

if TYPE_CHECKING:
    from ngramdb.models.frozen.model import Frozen


def thawed(tables: Tables, space: Workspace) -> Form:
    """One model's own numbers, in the rows that they have."""
    layers = [_layer(tables, n, space) for n in range(1, len(tables.log10) + 1)]
    unseen = None if tables.unseen is None else 10**tables.unseen
    form = Form(space, layers, tables.indexes, unseen, tables.reads_lower_levels)
    form.start_log10 = float(tables.log10[0][START])
    layers[0].probability[START] = 0
    for n in range(2, len(layers) + 1):
        _link_suffixes(form, n)
    return form


def merged(model: "Frozen", space: Workspace) -> Form:
    """Every part's n-grams, each with the mixture's own probability. The others back off."""
    size, ids = len(model.words), model.candidates([], None)
    first = Layer(np.zeros(size), np.ones(size, bool), np.full(size, np.nan))
    first.probability[ids] = model.distribution([], ids)
    form = Form(space, [first])
    joint_ids = [_joint_ids(part) for part in model.parts]
    parts = [part.tables.plain() for part in model.parts]
    places = list(joint_ids)  # Where each part's rows of the last order lie in the form.
    spelled: Ints = np.arange(size, dtype=np.int32)[:, None]  # Those rows' words.
    for n in range(2, model.order + 1):
        own = {
            number: list(_ngrams(tables, n, places[number], joint_ids[number], space))
            for number, tables in enumerate(parts)
            if n <= tables.order
        }
        mixed = form.planned(0).mixed
        keys = [mixed(contexts, words) for runs in own.values() for contexts, words, _ in runs]
        distinct = np.unique(np.concatenate([np.zeros(0, np.int64), *keys]))
        form.add(len(distinct), [{"key": distinct, "listed": np.zeros(len(distinct), bool)}])
        layer = form.layers[-1]
        for number, runs in own.items():
            found = [np.zeros(0, int)]
            for contexts, words, listed in runs:
                found.append(form.indexes[-1].find(contexts, words))
                layer.listed[found[-1][listed]] = True
            places[number] = np.concatenate(found)
        below, spelled = spelled, np.zeros((len(layer), n), np.int32)
        for rows, contexts, words in form.rows(n):
            spelled[rows] = np.column_stack([below[contexts], words])
            layer.probability[rows] = model.probabilities(spelled[rows])
        _link_suffixes(form, n)
        form.renormalise(n)
    return form


def _layer(tables: Tables, n: int, space: Workspace) -> Layer:
    log10, listed = tables.log10[n - 1], tables.listed[n - 1]

    def weights(rows: slice) -> Floats:
        logs = tables.backoff[n - 1][rows].astype(float)
        is_no_context = (logs == 0) & ~np.signbit(logs)
        return np.where(is_no_context, np.nan, 10**logs)

    size, is_highest = len(log10), n == len(tables.log10)
    return Layer(
        space.computed(size, float, lambda rows: 10 ** log10[rows].astype(float)),
        space.computed(size, bool, lambda rows: True if listed is None else listed[rows]),
        space.array(size, float, np.nan) if is_highest else space.computed(size, float, weights),
    )


def _link_suffixes(form: Form, n: int) -> None:
    """Give each row of order n the row of its last n − 1 words."""
    layer, below = form.layers[n - 1], form.layers[n - 2]
    layer.suffix = form.space.array(len(layer), np.int32)
    for rows, contexts, words in form.rows(n):
        if n == 2:
            layer.suffix[rows] = words
        else:
            layer.suffix[rows] = form.indexes[n - 3].find(below.suffix.take(contexts), words)


def _joint_ids(part: FrozenPart) -> Ints:
    """The mixture's ids, indexed by the part's."""
    joint = np.arange(len(part.tables.unigrams.log10))
    if part.own_ids is not None:
        known = np.flatnonzero(part.own_ids >= FIRST_WORD)
        joint[part.own_ids[known]] = known
    return joint


def _ngrams(
    tables: Tables, n: int, places: Ints, joint_ids: Ints, space: Workspace
) -> Iterator[tuple[Ints, Ints, Flags]]:
    """Runs of a part's n-grams: their contexts' rows in the form, last words, and if listed."""
    listed = tables.listed[n - 1]
    for rows in space.slices(len(tables.log10[n - 1])):
        contexts, words = tables.indexes[n - 2].pairs(rows)
        is_listed = np.ones(len(words), bool) if listed is None else listed[rows]
        yield places.take(contexts), joint_ids.take(words), is_listed
