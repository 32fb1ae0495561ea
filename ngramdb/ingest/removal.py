"""Choose documents, and later remove exactly those."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from ngramdb.errors import CorpusError
from ngramdb.ingest.writer import CorpusWriter
from ngramdb.store import catalogue, registry, selection
from ngramdb.store.catalogue import Entry
from ngramdb.store.store import Store


@dataclass(frozen=True)
class Choice:
    """Documents as they were when they were chosen. A user may be asked before they go."""

    entry: Entry
    documents: pa.Table
    is_whole: bool

    def __len__(self) -> int:
        return int(self.documents.num_rows)


def choose(store: Store, entry: Entry, names: Sequence[str] | None, where: str | None) -> Choice:
    """The documents that are named or meet the condition; with neither, the whole corpus."""
    if names is None and where is None:
        return Choice(entry, _described(store, entry), True)
    entry.require_sentences("removing documents")
    parts = [pa.table({"id": pa.array([], pa.int32())})]
    if names:
        parts.append(selection.named(store, entry, names))
    if matching := selection.matching(store, entry, where):
        parts.append(store.table(f"SELECT id FROM {matching}"))
    return Choice(entry, _described(store, entry, pa.concat_tables(parts)), False)


def remove(store: Store, chosen: Choice) -> None:
    if not (chosen.is_whole or len(chosen)):
        return
    with store.transaction():
        entry, ids = catalogue.get(store, chosen.entry.name), chosen.documents.select(["id"])
        is_same = _described(store, entry, ids).equals(chosen.documents)
        if not is_same or (chosen.is_whole and entry != chosen.entry):
            raise CorpusError(
                f"corpus '{entry.name}' has changed in the meantime, so nothing was removed."
            )
        if chosen.is_whole:
            registry.remove(store, entry)
            return
        store.run(
            f"""UPDATE _sources SET complete = false
            WHERE corpus = {entry.id} AND id IN (
            SELECT source FROM _documents WHERE corpus = {entry.id} AND id IN (FROM chosen_ids)
            )""",
            chosen_ids=ids,
        )
        writer = CorpusWriter(store, entry)
        writer.remove("FROM chosen_ids", chosen_ids=ids)
        writer.finish()


def _described(store: Store, entry: Entry, ids: pa.Table | None = None) -> pa.Table:
    """Enough to tell the documents from any that take their ids in a corpus of the same name."""
    return store.table(
        f"""SELECT id, hash(name, sentences, tokens, metadata) AS mark FROM _documents
        WHERE corpus = {entry.id} {"" if ids is None else "AND id IN (FROM chosen_ids)"}
        ORDER BY id""",
        chosen_ids=ids,
    )
