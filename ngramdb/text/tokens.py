"""Tokenise a batch of sentences at once, as indices into the batch's distinct words."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import (
    Flags,
    Ints,
    as_lists,
    as_numpy,
    offsets_of,
    ranges,
    strings,
    sum_runs,
)
from ngramdb.runtime.limits import BATCH_CHARACTERS
from ngramdb.text.cutting import ASCII_SPACES, byte_kinds, bytes_of, cut
from ngramdb.text.markers import escape
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.tokenizer import CHUNK_END, Tokenizer
from ngramdb.text.tokenizers.whitespace import Whitespace

_OTHER_SPACES = r"[\pZ\x85]"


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

    def filled(self) -> tuple["Tokens", Flags]:
        """Without the sentences that have no token, and which of them have one."""
        has_any = self.lengths > 0
        return replace(self, offsets=self.offsets[np.append(True, has_any)]), has_any

    def only(self, chosen: Flags) -> "Tokens":
        """The tokens of the `chosen` sentences."""
        indices = self.indices[np.repeat(chosen, self.lengths)]
        return replace(self, indices=indices, offsets=offsets_of(self.lengths[chosen]))

    def sentence_of(self, places: Ints) -> Ints:
        """The sentence of the token at each of the `places`."""
        return self.offsets.searchsorted(places, "right") - 1

    def lists(self) -> pa.Array:
        return as_lists(self.words.take(self.indices), self.offsets)

    def joined(self) -> pa.Array:
        """Each sentence as its tokens with a space between."""
        return pc.binary_join(self.lists(), " ")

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
    """Tokenise sentences that are `trimmed` and not empty."""
    if isinstance(settings.rules, Subwords):
        tokens = Tokens(*settings.rules.split_texts(texts))
    elif len(texts) == 1 and pc.binary_length(texts)[0].as_py() > BATCH_CHARACTERS:
        tokens = _tokenize_in_parts(texts[0].as_py(), settings.rules)
    else:
        tokens = _tokenize(texts, settings.rules)
    return replace(tokens, words=escape(tokens.words, settings.markers))


def respelled(texts: pa.Array, settings: Settings) -> Tokens:
    """Texts that are tokens with a space between. Only their spelling is changed."""
    chunks = _chunks(texts, Whitespace())
    written = chunks.words.to_pylist()
    folded = zip(settings.rules.fold(" ".join(written)).split(" "), written, strict=False)
    words = pc.dictionary_encode(strings([new or old for new, old in folded]))
    indices = as_numpy(words.indices).take(chunks.indices)
    return Tokens(escape(words.dictionary, settings.markers), indices, chunks.offsets)


def trimmed(lines: pa.Array, rules: Tokenizer) -> pa.Array:
    """The lines without the white space at their ends, unless the `rules` make tokens of that."""
    if rules.reads_as_written:
        return lines
    if rules.separators is None:
        return pc.utf8_trim_whitespace(lines)
    return pc.utf8_trim(lines, rules.separators)


def _chunks(texts: pa.Array, rules: Tokenizer) -> Tokens:
    text, bounds = bytes_of(texts)
    words, offsets, _ = cut(text, byte_kinds(rules.separators or ASCII_SPACES), bounds)
    distinct, indices = words.distinct()
    if rules.separators is not None:
        return Tokens(distinct, indices, offsets)
    if pc.any(pc.match_substring_regex(distinct, _OTHER_SPACES)).as_py():
        spaced = pc.replace_substring_regex(texts, _OTHER_SPACES, " ")
        return replace(_chunks(spaced, rules), verbatim=False)
    data = bytes(text)
    is_verbatim = not any(gap in data for gap in ASCII_SPACES.replace(" ", "").encode())
    return Tokens(distinct, indices, offsets, is_verbatim)


def _tokenize(texts: pa.Array, rules: Tokenizer) -> Tokens:
    chunks = _chunks(texts, rules)
    if not len(texts) or (rules.keeps_chunks and not rules.lowercase):
        return chunks

    distinct = rules.space + (CHUNK_END + rules.space).join(chunks.words.to_pylist()) + CHUNK_END
    found = strings(rules.split_chunks(distinct))
    is_end = pc.equal(found, CHUNK_END)
    sizes = np.diff(np.flatnonzero(as_numpy(is_end)), prepend=-1) - 1
    words = pc.dictionary_encode(found.filter(pc.invert(is_end)))

    starts, lengths = offsets_of(sizes).take(chunks.indices), sizes.take(chunks.indices)
    if rules.space:  # A sentence's first chunk has no space before it.
        starts[chunks.offsets[:-1]] += 1
        lengths[chunks.offsets[:-1]] -= 1
    indices = as_numpy(words.indices).take(ranges(starts, lengths))
    return Tokens(words.dictionary, indices, offsets_of(lengths)[chunks.offsets])


def _tokenize_in_parts(text: str, rules: Tokenizer) -> Tokens:
    """Tokenise one very long sentence, without working arrays of its whole length."""
    parts: list[Tokens] = []
    start, gap = 0, re.compile(f"[{rules.separators}]+" if rules.separators else r"\s+")
    while start < len(text):
        found = gap.search(text, start + BATCH_CHARACTERS // 2)
        if parts and rules.space:
            parts.append(_tokenize(strings([rules.space]), rules))
        part = text[start : found.start() if found else None].rstrip(rules.separators)
        parts.append(_tokenize(strings([part]), rules))
        start = found.end() if found else len(text)
    merged = pc.dictionary_encode(pa.concat_arrays([part.words for part in parts]))
    firsts = offsets_of(np.array([len(part.words) for part in parts]))
    moved = as_numpy(merged.indices)
    indices = np.concatenate(
        [moved[first:][part.indices] for first, part in zip(firsts, parts, strict=False)]
    )
    return Tokens(merged.dictionary, indices, np.array([0, len(indices)]))
