"""ZIP and tar archives. A member is read where it lies, and never written under its name."""

import logging
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, NamedTuple

from ngramdb.errors import InputError
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_ARCHIVE_DEPTH

log = logging.getLogger("ngramdb")

ARCHIVES = (".zip", ".tar")

_ENCRYPTED, _IS_UTF_8 = 1, 2**11
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class _Listed(NamedTuple):
    name: str
    size: int
    open: Callable[[], Any]


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    """Python gives no more of a member than its stated size, so the sizes can be trusted."""
    with file.seekable() as binary:
        if binary.read(len(_OLD_OFFICE)) == _OLD_OFFICE:  # Office keeps an encrypted file in one.
            raise InputError(
                f"{file} is encrypted, or in the format of Office 2003. Save it again as "
                f"{file.suffix}, without a password."
            )
        with zipfile.ZipFile(binary) as archive:
            if any(each.flag_bits & _ENCRYPTED for each in archive.infolist()):
                raise encrypted(file)
            file.expand("members", sum(each.file_size for each in archive.infolist()))
            yield archive


def encrypted(file: File) -> InputError:
    """The error for a file that needs a password."""
    return InputError(f"{file} is encrypted. Save a copy without its password or protection.")


@contextmanager
def _listing(file: File) -> Iterator[dict[str, _Listed]]:
    if file.suffix == ".zip":
        with open_zip(file) as packed:
            yield _by_path(
                [
                    _Listed(_relative(_name_of(each)), each.file_size, partial(packed.open, each))
                    for each in packed.infolist()
                    if not each.is_dir()
                ]
            )
        return
    with file.seekable() as binary, tarfile.open(fileobj=binary, mode="r:") as tape:
        files = [each for each in tape if each.isfile()]
        binary.seek(tape.offset)
        if binary.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile stops in silence.
            raise tarfile.ReadError("it is cut short, or a header is wrong")
        file.expand("holes", sum(each.size for each in files if each.issparse()))
        if links := sum(not (each.isfile() or each.isdir()) for each in tape):
            log.warning("Passed over %s links or devices in %s.", f"{links:,}", file)
        yield _by_path(
            [
                _Listed(_relative(each.name), each.size, partial(tape.extractfile, each))
                for each in files
            ]
        )


def _by_path(listed: list[_Listed]) -> dict[str, _Listed]:
    """The members, each under a path of its own. A second `a.txt` is `(2)/a.txt`.

    The number comes first because the end of a path tells its format, and may give metadata.
    """
    names = {member.name for member in listed}
    copies: Counter[str] = Counter()
    by_path: dict[str, _Listed] = {}
    for member in listed:
        path = member.name
        while path in by_path or (path != member.name and path in names):
            copies[member.name] += 1
            path = f"({copies[member.name] + 1})/{member.name}"
        by_path[path] = member
    return by_path


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without saying so, which Python takes for code page 437."""
    with suppress(UnicodeError):
        return (
            member.filename
            if member.flag_bits & _IS_UTF_8
            else member.filename.encode("cp437").decode()
        )
    return member.filename


def _relative(name: str) -> str:
    parts = printable_path(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


class Shelf:
    """Keeps the last archive of each depth open. To open one for each member would be quadratic."""

    def __init__(self) -> None:
        self._held: list[tuple[File, ExitStack, dict[str, _Listed]]] = []

    def listing(self, archive: File) -> dict[str, _Listed]:
        depth = archive.depth
        if len(self._held) <= depth or self._held[depth][0] is not archive:
            self._close(depth)
            with ExitStack() as stack:
                listed = stack.enter_context(_listing(archive))
                self._held.append((archive, stack.pop_all(), listed))
        return self._held[depth][2]

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, ()

    def __del__(self) -> None:
        self._close(0)

    def _close(self, depth: int) -> None:
        while len(self._held) > depth:
            self._held.pop()[1].close()


@dataclass(frozen=True)
class _Member:
    archive: File
    size: int
    name: str
    shelf: Shelf

    def open(self) -> IO[bytes]:
        stream: IO[bytes] = self.shelf.listing(self.archive)[self.name].open()
        return stream


def members(archive: File, shelf: Shelf) -> dict[str, File]:
    """The files in an archive, by name."""
    if archive.depth >= MAX_ARCHIVE_DEPTH:
        raise InputError(
            f"{archive} is past the limit of {MAX_ARCHIVE_DEPTH} archives within one another."
        )
    assert archive.path is not None
    return {
        name: replace(
            archive,
            path=archive.path / name,
            name=name,
            member=_Member(archive, listed.size, name, shelf),
        )
        for name, listed in shelf.listing(archive).items()
    }
