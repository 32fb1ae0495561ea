"""A live model as one back-off form, or as frozen parts, with any pruning that is asked for."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from ngramdb.errors import OptionError
from ngramdb.ingest.counting.thresholds import thresholds
from ngramdb.models.frozen.form import Form, Layer
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.pruning import Pruning, prune_by_entropy
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.models.frozen.workspace import Workspace
from ngramdb.models.live import backoff_form
from ngramdb.models.live.backoff_form import Chunk
from ngramdb.models.live.methods.registry import METHODS
from ngramdb.models.live.mixture import Mixture
from ngramdb.runtime.arrays import Ints, are_filled, as_numpy
from ngramdb.store.catalogue import ARPA
from ngramdb.store.layout import FIRST_WORD, columns, key
from ngramdb.store.sql import number, union_all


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
    parts = []
    for part in model.parts:
        tables = backoff_form.form_of(model.session, part, space).tables(kind)
        rows = len(tables.log10[0])  # The last is that of a word which the part lacks.
        own = None if part.own_ids is None else part.own_ids % rows
        unknown = part.unknown_words
        parts.append(
            FrozenPart(tables, rows - 1, weight=part.weight, own_ids=own, unknown_words=unknown)
        )
    return parts


def _merged(model: Mixture, space: Workspace, cuts: list[int], shares: bool) -> Form:
    """Every part's n-grams, each with the mixture's own probability. The others back off."""
    session = model.session
    exact = Frozen(frozen_parts(model, space, np.float64), model.words, model.settings, True)
    size, ids = len(model.words), model.predictable
    first = Layer(np.zeros(size), np.zeros(size, bool), np.full(size, np.nan))
    first.probability[ids] = exact.distribution([], ids)
    words, counts, share = session.arrays(_pooled(model, 1))
    first.listed[words] = True
    if shares:
        first.share = np.bincount(words, share, size).astype(float)
    if cuts[0]:
        backoff_form.cut_words(first, ids, np.bincount(words, counts, size) > cuts[0])

    def compute(found: pa.Table, contexts: Ints, suffixes: Ints) -> Chunk:
        n = len(form.layers) + 1
        rows = np.column_stack([as_numpy(found[w]) for w in reversed(key(n))])
        own = {name: as_numpy(found[name]) for name in found.column_names[n:]}
        return own | {"probability": exact.probabilities(rows)}

    form = Form(space, [first])
    tables = backoff_form.closed(session, partial(_pooled, model), model.order)
    for n, table in sorted(tables.items()):
        wanted = f"{columns(key(n))}, coalesce(count > {cuts[n - 1]}, false) AS listed"
        if shares:
            wanted += ", coalesce(share, 0) AS share"
        select = f"SELECT {wanted} FROM {table} WHERE {{}}".format
        backoff_form.add_order(session, form, table, select, compute)
        form.renormalise(n)
    return form


def _pooled(model: Mixture, n: int) -> str:
    """The parts' n-grams in joint ids, with their summed `count` and weighted `share`."""
    selects = []
    for part in (each for each in model.parts if n <= each.order):
        joint = f"""(SELECT id, {part.column} AS own FROM {model.vocabulary}
            WHERE id = own OR own >= {FIRST_WORD})"""
        ids = columns(f"{w}_joint.id AS {w}" for w in key(n))
        joins = "".join(f"\nJOIN {joint} {w}_joint ON {w}_joint.own = stored.{w}" for w in key(n))
        share = number(part.weight / max(part.entry.tokens + 2 * part.entry.sentences, 1))
        selects.append(
            f"""SELECT {ids}, count, count * {share} AS share
            FROM ({backoff_form.stored(part, n)}) stored{joins}"""
        )
    return f"""SELECT {columns(key(n))}, sum(count)::BIGINT AS count, sum(share) AS share
        FROM (\n{union_all(selects)}\n)
        GROUP BY ALL"""
