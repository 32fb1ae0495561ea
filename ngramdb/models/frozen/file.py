"""The `.ngm` file: a signature, a JSON header, arrays that are used where they lie, and checksums.

docs/model-files.md describes the format. A released version of it must stay readable.
"""

import json
import logging
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import xxhash

from ngramdb.errors import InputError, OptionError
from ngramdb.models.frozen.contents import described, model_of
from ngramdb.models.frozen.file_arrays import ALIGNMENT, ArrayReader, ArrayWriter, require
from ngramdb.models.frozen.mapping import Bytes, Mapping, lasting_bytes, release_pages
from ngramdb.models.frozen.model import Frozen
from ngramdb.runtime.calls import check
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.pool import cores, in_parallel

log = logging.getLogger("ngramdb")

VERSION = 2
SIGNATURE = b"\x89NGM\r\n\x1a\n"
KENLM_SIGNATURE = b"mmap lm "

_PREAMBLE = struct.Struct("<8sIII")  # The signature, the version, and the header's size and CRC-32.
# Each piece has a checksum of its own, so that threads can share the check. Linux caches a file
# that is written in such pieces in huge pages, in which lookups are faster.
_PIECE_BYTES = 2**23
_CHECKSUM_BYTES = 8


def write(frozen: Frozen, file: IO[bytes], between: Callable[[], None] = check) -> None:
    """Write the model to an open file, in today's format. `between` is called after each piece."""
    arrays = ArrayWriter()
    header = described(frozen, arrays)
    text = json.dumps(header | {"bytes": arrays.size}).encode()
    text += b" " * (-(_PREAMBLE.size + len(text)) % ALIGNMENT)
    start = _PREAMBLE.pack(SIGNATURE, VERSION, len(text), zlib.crc32(text)) + text
    checksums = b""
    for piece in _in_pieces(chain([memoryview(start)], arrays.chunks())):
        checksums += xxhash.xxh3_64_digest(piece)
        file.write(piece)
        between()
    file.write(checksums + xxhash.xxh3_64_digest(checksums))


def load(path: Path) -> Frozen:
    """The model in the file at `path`, checked."""
    return read(lasting_bytes(path), f"'{printable_path(path)}'")


def preamble(data: Bytes) -> bytes:
    """A few of a file's bytes that tell models apart, since they are checksums of the others."""
    return data[: _PREAMBLE.size] + data[-_CHECKSUM_BYTES:]


def read(data: Bytes, origin: str) -> Frozen:
    """The model in a file's bytes, checked. Messages call the file `origin`."""
    if not data or not SIGNATURE.startswith(data[:8]):
        raise InputError(f"{origin} is not an .ngm file. If it is compressed, decompress it.")
    if len(data) < _PREAMBLE.size:
        raise damaged(origin, "cut short")
    _, version, size, checksum = _PREAMBLE.unpack_from(data)
    if version > VERSION:
        raise InputError(
            f"{origin} was written by a newer release of ngramdb (format {version}). "
            "Upgrade ngramdb to open it."
        )
    first = _PREAMBLE.size + size
    text = data[_PREAMBLE.size : first]
    if len(text) < size:
        raise damaged(origin, "cut short")
    try:
        require(version and zlib.crc32(text) == checksum)
        header = json.loads(text)
        end = first + header["bytes"]
        pieces = -(-end // _PIECE_BYTES)
        whole = end if version == 1 else end + (pieces + 1) * _CHECKSUM_BYTES
        if len(data) < whole:
            raise damaged(origin, "cut short")
        require(len(data) == whole)
        body = memoryview(data)[first:end]
        if version == 1:
            _check_format_1(header, body, origin)
        else:
            _check_pieces(data, end)
        frozen = model_of(header, ArrayReader(body))
    except (
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        AttributeError,
        RecursionError,
        OptionError,
        pa.ArrowException,
    ):
        raise damaged(origin) from None
    frozen.origin, frozen.data = origin, data
    frozen.mapping = data if isinstance(data, Mapping) else None
    return frozen


def damaged(origin: str, how: str = "damaged") -> InputError:
    """The error for a file whose bytes are not those that were written."""
    return InputError(f"{origin} is {how}. Copy or export it again.")


def _in_pieces(chunks: Iterable[memoryview]) -> Iterator[memoryview]:
    """The same bytes, a piece at a time. Each is overwritten by the next."""
    piece, filled = memoryview(bytearray(_PIECE_BYTES)), 0
    for chunk in chunks:
        while len(chunk):
            size = min(len(chunk), _PIECE_BYTES - filled)
            piece[filled : filled + size] = chunk[:size]
            chunk, filled = chunk[size:], filled + size
            if filled == _PIECE_BYTES:
                yield piece
                filled = 0
    if filled:
        yield piece[:filled]


def _check_pieces(data: Bytes, end: int) -> None:
    """Check every byte now, so that no lookup has to ask whether its own were checked."""
    checked = memoryview(data)[:end]

    def checksum(first: int) -> bytes:
        return xxhash.xxh3_64_digest(checked[first : first + _PIECE_BYTES])

    checksums = b""
    for each in in_parallel(checksum, range(0, end, _PIECE_BYTES), cores()):
        checksums += each
        release_pages(data)
    require(data[end:] == checksums + xxhash.xxh3_64_digest(checksums))


def _check_format_1(header: dict[str, Any], body: memoryview, origin: str) -> None:
    """Format 1 has one CRC-32 of all its arrays or, if they pass 32 MiB, no checksum at all."""
    if header["checksum"] is not None:
        require(header["checksum"] == zlib.crc32(body))
        return
    log.warning(
        f"{origin} is in format 1, which has no checksum at this size, so damage to it would give "
        "wrong numbers. Export it again from its corpus or, if you trust this copy, export it "
        "under another name."
    )
