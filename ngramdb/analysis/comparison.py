"""Score each corpus under each one's model."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ngramdb.models.live.mixture import Mixture, resolve
from ngramdb.models.recipe import Recipe
from ngramdb.models.scoring import by_unit, nats
from ngramdb.runtime.arrays import Ints, offsets_of
from ngramdb.runtime.calls import report
from ngramdb.store.catalogue import TEXT
from ngramdb.store.connection.session import Session
from ngramdb.store.pages import WORD, pages

_TOKENS_AT_ONCE = 1_000_000


def compare(session: Session, recipe: Recipe) -> pa.Table:
    """An imported corpus has no text to score, so it takes part only as a model."""
    joint = resolve(session, recipe)
    entries = [part.entry for part in joint.parts]
    texts = [index for index, entry in enumerate(entries) if entry.kind == TEXT]
    if not texts:
        entries[0].require_sentences("compare")
    size, done, total = len(entries), 0, sum(entries[text].tokens for text in texts)
    sums = np.zeros((3, size, size))
    for ids, offsets, owners in _pooled(joint, texts):
        session.batches_ahead = max((total - done / size) / len(ids) - 1, 0)
        for index in range(size):
            report("Comparing", done / size / total)
            model = joint.only(index)
            scores = model.scores(ids, model.lacks(ids), offsets)
            sums[:, index] += list(by_unit(scores.sums(), owners, size).values())
            done += len(ids)
    tokens, oov, log10 = (each[:, texts].ravel() for each in sums)
    pairs = [(model, entries[text]) for model in entries for text in texts]
    return pa.table(
        {
            "model": [model.name for model, _ in pairs],
            "text": [text.name for _, text in pairs],
            "perplexity": np.exp(nats(log10, tokens)),
            "oov": oov.astype(np.int64),
            "training": [model == text for model, text in pairs],
        }
    )


def _pooled(joint: Mixture, texts: list[int]) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Joint ids, their sentences' offsets, and each one's part. Small corpora share queries."""
    held: list[tuple[Ints, Ints, Ints]] = []

    def pool() -> tuple[Ints, Ints, Ints]:
        ids, lengths, owners = map(np.concatenate, zip(*held, strict=True))
        held.clear()
        return ids, offsets_of(lengths), owners

    for index in texts:
        part = joint.parts[index]
        own = part.own(np.arange(len(joint.words)))
        joint_ids = np.zeros(own.max() + 1, np.int32)
        joint_ids[own[own > 0]] = np.flatnonzero(own > 0)
        for page in pages(joint.session, part.entry, ()):
            ids, lengths = joint_ids.take(page.columns[WORD]), np.diff(page.offsets)
            held.append((ids, lengths, np.full(len(lengths), index)))
            if sum(len(each[0]) for each in held) >= _TOKENS_AT_ONCE:
                yield pool()
    if held:
        yield pool()
