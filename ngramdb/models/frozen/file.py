"""The `.ngm` file: a signature, a JSON header, and arrays that are used where they lie.

docs/frozen.md describes the format. A released version of it must stay readable.
"""

import json
import logging
import struct
import zlib
from collections.abc import Callable
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import xxhash

from ngramdb.errors import InputError, OptionError
from ngramdb.models.frozen.index import Index
from ngramdb.models.frozen.mapping import Bytes, Mapping, lasting_bytes, release_pages
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.runtime.calls import check
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.runtime.pool import cores, in_parallel
from ngramdb.text.ids import ABSENT, FIRST_WORD
from ngramdb.text.settings import Settings

log = logging.getLogger("ngramdb")

VERSION = 2
SIGNATURE = b"\x89NGM\r\n\x1a\n"
KENLM_SIGNATURE = b"mmap lm "

_PREAMBLE = struct.Struct("<8sIII")  # The signature, the version, and the header's size and CRC-32.
_ALIGNMENT = 64
_PIECE_BYTES = 2**24  # Each piece has a checksum of its own, so that threads can share the check.


def write(frozen: Frozen, file: IO[bytes], between: Callable[[], None] = check) -> None:
    """Write the model to an open file, in today's format. `between` is called after each piece."""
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
        "sums_to_one": frozen.sums_to_one,
        "offsets": placed(ends, "<i8"),
        "characters": placed(np.frombuffer(characters, np.uint8, ends[-1]), "u1"),
        "parts": [
            {
                "weight": part.weight,
                "own_ids": placed(part.own_ids, "<i4"),
                "unknown_words": part.unknown_words,
                "absent_row": part.absent_row,
                "unseen": None if tables.unseen is None else repr(tables.unseen),
                "reads_lower_levels": tables.reads_lower_levels,
                "indexes": [*map(index, tables.indexes)],
                "log10": [placed(each, "<f4") for each in tables.log10],
                "backoff": [placed(each, "<f4") for each in tables.backoff],
                "listed": [placed(each, "?") for each in tables.listed],
            }
            for part in frozen.parts
            for tables in [part.tables.plain()]
        ],
    }
    pieces = [
        data[first : first + _PIECE_BYTES]
        for data in arrays
        for first in range(0, len(data), _PIECE_BYTES)
    ]
    header["bytes"] = sum(map(len, pieces))
    header["pieces"] = []
    for piece in pieces:
        header["pieces"].append([len(piece), xxhash.xxh3_64_hexdigest(piece)])
        between()
    text = json.dumps(header).encode()
    text += b" " * (-(_PREAMBLE.size + len(text)) % _ALIGNMENT)
    file.write(_PREAMBLE.pack(SIGNATURE, VERSION, len(text), zlib.crc32(text)) + text)
    for piece in pieces:
        file.write(piece)
        between()


def load(path: Path) -> Frozen:
    """The model in the file at `path`, checked."""
    return read(lasting_bytes(path), f"'{printable_path(path)}'")


def preamble(data: Bytes) -> bytes:
    """A file's first bytes. They hold the checksum of its checksums, and so tell models apart."""
    return data[: _PREAMBLE.size]


def read(data: Bytes, origin: str) -> Frozen:
    """The model in a file's bytes, checked. Messages call the file `origin`."""
    if data[:8] == KENLM_SIGNATURE:
        raise InputError(
            f"{origin} is one of KenLM's own binaries. Give the ARPA file that it was built from."
        )
    if not data or not SIGNATURE.startswith(data[:8]):
        raise InputError(f"{origin} is not an .ngm file. If it is compressed, decompress it.")
    if len(data) < _PREAMBLE.size:
        raise damaged(origin, "cut short")
    _, version, size, checksum = _PREAMBLE.unpack(preamble(data))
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
        if version == 1:
            _check_format_1(header, body, origin)
        else:
            _check_pieces(header["pieces"], body, data)
        frozen = _model(header, body)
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
    frozen.origin, frozen.data = origin, data
    frozen.mapping = data if isinstance(data, Mapping) else None
    return frozen


def damaged(origin: str, how: str = "damaged") -> InputError:
    """The error for a file whose bytes are not those that were written."""
    return InputError(f"{origin} is {how}. Copy or export it again.")


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _check_pieces(pieces: list[tuple[int, str]], body: memoryview, data: Bytes) -> None:
    """Check every byte now, so that no lookup has to ask whether its own were checked."""
    starts = [0, *accumulate(size for size, _ in pieces)]
    _require(starts[-1] == len(body))

    def is_intact(number: int) -> bool:
        piece = body[starts[number] : starts[number + 1]]
        return xxhash.xxh3_64_hexdigest(piece) == pieces[number][1]

    threads = cores() if len(body) > _PIECE_BYTES else 1
    for intact in in_parallel(is_intact, range(len(pieces)), threads):
        _require(intact)
        release_pages(data)


def _check_format_1(header: dict[str, Any], body: memoryview, origin: str) -> None:
    """Format 1 has one CRC-32 of all its arrays or, if they pass 32 MiB, no checksum at all."""
    if header["checksum"] is not None:
        _require(header["checksum"] == zlib.crc32(body))
        return
    log.warning(
        f"{origin} is in format 1, which has no checksum at this size, so damage to it would give "
        "wrong numbers. Export it again from its corpus or, if you trust this copy, export it "
        "under another name."
    )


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
            _require(each["width"] == sizes[0])
            starts = array(each["starts"], "<u4", 2 ** (each["bits"] - each["low"]) + 1)
            rests = array(each["rests"], "<u4", size)
            indexes.append(Index(each["width"], each["bits"], each["low"], starts, rests))
        backoff = [
            array(each, "<f4", n) for each, n in zip(part["backoff"], sizes[:-1], strict=True)
        ]
        listed = [array(each, "?", n) for each, n in zip(part["listed"], sizes, strict=True)]
        _require(len(sizes) <= MAX_ORDER and min(len(words), sizes[0]) >= FIRST_WORD)
        _require(len(words) <= sizes[0] if own is None else 0 <= own.min() <= own.max() < sizes[0])
        unseen = None if part["unseen"] is None else float(part["unseen"])
        tables = Tables(indexes, log10, backoff, listed, unseen, part["reads_lower_levels"])
        weight, unknown_words = float(part["weight"]), int(part["unknown_words"])
        # Format 1 does not say. In it, only an imported ARPA model has several unknown words.
        has_absent_row = unknown_words == 1 and (own is not None or sizes[0] > len(words))
        absent = int(part.get("absent_row", sizes[0] - 1 if has_absent_row else ABSENT))
        _require(ABSENT <= absent < sizes[0] and unknown_words >= 1)
        parts.append(
            FrozenPart(tables, absent, weight=weight, own_ids=own, unknown_words=unknown_words)
        )
    settings = Settings(**header["settings"])
    _require(parts and settings.rules)
    sums_to_one = header.get("sums_to_one", True)  # Format 1 does not say.
    words = words.cast(pa.string())
    return Frozen(parts, words, settings, header["gives_probabilities"], sums_to_one)
