"""Which model finds each document likeliest."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.models.mixing import Mixer
from ngramdb.models.record_fields import FIELDS, with_fields
from ngramdb.runtime.arrays import strings
from ngramdb.text.sentences import Batch

_COLUMNS = ("document", "corpus", "probability", FIELDS)


def classify(joint: Mixer[Any], batches: Iterable[Batch]) -> Iterator[pa.Table]:
    """With equal priors. A document that has no tokens, or that every model rules out, has none."""
    names, documents, sums = [], [], []
    fields: list[pa.Array] = []
    for batch in batches:
        ids = joint.ids(batch.tokens.words)[0].take(batch.tokens.indices)
        offsets = batch.tokens.offsets
        models = map(joint.only, range(len(joint.parts)))
        by_sentence = [m.scores(ids, m.lacks(ids), offsets).sums()["log10"] for m in models]
        firsts = np.flatnonzero(np.diff(batch.document, prepend=-1))
        sums.append(np.add.reduceat(np.array(by_sentence).T, firsts))
        documents.append(batch.document[firsts])
        names.append(batch.document_names())
        fields += batch.documents["metadata"].chunks

    log10, scored = np.zeros((sum(map(len, names)), len(joint.parts))), np.concatenate(documents)
    np.add.at(log10, scored, np.concatenate(sums))
    best = log10.max(axis=1, keepdims=True)
    has_none = np.isinf(best[:, 0]) | ~np.isin(np.arange(len(log10)), scored)
    with np.errstate(invalid="ignore"):
        probability = 1 / (10 ** (log10 - best)).sum(axis=1)
    corpora = strings([part.name for part in joint.parts])
    found = [pa.chunked_array(names), corpora.take(pa.array(log10.argmax(axis=1), mask=has_none))]
    found += [pa.array(probability, mask=has_none), pa.chunked_array(fields)]
    return with_fields([pa.table(found, names=_COLUMNS)])
