"""What a model can be asked, live or frozen."""

import codecs
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Generic, Protocol, TypedDict, TypeVar, Unpack

from ngramdb.analysis.filtering import filter_lines
from ngramdb.api.front import Front, Shown
from ngramdb.errors import UsageError, check_choice, check_options
from ngramdb.files.atomic import replacing
from ngramdb.files.paths import StrPath
from ngramdb.inputs import Input, TokenInput
from ngramdb.models import prediction, scoring
from ngramdb.models.scorer import Scorer
from ngramdb.models.scoring import Perplexity
from ngramdb.models.texts import Text
from ngramdb.readers.frames import Frame
from ngramdb.tokenizers.queries import Query
from ngramdb.tokenizers.sentences import Batch

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Paths = StrPath | Iterable[StrPath]


class TextOptions(TypedDict, total=False):
    """The ways to give text other than as paths, and how files are read."""

    text: str | Iterable[str] | None
    texts: Iterable[str] | None
    tokens: TokenInput | None
    frame: "pd.DataFrame | Frame | None"
    on: Any  # A stored corpus, or its name.
    text_column: str | None
    encoding: str | None
    quoting: str | None
    tagged: bool
    skip_bad: bool


def given_text(paths: Paths | None, options: TextOptions) -> Text:
    check_options(options, TextOptions)
    ways = [options.get(way) for way in ("text", "texts", "tokens", "frame", "on")]
    if sum(way is not None for way in (paths, *ways)) != 1:
        raise UsageError("give the text in one way: as paths, as `text`, or as a corpus `on`.")
    if (stored := options.get("on")) is not None:
        return str(getattr(stored, "name", stored))
    return Input(
        paths,
        options.get("texts") if options.get("text") is None else options.get("text"),
        options.get("tokens"),
        options.get("frame"),
        options.get("text_column"),
        options.get("encoding"),
        quoting=options.get("quoting"),
        tagged=options.get("tagged", False),
        skip_bad=options.get("skip_bad", False),
    )


class Source(Protocol):
    """Gives a model and its text for the length of one call."""

    store: Path | None
    spill: Path | None

    def model(self, context: Query | None = None) -> Scorer:
        """With a context, the model that `prob` and `next` ask about it."""

    def batches(self, text: Text, by_line: bool = False) -> Iterator[Batch]: ...

    def to_filter(self, against: str | None) -> Sequence[Scorer]: ...


class Questions(ABC, Generic[Shown]):
    _front: Front[Shown]

    @abstractmethod
    def _call(self, work: Callable[[Source], T]) -> T: ...

    def prob(self, word: str, context: Query = "") -> float:
        """P(word | context). A context is text, or a list of tokens."""
        return self.explain(word, context).probability

    def explain(self, word: str, context: Query = "") -> prediction.Probability:
        """As `prob`, with the context and word as they were tokenised, and the log10."""
        return self._call(lambda source: prediction.prob(source.model(context), word, context))

    def next(self, context: Query = "", *, prefix: str = "", limit: int | None = 10) -> Shown:
        """The likeliest words after a context: `word`, `probability`."""
        return self._call(
            lambda source: self._front.show(
                prediction.next_words(source.model(context), context, prefix, limit)
            )
        )

    def score(
        self,
        paths: Paths | None = None,
        *,
        per: str = "sentence",
        start: bool = True,
        end: bool = True,
        entropy: bool = False,
        **text: Unpack[TextOptions],
    ) -> Shown:
        """A row for each sentence, line, document, token or word. `start` and `end` add markers."""
        check_choice("`per`", per, scoring.UNITS)

        def work(source: Source) -> Shown:
            batches = source.batches(given_text(paths, text), per == "line")
            return self._front.show(
                scoring.score(source.model(), batches, per, start, end, entropy)
            )

        return self._call(work)

    def perplexity(self, paths: Paths | None = None, **text: Unpack[TextOptions]) -> Perplexity:
        """The perplexity of files, `text=`, `tokens=`, `frame=`, or a stored corpus `on=`."""

        def work(source: Source) -> Perplexity:
            batches = source.batches(given_text(paths, text))  # They are read while it is built.
            return scoring.perplexities([source.model()], batches)[0]

        return self._call(work)

    def filter(
        self,
        path: StrPath,
        *,
        max_perplexity: float | None = None,
        keep: float | None = None,
        against: Any = None,
        output: StrPath | IO[bytes] | None = None,
        text_column: str | None = None,
        encoding: str | None = None,
    ) -> list[str] | None:
        """The lines or JSON records that the model finds likeliest, unchanged and in order.

        They are returned with their line ends, or written to `output` in bounded memory.
        """
        given = Input([path], text_column=text_column, encoding=encoding)
        other = None if against is None else str(getattr(against, "name", against))
        name = output if isinstance(output, str | os.PathLike) else None

        def work(source: Source) -> list[str] | None:
            models, files = source.to_filter(other), given.files(source.store)
            kept = filter_lines(models, files, max_perplexity, keep, name, source.spill)
            if output is None:
                return [line for lines in kept for line in lines]
            with ExitStack() as stack:
                file: Any = output if name is None else stack.enter_context(replacing(name))
                for data in _encoded(kept, encoding):
                    file.write(data)
            return None

        return self._call(work)


def _encoded(parts: Iterator[list[str]], encoding: str | None) -> Iterator[bytes]:
    """The lines in the encoding that they were read in, which reading has checked by now."""
    encoder = None
    for lines in parts:
        encoder = encoder or codecs.getincrementalencoder(encoding or "utf-8")()
        yield encoder.encode("".join(lines))
