"""The n-grams that one body of text uses more, or less, than another."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from ngramdb.analysis.association import log_likelihood
from ngramdb.analysis.keyword_counts import Side, counts_of_both
from ngramdb.analysis.ranking import Listing, Ranks
from ngramdb.commands import counting
from ngramdb.errors import CorpusError, UsageError, check_choice, check_whole
from ngramdb.search.misses import explained_if_empty
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns, key
from ngramdb.store.metadata import selection
from ngramdb.store.tables import DOCUMENTS

log = logging.getLogger("ngramdb")

RANKINGS = ("log_likelihood", "log_ratio")

# What stands in for a count of 0 in a log ratio (Hardie 2014).
_HALF = "0.5e0"


def keywords(
    session: Session, entry: Entry, reference: Entry, options: counting.Keywords
) -> Iterator[pa.Table]:
    """The n-grams of `entry` and `reference`, ranked by how much more the first uses them."""
    by = options.by.replace("-", "_")
    check_choice("`by`", by, RANKINGS)
    _check(entry, reference, options)
    ours, theirs = _chosen_documents(session, entry, reference, options)
    both = counts_of_both(session, (entry, reference), (ours, theirs), options)
    if both.pattern:  # The pattern says which tokens are wanted.
        options = replace(options, punctuation=True)
    listing, names = Listing(session, entry, options), columns(key(both.n))

    # The least counts are asked of the side whose n-grams come first.
    if options.under_used:
        leading, leading_count, sign = both.theirs, "reference_count", "-"
    else:
        leading, leading_count, sign = both.ours, "count", ""
    least = max(options.min_count, options.min_documents)
    if by == "log_ratio":  # Or a rare word that a small text lacks would pass for its keyword.
        least = max(least, 1)
    conditions = [f"{leading_count} >= {least}"]
    if both.has_forms:
        conditions.append(listing.allowed_forms(both.vocabulary))
    else:
        conditions.append(listing.allowed(both.vocabulary, key(both.n)))
    widespread = ""
    if options.min_documents > 1:
        table = _widespread(session, leading, names, least, options.min_documents)
        widespread = f"SEMI JOIN {table} USING ({names})"

    size, reference_size = f"{both.ours.size}::DOUBLE", f"{both.theirs.size}::DOUBLE"
    total = f"{both.ours.size + both.theirs.size}::DOUBLE"
    g2 = log_likelihood("count", "(count + reference_count)", size, total)
    rows = f"""SELECT *, {g2} AS log_likelihood,
        log2(greatest(count, {_HALF}) / {size}
        / (greatest(reference_count, {_HALF}) / {reference_size})) AS log_ratio
        FROM (
        SELECT {names}, coalesce(ours.count, 0) AS count,
        coalesce(theirs.count, 0) AS reference_count
        FROM {both.ours.counts} ours
        FULL JOIN {both.theirs.counts} theirs USING ({names})
        ) {widespread}
        WHERE {" AND ".join(conditions)}"""
    score = by
    if by == "log_likelihood":  # G² is as high for an n-gram that is shunned.
        score = f"sign(count * {reference_size} - reference_count * {size}) * log_likelihood"
    shown = ["count", "reference_count", "log_likelihood", "log_ratio"]
    ranks = Ranks(both.n, rows, sign + score, shown, both.ours.places, ours)
    ranked = map(_with_p, listing.ranked(both.vocabulary, ranks, options.limit))
    if both.pattern is None:
        return ranked
    limits = {"n": options.n, "min_count": least > 0, "min_documents": options.min_documents > 1}
    return explained_if_empty(ranked, both.pattern, listing.limits | limits)


def _check(entry: Entry, reference: Entry, options: counting.Keywords) -> None:
    if options.reference is None and options.where is None:
        raise UsageError(
            "name a corpus to compare with, or give `where` to set some documents against the rest."
        )
    check_whole("`min_count`", options.min_count, 0)
    check_whole("`min_documents`", options.min_documents, 0)
    for each in (entry, reference):
        each.require_counts("keywords")
    if options.documents:
        entry.require_sentences("`documents`")
    if options.min_documents > 1:
        (reference if options.under_used else entry).require_sentences("`min_documents`")
    entry.require_like(reference, "compared", markers=False)


def _chosen_documents(
    session: Session, entry: Entry, reference: Entry, options: counting.Keywords
) -> tuple[str | None, str | None]:
    """A table of each side's documents, or None for all of them."""
    ours = selection.matching(session, entry, options.where)
    theirs = selection.matching(session, reference, options.reference_where, "chosen_for_reference")
    if entry == reference and ours and not theirs:  # Compare with the other documents.
        theirs = session.temporary(
            "chosen_for_reference",
            f"SELECT id FROM {DOCUMENTS.of(entry)} EXCEPT SELECT id FROM {ours}",
        )
        if not session.value(f"SELECT count(*) FROM {theirs}"):
            raise CorpusError(
                f"`where` chooses every document of corpus '{entry.name}', so none is left to "
                "compare with."
            )
        undecided = selection.matching(
            session, entry, f"(\n{options.where}\n) IS NULL", "undecided", required=False
        )
        if lacking := session.value(f"SELECT count(*) FROM {undecided}"):
            log.warning(
                "The reference includes the documents that lack a field in `where`: %s of them. "
                "To leave them out, give `reference_where`.",
                f"{lacking:,}",
            )
    return ours, theirs


def _widespread(session: Session, side: Side, names: str, min_count: int, documents: int) -> str:
    """A table of the keys that a side has `min_count` times, and in so many `documents`."""
    return session.temporary(
        "widespread",
        f"""SELECT {names}
        FROM (
        SELECT DISTINCT {names}, document
        FROM (\n{side.places}\n)
        SEMI JOIN (FROM {side.counts} WHERE count >= {min_count}) USING ({names})
        )
        GROUP BY ALL
        HAVING count(*) >= {documents}""",
    )


def _with_p(rows: pa.Table) -> pa.Table:
    """The rows with `p`: the tail beyond G² of chi-square with one degree of freedom.

    DuckDB has no error function, so this is worked out here, for the rows that are shown.
    """
    tails = [math.erfc(math.sqrt(g2 / 2)) for g2 in rows["log_likelihood"].to_pylist()]
    return rows.append_column("p", pa.array(tails, pa.float64()))
