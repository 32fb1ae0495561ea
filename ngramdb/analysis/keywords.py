"""The n-grams that one body of text uses more, or less, than another."""

from collections.abc import Iterator

import pyarrow as pa

from ngramdb.analysis.association import log_likelihood
from ngramdb.analysis.ranking import Listing, Ranks
from ngramdb.commands import counting
from ngramdb.errors import CorpusError
from ngramdb.store import ngrams
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns, key
from ngramdb.store.metadata import selection
from ngramdb.store.tables import DOCUMENTS, WORDS
from ngramdb.store.vocabulary import joint_vocabulary

# What stands in for a count of 0 in a log ratio (Hardie 2014).
_HALF = "0.5e0"


def keywords(
    session: Session, entry: Entry, reference: Entry, options: counting.Keywords
) -> Iterator[pa.Table]:
    """The n-grams of `entry` and `reference`, ranked by how much more the first uses them."""
    n, listing = options.n, Listing(session, entry, options)
    for each in (entry, reference):
        each.require_counts("keywords")
        each.require_order("`n`", n)
    if options.documents:
        entry.require_sentences("`documents`")
    entry.require_like(reference, "compared", markers=False)
    ours = selection.matching(session, entry, options.where)
    theirs = selection.matching(session, reference, options.reference_where, "chosen_for_reference")
    if entry == reference and ours and not theirs:  # Compare with the other documents.
        theirs = session.temporary(
            "chosen_for_reference",
            f"SELECT id FROM {DOCUMENTS.of(entry)} EXCEPT SELECT id FROM {ours}",
        )

    same = entry == reference
    vocabulary = WORDS.of(entry) if same else joint_vocabulary(session, [entry, reference])

    def in_joint_ids(rows: str, side: int, kept: str) -> str:
        """The rows of one side, with ids that both corpora share, and the column `kept`."""
        if same:
            return rows
        ids = columns(f"{w}_joint.id AS {w}" for w in key(n))
        joins = "".join(
            f"\nJOIN {vocabulary} {w}_joint ON {w}_joint.id_{side} = own.{w}" for w in key(n)
        )
        return f"SELECT {ids}, {kept}\nFROM (\n{rows}\n) own{joins}"

    sizes = []
    for side, (corpus, documents) in enumerate(((entry, ours), (reference, theirs))):
        counted = ngrams.counted(corpus, n, documents=documents)
        table = session.temporary(f"side_{side}", in_joint_ids(counted, side, "count"))
        sizes.append(session.value(f"SELECT sum(count) FROM {table}"))
        if not sizes[-1]:
            which = "the chosen documents of " if documents else ""
            raise CorpusError(f"there are no {n}-grams in {which}corpus '{corpus.name}'.")
    size, reference_size = (f"{each}::DOUBLE" for each in sizes)

    g2 = log_likelihood("count", "(count + reference_count)", size, f"{sum(sizes)}::DOUBLE")
    rows = f"""SELECT *, {g2} AS log_likelihood,
        log2(greatest(count, {_HALF}) / {size}
        / (greatest(reference_count, {_HALF}) / {reference_size})) AS log_ratio
        FROM (
        SELECT {columns(key(n))}, coalesce(side_0.count, 0) AS count,
        coalesce(side_1.count, 0) AS reference_count
        FROM side_0
        FULL JOIN side_1 USING ({columns(key(n))})
        )
        WHERE {listing.allowed(vocabulary, key(n))}"""
    direction = f"sign(count * {reference_size} - reference_count * {size})"
    places = ngrams.occurrences(entry, n, condition=selection.in_selection(ours))
    score = f"{direction} * log_likelihood"
    if options.under_used:
        score = f"-{score}"
    shown = ["count", "reference_count", "log_likelihood", "log_ratio"]
    ranks = Ranks(n, rows, score, shown, in_joint_ids(places, 0, "document"), ours)
    return listing.ranked(vocabulary, ranks, options.limit)
