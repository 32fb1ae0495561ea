"""Turn a frozen model back into one back-off form, which can be pruned or written as ARPA."""

import numpy as np

from ngramdb.models.frozen.form import Form, Layer
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.runtime.arrays import Floats
from ngramdb.text.ids import START


def thawed(tables: Tables, space: Workspace) -> Form:
    """One model's own numbers, in the rows that they have."""
    layers = [_layer(tables, n, space) for n in range(1, len(tables.log10) + 1)]
    unseen = None if tables.unseen is None else 10**tables.unseen
    form = Form(space, layers, tables.indexes, unseen, tables.reads_lower_levels)
    form.start_log10 = float(tables.log10[0][START])
    layers[0].probability[START] = 0
    for n in range(2, len(layers) + 1):
        link_suffixes(form, n)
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


def link_suffixes(form: Form, n: int) -> None:
    """Give each row of order n the row of its last n − 1 words."""
    layer, below = form.layers[n - 1], form.layers[n - 2]
    layer.suffix = form.space.array(len(layer), np.int32)
    for rows, contexts, words in form.rows(n):
        if n == 2:
            layer.suffix[rows] = words
        else:
            layer.suffix[rows] = form.indexes[n - 3].find(below.suffix.take(contexts), words)
