"""The public FrozenModel: a model's numbers, mapped from a file."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from ngramdb.api.front import Front, Shown
from ngramdb.api.questions import Questions, Source
from ngramdb.errors import InputError, OptionError
from ngramdb.models.frozen import file as ngm
from ngramdb.models.frozen.mapping import Bytes, lasting_bytes, release_pages
from ngramdb.models.frozen.model import Frozen, State
from ngramdb.models.texts import Text, read_batches
from ngramdb.pipelines.judges import FrozenJudges
from ngramdb.runtime import calls
from ngramdb.runtime.arrays import Floats
from ngramdb.runtime.files.atomic import replacing
from ngramdb.runtime.files.claims import one_command
from ngramdb.runtime.files.paths import StrPath, format_suffix, printable_path
from ngramdb.runtime.pool import in_parallel
from ngramdb.store.layout import END, UNKNOWN
from ngramdb.text.queries import Query
from ngramdb.text.sentence_tokens import as_given, many_sentence_tokens, sentence_tokens
from ngramdb.text.sentences import Batch
from ngramdb.text.settings import Settings

T = TypeVar("T")

_BATCH_CHARACTERS = 2_200_000
_TEXTS_AT_ONCE = 10_000


class _Alone:
    def __init__(self, frozen: Frozen, data: Bytes) -> None:
        self._frozen, self._data = frozen, data

    def model(self, context: Query | None = None) -> Frozen:
        return self._frozen

    def batches(self, text: Text, by_line: bool = False) -> Iterator[Batch]:
        if isinstance(text, str):
            raise OptionError("a frozen model has no store, so it cannot score a corpus `on`.")
        files, settings, threads = text.files(None), self._frozen.settings, self._frozen.threads
        return read_batches(text, files, settings, by_line, _BATCH_CHARACTERS, threads)

    def judges(self, against: str | None, purpose: str) -> FrozenJudges:
        if against is not None:
            raise OptionError("`against` needs two corpora of a store, to join their vocabularies.")
        if not self._frozen.gives_probabilities:
            raise OptionError(f"{purpose} needs probabilities, and this model gives only scores.")
        return FrozenJudges(self._frozen, self._data)


class FrozenModel(Questions[Shown]):
    """Made by `Model.freeze` or `ngramdb.load`. Threads and processes may share it."""

    def __init__(self, data: Bytes, path: Path | None, front: Front[Shown]) -> None:
        self._data, self._path, self._front = data, path and path.absolute(), front
        self._origin = f"'{printable_path(path)}'" if path else "the frozen model"
        self._frozen = ngm.read(data, self._origin)
        self._starts = self._frozen.begin(False), self._frozen.begin(True)
        self._progress: calls.Progress | None = None

    @property
    def order(self) -> int:
        return self._frozen.order

    @property
    def settings(self) -> Settings:
        """How the model reads text."""
        return self._frozen.settings

    def log10(self, text: Query, start: bool = True, end: bool = True) -> float:
        """Of one sentence, as text or tokens. `start` and `end` add the markers."""
        frozen = self._frozen
        settings = frozen.settings
        ids = [*map(frozen.id_of.get, sentence_tokens(text, settings), repeat(UNKNOWN))]
        if end and settings.marked:
            ids.append(END)
        try:
            return frozen.total(self._starts[bool(start)], ids)
        except (IndexError, OverflowError):
            raise ngm.damaged(self._origin) from None

    def log10_many(self, texts: Iterable[Query], start: bool = True, end: bool = True) -> Floats:
        """As `log10`, for each of the texts, on all cores."""
        if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
            raise InputError("log10_many takes a list or a column of texts. For one, use log10.")
        frozen = self._frozen
        rest = iter(texts.to_pylist() if isinstance(texts, pa.Array | pa.ChunkedArray) else texts)

        def work(some: list[Query]) -> Floats:
            tokens = many_sentence_tokens(some, frozen.settings)
            log10, _, _, offsets, _ = frozen.scores_of(tokens, start, end)
            sums = np.add.reduceat(np.append(log10, 0), offsets[:-1])
            return np.where(np.diff(offsets), sums, 0)

        runs = iter(lambda: list(islice(rest, _TEXTS_AT_ONCE)), [])
        return np.concatenate([np.zeros(0), *in_parallel(work, runs, frozen.threads)])

    def start(self, marker: bool = True) -> State:
        """The state at a sentence's start or, without the `marker`, with no context at all."""
        return self._starts[bool(marker)]

    def step(self, state: State, word: str) -> tuple[float, State]:
        """The log10 of a token, taken as it is, and the state after it."""
        frozen = self._frozen
        ids = frozen.id_of
        id = ids.get(word) or ids.get(as_given([word], frozen.settings)[0], UNKNOWN)
        try:
            return frozen.step(state, id)[:2]
        except (IndexError, OverflowError, TypeError, ValueError):
            raise InputError(
                f"the state is not from this model's start or step, or {self._origin} is damaged."
            ) from None

    def export(self, path: StrPath) -> None:
        """Write it to `path` as an `.ngm` file, in today's format whichever it was read from."""
        if Path(path).suffix.lower() != ngm.NGM_FILE:
            raise OptionError("a frozen model is written as .ngm. For ARPA, export the live model.")
        with replacing(path, protected=True) as file:
            ngm.write(self._frozen, file, lambda: release_pages(self._data))
            self._frozen.require_intact()

    def _call(self, work: Callable[[Source], T]) -> T:
        def whole() -> T:
            try:
                with one_command():
                    return work(_Alone(self._frozen, self._data))
            except IndexError:
                raise ngm.damaged(self._origin) from None

        return calls.run(whole, self._progress)

    def __reduce__(self) -> tuple[Any, ...]:
        """One from a file goes by its path, so that workers share its pages."""
        if self._path is None:
            return FrozenModel, (bytes(self._data), None, self._front)
        return _reopened, (self._path, self._front, ngm.preamble(self._data))

    def __repr__(self) -> str:
        return f"FrozenModel({str(self._path or '')!r}, order={self.order})"


def is_frozen(path: Path) -> bool:
    """Whether `opened` should have it. That also explains a file that cannot be read."""
    try:
        with open(path, "rb") as file:
            signature = file.read(len(ngm.SIGNATURE))
    except OSError:
        return True
    return signature in (ngm.SIGNATURE, ngm.KENLM_SIGNATURE) or format_suffix(path) == ngm.NGM_FILE


def opened(path: Path, front: Front[Shown]) -> FrozenModel[Shown]:
    try:
        return FrozenModel(lasting_bytes(path), path, front)
    except OSError as error:
        raise InputError(f"cannot read '{printable_path(path)}': {error.strerror}.") from None


def _reopened(path: Path, front: Front[Shown], preamble: bytes) -> FrozenModel[Shown]:
    model = opened(path, front)
    if ngm.preamble(model._data) != preamble:
        raise InputError(f"'{printable_path(path)}' has changed since its model was pickled.")
    return model
