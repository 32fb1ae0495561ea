"""Pairs of words that occur together more often than their own counts would have them."""

from collections.abc import Iterator

import pyarrow as pa

from ngramdb.analysis.association import MEASURES, measures, ranking
from ngramdb.analysis.ranking import Listing, Ranks
from ngramdb.errors import InputError, check_whole
from ngramdb.store import ngrams, selection
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import END, columns, key
from ngramdb.store.session import Session
from ngramdb.store.tables import WORDS
from ngramdb.store.vocabulary import look_up
from ngramdb.tokenizers.queries import query_tokens

MAX_WINDOW = 50


def collocations(
    session: Session,
    entry: Entry,
    word: str | None,
    by: str,
    min_count: int,
    window: int,
    listing: Listing,
) -> Iterator[pa.Table]:
    entry.require_counts("collocations")
    by = ranking(by)
    check_whole("`min_count`", min_count, 0)
    check_whole("`window`", window, 1, MAX_WINDOW)
    if window > 1 or listing.documents or entry.order < 2:
        entry.require_sentences("`documents`" if listing.documents else "this `window`")
    vocabulary, documents = WORDS.of(entry), selection.matching(session, entry, listing.where)
    in_sentences = selection.in_selection(documents)

    if word is None:
        wanted = listing.allowed(session, entry, vocabulary, key(2))
    else:
        ids = look_up(session, vocabulary, query_tokens(word, entry.settings, inside=True))
        if len(ids) != 1:
            raise InputError(
                f"collocations takes one word, but '{word}' is {len(ids)} tokens. For a phrase or "
                "a pattern, use collocates."
            )
        partner = listing.allowed(session, entry, vocabulary, [f"if(w0 = {ids[0]}, w1, w0)"])
        wanted = f"(w0 = {ids[0]} OR w1 = {ids[0]}) AND {partner}"
        in_sentences += f" AND list_contains(ids, {ids[0]})"

    spans = ngrams.occurrences(entry, window + 1, margin=window - 1, condition=in_sentences)
    places = f"""FROM (
        SELECT document, unnest([{columns(key(window))}]) AS w0, w{window} AS w1
        FROM (\n{spans}\n)
        )
        WHERE w0 > {END} AND w1 > {END}"""
    pairs = f"SELECT w0, w1, count(*) AS count FROM (\n{places}\n) GROUP BY ALL"
    if window == 1:
        pairs = ngrams.counted(entry, 2, documents=documents)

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
    ranks = Ranks(2, rows, by, columns(["count", *MEASURES]), places, documents)
    return listing.ranked(session, entry, vocabulary, ranks)
