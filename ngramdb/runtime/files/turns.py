"""Let threads and processes take turns at something, by way of a lock file."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl

_RETRY_SECONDS = 0.05
_ANYONE_MAY_READ = 0o444


@contextmanager
def turn(lock_path: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """Wait until nobody else holds the lock file, and hold it. A killed holder's turn is over.

    `while_waiting` is called between tries, and may raise an error to give up.
    """
    while (lock := _locked(lock_path)) is None:
        while_waiting()
        time.sleep(_RETRY_SECONDS)
    with lock:
        try:
            yield
        finally:
            if sys.platform == "win32":
                lock.close()  # There, an open file cannot be deleted.
            with suppress(OSError):
                lock_path.unlink()


def is_held(lock_path: Path) -> bool:
    """Whether somebody holds the lock file. One that nobody holds is deleted."""
    try:
        with turn(lock_path, _give_up):
            return False
    except BlockingIOError:
        return True


def _give_up() -> None:
    raise BlockingIOError


def _opened(path: Path) -> IO[str]:
    """Another user's lock file may be read-only, and most file systems lock it all the same."""
    try:
        lock = open(path, "a")  # noqa: SIM115 - the caller closes it
    except PermissionError:
        return open(os.open(path, os.O_RDONLY | os.O_CREAT, 0o644))
    with suppress(OSError):
        path.chmod(os.fstat(lock.fileno()).st_mode | _ANYONE_MAY_READ)
    return lock


def _locked(path: Path) -> IO[str] | None:
    """The open lock file, or nothing if another has it."""
    if sys.platform == "win32":
        with suppress(OSError):  # This fails while the holder has it open.
            path.unlink()
        with suppress(FileExistsError):
            return open(path, "x")
        return None
    else:
        lock = _opened(path)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            return None
        except OSError:  # The file system has no locks.
            return lock
        with suppress(FileNotFoundError):  # The last holder may have deleted it meanwhile.
            if os.path.samestat(os.fstat(lock.fileno()), path.stat()):
                return lock
        lock.close()
        return None
