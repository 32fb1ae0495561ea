"""Where words begin and end among subword pieces, which may part a word or even a character."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Flags, Ints, as_numpy
from ngramdb.search.tree import Edge
from ngramdb.store.layout import FIRST_WORD, NONE
from ngramdb.store.pages import WORD, Page
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.word_parts import ends_in_word, starts_in_word

# What a piece has at one of its ends. UNSURE is a character that the next piece must help to tell.
_SPACE, _MARK, _LETTER, _UNSURE = range(4)
_NEIGHBOURS = 4  # So many pieces hold any one character.


@dataclass(frozen=True)
class Surfaces:
    """The UTF-8 that each of a corpus's pieces stands for, by id. A marker stands for none."""

    texts: list[bytes]

    @classmethod
    def of(cls, words: list[str], rules: Subwords) -> "Surfaces":
        """From the spelling of each of the corpus's ids."""
        return cls([b""] * FIRST_WORD + [rules.model.surface(word) for word in words[FIRST_WORD:]])

    @cached_property
    def blank(self) -> tuple[int, ...]:
        """The ids of the pieces that are only white space."""
        return tuple(id for id, text in enumerate(self.texts) if text.isspace())

    @cached_property
    def are_plain(self) -> list[bool]:
        """Whether each piece is only ASCII letters and digits, after any space."""
        return [text.removeprefix(b" ").isalnum() for text in self.texts]

    @property
    def starting_with_letters(self) -> Ints:
        return np.flatnonzero(self._starts == _LETTER)

    @property
    def ending_with_letters(self) -> Ints:
        return np.flatnonzero(self._ends == _LETTER)

    def with_edges(self, page: Page, wanted: dict[Edge, Flags]) -> Page:
        """The page with a column for each edge, which is 1 where a token has that edge.

        `wanted` has a flag for each id. Other tokens are not looked at, and get 0.
        """
        ids, columns = page.columns[WORD], dict(page.columns)
        for edge, is_wanted in wanted.items():
            places = np.flatnonzero(is_wanted.take(ids))
            gaps = places + 1 if edge is Edge.ENDS_WORD else places
            sentences = page.sentence_of(places)
            first, stop = page.offsets.take(sentences), page.offsets.take(sentences + 1)
            columns[edge.value] = np.zeros(len(ids), np.int8)
            columns[edge.value][places] = self._are_edges(edge, ids, gaps, first, stop)
        return replace(page, columns=columns)

    def _are_edges(self, edge: Edge, ids: Ints, gaps: Ints, first: Ints, stop: Ints) -> Flags:
        """Whether each gap is such an edge. A gap has the place of the token after it.

        Its sentence has the tokens from `first` up to `stop`.
        """

        def neighbours(step: int, some: Ints | slice = slice(None)) -> Ints:
            places = gaps[some] + step
            is_inside = (places >= first[some]) & (places < stop[some])
            return np.where(is_inside, ids.take(places, mode="clip"), NONE)

        before, after = self._ends.take(neighbours(-1)), self._starts.take(neighbours(0))
        if edge is Edge.FOLLOWS_SPACE:
            are_spaced: Flags = (before == _SPACE) | (after == _SPACE)
            return are_spaced
        found: Flags = (before < _LETTER) | (after < _LETTER)
        unsure = np.flatnonzero(~found & ((before == _UNSURE) | (after == _UNSURE)))
        if len(unsure):
            around = [neighbours(step, unsure) for step in range(-_NEIGHBOURS, _NEIGHBOURS)]
            rows, row_of = np.unique(np.column_stack(around), axis=0, return_inverse=True)
            are_apart = np.array([not self._are_one_word(row) for row in rows.tolist()])
            found[unsure] = are_apart.take(row_of.ravel())
        return found

    def _are_one_word(self, around: list[int]) -> bool:
        """Whether a word runs on from the first half of some ids into the second."""
        texts = [self.texts[id] for id in around]
        before, after = b"".join(texts[:_NEIGHBOURS]), b"".join(texts[_NEIGHBOURS:])
        return ends_in_word(before) and starts_in_word(after)

    @cached_property
    def _starts(self) -> Ints:
        return _kinds([text[:1] for text in self.texts])

    @cached_property
    def _ends(self) -> Ints:
        return _kinds([text[-1:] for text in self.texts])


def _kinds(single_bytes: list[bytes]) -> Ints:
    def kind(byte: bytes) -> int:
        if byte == b"_" or not byte.isascii():
            return _UNSURE
        if byte.isalnum():
            return _LETTER
        return _MARK if byte.strip() else _SPACE

    coded = pc.dictionary_encode(pa.array(single_bytes, pa.binary()))
    kinds: Ints = np.array([kind(byte) for byte in coded.dictionary.to_pylist()], np.int8)
    return kinds.take(as_numpy(coded.indices))
