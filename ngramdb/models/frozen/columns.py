"""The columns of `log10_next`: a model's words or, under subwords, its tokenizer's pieces."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ngramdb.errors import InputError
from ngramdb.models.frozen.distributions import Distributions, Row
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.mixing import log10_of
from ngramdb.models.prediction import history
from ngramdb.runtime.arrays import Ints, strings
from ngramdb.text.ids import END, FIRST_WORD, NONE, START, UNKNOWN
from ngramdb.text.markers import escape
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords

# A tokenizer's file does not say which pieces begin and end a text, so they are known by name.
# The first that it has is taken. `<s>` and `</s>` are last, since some have those as HTML's tags.
_START_PIECES = ("<|begin_of_text|>", "<|startoftext|>", "<bos>", "[CLS]", "<s>")
_END_PIECES = ("<|endoftext|>", "<|end_of_text|>", "<eos>", "[SEP]", "</s>")
_DEEPSEEK_START, _DEEPSEEK_END = (f"<\uff5c{side}▁of▁sentence\uff5c>" for side in ("begin", "end"))


class WordColumns:
    """A column for each word that the `model` can predict."""

    def __init__(self, model: Frozen) -> None:
        self._model = model
        self._ids = model.vocabulary.predictable

    @property
    def width(self) -> int:
        """How many columns there are."""
        return len(self._ids)

    def context_of_tokens(self, tokens: list[str]) -> list[int]:
        """The model's ids for as many of the last `tokens` as it can see, the nearest first."""
        return history(self._model, tokens)

    def context_of_ids(self, ids: list[int]) -> list[int]:
        """As `context_of_tokens`, for the `ids` of a tokenizer."""
        raise InputError(
            "only a subword tokenizer has ids, but this model has "
            f"{self._model.settings.spell('tokenizer')}. Give text, or tokens as strings."
        )

    def fill(self, row: Row, context: list[int]) -> None:
        """Put in the `row` each column's log10 after a `context` of the model's ids."""
        self._distributions.fill(row, context)

    @cached_property
    def _distributions(self) -> Distributions:
        return Distributions(self._model, self._ids)


class PieceColumns(WordColumns):
    """A column for each piece of the `model`'s tokenizer, whose `rules` these are."""

    def __init__(self, model: Frozen, rules: Subwords) -> None:
        settings = model.settings
        self._model, self._column_of = model, rules.model.ids
        found = model.look_up(escape(strings(rules.model.tokens), settings.markers))
        self._ids = np.where(found >= FIRST_WORD, found, UNKNOWN)
        start, end = _boundary_pieces(settings, self._column_of)

        # In a context, either piece begins a new text, unless the model has it as a word.
        self._context_ids = self._ids.copy()
        for piece in (start, end):
            if piece is not None and self._ids[piece] == UNKNOWN:
                self._context_ids[piece] = START if settings.marked else NONE

        # The end piece's column is the end marker's. If the model has that piece as a word too,
        # this is the word's id, and the column has both.
        self._end_word: int | None = None
        self._end_column = end
        if settings.marked and end is not None:
            if self._ids[end] != UNKNOWN:
                self._end_word = int(self._ids[end])
            self._ids[end] = END

        with_columns = self._ids if self._end_word is None else np.append(self._ids, self._end_word)
        left_out = np.setdiff1d(model.vocabulary.predictable, with_columns)
        _check_tokenizer(model, left_out)
        self._needs_scaling = model.sums_to_one and len(left_out) > 0

    def context_of_tokens(self, tokens: list[str]) -> list[int]:
        ids = super().context_of_tokens(tokens)
        for place, token in zip(range(len(ids)), reversed(tokens), strict=False):
            if token in self._column_of and ids[place] != START:
                ids[place] = int(self._context_ids[self._column_of[token]])
        return _within_one_text(ids)

    def context_of_ids(self, ids: list[int]) -> list[int]:
        for id in ids:
            if not 0 <= id < self.width:
                raise InputError(
                    f"{id} is not one of the tokenizer's ids, which run from 0 to "
                    f"{self.width - 1}. Check that the model has the tokenizer that made it."
                )
        nearest_first = ids[::-1][: self._model.order - 1]
        return _within_one_text([int(self._context_ids[id]) for id in nearest_first])

    def fill(self, row: Row, context: list[int]) -> None:
        super().fill(row, context)
        if self._end_word is not None:
            both = self._model.distribution(context, np.array([END, self._end_word]))
            row[self._end_column] = log10_of(both.sum())
        if self._needs_scaling:
            # What has no column is taken not to come next, and the rest make up for it.
            total = float(np.exp(row * np.float32(math.log(10))).sum())
            if total > 0:
                row -= math.log10(total)


def columns_of(model: Frozen) -> WordColumns:
    """The columns that suit the `model`'s tokenizer."""
    _ = model.words  # This refuses a binary that was built without its words.
    rules = model.settings.rules
    return PieceColumns(model, rules) if isinstance(rules, Subwords) else WordColumns(model)


def _check_tokenizer(model: Frozen, left_out: Ints) -> None:
    """Refuse a model if most of its words are `left_out`, for not being its tokenizer's pieces."""
    strays = left_out[left_out >= FIRST_WORD]
    if 2 * len(strays) > np.count_nonzero(model.vocabulary.predictable >= FIRST_WORD):
        raise InputError(
            f"most words of {model.origin}, such as {model.words[int(strays[0])].as_py()!r:.40}, "
            f"are not pieces of {model.settings.spell('tokenizer')}.\n"
            "Give the tokenizer that the model was made with."
        )


def _boundary_pieces(settings: Settings, ids: dict[str, int]) -> tuple[int | None, int | None]:
    """The ids of the pieces that begin and end a text, where the tokenizer has them.

    A marker that the user chose names its piece.
    """
    starts, ends = [_DEEPSEEK_START, *_START_PIECES], [_DEEPSEEK_END, *_END_PIECES]
    if settings.start_token != Settings.start_token:
        starts.insert(0, settings.start_token)
    if settings.end_token != Settings.end_token:
        ends.insert(0, settings.end_token)
    return _first_id(starts, ids), _first_id(ends, ids)


def _first_id(pieces: Sequence[str], ids: dict[str, int]) -> int | None:
    return next((ids[piece] for piece in pieces if piece in ids), None)


def _within_one_text(context: list[int]) -> list[int]:
    """The `context`, whose nearest word is first, back to where its last text begins."""
    for place, id in enumerate(context):
        if id == START:
            return context[: place + 1]
        if id == NONE:
            return context[:place]
    return context
