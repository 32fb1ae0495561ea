"""Create the corpus that a file is imported into, before its order and markers are known."""

from dataclasses import replace

from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, START
from ngramdb.store.tables import WORDS
from ngramdb.text.settings import Settings


def settle(session: Session, entry: Entry, settings: Settings) -> Entry:
    """Give the corpus the `settings` that its file has decided."""
    if not settings.marked:
        WORDS.delete(session, entry, f"id IN ({START}, {END})")
    return replace(entry, settings=settings)
