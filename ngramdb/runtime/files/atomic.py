"""Write a file so that it appears whole or not at all."""

import errno
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from ngramdb.commands.groups import StrPath
from ngramdb.errors import InputError
from ngramdb.runtime.files.claims import claim
from ngramdb.runtime.files.compression import COMPRESSIONS
from ngramdb.runtime.files.locations import Location, is_url
from ngramdb.runtime.files.paths import log_paths, printable_path
from ngramdb.runtime.files.remote.path import RemotePath
from ngramdb.runtime.files.scratch import copy_access, inherit_access, scratch_folder

_ANYONE_MAY_WRITE = 0o222

# The files of the stores that this process has open.
open_stores: set[Path] = set()


@contextmanager
def replacing(
    target: StrPath | RemotePath,
    around_move: Callable[[Path], AbstractContextManager[object]] = nullcontext,
    *,
    protected: bool = False,
) -> Iterator[IO[bytes]]:
    """A file that takes the target's place once it is written, compressed if its name says so.

    It gets the rights of the file that it replaces, or else those of any new file there.
    `around_move` is given the finished draft, which is moved within the context that it returns.
    A `protected` file is write-protected, and so may take the place of another such file.
    A remote file is drafted among the temporary files, and then uploaded.
    """
    if isinstance(target, RemotePath):
        with _explained(target), scratch_folder(Path(tempfile.gettempdir())) as folder:
            with _opened(folder / "draft", target.name) as file:
                yield file
            with around_move(folder / "draft"):
                target.upload(folder / "draft")
        return
    with _drafting(target, protected) as (draft, final):
        with _opened(draft, target) as file:
            yield file
        if draft != final:
            with open(draft, "rb+") as written:
                os.fsync(written.fileno())
            if final.exists():
                copy_access(final, draft)
            else:
                inherit_access(final.parent, draft)
            if protected:
                write_protect(draft)
            with around_move(draft):
                os.replace(draft, final)


@contextmanager
def _opened(draft: Path, name: StrPath) -> Iterator[IO[bytes]]:
    """The draft of a file, compressed if the file's `name` says so."""
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(open(draft, "ab"))
        if compression := COMPRESSIONS.get(Path(name).suffix.lower()):
            file = stack.enter_context(compression.write(file))
        yield file


def write_protect(path: Path) -> None:
    """Keep `cp` from writing into a file that others may have mapped. Windows does that itself."""
    if sys.platform != "win32":
        with suppress(OSError):  # Some file systems have no permissions.
            path.chmod(path.stat().st_mode & ~_ANYONE_MAY_WRITE)


def is_stream(path: Location) -> bool:
    """Whether it is a pipe, a device or an open descriptor, which is written to, not replaced."""
    if isinstance(path, RemotePath) or not path.exists() or path.is_dir():
        return False
    return not path.is_file() or re.match("/dev/(std|fd/)", str(path)) is not None


def check_replaceable(target: StrPath | RemotePath) -> None:
    """Refuse a file that `replacing` would, before any work is done for it."""
    if isinstance(target, RemotePath):
        target.require_writable_scheme()
        return
    with _drafting(target):
        pass


@contextmanager
def _drafting(target: StrPath, protected: bool = False) -> Iterator[tuple[Path, Path]]:
    """Where to write, and where the file is to end up."""
    if is_url(target):
        raise InputError(
            f"cannot write '{printable_path(target)}': this command writes only local files."
        )
    path = Path(os.path.expanduser(target))
    if _is_part_of_a_store(path):
        raise InputError(f"'{printable_path(target)}' is a store. Name another file.")
    claim(path, writes=True)
    with _explained(target):
        if path.is_dir() or (path.exists() and not _may_replace(path, protected)):
            reason = errno.EISDIR if path.is_dir() else errno.EACCES
            raise OSError(reason, os.strerror(reason))
        if is_stream(path):
            yield path, path
        else:
            final = path.resolve()
            with scratch_folder(final.parent) as folder:
                yield folder / "draft", final


@contextmanager
def _explained(target: StrPath | RemotePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"cannot write '{printable_path(target)}': {error.strerror or error}."
        ) from None


def _may_replace(path: Path, protected: bool) -> bool:
    if protected and sys.platform != "win32" and not path.stat().st_mode & _ANYONE_MAY_WRITE:
        return True
    return os.access(path, os.W_OK)


def _is_part_of_a_store(path: Path) -> bool:
    if any(path.resolve() in (store, *log_paths(store)) for store in list(open_stores)):
        return True
    with suppress(OSError):
        if path.is_file():
            with open(path, "rb") as file:
                return file.read(12)[8:] == b"DUCK"
    return False
