"""Open a store's file: refuse what is not one, create a missing one, upgrade an old one."""

import os
import re
import time
from contextlib import closing, suppress
from pathlib import Path

import duckdb

from ngramdb.errors import StoreError
from ngramdb.files.paths import log_paths
from ngramdb.files.scratch import copy_access, scratch_folder
from ngramdb.store import migrate
from ngramdb.store.sql import literal

# DuckDB 1.4 and later can read such a file, and it is no larger or slower.
STORAGE_VERSION = "v1.4.0"
LOCK_WAIT_SECONDS = 5.0
# As DuckDB words it on Unix, and on Windows with and without the holder's name.
_HELD = "Could not set lock|File is already open in|being used by another process"
USE_MAPPED = "USE store"  # Each connection to a mapped store begins with this.


def open_memory() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect()
    migrate.upgrade(connection)
    return connection


def open_mapped(path: Path) -> duckdb.DuckDBPyConnection | None:
    """A reader that maps the file into memory, which spares a scan from copying it.

    Only a current store with no log is mapped; `open_file` deals with any other case.
    """
    if _log(path).exists():
        return None
    connection = duckdb.connect()
    with suppress(duckdb.Error, StoreError):
        connection.execute(
            f"ATTACH {literal(str(path))} AS store (TYPE duckdb, READ_ONLY, IO_MODE 'MMAP')"
        )
        connection.execute(USE_MAPPED)
        if _is_current(connection, path):
            return connection
    connection.close()
    return None


def open_file(path: Path, *, writable: bool) -> duckdb.DuckDBPyConnection:
    # Opening a file to write would apply its log, so one that has a log is looked at first.
    writes_at_once = writable and not _log(path).exists()
    connection = _connect(path, writable=writes_at_once)
    try:
        current = _is_current(connection, path)
    except BaseException:
        connection.close()
        raise
    if current and writable == writes_at_once:
        return connection
    connection.close()
    if not current:
        with closing(_connect(path, writable=True)) as connection:
            prepare_log(path)
            migrate.upgrade(connection)
    return _connect(path, writable=writable)


def missing(path: Path) -> StoreError:
    return StoreError(
        f"there is no store at '{path}'.\n"
        "Create one with ngramdb ingest, or name another with --db."
    )


def create_file(path: Path) -> None:
    """Create an empty store, whole or not at all. Another process may be first."""
    try:
        with scratch_folder(path.parent) as folder:
            draft, config = folder / "draft", {"storage_compatibility_version": STORAGE_VERSION}
            with closing(duckdb.connect(f"duckdb:{draft}", config={**config})) as connection:
                migrate.upgrade(connection)
                connection.execute("CHECKPOINT")
            if not path.exists():  # A deleted store's logs must not be replayed into this one.
                for log in log_paths(path):
                    log.unlink(missing_ok=True)
            try:
                os.link(draft, path)
            except OSError:  # The other process was first, or the file system has no hard links.
                if not path.exists():
                    os.rename(draft, path)
    except (duckdb.Error, OSError) as error:
        reason = "its folder does not exist" if not path.parent.is_dir() else error
        raise StoreError(f"cannot create the store '{path}': {reason}") from None


def prepare_log(path: Path) -> None:
    """Before a write. DuckDB appends to a log that is there, but makes one that anyone can read."""
    os.close(os.open(_log(path), os.O_CREAT | os.O_WRONLY, 0o600))
    copy_access(path, _log(path))


def drop_unused_log(path: Path) -> None:
    """Before a writer closes the file, while no other can have begun a log."""
    with suppress(OSError):
        if not _log(path).stat().st_size:
            _log(path).unlink()


def _log(path: Path) -> Path:
    return log_paths(path)[0]


def _connect(path: Path, *, writable: bool) -> duckdb.DuckDBPyConnection:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            # Without the prefix, DuckDB would take `x.csv` or a SQLite file for data to query.
            return duckdb.connect(f"duckdb:{path}", read_only=not writable)
        except duckdb.ConnectionException as error:
            if not writable and "different configuration" in str(error):
                writable = True  # This program has the file open through plain DuckDB.
                continue
            raise StoreError(
                f"'{path}' is open in this program under other DuckDB settings. "
                "Close that connection first."
            ) from None
        except duckdb.Error as error:
            if not re.search(_HELD, str(error)):
                raise _refusal(path, error) from None
            if time.monotonic() > deadline:
                holder = re.search(r"(?:held|open) in\s+(.+? \(PID \d+\)|PID \d+)", str(error))
                raise StoreError(
                    f"the store '{path}' is in use by {holder[1] if holder else 'another process'}."
                    "\nTry again when it has finished. In Python, share with read_only=True."
                ) from None
            time.sleep(0.05)


def _refusal(path: Path, error: duckdb.Error) -> StoreError:
    if path.is_dir() or "not a valid DuckDB database" in str(error):
        return _not_a_store(path)
    return StoreError(f"cannot open the store '{path}': {error}")


def _not_a_store(path: Path) -> StoreError:
    return StoreError(f"'{path}' is not an ngramdb store. Name another file with --db.")


def _is_current(connection: duckdb.DuckDBPyConnection, path: Path) -> bool:
    try:
        found = connection.execute(f"SELECT version_num FROM {migrate.VERSION_TABLE}").fetchall()
    except duckdb.CatalogException:
        raise _not_a_store(path) from None
    except duckdb.Error as error:
        raise _refusal(path, error) from None
    if not found:
        raise _not_a_store(path)
    if found[0][0] not in migrate.revisions():
        raise StoreError(
            f"'{path}' was written by a newer release of ngramdb (format {found[0][0]}). "
            "Upgrade ngramdb to open it."
        )
    return bool(found[0][0] == migrate.revisions()[-1])
