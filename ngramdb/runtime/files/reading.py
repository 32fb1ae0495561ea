"""Read a file's bytes and its text."""

import hashlib
import io
import sys
import tempfile
from array import array
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Protocol

from ngramdb.errors import InputError
from ngramdb.runtime.calls import check
from ngramdb.runtime.files.compression import compression_of, is_damage
from ngramdb.runtime.files.decoding import MARK_BYTES, Rejoined, codec_for, marked_encoding
from ngramdb.runtime.files.locations import Location
from ngramdb.runtime.files.not_text import MARKED_TEXT, why_not_text
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.paths import format_suffix, printable_path
from ngramdb.runtime.limits import FREE_EXPANSION_BYTES, MAX_EXPANSION, MAX_LINE_BYTES

READ_CHARACTERS = 2**20  # How much of a file is read at a time.
_BYTES_IN_MEMORY = 2**25


class Member(Protocol):
    """A file's place in an archive."""

    @property
    def archive(self) -> "File": ...

    @property
    def size(self) -> int: ...

    def open(self) -> IO[bytes]: ...


@dataclass
class _Expansion:
    """What a file has unpacked to, with all that lies within it. Each part counts once."""

    parts: dict[tuple[str, str], int] = field(default_factory=dict)
    total: int = 0


@dataclass
class File:
    """A local or remote file, an archive's member, a pipe, or standard input (with no path)."""

    path: Location | None
    name: str
    options: SourceOptions = field(default_factory=SourceOptions)
    is_named: bool = True  # Or else it was found in a folder.
    member: Member | None = None
    span: tuple[int, int] | None = None  # Only the lines that start within these bytes.
    shown: str | None = None  # How messages name it, if not by its path.
    bytes_read: int = 0
    # Its reader adds the names of the elements that it meets, in lower case, for `skip`.
    elements: set[str] = field(default_factory=set, compare=False)
    words_outside_units: int = 0  # Its reader counts those that it leaves out under `unit`.
    person_list: "File | None" = None  # Another file, which describes this one's speakers.
    _expansion: _Expansion = field(default_factory=_Expansion)
    # Its first bytes, once they have been read. A copy made by `replace` reads its own.
    _start: bytes | None = field(default=None, init=False, compare=False)

    def __str__(self) -> str:
        return self.shown or (f"'{printable_path(self.path)}'" if self.path else "standard input")

    @property
    def is_regular(self) -> bool:
        """Whether it can be read twice."""
        return self.member is not None or (self.path is not None and self.path.is_file())

    @property
    def size(self) -> int:
        """Its bytes as it is stored, or 0 for a pipe."""
        if self.member:
            return self.member.size
        return self.path.stat().st_size if self.path and self.is_regular else 0

    @property
    def depth(self) -> int:
        """How many archives it lies within."""
        return self.member.archive.depth + 1 if self.member else 0

    @property
    def outermost(self) -> "File":
        """The stored file that holds it, which may be itself."""
        return self.member.archive.outermost if self.member else self

    @property
    def suffix(self) -> str:
        """The extension that tells its format, without any for compression."""
        return format_suffix(self.name)

    @property
    def is_compressed(self) -> bool:
        return self.path is not None and compression_of(self.path.name) is not None

    def make_absolute(self) -> None:
        """For a process that has another working folder."""
        self.shown = str(self)
        for each in (self, self.outermost):
            each.path = each.path and each.path.absolute()
        if self.person_list:
            self.person_list.make_absolute()

    def digest(self) -> str:
        """The SHA-256 of its bytes as they are stored, and of its `person_list`."""
        digest = hashlib.sha256(self.person_list.first_digest.encode() if self.person_list else b"")
        with self._explained(), self._raw() as raw:
            while data := raw.read(READ_CHARACTERS):
                digest.update(data)
        return digest.hexdigest()

    @cached_property
    def first_digest(self) -> str:
        """Its `digest` as it was first found, for a file that many others depend on."""
        return self.digest()

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The file's bytes, decompressed."""
        with self._opened() as (binary, _):
            yield binary

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """As `binary`, for a reader that jumps about. What cannot seek quickly is copied first."""
        with self.binary() as binary:
            if self.is_regular and not (self.member or self.is_compressed):
                yield binary
                return
            with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as copy:
                while data := binary.read(READ_CHARACTERS):
                    check()
                    copy.write(data)
                    if self.is_compressed:
                        self.expand("compression", copy.tell())
                copy.seek(0)
                yield copy

    def expand(self, part: str, size: int) -> None:
        """Refuse a file that unpacks to far more than any text would."""
        outermost = self.outermost
        so_far, key = self._expansion, (str(self.path and self.path.absolute()), part)
        so_far.total += size - so_far.parts.get(key, 0)
        so_far.parts[key] = size
        if so_far.total > FREE_EXPANSION_BYTES + MAX_EXPANSION * outermost.size:
            raise InputError(
                f"{outermost} expands past the limit of {FREE_EXPANSION_BYTES >> 20} MiB plus "
                f"{MAX_EXPANSION} times its size. If you trust an archive, unpack it first."
            )

    @contextmanager
    def _opened(self) -> Iterator[tuple[IO[bytes], Callable[[], int]]]:
        """The bytes, and a function that says how far into the stored file they have come."""
        with self._explained(), ExitStack() as stack:
            if self.path is None:
                yield sys.stdin.buffer, _no_position
                return
            raw = stack.enter_context(self._raw())
            if self.span:
                yield _lines_within(raw, *self.span), _no_position
                return
            compression = compression_of(self.path.name)
            binary = stack.enter_context(compression.read(raw)) if compression else raw
            yield binary, raw.tell if raw.seekable() else _no_position

    def _raw(self) -> IO[bytes]:
        assert self.path is not None
        return self.member.open() if self.member else self.path.open("rb")

    def blocks(
        self, limit: int = MAX_LINE_BYTES, *, raw: bool = False, lenient: bool = False
    ) -> Iterator[str]:
        """The text as in `pieces`, but in blocks of whole lines, none longer than `limit` bytes."""
        pending: list[str] = []
        pending_bytes = 0
        for text in self.pieces(raw=raw, lenient=lenient):
            # A final \r may be the first half of a line end.
            cut = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            if pending_bytes and pending_bytes + _bytes(_first_line(text)) > limit:
                raise InputError(
                    f"{self} has a line longer than the limit of {limit >> 20} MiB. "
                    "Break it into shorter lines."
                )
            if cut:
                block = "".join([*pending, text[:cut]])
                pending, pending_bytes = [], 0
                yield block
            pending.append(text[cut:])
            pending_bytes += _bytes(pending[-1])
        if pending_bytes:
            block = "".join(pending)
            del pending
            yield block

    def utf8_blocks(self, size: int, limit: int) -> Iterator[bytes]:
        """As `blocks`, but in UTF-8, and of about that `size` in bytes."""
        done = 0
        if self.is_regular and self.codec == "utf-8":
            # Bytes that decoding would leave as they are need only be checked.
            with self._opened() as (binary, position):
                for block in _cut_at_line_ends(binary, size, limit):
                    if block is None or not _is_plain(block, is_first=not done):
                        break
                    self.bytes_read, done = position(), done + len(block)
                    yield block
                else:
                    return
        # Decoding explains what is wrong, or changes what must be. It passes over what is done.
        held = bytearray()
        for text in self.blocks(limit):
            block = text.encode()
            held += block[done:]
            done = max(done - len(block), 0)
            if len(held) >= size:
                yield bytes(held)
                held.clear()
        if held:
            yield bytes(held)

    def lines(
        self, limit: int = MAX_LINE_BYTES, *, raw: bool = False, lenient: bool = False
    ) -> Iterator[str]:
        """The lines, each with its line end."""
        for block in self.blocks(limit, raw=raw, lenient=lenient):
            yield from io.StringIO(block, newline="")

    def pieces(self, *, raw: bool = False, lenient: bool = False) -> Generator[str, None, None]:
        """The text, with `\\n` for line ends unless `raw`.

        If `lenient`, bytes that are no text become lone surrogates, and spoil only their record.
        """
        errors = "surrogateescape" if lenient else "strict"
        with self._opened() as (binary, position):
            # A byte-order mark means nothing in the middle of a file, where a span may begin.
            self._start = b"" if self.span else binary.read(MARK_BYTES)
            whole = Rejoined(self._start, binary)
            stream = io.TextIOWrapper(whole, self.codec, errors, "" if raw else None)
            is_first = True
            while text := stream.read(READ_CHARACTERS):
                if lenient:
                    text = text.replace("\0", "\udc80")
                if "\0" in text or (is_first and text.startswith(MARKED_TEXT)):
                    raise self._not_text(text.encode(errors="replace"))
                if is_first and not raw:
                    text = text.removeprefix("\ufeff")
                self.bytes_read, is_first = position(), False
                yield text

    @property
    def codec(self) -> str:
        """Python's name for the text's codec: by its byte-order mark, else `encoding`, else UTF-8.

        A pipe's mark is known only once its text has begun to be read.
        """
        if self._start is None and self.is_regular:
            with self.binary() as binary:
                self._start = binary.read(MARK_BYTES)
        return codec_for(self._start or b"", self.options.encoding)

    def _not_text(self, data: bytes) -> InputError:
        marked = marked_encoding(self._start or b"")
        reason = why_not_text(
            data,
            self.suffix,
            self.options.encoding,
            self.is_compressed,
            marked,
            not self.is_regular,
        )
        return InputError(f"{self} is {reason}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise self._not_text(bytes(getattr(error, "object", b""))) from None
        except Exception as error:
            if not is_damage(error):
                raise
            if reason := getattr(error, "strerror", None):
                raise InputError(f"cannot read {self}: {reason}.") from None
            raise damaged(self, error) from None


def damaged(file: File, reason: object) -> InputError:
    """The error for a `file` that its format's library refused for that `reason`."""
    return InputError(
        f"cannot read {file}: it is damaged, or is not what its name says ({str(reason)[:200]})."
    )


def _cut_at_line_ends(binary: IO[bytes], size: int, limit: int) -> Iterator[bytes | None]:
    """Blocks of about that `size`, or None where there is no `\\n` within `limit` bytes."""
    rest = b""
    while data := binary.read(size):
        if end := data.rfind(b"\n") + 1:
            yield rest + memoryview(data)[:end]
            rest = b""
        rest += data[end:]
        if len(rest) > limit:
            yield None
    if rest:
        yield rest


def _is_plain(block: bytes, *, is_first: bool) -> bool:
    """Whether `File.pieces` would take the bytes for UTF-8 text, and change nothing in them."""
    import pyarrow as pa

    if b"\r" in block or b"\0" in block:
        return False
    if is_first and block[:1024].decode(errors="replace").startswith(("\ufeff", *MARKED_TEXT)):
        return False
    bounds = pa.py_buffer(array("i", [0, len(block)]))
    try:
        pa.StringArray.from_buffers(1, bounds, pa.py_buffer(block)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _no_position() -> int:
    return 0


def _bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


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
