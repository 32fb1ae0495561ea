"""The words that stand near a pattern's matches, by surface co-occurrence (Evert 2008)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.analysis.association import MEASURES, measures, ranking
from ngramdb.analysis.collocations import MAX_WINDOW
from ngramdb.analysis.ranking import Listing, Ranks
from ngramdb.commands import counting
from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.runtime.arrays import Ints, ranges
from ngramdb.runtime.pool import in_parallel
from ngramdb.search.matching import Hits, matches, places_of
from ngramdb.search.misses import explain_doubts, explain_misses, explained_if_empty
from ngramdb.search.pattern import Pattern
from ngramdb.store import ngrams
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import selection
from ngramdb.store.pages import WORD
from ngramdb.store.sql import union_all
from ngramdb.store.tables import WORDS

# Where a token stands. One between two matches may be on both sides, so these are bits.
_LEFT, _RIGHT, _IN_MATCH = 1, 2, 4


def check_span(left: int, right: int) -> None:
    """Refuse a span that is negative, or wider than the limit."""
    check_whole("`left`", left, 0, MAX_WINDOW)
    check_whole("`right`", right, 0, MAX_WINDOW)


def collocates(session: Session, entry: Entry, options: counting.Collocates) -> Iterator[pa.Table]:
    """The words within the span of a pattern's matches, ranked by a measure of association."""
    entry.require_sentences("collocates")
    read = partial(Pattern.of, session, entry, literal=options.literal, cql=options.cql)
    pattern, by = read(options.pattern), ranking(options.by)
    versus = None if options.versus is None else read(options.versus)
    check_span(options.left, options.right)
    check_whole("`min_count`", options.min_count, 0)
    if not options.left + options.right:
        raise OptionError("`left` and `right` cannot both be 0.")
    if versus and by not in ("log_dice", counting.Collocates.by):
        raise UsageError(f"`versus` ranks by the difference in log_dice, so `by` cannot be {by}.")
    only = None
    if options.only is not None:
        only = Pattern.of_token(session, entry, options.only, "`only`")
        options = replace(options, punctuation=True)  # The pattern says which tokens are wanted.

    counter = _Counter(session, entry, options, only)
    listing = Listing(session, entry, options)
    if versus:
        return _contrasted(counter, listing, pattern, versus)
    rows = f"""FROM (\n{counter.measured(pattern, "near")}\n)
        WHERE count >= {max(options.min_count, 1)} AND {listing.allowed(WORDS.of(entry), ["w0"])}"""
    # G² is as high for a word that shuns the pattern, which belongs at the other end.
    score = "sign(pmi) * log_likelihood" if by == "log_likelihood" else by
    shown = ["count", '"left"', '"right"', *MEASURES]
    ranks = Ranks(1, rows, score, shown, _places("near"), counter.documents, "collocate")
    ranked = listing.ranked(WORDS.of(entry), ranks, options.limit)
    return explained_if_empty(ranked, pattern, counter.limits | listing.limits)


class _Counter:
    """Counts the words around patterns. With `only`, the tokens that fit it are the only words.

    The other tokens still take their places in a span, and count towards the size of the text.
    """

    def __init__(
        self, session: Session, entry: Entry, options: counting.Collocates, only: Pattern | None
    ) -> None:
        self.session, self.entry, self.options, self.only = session, entry, options, only
        self.documents = selection.matching(session, entry, options.where)
        # The options that can leave a list empty, by name.
        self.limits: dict[str, object] = {"min_count": True, "only": only is not None}
        self.column = entry.layer or WORD
        if only is None:
            session.temporary("frequencies", ngrams.counted(entry, 1, documents=self.documents))
            total = "(SELECT sum(count) FROM frequencies)"
        else:
            self._count_frequencies(only)
            total = ngrams.total(entry, 1, False, self.documents)
        self.tokens = int(session.value(f"SELECT {total}") or 0)

    def _count_frequencies(self, only: Pattern) -> None:
        """Make the table `frequencies`, of how often each word fits `only`."""
        self.session.temporary("fitting", "SELECT 0 AS w0, 0::BIGINT AS count LIMIT 0")
        for hits in matches(only, self.documents):
            tokens = pa.table({"w0": hits.page.columns[self.column].take(hits.start)})
            self.session.run(
                "INSERT INTO fitting SELECT w0, count(*) FROM tokens GROUP BY w0", tokens=tokens
            )
        self.session.temporary(
            "frequencies", "SELECT w0, sum(count)::BIGINT AS count FROM fitting GROUP BY w0"
        )
        if not self.session.value("SELECT count(*) FROM frequencies"):
            explain_misses([only], {"where": self.options.where})

    def measured(self, pattern: Pattern, table: str) -> str:
        """A query for the counts and the measures of each word that is near the pattern.

        It reads a new `table`, which has the `uses` of each word by `side` and `document`.
        """
        session, options = self.session, self.options
        session.temporary(
            table, "SELECT 0 AS w0, 0 AS side, 0 AS document, 0::BIGINT AS uses LIMIT 0"
        )
        pages = matches(pattern, self.documents, also=self.only.columns if self.only else ())
        found, span, total = 0, 0, self.tokens
        spans = partial(_spans, self.column, options, self.only)
        for each in in_parallel(spans, pages, session.threads):
            found += each.matches
            span += each.near
            total -= each.within
            session.run(
                f"""INSERT INTO {table}
                SELECT w0, side, {"document" if options.documents else 0}, count(*)
                FROM tokens GROUP BY ALL""",
                tokens=each.tokens,
            )
        scores = measures(
            "count", f"{span}::DOUBLE", "outside::DOUBLE", f"{total}::DOUBLE", f"{found} + outside"
        )
        return f"""SELECT w0, count, "left", "right", {scores}
            FROM (
            SELECT w0,
            any_value(count) - coalesce(sum(uses) FILTER (side = {_IN_MATCH}), 0) AS outside,
            coalesce(sum(uses) FILTER (side < {_IN_MATCH}), 0)::BIGINT AS count,
            coalesce(sum(uses) FILTER (side & {_LEFT} > 0), 0)::BIGINT AS "left",
            coalesce(sum(uses) FILTER (side & {_RIGHT} > 0), 0)::BIGINT AS "right"
            FROM frequencies
            JOIN {table} USING (w0)
            GROUP BY w0
            )
            WHERE count > 0"""


def _places(table: str) -> str:
    """A query for the words near a match, and their documents, in a table that `measured` made."""
    return f"FROM {table} WHERE side < {_IN_MATCH}"


def _contrasted(
    counter: _Counter, listing: Listing, pattern: Pattern, versus: Pattern
) -> Iterator[pa.Table]:
    """The words whose logDice differs most between two patterns, with the first's at the top."""
    options, vocabulary = counter.options, WORDS.of(counter.entry)
    # A word that is never near one pattern has no logDice with it. That counts as 0, or as the
    # other score if that is lower, so that no word leans to a pattern that it was never seen with.
    rows = f"""SELECT w0, coalesce(ours.count, 0) AS count,
        coalesce(theirs.count, 0) AS versus_count,
        ours.log_dice, theirs.log_dice AS versus_log_dice,
        coalesce(ours.log_dice, least(theirs.log_dice, 0))
        - coalesce(theirs.log_dice, least(ours.log_dice, 0)) AS difference
        FROM (\n{counter.measured(pattern, "near")}\n) ours
        FULL JOIN (\n{counter.measured(versus, "near_versus")}\n) theirs USING (w0)
        WHERE greatest(ours.count, theirs.count) >= {options.min_count}
        AND {listing.allowed(vocabulary, ["w0"])}"""
    shown = ["count", "versus_count", "log_dice", "versus_log_dice", "difference"]
    places = union_all([_places("near"), _places("near_versus")])
    ranks = Ranks(1, rows, "abs(difference)", shown, places, counter.documents, "collocate")
    best = pa.concat_tables(listing.ranked(vocabulary, ranks, options.limit))
    for each, table in ((pattern, "near"), (versus, "near_versus")):
        if len(best) and counter.session.value(f"SELECT count(*) FROM ({_places(table)})"):
            explain_doubts([each])
        else:
            explain_misses([each], counter.limits | listing.limits)
    return iter([best.sort_by([("difference", "descending"), ("collocate", "ascending")])])


class _Spans(NamedTuple):
    """What one page has in and around its matches. No token counts twice."""

    matches: int
    within: int  # How many tokens are in a match.
    near: int  # How many others are near one.
    tokens: pa.Table  # Each of both kinds that is counted as a word: `w0`, `side` and `document`.


def _spans(column: str, options: counting.Collocates, only: Pattern | None, hits: Hits) -> _Spans:
    """Find the tokens in and around one page's hits. `column` has the ids that are counted."""
    page = hits.page
    sides = np.zeros(page.offsets[-1], np.uint8)

    def mark(side: int, width: int, nearest: Ints, step: int, room: Ints) -> None:
        """From each hit's `nearest` token outwards, as far as its sentence has `room`."""
        is_near = np.zeros(len(sides), bool)
        for distance in range(width):
            is_near[nearest.compress(room > distance) + step * distance] = True
        np.bitwise_or(sides, is_near.view(np.uint8) * np.uint8(side), out=sides)

    mark(_LEFT, options.left, hits.start - 1, -1, hits.start - page.offsets.take(hits.sentence))
    mark(_RIGHT, options.right, hits.stop, 1, page.offsets.take(hits.last + 1) - hits.stop)
    for part in hits.in_parts():
        sides[ranges(part.start, part.stop - part.start)] = _IN_MATCH
    places = np.flatnonzero(sides != 0)
    within = int(np.count_nonzero(sides == _IN_MATCH))
    near = len(places) - within
    if only:
        places = np.intersect1d(places, places_of(only, page), assume_unique=True)
    tokens = {"w0": page.columns[column].take(places), "side": sides.take(places)}
    if options.documents:
        tokens["document"] = page.document.take(page.sentence_of(places))
    return _Spans(len(hits.start), within, near, pa.table(tokens))
