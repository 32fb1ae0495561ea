"""Commands that show counts."""

import re
from typing import Annotated

from typer import Argument, Option

from ngramdb.api.frames import unframed
from ngramdb.cli.commands import command
from ngramdb.cli.connection import Connection
from ngramdb.cli.options import CorpusName, Markers, Modelling, N, Plot, Ranking, Where
from ngramdb.cli.output import Output

Phrases = Annotated[list[str], Argument(metavar="PHRASE...", help="Phrases of any length.")]


@command("info emma")
def info(corpus: CorpusName, *, out: Output, store: Connection) -> None:
    """Show how many n-grams a corpus has at each order, markers included."""
    with store.read() as db:
        out.rows(unframed(db[corpus].info)())


@command("top emma -n 2", 'top emma --match "as * as"')
def top(
    corpus: CorpusName,
    *,
    n: Annotated[
        int | None, Option("-n", metavar="N", help="Their length. Default: 1, or that of --match.")
    ] = None,
    match: Annotated[
        str | None,
        Option(metavar="PATTERN", help="* is any word, and happ* any word that starts so."),
    ] = None,
    markers: Markers = False,
    padded: Annotated[
        bool, Option("--padded", help="Include markers as textbooks do, with n start markers.")
    ] = False,
    plot: Plot = None,
    ranking: Ranking,
    out: Output,
    store: Connection,
) -> None:
    """List the most frequent n-grams."""
    with store.read() as db:
        listing = ranking.options(out.limit)
        out.rows(
            unframed(db[corpus].top)(
                n, match=match, markers=markers, padded=padded, plot=plot, **listing
            )
        )


@command('count emma "Mr. Knightley" "I am very glad"')
def count(
    corpus: CorpusName, phrases: Phrases, *, where: Where = None, out: Output, store: Connection
) -> None:
    """Count phrases."""
    with store.read() as db:
        out.rows(unframed(db[corpus].count)(*phrases, where=where))


@command("spectrum emma -n 2 --plot spectrum.png")
def spectrum(
    corpus: CorpusName,
    *,
    n: N = 1,
    markers: Markers = False,
    plot: Plot = None,
    out: Output,
    store: Connection,
) -> None:
    """Show how many n-grams have each count, with Good-Turing's adjusted counts."""
    with store.read() as db:
        out.rows(unframed(db[corpus].spectrum)(n, markers=markers, plot=plot))


@command("matrix emma --top 10 --probabilities", 'matrix emma --contexts "i,you" --words "am,are"')
def matrix(
    corpus: CorpusName,
    *,
    probabilities: Annotated[
        bool, Option("--probabilities", help="A model's probabilities, not counts.")
    ] = False,
    contexts: Annotated[
        list[str] | None, Option(metavar="A,B,…", help="The rows. May be repeated.")
    ] = None,
    words: Annotated[
        list[str] | None, Option(metavar="A,B,…", help="The columns. May be repeated.")
    ] = None,
    top: Annotated[
        int | None, Option(metavar="N", help="Only the N most frequent contexts and words.")
    ] = None,
    plot: Plot = None,
    modelling: Modelling,
    out: Output,
    store: Connection,
) -> None:
    """Show contexts against words, at order 2 unless --order says otherwise."""
    with store.read() as db:
        out.rows(
            unframed(db[corpus].matrix)(
                probabilities=probabilities,
                contexts=_items(contexts),
                words=_items(words),
                top=top,
                plot=plot,
                **modelling.options(db),
            )
        )


def _items(lists: list[str] | None) -> list[str]:
    """A comma parts items, unless it stands alone as a token or inside a number."""
    comma = r"(?<=[^\s,]),(?!(?<=\d,)\d{3}\b)\s*(?=\S)"
    return [item for each in lists or () for item in re.split(comma, each)]
