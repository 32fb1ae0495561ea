"""The options that several commands share."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from ngramdb.api.frozen_model import FrozenModel
from ngramdb.api.model import Model
from ngramdb.api.models import Models
from ngramdb.api.questions import Questions
from ngramdb.cli.connection import Db
from ngramdb.cli.declaring import argument, flag, option
from ngramdb.errors import OptionError, UsageError
from ngramdb.models.live.methods.registry import METHODS
from ngramdb.text.tokenizers.registry import TOKENIZERS

T = TypeVar("T")

CorpusName = Annotated[str, argument("CORPUS", "The corpus's name.")]
ModelName = Annotated[str, argument("CORPUS", "The corpus's name, or an .ngm file.")]
N = Annotated[int, option("N", "The length of the n-grams.", "-n")]
Limit = Annotated[int | None, option("N", "How many rows; 0 for all.")]
Where = Annotated[
    str | None, option("SQL", 'Only documents whose metadata meet a condition: "year >= 1900".')
]
Plot = Annotated[Path | None, option("FILE", "Draw it to a .png, .svg or .pdf file.")]
Markers = Annotated[bool, flag("--markers", "Include n-grams that hold a marker.")]
Encoding = Annotated[str | None, option("NAME", "The files' encoding. Default: UTF-8.")]
TextColumn = Annotated[
    str | None,
    option("NAME", "The field that holds a record's text, as in doc.text. Default: text."),
]
Quoting = Annotated[
    str | None, option("KIND", "csv, or none if a table's quotation marks are all text.")
]
Tagged = Annotated[bool, flag("--tagged", "The text is word_TAG or word/TAG, a sentence a line.")]
SkipBad = Annotated[
    bool, flag("--skip-bad", "Pass over records and files that cannot be read, and report them.")
]
PATTERN_HELP = "Words, with * for any word, free* or *ness, happy|glad, {lemma} and _TAG."
PatternText = Annotated[str, argument("PATTERN", PATTERN_HELP)]
Literal = Annotated[bool, flag("--literal", "Take * | { and _ as text.")]
Engine = Annotated[str, option("NAME", "What does the work: duckdb or spark.")]
Master = Annotated[str | None, option("URL", "The Spark master. Default: a local Spark.")]
Layer = Annotated[str | None, option("NAME", "Count lemma or pos in place of the words.")]
Texts = Annotated[list[str] | None, option("TEXT", "The text itself. May be repeated.", "--text")]
Paths = Annotated[list[str] | None, argument("[PATH]...", "Files or folders; - is standard input.")]
Prune = Annotated[
    str | None, option("0,0,1", "For each order, drop the n-grams with at most this count.")
]


def numbers(option: str, text: str | None, kind: Callable[[str], T]) -> list[T] | None:
    try:
        return None if text is None else [kind(part) for part in text.replace(",", " ").split()]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise OptionError(f"{option} takes {wanted} with commas between, not '{text}'.") from None


@dataclass(frozen=True)
class Reading:
    """The settings of a new corpus."""

    order: Annotated[int | None, option("N", "The highest n that is counted, 1 to 10.")] = None
    tokenizer: Annotated[
        str | None,
        option(
            "NAME",
            f"{', '.join(TOKENIZERS)}, a tokenizer.json, a SentencePiece .model, or hf:NAME.",
        ),
    ] = None
    token_pattern: Annotated[
        str | None, option("REGEX", "Your own definition of a token, in place of --tokenizer.")
    ] = None
    lowercase: Annotated[
        bool | None, flag("--lowercase/--keep-case", "Default: lower case for words and alpha.")
    ] = None
    sentences: Annotated[
        str | None,
        option(
            "MODE", "auto, prose, lines or none. Default: auto for words and alpha, else lines."
        ),
    ] = None
    language: Annotated[
        str | None, option("CODE", "The language, for sentences and words. Default: en.")
    ] = None
    start_token: Annotated[str | None, option("TOKEN", "The start marker. Default: <s>.")] = None
    end_token: Annotated[str | None, option("TOKEN", "The end marker. Default: </s>.")] = None


@dataclass(frozen=True)
class Smoothing:
    order: Annotated[int | None, option("N", "The model's order. Default: the corpus's.")] = None
    smoothing: Annotated[
        list[str] | None,
        option(
            "METHOD",
            f"{', '.join(METHODS)}. Default: the first. In prob and perplexity it may be repeated.",
        ),
    ] = None
    k: Annotated[float | None, option("K", "add-k's k. Default: 1.", "--k")] = None
    discount: Annotated[
        float | None, option("D", "absolute's discount (0.75), or a single one for kneser-ney.")
    ] = None
    weights: Annotated[
        str | None, option("W1,W2,…", "jelinek-mercer's weights, unigrams first. Default: 0.5.")
    ] = None
    vocabulary_size: Annotated[int | None, option("V", "Use this V in the formulas.")] = None

    def options(self, db: Db) -> dict[str, Any]:
        if self.is_several:
            raise UsageError("only prob and perplexity take --smoothing more than once.")
        weights = numbers("--weights", self.weights, float)
        return asdict(self) | {
            "weights": weights,
            "smoothing": next(iter(self.smoothing or ()), None),
        }

    @property
    def is_several(self) -> bool:
        return len(self.smoothing or ()) > 1


@dataclass(frozen=True)
class Modelling(Smoothing):
    mix: Annotated[
        list[str] | None,
        option("OTHER[=WEIGHT]", "Interpolate with another corpus. May be repeated."),
    ] = None
    tune_on: Annotated[
        list[str] | None, option("PATH", "Fit the weights of --mix or jelinek-mercer to this text.")
    ] = None

    def options(self, db: Db) -> dict[str, Any]:
        mix: dict[str, float | None] = {}
        for given in self.mix or ():
            name, weight = given, None
            if "=" in given and given not in db:
                name, _, text = given.rpartition("=")
                try:
                    weight = float(text)
                except ValueError:
                    raise OptionError(f"the weight in --mix '{given}' is not a number.") from None
            if name in mix:
                raise OptionError(f"corpus '{name}' is in the mixture twice.")
            mix[name] = weight
        return super().options(db) | {"mix": mix or None, "tune_on": self.tune_on or None}

    def answering(self, db: Db | FrozenModel[None], corpus: str) -> Questions[None]:
        if not isinstance(db, FrozenModel):
            return self.model(db, corpus)
        if given := [name for name, value in asdict(self).items() if value not in (None, [])]:
            raise OptionError(f"'{corpus}' is frozen, so it takes no `{given[0]}`. Export it anew.")
        return db

    def models(self, db: Db, corpus: str) -> Models[None]:
        if isinstance(db, FrozenModel):
            self.answering(db, corpus)  # It refuses the options.
        options = replace(self, smoothing=None).options(db)
        options["smoothing"] = self.smoothing
        return db[corpus].models(**options)

    def model(self, db: Db, corpus: str) -> Model[None]:
        return db[corpus].model(**self.options(db))


@dataclass(frozen=True)
class Text:
    """The text to be scored."""

    paths: Paths = None
    text: Texts = None
    on: Annotated[str | None, option("CORPUS", "Use a stored corpus's text.")] = None
    text_column: TextColumn = None
    encoding: Encoding = None
    quoting: Quoting = None
    tagged: Tagged = False
    skip_bad: SkipBad = False

    def options(self) -> dict[str, Any]:
        return asdict(self) | {"paths": self.paths or None, "text": self.text or None}


@dataclass(frozen=True)
class Ranking:
    limit: Annotated[int | None, option("N", "How many rows; 0 for all. Default: 20.")] = None
    where: Where = None
    punctuation: Annotated[
        bool, flag("--punctuation", "Include n-grams that hold a punctuation mark.")
    ] = False
    stop_words: Annotated[
        str | None,
        option("FILE", "Leave out n-grams that hold a word of this list, or of a language's: en."),
    ] = None
    documents: Annotated[
        bool, flag("--documents", "Show in how many documents each n-gram occurs.")
    ] = False
    layer: Layer = None

    def options(self, limit: Callable[[int | None, int], int]) -> dict[str, Any]:
        return asdict(self) | {"limit": limit(self.limit, 20)}
