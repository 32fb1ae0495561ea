"""The `.ngm` file: a signature, a JSON header, and arrays that are used where they lie.

docs/frozen.md describes the format. A released version of it must stay readable.
"""

import json
import mmap
import struct
import zlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ngramdb.errors import InputError, OptionError
from ngramdb.files.paths import printable_path
from ngramdb.limits import MAX_ORDER
from ngramdb.models.frozen.index import Index
from ngramdb.models.frozen.model import Frozen, FrozenPart
from ngramdb.models.frozen.tables import Tables
from ngramdb.store.layout import FIRST_WORD
from ngramdb.tokenizers.settings import Settings

NGM_FILE = ".ngm"
VERSION = 1
SIGNATURE = b"\x89NGM\r\n\x1a\n"
KENLM_SIGNATURE = b"mmap lm "

_PREAMBLE = struct.Struct("<8sIII")  # The signature, the version, and the header's size and CRC-32.
_ALIGNMENT = 64
_CHECKED_BYTES = 2**25  # A larger model's checksum would keep it from opening at once.
_BYTES_AT_ONCE = 2**24


def write(frozen: Frozen, file: IO[bytes], between: Callable[[], None] = lambda: None) -> None:
    """`between` is called after each piece."""
    arrays: list[memoryview] = []

    def placed(values: Any, kind: str) -> list[int] | None:
        if values is None:
            return None
        place = sum(map(len, arrays))
        arrays.append(np.asarray(values, kind).view(np.uint8).data)
        arrays.append(memoryview(bytes(-len(arrays[-1]) % _ALIGNMENT)))
        return [place, len(values)]

    def index(each: Index) -> dict[str, Any]:
        return vars(each) | {name: placed(vars(each)[name], "<u4") for name in ("starts", "rests")}

    words = pa.concat_arrays([frozen.words.cast(pa.large_string())])
    _, offsets, characters = words.buffers()
    ends = np.frombuffer(offsets, np.int64, len(words) + 1)
    header: dict[str, Any] = {
        "settings": asdict(frozen.settings) | {"order": frozen.order},
        "gives_probabilities": frozen.gives_probabilities,
        "offsets": placed(ends, "<i8"),
        "characters": placed(np.frombuffer(characters, np.uint8, ends[-1]), "u1"),
        "parts": [
            {
                "weight": part.weight,
                "own_ids": placed(part.own_ids, "<i4"),
                "unknown_words": part.unknown_words,
                "unseen": None if part.tables.unseen is None else repr(part.tables.unseen),
                "reads_lower_levels": part.tables.reads_lower_levels,
                "indexes": [*map(index, part.tables.indexes)],
                "log10": [placed(each, "<f4") for each in part.tables.log10],
                "backoff": [placed(each, "<f4") for each in part.tables.backoff],
                "listed": [placed(each, "?") for each in part.tables.listed],
            }
            for part in frozen.parts
        ],
    }
    header["bytes"], header["checksum"] = sum(map(len, arrays)), None
    if header["bytes"] <= _CHECKED_BYTES:
        header["checksum"] = zlib.crc32(b"".join(arrays))
    text = json.dumps(header).encode()
    text += b" " * (-(_PREAMBLE.size + len(text)) % _ALIGNMENT)
    file.write(_PREAMBLE.pack(SIGNATURE, VERSION, len(text), zlib.crc32(text)) + text)
    for data in arrays:
        for first in range(0, len(data), _BYTES_AT_ONCE):
            file.write(data[first : first + _BYTES_AT_ONCE])
            between()


def mapped(file: IO[bytes]) -> mmap.mmap | bytes:
    file.flush()
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.seek(0, 2) else b""


def load(path: Path) -> Frozen:
    with open(path, "rb") as file:
        return read(mapped(file), f"'{printable_path(path)}'")


def read(data: mmap.mmap | bytes, origin: str) -> Frozen:
    if data[:8] == KENLM_SIGNATURE:
        raise InputError(
            f"{origin} is one of KenLM's own binaries. Give the ARPA file that it was built from."
        )
    if not data or not SIGNATURE.startswith(data[:8]):
        raise InputError(f"{origin} is not an .ngm file.")
    if len(data) < _PREAMBLE.size:
        raise damaged(origin, "cut short")
    _, version, size, checksum = _PREAMBLE.unpack(data[: _PREAMBLE.size])
    if version > VERSION:
        raise InputError(
            f"{origin} was written by a newer release of ngramdb (format {version}). "
            "Upgrade ngramdb to open it."
        )
    text, body = (
        data[_PREAMBLE.size : _PREAMBLE.size + size],
        memoryview(data)[_PREAMBLE.size + size :],
    )
    if len(text) < size:
        raise damaged(origin, "cut short")
    try:
        _require(version and zlib.crc32(text) == checksum)
        header = json.loads(text)
        if len(body) < header["bytes"]:
            raise damaged(origin, "cut short")
        _require(len(body) == header["bytes"])
        _require(header["checksum"] is None or header["checksum"] == zlib.crc32(body))
        return _model(header, body)
    except (
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RecursionError,
        OptionError,
        pa.ArrowException,
    ):
        raise damaged(origin) from None


def damaged(origin: str, how: str = "damaged") -> InputError:
    return InputError(f"{origin} is {how}. Copy or export it again.")


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _model(header: dict[str, Any], body: memoryview) -> Frozen:
    """Whatever the numbers say, no lookup can leave these arrays or go on for long."""

    def array(place: list[int] | None, kind: str, size: int | None = None) -> Any:
        _require(place is None or (place[1] >= 0 and size in (None, place[1]) and not place[0] % 8))
        return place and np.frombuffer(body, kind, place[1], place[0])

    ends, characters = array(header["offsets"], "<i8"), array(header["characters"], "u1")
    words = pa.LargeStringArray.from_buffers(len(ends) - 1, *map(pa.py_buffer, (ends, characters)))
    words.validate(full=True)
    parts = []
    for part in header["parts"]:
        log10 = [array(each, "<f4") for each in part["log10"]]
        sizes, own = [*map(len, log10)], array(part["own_ids"], "<i4", len(words))
        indexes = []
        for each, size in zip(part["indexes"], sizes[1:], strict=True):
            _require(0 <= each["low"] <= min(each["bits"], 32) and each["bits"] < 64)
            _require(each["width"] == sizes[0] and 0 <= each["longest"] <= size)
            starts = array(each["starts"], "<u4", 2 ** (each["bits"] - each["low"]) + 1)
            indexes.append(
                Index(**each | {"starts": starts, "rests": array(each["rests"], "<u4", size)})
            )
        backoff = [
            array(each, "<f4", n) for each, n in zip(part["backoff"], sizes[:-1], strict=True)
        ]
        listed = [array(each, "?", n) for each, n in zip(part["listed"], sizes, strict=True)]
        _require(len(sizes) <= MAX_ORDER and min(len(words), sizes[0]) >= FIRST_WORD)
        _require(len(words) <= sizes[0] if own is None else 0 <= own.min() <= own.max() < sizes[0])
        unseen = None if part["unseen"] is None else float(part["unseen"])
        tables = Tables(indexes, log10, backoff, listed, unseen, part["reads_lower_levels"])
        parts.append(FrozenPart(tables, float(part["weight"]), own, int(part["unknown_words"])))
    settings = Settings(**header["settings"])
    _require(parts and settings.rules)
    return Frozen(parts, words.cast(pa.string()), settings, header["gives_probabilities"])
