"""What an `.ngm` file's header says of a model, and the model that such a header describes.

Whatever a header and its arrays hold, a model is made of them only if no lookup can leave them.
"""

from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from ngramdb.models.frozen.file_arrays import ArrayReader, ArrayWriter, require
from ngramdb.models.frozen.index import Index
from ngramdb.models.frozen.layout import Layout, Unigrams
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.frozen.packed import PackedOrder, PackedTables
from ngramdb.models.frozen.tables import Tables
from ngramdb.models.frozen.walking import FrozenPart
from ngramdb.runtime.limits import MAX_ORDER
from ngramdb.text.cutting import bytes_of
from ngramdb.text.ids import ABSENT, FIRST_WORD
from ngramdb.text.settings import Settings

Header = dict[str, Any]


def described(frozen: Frozen, arrays: ArrayWriter) -> Header:
    """The header for a model, whose arrays are added to `arrays`."""
    characters, ends = bytes_of(frozen.words)
    return {
        "settings": asdict(frozen.settings) | {"order": frozen.order},
        "gives_probabilities": frozen.gives_probabilities,
        "sums_to_one": frozen.sums_to_one,
        "offsets": arrays.place(ends - ends[0], "<i8"),
        "characters": arrays.place(np.frombuffer(characters, np.uint8)[ends[0] : ends[-1]], "u1"),
        "parts": [_described_part(part, arrays) for part in frozen.parts],
    }


def model_of(header: Header, arrays: ArrayReader) -> Frozen:
    """The model that a `header` of any format describes."""
    ends = arrays.whole(header["offsets"], "<i8")
    buffers = pa.py_buffer(ends), pa.py_buffer(arrays.whole(header["characters"], "u1"))
    words = pa.LargeStringArray.from_buffers(len(ends) - 1, *buffers)
    words.validate(full=True)
    parts = [_part_of(part, arrays, len(words)) for part in header["parts"]]
    settings = Settings(**header["settings"])
    require(parts and settings.rules)
    sums_to_one = header.get("sums_to_one", True)  # Format 1 does not say.
    words = words.cast(pa.string())
    return Frozen(parts, words, settings, header["gives_probabilities"], sums_to_one)


def _described_part(part: FrozenPart, arrays: ArrayWriter) -> Header:
    tables = part.tables
    header = {
        "weight": part.weight,
        "own_ids": arrays.place(part.own_ids, "<i4"),
        "unknown_words": part.unknown_words,
        "absent_row": part.absent_row,
        "unseen": None if tables.unseen is None else repr(tables.unseen),
        "reads_lower_levels": tables.reads_lower_levels,
    }
    if isinstance(tables, PackedTables):
        return header | _described_packed(tables, arrays)
    return header | _described_plain(tables.plain(), arrays)


def _part_of(header: Header, arrays: ArrayReader, words: int) -> FrozenPart:
    unseen = None if header["unseen"] is None else float(header["unseen"])
    read = _packed_of if "packed" in header else _plain_of
    tables: Layout = read(header, arrays, unseen, bool(header["reads_lower_levels"]))
    own, unigrams = arrays.optional(header["own_ids"], "<i4", words), len(tables.unigrams.log10)
    require(tables.order <= MAX_ORDER and min(words, unigrams) >= FIRST_WORD)
    require(words <= unigrams if own is None else 0 <= own.min() <= own.max() < unigrams)
    weight, unknown_words = float(header["weight"]), int(header["unknown_words"])
    # Format 1 does not say. In it, only an imported ARPA model has several unknown words.
    has_absent_row = unknown_words == 1 and (own is not None or unigrams > words)
    absent = int(header.get("absent_row", unigrams - 1 if has_absent_row else ABSENT))
    require(ABSENT <= absent < unigrams and 1 <= unknown_words <= words)
    return FrozenPart(tables, absent, weight=weight, own_ids=own, unknown_words=unknown_words)


def _described_plain(tables: Tables, arrays: ArrayWriter) -> Header:
    indexes, log10 = [], [arrays.place(tables.log10[0], "<f4")]
    backoff = [arrays.place(each, "<f4") for each in tables.backoff[:1]]
    for n, index in enumerate(tables.indexes, 2):
        starts = arrays.place(index.starts, "<u4")
        numbers = [tables.log10[n - 1], *tables.backoff[n - 1 : n]]
        kinds = ["<u4"] + ["<f4"] * len(numbers)
        rests, own_log10, *own_backoff = arrays.place_columns([index.rests, *numbers], kinds)
        indexes.append(vars(index) | {"starts": starts, "rests": rests})
        log10.append(own_log10)
        backoff += own_backoff
    listed = [arrays.place(each, "?") for each in tables.listed]
    return {"indexes": indexes, "log10": log10, "backoff": backoff, "listed": listed}


def _plain_of(header: Header, arrays: ArrayReader, unseen: float | None, reads: bool) -> Tables:
    log10 = [arrays.array(each, "<f4") for each in header["log10"]]
    sizes = [len(each) for each in log10]
    indexes = []
    for each, size in zip(header["indexes"], sizes[1:], strict=True):
        width, bits, low = each["width"], each["bits"], each["low"]
        require(width == sizes[0] and 0 <= low <= min(bits, 32) and bits < 64)
        starts = arrays.whole(each["starts"], "<u4", 2 ** (bits - low) + 1)
        indexes.append(Index(width, bits, low, starts, arrays.array(each["rests"], "<u4", size)))
    weights = zip(header["backoff"], sizes[:-1], strict=True)
    backoff = [arrays.array(each, "<f4", size) for each, size in weights]
    flags = zip(header["listed"], sizes, strict=True)
    listed = [arrays.optional(each, "?", size) for each, size in flags]
    return Tables(indexes, log10, backoff, listed, unseen, reads)


def _described_packed(tables: PackedTables, arrays: ArrayWriter) -> Header:
    log10, backoff, listed = tables.unigrams
    return {
        "log10": [arrays.place(log10, "<f4")],
        "backoff": [arrays.place(backoff, "<f4")],
        "listed": [arrays.place(listed, "?")],
        "packed": [
            vars(each) | {name: arrays.place(vars(each)[name], kind) for name, kind in _PACKED}
            for each in tables.orders
        ],
    }


def _packed_of(
    header: Header, arrays: ArrayReader, unseen: float | None, reads: bool
) -> PackedTables:
    log10 = arrays.whole(header["log10"][0], "<f4")
    backoff = arrays.whole(header["backoff"][0], "<f4", len(log10))
    unigrams = Unigrams(log10, backoff, arrays.optional(header["listed"][0], "?", len(log10)))
    orders = [
        PackedOrder(**each | {name: arrays.whole(each[name], kind) for name, kind in _PACKED})
        for each in header["packed"]
    ]
    require(all(each.is_sound and each.width == len(log10) for each in orders))
    return PackedTables(unigrams, orders, unseen, reads)


# The arrays of a packed order, and their kinds.
_PACKED = [("starts", "u1"), ("rows", "u1"), ("log10", "<f4"), ("backoff", "<f4")]
