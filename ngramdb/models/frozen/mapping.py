"""A file's bytes, which stay as they were even if the file is overwritten while they are in use.

Processes that map a file share its pages. But `cp` empties its target and fills it again, which
kills a process that has mapped it, or changes the numbers under it. Permissions do not stop root.
A lease does (see "Leases" in Linux's fcntl(2)): the system holds any writer back until the lease is
given up, so there is time to move the mapping to a copy. Where there is no lease to be had, the
copy is made at once, unless the file is write-protected.
"""

import ctypes
import mmap
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import numpy as np

from ngramdb.errors import InputError
from ngramdb.models.frozen.scratch_array import release
from ngramdb.runtime.files.paths import printable_path

if sys.platform == "linux":
    import fcntl

_LARGEST_READ_WHOLE = 2**25  # Sharing the pages of a smaller file would save little.
_SECONDS_BETWEEN_LOOKS = 0.1
_ANYONE_MAY_WRITE = 0o222
_MAP_FIXED = 0x10  # Linux's flag for a mapping that takes the place of another, in one step.


class Mapping(mmap.mmap):
    """A mapped file. If it was overwritten and no copy could be made, it is lost, and all zeros."""

    is_lost = False


Bytes = Mapping | bytes

# Each leased mapping's file, and that file's size and time of change when it was mapped.
_leased: weakref.WeakKeyDictionary[Mapping, tuple[IO[bytes], tuple[int, int]]]
_leased = weakref.WeakKeyDictionary()


def mapped(file: IO[bytes]) -> Bytes:
    """The bytes of an open file that nobody will change, such as a nameless temporary one."""
    file.flush()
    if not os.fstat(file.fileno()).st_size:
        return b""  # An empty file cannot be mapped.
    data = Mapping(file.fileno(), 0, access=mmap.ACCESS_READ)
    with suppress(AttributeError, OSError):  # Only Linux has them, and they speed lookups up.
        data.madvise(mmap.MADV_HUGEPAGE)
    return data


def lasting_bytes(path: Path) -> Bytes:
    """The bytes that the file at `path` has now, whatever is written to it later."""
    with open(path, "rb") as file:
        facts = os.fstat(file.fileno())
        if facts.st_size <= _LARGEST_READ_WHOLE:
            return file.read(facts.st_size)
        if _take_lease(file):
            data = cast(Mapping, mapped(file))
            _guard(data, os.fdopen(os.dup(file.fileno()), "rb", buffering=0), _version(file))
            return data
        # Windows refuses to empty a file that is mapped.
        if sys.platform == "win32" or not facts.st_mode & _ANYONE_MAY_WRITE:
            return mapped(file)
        try:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                return mapped(copy)
        except OSError as error:
            raise InputError(
                f"cannot copy '{printable_path(path)}' to the temporary folder: {error.strerror}.\n"
                "Set TMPDIR to another, or write-protect the file, which is then read in place."
            ) from None


def release_pages(data: Bytes) -> None:
    """Hand the pages that were read back to the system's cache."""
    if isinstance(data, Mapping):
        release(data)


def _take_lease(file: IO[bytes]) -> bool:
    """Linux grants one to the file's owner and to root, unless the file is open for writing."""
    if sys.platform != "linux":
        return False
    try:
        # The usual signal that a writer is waiting would end the process. This one is ignored.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError:
        return False
    return True


def _version(file: IO[bytes]) -> tuple[int, int]:
    facts = os.fstat(file.fileno())
    return facts.st_size, facts.st_mtime_ns


def _guard(data: Mapping, file: IO[bytes], version: tuple[int, int]) -> None:
    """Start the thread that watches a mapping's leased file, and that closes it in the end."""
    _leased[data] = file, version
    arguments = weakref.ref(data), file, version
    threading.Thread(target=_watch, args=arguments, name="ngramdb-lease", daemon=True).start()


def _watch(held: weakref.ref[Mapping], file: IO[bytes], version: tuple[int, int]) -> None:
    """Keep the lease until the mapping is no longer used, or a writer is waiting."""
    with file:
        while held() is not None and _has_lease(file):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        if (data := held()) is None:
            _give_up_lease(file)
            return
        _move_to_a_copy(data, file)
        # A lease that has lasted until now has kept every writer out, whatever `touch` has done.
        if not _give_up_lease(file) and _version(file) != version:
            _lose(data)
        del _leased[data]


def _has_lease(file: IO[bytes]) -> bool:
    """Whether the lease is held, with no writer waiting for it."""
    try:
        return fcntl.fcntl(file, fcntl.F_GETLEASE) == fcntl.F_RDLCK
    except OSError:
        return False


def _give_up_lease(file: IO[bytes]) -> bool:
    """Whether it was still there: the system ends a lease once a writer has waited 45 seconds."""
    try:
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError:
        return False
    return True


def _move_to_a_copy(data: Mapping, file: IO[bytes]) -> None:
    """Other threads go on reading meanwhile, since the bytes and their addresses stay the same."""
    with suppress(OSError), tempfile.TemporaryFile() as copy:
        file.seek(0)
        shutil.copyfileobj(file, copy)
        copy.flush()
        if copy.tell() == len(data):
            _map_over(data, mmap.MAP_SHARED, copy.fileno())
            return
    _lose(data)


def _lose(data: Mapping) -> None:
    data.is_lost = True
    _map_over(data, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1)


def _map_over(data: Mapping, flags: int, descriptor: int) -> None:
    """Python's own mmap cannot choose its address."""
    system_mmap = ctypes.CDLL(None, use_errno=True).mmap
    system_mmap.restype = ctypes.c_void_p
    address = np.frombuffer(data, np.uint8).ctypes.data
    place = ctypes.c_void_p(address), ctypes.c_size_t(len(data))
    offset = ctypes.c_long(0)
    if system_mmap(*place, mmap.PROT_READ, flags | _MAP_FIXED, descriptor, offset) != address:
        raise OSError(ctypes.get_errno(), "cannot map the copy")


def _guard_again_after_fork() -> None:
    """A child has its parent's mappings, but needs leases and threads of its own."""
    for data, (inherited, version) in list(_leased.items()):
        with inherited:
            file = open(f"/proc/self/fd/{inherited.fileno()}", "rb", buffering=0)  # noqa: SIM115
        if _take_lease(file) or os.fstat(file.fileno()).st_mode & _ANYONE_MAY_WRITE:
            _guard(data, file, version)  # With no lease, its thread makes the copy at once.
        else:
            file.close()
            del _leased[data]


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_guard_again_after_fork)
