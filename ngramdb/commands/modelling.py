"""The commands that make, ask and compare language models."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, Union

from ngramdb.commands.declaring import (
    Job,
    Subject,
    argument,
    arguments,
    command,
    flag,
    option,
    python_only,
)
from ngramdb.commands.groups import (
    CacheWeights,
    Encoding,
    FileOptions,
    Limit,
    ModelOptions,
    ModelOrder,
    Named,
    Paths,
    Plot,
    PruningOptions,
    Query,
    Rows,
    SettingOptions,
    SmoothingOptions,
    StrPath,
    TextOptions,
    TextPaths,
    Texts,
)

if TYPE_CHECKING:
    from ngramdb.api.frozen_model import FrozenModel

AnyModel: TypeAlias = Union[Named, StrPath, "FrozenModel[Any]"]  # A corpus, a file, or a model.

Word = Annotated[Query, argument("WORD", "One word.")]
Context = Annotated[
    Query, option("TEXT", "The words before it. Begin with <s> to start a sentence.")
]
Typed = Annotated[str, argument("[TYPED]", "The start of a sentence.")]
Partial = Annotated[bool, flag("Finish the last word even if it is a word already.")]
Spell = Annotated[
    str | None,
    option(
        "HOW",
        "Write a subword model's ARPA file by token id.",
        choices="ngramdb.models.frozen.token_ids:SPELLINGS",
    ),
]
ModelFile = Annotated[
    StrPath, argument("FILE", ".arpa or .ngm for a model; .counts or .parquet for counts.")
]


@arguments
class MakeModel(ModelOptions):
    """Make a language model over the counts; by default Kneser-Ney, at the corpus's order.

    Returns:
        A `Model`. It holds no counts, so it sees documents that are added later.

    Example:
        >>> db["harbour"].model(2, smoothing="witten-bell")
        Model('harbour', smoothing='witten-bell', order=2)
    """

    order: ModelOrder = None


@arguments
class MakeModels(ModelOptions):
    """Make a model for each of several methods, to be asked side by side.

    Returns:
        `Models`, whose `prob`, `steps` and `perplexity` give tables with the column `smoothing`.

    Example:
        >>> both = db["harbour"].models(2, smoothing=["mle", "laplace"])
        >>> both.prob("boats", "the")[["smoothing", "probability"]]
          smoothing  probability
        0       mle     0.087591
        1   laplace     0.040000
    """

    order: ModelOrder = None
    _: KW_ONLY
    smoothing: Annotated[Sequence[str], python_only("The methods.")] = ()  # type: ignore[assignment]


@arguments
class MixedWith:
    """Interpolate a frozen model with others, which are frozen or in files.

    Returns:
        The mixture, as a `FrozenModel`.

    Example:
        >>> harbour, kitchen = (db[name].model().freeze() for name in ("harbour", "kitchen"))
        >>> harbour.mixed_with({kitchen: 0.25}).order
        5
    """

    mix: Annotated[Any, python_only("A model, several, or a mapping of models to their weights.")]
    _: KW_ONLY
    tune_on: Annotated[Paths | None, python_only("Fit the weights to the text of these files.")] = (
        None
    )


@arguments
class WithCache:
    """Let a frozen model adapt to the document in hand.

    Returns:
        A `CachedModel`, for `score`, `perplexity`, `prob`, `next`, `complete` and `keystrokes`.

    Example:
        >>> frozen = db["harbour"].model().freeze()
        >>> frozen.with_cache(200).cache_weights
        (0.07, 0.05, 0.03)
    """

    cache: Annotated[int, python_only("How many of a document's last tokens the cache holds.")]
    _: KW_ONLY
    cache_weights: CacheWeights = None
    tune_on: Annotated[Paths | None, python_only("Fit the weights to the text of these files.")] = (
        None
    )


@arguments
class Load(SettingOptions):
    """Open a model's file. Unless it is `.ngm`, it takes the options that say how to read text.

    Returns:
        A `FrozenModel`.

    Example:
        >>> db["harbour"].export("harbour.ngm")
        >>> round(ngramdb.load("harbour.ngm").log10("The boats went out."), 3)
        -4.058
    """

    path: Annotated[StrPath, python_only("An .ngm or ARPA file, or one of KenLM's binaries.")]
    _: KW_ONLY
    encoding: Encoding = None


@command(
    Job.ASK,
    Subject.MODEL,
    'prob emma glad --context "i am very"',
    'prob emma glad --context "very" --steps',
    compares_methods=True,
)
class Prob:
    """Give a word's probability after a context.

    Returns:
        `prob` gives the number. `explain` gives `probability` and `log10`, with the `context` and
        the `word` as they were read.

    Example:
        >>> round(db["harbour"].model(2).prob("boats", context="the"), 4)
        0.082
    """

    word: Word
    context: Context = ""


@command(Job.ASK, Subject.MODEL, compares_methods=True)
class Steps:
    """Show how a word's probability comes about, a level at a time.

    Returns:
        A row for each level, from the unigram up, with its counts and its `probability`.

    Example:
        >>> db["harbour"].model(2).steps("boats", "the")[["count", "probability"]]
           count  probability
        0      5     0.008794
        1     12     0.081985
    """

    word: Word
    context: Context = ""


@command(
    Job.ASK,
    Subject.MODEL,
    'next emma "i am very"',
    'next emma "i am sure you will be very" --longest',
)
class Next:
    """List the likeliest next words.

    The end marker and <unk> are among them.

    Returns:
        `word` and `probability`. With `longest`, also the word's `count` there, and how many of
        the context's tokens were `matched`.

    Example:
        >>> db["harbour"].model().next("the boats", limit=2)
           word  probability
        0    go     0.302848
        1  went     0.071857
    """

    context: Annotated[Query, argument("[CONTEXT]", "The words so far.")] = ""
    _: KW_ONLY
    prefix: Annotated[str, option("P", "Only words that start so.")] = ""
    limit: Limit = 10
    longest: Annotated[
        bool, flag("Count what followed the context's longest ending in the corpus, however long.")
    ] = False


@command(Job.ASK, Subject.MODEL, 'complete emma "I am very gl"', "complete emma --words 3")
class Complete:
    """Offer ways to go on with a sentence, as a keyboard would.

    In a terminal, it starts a prompt if nothing is typed.

    Returns:
        `completion` and `probability`.

    Example:
        >>> db["harbour"].model().complete("the bo", limit=1)
          completion  probability
        0      boats     0.116216
    """

    typed: Typed = ""
    _: KW_ONLY
    words: Annotated[int, option("N", "The most words that a suggestion has.")] = 1
    limit: Limit = 5
    partial: Partial = False
    typos: Annotated[int, option("1", "Let the half-typed word hold one slip.")] = 0


@command(Job.ASK, Subject.MODEL, 'choose emma "over their|there by the *"')
class Choose:
    """Give the likeliest sentences among alternatives and blanks.

    Write a|b for either word, (set up|carry out) for either phrase, * for any word, and free* for
    any word that starts so.

    Returns:
        `text`, its `log10`, and its `share` of the probability of all that could be chosen.

    Example:
        >>> list(db["harbour"].model().choose("The boats go|goes * on the tide.", limit=1).text)
        ['The boats go out on the tide.']
    """

    sentence: Annotated[str, argument("SENTENCE", "One sentence, with its alternatives.")]
    _: KW_ONLY
    limit: Annotated[int | None, option("N", "How many rows, up to 1,000.")] = 5


@command(
    Job.ASK,
    Subject.MODEL,
    'correct emma --text "I am vrey glad to see yuo."',
    "correct books letter.txt --per word",
)
class Correct(FileOptions):
    """Mend a text's spelling, and leave all else as it was written.

    Real words in the wrong place are mended too. A terminal gets the text itself, unless you ask
    for a format.

    Returns:
        For documents: `document`, the mended `text`, and the number of `corrections`. For the
        words that are changed: `document`, `start`, `end`, `written` and `correction`.

    Example:
        >>> db["harbour"].model().correct(text="The baots went out on teh tide.").text[0]
        'The boats went out on the tide.'
    """

    paths: TextPaths = None
    _: KW_ONLY
    per: Annotated[str, option("UNIT", "A row is a document, or a word that is changed.")] = (
        "document"
    )
    text: Texts = None
    texts: Annotated[Iterable[str] | None, python_only("Several texts, each a document.")] = None
    frame: Rows = None


@arguments
class HalfTyped:
    """Give the last word, if `complete` would finish it rather than follow it.

    Returns:
        That word, or else an empty string.

    Example:
        >>> db["harbour"].model().half_typed("the bo")
        'bo'
    """

    typed: Typed
    _: KW_ONLY
    partial: Partial = False


@command(Job.ASK, Subject.MODEL)
class Completed:
    """Give the typed text once it has taken one of `complete`'s suggestions.

    Returns:
        The text.

    Example:
        >>> db["harbour"].model().completed("The bo", "boats")
        'The boats '
    """

    typed: Typed
    completion: Annotated[str, argument("COMPLETION", "The suggestion.")]
    _: KW_ONLY
    partial: Partial = False


@command(
    Job.ASK,
    Subject.MODEL,
    'score emma --text "I am very glad." --per token',
    "score books candidates.txt --per line",
)
class Score(TextOptions):
    """Score each sentence, line, document, token or word of a text.

    Returns:
        For sentences, lines and documents: `tokens`, `oov`, `probability`, `log10`, `nats` and
        `perplexity`. For tokens and words: `probability`, `log10`, `bits` and `oov`. Other columns
        say where each stands.

    Example:
        >>> db["harbour"].model().score(text="The boats went out.")[["tokens", "log10"]]
           tokens     log10
        0       6 -4.058354
    """

    paths: TextPaths = None
    _: KW_ONLY
    per: Annotated[
        str, option("UNIT", "A row is a sentence, line, document, token, or word as written.")
    ] = "sentence"
    start: Annotated[bool, flag("Leave the start marker out.")] = True
    end: Annotated[bool, flag("Leave the end marker out.")] = True
    entropy: Annotated[bool, flag("With each token or word, the entropy of the next one.")] = False
    group_by: Annotated[
        str | Sequence[str],
        option(
            "FIELD",
            "Read consecutive records with one value as one text. Each record keeps its row.",
            many=True,
        ),
    ] = ()


@command(
    Job.ASK,
    Subject.MODEL,
    "perplexity books test.txt",
    "perplexity emma-train --on emma-test --smoothing katz --smoothing witten-bell",
    compares_methods=True,
)
class Perplexity(TextOptions):
    """Measure how well a model predicts a text.

    Returns:
        An object with `sentences`, `tokens`, `oov`, `zeros`, `log10`, `nats`, `bits`,
        `perplexity` and `perplexity_known`.

    Example:
        >>> round(db["harbour"].model().perplexity(text="The boats went out.").perplexity, 2)
        4.75
    """

    paths: TextPaths = None


@command(Job.ASK, Subject.MODEL, "keystrokes books test.txt --limit 5 --cache 200")
class Keystrokes(TextOptions):
    """Measure how many keys complete would save on a text.

    The typist takes each word, with one key, as soon as it is offered.

    Returns:
        An object with the text's `characters`, the typist's `keystrokes`, and the share `saved`.

    Example:
        >>> db["harbour"].model().keystrokes(text="The boats went out.").characters
        20
    """

    paths: TextPaths = None
    _: KW_ONLY
    limit: Annotated[int, option("N", "How many words are offered at each key.")] = 3


@command(Job.ASK, Subject.MODEL, 'generate emma --count 3 --prompt "She was" --seed 1')
class Generate:
    """Sample text from a model.

    Returns:
        `text`, with a row for each.

    Example:
        >>> db["harbour"].model().generate(prompt="The boats", top_k=1, max_tokens=2)
                       text
        0  the boats go out
    """

    count: Annotated[int, option("N", "How many texts.")] = 1
    _: KW_ONLY
    prompt: Annotated[str, option("TEXT", "How each begins.")] = ""
    seed: Annotated[int | None, option("S", "The same seed gives the same text.")] = None
    temperature: Annotated[
        float, option("T", "Below 1 favours likely words; above 1, rare ones.")
    ] = 1.0
    top_k: Annotated[int | None, option("K", "Draw from the K likeliest words.")] = None
    max_tokens: Annotated[int, option("N", "The most tokens to add.")] = 50


@command(
    Job.ASK,
    Subject.MODEL,
    "export books books.arpa.gz --prune 0,0,1",
    "export books books.ngm --max-ngrams 1000000",
    "export books books.counts",
    is_served=False,
)
class Export(PruningOptions):
    """Write a model as an ARPA or a frozen file, or write the counts.

    Returns:
        Nothing.

    Example:
        >>> db["harbour"].model(3).export("harbour.arpa", prune=[0, 0, 1])
    """

    path: ModelFile
    _: KW_ONLY
    spell: Spell = None


@arguments
class ExportCorpus(PruningOptions, ModelOptions):
    """Write a corpus's model as an ARPA or a frozen file, or write its counts.

    Returns:
        Nothing.

    Example:
        >>> db["harbour"].export("harbour.counts", order=2)
    """

    path: ModelFile
    _: KW_ONLY
    spell: Spell = None


@arguments
class Freeze(PruningOptions):
    """Lay the model out for lookup, as it is now.

    Returns:
        A `FrozenModel`, which needs no store.

    Example:
        >>> round(db["harbour"].model().freeze().log10("The boats went out."), 3)
        -4.058
    """


@command(Job.COMPARE, Subject.STORE, "compare emma persuasion --plot compare.png")
class Compare(SmoothingOptions):
    """Score each corpus under each one's model.

    The models have the corpora's joint vocabulary.

    Returns:
        `model`, `text`, `perplexity`, `oov`, and whether it is the model's own `training` text.

    Example:
        >>> db.compare(["harbour", "kitchen"])[["model", "text", "oov"]]
             model     text  oov
        0  harbour  harbour    0
        1  harbour  kitchen   69
        2  kitchen  harbour  425
        3  kitchen  kitchen    0
    """

    corpora: Annotated[Sequence[Named], argument("CORPUS...", "Two corpora or more.", many=True)]
    _: KW_ONLY
    plot: Plot = None


@command(Job.COMPARE, Subject.STORE, "classify tweets.jsonl --among english --among french")
class Classify(TextOptions, SmoothingOptions):
    """Say which model finds each document likeliest.

    That can tell its language or its author.

    Returns:
        `document`, the likeliest `corpus`, its `probability`, and the document's fields.

    Example:
        >>> db.classify(text="Melt the butter.")[["document", "corpus"]]
          document   corpus
        0   text-1  kitchen
    """

    paths: TextPaths = None
    _: KW_ONLY
    among: Annotated[
        AnyModel | Sequence[AnyModel] | None,
        option(
            "MODEL", "A corpus or a model's file to choose among. Default: every corpus.", many=True
        ),
    ] = None
