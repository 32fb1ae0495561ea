"""Compressed files, by their extension.

Python's own `lzma` and `bz2` drop a damaged or padded later stream in silence, so they only write.
"""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO, Any, NamedTuple

import pyarrow as pa
import xz

# What the readers raise for a damaged file, besides OSError.
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, xz.XZError)


class Compression(NamedTuple):
    read: Callable[..., Any]
    write: Callable[[IO[bytes]], Any]


COMPRESSIONS = {
    ".gz": Compression(gzip.open, lambda file: gzip.GzipFile("", "wb", 3, file, mtime=0)),
    ".bz2": Compression(
        partial(pa.CompressedInputStream, compression="bz2"), partial(bz2.open, mode="wb")
    ),
    ".xz": Compression(xz.open, partial(lzma.open, mode="wb", preset=1)),
    ".zst": Compression(
        partial(pa.CompressedInputStream, compression="zstd"),
        partial(pa.CompressedOutputStream, compression="zstd"),
    ),
}
