"""The commands that count and search in a corpus."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated

from ngramdb.commands import typed_values
from ngramdb.commands.declaring import Job, Subject, argument, arguments, command, flag, option
from ngramdb.commands.groups import (
    PATTERN_HELP,
    Length,
    Limit,
    ModelOptions,
    Named,
    Plot,
    Query,
    RankingOptions,
    TextOptions,
    TextPaths,
    Where,
)

PatternArgument = Annotated[Query, argument("PATTERN", PATTERN_HELP)]
PatternArguments = Annotated[Sequence[Query], argument("PATTERN...", PATTERN_HELP, many=True)]
Literally = Annotated[bool, flag("Take the whole pattern as plain text.")]
AsCql = Annotated[bool, flag("Take the pattern as CQL, though it has no [name= or [].")]
Match = Annotated[Query | None, option("PATTERN", PATTERN_HELP)]
MatchLength = Annotated[
    int | None, option("N", "Their length. Default: 1, or any that `match` has.", "-n")
]
MinDocuments = Annotated[int, option("N", "Only those in this many documents.")]
Markers = Annotated[bool, flag("Include n-grams that hold a marker.")]
Measure = Annotated[
    str, option("MEASURE", "What to rank by.", choices="ngramdb.analysis.association:RANKINGS")
]
Left = Annotated[int, option("N", "How many tokens before a match are near it.")]
Right = Annotated[int, option("N", "How many tokens after a match are near it.")]


@command(Job.LOOK, Subject.CORPUS, "info emma")
class Info:
    """Show how many n-grams a corpus has at each order.

    Markers are included.

    Returns:
        `n`, `types`, `total` and `singletons`.

    Example:
        >>> db["harbour"].info().head(2)
           n  types  total  singletons
        0  1    188    848          90
        1  2    420    800         305
    """


@command(Job.SEARCH, Subject.CORPUS, "top emma -n 2", 'top emma --match "as * as"')
class Top(RankingOptions):
    """List the most frequent n-grams.

    Returns:
        `ngram`, `count`, `share` and `per_million`. `frames` adds `fillers`, `dispersion` adds
        `documents` and `dp`, and `dispersion_by` adds `groups` to those.

    Example:
        >>> db["harbour"].top(2, limit=2)
             ngram  count     share   per_million
        0   in the     26  0.036932  34574.468085
        1  and the     19  0.026989  25265.957447
    """

    n: MatchLength = None
    _: KW_ONLY
    match: Match = None
    slot: Annotated[int | None, option("K", "List what fills the K-th part of `match`.")] = None
    literal: Literally = False
    cql: AsCql = False
    min_count: Annotated[int, option("N", "Only those seen this often.")] = 1
    max_count: Annotated[int | None, option("N", "Only those seen at most this often.")] = None
    min_documents: MinDocuments = 0
    dispersion: Annotated[bool, flag("Show each one's documents, and Gries's DP: 0 is even.")] = (
        False
    )
    dispersion_by: Annotated[
        str | None, option("FIELD", "Show DP over the values of a field, and not over documents.")
    ] = None
    frames: Annotated[bool, flag("List frames with one open slot, such as: the * of.")] = False
    markers: Markers = False
    padded: Annotated[bool, flag("Include markers as textbooks do, with n start markers.")] = False
    plot: Plot = None


@command(Job.SEARCH, Subject.CORPUS, 'count emma "Mr. Knightley" "very happy|glad" "*ness"')
class Count:
    """Count words, phrases of any length, and patterns.

    Returns:
        `ngram` and `count`, with a row for each pattern.

    Example:
        >>> db["harbour"].count("the boats", "wind|rain")
               ngram  count
        0  the boats     12
        1  wind|rain      6
    """

    phrase: PatternArguments
    _: KW_ONLY
    where: Where = None
    literal: Literally = False
    cql: AsCql = False


@command(
    Job.SEARCH,
    Subject.CORPUS,
    'concordance emma "very happ*" --sort R1,L1',
    "concordance speeches war --sample 50 --show year",
)
class Concordance:
    """Show every use of a pattern in its context, as it was written.

    Returns:
        `document`, `left`, `match`, `right`, `sentence` and `position`. The table shows as a
        concordance, and its `attrs["hits"]` is the number of all the matches.

    Example:
        >>> db["harbour"].concordance("the boats", limit=2)[["document", "match", "sentence"]]
           document      match  sentence
        0  1920.txt  the boats         1
        1  1920.txt  the boats         3
    """

    phrase: PatternArgument
    _: KW_ONLY
    width: Annotated[
        int, option("N", "Characters on each side. A terminal shows as many as it holds.")
    ] = 60
    regex: Annotated[bool, flag("Each word of the pattern is a regular expression.")] = False
    literal: Literally = False
    cql: AsCql = False
    case_sensitive: Annotated[bool, flag("Match capitals as they were written.")] = False
    sort: Annotated[
        str | Sequence[str], option("BY", "position, left, right, or a list such as R1,L2,match.")
    ] = "position"
    sample: Annotated[int | None, option("N", "So many hits, drawn at random.")] = None
    seed: Annotated[int, option("S", "The same seed gives the same sample.")] = 0
    show: Annotated[
        str | Sequence[str], option("FIELD", "Metadata fields to show.", many=True)
    ] = ()
    where: Where = None
    limit: Limit = None
    offset: Annotated[int, option("N", "Leave out so many lines first.")] = 0
    near: Annotated[
        Query | None, option("PATTERN", "Only the matches with such a token nearby.")
    ] = None
    left: Left = 5
    right: Right = 5
    form: Annotated[
        str | None, option("TOKENS", "Only the matches that top --match counts in this row.")
    ] = None
    slot: Annotated[
        int | None, option("K", "--form is what fills the K-th part of the pattern.")
    ] = None
    layer: Annotated[
        str | None, option("LAYER", "--form is made of this layer's labels, such as lemma or pos.")
    ] = None


@command(
    Job.SEARCH,
    Subject.CORPUS,
    'collocates emma "miss bates"',
    "collocates emma letter --left 0 --right 3 --by log_dice",
    "collocates emma happy --versus glad",
)
class Collocates(RankingOptions):
    """List the words that stand near a pattern.

    Returns:
        `collocate`, `count`, its counts on the `left` and the `right`, `log_likelihood`, `pmi`,
        `t_score` and `log_dice`. With `versus`: `collocate`, `count`, `versus_count`, `log_dice`,
        `versus_log_dice` and their `difference`.

    Example:
        >>> db["harbour"].collocates("boats", min_count=2, limit=2)[["collocate", "count"]]
          collocate  count
        0       out      8
        1        go      5
    """

    pattern: PatternArgument
    _: KW_ONLY
    left: Left = 5
    right: Right = 5
    min_count: Annotated[int, option("N", "Only words seen there this often.")] = 5
    by: Measure = "log_likelihood"
    only: Annotated[
        Query | None, option("PATTERN", "Count only the tokens that fit it, such as _ADJ.")
    ] = None
    versus: Annotated[
        Query | None, option("PATTERN", "List the words that tell the two patterns apart.")
    ] = None
    literal: Literally = False
    cql: AsCql = False


@command(
    Job.SEARCH,
    Subject.CORPUS,
    "collocations emma",
    "collocations emma very --window 3 --by log_dice",
)
class Collocations(RankingOptions):
    """List the pairs of words that go together more often than chance.

    Returns:
        `ngram`, `count`, `log_likelihood`, `pmi`, `t_score` and `log_dice`.

    Example:
        >>> db["harbour"].collocations(limit=2)[["ngram", "count"]]
            ngram  count
        0  in the     26
        1  go out      6
    """

    word: Annotated[str | None, argument("[WORD]", "Only pairs with this word.")] = None
    _: KW_ONLY
    by: Measure = "log_likelihood"
    min_count: Annotated[int, option("N", "Only pairs seen this often.")] = 5
    window: Annotated[int, option("N", "How far apart the words may be.")] = 1


@command(
    Job.SEARCH,
    Subject.CORPUS,
    "trend speeches freedom liberty --by year --plot trend.png",
    'trend speeches "free*" --by decade --by party',
    'trend speeches shall --relative-to "shall|will" --by "year // 25 * 25 AS period"',
)
class Trend:
    """Show how a pattern's frequency goes with a metadata field.

    Returns:
        The fields, `ngram`, `count`, `per_million` tokens, `per_million_words`, the group's
        `tokens` and `documents`, and `low` and `high`, which bound `per_million` at 95%. With
        `relative_to`, also its hits as `base`, and `share`, `share_low` and `share_high`.

    Example:
        >>> db["harbour"].trend("boats", by="year")[["year", "count"]]
           year  count
        0  1920      4
        1  1940      5
        2  1960      3
        3  1980      4
    """

    phrase: PatternArguments
    _: KW_ONLY
    by: Annotated[
        str | Sequence[str],
        option(
            "FIELD",
            "A metadata field, decade, century, document, or an expression in SQL. Up to two.",
            many=True,
        ),
    ]
    relative_to: Annotated[
        Query | None, option("PATTERN", "Also give each count as a share of this pattern's.")
    ] = None
    smooth: Annotated[
        int, option("N", "Average each rate with those within N: years or other numbers, or days.")
    ] = 0
    where: Where = None
    literal: Literally = False
    cql: AsCql = False
    plot: Plot = None


@command(Job.SEARCH, Subject.CORPUS, 'dispersion speeches "free*" --slices 10')
class Dispersion:
    """Show where a pattern falls in the documents that have it most.

    Returns:
        A row for each `slice` of a `document` that has a hit: the document's `hits`, the slice's
        `count`, and its first hit's `sentence`.

    Example:
        >>> db["harbour"].dispersion("boats", slices=2, limit=1)
           document  hits  slice  count  sentence
        0  1940.txt     5      1      4         2
        1  1940.txt     5      2      1        10
    """

    pattern: PatternArgument
    _: KW_ONLY
    slices: Annotated[int, option("N", "Cut each document into so many, by sentences.")] = 100
    where: Where = None
    literal: Literally = False
    cql: AsCql = False
    limit: Annotated[int | None, option("N", "How many documents; 0 for all.")] = 20


@command(Job.SEARCH, Subject.CORPUS, "spectrum emma -n 2 --plot spectrum.png")
class Spectrum:
    """Show how many n-grams have each count, as Good-Turing needs.

    Returns:
        `count`, `types`, and the adjusted counts `turing` and `smoothed`.

    Example:
        >>> db["harbour"].spectrum().head(2)[["count", "types"]]
           count  types
        0      1     90
        1      2     28
    """

    n: Length = 1
    _: KW_ONLY
    markers: Markers = False
    fit: Annotated[bool, flag("Show Gale's averaged types, and the line fitted to them.")] = False
    plot: Plot = None


@arguments
class UnseenMass:
    """Give Good-Turing's estimate of the chance that the next n-gram is a new one.

    Returns:
        N_1 / N.

    Example:
        >>> round(db["harbour"].unseen_mass(), 3)
        0.12
    """

    n: Length = 1
    _: KW_ONLY
    markers: Markers = False


@command(
    Job.SEARCH,
    Subject.CORPUS,
    "matrix emma --top 10 --probabilities",
    'matrix emma --contexts "i,you" --words "am,are"',
)
class Matrix(ModelOptions):
    """Show a table of contexts against the words that follow them.

    Returns:
        Padded counts, or probabilities, indexed by context and with a column for each word.

    Example:
        >>> db["harbour"].matrix(contexts=["the"], words=["boats", "wind"])
        word     boats  wind
        context
        the         12     6
    """

    order: Annotated[int | None, option("N", "The order. Default: 2.")] = None
    _: KW_ONLY
    probabilities: Annotated[bool, flag("A model's probabilities, not counts.")] = False
    contexts: Annotated[
        Sequence[Query] | None, option("A,B,…", "The rows.", many=True, parse=typed_values.items)
    ] = None
    words: Annotated[
        Sequence[str] | None, option("A,B,…", "The columns.", many=True, parse=typed_values.items)
    ] = None
    top: Annotated[int | None, option("N", "Only the N most frequent contexts and words.")] = None
    plot: Plot = None


@command(
    Job.COMPARE,
    Subject.CORPUS,
    "keywords emma persuasion",
    'keywords speeches --where "year >= 1900"',
    "keywords emma persuasion --match '*ness' --by log_ratio --min-count 5",
)
class Keywords(RankingOptions):
    """List the n-grams that a corpus uses more than another, or a part more than the rest.

    Returns:
        `ngram`, `count`, `reference_count`, `log_likelihood`, `log_ratio` and `p`.

    Example:
        >>> db["harbour"].keywords("kitchen", limit=2)[["ngram", "count", "reference_count"]]
           ngram  count  reference_count
        0  boats     16                0
        1     of     15                0
    """

    reference: Annotated[
        Named | None, argument("[REFERENCE]", "The corpus to compare with. Default: the same.")
    ] = None
    n: MatchLength = None
    _: KW_ONLY
    under_used: Annotated[bool, flag("The under-used ones first.")] = False
    reference_where: Annotated[
        str | None, option("SQL", "The reference's documents. In one corpus: those `where` leaves.")
    ] = None
    match: Match = None
    literal: Literally = False
    cql: AsCql = False
    min_count: Annotated[int, option("N", "Only those seen this often.")] = 0
    min_documents: MinDocuments = 0
    by: Annotated[
        str, option("MEASURE", "What to rank by.", choices="ngramdb.analysis.keywords:RANKINGS")
    ] = "log_likelihood"
    plot: Plot = None


@command(
    Job.COMPARE,
    Subject.CORPUS,
    "overlap books test.txt -n 4,8,13",
    "overlap crawl --on crawl -n 50 --passages",
)
class Overlap(TextOptions):
    """Show how much of each given document the corpus already has.

    Returns:
        `document`, its `ngrams`, how many were `found`, their `share`, the `longest` run of
        shared tokens, and `n`, in a row for each length. With `passages`: `document`, `source`,
        `tokens`, `text`, and its `start` and `end` among the document's characters.

    Example:
        >>> db["harbour"].overlap(text="The boats went out to dance.", n=[3, 4])
          document  ngrams  found  share  longest  n
        0   text-1       5      2   0.40        4  3
        1   text-1       4      1   0.25        4  4
    """

    paths: TextPaths = None
    n: Annotated[
        int | Sequence[int],
        option(
            "N",
            "The length of the n-grams, or several, as in 4,8,13.",
            "-n",
            parse=typed_values.lengths,
        ),
    ] = 8
    _: KW_ONLY
    passages: Annotated[bool, flag("A row for each shared run of tokens, with its source.")] = False
