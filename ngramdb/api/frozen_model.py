"""The public FrozenModel: a model's numbers, mapped from a file."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngramdb.api.cached_model import CachedModel
from ngramdb.api.contexts import Contexts, read_contexts
from ngramdb.api.front import Frames, Front, Shown
from ngramdb.api.methods import function, takes
from ngramdb.api.model_files import ModelFile, stamp_of
from ngramdb.api.questions import Questions
from ngramdb.api.recipes import recipe_for
from ngramdb.commands.declaring import values_of
from ngramdb.commands.groups import ModelOptions, Query, SettingOptions
from ngramdb.commands.modelling import Load, MixedWith, WithCache
from ngramdb.errors import InputError
from ngramdb.kernels.walk import State
from ngramdb.kernels.words import ShortReader
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.columns import WordColumns, columns_of
from ngramdb.models.frozen.mapping import Bytes
from ngramdb.models.frozen.model import Frozen
from ngramdb.models.recipe import Recipe
from ngramdb.models.scorer import Scores
from ngramdb.runtime.arrays import Floats, strings
from ngramdb.runtime.files.paths import printable_path
from ngramdb.runtime.pool import in_parallel
from ngramdb.text.cutting import bytes_of
from ngramdb.text.ids import ABSENT
from ngramdb.text.sentence_tokens import as_given, many_sentence_tokens, sentence_tokens
from ngramdb.text.settings import Settings
from ngramdb.text.tokenizers.subwords import Subwords

TEXTS_AT_ONCE = 10_000  # How many `log10_many` gives a thread at a time.


class FrozenModel(Questions[Shown]):
    """Made by `Model.freeze` or `ngramdb.load`. Threads and processes may share it."""

    def __init__(self, frozen: Frozen, front: Front[Shown], file: ModelFile | None = None) -> None:
        """`frozen` was opened from the `file` or, with none, from the bytes of an `.ngm` file."""
        self._frozen, self._file = frozen, file
        if file is None and not frozen.data:  # It is a mixture that reads binaries in place.
            self.name = f"frozen model {zlib.crc32(frozen.beyond_data.encode()):08x}"
        elif file is None:
            self.name = f"frozen model {ngm.preamble(frozen.data)[-4:].hex()}"
        else:
            self.name = printable_path(file.path)
        super().__init__(Recipe((self.name,), (frozen,), (1.0,)), front)

    @property
    def order(self) -> int:
        """The length of its longest n-grams."""
        return self._frozen.order

    @property
    def settings(self) -> Settings:
        """How the model reads text."""
        return self._frozen.settings

    @cached_property
    def vocabulary(self) -> list[str]:
        """The words that it can predict, in the order of their ids, with `</s>` and `<unk>`.

        Under a subword tokenizer, these are all that tokenizer's pieces, in the order of its ids.
        """
        rules = self.settings.rules
        if isinstance(rules, Subwords):
            return list(rules.model.tokens)
        known = self._frozen.vocabulary
        words: list[str] = known.words.take(known.predictable).to_pylist()
        return words

    def log10(self, text: Query, start: bool = True, end: bool = True) -> float:
        """The log10 probability of one sentence.

        Args:
            text: The sentence, as text or as a list of tokens.
            start: Whether the start marker comes before it.
            end: Whether the end marker is scored after it.
        """
        frozen = self._frozen
        reader, short = frozen.direct_reader, None
        if reader is not None and isinstance(text, str):
            short = reader.short.read(text)
        if short is None:
            short = self._token_reader.read("\n".join(sentence_tokens(text, frozen.settings)))
        if short is None:
            return float(self.log10_many([text], start, end)[0])
        return frozen.walker.total(short, start, end)

    def log10_many(self, texts: Iterable[Query], start: bool = True, end: bool = True) -> Floats:
        """An array with the log10 probability of each sentence, worked out on all cores.

        Args:
            texts: A list or a column of sentences, each as text or as a list of tokens.
            start: Whether the start marker comes before each.
            end: Whether the end marker is scored after each.
        """
        frozen, rest = self._frozen, iter(_sentences_in(texts))

        def work(run: tuple[int, list[Query]]) -> Floats:
            first_row, some = run
            try:
                log10, _, _, offsets, _ = self._scores_of(some, start, end)
            except InputError:
                _refuse_first_bad_row(some, first_row, frozen.settings)
                raise
            sums = np.add.reduceat(np.append(log10, 0), offsets[:-1])
            return np.where(np.diff(offsets), sums, 0)

        lists = iter(lambda: list(islice(rest, TEXTS_AT_ONCE)), [])
        runs = zip(count(0, TEXTS_AT_ONCE), lists, strict=False)
        return np.concatenate([np.zeros(0), *in_parallel(work, runs, frozen.threads)])

    def log10_next(self, contexts: Contexts) -> NDArray[np.float32]:
        """The log10 of every word after each context: a row a context, and a column a word.

        The columns are those of `vocabulary`. Under a subword tokenizer they are its pieces: those
        that were never seen share the probability of `<unk>`, and its end-of-text piece has that
        of the end marker. In a context, that piece begins a new text.

        Args:
            contexts: A list or an array of them. Each is text or a list of tokens, as for `prob`,
                or a subword tokenizer's ids. No start marker is put before it.
        """
        columns = self._columns
        read = read_contexts(contexts, self._frozen, columns)
        rows = np.empty((len(read), columns.width), np.float32)
        try:
            for row, context in zip(rows, read, strict=True):
                columns.fill(row, context)
        except IndexError:  # Listing a file's n-grams met a row that leads nowhere.
            self._frozen.require_intact()
            raise ngm.damaged(self._frozen.origin) from None
        self._frozen.require_intact()
        return rows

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
        id = id_of(word) if isinstance(word, str) else ABSENT
        if id == ABSENT:
            id = id_of(as_given([word], frozen.settings)[0])
        return frozen.walker.step(state, id, after), after

    @takes(MixedWith)
    def mixed_with(self, options: MixedWith) -> "FrozenModel[Shown]":
        described = ModelOptions(mix=options.mix, tune_on=options.tune_on)
        recipe = recipe_for(None, self, described, self._front)
        return Questions(recipe, self._front).freeze()

    @takes(WithCache)
    def with_cache(self, options: WithCache) -> CachedModel[Shown]:
        described = ModelOptions(**values_of(options, WithCache))
        return CachedModel(self, recipe_for(None, self, described, self._front).cache)

    @cached_property
    def _columns(self) -> WordColumns:
        return columns_of(self._frozen)

    @cached_property
    def _token_reader(self) -> ShortReader:
        """Reads a sentence's tokens, which are given a line each."""
        return self._frozen.vocabulary.reader("\n")

    def _scores_of(self, sentences: list[Query], start: bool, end: bool) -> Scores:
        frozen = self._frozen
        if frozen.direct_reader and all(isinstance(each, str) for each in sentences):
            with suppress(UnicodeError):  # The tokenizer says what is wrong with such a string.
                texts = bytes_of(strings(cast(list[str], sentences)))
                if found := frozen.direct_reader.sentences(*texts):
                    return frozen.scores_found(found, start, end)
        return frozen.scores_of(many_sentence_tokens(sentences, frozen.settings), start, end)

    def __reduce__(self) -> tuple[Any, ...]:
        """One from a file goes by its path and its reading options, so that it stays small."""
        frozen, file = self._frozen, self._file
        if file is None and not frozen.data:
            return FrozenModel, (frozen, self._front)
        if file is None or frozen.path is None:
            return from_bytes, (bytes(frozen.data), self._front)
        if not (frozen.data or frozen.path.is_file()):  # An ARPA file that cannot be read again.
            return self.freeze().__reduce__()
        return _reopened, (replace(file, path=frozen.path), self._front, stamp_of(frozen))

    def __repr__(self) -> str:
        return f"FrozenModel({str(self._frozen.path or '')!r}, order={self.order})"


@function(Load)
def load(options: Load) -> "FrozenModel":
    reading = SettingOptions(**values_of(options, SettingOptions))
    file = ModelFile(Path(os.path.expanduser(options.path)), reading, encoding=options.encoding)
    return FrozenModel(file.open(), Frames(), file)


def from_bytes(data: Bytes, front: Front[Shown]) -> FrozenModel[Shown]:
    """The model in the `data` of an `.ngm` file that has no name. Its tables go to `front`."""
    return FrozenModel(ngm.read(data, "the frozen model"), front)


def _sentences_in(texts: Iterable[Query]) -> Iterable[Query]:
    """The `texts` that `log10_many` was given, as Python's own strings or lists."""
    if isinstance(texts, str | bytes):
        raise InputError("log10_many takes a list or a column of texts. For one, use log10.")
    if hasattr(texts, "columns"):
        raise InputError("log10_many takes a column, not a table. Pick one, as in frame['text'].")
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        return cast(list[Query], texts.to_pylist())
    if hasattr(texts, "to_list"):  # A column of Polars or pandas.
        return cast(list[Query], texts.to_list())
    return texts


def _refuse_first_bad_row(sentences: list[Query], first_row: int, settings: Settings) -> None:
    """Raise the error of the first sentence that cannot be read, with its row's number."""
    for row, sentence in enumerate(sentences, first_row):
        try:
            sentence_tokens(sentence, settings)
        except InputError as error:
            raise InputError(f"row {row}, counting from 0: {error}") from None


def _reopened(file: ModelFile, front: Front[Shown], stamp: object) -> FrozenModel[Shown]:
    frozen = file.open()
    if stamp_of(frozen) != stamp:
        raise InputError(f"{frozen.origin} has changed since its model was pickled.")
    return FrozenModel(frozen, front, file)
