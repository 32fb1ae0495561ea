"""Pairs of words that occur together more often than their own counts would have them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from ngramdb.analysis.association import MEASURES, measures, ranking
from ngramdb.analysis.ranking import Listing, Ranks
from ngramdb.commands import counting
from ngramdb.errors import InputError, check_whole
from ngramdb.runtime.arrays import Ints
from ngramdb.runtime.pool import in_parallel
from ngramdb.search.counts import listed
from ngramdb.search.matching import Hits, matches
from ngramdb.search.misses import explained_if_empty
from ngramdb.search.pattern import Pattern
from ngramdb.store import ngrams
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, columns, key
from ngramdb.store.metadata import selection
from ngramdb.store.pages import WORD
from ngramdb.store.tables import WORDS

MAX_WINDOW = 50


def collocations(
    session: Session, entry: Entry, options: counting.Collocations
) -> Iterator[pa.Table]:
    """The pairs within a window, of all words or with one word, ranked by their association."""
    word = None if options.word is None else Pattern.of_word(session, entry, options.word)
    entry.require_counts("collocations")
    by, min_count, window = ranking(options.by), options.min_count, options.window
    listing = Listing(session, entry, options)
    check_whole("`min_count`", min_count, 0)
    check_whole("`window`", window, 1, MAX_WINDOW)
    if window > 1 or options.documents or entry.order < 2:
        entry.require_sentences("`documents`" if options.documents else "this `window`")
    vocabulary, documents = WORDS.of(entry), selection.matching(session, entry, options.where)
    pairs, places = _all_pairs(entry, window, documents)
    if word is None:
        wanted = listing.allowed(vocabulary, key(2))
    else:
        word = _checked_word(word)
        ids = listed(session, np.concatenate([demand.ids for demand in word.demands]))
        # The word itself may be a stop word or a punctuation mark, but its partner may not.
        partner = listing.allowed(vocabulary, [f"if(w0 IN ({ids}), w1, w0)"])
        wanted = f"(w0 IN ({ids}) OR w1 IN ({ids})) AND {partner}"
        are_counted = window == 1 and entry.order > 1 and not (entry.layer or documents)
        needs_text = bool(word.edges) and entry.kind == TEXT  # To tell a word from a part of one.
        if options.documents or needs_text or not are_counted:
            pairs, places = _pairs_with(word, window, documents, options.documents)

    # A word has `window` chances to pair, so the count is divided by that, as NLTK does.
    rows = f"""WITH words AS (
        {ngrams.counted(entry, 1, documents=documents)}
        ),
        pairs AS (
        FROM (\n{pairs}\n) WHERE count >= {min_count} AND {wanted}
        ),
        tables AS (
        SELECT pairs.*, pairs.count / {window} AS together,
        first.count::DOUBLE AS firsts, second.count::DOUBLE AS seconds,
        total
        FROM pairs
        CROSS JOIN (SELECT sum(count)::DOUBLE AS total FROM words)
        JOIN words first ON first.w0 = pairs.w1
        JOIN words second ON second.w0 = pairs.w0
        )
        SELECT w0, w1, count,
        {measures("together", "firsts", "seconds", "total", "firsts + seconds")}
        FROM tables
        WHERE together > firsts * seconds / total"""
    ranks = Ranks(2, rows, by, ["count", *MEASURES], places, documents)
    ranked = listing.ranked(vocabulary, ranks, options.limit)
    if word is None:
        return ranked
    return explained_if_empty(ranked, word, {"min_count": True} | listing.limits)


def _all_pairs(entry: Entry, window: int, documents: str | None) -> tuple[str, str]:
    """Queries for each pair's `count`, and for the `document` of each of its uses."""
    chosen = selection.in_selection(documents)
    spans = ngrams.occurrences(entry, window + 1, margin=window - 1, condition=chosen)
    places = f"""FROM (
        SELECT document, unnest([{columns(key(window))}]) AS w0, w{window} AS w1
        FROM (\n{spans}\n)
        )
        WHERE w0 > {END} AND w1 > {END}"""
    if window == 1:
        return ngrams.counted(entry, 2, documents=documents), places
    return f"SELECT w0, w1, count(*) AS count FROM (\n{places}\n) GROUP BY ALL", places


def _pairs_with(
    word: Pattern, window: int, documents: str | None, by_document: bool
) -> tuple[str, str]:
    """As `_all_pairs`, for the pairs around a word's matches."""
    session = word.session
    session.temporary("paired", "SELECT 0 AS document, 0 AS w0, 0 AS w1, 0::BIGINT AS uses LIMIT 0")
    around = partial(_around, word.entry.layer or WORD, window)
    for found in in_parallel(around, matches(word, documents), session.threads):
        session.run(
            f"""INSERT INTO paired
            SELECT {"document" if by_document else 0}, w0, w1, count(*) FROM found GROUP BY ALL""",
            found=found,
        )
    return "SELECT w0, w1, sum(uses)::BIGINT AS count FROM paired GROUP BY ALL", "FROM paired"


def _around(column: str, window: int, hits: Hits) -> pa.Table:
    """Each pair in a sentence that has one of the hits: its `document`, `w1` and then `w0`."""
    tokens, document = hits.page.columns[column], hits.document
    room_before = hits.start - hits.page.offsets.take(hits.sentence)
    room_after = hits.page.offsets.take(hits.sentence + 1) - hits.stop
    is_hit = np.zeros(len(tokens), bool)
    is_hit[hits.start] = True

    def pairs(chosen: Ints, first: int, second: int) -> pa.Table:
        places = hits.start.take(chosen)
        words = {"w1": tokens.take(places + first), "w0": tokens.take(places + second)}
        return pa.table({"document": document.take(chosen), **words})

    parts = []
    for distance in range(1, window + 1):
        parts.append(pairs(np.flatnonzero(room_after >= distance), 0, distance))
        # A pair of two hits is counted once, from its first.
        follows_a_hit = is_hit.take(hits.start - distance, mode="clip")
        parts.append(
            pairs(np.flatnonzero((room_before >= distance) & ~follows_a_hit), -distance, 0)
        )
    return pa.concat_tables(parts)


def _checked_word(word: Pattern) -> Pattern:
    """The word as one token of the column that is counted."""
    typed, layer = word.typed.text, word.entry.layer
    if not word.is_one_word:
        raise InputError(
            f"collocations takes one word, but '{typed}' is read as a pattern or as several "
            "tokens. For those, use collocates."
        )
    word = word.as_one_token()
    if layer and any(len(each.ids) and each.column != layer for each in word.demands):
        raise InputError(
            f"'{typed}' is a word, but no label of the layer '{layer}'. For the labels around a "
            "word, use collocates."
        )
    return word
