"""The `kenlm` module's interface and conventions, over `.ngm` and ARPA files.

As there, a sentence is split at ASCII white space and is otherwise left as it is, the markers are
`<s>` and `</s>`, and `<unk>` is out of the vocabulary.
"""

import enum
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

from ngramdb.api.frozen_model import load
from ngramdb.errors import NgramdbError
from ngramdb.text.ids import END, UNKNOWN
from ngramdb.text.markers import respell
from ngramdb.text.ngram_files.spelling import as_imported

Text = str | bytes


class LoadMethod(enum.IntEnum):
    """KenLM's ways to load a model. They are accepted, and change nothing."""

    LAZY, POPULATE_OR_LAZY, POPULATE_OR_READ, READ, PARALLEL_READ = range(5)


class ARPALoadComplain(enum.IntEnum):
    """KenLM's levels of warning. They are accepted, and change nothing."""

    ALL, EXPENSIVE, NONE = range(3)


@dataclass
class Config:
    """It changes nothing, since a model is always loaded in the same way, and in silence."""

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL


class FullScoreReturn(NamedTuple):
    """A word's log10, the length of the n-gram that was found, and whether it is unknown."""

    log_prob: float
    ngram_length: int
    oov: bool


@dataclass(order=True, unsafe_hash=True)
class State:
    """What a model remembers of the words so far. Its methods write to one that they are given."""

    _rows: tuple[tuple[int, ...], ...] = ()

    def __copy__(self) -> "State":
        return State(self._rows)


class Model:
    """The model in an `.ngm` or an ARPA file, with the methods of KenLM's `Model`."""

    def __init__(self, path: "Text | os.PathLike[str]", config: Config | None = None) -> None:
        self.path = os.path.abspath(os.fsencode(path))
        try:
            self._frozen = load(os.fsdecode(path))._frozen
        except NgramdbError as error:
            raise OSError(f"Cannot read model '{os.fsdecode(path)}' ({error})") from error
        self.order, settings = self._frozen.order, self._frozen.settings
        words = respell(self._frozen.words, settings.markers, ("<s>", "</s>"))
        words = as_imported(words, settings).to_pylist()
        self._ids = {word.encode(): id for id, word in enumerate(words) if word}
        self._starts = self._frozen.begin(False), self._frozen.begin(True)
        self._end = [END] * settings.marked

    def score(self, sentence: Text, bos: bool = True, eos: bool = True) -> float:
        """The sentence's log10 probability."""
        return self._frozen.total(self._starts[bool(bos)], self._split(sentence, eos))

    def perplexity(self, sentence: Text) -> float:
        """The perplexity of a sentence, with both its markers."""
        return math.pow(10, -self.score(sentence) / (len(_bytes(sentence).split()) + 1))

    def full_scores(
        self, sentence: Text, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """Each word's log10, the length of its longest n-gram, and whether it is unknown."""
        state = self._starts[bool(bos)]
        for id in self._split(sentence, eos):
            log10, state, length = self._frozen.step(state, id)
            yield log10, length, id == UNKNOWN

    def BeginSentenceWrite(self, state: State) -> None:
        """Set the `state` to that at a sentence's start."""
        state._rows = self._starts[True]

    def NullContextWrite(self, state: State) -> None:
        """Set the `state` to that with no context at all."""
        state._rows = self._starts[False]

    def BaseScore(self, in_state: State, word: Text, out_state: State) -> float:
        """The word's log10 after `in_state`. `out_state` is set to the state after it."""
        return self.BaseFullScore(in_state, word, out_state).log_prob

    def BaseFullScore(self, in_state: State, word: Text, out_state: State) -> FullScoreReturn:
        """As `BaseScore`, with the n-gram's length and whether the word is unknown."""
        id = self._ids.get(_bytes(word), UNKNOWN)
        before = in_state._rows or self._starts[False]
        log10, out_state._rows, length = self._frozen.step(before, id)
        return FullScoreReturn(log10, length, id == UNKNOWN)

    def __contains__(self, word: Text) -> bool:
        return self._ids.get(_bytes(word), UNKNOWN) != UNKNOWN

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.path,)

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"

    def _split(self, sentence: Text, eos: bool) -> list[int]:
        ids = [*map(self._ids.get, _bytes(sentence).split(), repeat(UNKNOWN))]
        return ids + self._end if eos else ids


LanguageModel = Model


def _bytes(text: Text) -> bytes:
    return text if isinstance(text, bytes) else text.encode()
