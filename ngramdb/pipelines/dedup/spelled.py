"""Tokens as one text, each with a space after it.

Two runs of tokens are equal just if their bytes are, with no vocabulary for them to share.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from ngramdb.pipelines.cleaning.record_tokens import Hashes
from ngramdb.runtime.arrays import Ints, as_numpy, offsets_of
from ngramdb.text.cutting import byte_kinds, bytes_of, cut
from ngramdb.text.tokens import Tokens


def spelled(tokens: Tokens) -> pa.Array:
    """The text of each record's `tokens`."""
    words = pc.binary_join_element_wise(tokens.words, " ", "").take(tokens.indices)
    characters, bounds = bytes_of(words)
    buffers = pa.py_buffer(bounds[tokens.offsets]), pa.py_buffer(characters)
    return pa.StringArray.from_buffers(len(tokens.lengths), *buffers)


def tokens_in(texts: pa.Array) -> Tokens:
    """The tokens that were `spelled` as these `texts`."""
    characters, bounds = bytes_of(texts)
    words, offsets, _ = cut(characters, byte_kinds(" "), bounds)
    return Tokens(*words.distinct(), offsets)


def byte_offsets(tokens: Tokens) -> Ints:
    """Where each of the `tokens` starts when all are spelled end to end, and where they end."""
    return offsets_of((as_numpy(pc.binary_length(tokens.words)) + 1)[tokens.indices])


def hashes_of(texts: pa.Array) -> Hashes:
    """A hash of each of the `texts`, which is the same in every process."""
    values = texts.view(pa.binary()).to_pylist()
    return np.fromiter(map(xxhash.xxh3_64_intdigest, values), np.uint64, len(values))


def token_hashes(tokens: Tokens) -> Hashes:
    """A hash of each use of a token."""
    return hashes_of(tokens.words)[tokens.indices]
