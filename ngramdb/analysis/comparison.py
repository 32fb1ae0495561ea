"""Score each corpus under each one's model."""

from collections.abc import Sequence

import pyarrow as pa

from ngramdb.errors import UsageError
from ngramdb.models.methods.method import Method
from ngramdb.models.mixture import resolve
from ngramdb.models.recipe import Component, ModelSpec
from ngramdb.models.scoring import perplexity
from ngramdb.models.texts import text_batches
from ngramdb.store import catalogue
from ngramdb.store.catalogue import TEXT
from ngramdb.store.store import Store


def compare(
    store: Store, names: Sequence[str], method: Method, order: int | None, size: int | None
) -> pa.Table:
    """An imported corpus has no text to score, so it takes part only as a model."""
    entries = list(dict.fromkeys(catalogue.get(store, name) for name in names))
    if len(entries) < 2:
        raise UsageError("name at least two corpora to compare.")
    texts = [entry for entry in entries if entry.kind == TEXT]
    if not texts:
        entries[0].require_sentences("compare")
    spec = ModelSpec(tuple(Component(entry.name, method) for entry in entries), order, size)
    spec.require_distribution("compare")
    joint = resolve(store, spec)
    rows: list[dict[str, object]] = []
    for index, entry in enumerate(entries):
        for text in texts:
            store.report("Comparing", len(rows) / len(entries) / len(texts))
            [found] = perplexity(
                joint.only(index), text_batches(store, entry, text.name)
            ).to_pylist()
            rows.append(
                {
                    "model": entry.name,
                    "text": text.name,
                    "perplexity": found["perplexity"],
                    "oov": found["oov"],
                    "training": entry == text,
                }
            )
    return pa.Table.from_pylist(rows)
