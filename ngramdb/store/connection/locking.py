"""A lock on the store's file that this process cannot lose by accident.

DuckDB takes a POSIX lock on the whole file. A process loses such a lock when it closes *any*
descriptor of that file, as `read_blob('*')` or a copy of the folder does. Another process could
then write, and one of the two writes would be lost.

So one byte of DuckDB's lock is exchanged for an "open file description" lock, which belongs to a
descriptor of our own. Every DuckDB client asks for the whole file, and so runs into that byte.
Windows needs none of this, since its locks already belong to a handle.
"""

import errno
import os
import struct
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from ngramdb.errors import StoreError

if sys.platform != "win32":
    import fcntl

_OUR_BYTE = 2**62  # Far past the end of any file.
_LINUX_OFD_SETLK, _MACOS_OFD_SETLK = 37, 90

_locked: weakref.WeakSet[FileIO] = weakref.WeakSet()


class NotWritable(StoreError):
    """The file cannot be opened to write, though perhaps to read."""


class Held(NotWritable):
    """Someone else has the file for now. The message says who."""


@contextmanager
def lasting_lock(path: Path, writable: bool) -> Iterator[None]:
    """Hold a file that DuckDB has just opened: alone if `writable`, and otherwise with readers."""
    if sys.platform not in ("linux", "darwin"):
        yield
        return
    with open(path, "rb+" if writable else "rb", buffering=0) as file:
        _locked.add(file)
        try:
            # The rest of DuckDB's lock keeps other processes out during the exchange.
            fcntl.lockf(file, fcntl.LOCK_UN, 1, _OUR_BYTE)
            _lock_our_byte(file, fcntl.F_WRLCK if writable else fcntl.F_RDLCK)
        except OSError as error:
            # Any other error means that the file system has no such locks.
            if error.errno in (errno.EAGAIN, errno.EACCES):
                raise Held("another connection") from None
        yield


def _lock_our_byte(file: FileIO, kind: int) -> None:
    """Python has no function for this. Each system has its own number and `struct flock` for it."""
    if sys.platform == "darwin":
        command = _MACOS_OFD_SETLK
        lock = struct.pack("qqihh", _OUR_BYTE, 1, 0, kind, os.SEEK_SET)
    else:
        command = _LINUX_OFD_SETLK
        lock = struct.pack("hhqqi", kind, os.SEEK_SET, _OUR_BYTE, 1, 0)
    fcntl.fcntl(file, command, lock)


def _close_inherited() -> None:
    """A forked child shares its parent's descriptors, and would prolong their locks."""
    for file in list(_locked):
        file.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inherited)
