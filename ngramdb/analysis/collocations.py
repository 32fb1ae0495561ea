"""Pairs of words that occur together more often than their own counts would have them."""

from collections.abc import Iterator

import pyarrow as pa

from ngramdb.analysis.association import MEASURES, measures, ranking
from ngramdb.analysis.ranking import Listing, Ranks
from ngramdb.commands import counting
from ngramdb.errors import InputError, check_whole
from ngramdb.search.misses import explained_if_empty
from ngramdb.search.pattern import Pattern
from ngramdb.store import ngrams
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, END, columns, key
from ngramdb.store.metadata import selection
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
    in_sentences = selection.in_selection(documents)

    if word is None:
        wanted = listing.allowed(vocabulary, key(2))
    else:
        word_id = _id_of(word)
        partner = listing.allowed(vocabulary, [f"if(w0 = {word_id}, w1, w0)"])
        wanted = f"(w0 = {word_id} OR w1 = {word_id}) AND {partner}"
        in_sentences += f" AND list_contains(ids, {word_id})"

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
    ranks = Ranks(2, rows, by, ["count", *MEASURES], places, documents)
    ranked = listing.ranked(vocabulary, ranks, options.limit)
    if word is None:
        return ranked
    return explained_if_empty(ranked, word, {"min_count": True} | listing.limits)


def _id_of(word: Pattern) -> int:
    """In the column that is counted, or ABSENT."""
    typed, layer = word.typed.text, word.entry.layer
    if not word.is_one_word:
        raise InputError(
            f"collocations takes one word, but '{typed}' is read as a pattern or as several "
            "tokens. For those, use collocates."
        )
    found = word.word_ids
    if not len(found.ids):
        return ABSENT
    if layer and found.column != layer:
        raise InputError(
            f"'{typed}' is a word, but no label of the layer '{layer}'. For the labels around a "
            "word, use collocates."
        )
    return int(found.ids[0])
