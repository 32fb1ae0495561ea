"""Private folders for drafts and spilled data, which do not outlive a killed process for long."""

import os
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ngramdb.runtime.files.windows_rights import copy_access_list

if sys.platform != "win32":
    import fcntl

_PREFIX = ".ngramdb-scratch-"
_LOCK = "in-use"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new hidden folder that only this user can enter."""
    sweep(parent)
    folder, lock = _locked_folder(parent)
    maker = os.getpid()
    try:
        yield folder
    finally:
        lock.close()
        if os.getpid() == maker:  # A forked child leaves it to its parent.
            shutil.rmtree(folder, ignore_errors=True)


def sweep(parent: Path) -> None:
    """Delete the scratch folders whose process has gone."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if not stat.S_ISDIR(folder.lstat().st_mode):
                continue
            with open(folder / _LOCK, "a") as lock:
                if sys.platform == "win32":
                    lock.close()
                    os.unlink(lock.name)  # There, this fails while its owner has it open.
                else:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)


def copy_access(model: Path, path: Path) -> None:
    """Give a file another's owner, group and permissions, or else no more access than it has."""
    wanted = model.stat()
    if sys.platform == "win32":
        copy_access_list(model, path)
    else:
        for owner, group in ((-1, wanted.st_gid), (wanted.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):  # Some file systems have no permissions.
        shutil.copystat(model, path)  # This brings an access control list too.
        os.utime(path)
        if path.stat().st_gid != wanted.st_gid:
            path.chmod(wanted.st_mode & ~stat.S_IRWXG)


def inherit_access(folder: Path, draft: Path) -> None:
    """Give a finished draft the rights of a new file in `folder`, before it is moved there.

    On Windows a file takes its rights from the folder that it is made in, and keeps them when it
    is moved, so a draft would stay as private as its scratch folder. Elsewhere it has them already.
    """
    if sys.platform == "win32":
        sample = folder / f"{_PREFIX}{uuid.uuid4().hex}"
        sample.touch(exist_ok=False)
        try:
            copy_access_list(sample, draft)
        finally:
            sample.unlink()


def _locked_folder(parent: Path) -> tuple[Path, IO[str]]:
    while True:  # Another process may sweep a new folder away before it is locked.
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)).absolute()
        with suppress(FileNotFoundError):
            lock = open(folder / _LOCK, "a")  # noqa: SIM115 - it is held until the folder goes
            if sys.platform != "win32":
                with suppress(OSError):  # Where nothing can be locked, nothing is swept.
                    fcntl.flock(lock, fcntl.LOCK_EX)
            if os.path.exists(lock.name):
                return folder, lock
            lock.close()
