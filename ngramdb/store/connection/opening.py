"""Open a store's file: refuse what is not one, create a missing one, upgrade an old one."""

import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import duckdb

from ngramdb.errors import OptionError, StoreError
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.paths import log_paths
from ngramdb.runtime.files.scratch import copy_access, inherit_access, scratch_folder
from ngramdb.store.connection import creation, migrate
from ngramdb.store.connection.locking import Held, NotWritable, lasting_lock

log = logging.getLogger("ngramdb")

Connection = duckdb.DuckDBPyConnection

# DuckDB 1.4 and later can read such a file, and it is no larger or slower.
STORAGE_VERSION = "v1.4.0"
LEAST_MEMORY = 256 * 10**6
# As DuckDB words it on Unix, and on Windows with and without the holder's name.
_HELD = "Could not set lock|File is already open in|being used by another process"
_HELD_HERE = "Unique file handle conflict|different configuration"
OTHER_CONNECTION = "another DuckDB connection in this program"

# The stores that were in use when this process was forked.
inherited: set[Path] = set()


@contextmanager
def opened(
    path: Path | None, writable: bool, set_up: Callable[[Connection], None], scratch: Path
) -> Iterator[Connection]:
    """The store in the newest format. `set_up` sees each connection before it does any work."""
    if path is None:
        with closing(duckdb.connect()) as connection:
            set_up(connection)
            creation.create_in_memory(connection)
            yield connection
        return
    can_write = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    if writable and path.exists() and not can_write:
        raise NotWritable(f"cannot change the store '{path}': it or its folder is read-only.")
    # Opening a file to write would apply its log, so one that has a log is looked at first.
    writes_at_once = writable and not log_paths(path)[0].exists()
    with _connected(path, writes_at_once, set_up) as connection:
        found = _format(connection, path)
        if found == migrate.revisions()[-1] and writable == writes_at_once:
            yield connection
            return
        if found != migrate.revisions()[-1] and not can_write:
            log.warning("'%s' is old and read-only, so an upgraded copy is read.", path)
            report("Copying the store")
            for part in filter(Path.exists, (path, *log_paths(path))):
                shutil.copyfile(part, scratch / part.name)
            path = scratch / path.name
    if found != migrate.revisions()[-1]:
        with _connected(path, True, set_up) as connection:
            report("Upgrading the store")
            prepare_log(path)
            migrate.upgrade(connection)
        if can_write:
            log.warning("Upgraded '%s' from format %s to %s.", path, found, migrate.revisions()[-1])
    with _connected(path, writable, set_up) as connection:
        yield connection


def identity(path: Path) -> tuple[int, int] | None:
    """It changes when the file is deleted or replaced."""
    with suppress(OSError):
        found = path.stat()
        return found.st_dev, found.st_ino
    return None


def missing(path: Path) -> StoreError:
    """The error for a store that does not exist."""
    return StoreError(
        f"there is no store at '{path}'.\nCreate one with `ingest()`, or name another."
    )


def create_file(path: Path) -> None:
    """Create an empty store, whole or not at all. Another process may be first."""
    try:
        with scratch_folder(path.parent) as folder:
            draft, config = folder / "draft", {"storage_compatibility_version": STORAGE_VERSION}
            with closing(duckdb.connect(f"duckdb:{draft}", config={**config})) as connection:
                creation.create_in_file(connection)
                connection.execute("CHECKPOINT")
            inherit_access(path.parent, draft)
            if not path.exists():  # A deleted store's logs must not be replayed into this one.
                for leftover in log_paths(path):
                    leftover.unlink(missing_ok=True)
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
    os.close(os.open(log_paths(path)[0], os.O_CREAT | os.O_WRONLY, 0o600))
    copy_access(path, log_paths(path)[0])


def parse_memory(size: str | int) -> int:
    """Bytes from a size such as `1GB`, `512MiB` or `4G`."""
    match = re.fullmatch(r"(?i)\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?)b?|b?)\s*", str(size))
    if match is None:
        raise OptionError(f"`memory` '{size}' is not a size. Write one as in 2GB or 512MB.")
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    size_in_bytes = int(float(match[1]) * (1024 if match[3] else 1000) ** power)
    if size_in_bytes < LEAST_MEMORY:
        raise OptionError(f"`memory` must be at least {LEAST_MEMORY // 10**6}MB, not '{size}'.")
    return size_in_bytes


@contextmanager
def _connected(
    path: Path, writable: bool, set_up: Callable[[Connection], None]
) -> Iterator[Connection]:
    before = identity(path)
    # The lock outlasts the connection, which writes to the file as it closes.
    with ExitStack() as locks, closing(_connect(path, writable)) as connection:
        locks.enter_context(lasting_lock(path, writable))
        if identity(path) != before:  # DuckDB may have the file that a compaction just replaced.
            raise Held("another process")
        set_up(connection)
        try:
            yield connection
        finally:
            with suppress(OSError):  # While the file is locked, no other process has begun a log.
                if writable and not log_paths(path)[0].stat().st_size:
                    log_paths(path)[0].unlink()


def _connect(path: Path, writable: bool) -> Connection:
    if path in inherited:
        raise StoreError(
            f"this process was forked while a call was using '{path}', so it cannot open it.\n"
            "Fork between calls, or start workers with multiprocessing's spawn."
        )
    if not path.exists():
        raise missing(path)
    try:
        # Without the prefix, DuckDB would take `x.csv` or a SQLite file for data to query.
        return duckdb.connect(f"duckdb:{path}", read_only=not writable)
    except duckdb.Error as error:
        if re.search(_HELD_HERE, str(error)):
            raise Held(OTHER_CONNECTION) from None
        if not re.search(_HELD, str(error)):
            raise _refusal(path, error) from None
        holder = re.search(r"(?:held|open) in\s+(.+? \(PID \d+\)|PID \d+)", str(error))
        raise Held(holder[1] if holder else "another process") from None


def _refusal(path: Path, error: duckdb.Error | None = None) -> StoreError:
    if error is None or path.is_dir() or "not a valid DuckDB database" in str(error):
        return StoreError(f"'{path}' is not an ngramdb store. Name another file.")
    return StoreError(f"cannot open the store '{path}': {error}")


def _format(connection: Connection, path: Path) -> str:
    try:
        found = connection.execute(f"SELECT version_num FROM {migrate.VERSION_TABLE}").fetchall()
    except duckdb.Error as error:
        raise _refusal(
            path, None if isinstance(error, duckdb.CatalogException) else error
        ) from None
    if not found:
        raise _refusal(path)
    if found[0][0] not in migrate.revisions():
        raise StoreError(
            f"'{path}' was written by a newer release of ngramdb (format {found[0][0]}). "
            "Upgrade ngramdb to open it."
        )
    return str(found[0][0])
