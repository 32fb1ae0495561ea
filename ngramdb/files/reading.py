"""Find the files that paths name, and read their text."""

import hashlib
import io
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ngramdb.errors import InputError, OptionError, did_you_mean
from ngramdb.files.claims import claim
from ngramdb.files.compression import COMPRESSIONS, DAMAGE
from ngramdb.files.paths import BINARY_SUFFIXES, StrPath, format_suffix, log_paths, printable_path
from ngramdb.limits import MAX_LINE_BYTES

log = logging.getLogger("ngramdb")

_READ_CHARACTERS = 2**20


@dataclass
class File:
    """A file, a pipe, or standard input (which has no path)."""

    path: Path | None
    name: str
    encoding: str | None = None
    text_column: str | None = None
    quoting: str | None = None
    dates: str | None = None
    span: tuple[int, int] | None = None  # Only the lines that start within these bytes.
    bytes_read: int = 0
    _position: Callable[[], int] = int

    def __str__(self) -> str:
        return "standard input" if self.path is None else f"'{printable_path(self.path)}'"

    @property
    def is_regular(self) -> bool:
        return self.path is not None and self.path.is_file()

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path and self.is_regular else 0

    @property
    def suffix(self) -> str:
        return format_suffix(self.name)

    @property
    def is_compressed(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in COMPRESSIONS

    def digest(self) -> str:
        with self._explained(), open(self.path or "", "rb") as raw:
            return hashlib.file_digest(raw, "sha256").hexdigest()

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The file's bytes, decompressed."""
        with self._explained(), ExitStack() as stack:
            if self.path is None:
                yield sys.stdin.buffer
                return
            raw = stack.enter_context(open(self.path, "rb"))
            if self.span:
                yield _lines_within(raw, *self.span)
                return
            self._position = raw.tell if raw.seekable() else int
            compression = COMPRESSIONS.get(self.path.suffix.lower())
            yield stack.enter_context(compression.read(raw)) if compression else raw

    def blocks(self, limit: int = MAX_LINE_BYTES, *, raw: bool = False) -> Iterator[str]:
        """The text in blocks of whole lines. Line ends become `\\n` unless `raw`."""
        pending: list[str] = []
        pending_bytes = 0
        for text in self._decoded("" if raw else None):
            # A final \r may be the first half of a line end.
            cut = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            if pending_bytes and pending_bytes + len(_first_line(text).encode()) > limit:
                raise InputError(
                    f"{self} has a line longer than the limit of {limit >> 20} MiB. "
                    "Break it into shorter lines."
                )
            if cut:
                block = "".join([*pending, text[:cut]])
                pending, pending_bytes = [], 0
                yield block
            pending.append(text[cut:])
            pending_bytes += len(pending[-1].encode())
        if pending_bytes:
            block = "".join(pending)
            del pending
            yield block

    def lines(self, limit: int = MAX_LINE_BYTES, *, raw: bool = False) -> Iterator[str]:
        """The lines, each with its line end."""
        for block in self.blocks(limit, raw=raw):
            yield from io.StringIO(block, newline="")

    def _decoded(self, newline: str | None) -> Iterator[str]:
        with self.binary() as binary:
            try:
                stream = io.TextIOWrapper(binary, self.encoding or "utf-8", newline=newline)
            except LookupError:
                raise OptionError(f"`encoding` '{self.encoding}' is not a known one.") from None
            try:
                is_first = True
                while text := stream.read(_READ_CHARACTERS):
                    if "\0" in text or (is_first and text.startswith(("%PDF-", "{\\rtf"))):
                        raise InputError(
                            f"{self} is not plain text. Save a PDF, Word or other binary file "
                            "as text first. If it is UTF-16, give `encoding='utf-16'`."
                        )
                    if is_first and newline is None:
                        text = text.removeprefix("\ufeff")
                    self.bytes_read, is_first = self._position(), False
                    yield text
            finally:
                stream.detach()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise InputError(
                f"{self} is not {self.encoding or 'UTF-8'} text "
                f"({getattr(error, 'reason', error)}){', or is damaged' * self.is_compressed}.\n"
                "Name its encoding, as in `encoding='latin-1'` or `encoding='utf-16'`. "
                "Save a PDF, Word or other binary file as text first."
            ) from None
        except (OSError, *DAMAGE) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {self}: {reason}.") from None


def find_files(
    paths: StrPath | Iterable[StrPath], encoding: str | None = None, store: Path | None = None
) -> list[File]:
    """The files in the order given, each once, with a folder's files in order of name."""
    found: dict[object, File] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(os.path.expanduser(given))
        if os.fspath(given) == "-":
            found["-"] = File(None, "-", encoding)
            with suppress(io.UnsupportedOperation):
                claim(sys.stdin.fileno())
        elif not os.fspath(given) or not os.path.exists(path):
            folder = path.parent
            near = os.listdir(folder) if os.access(folder, os.R_OK) and folder.is_dir() else []
            raise InputError(
                f"there is no file '{printable_path(given)}'.{did_you_mean(path.name, near)}"
            )
        elif store and path.samefile(store):
            # Closing a second handle on the store would drop this process's lock on it.
            log.warning("Passed over '%s': it is the store.", printable_path(path))
        else:
            for member in _walk(path, store, set()) if path.is_dir() else [path]:
                name = path.name if member is path else member.relative_to(path).as_posix()
                claim(member)
                found.setdefault(member.resolve(), File(member, printable_path(name), encoding))
    names = Counter(file.name for file in found.values())
    for file in found.values():
        if file.path and names[file.name] > 1:
            file.name = printable_path(file.path)
    return list(found.values())


def _walk(folder: Path, store: Path | None, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    try:
        members = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read '{printable_path(folder)}': {error.strerror}.") from None
    for path in members:
        if path.name.startswith(".") or (store and _belongs_to(store, path)):
            continue
        if path.is_dir():
            if path.resolve() not in visited:
                yield from _walk(path, store, visited)
        elif not path.is_file():
            log.warning("Passed over '%s': it is not a regular file.", printable_path(path))
        elif format_suffix(path.name) in BINARY_SUFFIXES:
            log.warning("Passed over '%s': it is not plain text.", printable_path(path))
        else:
            yield path


def _belongs_to(store: Path, path: Path) -> bool:
    return path.is_file() and (path.samefile(store) or path.resolve() in log_paths(store))


def _lines_within(raw: IO[bytes], first: int, stop: int) -> IO[bytes]:
    if first:
        raw.seek(first - 1)
        raw.readline(stop - first + 1)
    text = raw.read(stop - raw.tell())
    if text and not text.endswith(b"\n"):
        text += raw.readline()
    return io.BytesIO(text)


def _first_line(text: str) -> str:
    return text.partition("\n")[0].partition("\r")[0]
