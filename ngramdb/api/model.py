"""The public Model: a corpus's counts, read through a smoothing method."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import IO, TYPE_CHECKING, Any, TypedDict, Unpack

from ngramdb.analysis.filtering import filter_lines
from ngramdb.api.front import OnStore, Rows, Shown, reads, rows
from ngramdb.errors import UsageError, check_choice
from ngramdb.exchange.arpa_export import export_arpa
from ngramdb.files.atomic import replacing
from ngramdb.files.paths import StrPath
from ngramdb.inputs import Input, TokenInput
from ngramdb.models import completion, generation, prediction, scoring
from ngramdb.models.methods.method import Method
from ngramdb.models.mixture import Mixture, check, resolve
from ngramdb.models.recipe import Recipe
from ngramdb.models.scoring import Perplexity
from ngramdb.models.texts import Text, text_batches
from ngramdb.notebook import html_table
from ngramdb.store.catalogue import Entry
from ngramdb.store.session import Session
from ngramdb.tokenizers.queries import Query
from ngramdb.tokenizers.sentences import Batch
from ngramdb.tokenizers.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

Paths = StrPath | Iterable[StrPath]


class TextOptions(TypedDict, total=False):
    """The ways to give text other than as paths, and how files are read."""

    text: str | Iterable[str] | None
    texts: Iterable[str] | None
    tokens: TokenInput | None
    frame: "pd.DataFrame | None"
    on: Any  # A stored corpus, or its name.
    text_column: str | None
    encoding: str | None
    quoting: str | None


def given_text(paths: Paths | None, options: TextOptions) -> Text:
    for name in options:
        check_choice("an option", name, TextOptions.__annotations__)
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
    )


class Model(OnStore[Shown]):
    """Made by `Corpus.model`. It holds no counts, so it always sees the store as it is now."""

    def __init__(self, corpus: OnStore[Shown], recipe: Recipe) -> None:
        super().__init__(corpus._store, corpus._front)
        self._recipe = recipe

    @property
    def order(self) -> int:
        return max(order for _, _, order in self._parts())

    @property
    def settings(self) -> Settings:
        """How the model reads text."""
        return self._parts()[0][0].settings

    @property
    def smoothing(self) -> str:
        return self._parts()[0][1].name

    @property
    def weights(self) -> tuple[float, ...] | None:
        """Jelinek-Mercer's weights, unigrams first, if they were given or fitted."""
        return getattr(self._recipe.method, "weights", None)

    @property
    def mix(self) -> dict[str, float]:
        """Each corpus's weight in the model."""
        return dict(zip(self._recipe.corpora, self._recipe.weights, strict=True))

    @reads
    def prob(self, session: Session, word: str, context: Query = "") -> float:
        """P(word | context). A context is text, or a list of tokens."""
        return prediction.prob(session, self._recipe, word, context).probability

    @reads
    def explain(self, session: Session, word: str, context: Query = "") -> prediction.Probability:
        """As `prob`, with the context and word as they were tokenised, and the log10."""
        return prediction.prob(session, self._recipe, word, context)

    @rows
    def next(
        self, session: Session, context: Query = "", *, prefix: str = "", limit: int | None = 10
    ) -> Rows:
        """The likeliest words after a context: `word`, `probability`."""
        return prediction.next_words(session, self._recipe, context, prefix, limit)

    @rows
    def complete(
        self,
        session: Session,
        typed: str = "",
        *,
        words: int = 1,
        limit: int | None = 5,
        partial: bool = False,
    ) -> Rows:
        """Suggestions for a sentence being typed: `completion`, `probability`."""
        return completion.complete(resolve(session, self._recipe), typed, words, limit, partial)

    @reads
    def half_typed(self, session: Session, typed: str, *, partial: bool = False) -> str:
        """The last word, if `complete` would finish it rather than follow it."""
        return completion.split_typed(resolve(session, self._recipe), typed, partial)[1]

    @rows
    def score(
        self,
        session: Session,
        paths: Paths | None = None,
        *,
        per: str = "sentence",
        start: bool = True,
        end: bool = True,
        **text: Unpack[TextOptions],
    ) -> Rows:
        """A row for each sentence, line, document or token. `start` and `end` add the markers."""
        check_choice("`per`", per, scoring.UNITS)
        model, batches = self._with_text(session, given_text(paths, text), per == "line")
        return scoring.score(model, batches, per, start, end)

    @reads
    def perplexity(
        self, session: Session, paths: Paths | None = None, **text: Unpack[TextOptions]
    ) -> Perplexity:
        """The perplexity of files, `text=`, `tokens=`, `frame=`, or a stored corpus `on=`."""
        return scoring.perplexity(*self._with_text(session, given_text(paths, text)))

    @rows
    def generate(
        self,
        session: Session,
        count: int = 1,
        *,
        prompt: str = "",
        seed: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        max_tokens: int = 50,
    ) -> Rows:
        """Texts sampled from the model, each beginning with the prompt: `text`."""
        model = resolve(session, self._recipe)
        return generation.generate(model, count, prompt, seed, temperature, top_k, max_tokens)

    @reads
    def filter(
        self,
        session: Session,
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
        kept = filter_lines(session, self._recipe, given, max_perplexity, keep, other, name)
        if output is None:
            return [line for lines in kept for line in lines]
        with ExitStack() as stack:
            file: Any = output
            if not hasattr(output, "write"):
                file = stack.enter_context(replacing(file))
            for data in _encoded(kept, encoding):
                file.write(data)
        return None

    @reads
    def export(
        self, session: Session, path: StrPath, *, prune: Sequence[int] | None = None
    ) -> None:
        """Write the model as an ARPA file."""
        export_arpa(session, self._recipe, path, prune)

    @reads
    def _parts(self, session: Session) -> list[tuple[Entry, Method, int]]:
        return check(session, self._recipe)

    def _with_text(
        self, session: Session, text: Text, by_line: bool = False
    ) -> tuple[Mixture, Iterator[Batch]]:
        """The model is built while the text's first batch is read."""
        batches = text_batches(session, check(session, self._recipe)[0][0], text, by_line)
        return resolve(session, self._recipe), batches

    def _facts(self) -> dict[str, object]:
        method: Any = self._recipe.method
        facts = {"smoothing": self.smoothing, "order": self.order} | asdict(method)
        facts["vocabulary_size"] = self._recipe.vocabulary_size
        facts["mix"] = self.mix if len(self.mix) > 1 else None
        return {name: value for name, value in facts.items() if value is not None}

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value!r}" for name, value in self._facts().items())
        return f"Model({self._recipe.corpora[0]!r}, {facts})"

    def _repr_html_(self) -> str:
        return html_table(f"Model of {self._recipe.corpora[0]}", self._facts())


def _encoded(parts: Iterator[list[str]], encoding: str | None) -> Iterator[bytes]:
    """The lines in the encoding that they were read in, which reading has checked by now."""
    encoder = None
    for lines in parts:
        encoder = encoder or codecs.getincrementalencoder(encoding or "utf-8")()
        yield encoder.encode("".join(lines))
