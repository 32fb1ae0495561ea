"""What files' names say."""

import os
from pathlib import Path

from ngramdb.files.compression import COMPRESSIONS

StrPath = str | os.PathLike[str]

_BINARY = """.7z .bin .bmp .db .doc .docx .duckdb .epub .exe .gif .ico .jpeg .jpg .mp3 .mp4 .npy
    .ods .odt .pdf .pickle .pkl .png .ppt .pptx .pyc .rar .rtf .sqlite .svg .tar .tgz .tif .tiff
    .wal .wav .webp .xls .xlsx .zip .ngm .arrow .feather .orc .avro .lz4 .br"""
BINARY_SUFFIXES = frozenset(_BINARY.split())


def printable_path(path: StrPath) -> str:
    """A path as Unicode text, whatever bytes it is made of."""
    return os.fsencode(path).decode(errors="backslashreplace")


def format_suffix(name: StrPath) -> str:
    """The extension that tells a file's format, in lower case and under any compression."""
    path = Path(os.fspath(name).lower())
    return path.with_suffix("").suffix if path.suffix in COMPRESSIONS else path.suffix


def log_paths(store: Path) -> list[Path]:
    """DuckDB's write-ahead log, and the two that it makes around a checkpoint and after a crash."""
    return [Path(f"{store}.wal{ending}") for ending in ("", ".checkpoint", ".recovery")]
