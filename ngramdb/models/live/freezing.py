"""A live model as one back-off form, or as frozen parts, with any pruning that is asked for."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from ngramdb.errors import OptionError
from ngramdb.ingest.counting.thresholds import thresholds
from ngramdb.models.frozen.form import Form, Layer
from ngramdb.models.frozen.merging import merged
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.pruning import Pruning, prune_by_entropy
from ngramdb.models.frozen.scratch_array import combine_at
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.models.live import backoff_form
from ngramdb.models.live.methods.registry import METHODS
from ngramdb.models.live.mixture import Mixture
from ngramdb.models.live.part import Part
from ngramdb.runtime.arrays import Floats, Ints, are_filled
from ngramdb.store.catalogue import ARPA
from ngramdb.store.layout import FIRST_WORD


def one_form(model: Mixture, space: Workspace, pruning: Pruning) -> tuple[Form, pa.Array]:
    """The form, and its words by id. Those that were pruned away are empty."""
    for part in model.parts:
        if not part.method.has_arpa_form:
            able = ", ".join(name for name, method in METHODS.items() if method.has_arpa_form)
            raise OptionError(
                f"{part.method.name} has no ARPA form, and cannot be pruned. These can: {able}."
            )
        if any(pruning.prune or ()):
            part.entry.require_counts("`prune`")
    cuts = thresholds(pruning.prune, model.order)
    is_word = are_filled(model.words)
    if not cuts[0]:
        pruning.check_room(int(is_word.sum()))
    # Kneser-Ney's lower orders misjudge how likely a context is, so counts tell where they can.
    shares = pruning.by_entropy and all(part.entry.kind != ARPA for part in model.parts)
    if len(model.parts) == 1:
        form = backoff_form.form_of(model.session, model.parts[0], space, cuts, shares)
    else:
        form = _merged(model, space, cuts, shares)
    if cuts[0]:
        is_word[FIRST_WORD:] &= form.layers[0].listed[FIRST_WORD : len(is_word)]
        pruning.check_room(int(is_word.sum()))
    if pruning.by_entropy:
        prune_by_entropy(form, pruning, int(is_word.sum()))
    form.list_contexts()
    return form, pc.if_else(pa.array(is_word), model.words, "")


def frozen_parts(model: Mixture, space: Workspace, kind: DTypeLike) -> list[FrozenPart]:
    """Each part's tables, with its place in the mixture."""
    return [
        _frozen(part, backoff_form.form_of(model.session, part, space), kind)
        for part in model.parts
    ]


def _frozen(part: Part, form: Form, kind: DTypeLike) -> FrozenPart:
    rows = len(form.layers[0])  # The last is that of a word which the part lacks.
    own = None if part.own_ids is None else part.own_ids % rows
    return FrozenPart(
        form.tables(kind),
        rows - 1,
        weight=part.weight,
        own_ids=own,
        unknown_words=part.unknown_words,
    )


def _merged(model: Mixture, space: Workspace, cuts: list[int], shares: bool) -> Form:
    """A mixture's form. `cuts` go by the parts' summed counts, and `shares` by their weights."""
    needs_counts = shares or any(cuts)
    parts, counts = [], []
    for part in model.parts:
        form = backoff_form.form_of(model.session, part, space, shares=needs_counts, total=1)
        parts.append(_frozen(part, form, np.float64))
        counts.append([layer.share for layer in form.layers])
        del form  # Its numbers take as much room again as the tables'.
    share_of_a_count = [
        part.weight / max(part.entry.tokens + 2 * part.entry.sentences, 1) for part in model.parts
    ]

    def pooled(n: int, size: int, places: dict[int, Ints], factors: list[float]) -> Floats:
        """For each of order n's rows, the sum of each part's count times its factor."""
        sums = space.array(size + 1, float)  # The last is for rows that lie nowhere.
        for number, own in places.items():
            for rows in space.slices(len(own)):
                combine_at(np.add, sums, own[rows], counts[number][n - 1][rows] * factors[number])
        return sums[:size]

    def revise(n: int, layer: Layer, places: dict[int, Ints]) -> None:
        if shares:
            layer.share = pooled(n, len(layer), places, share_of_a_count)
        if not cuts[n - 1]:
            return
        summed = pooled(n, len(layer), places, [1] * len(parts))
        is_kept = space.computed(len(layer), bool, lambda rows: summed[rows] > cuts[n - 1])
        if n == 1:
            backoff_form.cut_words(layer, model.predictable, is_kept)
        else:
            layer.listed = is_kept

    return merged(Frozen(parts, model.words, model.settings, True), space, revise)
