"""Bring a corpus's counts into memory on a core that start-up leaves idle."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from ngramdb.store import catalogue
from ngramdb.store.layout import counts_table
from ngramdb.store.store import Store

# Fewer tokens are read in no time, and more would not be read before they are wanted.
_WORTHWHILE_TOKENS = range(2_000_000, 50_000_000)
_BYTES_A_TOKEN = 100  # The counts, and room for the work on them.


@contextmanager
def preloading(store: Store, corpus: str | None) -> Iterator[None]:
    """For work that begins in Python, and then scans every order from the highest down."""
    instance, entry = store.instance, catalogue.find(store, corpus) if corpus else None
    with ThreadPoolExecutor(1) as pool:
        fits = entry and entry.tokens * _BYTES_A_TOKEN < instance.memory and instance.threads > 1
        if entry and fits and entry.tokens in _WORTHWHILE_TOKENS:
            for n in range(entry.order, 1, -1):
                # A sample touches nearly every block, and unpacks little of it.
                rows = f"FROM {counts_table(n)} TABLESAMPLE 5% (system) WHERE corpus = {entry.id}"
                pool.submit(store.rows, f"SELECT any_value(COLUMNS(*)) {rows}", aside=True)
        yield
