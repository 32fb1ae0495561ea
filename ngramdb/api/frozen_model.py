"""The public FrozenModel: a model's numbers, mapped from a file."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from ngramdb.api import model_files
from ngramdb.api.front import Frames, Front, Shown
from ngramdb.api.methods import function, takes
from ngramdb.api.questions import Questions
from ngramdb.api.recipes import recipe_for
from ngramdb.commands.declaring import values_of
from ngramdb.commands.groups import ModelOptions, Query, SettingOptions
from ngramdb.commands.modelling import Load, MixedWith
from ngramdb.errors import InputError, OptionError
from ngramdb.kernels.run import ShortText
from ngramdb.kernels.walk import State
from ngramdb.kernels.words import ShortReader
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.mapping import Bytes
from ngramdb.models.recipe import Recipe
from ngramdb.models.scorer import Scores
from ngramdb.runtime.arrays import Floats, strings
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.pool import in_parallel
from ngramdb.text.cutting import byte_kinds, bytes_of
from ngramdb.text.ids import ABSENT
from ngramdb.text.sentence_tokens import as_given, many_sentence_tokens, sentence_tokens
from ngramdb.text.settings import Settings

TEXTS_AT_ONCE = 10_000  # How many `log10_many` gives a thread at a time.


class FrozenModel(Questions[Shown]):
    """Made by `Model.freeze` or `ngramdb.load`. Threads and processes may share it."""

    def __init__(self, data: Bytes, path: Path | None, front: Front[Shown]) -> None:
        self._data, self._path = data, path and path.absolute()
        self.name = (
            printable_path(path) if path else f"frozen model {ngm.preamble(data)[-4:].hex()}"
        )
        self._origin = f"'{printable_path(path)}'" if path else "the frozen model"
        self._frozen = ngm.read(data, self._origin)
        self._frozen.path = self._path
        super().__init__(Recipe((self.name,), (self._frozen,), (1.0,)), front)

    @property
    def order(self) -> int:
        """The length of its longest n-grams."""
        return self._frozen.order

    @property
    def settings(self) -> Settings:
        """How the model reads text."""
        return self._frozen.settings

    def log10(self, text: Query, start: bool = True, end: bool = True) -> float:
        """The log10 probability of one sentence.

        Args:
            text: The sentence, as text or as a list of tokens.
            start: Whether the start marker comes before it.
            end: Whether the end marker is scored after it.
        """
        frozen = self._frozen
        short = self._read_directly(text) if isinstance(text, str) else None
        if short is None:
            tokens = sentence_tokens(text, frozen.settings)
            short = self._token_reader.read("\n".join(tokens).encode())
        if short is None:
            return float(self.log10_many([text], start, end)[0])
        total = frozen.walker.total(short, start, end)
        frozen.require_intact()
        return total

    def log10_many(self, texts: Iterable[Query], start: bool = True, end: bool = True) -> Floats:
        """An array with the log10 probability of each sentence, worked out on all cores.

        Args:
            texts: A list or a column of sentences, each as text or as a list of tokens.
            start: Whether the start marker comes before each.
            end: Whether the end marker is scored after each.
        """
        if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
            raise InputError("log10_many takes a list or a column of texts. For one, use log10.")
        frozen = self._frozen
        rest = iter(texts.to_pylist() if isinstance(texts, pa.Array | pa.ChunkedArray) else texts)

        def work(some: list[Query]) -> Floats:
            log10, _, _, offsets, _ = self._scores_of(some, start, end)
            sums = np.add.reduceat(np.append(log10, 0), offsets[:-1])
            return np.where(np.diff(offsets), sums, 0)

        runs = iter(lambda: list(islice(rest, TEXTS_AT_ONCE)), [])
        return np.concatenate([np.zeros(0), *in_parallel(work, runs, frozen.threads)])

    def start(self, marker: bool = True) -> State:
        """The state at a sentence's start or, without the `marker`, with no context at all."""
        return self._frozen.begin(marker)

    def step(self, state: State, word: str) -> tuple[float, State]:
        """The log10 probability of a token, and the state after it.

        Args:
            state: What `start` or an earlier `step` gave.
            word: The token, which is taken as it is.
        """
        if not isinstance(state, State):
            raise InputError("the state is not from this model's start or step.")
        frozen, after = self._frozen, State()
        id_of = frozen.vocabulary.table.id_of
        id = id_of(word.encode(errors="surrogatepass")) if isinstance(word, str) else ABSENT
        if id == ABSENT:
            id = id_of(as_given([word], frozen.settings)[0].encode())
        log10 = frozen.walker.step(state, id, after)
        frozen.require_intact()
        return log10, after

    @takes(MixedWith)
    def mixed_with(self, options: MixedWith) -> "FrozenModel[Shown]":
        described = ModelOptions(mix=options.mix, tune_on=options.tune_on)
        recipe = recipe_for(None, self, described, self._front)
        return Questions(recipe, self._front).freeze()

    @cached_property
    def _token_reader(self) -> ShortReader:
        """Reads a sentence's tokens, which are given a line each."""
        return ShortReader(self._frozen.vocabulary.table, byte_kinds("\n"), is_wary=False)

    def _read_directly(self, text: str) -> ShortText | None:
        reader = self._frozen.direct_reader
        return None if reader is None else reader.short.read(text.encode(errors="surrogatepass"))

    def _scores_of(self, sentences: list[Query], start: bool, end: bool) -> Scores:
        frozen = self._frozen
        if frozen.direct_reader and all(isinstance(each, str) for each in sentences):
            with suppress(UnicodeError):  # The tokenizer says what is wrong with such a string.
                texts = bytes_of(strings(cast(list[str], sentences)))
                if found := frozen.direct_reader.sentences(*texts):
                    return frozen.scores_found(found, start, end)
        return frozen.scores_of(many_sentence_tokens(sentences, frozen.settings), start, end)

    def __reduce__(self) -> tuple[Any, ...]:
        """One from a file goes by its path, so that workers share its pages."""
        if self._path is None:
            return FrozenModel, (bytes(self._data), None, self._front)
        return _reopened, (self._path, self._front, ngm.preamble(self._data))

    def __repr__(self) -> str:
        return f"FrozenModel({str(self._path or '')!r}, order={self.order})"


@function(Load)
def load(options: Load) -> "FrozenModel":
    path, settings = Path(os.path.expanduser(options.path)), values_of(options, SettingOptions)
    if not model_files.is_frozen(path):
        return model_files.read_arpa(path, options.encoding, options)
    if any(value is not None for value in settings.values()):
        raise OptionError("an .ngm file has its own reading settings. Leave them out.")
    return opened(path, Frames())


def opened(path: Path, front: Front[Shown]) -> FrozenModel[Shown]:
    """The model in the `.ngm` file at `path`, whose tables go to `front`."""
    return FrozenModel(model_files.bytes_of(path), path, front)


def _reopened(path: Path, front: Front[Shown], preamble: bytes) -> FrozenModel[Shown]:
    model = opened(path, front)
    if ngm.preamble(model._data) != preamble:
        raise InputError(f"'{printable_path(path)}' has changed since its model was pickled.")
    return model
