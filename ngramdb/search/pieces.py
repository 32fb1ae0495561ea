"""All the ways in which a corpus's subword pieces spell some plain text.

GPT-2 has `Ġferry` after a space but `fer ry` at a line's start, and `'t he` for `'the`. So a word
is matched against the bytes that the pieces stand for. That allows a great many ways to spell it,
of which only those are kept whose neighbouring pieces occur side by side in the corpus.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import contains
from typing import TypeAlias

import numpy as np

from ngramdb.search.lexicon import Lexicon
from ngramdb.search.steps import Group
from ngramdb.search.tree import Edge, Mark, Term
from ngramdb.store.catalogue import TEXT
from ngramdb.store.pages import WORD
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.word_parts import ends_in_word, starts_in_word

Slot: TypeAlias = tuple[Term, ...]  # A token that fits any of them.
Items: TypeAlias = tuple[Slot | Mark | Group[Slot], ...]
_Way: TypeAlias = tuple[tuple[int, ...], ...]  # For each token in a row, the ids that it may have.
_Fitting: TypeAlias = dict[tuple[int, int], list[int]]  # The ids for each stretch of a word.

MOST_FREE_WORDS = 24  # In a longer text, the inner words are spelled only as they were typed.
_MOST_WAYS = 64
_LONGEST_WORD = 200  # In bytes. A longer one is spelled only as it was typed.
_WORD_AND_ITS_SPACE = re.compile(rb"(?<=\S)(?= \S)")


class Speller:
    """Spells text in the pieces of the `lexicon`'s corpus, whose tokenizer is `rules`."""

    def __init__(self, lexicon: Lexicon, rules: Subwords) -> None:
        self._lexicon, self._rules = lexicon, rules

    @property
    def gap(self) -> Items:
        """Any number of pieces of white space, if the corpus has such between its words."""
        if not (self._rules.as_written and self._lexicon.entry.kind == TEXT):
            return ()
        blank = Term((" ",), pieces=self._lexicon.surfaces.blank)
        return (Group((((blank,),),), 0, None),) if blank.pieces else ()

    def words(self, tokens: Sequence[str]) -> Iterator[list[Items]]:
        """For each word of the text that the `tokens` spell, its ways. Theirs is the first."""
        words = self._by_word(tokens)
        gap = self.gap if len(words) <= MOST_FREE_WORDS else ()
        for number, own in enumerate(words):
            is_first, is_last = number == 0, number == len(words) - 1
            if len(words) > MOST_FREE_WORDS and not (is_first or is_last):
                yield [tuple((Term((token,)),) for token in own)]
                continue
            if gap and not is_first:
                yield [gap]
            yield self._word(own, is_first=is_first, is_last=is_last, after_gap=bool(gap))

    def _by_word(self, tokens: Sequence[str]) -> list[list[str]]:
        """The tokens, parted before each that starts with a single space."""
        surfaces = [self._rules.model.surface(token) for token in tokens]
        spaces = {found.start() for found in _WORD_AND_ITS_SPACE.finditer(b"".join(surfaces))}
        words: list[list[str]] = []
        place = 0
        for token, surface in zip(tokens, surfaces, strict=True):
            if not words or (place in spaces and surface):
                words.append([])
            words[-1].append(token)
            place += len(surface)
        return words

    def _word(
        self, tokens: Sequence[str], *, is_first: bool, is_last: bool, after_gap: bool
    ) -> list[Items]:
        """The ways to spell one word of a phrase. `after_gap` says that `gap` parts its words."""
        surface = self._rules.model.surface
        text = b"".join(map(surface, tokens))
        if (is_first or after_gap) and re.match(rb" \S", text):  # It needs no space of its own.
            text = text[1:]
            tokens = tokens[1:] if surface(tokens[0]) == b" " else tokens
        opening = [Edge.FOLLOWS_SPACE] if after_gap and not is_first else []
        if is_first and starts_in_word(text):
            opening = [Edge.STARTS_WORD]
        closing = [Edge.ENDS_WORD] if is_last and ends_in_word(text) else []

        def with_edges(terms: Sequence[Term]) -> Items:
            edges: list[list[Edge]] = [[] for _ in terms]
            edges[0] += opening
            edges[-1] += closing
            return tuple(
                (replace(term, edges=tuple(own)),) for term, own in zip(terms, edges, strict=True)
            )

        ways: list[_Way] = []
        for spelling in self._in_each_case(text) if len(text) <= _LONGEST_WORD else ():
            fitting = self._fitting(spelling, is_first=is_first, is_last=is_last)
            ways += _ways(fitting, len(spelling), self._pairs(fitting))
        return [with_edges(terms) for terms in self._as_terms(ways, tokens)]

    def _as_terms(self, ways: list[_Way], tokens: Sequence[str]) -> list[list[Term]]:
        """The `ways`, with the typed `tokens` first even if the corpus does not have them."""
        spellings, typed_ids = self._lexicon.words(WORD), self._lexicon.ids_of(tokens)

        def has_typed(way: _Way) -> bool:
            return len(way) == len(tokens) and all(map(contains, way, typed_ids))

        typed = next(filter(has_typed, ways), None)
        pieces = typed or [None] * len(tokens)
        found = [[Term((token,), pieces=ids) for token, ids in zip(tokens, pieces, strict=True)]]
        for way in dict.fromkeys(ways):
            if way != typed:
                found.append([Term((spellings[ids[0]].as_py(),), pieces=ids) for ids in way])
        return found

    def _in_each_case(self, text: bytes) -> list[bytes]:
        """Bytes can be compared in any case only in ASCII. Other letters get the usual cases."""
        if not self._lexicon.ignore_case:
            return [text]
        word = text.decode(errors="surrogateescape")
        cases = (word, word.lower(), word.upper(), word.title())
        return list(dict.fromkeys(each.encode(errors="surrogateescape").lower() for each in cases))

    def _fitting(self, text: bytes, *, is_first: bool, is_last: bool) -> _Fitting:
        """The pieces for each stretch of the `text`. Those at its ends may reach beyond it.

        Between words, what they have there is white space. At the ends of the whole phrase, it is
        anything that leaves the word whole.
        """
        opens_word, closes_word = starts_in_word(text), ends_in_word(text)

        def may_precede(extra: bytes) -> bool:
            return not (opens_word and ends_in_word(extra)) if is_first else not extra.strip()

        def may_follow(extra: bytes) -> bool:
            return not (closes_word and starts_in_word(extra)) if is_last else not extra.strip()

        surfaces, ignore_case = self._lexicon.surfaces, self._lexicon.ignore_case
        fitting: _Fitting = defaultdict(list)
        for id, (piece, is_plain) in enumerate(
            zip(surfaces.texts, surfaces.are_plain, strict=True)
        ):
            piece = piece.lower() if ignore_case else piece
            if is_plain and opens_word and closes_word and piece.lstrip() not in text:
                continue  # Most pieces are ruled out in this quick way.
            stretches = {
                (max(start, 0), min(start + len(piece), len(text)))
                for start in _overlaps(piece, text)
                if may_precede(piece[: max(-start, 0)]) and may_follow(piece[len(text) - start :])
            }
            for stretch in stretches:
                fitting[stretch].append(id)
        return fitting

    def _pairs(self, fitting: _Fitting) -> set[tuple[int, int]]:
        """Those pairs of the pieces that occur side by side in the corpus."""
        size = max((end for _, end in fitting), default=0)
        firsts = [id for (_, end), ids in fitting.items() if end < size for id in ids]
        seconds = [id for (start, _), ids in fitting.items() if start > 0 for id in ids]
        return self._lexicon.pairs(np.unique(firsts), np.unique(seconds)) if firsts else set()


def _overlaps(piece: bytes, text: bytes) -> Iterator[int]:
    """Each place of the `text` at which the `piece` may start, if they agree wherever both are.

    A place is negative if the piece starts before the text.
    """
    if not piece or not text:
        return
    start = text.find(piece[:1])
    while start >= 0:
        if piece.startswith(text[start : start + len(piece)]):
            yield start
        start = text.find(piece[:1], start + 1)
    within = piece.find(text[:1], 1)
    while within >= 0:
        if text.startswith(piece[within : within + len(text)]):
            yield -within
        within = piece.find(text[:1], within + 1)


def _ways(fitting: _Fitting, size: int, pairs: set[tuple[int, int]]) -> list[_Way]:
    """The rows of pieces that cover a text of that `size`, and whose neighbours are `pairs`."""
    reaching: dict[int, list[_Way]] = defaultdict(list, {0: [()]})
    for (start, end), ids in sorted(fitting.items()):
        for way in reaching[start][:_MOST_WAYS]:
            following = [
                id for id in ids if not way or any((last, id) in pairs for last in way[-1])
            ]
            if following:
                reaching[end].append((*way, tuple(following)))
    return sorted(reaching[size], key=len)[:_MOST_WAYS] if size else []
