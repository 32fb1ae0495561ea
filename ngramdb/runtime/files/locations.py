"""A location is a local path or a remote one. Code that has one seldom needs to know which."""

import os
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import TypeAlias, TypeVar

from ngramdb.commands.groups import StrPath
from ngramdb.runtime.files.remote.addresses import scheme_of
from ngramdb.runtime.files.remote.path import RemotePath

Location: TypeAlias = Path | RemotePath

T = TypeVar("T")
U = TypeVar("U")

_REQUESTS_AT_ONCE = 16


def is_url(given: StrPath) -> bool:
    """Whether what the user has `given` names a remote location."""
    return scheme_of(os.fspath(given)) is not None


def location_of(given: StrPath) -> Location:
    """The location that the user has `given`, as a URL or as a path that may begin with ~."""
    if is_url(given):
        return RemotePath.parse(os.fspath(given))
    return Path(os.path.expanduser(given))


def real_name(location: Location) -> str:
    """The one name of a file, whatever links or relative path lead to it."""
    return os.path.realpath(location) if isinstance(location, Path) else location.url


def name_within(folder: Location, file: Location) -> str:
    """The name of a `file` from a `folder` that holds it, with slashes on every system."""
    if isinstance(file, RemotePath) or isinstance(folder, RemotePath):
        return str(file).removeprefix(f"{folder}/")
    return file.relative_to(folder).as_posix()


def is_same_file(one: Location, other: Location) -> bool:
    """Whether both name one file. A local one must exist."""
    if isinstance(one, Path) and isinstance(other, Path):
        return os.path.exists(other) and one.samefile(other)
    return one == other


def for_each(work: Callable[[T], U], items: Iterable[T], place: Location | None) -> list[U]:
    """The results of some `work` on each item. If it waits on a remote `place`, many go at once."""
    if not isinstance(place, RemotePath):
        return list(map(work, items))
    from ngramdb.runtime.pool import in_parallel

    return list(in_parallel(work, items, _REQUESTS_AT_ONCE))


def bucket_of(name: str) -> str | None:
    """The bucket of the file that has this real `name`, as in s3://crawl, if it is in one."""
    if is_url(name) and not RemotePath(name).is_on_web:
        return RemotePath(name).root
    return None


def is_still_there(name: str, buckets: Container[str | None]) -> bool:
    """Whether a file that was read under this real `name`, or the archive that held it, is there.

    The name comes from a store or a receipt, which must not make ngramdb call a server. So only
    the `buckets` that the user has named now are asked, and other remote files count as there.
    """
    if not is_url(name):
        return os.path.exists(name) or any(map(os.path.isfile, Path(name).parents))
    if bucket_of(name) is None or bucket_of(name) not in buckets:
        return True
    path = RemotePath(name)
    return path.is_file() or any(each.is_file() for each in path.parents[:-1] if "." in each.name)
