"""Give free space back, by copying the store to a new file that then takes its place."""

import os
from pathlib import Path

from ngramdb.errors import StoreError
from ngramdb.files.paths import log_paths
from ngramdb.files.scratch import copy_access, scratch_folder
from ngramdb.limits import MAX_ORDER
from ngramdb.store.layout import columns, counts_table, storage_order
from ngramdb.store.opening import STORAGE_VERSION
from ngramdb.store.sql import identifier, literal
from ngramdb.store.store import Store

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
    before = store.path.stat()
    with scratch_folder(store.path.parent) as folder:
        draft = folder / "draft"
        try:
            store.run(
                f"ATTACH {literal(str(draft))} AS {_COPY} "
                f"(TYPE duckdb, STORAGE_VERSION '{STORAGE_VERSION}')"
            )
            copy_access(store.path, draft)
            if (draft.stat().st_uid, draft.stat().st_gid) != (before.st_uid, before.st_gid):
                raise StoreError(
                    f"compacting '{store.path}' would change its owner or group. "
                    "Run it as the file's owner."
                )
            _copy(store)
            _swap(store, draft, store.path)
            store.has_written = True
        finally:
            store.instance.disconnect()
    return before.st_size, store.path.stat().st_size


def _swap(store: Store, draft: Path, path: Path) -> None:
    try:  # Both files are still locked, so no other process can write between copy and swap.
        os.replace(draft, path)
    except PermissionError:  # Windows replaces no file that is open, here or in another process.
        copied = path.stat().st_mtime_ns
        store.instance.disconnect()
        if path.stat().st_mtime_ns != copied or log_paths(path)[0].exists():
            raise StoreError("another process changed the store. Run compact again.") from None
        os.replace(draft, path)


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
