"""What a model can be asked, live or frozen."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any, Generic, Protocol, TypedDict, TypeVar, Unpack

from ngramdb.api.front import Front, Shown
from ngramdb.api.undeclared import check_keywords
from ngramdb.errors import UsageError, check_choice, check_options
from ngramdb.formats.records.frames import Frame
from ngramdb.models import prediction, scoring
from ngramdb.models.scorer import Scorer
from ngramdb.models.scoring import Perplexity
from ngramdb.models.texts import Text
from ngramdb.pipelines.job import Annotating, Filtering, Task
from ngramdb.pipelines.running import Judges, PipelineReport, Target, run
from ngramdb.runtime.files.paths import StrPath
from ngramdb.text.input import Input, TokenInput
from ngramdb.text.queries import Query
from ngramdb.text.sentences import Batch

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


class PipelineOptions(TypedDict, total=False):
    against: Any  # A stored corpus, or its name.
    text_column: str | None
    encoding: str | None
    quoting: str | None
    skip_bad: bool
    engine: str
    master: str | None
    overwrite: bool  # Replace files of the output that the same job did not write.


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
        text_column=options.get("text_column"),
        encoding=options.get("encoding"),
        quoting=options.get("quoting"),
        tagged=options.get("tagged", False),
        skip_bad=options.get("skip_bad", False),
    )


class Source(Protocol):
    """Gives a model and its text for the length of one call."""

    def model(self, context: Query | None = None) -> Scorer:
        """With a context, the model that `prob` and `next` ask about it."""

    def batches(self, text: Text, by_line: bool = False) -> Iterator[Batch]: ...

    def judges(self, against: str | None, purpose: str) -> Judges: ...


class Questions(ABC, Generic[Shown]):
    _front: Front[Shown]

    @abstractmethod
    def _call(self, work: Callable[[Source], T]) -> T: ...

    def prob(self, word: Query, context: Query = "") -> float:
        """P(word | context). A context is text, or a list of tokens."""
        return self.explain(word, context).probability

    def explain(self, word: Query, context: Query = "") -> prediction.Probability:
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
        check_keywords(Questions.score, text)
        check_choice("`per`", per, scoring.UNITS)

        def work(source: Source) -> Shown:
            batches = source.batches(given_text(paths, text), per == "line")
            return self._front.show(
                scoring.score(source.model(), batches, per, start, end, entropy)
            )

        return self._call(work)

    def perplexity(self, paths: Paths | None = None, **text: Unpack[TextOptions]) -> Perplexity:
        """The perplexity of files, `text=`, `tokens=`, `frame=`, or a stored corpus `on=`."""
        check_keywords(Questions.perplexity, text)

        def work(source: Source) -> Perplexity:
            batches = source.batches(given_text(paths, text))  # They are read while it is built.
            return scoring.perplexities([source.model()], batches)[0]

        return self._call(work)

    def annotate(
        self,
        paths: Paths,
        output: StrPath | IO[bytes],
        *,
        buckets: int | None = None,
        prefix: str = "",
        **options: Unpack[PipelineOptions],
    ) -> PipelineReport:
        """Write each record with its `perplexity`, `log10`, `tokens`, `oov` and any `bucket`."""
        check_keywords(Questions.annotate, options)
        return self._piped(Annotating(buckets, prefix), paths, output, options)

    def filter(
        self,
        path: Paths,
        *,
        min_perplexity: float | None = None,
        max_perplexity: float | None = None,
        keep: float | None = None,
        output: StrPath | IO[bytes] | None = None,
        **options: Unpack[PipelineOptions],
    ) -> list[str] | None:
        """The records that the model finds likeliest, unchanged and in order.

        They are returned with their line ends, or written to `output` in bounded memory.
        """
        check_keywords(Questions.filter, options)
        task, lines = Filtering(min_perplexity, max_perplexity, keep), list[str]()
        self._piped(task, path, lines if output is None else output, options)
        return lines if output is None else None

    def _piped(
        self, task: Task, paths: Paths, target: Target, options: PipelineOptions
    ) -> PipelineReport:
        own: dict[str, Any] = dict(options)
        against = own.pop("against", None)
        other = against and str(getattr(against, "name", against))
        running = {name: own.pop(name) for name in ("engine", "master", "overwrite") if name in own}
        given = Input(paths, **own)
        return self._call(
            lambda source: run(source.judges(other, task.command), task, given, target, **running)
        )
