"""Copy the store to a new file, which then takes its place.

DuckDB neither shrinks a file nor overwrites the rows that are deleted from it. A copy does both.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path

import duckdb
import pyarrow as pa

from ngramdb.errors import NgramdbError, QueryError, StoreError
from ngramdb.runtime import calls
from ngramdb.runtime.files.paths import log_paths
from ngramdb.runtime.files.scratch import copy_access, scratch_folder
from ngramdb.store import tables, users_tables
from ngramdb.store.connection.locking import lasting_lock
from ngramdb.store.connection.opening import STORAGE_VERSION
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns, storage_order
from ngramdb.store.sql import identifier, literal

log = logging.getLogger("ngramdb")

# Retired rows stay behind, and those that were appended go back to where zone maps find them.
# The index is made anew, and so keeps no trace of removed text.
_TIDIED = {
    table.name: f"FROM {table.name} WHERE NOT retired ORDER BY corpus, {columns(storage_order(n))}"
    for n, table in tables.COUNTS.items()
} | {tables.USES.name: "FROM true_uses ORDER BY ALL"}
_OWN_TABLES = {tables.CORPORA, tables.REVISION, *(table.name for table in tables.ALL)}
_COPY = '"compacted store"'


class CannotCopy(StoreError):
    """The store can be written, but not replaced by a copy."""


def compact(session: Session) -> tuple[int, int]:
    """Give back the file's free space. The result is its size in bytes, before and after."""
    if session.path is None:
        return 0, 0
    _empty_log(session, session.path)
    before = session.path.stat().st_size
    with _draft(session, session.path):
        _fill_draft(session, has_changes=False)
    return before, session.path.stat().st_size


@contextmanager
def wiping_transaction(session: Session) -> Iterator[None]:
    """As `session.transaction`, but nothing that is deleted within it stays in the file.

    The changes are never committed to the old file. They go straight into its copy, so there is
    no moment at which the rows are gone from the store and can still be read in the file.
    """
    if session.path is None:
        with session.transaction():
            yield
        return
    _empty_log(session, session.path)
    with _draft(session, session.path):
        with session.uncommitted():
            yield
        _fill_draft(session, has_changes=True)
        session.run("ROLLBACK")


def _empty_log(session: Session, path: Path) -> None:
    """A log that stayed would hold old text, and would be replayed into the wrong file."""
    log_file, has_said = log_paths(path)[0], False
    while log_file.exists() and log_file.stat().st_size:
        try:
            return session.run("CHECKPOINT")
        except QueryError:
            # DuckDB refuses while a read that began before the last write is under way.
            if session.file.is_in_outer_call or not session.file.has_other_calls:
                raise
        if not has_said:
            has_said = True
            log.warning("Waiting for another call in this program, which is reading the store.")
        calls.report("Waiting for the store")
        time.sleep(calls.TICK_SECONDS)


@contextmanager
def _draft(session: Session, path: Path) -> Iterator[None]:
    """Attach an empty file, which replaces the store's once the block has filled it."""
    with scratch_folder(session.file.drafts or path.parent) as folder, ExitStack() as lock:
        draft = folder / "draft"
        session.run(
            f"ATTACH {literal(str(draft))} AS {_COPY} "
            f"(TYPE duckdb, STORAGE_VERSION '{STORAGE_VERSION}')"
        )
        try:
            lock.enter_context(lasting_lock(draft, writable=True))
            copy_access(path, draft)
            if _owner(draft) != _owner(path):
                raise CannotCopy(
                    f"compacting '{path}' would change its owner or group. Run it as its owner."
                )
            yield
            calls.begin_commit()
        except BaseException:
            _detach(session)
            raise
        session.file.hold_until_closed(lock.pop_all())
        session.file.retire()
        _swap(session, draft, path)
    session.has_written = True


def _owner(path: Path) -> tuple[int, int]:
    found = path.stat()
    return found.st_uid, found.st_gid


def _detach(session: Session) -> None:
    """After a failure. The call may have been stopped, so this goes round the session."""
    try:
        with session.file.further_cursor() as cursor:
            cursor.execute(f"DETACH {_COPY}")
    except duckdb.Error:
        session.file.retire()  # Closing the file detaches the draft too.


def _swap(session: Session, draft: Path, path: Path) -> None:
    try:  # Both files are still locked, so no other process can write between copy and swap.
        os.replace(draft, path)
    except PermissionError:  # Windows replaces no file that is open, in any process.
        copied = path.stat().st_mtime_ns
        session.cursor.close()
        session.file.close(own_calls=1)
        if path.stat().st_mtime_ns != copied or log_paths(path)[0].exists():
            raise StoreError("another process changed the store. Run the command again.") from None
        os.replace(draft, path)


def _fill_draft(session: Session, has_changes: bool) -> None:
    """Copy every table as this session sees it, users' own tables included."""
    source = identifier(session.value("SELECT current_database()"))
    # A transaction can write to only one file, so a session with changes cannot write the draft.
    with session.aside() as second:
        second.run(f"COPY FROM DATABASE {source} TO {_COPY} (SCHEMA)")
        listed = second.rows(
            """SELECT schema_name, table_name
            FROM duckdb_tables()
            WHERE database_name = current_database()
            ORDER BY table_oid"""
        )
        session.temporary(
            "true_uses", f"SELECT DISTINCT corpus, unnest(ids), block FROM {tables.SENTENCES.name}"
        )
        for done, (schema, table) in enumerate(listed):
            calls.report("Compacting", done / len(listed))
            if schema != "main" or table not in _OWN_TABLES:
                _copy_other_table(second, schema, table)
                continue
            insert, rows = f"INSERT INTO {_COPY}.{table}", _TIDIED.get(table, f"FROM {table}")
            if has_changes:
                _pass_rows(session, rows, second, insert)
            else:
                session.run(f"{insert}\n{rows}")
        second.run(f"CHECKPOINT {_COPY}")


def _copy_other_table(session: Session, schema: str, table: str) -> None:
    try:
        users_tables.copy_rows(session, schema, table, _COPY)
    except QueryError as error:
        raise CannotCopy(f"the table '{table}' cannot be copied: {error}") from None


def _pass_rows(reader: Session, query: str, writer: Session, insert: str) -> None:
    """Run the `query` in one session, and the `insert` of its rows in another."""
    failures: list[NgramdbError] = []

    def batches(parts: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
        try:
            for part in parts:
                yield from part.to_batches()
        except NgramdbError as error:  # DuckDB would report it as a fault of the stream.
            failures.append(error)

    with closing(reader.stream(query)) as parts:
        first = next(parts)
        passed = pa.RecordBatchReader.from_batches(first.schema, batches(chain([first], parts)))
        writer.run(f"{insert} FROM passed", passed=passed)
    if failures:
        raise failures[0]
