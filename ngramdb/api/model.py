"""The public Model: a corpus's counts, read through a smoothing method."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import IO, TYPE_CHECKING, Any, TypedDict, Unpack

from ngramdb.analysis.filtering import filter_lines
from ngramdb.api.frames import Rows, command, framed, html_table
from ngramdb.errors import OptionError, UsageError, check_choice
from ngramdb.exchange.arpa_export import export_arpa
from ngramdb.exchange.formats import ARPA_FILE, format_of
from ngramdb.files.atomic import replacing
from ngramdb.files.paths import StrPath
from ngramdb.inputs import Input, TokenInput
from ngramdb.models import completion, generation, prediction, scoring
from ngramdb.models.mixture import LanguageModel, resolve
from ngramdb.models.recipe import ModelSpec
from ngramdb.models.texts import Text
from ngramdb.store.store import Store
from ngramdb.tokenizers.queries import Query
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
        raise UsageError("give the text in one way: as paths, as --text, or as --on CORPUS.")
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


@dataclass(frozen=True)
class Perplexity:
    """How well a model predicts a text. `tokens` includes the end markers."""

    sentences: int
    tokens: int
    oov: int
    zeros: int
    log10: float
    nats: float
    bits: float
    perplexity: float
    perplexity_known: float | None

    def _repr_html_(self) -> str:
        return html_table("Perplexity", asdict(self))


class Model:
    """Made by `Corpus.model`. It holds no counts, so it always sees the store as it is now."""

    def __init__(self, store: Store, spec: ModelSpec) -> None:
        self._store = store
        self._spec = spec

    @property
    def order(self) -> int:
        with self._store.turn():
            return self._resolved().order

    @property
    def settings(self) -> Settings:
        """How the model reads text."""
        with self._store.turn():
            return self._resolved().settings

    @property
    def smoothing(self) -> str:
        with self._store.turn():
            return self._resolved().members[0].part.recursion.method.name

    @property
    def weights(self) -> tuple[float, ...] | None:
        """Jelinek-Mercer's weights, unigrams first, if they were given or fitted."""
        return getattr(self._spec.method, "weights", None)

    @property
    def mix(self) -> dict[str, float]:
        """Each corpus's weight in the model."""
        return {each.corpus: each.weight for each in self._spec.components}

    @command
    def prob(self, word: str, context: Query = "") -> float:
        """P(word | context). A context is text, or a list of tokens."""
        return prediction.prob(self._store, self._spec, word, context).probability

    @command
    def explain(self, word: str, context: Query = "") -> prediction.Probability:
        """As `prob`, with the context and word as they were tokenised, and the log10."""
        return prediction.prob(self._store, self._spec, word, context)

    @framed
    def next(self, context: Query = "", *, prefix: str = "", limit: int | None = 10) -> Rows:
        """The likeliest words after a context: `word`, `probability`."""
        return prediction.next_words(self._store, self._spec, context, prefix, limit)

    @framed
    def complete(
        self, typed: str = "", *, words: int = 1, limit: int | None = 5, partial: bool = False
    ) -> Rows:
        """Suggestions for a sentence being typed: `completion`, `probability`."""
        return completion.complete(self._resolved(), typed, words, limit, partial)

    @command
    def half_typed(self, typed: str, *, partial: bool = False) -> str:
        """The last word, if `complete` would finish it rather than follow it."""
        return completion.split_typed(self._resolved(), typed, partial)[1]

    @framed
    def score(
        self,
        paths: Paths | None = None,
        *,
        per: str = "sentence",
        start: bool = True,
        end: bool = True,
        **text: Unpack[TextOptions],
    ) -> Rows:
        """A row for each sentence, line, document or token. `start` and `end` add the markers."""
        return scoring.score(self._store, self._spec, given_text(paths, text), per, start, end)

    @command
    def perplexity(self, paths: Paths | None = None, **text: Unpack[TextOptions]) -> Perplexity:
        """The perplexity of files, `text=`, `tokens=`, `frame=`, or a stored corpus `on=`."""
        model, batches = scoring.model_and_batches(self._store, self._spec, given_text(paths, text))
        scoring.require_probabilities(model)
        return Perplexity(**scoring.perplexity(model, batches).to_pylist()[0])

    @framed
    def generate(
        self,
        count: int = 1,
        *,
        prompt: str = "",
        seed: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        max_tokens: int = 50,
    ) -> Rows:
        """Texts sampled from the model, each beginning with the prompt: `text`."""
        model = self._resolved()
        return generation.generate(model, count, prompt, seed, temperature, top_k, max_tokens)

    @command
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
        kept = filter_lines(self._store, self._spec, given, max_perplexity, keep, other, name)
        if output is None:
            return [line for lines in kept for line in lines]
        with ExitStack() as stack:
            file: Any = output
            if not hasattr(output, "write"):
                file = stack.enter_context(replacing(file))
            for data in _encoded(kept, encoding):
                file.write(data)
        return None

    @command
    def export(self, path: StrPath, *, prune: Sequence[int] | None = None) -> None:
        """Write the model as an ARPA file, `.arpa` or `.arpa.gz`."""
        if format_of(path) != ARPA_FILE:
            raise OptionError("a model is exported as .arpa. Counts have no smoothing options.")
        export_arpa(self._store, self._spec, path, prune)

    def _resolved(self) -> LanguageModel:
        return resolve(self._store, self._spec)

    def _facts(self) -> dict[str, object]:
        method: Any = self._spec.method
        facts = {"smoothing": self.smoothing, "order": self.order} | asdict(method)
        facts["vocabulary_size"] = self._spec.vocabulary_size
        facts["mix"] = self.mix if len(self.mix) > 1 else None
        return {name: value for name, value in facts.items() if value is not None}

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value!r}" for name, value in self._facts().items())
        return f"Model({self._spec.components[0].corpus!r}, {facts})"

    def _repr_html_(self) -> str:
        return html_table(f"Model of {self._spec.components[0].corpus}", self._facts())


def _encoded(parts: Iterator[list[str]], encoding: str | None) -> Iterator[bytes]:
    """The lines in the encoding that they were read in, which reading has checked by now."""
    encoder = None
    for lines in parts:
        encoder = encoder or codecs.getincrementalencoder(encoding or "utf-8")()
        yield encoder.encode("".join(lines))
