"""Pairs of words that occur together more often than their own counts would have them."""

from collections.abc import Iterator

import pyarrow as pa

from ngramdb.analysis.phrases import phrase_ids
from ngramdb.analysis.ranking import Listing, log_likelihood
from ngramdb.errors import InputError, check_choice, check_whole
from ngramdb.store import ngrams, selection
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import END, columns, key
from ngramdb.store.session import Session
from ngramdb.store.tables import WORDS

MEASURES = ("log_likelihood", "pmi", "t_score", "log_dice", "count")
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
    by = by.replace("-", "_")
    check_choice("`by`", by, MEASURES)
    check_whole("`min_count`", min_count, 0)
    check_whole("`window`", window, 1, MAX_WINDOW)
    if window > 1 or listing.documents or entry.order < 2:
        entry.require_sentences("`documents`" if listing.documents else "this `window`")
    vocabulary, documents = WORDS.of(entry), selection.matching(session, entry, listing.where)
    in_sentences = selection.in_selection(documents)

    if word is None:
        wanted = listing.allowed(session, entry, vocabulary, key(2))
    else:
        [ids] = phrase_ids(session, entry, [word]).values()
        if len(ids) != 1:
            raise InputError(f"collocations takes one word, but '{word}' is {len(ids)} tokens.")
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
        total, firsts * seconds / total AS expected
        FROM pairs
        CROSS JOIN (SELECT sum(count)::DOUBLE AS total FROM words)
        JOIN words first ON first.w0 = pairs.w1
        JOIN words second ON second.w0 = pairs.w0
        )
        SELECT w0, w1, count,
        {log_likelihood("together", "firsts", "seconds", "total")} AS log_likelihood,
        log2(together / expected) AS pmi,
        (together - expected) / sqrt(together) AS t_score,
        14 + log2(2 * together / (firsts + seconds)) AS log_dice
        FROM tables
        WHERE together > expected"""
    shown = "count, log_likelihood, pmi, t_score, log_dice"
    return listing.ranked(session, vocabulary, 2, rows, by, shown, places)
