"""Choose documents, and later remove exactly those."""

import logging
import os
from dataclasses import dataclass

import pyarrow as pa

from ngramdb.commands.groups import name_of
from ngramdb.commands.keeping import Remove
from ngramdb.errors import CorpusError
from ngramdb.ingest.copies import copies_of
from ngramdb.ingest.writer import CorpusWriter
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.compaction import CannotCopy, wiping_transaction
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import selection
from ngramdb.store.tables import DOCUMENTS, SOURCES

log = logging.getLogger("ngramdb")


@dataclass(frozen=True)
class Choice:
    """Documents as they were when they were chosen. A user may be asked before they go."""

    entry: Entry
    documents: pa.Table
    is_whole: bool

    def __len__(self) -> int:
        return int(self.documents.num_rows)


def choose(session: Session, options: Remove) -> Choice:
    """The documents that are named or meet the condition; with neither, the whole corpus."""
    entry, where = catalogue.get(session, name_of(options.corpus)), options.where
    names = options.document
    if isinstance(names, str | os.PathLike):
        names = [names]
    if names is None and where is None:
        return Choice(entry, _described(session, entry), True)
    entry.require_sentences("removing documents")
    parts = [pa.table({"id": pa.array([], pa.int32())})]
    if names:
        parts.append(selection.named(session, entry, names))
    if matching := selection.matching(session, entry, where):
        parts.append(session.table(f"SELECT id FROM {matching}"))
    return Choice(entry, _described(session, entry, pa.concat_tables(parts)), False)


def remove(session: Session, chosen: Choice, wipe: bool) -> None:
    """Remove the chosen documents. With `wipe`, none of their text stays in the store's file."""
    if not (chosen.is_whole or len(chosen)):
        return
    try:
        with wiping_transaction(session) if wipe else session.transaction():
            entry = _unchanged(session, chosen)
            ids = chosen.documents.select(["id"])
            copies = list(copies_of(session, entry, ids)) if wipe else []
            if chosen.is_whole:
                catalogue.remove(session, entry)
            else:
                _remove_documents(session, entry, ids)
    except CannotCopy as error:
        raise CannotCopy(
            f"nothing was removed, since its text could not be wiped: {error}\n"
            "Or give `wipe=False`, which leaves the text in the file until the next `compact()`."
        ) from None
    for copy in copies:
        log.warning(
            "Corpus '%s' has some of the removed text too, in %s of its documents, such as '%s'. "
            "That stays in the store until it is removed there.",
            copy.corpus,
            f"{copy.documents:,}",
            copy.example,
        )


def _unchanged(session: Session, chosen: Choice) -> Entry:
    """The corpus, if the documents are still those that were chosen."""
    entry = catalogue.get(session, chosen.entry.name)
    is_same = _described(session, entry, chosen.documents.select(["id"])).equals(chosen.documents)
    if not is_same or (chosen.is_whole and entry != chosen.entry):
        raise CorpusError(
            f"corpus '{entry.name}' has changed in the meantime, so nothing was removed."
        )
    return entry


def _remove_documents(session: Session, entry: Entry, ids: pa.Table) -> None:
    files = f"SELECT source FROM {DOCUMENTS.of(entry)} WHERE id IN (FROM chosen_ids)"
    SOURCES.update(session, entry, "complete = false", f"id IN ({files})", chosen_ids=ids)
    CorpusWriter(session, entry).finish("FROM chosen_ids", chosen_ids=ids)


def _described(session: Session, entry: Entry, ids: pa.Table | None = None) -> pa.Table:
    """Enough to tell the documents from any that take their ids in a corpus of the same name."""
    return session.table(
        f"""SELECT id, hash(name, sentences, tokens, metadata) AS mark FROM {DOCUMENTS.of(entry)}
        {"" if ids is None else "WHERE id IN (FROM chosen_ids)"}
        ORDER BY id""",
        chosen_ids=ids,
    )
