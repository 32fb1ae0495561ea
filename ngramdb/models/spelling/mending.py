"""Find the words to change in some pieces of text, as the decoder's best path through them."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ngramdb.models.decoding.lattice import Lattice, best_paths
from ngramdb.models.scorer import Scorer
from ngramdb.models.spelling.candidates import Candidates, Role, Token, candidates_for, is_prose
from ngramdb.models.spelling.lexicon import LEAST_LOG10, Lexicon
from ngramdb.models.spelling.pieces import Piece
from ngramdb.runtime.arrays import Ints, as_numpy, offsets_of, ranges, strings
from ngramdb.text.given_places import Blocks, given_places
from ngramdb.text.ids import UNKNOWN
from ngramdb.text.passages import Passages
from ngramdb.text.places import Places, chunk_places, token_places
from ngramdb.text.sentences import Batch, SentenceReader
from ngramdb.text.settings import Settings

_WIDTH = 4  # How many hypotheses a sentence keeps.
# The decoder takes a step for each token of its longest sentence. So a long one is decoded in
# stretches, side by side, each with a margin of the tokens around it.
_STRETCH, _MARGIN = 64, 10


class Change(NamedTuple):
    """A word to change, from `start` up to `end` in its piece's text."""

    start: int
    end: int
    correction: str


def changes_in(pieces: list[Piece], model: Scorer, lexicon: Lexicon) -> list[list[Change]]:
    """The changes to each of the `pieces`, in order."""
    changes: list[list[Change]] = [[] for _ in pieces]
    settings = model.settings
    batch = _read(pieces, settings)
    if not len(batch.text):
        return changes
    chunks = chunk_places(batch.text, settings.rules)
    places = token_places(chunks, batch.tokens, settings.rules)
    written = places.written()
    # Where each piece's sentences start in the text that was read.
    bounds = places.origins[batch.document.searchsorted(np.arange(len(pieces) + 1))]
    is_cut = [not piece.starts_whole for piece in pieces]
    roles = _roles(chunks, places, bounds[:-1][is_cut])

    ids, is_unknown = model.ids(batch.tokens.words)
    ids = np.where(is_unknown, UNKNOWN, ids).take(batch.tokens.indices)
    spelling = as_numpy(pc.dictionary_encode(strings(written)).indices).astype(np.int64)
    _, firsts, kinds = np.unique(spelling * len(Role) + roles, True, True)
    distinct = [Token(written[i], int(roles[i]), int(ids[i])) for i in firsts.tolist()]
    candidates = candidates_for(distinct, model, lexicon)
    chosen = _best(model, candidates, kinds, batch.tokens.offsets)

    changed = np.flatnonzero(chosen != candidates.offsets[kinds])
    if not len(changed):
        return changes
    lengths = np.array([len(piece.text) + 1 for piece in pieces])
    given = Blocks("".join(f"{piece.text}\n" for piece in pieces), offsets_of(lengths))
    read = Blocks(places.text, bounds)
    starts, ends = given_places(
        read, given, places.start[changed], places.end[changed], settings.markers
    )
    numbers = bounds.searchsorted(places.start[changed], "right") - 1
    for token, number, start, end in zip(changed, numbers, starts, ends, strict=True):
        # A word that reading put together, as from two lines, is left as it stands.
        if written[token] in (own := given.text[start:end], unicodedata.normalize("NFC", own)):
            origin, text = given.bounds[number], candidates.texts[chosen[token]]
            changes[number].append(Change(int(start - origin), int(end - origin), text))
    return changes


def _read(pieces: list[Piece], settings: Settings) -> Batch:
    """The sentences that the model reads in the `pieces`, each of which counts as a document."""
    texts = [settings.rules.clean(piece.text) for piece in pieces]
    passages = Passages(texts, [None] * len(texts), [""] * len(texts))
    reader = SentenceReader(settings, limits_tokens=False)
    [batch] = reader.read([passages], size=passages.size + 1, whole=True)
    return batch


def _roles(chunks: Places, tokens: Places, cuts: Ints) -> Ints:
    """Each token's `Role`. A chunk that starts at one of the `cuts` is only the end of one."""
    distinct = pc.dictionary_encode(strings(chunks.written()))
    are_prose = np.array([is_prose(chunk) for chunk in distinct.dictionary.to_pylist()])
    roles = np.full(len(chunks.start), Role.INSIDE.value)
    roles[chunks.start.searchsorted(chunks.origins[:-1])] = Role.OPENING
    roles[~are_prose[as_numpy(distinct.indices)] | np.isin(chunks.start, cuts)] = Role.FIXED
    return roles[chunks.start.searchsorted(tokens.start, "right") - 1]


def _best(model: Scorer, candidates: Candidates, kinds: Ints, sentences: Ints) -> Ints:
    """Each token's best candidate. `kinds` are the tokens' numbers among the distinct ones."""
    counts = -(-np.diff(sentences) // _STRETCH)
    opening, closing = np.repeat(sentences[:-1], counts), np.repeat(sentences[1:], counts)
    starts = opening + _STRETCH * ranges(np.zeros_like(counts), counts)
    ends = np.minimum(starts + _STRETCH, closing)
    lefts, rights = np.maximum(starts - _MARGIN, opening), np.minimum(ends + _MARGIN, closing)

    rows, kind = offsets_of(rights - lefts), kinds[ranges(lefts, rights - lefts)]
    sizes = np.diff(candidates.offsets)[kind]
    offered = ranges(candidates.offsets[kind], sizes)
    lengths = np.diff(candidates.words)[offered]
    lattice = Lattice(
        places=rows,
        alternatives=offsets_of(sizes),
        words=offsets_of(lengths),
        ids=candidates.ids[ranges(candidates.words[offered], lengths)],
        costs=candidates.costs[offered],
        widths=np.full(len(kind), _WIDTH),
        least_log10=LEAST_LOG10,
    )
    paths = best_paths(model, lattice)
    return offered[paths.choices[ranges(paths.offsets[:-1] + starts - lefts, ends - starts)]]
