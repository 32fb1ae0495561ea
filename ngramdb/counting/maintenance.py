"""Remove documents, and count to another order."""

from collections.abc import Sequence
from dataclasses import replace

from ngramdb.counting.counter import count_afresh
from ngramdb.counting.writer import CorpusWriter
from ngramdb.store import registry, selection
from ngramdb.store.catalogue import Entry
from ngramdb.store.store import Store


def choose_documents(
    store: Store, entry: Entry, names: Sequence[str], where: str | None
) -> tuple[str, int]:
    """A temporary table of the documents that are named or meet the condition, and their number."""
    entry.require_sentences("removing documents")
    parts, tables = [], {}
    if names:
        parts.append("SELECT DISTINCT id FROM named_ids")
        tables["named_ids"] = selection.named(store, entry, names)
    if matching := selection.matching(store, entry, where):
        parts.append(f"SELECT id FROM {matching}")
    chosen = store.temporary("to_remove", "\nUNION\n".join(parts), **tables)
    return chosen, store.value(f"SELECT count(*) FROM {chosen}")


def remove_documents(store: Store, entry: Entry, names: Sequence[str], where: str | None) -> int:
    with store.transaction():
        chosen, number = choose_documents(store, entry, names, where)
        store.run(
            f"""UPDATE _sources SET complete = false
            WHERE corpus = {entry.id} AND id IN (
            SELECT source FROM _documents WHERE corpus = {entry.id} AND id IN (FROM {chosen})
            )"""
        )
        writer = CorpusWriter(store, entry)
        writer.remove(f"SELECT id FROM {chosen}")
        writer.finish()
    return number


def recount(store: Store, entry: Entry, order: int) -> None:
    entry.require_sentences("recount")
    entry = replace(entry, settings=replace(entry.settings, order=order))
    with store.transaction():
        registry.change(store, entry, max_order=int(order))
        count_afresh(store, entry)
