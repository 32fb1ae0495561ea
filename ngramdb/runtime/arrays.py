"""Ragged data as one flat array and offsets: the moves that the readers share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]


def strings(values: Sequence[str | None]) -> pa.Array:
    """The values as an Arrow array of text."""
    return pa.array(values, pa.string())


def as_numpy(values: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """An Arrow array's values in NumPy, copied only if need be."""
    return np.asarray(values.to_numpy(zero_copy_only=False))


def offsets_of(lengths: Ints) -> Ints:
    """Where each run of these lengths starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`start, start + 1, …` for each start and length, end to end."""
    offsets = offsets_of(lengths)
    places: Ints = np.repeat(starts - offsets[:-1], lengths)
    places += np.arange(offsets[-1])
    return places


def are_filled(texts: pa.Array) -> Flags:
    """Whether each text is not empty."""
    filled: Flags = as_numpy(pc.binary_length(texts)) > 0
    return filled


def sum_runs(values: Ints | Flags, offsets: Ints) -> Ints:
    """The sum of each run of values; runs may be empty."""
    return np.diff(np.concatenate([[0], np.cumsum(values, dtype=np.int64)])[offsets])


def sort_order(keys: Ints) -> tuple[Ints, Ints]:
    """The order that sorts 64-bit keys, and the sorted keys. The array given is used up."""
    least, bits = keys.min(), len(keys).bit_length()
    if int(keys.max() - least).bit_length() + bits >= 64:
        order = np.argsort(keys)
        return order, keys.take(order)
    keys -= least
    keys <<= bits  # Sorting values is several times faster than sorting places.
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & (2**bits - 1)
    keys >>= bits
    keys += least
    return order, keys


def sort_pairs(major: Ints, minor: Ints) -> tuple[Ints, Flags]:
    """The order that sorts pairs of ids and, in that order, which differ from the one before."""
    pairs = np.multiply(major, int(minor.max()) + 2, dtype=np.int64)  # An id may be -1.
    pairs += minor
    order, pairs = sort_order(pairs)
    return order, np.append(True, pairs[1:] != pairs[:-1])


def sorted_by(rows: pa.Table, names: Sequence[str]) -> pa.Table:
    """The rows by two or more columns of ids, in a third of the time that ORDER BY takes."""
    if not rows.num_rows:
        return rows
    order, is_new = sort_pairs(as_numpy(rows[names[0]]), as_numpy(rows[names[1]]))
    for name in names[2:]:
        ranks = np.cumsum(is_new, dtype=np.int32)
        within, is_new = sort_pairs(ranks, as_numpy(rows[name]).take(order))
        order = order.take(within)
    return rows.take(order)


def as_lists(values: Ints | pa.Array, offsets: Ints) -> pa.Array:
    """The values as an Arrow array of lists, which are cut at the `offsets`."""
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values)


def top_places(values: Floats, count: int | None) -> Ints:
    """Where the highest values are, in order, with all that tie for the last place."""
    if not count or count >= len(values):
        return np.arange(len(values))
    return np.flatnonzero(values >= np.partition(values, -count)[-count])


def regex_quoted(text: str) -> str:
    """A pattern for just this text, in Arrow's regular expressions."""
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)


def quoted_where(text: pa.Array, needed: str) -> pa.Array:
    """Each `text`, in CSV's quotation marks if the regular expression `needed` matches it."""
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, needed), quoted, text)
