"""Give free space back, by copying the store to a new file that then takes its place."""

import os
import shutil

from ngramdb.store.layout import columns, counts_table, storage_order
from ngramdb.store.opening import STORAGE_VERSION, discard, scratch_path
from ngramdb.store.sql import identifier, literal
from ngramdb.store.store import Store
from ngramdb.text.limits import MAX_ORDER

# Retired rows stay behind, and those that were appended go back to where zone maps find them.
_TIDYING = {
    counts_table(n): f"WHERE NOT retired ORDER BY corpus, {columns(storage_order(n))}"
    for n in range(1, MAX_ORDER + 1)
}
_COPY = '"compacted store"'


def compact(store: Store) -> tuple[int, int]:
    """The file's size in bytes, before and after."""
    store.check_writable()
    if store.path is None:
        return 0, 0
    # After this there is no log, which would otherwise be replayed into the wrong file.
    store.run("CHECKPOINT")
    before, draft = store.path.stat().st_size, scratch_path(store.path)
    try:
        store.run(
            f"ATTACH {literal(str(draft))} AS {_COPY} "
            f"(TYPE duckdb, STORAGE_VERSION '{STORAGE_VERSION}')"
        )
        shutil.copymode(store.path, draft)
        _copy(store)
        # Both files are still locked, so no other process can write between copy and swap.
        os.replace(draft, store.path)
    finally:
        store.instance.disconnect()
        discard(draft)
    return before, store.path.stat().st_size


def _copy(store: Store) -> None:
    source = identifier(store.value("SELECT current_database()"))
    tables = store.rows(
        """SELECT schema_name, table_name
        FROM duckdb_tables()
        WHERE database_name = current_database()
        ORDER BY table_oid"""
    )
    store.run(f"COPY FROM DATABASE {source} TO {_COPY} (SCHEMA)")
    for done, (schema, table) in enumerate(tables):
        store.report("Compacting", done / len(tables))
        name = f"{identifier(schema)}.{identifier(table)}"
        tidying = _TIDYING.get(table, "") if schema == "main" else ""
        store.run(f"INSERT INTO {_COPY}.{name}\nSELECT * FROM {source}.{name} {tidying}")
    store.run(f"CHECKPOINT {_COPY}")
