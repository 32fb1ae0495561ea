"""Lemmas and tags: a label for each token, stored beside its sentence."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ngramdb.errors import CorpusError
from ngramdb.runtime.arrays import as_lists
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD
from ngramdb.store.sql import union_all
from ngramdb.store.tables import LABELS, SENTENCES
from ngramdb.store.vocabulary import add_words
from ngramdb.text.tokens import Tokens

log = logging.getLogger("ngramdb")


def layers_of(session: Session, entry: Entry) -> list[str]:
    """The names of the corpus's layers. One that is seen through a layer has none."""

    def load() -> list[str]:
        held = (
            f"(SELECT '{name}' FROM {table.of(entry)} LIMIT 1)" for name, table in LABELS.items()
        )
        return sorted(name for (name,) in session.rows(union_all(held)))

    return [] if entry.layer else session.cached(("layers", entry.id), load)


def through(session: Session, entry: Entry, layer: str | None) -> Entry:
    """The corpus with a layer in the place of its words. It has sentences, but no counts."""
    if layer is None:
        return entry
    settings = entry.settings.for_layer(layer)
    if layer not in layers_of(session, entry):
        raise _no_such_layer(entry, layer, layers_of(session, entry))
    return replace(entry, settings=settings, layer=layer)


def _no_such_layer(entry: Entry, layer: str, held: list[str]) -> CorpusError:
    sources = "`tag()`, from CoNLL-U or vertical files"
    if layer == "pos":
        sources += ", or from text with `tagged=True`"
    others = f" It has {', '.join(held)}." if held else ""
    return CorpusError(
        f"corpus '{entry.name}' has no layer '{layer}'. That comes from {sources}.{others}"
    )


def as_column(session: Session, entry: Entry, layer: str, labels: Tokens) -> pa.Array:
    """Each sentence's ids. Labels that are new to the corpus are added."""
    if layer not in layers_of(session, entry):
        catalogue.add_special_words(session, entry, LABELS[layer])
    uses = np.bincount(labels.indices, minlength=len(labels.words))
    ids = add_words(session, entry, labels.words, uses, LABELS[layer])
    lists = as_lists(ids[labels.indices], labels.offsets)
    return lists.take(pa.array(np.arange(len(lists)), mask=labels.lengths == 0))


def forget_unused(session: Session, entry: Entry) -> None:
    """Delete the labels that no sentence has any more, and all of a layer that none has."""
    for layer in layers_of(session, entry):
        used = f"SELECT unnest({layer}) FROM {SENTENCES.of(entry)}"
        is_used = session.rows(f"{used} LIMIT 1")
        unused = f"id >= {FIRST_WORD} AND id NOT IN ({used})" if is_used else "true"
        LABELS[layer].delete(session, entry, unused)


def report_gaps(session: Session, entry: Entry) -> None:
    """Warn of each layer that only some of the sentences have."""
    for layer in layers_of(session, entry):
        if lacking := session.value(
            f"SELECT count(*) FROM {SENTENCES.of(entry)} WHERE {layer} IS NULL"
        ):
            log.warning(
                "%s of the corpus's sentences lack the layer '%s', so its counts leave them out.",
                f"{lacking:,}",
                layer,
            )
