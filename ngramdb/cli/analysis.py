"""Commands that analyse corpora, and compare them."""

from typing import Annotated

from ngramdb.analysis.association import RANKINGS
from ngramdb.cli.commands import command
from ngramdb.cli.connection import Db
from ngramdb.cli.counts import Phrases
from ngramdb.cli.declaring import argument, flag, option
from ngramdb.cli.options import (
    CorpusName,
    Limit,
    Literal,
    N,
    PatternText,
    Plot,
    Ranking,
    Smoothing,
    Text,
    Where,
)
from ngramdb.cli.output import Output

Measure = Annotated[str, option("MEASURE", f"Rank by {', '.join(RANKINGS)}.")]
Left = Annotated[int, option("N", "How many tokens before a match are near it.")]
Right = Annotated[int, option("N", "How many after it.")]


@command("compare emma persuasion --plot compare.png")
def compare(
    db: Db,
    corpora: Annotated[list[str], argument("CORPUS...", "Two corpora or more.")],
    *,
    plot: Plot = None,
    smoothing: Smoothing,
) -> None:
    """Score each corpus under each one's model, over their joint vocabulary."""
    db.compare(corpora, plot=plot, **smoothing.options(db))


@command("classify tweets.jsonl --among english --among french")
def classify(
    db: Db,
    *,
    among: Annotated[
        list[str] | None,
        option("CORPUS", "A candidate. May be repeated. Default: all the corpora."),
    ] = None,
    text: Text,
    smoothing: Smoothing,
) -> None:
    """Say which corpus's model finds each document likeliest, as for a language or an author."""
    db.classify(among=among or None, **text.options(), **smoothing.options(db))


@command("keywords emma persuasion", 'keywords speeches speeches --where "year >= 1900"')
def keywords(
    db: Db,
    corpus: CorpusName,
    reference: Annotated[str, argument("REFERENCE", "The corpus to compare with.")],
    *,
    n: N = 1,
    under_used: Annotated[bool, flag("--under-used", "The under-used ones first.")] = False,
    reference_where: Annotated[
        str | None, option("SQL", "The reference's documents. In one corpus: those --where leaves.")
    ] = None,
    ranking: Ranking,
    out: Output,
) -> None:
    """List the n-grams that a corpus uses more than another does."""
    found, listing = db[corpus].keywords, ranking.options(out.limit)
    found(reference, n, under_used=under_used, reference_where=reference_where, **listing)


@command("collocations emma", "collocations emma very --window 3 --by log_dice")
def collocations(
    db: Db,
    corpus: CorpusName,
    word: Annotated[str | None, argument("[WORD]", "Only pairs with this word.")] = None,
    *,
    by: Measure = "log_likelihood",
    min_count: Annotated[int, option("N", "Only pairs seen this often.")] = 5,
    window: Annotated[int, option("N", "How far apart the words may be.")] = 1,
    ranking: Ranking,
    out: Output,
) -> None:
    """List the pairs of words that occur together more often than expected."""
    found, listing = db[corpus].collocations, ranking.options(out.limit)
    found(word, by=by, min_count=min_count, window=window, **listing)


@command('collocates emma "miss bates"', "collocates emma letter --left 0 --right 3 --by log_dice")
def collocates(
    db: Db,
    corpus: CorpusName,
    pattern: PatternText,
    *,
    left: Left = 5,
    right: Right = 5,
    min_count: Annotated[int, option("N", "Only words seen there this often.")] = 5,
    by: Measure = "log_likelihood",
    literal: Literal = False,
    ranking: Ranking,
    out: Output,
) -> None:
    """List the words that stand near a pattern, on its left and on its right."""
    found, listing = db[corpus].collocates, ranking.options(out.limit)
    found(pattern, left=left, right=right, min_count=min_count, by=by, literal=literal, **listing)


@command(
    'concordance emma "very happ*" --sort R1,L1', "concordance speeches war --sample 50 --show year"
)
def concordance(
    db: Db,
    corpus: CorpusName,
    pattern: PatternText,
    *,
    width: Annotated[
        int | None, option("N", "Characters on each side. Default: 60, or what a terminal holds.")
    ] = None,
    regex: Annotated[
        bool, flag("--regex", "Each word of the pattern is a regular expression.")
    ] = False,
    literal: Literal = False,
    case_sensitive: Annotated[
        bool, flag("--case-sensitive", "Match capitals as they were written.")
    ] = False,
    sort: Annotated[
        str, option("BY", "position, left, right, or a list such as R1,L2,match.")
    ] = "position",
    sample: Annotated[int | None, option("N", "So many hits, drawn at random.")] = None,
    seed: Annotated[int, option("S", "The same seed gives the same sample.")] = 0,
    show: Annotated[
        list[str] | None, option("FIELD", "Show a metadata field. May be repeated.")
    ] = None,
    where: Where = None,
    limit: Limit = None,
    offset: Annotated[int, option("N", "Leave out so many lines first.")] = 0,
    near: Annotated[str | None, option("WORD", "Only the matches that have it nearby.")] = None,
    left: Left = 5,
    right: Right = 5,
    out: Output,
) -> None:
    """Show every use of a pattern in its context, as it was written."""
    db[corpus].concordance(
        pattern,
        width=(out.terminal_width or 120) // 2 if width is None else width,
        regex=regex,
        literal=literal,
        case_sensitive=case_sensitive,
        sort=sort,
        sample=sample,
        seed=seed,
        show=show or (),
        where=where,
        limit=limit,
        offset=offset,
        near=near,
        left=left,
        right=right,
    )


@command('dispersion speeches "free*" --slices 10')
def dispersion(
    db: Db,
    corpus: CorpusName,
    pattern: PatternText,
    *,
    slices: Annotated[int, option("N", "Cut each document into so many, by sentences.")] = 100,
    where: Where = None,
    literal: Literal = False,
    limit: Annotated[int | None, option("N", "How many documents; 0 for all. Default: 20.")] = None,
    out: Output,
) -> None:
    """Show where a pattern falls in the documents that have it most."""
    found = db[corpus].dispersion
    found(pattern, slices=slices, where=where, literal=literal, limit=out.limit(limit, 20))


@command(
    "trend speeches freedom liberty --by year --plot trend.png",
    'trend speeches "free*" --by "year // 10 * 10 AS decade"',
)
def trend(
    db: Db,
    corpus: CorpusName,
    phrases: Phrases,
    *,
    by: Annotated[str, option("FIELD", "A metadata field, document, or an expression in SQL.")],
    smooth: Annotated[
        int, option("N", "Average each rate with those within N: years or other numbers, or days.")
    ] = 0,
    where: Where = None,
    literal: Literal = False,
    plot: Plot = None,
) -> None:
    """Show patterns' frequency a million tokens, for each value of a metadata field."""
    db[corpus].trend(*phrases, by=by, smooth=smooth, where=where, literal=literal, plot=plot)


@command("overlap books test.txt -n 8", "overlap crawl --on crawl -n 50 --passages")
def overlap(
    db: Db,
    corpus: CorpusName,
    *,
    n: N = 8,
    passages: Annotated[
        bool, flag("--passages", "A row for each shared run of tokens, with its source.")
    ] = False,
    text: Text,
) -> None:
    """Show what share of each document's n-grams the corpus already has."""
    db[corpus].overlap(n=n, passages=passages, **text.options())
