"""Compressed files, by their extension.

Python's own `lzma` and `bz2` drop a damaged or padded later stream in silence, so they only write.
"""

import bz2
import gzip
import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import pyarrow as pa

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# The window of `zstd --long=31`, with which Reddit's dumps are made. A reader holds as much of the
# text as the file's window, so this can take 2 GiB of memory.
_LONGEST_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


def is_damage(error: Exception) -> bool:
    """Whether a reader raises such an `error` for a file that is damaged or cannot be read."""
    import xz

    kinds = (
        OSError,
        EOFError,
        NotImplementedError,  # A ZIP member that is packed by a method that Python lacks.
        lzma.LZMAError,
        tarfile.TarError,
        xz.XZError,
        zipfile.BadZipFile,
        zlib.error,
        zstd.ZstdError,
    )
    return isinstance(error, kinds)


def _open_xz(file: BinaryIO) -> Any:
    import xz  # It is slow to load.

    return xz.open(file)


class Compression(NamedTuple):
    """How to open a compressed stream, for reading and for writing."""

    read: Callable[..., Any]
    write: Callable[[IO[bytes]], Any]


COMPRESSIONS = {
    ".gz": Compression(gzip.open, lambda file: gzip.GzipFile("", "wb", 3, file, mtime=0)),
    ".bz2": Compression(
        partial(pa.CompressedInputStream, compression="bz2"), partial(bz2.open, mode="wb")
    ),
    ".xz": Compression(_open_xz, partial(lzma.open, mode="wb", preset=1)),
    ".zst": Compression(
        partial(zstd.ZstdFile, options=_LONGEST_WINDOW),
        partial(pa.CompressedOutputStream, compression="zstd"),
    ),
}
# Other spellings of two extensions together.
SHORT_SUFFIXES = {".tgz": ".tar.gz", ".tbz2": ".tar.bz2", ".txz": ".tar.xz", ".tzst": ".tar.zst"}


def spelled_out(name: str | os.PathLike[str]) -> Path:
    """The name in lower case, with a short extension such as `.tgz` written in full."""
    path = Path(os.fspath(name).lower())
    return path.with_suffix(SHORT_SUFFIXES[path.suffix]) if path.suffix in SHORT_SUFFIXES else path


def compression_of(name: str | os.PathLike[str]) -> Compression | None:
    """The compression that a file's name shows, if any."""
    return COMPRESSIONS.get(spelled_out(name).suffix)
