"""Count to another order."""

from dataclasses import replace

from ngramdb.counting.counter import count_afresh
from ngramdb.store import registry
from ngramdb.store.catalogue import Entry
from ngramdb.store.store import Store


def recount(store: Store, entry: Entry, order: int) -> None:
    entry.require_sentences("recount")
    entry = replace(entry, settings=replace(entry.settings, order=order))
    with store.transaction():
        registry.change(store, entry, max_order=int(order))
        count_afresh(store, entry)
