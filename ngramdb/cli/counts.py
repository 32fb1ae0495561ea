"""Commands that show counts."""

import re
from typing import Annotated, Any

from ngramdb.cli.commands import command
from ngramdb.cli.connection import Db
from ngramdb.cli.declaring import argument, flag, option
from ngramdb.cli.options import (
    PATTERN_HELP,
    CorpusName,
    Literal,
    Markers,
    Modelling,
    N,
    Plot,
    Ranking,
    Where,
)
from ngramdb.cli.output import Output

Phrases = Annotated[list[str], argument("PATTERN...", PATTERN_HELP)]


@command("info emma")
def info(db: Db, corpus: CorpusName) -> None:
    """Show how many n-grams a corpus has at each order, markers included."""
    db[corpus].info()


@command("top emma -n 2", 'top emma --match "as * as"')
def top(
    db: Db,
    corpus: CorpusName,
    *,
    n: Annotated[
        int | None, option("N", "Their length. Default: 1, or that of --match.", "-n")
    ] = None,
    match: Annotated[str | None, option("PATTERN", PATTERN_HELP)] = None,
    literal: Literal = False,
    min_count: Annotated[int, option("N", "Only those seen this often.")] = 1,
    max_count: Annotated[int | None, option("N", "Only those seen at most this often.")] = None,
    min_documents: Annotated[int, option("N", "Only those in this many documents.")] = 0,
    dispersion: Annotated[
        bool, flag("--dispersion", "Show each one's documents, and Gries's DP: 0 is even.")
    ] = False,
    markers: Markers = False,
    padded: Annotated[
        bool, flag("--padded", "Include markers as textbooks do, with n start markers.")
    ] = False,
    plot: Plot = None,
    ranking: Ranking,
    out: Output,
) -> None:
    """List the most frequent n-grams."""
    listing = ranking.options(out.limit)
    listing.update(
        literal=literal,
        min_count=min_count,
        max_count=max_count,
        min_documents=min_documents,
        dispersion=dispersion,
    )
    db[corpus].top(n, match=match, markers=markers, padded=padded, plot=plot, **listing)


@command('count emma "Mr. Knightley" "very happy|glad" "*ness"')
def count(
    db: Db, corpus: CorpusName, phrases: Phrases, *, where: Where = None, literal: Literal = False
) -> None:
    """Count words, phrases of any length, and patterns."""
    db[corpus].count(*phrases, where=where, literal=literal)


@command("spectrum emma -n 2 --plot spectrum.png")
def spectrum(
    db: Db,
    corpus: CorpusName,
    *,
    n: N = 1,
    markers: Markers = False,
    fit: Annotated[
        bool, flag("--fit", "Show Gale's averaged types, and the line fitted to them.")
    ] = False,
    plot: Plot = None,
) -> None:
    """Show how many n-grams have each count, with Good-Turing's adjusted counts."""
    db[corpus].spectrum(n, markers=markers, fit=fit, plot=plot)


@command("matrix emma --top 10 --probabilities", 'matrix emma --contexts "i,you" --words "am,are"')
def matrix(
    db: Db,
    corpus: CorpusName,
    *,
    probabilities: Annotated[
        bool, flag("--probabilities", "A model's probabilities, not counts.")
    ] = False,
    contexts: Annotated[list[str] | None, option("A,B,…", "The rows. May be repeated.")] = None,
    words: Annotated[list[str] | None, option("A,B,…", "The columns. May be repeated.")] = None,
    top: Annotated[int | None, option("N", "Only the N most frequent contexts and words.")] = None,
    plot: Plot = None,
    modelling: Modelling,
) -> None:
    """Show contexts against words, at order 2 unless --order says otherwise."""
    chosen: dict[str, Any] = {"contexts": _items(contexts), "words": _items(words), "top": top}
    db[corpus].matrix(probabilities=probabilities, plot=plot, **chosen, **modelling.options(db))


def _items(lists: list[str] | None) -> list[str]:
    """A comma parts items, unless it stands alone as a token or inside a number."""
    comma = r"(?<=[^\s,]),(?!(?<=\d,)\d{3}\b)\s*(?=\S)"
    return [item for each in lists or () for item in re.split(comma, each)]
