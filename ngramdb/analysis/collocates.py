"""The words that stand near a pattern's matches, by surface co-occurrence (Evert 2008)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from ngramdb.analysis.association import MEASURES, measures, ranking
from ngramdb.analysis.collocations import MAX_WINDOW
from ngramdb.analysis.ranking import Listing, Ranks
from ngramdb.commands import counting
from ngramdb.errors import OptionError, check_whole
from ngramdb.runtime.arrays import Ints, ranges
from ngramdb.runtime.pool import in_parallel
from ngramdb.search.matching import Hits, matches
from ngramdb.search.misses import explained_if_empty
from ngramdb.search.pattern import Pattern
from ngramdb.store import ngrams
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import selection
from ngramdb.store.pages import WORD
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
    pattern = Pattern.of(session, entry, options.pattern, literal=options.literal, cql=options.cql)
    left, right, by = options.left, options.right, ranking(options.by)
    listing = Listing(session, entry, options)
    check_span(left, right)
    check_whole("`min_count`", options.min_count, 0)
    if not left + right:
        raise OptionError("`left` and `right` cannot both be 0.")
    documents, found = selection.matching(session, entry, options.where), 0
    session.temporary("near", "SELECT 0 AS w0, 0 AS side, 0 AS document, 0::BIGINT AS uses LIMIT 0")
    spans = partial(_spans, entry.layer or WORD, left, right, options.documents)
    for size, tokens in in_parallel(spans, matches(pattern, documents), session.threads):
        found += size
        session.run(
            f"""INSERT INTO near
            SELECT w0, side, {"document" if options.documents else 0}, count(*)
            FROM tokens GROUP BY ALL""",
            tokens=tokens,
        )

    vocabulary = WORDS.of(entry)
    allowed = listing.allowed(vocabulary, ["w0"])
    rows = f"""WITH words AS (
        SELECT w0, any_value(count) - coalesce(sum(uses) FILTER (side = {_IN_MATCH}), 0) AS outside,
        coalesce(sum(uses) FILTER (side < {_IN_MATCH}), 0)::BIGINT AS count,
        coalesce(sum(uses) FILTER (side & {_LEFT} > 0), 0)::BIGINT AS "left",
        coalesce(sum(uses) FILTER (side & {_RIGHT} > 0), 0)::BIGINT AS "right"
        FROM (\n{ngrams.counted(entry, 1, documents=documents)}\n)
        LEFT JOIN near USING (w0)
        GROUP BY w0
        )
        SELECT w0, count, "left", "right",
        {measures("count", "span", "outside::DOUBLE", "total", f"{found} + outside")}
        FROM words, (SELECT sum(count)::DOUBLE AS span, sum(outside)::DOUBLE AS total FROM words)
        WHERE count >= {max(options.min_count, 1)} AND {allowed}"""
    # G² is as high for a word that shuns the pattern, which belongs at the other end.
    score = "sign(pmi) * log_likelihood" if by == "log_likelihood" else by
    shown = ["count", '"left"', '"right"', *MEASURES]
    places = f"FROM near WHERE side < {_IN_MATCH}"
    ranks = Ranks(1, rows, score, shown, places, documents, "collocate")
    ranked = listing.ranked(vocabulary, ranks, options.limit)
    return explained_if_empty(ranked, pattern, {"min_count": True} | listing.limits)


def _spans(
    column: str, left: int, right: int, by_document: bool, hits: Hits
) -> tuple[int, pa.Table]:
    """How many matches there are, and each token that is in one or near one, once."""
    page = hits.page
    sides = np.zeros(page.offsets[-1], np.uint8)

    def mark(side: int, width: int, nearest: Ints, step: int, room: Ints) -> None:
        """From each hit's `nearest` token outwards, as far as its sentence has `room`."""
        is_near = np.zeros(len(sides), bool)
        for distance in range(width):
            is_near[nearest.compress(room > distance) + step * distance] = True
        np.bitwise_or(sides, is_near.view(np.uint8) * np.uint8(side), out=sides)

    mark(_LEFT, left, hits.start - 1, -1, hits.start - page.offsets.take(hits.sentence))
    mark(_RIGHT, right, hits.stop, 1, page.offsets.take(hits.last + 1) - hits.stop)
    sides[ranges(hits.start, hits.stop - hits.start)] = _IN_MATCH
    places = np.flatnonzero(sides != 0)
    tokens = {"w0": page.columns[column].take(places), "side": sides.take(places)}
    if by_document:
        tokens["document"] = page.document.take(page.sentence_of(places))
    return len(hits.start), pa.table(tokens)
