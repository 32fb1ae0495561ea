"""How a probability comes about, a level at a time, by the formulas that give it."""

import logging

import numpy as np
import pyarrow as pa

from ngramdb.commands.groups import Query
from ngramdb.errors import InputError
from ngramdb.models.live.mixture import Mixture
from ngramdb.models.live.part import Part
from ngramdb.models.live.recursion import Recursion
from ngramdb.models.prediction import asked_ngram
from ngramdb.runtime.arrays import as_numpy, strings
from ngramdb.store.catalogue import ARPA
from ngramdb.store.layout import START, key
from ngramdb.store.sql import with_steps

log = logging.getLogger("ngramdb")


def steps(model: Mixture, word: Query, context: Query) -> pa.Table:
    """How the word's probability after the context comes about, a row for each level."""
    tokens = asked_ngram(model.settings, word, context)[-model.order :]
    ids = model.ids(tokens[::-1])[0]
    if ids[0] == START:
        raise InputError(f"{tokens[-1]} is never predicted, so its probability has no steps.")
    tokens = model.words_for(ids[::-1].copy()).to_pylist()  # An unknown word is <unk> here.
    parts = []
    for part in model.parts:
        rows = _of_part(model, part, part.own(ids[: part.order]).tolist())
        ngrams = strings([" ".join(tokens[-n:]) for n in range(1, len(rows) + 1)])
        rows = rows.add_column(1, "ngram", ngrams)
        if len(model.parts) > 1:
            rows = rows.append_column("corpus", strings([part.entry.name] * len(rows)))
            rows = rows.append_column("weight", pa.array([part.weight] * len(rows)))
        parts.append(rows)
        if note := part.method.note_on_fallback(part.levels[: len(rows)], part.entry.name):
            log.info("%s", note)
    return pa.concat_tables(parts)


def _of_part(model: Mixture, part: Part, ids: list[int]) -> pa.Table:
    """After a context that was never seen, the count and the total are 0."""
    method, levels = part.method, part.levels[: len(ids)]
    named, source = Recursion(method, levels).with_unigram_counts(part.unigram_table(model.session))
    folded, rows = [method.step(level) for level in levels], []
    for level, step in zip(levels, folded, strict=True):
        counts = [f"coalesce({each}, 0)" for each in (level.count, level.total)]
        count, total = ["NULL"] * 2 if part.entry.kind == ARPA else counts
        after_unseen = method.after_unseen_context(level) or 1
        rows.append(
            f"""{{'n': {level.n}, 'count': {count}::BIGINT, 'total': {total}::BIGINT,
            'term': coalesce({step.term}, 0)::DOUBLE,
            'leftover': coalesce({step.leftover}, {after_unseen})::DOUBLE,
            'probability': {method.fold(method.floor(levels[0]), folded[: level.n])}}}"""
        )
    events = pa.table(
        {name: pa.array([id], pa.int32()) for name, id in zip(key(len(ids)), ids, strict=True)}
    )
    listed = ",\n".join(rows)
    select = f"SELECT unnest([\n{listed}\n], recursive := true)\n{source}"
    table = model.session.table(with_steps(named, select), events=events)
    shared = part.shared(np.array(ids[:1]), as_numpy(table["probability"]))
    return table.set_column(table.num_columns - 1, "probability", pa.array(shared))
