"""What files' names say."""

import os
from pathlib import Path

from ngramdb.commands.groups import StrPath
from ngramdb.runtime.files.compression import COMPRESSIONS, spelled_out
from ngramdb.runtime.files.remote.addresses import without_secrets
from ngramdb.runtime.files.remote.path import RemotePath

_BINARY = """.7z .arrow .avro .azw3 .bin .bmp .br .db .djvu .doc .docm .docx .dotx .duckdb .epub
    .exe .feather .flac .gif .heic .ico .jpeg .jpg .lnk .lz4 .mobi .model .mov .mp3 .mp4 .ngm .npy
    .numbers .odp .ods .odt .ogg .orc .otf .pages .pdf .pickle .pkl .png .ppt .pptx .pyc .rar .rtf
    .spm .sqlite .svg .tar .tif .tiff .ttf .wal .wav .webp .woff .woff2 .xls .xlsb .xlsm .xlsx
    .zip"""
BINARY_SUFFIXES = frozenset(_BINARY.split())


def printable_path(path: StrPath | RemotePath) -> str:
    """A path as Unicode text, whatever bytes it is made of. A URL loses any secret in it."""
    if isinstance(path, RemotePath):
        return path.url
    return without_secrets(os.fsencode(path).decode(errors="backslashreplace"))


def format_suffix(name: StrPath) -> str:
    """The extension that tells a file's format, in lower case and under any compression."""
    path = spelled_out(name)
    return path.with_suffix("").suffix if path.suffix in COMPRESSIONS else path.suffix


def log_paths(store: Path) -> list[Path]:
    """DuckDB's write-ahead log, and the two that it makes around a checkpoint and after a crash."""
    return [Path(f"{store}.wal{ending}") for ending in ("", ".checkpoint", ".recovery")]


def shipped(name: str) -> Path:
    """A folder that lies in the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).parents[2]
    return (package if (package / name).is_dir() else package.parent) / name
