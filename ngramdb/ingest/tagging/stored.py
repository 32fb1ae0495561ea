"""Tag the text that a corpus already holds."""

import logging
from dataclasses import dataclass, replace

import pyarrow as pa

from ngramdb.commands.groups import name_of
from ngramdb.commands.keeping import Tag
from ngramdb.errors import UsageError
from ngramdb.ingest.tagging.choosing import other_tagger
from ngramdb.ingest.tagging.names import name_to_store, require_loadable
from ngramdb.ingest.tagging.tagger import open_tagger
from ngramdb.runtime.arrays import Ints
from ngramdb.store import catalogue, layers
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.stored_text import stored_batches
from ngramdb.store.tables import DOCUMENTS, LABELS, SENTENCES
from ngramdb.text.sentences import Batch

log = logging.getLogger("ngramdb")


@dataclass(frozen=True)
class TagReport:
    """How many `sentences` the `tagger` labelled, and the `layers` that it gives."""

    corpus: str
    tagger: str
    sentences: int
    layers: list[str]


def tag(session: Session, options: Tag) -> TagReport:
    """Give the corpus's sentences the layers that they lack, in one write."""
    entry = catalogue.get(session, name_of(options.corpus))
    entry.require_sentences("tag")
    name = entry.tagger if options.tagger is None else name_to_store(options.tagger)
    if name is None:
        raise UsageError("give `tagger`: a spaCy pipeline, such as en_core_web_sm.")
    require_loadable(name)
    if entry.tagger not in (None, name) and not options.replace:
        raise other_tagger(entry, name)
    with session.transaction():
        entry = catalogue.save(session, replace(entry, tagger=name))
        return tag_sentences(session, entry, afresh=options.replace)


def tag_sentences(session: Session, entry: Entry, afresh: bool = False) -> TagReport:
    """Run the `entry`'s tagger over its sentences. They keep their labels unless `afresh`."""
    held = layers.layers_of(session, entry)
    dropped, kept = (held, []) if afresh else ([], held)
    (ids,) = session.arrays(f"SELECT id FROM {DOCUMENTS.of(entry)} ORDER BY id")
    with open_tagger(entry, session.threads) as tagger:
        for layer in dropped:
            LABELS[layer].delete(session, entry)
        done = 0
        for batch in stored_batches(session, entry, layers=kept):
            since, done = done, done + len(batch.tokens.indices)
            if done > since:
                filled = tagger.fill(batch, since / entry.tokens, done / entry.tokens)
                if filled is not batch:
                    _store_layers(session, entry, filled, ids, dropped)
    report_dropped(dropped)
    layers.report_gaps(session, entry)
    return TagReport(entry.name, entry.tagger or "", tagger.sentences, tagger.layers)


def report_dropped(dropped: list[str]) -> None:
    """Warn of the layers whose labels were `dropped` for a tagger's, if there are any."""
    if dropped:
        log.warning("The corpus's earlier labels were dropped: %s.", ", ".join(dropped))


def _store_layers(
    session: Session, entry: Entry, batch: Batch, ids: Ints, dropped: list[str]
) -> None:
    """Write the batch's sentences again with its layers. `ids` are the corpus's documents'.

    DuckDB's UPDATE of a list deletes and inserts the rows too, but would not keep their order.
    """
    document = ids[batch.document]
    columns = {"document": document, "position": batch.line}
    changes = dict.fromkeys(dropped, "NULL")
    for layer, labels in batch.layers.items():
        columns[layer] = layers.as_column(session, entry, layer, labels)
        changes[layer] = f"labelled.{layer}"
    replaced = ", ".join(f"{value} AS {layer}" for layer, value in changes.items())
    nearby = f"document BETWEEN {document[0]} AND {document[-1]}"
    session.temporary(
        "tagged",
        f"""SELECT stored.* EXCLUDE (corpus) REPLACE ({replaced})
        FROM (FROM {SENTENCES.of(entry)} WHERE {nearby}) stored
        JOIN labelled USING (document, position)""",
        labelled=pa.table(columns),
    )
    is_tagged = "(document, position) IN (SELECT (document, position) FROM tagged)"
    SENTENCES.delete(session, entry, f"{nearby} AND {is_tagged}")
    SENTENCES.insert(session, entry, "FROM tagged ORDER BY document, position")
