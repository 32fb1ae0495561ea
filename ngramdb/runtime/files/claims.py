"""The files that one command reads and writes. None may be both, by any name."""

import os
import stat
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ngramdb.commands.groups import StrPath
from ngramdb.errors import OptionError
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.remote.path import RemotePath

_claims: ContextVar[dict[Hashable, bool] | None] = ContextVar("claims", default=None)


@contextmanager
def one_command() -> Iterator[None]:
    """Hold the claims that are made in the block against one another."""
    outer = _claims.get()
    token = _claims.set({} if outer is None else outer)
    try:
        yield
    finally:
        _claims.reset(token)


def claim(file: StrPath | RemotePath | int, *, writes: bool = False) -> None:
    """Note a location, or an open file's descriptor."""
    identity = _identity(file)
    if identity is None:
        return
    claims = _claims.get()
    if claims is not None and claims.setdefault(identity, writes) != writes:
        name = "standard input" if isinstance(file, int) else f"'{printable_path(file)}'"
        raise OptionError(
            f"the command reads {name}, and would write over it. Name another file to write to."
        )


def _identity(file: StrPath | RemotePath | int) -> Hashable | None:
    """What all the names of a file share, or None for a pipe or a device."""
    if isinstance(file, RemotePath):
        return file
    try:
        found = os.stat(file)
    except OSError:
        return file if isinstance(file, int) else os.path.realpath(file)
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
