"""Make a corpus anew under a name that is taken."""

import dataclasses
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from ngramdb.store import catalogue
from ngramdb.store.connection.session import Session

log = logging.getLogger("ngramdb")


@contextmanager
def replacing(session: Session, *names: str, replace: bool) -> Iterator[None]:
    """If `replace`, free the `names` for the corpora that the block makes, all in one transaction.

    The old corpora are removed only after the block, so it can read any that it looked up before.
    """
    found = [catalogue.find(session, name) for name in names] if replace else []
    old = {entry.id: entry for entry in found if entry}.values()
    if not old:
        yield
        return
    with session.transaction():
        for entry in old:
            catalogue.save(session, dataclasses.replace(entry, name=uuid.uuid4().hex))
        yield
        for entry in old:
            catalogue.remove(session, entry)
    for entry in old:
        log.info("Replaced corpus '%s', which had %s tokens.", entry.name, f"{entry.tokens:,}")
