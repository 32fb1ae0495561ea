"""Choose documents, and later remove exactly those."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from ngramdb.errors import CorpusError
from ngramdb.ingest.writer import CorpusWriter
from ngramdb.store import catalogue, selection
from ngramdb.store.catalogue import Entry
from ngramdb.store.session import Session
from ngramdb.store.tables import DOCUMENTS, SOURCES


@dataclass(frozen=True)
class Choice:
    """Documents as they were when they were chosen. A user may be asked before they go."""

    entry: Entry
    documents: pa.Table
    is_whole: bool

    def __len__(self) -> int:
        return int(self.documents.num_rows)


def choose(
    session: Session, entry: Entry, names: Sequence[str] | None, where: str | None
) -> Choice:
    """The documents that are named or meet the condition; with neither, the whole corpus."""
    if names is None and where is None:
        return Choice(entry, _described(session, entry), True)
    entry.require_sentences("removing documents")
    parts = [pa.table({"id": pa.array([], pa.int32())})]
    if names:
        parts.append(selection.named(session, entry, names))
    if matching := selection.matching(session, entry, where):
        parts.append(session.table(f"SELECT id FROM {matching}"))
    return Choice(entry, _described(session, entry, pa.concat_tables(parts)), False)


def remove(session: Session, chosen: Choice) -> None:
    if not (chosen.is_whole or len(chosen)):
        return
    with session.transaction():
        entry, ids = catalogue.get(session, chosen.entry.name), chosen.documents.select(["id"])
        is_same = _described(session, entry, ids).equals(chosen.documents)
        if not is_same or (chosen.is_whole and entry != chosen.entry):
            raise CorpusError(
                f"corpus '{entry.name}' has changed in the meantime, so nothing was removed."
            )
        if chosen.is_whole:
            catalogue.remove(session, entry)
            return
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
