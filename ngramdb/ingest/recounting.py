"""Count to another order."""

from dataclasses import replace

from ngramdb.counting.counter import count_afresh
from ngramdb.store import catalogue
from ngramdb.store.catalogue import Entry
from ngramdb.store.session import Session


def recount(session: Session, entry: Entry, order: int) -> None:
    entry.require_sentences("recount")
    entry = replace(entry, settings=replace(entry.settings, order=order))
    with session.transaction():
        count_afresh(session, catalogue.save(session, entry))
