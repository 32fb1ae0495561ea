"""Tokenise a batch of sentences at once, as indices into the batch's distinct words."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.text.arrays import (
    Flags,
    Ints,
    as_lists,
    as_numpy,
    offsets_of,
    ranges,
    strings,
    sum_runs,
)
from ngramdb.text.limits import BATCH_CHARACTERS
from ngramdb.text.markers import escape
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers import CHUNK_END, SPACE, split_chunks

_OTHER_SPACES = r"[\pZ\x1c-\x1f\x85]"


@dataclass(frozen=True)
class Tokens:
    """Sentence i is `words[indices[offsets[i] : offsets[i + 1]]]`."""

    words: pa.Array
    indices: Ints
    offsets: Ints
    verbatim: bool = False  # Whether the texts hold only these very tokens, and plain spaces.

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def joined(self) -> pa.Array:
        """Each sentence as its tokens with a space between."""
        return pc.binary_join(as_lists(self.words.take(self.indices), self.offsets), " ")

    def spell_out(self, texts: pa.Array) -> Flags:
        """Which of the texts are just their tokens with a space between."""
        sizes = as_numpy(pc.binary_length(self.words)) + 1
        plain = np.add.reduceat(sizes[self.indices], self.offsets[:-1]) - 1
        same_size: Flags = plain == as_numpy(pc.binary_length(texts))
        if self.verbatim:
            return same_size
        rows = np.flatnonzero(same_size)
        lengths = self.lengths[rows]
        indices = self.indices[ranges(self.offsets[rows], lengths)]
        joined = Tokens(self.words, indices, offsets_of(lengths)).joined()
        same_size[rows] = as_numpy(pc.equal(joined, texts.take(rows)))
        return same_size

    def holding(self, marked_words: Flags) -> Flags:
        """Which sentences hold one of the marked words."""
        if not marked_words.any():
            return np.zeros(len(self.offsets) - 1, bool)
        return sum_runs(marked_words[self.indices], self.offsets) > 0


def tokenize(texts: pa.Array, settings: Settings) -> Tokens:
    """Tokenise sentences that have no white space at their ends and are not empty."""
    if len(texts) == 1 and pc.binary_length(texts)[0].as_py() > BATCH_CHARACTERS:
        tokens = _tokenize_in_parts(texts[0].as_py(), settings)
    else:
        tokens = _tokenize(texts, settings)
    return replace(tokens, words=escape(tokens.words, settings.markers))


def _tokenize(texts: pa.Array, settings: Settings) -> Tokens:
    # Splitting at ASCII white space is twice as fast, and nearly always enough.
    lists = pc.ascii_split_whitespace(texts)
    encoded = pc.dictionary_encode(lists.values)
    is_plain = not pc.any(pc.match_substring_regex(encoded.dictionary, _OTHER_SPACES)).as_py()
    if not is_plain:
        lists = pc.utf8_split_whitespace(texts)
        encoded = pc.dictionary_encode(lists.values)
    data = bytes(texts.buffers()[2] or b"")
    is_plain = is_plain and not any(space in data for space in b"\t\n\v\f\r")
    chunks = Tokens(
        encoded.dictionary, as_numpy(encoded.indices), as_numpy(lists.offsets), is_plain
    )
    if not len(texts) or (settings.tokenizer == "whitespace" and not settings.lowercase):
        return chunks

    by_character = settings.tokenizer == "chars"
    lead = SPACE if by_character else ""
    distinct = lead + (CHUNK_END + lead).join(chunks.words.to_pylist()) + CHUNK_END
    found = strings(split_chunks(distinct, settings))
    is_end = pc.equal(found, CHUNK_END)
    sizes = np.diff(np.flatnonzero(as_numpy(is_end)), prepend=-1) - 1
    words = pc.dictionary_encode(found.filter(pc.invert(is_end)))

    starts, lengths = offsets_of(sizes).take(chunks.indices), sizes.take(chunks.indices)
    if by_character:  # A sentence's first chunk has no space before it.
        starts[chunks.offsets[:-1]] += 1
        lengths[chunks.offsets[:-1]] -= 1
    indices = as_numpy(words.indices).take(ranges(starts, lengths))
    return Tokens(words.dictionary, indices, offsets_of(lengths)[chunks.offsets])


def _tokenize_in_parts(text: str, settings: Settings) -> Tokens:
    """Tokenise one very long sentence, without working arrays of its whole length."""
    parts: list[Tokens] = []
    start, gap = 0, re.compile(r"\s+")
    while start < len(text):
        cut = gap.search(text, start + BATCH_CHARACTERS // 2)
        if parts and settings.tokenizer == "chars":
            parts.append(_tokenize(strings([SPACE]), settings))
        part = text[start : cut.start() if cut else None].rstrip()
        parts.append(_tokenize(strings([part]), settings))
        start = cut.end() if cut else len(text)
    merged = pc.dictionary_encode(pa.concat_arrays([part.words for part in parts]))
    firsts = offsets_of(np.array([len(part.words) for part in parts]))
    moved = as_numpy(merged.indices)
    indices = np.concatenate(
        [moved[first:][part.indices] for first, part in zip(firsts, parts, strict=False)]
    )
    return Tokens(merged.dictionary, indices, np.array([0, len(indices)]))
