"""The options that several commands share: single ones as types, and groups as classes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, Union, cast

from ngramdb.commands import typed_values
from ngramdb.commands.declaring import argument, flag, option, option_group, python_only

if TYPE_CHECKING:
    import pandas as pd

    from ngramdb.api.corpus import Corpus
    from ngramdb.api.frozen_model import FrozenModel
    from ngramdb.formats.records.frames import Frame

StrPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath]
Query: TypeAlias = str | Sequence[str]  # Text, or tokens that are taken as they are.
WordList: TypeAlias = StrPath | Iterable[str]
Named: TypeAlias = Union[str, "Corpus[Any]"]
AnyModel: TypeAlias = Union[StrPath, "Corpus[Any]", "FrozenModel[Any]"]
Table: TypeAlias = Union["pd.DataFrame", "Frame"]


def name_of(corpus: Named) -> str:
    """The name of a corpus that is given by its name, or as a `Corpus`."""
    if isinstance(corpus, os.PathLike) or not hasattr(corpus, "name"):
        return cast(str, corpus)  # What is no name is refused where it is looked up.
    return corpus.name


def names_of(corpora: Named | Sequence[Named]) -> list[str]:
    """The names of one corpus, or of several."""
    if isinstance(corpora, Iterable) and not isinstance(corpora, str):
        return [name_of(each) for each in corpora]
    return [name_of(corpora)]


PATTERN_HELP = "Words, with * for any, free*, happy|glad, {lemma}, _TAG, (very)? and !not; or CQL."

TextPaths = Annotated[
    Paths | None, argument("[PATH]...", "Files or folders; - is standard input.", many=True)
]
Texts = Annotated[
    str | Iterable[str] | None, option("TEXT", "The text itself, or several.", "--text", many=True)
]
Tokens = Annotated[
    Sequence[str] | Iterable[Sequence[str]] | None,
    python_only("Sentences as lists of tokens, or one flat list."),
]
Rows = Annotated[Table | None, python_only("A table, whose rows are documents.")]
Encoding = Annotated[str | None, option("NAME", "The files' encoding. Default: UTF-8.")]
Quoting = Annotated[
    str | None, option("KIND", "csv, or none if a table's quotation marks are all text.")
]
Where = Annotated[
    str | None, option("SQL", 'Only documents whose metadata meet a condition: "year >= 1900".')
]
Limit = Annotated[int | None, option("N", "How many rows; 0 for all.")]
Length = Annotated[int, option("N", "The length of the n-grams.", "-n")]
Layer = Annotated[
    str | None, option("NAME", "Count lemma, pos, xpos, feats or deprel in place of the words.")
]
Plot = Annotated[StrPath | None, option("FILE", "Draw it to a .png, .svg or .pdf file.")]
CountedOrder = Annotated[int | None, option("N", "The highest n that is counted, 1 to 10.")]
ModelOrder = Annotated[int | None, option("N", "The model's order. Default: the corpus's.")]
CacheWeights = Annotated[
    Sequence[float] | None,
    option(
        "A,B,C",
        "The weights of the cache's unigrams, bigrams and trigrams. Default: 0.07,0.05,0.03.",
        parse=typed_values.cache_weights,
    ),
]
Prune = Annotated[
    Sequence[int] | None,
    option(
        "0,0,1",
        "For each order, drop the n-grams with at most this count.",
        parse=typed_values.thresholds,
    ),
]


@option_group
class StoreOptions:
    """How a store is opened."""

    memory: Annotated[
        str | int | None,
        option("SIZE", "A memory limit, such as 2GB. Default: 40% of the machine's."),
    ] = None
    threads: Annotated[int | None, option("N", "How many threads. Default: one a core.")] = None
    wait: Annotated[
        float, option("SECONDS", "How long to wait while another process has the store.")
    ] = 5.0
    show_sql: Annotated[bool, flag("Print the queries to standard error.")] = False


@option_group
class FileOptions:
    """How files and their records are read."""

    text_column: Annotated[
        str | None,
        option("NAME", "The field that holds a record's text, as in doc.text. Default: text."),
    ] = None
    encoding: Encoding = None
    quoting: Quoting = None
    skip_bad: Annotated[
        bool, flag("Pass over records and files that cannot be read, and report them.")
    ] = False


@option_group
class InputOptions(FileOptions):
    """How any text is read, from files or not."""

    tagged: Annotated[bool, flag("The text is word_TAG or word/TAG, a sentence a line.")] = False
    unit: Annotated[
        str | None,
        option("NAME", "Make a document of each such element, as in sp, or of each sentence."),
    ] = None
    skip: Annotated[
        str | Sequence[str] | None,
        option("NAME,…", "Elements to leave out, besides TEI's speaker and stage. Or none."),
    ] = None
    columns: Annotated[
        str | Sequence[str] | None,
        option("NAME,…", "A vertical file's columns, as in word,xpos,lemma; _ leaves one out."),
    ] = None


@option_group
class TextOptions(InputOptions):
    """The ways to give a text that is to be scored or looked for, other than as paths."""

    text: Texts = None
    texts: Annotated[Iterable[str] | None, python_only("Several texts, each a document.")] = None
    tokens: Tokens = None
    frame: Rows = None
    on: Annotated[Named | None, option("CORPUS", "Use a stored corpus's text.")] = None


@option_group
class ReadingOptions:
    """How a new corpus, or another toolkit's model, makes sentences and tokens of text."""

    tokenizer: Annotated[
        StrPath | None,
        option(
            "NAME",
            "A tokenizer's name, a tokenizer.json, a SentencePiece .model, or hf:NAME.",
            choices="ngramdb.text.tokenizers.registry:TOKENIZERS",
        ),
    ] = None
    token_pattern: Annotated[
        str | None, option("REGEX", "Your own definition of a token, in place of `tokenizer`.")
    ] = None
    lowercase: Annotated[
        bool | None,
        flag("Whether case is folded. Default: for words and alpha.", "--lowercase/--keep-case"),
    ] = None
    normalize: Annotated[
        str | None,
        option("RULES", "ccnet: prepare text for a subword tokenizer as datatrove does. Or none."),
    ] = None
    sentences: Annotated[
        str | None,
        option(
            "MODE",
            "auto, prose, lines, documents or none. Default: auto for words and alpha, documents "
            "under ccnet, else lines.",
        ),
    ] = None
    language: Annotated[
        str | None, option("CODE", "The language, for sentences and words. Default: en.")
    ] = None
    start_token: Annotated[str | None, option("TOKEN", "The start marker. Default: <s>.")] = None
    end_token: Annotated[str | None, option("TOKEN", "The end marker. Default: </s>.")] = None


@option_group
class SettingOptions(ReadingOptions):
    """All the settings of a new corpus."""

    order: CountedOrder = None


@option_group
class SmoothingOptions:
    """How counts become probabilities."""

    order: ModelOrder = None
    smoothing: Annotated[
        str | None,
        option(
            "METHOD",
            "The method. Default: kneser-ney.",
            many=True,
            choices="ngramdb.models.live.methods.registry:METHODS",
        ),
    ] = None
    k: Annotated[float | None, option("K", "add-k's k. Default: 1.", "--k")] = None
    discount: Annotated[
        float | None, option("D", "absolute's discount (0.75), or a single one for kneser-ney.")
    ] = None
    weights: Annotated[
        Sequence[float] | None,
        option(
            "W1,W2,…",
            "jelinek-mercer's weights, unigrams first. Default: 0.5.",
            parse=typed_values.weights,
        ),
    ] = None
    vocabulary_size: Annotated[int | None, option("V", "Use this V in the formulas.")] = None


@option_group
class ModelOptions(SmoothingOptions):
    """All that describes a model, but for its corpus."""

    mix: Annotated[
        AnyModel | Sequence[AnyModel] | Mapping[Any, float | None] | None,
        option(
            "OTHER[=WEIGHT]",
            "Other models to interpolate with, each perhaps with its weight.",
            many=True,
            parse=typed_values.TypedMix,
        ),
    ] = None
    tune_on: Annotated[
        Paths | Named | None,
        option(
            "PATH", "Fit the weights of `mix`, `cache` or jelinek-mercer to this text.", many=True
        ),
    ] = None
    cache: Annotated[
        int | None, option("N", "Adapt to each document, by the n-grams of its last N tokens.")
    ] = None
    cache_weights: CacheWeights = None


@option_group
class PruningOptions:
    """How a written model is made smaller."""

    prune: Prune = None
    max_ngrams: Annotated[
        int | None, option("N", "Prune by entropy to at most N n-grams in all.")
    ] = None
    prune_entropy: Annotated[
        float | None,
        option("THETA", "Drop n-grams whose loss raises perplexity by less than this share."),
    ] = None
    vocabulary: Annotated[
        WordList | None, option("FILE", "Keep only the n-grams of these words, a word a line.")
    ] = None
    quantize: Annotated[
        int | None, option("BITS", "Make an .ngm file small, with 4 to 16 bits for each number.")
    ] = None


@option_group
class RankingOptions:
    """What a ranked list leaves out, and where it is cut."""

    limit: Limit = 20
    where: Where = None
    punctuation: Annotated[bool, flag("Include n-grams that hold a punctuation mark.")] = False
    stop_words: Annotated[
        WordList | None,
        option("FILE", "Leave out n-grams that hold a word of this list, or of a language's: en."),
    ] = None
    documents: Annotated[bool, flag("Show in how many documents each n-gram occurs.")] = False
    layer: Layer = None


@option_group
class EngineOptions:
    """Where the work is done."""

    engine: Annotated[str, option("NAME", "What does the work: duckdb or spark.")] = "duckdb"
    master: Annotated[str | None, option("URL", "The Spark master. Default: a local Spark.")] = None
