"""Give free space back, by copying the store to a new file that then takes its place."""

import os

from ngramdb.errors import StoreError
from ngramdb.files.paths import log_paths
from ngramdb.files.scratch import copy_access, scratch_folder
from ngramdb.store.layout import columns, storage_order
from ngramdb.store.opening import STORAGE_VERSION
from ngramdb.store.session import Session
from ngramdb.store.sql import identifier, literal
from ngramdb.store.store import Store
from ngramdb.store.tables import COUNTS, SENTENCES, USES
from ngramdb.threads.calls import begin_commit, report

# Retired rows stay behind, and those that were appended go back to where zone maps find them.
# The index is made anew, and so keeps no trace of removed text.
_TIDIED = {
    table.name: f"FROM {table.name} WHERE NOT retired ORDER BY corpus, {columns(storage_order(n))}"
    for n, table in COUNTS.items()
} | {USES.name: "FROM true_uses ORDER BY ALL"}
_COPY = '"compacted store"'


def compact(store: Store) -> tuple[int, int]:
    """The file's size in bytes, before and after."""
    if store.path:
        # Closing the file empties its log, which would otherwise be replayed into the wrong file.
        store.call(lambda session: session.file.retire(), writes=True)
    return store.call(_compact, writes=True)


def _compact(session: Session) -> tuple[int, int]:
    path = session.path
    if path is None:
        return 0, 0
    session.run("CHECKPOINT")
    before = path.stat()
    with scratch_folder(path.parent) as folder:
        draft = folder / "draft"
        try:
            session.run(
                f"ATTACH {literal(str(draft))} AS {_COPY} "
                f"(TYPE duckdb, STORAGE_VERSION '{STORAGE_VERSION}')"
            )
            copy_access(path, draft)
            if (draft.stat().st_uid, draft.stat().st_gid) != (before.st_uid, before.st_gid):
                raise StoreError(
                    f"compacting '{path}' would change its owner or group. Run it as its owner."
                )
            _copy(session)
            begin_commit()
        finally:
            session.file.retire()
        try:  # Both files are still locked, so no other process can write between copy and swap.
            os.replace(draft, path)
        except PermissionError:  # Windows replaces no file that is open, in any process.
            copied = path.stat().st_mtime_ns
            session.cursor.close()
            session.file.close(own_calls=1)
            if path.stat().st_mtime_ns != copied or log_paths(path)[0].exists():
                raise StoreError("another process changed the store. Run compact again.") from None
            os.replace(draft, path)
    session.has_written = True
    return before.st_size, path.stat().st_size


def _copy(session: Session) -> None:
    source = identifier(session.value("SELECT current_database()"))
    tables = session.rows(
        """SELECT schema_name, table_name
        FROM duckdb_tables()
        WHERE database_name = current_database()
        ORDER BY table_oid"""
    )
    session.run(f"COPY FROM DATABASE {source} TO {_COPY} (SCHEMA)")
    session.temporary(
        "true_uses", f"SELECT DISTINCT corpus, unnest(ids), block FROM {SENTENCES.name}"
    )
    for done, (schema, table) in enumerate(tables):
        report("Compacting", done / len(tables))
        name = f"{identifier(schema)}.{identifier(table)}"
        rows = (schema == "main" and _TIDIED.get(table)) or f"FROM {source}.{name}"
        session.run(f"INSERT INTO {_COPY}.{name}\n{rows}")
    session.run(f"CHECKPOINT {_COPY}")
