"""Complete whole words under a subword tokenizer, whose tokens are only pieces of them.

A word's probability is that of its pieces, times the chance that no further piece joins it.
"""

import re
from bisect import bisect_left
from codecs import getincrementaldecoder
from collections import defaultdict

import numpy as np

from ngramdb.models.decoding.growing import Offers, Run, likeliest_runs
from ngramdb.models.prediction import history
from ngramdb.models.scorer import Scorer
from ngramdb.runtime.arrays import Ints, top_places
from ngramdb.text.ids import END, FIRST_WORD
from ngramdb.text.tokenizers.subwords import Subwords
from ngramdb.text.tokenizers.word_parts import ends_in_word, starts_in_word

_MOST_PIECES_A_WORD = 12
_CLITIC = re.compile("(?:'|’)[a-z]".encode())


class Pieces:
    """The text that each of a `model`'s pieces stands for. `rules` are its tokenizer."""

    def __init__(self, model: Scorer, rules: Subwords) -> None:
        spellings = model.words.to_pylist()
        self.ids = np.array([id for id in range(FIRST_WORD, len(spellings)) if spellings[id]])
        self.texts = {id: rules.model.surface(spellings[id]) for id in self.ids.tolist()}
        self.joining = self.ids[[_joins_a_word(text) for text in self.texts.values()]]
        self._in_order = sorted((text, id) for id, text in self.texts.items() if text)

    @classmethod
    def of(cls, model: Scorer, rules: Subwords) -> "Pieces":
        """The model's, which are made only once."""
        return model.kept("pieces", lambda: cls(model, rules))

    def text_of(self, run: Run) -> bytes:
        """The UTF-8 of a `run` of pieces."""
        return b"".join(self.texts[id] for id in run)

    def leading_to(self, wanted: bytes) -> Ints:
        """The pieces that are a start of the `wanted` text, or that start with all of it."""
        bounds = [(wanted[:size], wanted[:size] + b"\0") for size in range(1, len(wanted))]
        found = []
        for low, high in [*bounds, (wanted, wanted + b"\xff")]:
            start, stop = (bisect_left(self._in_order, (each,)) for each in (low, high))
            found += [id for _, id in self._in_order[start:stop]]
        return np.array(found, np.int32)


def unfinished_pieces(model: Scorer, rules: Subwords, tokens: list[str], partial: bool) -> int:
    """How many of the last `tokens` are a half-typed word. With `partial`, any last word is."""
    texts = [rules.model.surface(token) for token in tokens[-_MOST_PIECES_A_WORD:]]
    if not ends_in_word(b"".join(texts)) or tokens[-1] in model.settings.markers:
        return 0
    size = 1
    while size < len(texts) and _goes_on(b"".join(texts[:-size]), texts[-size]):
        size += 1
    return size if partial or not _seems_finished(model, rules, tokens, size) else 0


def _seems_finished(model: Scorer, rules: Subwords, tokens: list[str], size: int) -> bool:
    """Whether the word of the last `size` tokens is likelier to end there than to be longer."""
    ids, is_unknown = model.ids(tokens[-size:])
    if is_unknown.any():
        return False
    pieces, context = Pieces.of(model, rules), history(model, tokens[:-size])
    as_typed, longer = 1.0, 0.0
    for done, id in enumerate(ids.tolist()):
        # A longer word may have one piece for all that is typed from here on, and more.
        rest = pieces.text_of(ids[done:].tolist())
        others = [each for each in pieces.leading_to(rest) if len(pieces.texts[each]) > len(rest)]
        longer += as_typed * _mass(model, context, np.array(others, np.int32))
        as_typed *= model.probability(id, context)
        context = [id, *context][: model.order - 1]
    may_go_on = _mass(model, context, pieces.joining)
    return as_typed * (1 - may_go_on) > longer + as_typed * may_go_on


def whole_words(
    model: Scorer, rules: Subwords, context: list[int], typed: bytes, words: int, width: int
) -> dict[str, float]:
    """Texts of up to so many `words` that follow a `context` and start with what was `typed`.

    Each has its probability. The search holds `width` hypotheses at once.
    """
    pieces = Pieces.of(model, rules)

    def best(before: list[int], ids: Ints, stopping: float = 0.0) -> Offers:
        probabilities = model.distribution(before, ids) if len(ids) else np.zeros(0)
        chosen = top_places(probabilities, width)
        chosen = chosen[probabilities[chosen] > 0]
        return Offers(ids[chosen], probabilities[chosen], stopping)

    def offers_for(before: list[int], run: Run) -> Offers:
        text = pieces.text_of(run)
        if len(text) < len(typed):
            return best(before, pieces.leading_to(typed[len(text) :]))
        if len(run) > _MOST_PIECES_A_WORD * words + len(typed):
            return Offers.only_stopping(0)
        written, is_whole = _words_in(pieces, run), not _ends_within_character(text)
        if written < words:
            can_end = written and is_whole and model.settings.marked
            return best(before, pieces.ids, model.probability(END, before) if can_end else 0)
        if is_whole and not ends_in_word(text):
            return Offers.only_stopping(1)
        may_go_on = _mass(model, before, pieces.joining)
        return best(before, pieces.joining, 1 - may_go_on if is_whole else 0)

    texts: dict[str, float] = defaultdict(float)
    for run, probability in likeliest_runs(context, model.order, offers_for, width, width).items():
        text = pieces.text_of(run).decode(errors="replace")
        if "\ufffd" not in text:
            texts[text] += probability  # One text can be cut into pieces in several ways.
    return texts


def _mass(model: Scorer, context: list[int], ids: Ints) -> float:
    """The chance that one of the `ids` follows the `context`."""
    return float(model.distribution(context, ids).sum()) if len(ids) else 0.0


def _words_in(pieces: Pieces, run: Run) -> int:
    """How many words and marks a `run` has begun."""
    count, text = 0, b""
    for piece in (pieces.texts[id] for id in run):
        if piece.strip() and not _goes_on(text, piece):
            count += 1
        text += piece
    return count


def _goes_on(text: bytes, piece: bytes) -> bool:
    """Whether a `piece` is part of the word, or of the character, that a `text` ends in."""
    return _ends_within_character(text) or (ends_in_word(text) and _joins_a_word(piece))


def _joins_a_word(piece: bytes) -> bool:
    """Whether a `piece` may go on with a word. A part of a character may be that of a letter."""
    starts_with_part = piece.decode(errors="replace").startswith("\ufffd")
    return starts_with_part or starts_in_word(piece) or bool(_CLITIC.match(piece))


def _ends_within_character(text: bytes) -> bool:
    decoder = getincrementaldecoder("utf-8")(errors="replace")
    decoder.decode(text[-4:])
    return bool(decoder.getstate()[0])
