"""Which corpus's model finds each document likeliest."""

import json
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ngramdb.arrays import strings
from ngramdb.models.mixture import Mixture
from ngramdb.tokenizers.sentences import Batch

_COLUMNS = ("document", "corpus", "probability")


def classify(joint: Mixture, batches: Iterable[Batch]) -> pa.Table:
    """With equal priors. A document that has no tokens, or that every model rules out, has none."""
    names, documents, sums = [], [], []
    metadata: list[dict[str, object]] = []
    for batch in batches:
        ids = joint.ids(batch.tokens.words)[0].take(batch.tokens.indices)
        offsets = batch.tokens.offsets
        models = map(joint.only, range(len(joint.parts)))
        by_sentence = [m.scores(ids, m.lacks(ids), offsets).sums()["log10"] for m in models]
        firsts = np.flatnonzero(np.diff(batch.document, prepend=-1))
        sums.append(np.add.reduceat(np.array(by_sentence).T, firsts))
        documents.append(batch.document[firsts])
        names.append(batch.document_names())
        metadata += map(json.loads, batch.documents["metadata"].to_pylist())

    log10, scored = np.zeros((len(metadata), len(joint.parts))), np.concatenate(documents)
    np.add.at(log10, scored, np.concatenate(sums))
    best = log10.max(axis=1, keepdims=True)
    has_none = np.isinf(best[:, 0]) | ~np.isin(np.arange(len(log10)), scored)
    with np.errstate(invalid="ignore"):
        probability = 1 / (10 ** (log10 - best)).sum(axis=1)
    corpora = strings([part.entry.name for part in joint.parts])
    found = [pa.chunked_array(names), corpora.take(pa.array(log10.argmax(axis=1), mask=has_none))]
    table = pa.table([*found, pa.array(probability, mask=has_none)], names=_COLUMNS)
    for field in dict.fromkeys(name for each in metadata for name in each):
        name = field
        while name in table.column_names:
            name = f"meta_{name}"
        table = table.append_column(name, _column([each.get(field) for each in metadata]))
    return table


def _column(values: list[object]) -> pa.Array:
    """As text, if the values have no one type that holds them all exactly."""
    kinds = {type(value) for value in values if value is not None}
    fits = all(abs(v) < (2**63 if kinds == {int} else 2**53) for v in values if type(v) is int)
    if fits and (kinds <= {int, float} or kinds == {bool}):
        return pa.array(values)
    return strings(
        [v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values]
    )
