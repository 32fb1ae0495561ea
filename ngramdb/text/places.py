"""Where each token stands in its sentence's text."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Flags, Ints, as_numpy, offsets_of, ranges, strings, sum_runs
from ngramdb.text.piece_places import PiecePlacer
from ngramdb.text.tokenizers.alignment import aligned
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.tokenizer import UNKNOWN_TOKEN, Tokenizer
from ngramdb.text.tokens import Tokens


class Places(NamedTuple):
    """Stretches of some sentences' texts, which stand in `text` with a space after each."""

    text: str
    origins: Ints  # Where each sentence starts, and where one more would.
    start: Ints
    end: Ints

    def written(self) -> list[str]:
        """Each stretch as it is written."""
        text = self.text
        return [text[a:b] for a, b in zip(self.start.tolist(), self.end.tolist(), strict=True)]

    def with_blank_texts(self) -> "Places":
        """These, and the whole of each text that has none of them, being only white space."""
        firsts = self.start.searchsorted(self.origins)
        blank = np.flatnonzero(np.diff(firsts) == 0)
        return self._replace(
            start=np.insert(self.start, firsts[blank], self.origins[blank]),
            end=np.insert(self.end, firsts[blank], self.origins[blank + 1] - 1),
        )


def chunk_places(texts: pa.Array, rules: Tokenizer) -> Places:
    """The places of the `texts`' chunks: all that stands between spaces."""
    text = " ".join([*texts.to_pylist(), ""])
    origins = offsets_of(as_numpy(pc.utf8_length(texts)) + 1)
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    is_space = _spaces(rules.separators).take(points, mode="clip")
    is_space[origins[1:] - 1] = True
    edges = np.flatnonzero(np.diff(is_space, prepend=True))
    return Places(text, origins, edges[::2], edges[1::2])


def token_places(
    chunks: Places, tokens: Tokens, rules: Tokenizer, wanted: Flags | None = None
) -> Places:
    """The places of the `tokens`, given their `chunks`', in all sentences or those `wanted`."""
    start, end = np.zeros((2, len(tokens.indices)), np.int64)
    is_left = np.ones(len(tokens.lengths), bool) if wanted is None else wanted
    if not rules.marks_spaces:
        is_left = _by_chunks(chunks, tokens, rules, is_left, start, end)
    placer = None
    if isinstance(rules, Subwords):
        placer = PiecePlacer([rules.model.surface(word) for word in tokens.words.to_pylist()])
    for sentence in np.flatnonzero(is_left).tolist():
        origin, own = chunks.origins[sentence], slice(*tokens.offsets[sentence : sentence + 2])
        text = chunks.text[origin : chunks.origins[sentence + 1] - 1]
        if placer and (exact := placer.places(tokens.indices[own], text)):
            start[own], end[own] = exact[0] + origin, exact[1] + origin
            continue
        spans = [span[1:] for span in rules.spans(text)] if rules.marks_spaces else []
        # If their number differs, the tokens came with the text, and not from the tokenizer.
        if len(spans) != own.stop - own.start:
            spans = aligned(tokens.words.take(tokens.indices[own]).to_pylist(), text)
        start[own], end[own] = np.array(spans).T + origin
    return chunks._replace(start=start, end=end)


def _by_chunks(
    chunks: Places, tokens: Tokens, rules: Tokenizer, wanted: Flags, start: Ints, end: Ints
) -> Flags:
    """Split each distinct chunk once. Gives the wanted sentences that have other tokens."""
    counts = np.diff(chunks.start.searchsorted(chunks.origins))
    kept = np.repeat(wanted, counts)
    chunks, counts = (
        chunks._replace(start=chunks.start[kept], end=chunks.end[kept]),
        counts * wanted,
    )
    if rules.keeps_chunks and (counts == tokens.lengths * wanted).all():
        own = np.repeat(wanted, tokens.lengths)
        start[own], end[own] = chunks.start, chunks.end
        return np.zeros(len(wanted), bool)

    distinct = pc.dictionary_encode(strings(chunks.written()))
    words, firsts, within = rules.spans_of_chunks(distinct.dictionary.to_pylist())
    indices = as_numpy(distinct.indices)
    sizes = np.diff(firsts).take(indices)
    lengths = sum_runs(sizes, offsets_of(counts))
    fits = wanted & (lengths == tokens.lengths)
    made, own = np.repeat(fits, lengths), np.repeat(fits, tokens.lengths)
    found = ranges(firsts.take(indices), sizes)[made]
    start[own], end[own] = within.take(found, axis=0).T + np.repeat(chunks.start, sizes)[made]

    numbers = as_numpy(pc.index_in(strings(words), tokens.words).fill_null(-1))
    is_free = as_numpy(
        pc.or_(pc.equal(tokens.words, UNKNOWN_TOKEN), pc.starts_with(tokens.words, "\\"))
    )
    differs = np.zeros(len(own), bool)
    differs[own] = (numbers.take(found) != tokens.indices[own]) & ~is_free.take(tokens.indices[own])
    is_left: Flags = wanted & (~fits | (sum_runs(differs, tokens.offsets) > 0))
    return is_left


@cache
def _spaces(separators: str | None) -> Flags:
    characters = np.arange(0x3002, dtype=np.uint32).view("U1")
    return np.isin(characters, list(separators)) if separators else np.strings.isspace(characters)
