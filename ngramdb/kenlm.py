"""The `kenlm` module's interface and conventions, over `.ngm`, ARPA and binary files.

As there, a sentence is split at ASCII white space and is otherwise left as it is, the markers are
`<s>` and `</s>`, and `<unk>` is out of the vocabulary.
"""

import enum
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ngramdb.api.frozen_model import load
from ngramdb.errors import NgramdbError
from ngramdb.kernels.walk import State as State
from ngramdb.models.vocabulary import Vocabulary
from ngramdb.text.ids import ABSENT, END, UNKNOWN
from ngramdb.text.markers import respell
from ngramdb.text.ngram_files.spelling import as_imported

Text = str | bytes

_SPACES = " \t\n\v\f\r"
_UNKNOWN_IDS = (ABSENT, UNKNOWN)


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


class Model:
    """The model in an `.ngm`, an ARPA or a binary file, with the methods of KenLM's `Model`."""

    def __init__(self, path: "Text | os.PathLike[str]", config: Config | None = None) -> None:
        self.path = os.path.abspath(os.fsencode(path))
        try:
            self._frozen = load(os.fsdecode(path))._frozen
        except NgramdbError as error:
            raise OSError(f"Cannot read model '{os.fsdecode(path)}' ({error})") from error
        frozen, settings = self._frozen, self._frozen.settings
        self.order, self._walker = frozen.order, frozen.walker
        vocabulary = frozen.vocabulary
        if vocabulary.has_words:
            words = respell(frozen.words, settings.markers, ("<s>", "</s>"))
            vocabulary = Vocabulary(as_imported(words, settings))
        self._words, self._reader = vocabulary.table, vocabulary.reader(_SPACES)
        self._starts = frozen.begin(False), frozen.begin(True)

    def score(self, sentence: Text, bos: bool = True, eos: bool = True) -> float:
        """The sentence's log10 probability."""
        short = self._reader.read(sentence)
        if short is None:
            return sum(log10 for log10, _, _ in self.full_scores(sentence, bos, eos))
        return self._walker.total(short, bos, eos)

    def perplexity(self, sentence: Text) -> float:
        """The perplexity of a sentence, with both its markers."""
        return math.pow(10, -self.score(sentence) / (len(_bytes(sentence).split()) + 1))

    def full_scores(
        self, sentence: Text, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """Each word's log10, the length of its longest n-gram, and whether it is unknown."""
        ids = [*map(self._words.id_of, _bytes(sentence).split())]
        if eos and self._frozen.settings.marked:
            ids.append(END)
        state = State().become(self._starts[bool(bos)])
        for id in ids:
            yield self._full_score(state, id, state)

    def BeginSentenceWrite(self, state: State) -> None:
        """Set the `state` to that at a sentence's start."""
        state.become(self._starts[True])

    def NullContextWrite(self, state: State) -> None:
        """Set the `state` to that with no context at all."""
        state.become(self._starts[False])

    def BaseScore(self, in_state: State, word: Text, out_state: State) -> float:
        """The word's log10 after `in_state`. `out_state` is set to the state after it."""
        return self._walker.step(in_state, self._words.id_of(word), out_state)

    def BaseFullScore(self, in_state: State, word: Text, out_state: State) -> FullScoreReturn:
        """As `BaseScore`, with the n-gram's length and whether the word is unknown."""
        id = self._words.id_of(word)
        return FullScoreReturn(*self._full_score(in_state, id, out_state))

    def __contains__(self, word: Text) -> bool:
        return self._words.id_of(word) not in _UNKNOWN_IDS

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.path,)

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"

    def _full_score(self, before: State, id: int, after: State) -> tuple[float, int, bool]:
        log10, length = self._walker.full_step(before, id, after)
        return log10, length, id in _UNKNOWN_IDS


LanguageModel = Model


def _bytes(text: Text) -> bytes:
    return text if isinstance(text, bytes) else text.encode()
