"""A record's tokens as one run, and the n-grams in such runs."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.runtime.arrays import Ints, ranges
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import Settings
from ngramdb.text.tokens import Tokens

Hashes = NDArray[np.uint64]

_FIRST_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SECOND_MIXER = np.uint64(0xD6E8FEB86659FD93)


def record_tokens(texts: pa.Array, settings: Settings) -> Tokens:
    """The tokens of each of the `texts`, across the ends of its sentences. A null has none."""
    if not len(texts):
        return Tokens(pa.array([], pa.string()), np.zeros(0, np.int32), np.zeros(1, np.int64))
    text_of_sentence, sentences = SentenceReader(settings).of_texts(texts)
    first_sentences = text_of_sentence.searchsorted(np.arange(len(texts) + 1))
    return replace(sentences, offsets=sentences.offsets[first_sentences])


def ngram_starts(offsets: Ints, n: int) -> Ints:
    """The place of the first token of each n-gram, in the records that the `offsets` part."""
    return ranges(offsets[:-1], np.maximum(np.diff(offsets) - n + 1, 0))


def ngram_hashes(tokens: Hashes, n: int) -> Hashes:
    """A hash of the `n` tokens from each place on, given a number for each of the `tokens`.

    Each step joins two shorter runs, which may overlap, so the cost grows with the log of `n`.
    """
    hashes, length = paired(tokens, tokens) if n == 1 else tokens, 1
    while length < n:
        step = min(length, n - length)
        hashes, length = paired(hashes[:-step], hashes[step:]), length + step
    return hashes


def paired(first: Hashes, second: Hashes) -> Hashes:
    """A hash of each pair of numbers, in which their order matters."""
    mixed = first * _FIRST_MIXER
    mixed += second
    mixed ^= mixed >> np.uint64(32)
    mixed *= _SECOND_MIXER
    return mixed
