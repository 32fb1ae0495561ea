"""Count patterns in a corpus, or in some of its documents."""

from itertools import compress

import pyarrow as pa

from ngramdb.commands import counting
from ngramdb.errors import UsageError
from ngramdb.search.counts import stored_uses
from ngramdb.search.matching import matches
from ngramdb.search.misses import explain_doubts, explain_misses
from ngramdb.search.pattern import Pattern
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import selection


def patterns_of(
    session: Session, entry: Entry, options: counting.Count | counting.Trend
) -> list[Pattern]:
    """A pattern for each of a command's phrases, of which there must be at least one."""
    if not options.phrase:
        raise UsageError("give at least one phrase.")
    literal, cql = options.literal, options.cql
    return [Pattern.of(session, entry, each, literal=literal, cql=cql) for each in options.phrase]


def count(session: Session, entry: Entry, options: counting.Count) -> pa.Table:
    """Each pattern's label, as `ngram`, and its `count`."""
    entry.require_counts("count")
    patterns, where = patterns_of(session, entry, options), options.where
    documents = selection.matching(session, entry, where)

    def uses(pattern: Pattern) -> int:
        if not documents and (stored := stored_uses(pattern)) is not None:
            return stored
        entry.require_sentences(f"counting a phrase of more than {entry.order} tokens")
        return sum(len(hits.start) for hits in matches(pattern, documents))

    labels, counts = [pattern.label for pattern in patterns], list(map(uses, patterns))
    missed = [pattern for pattern, found in zip(patterns, counts, strict=True) if not found]
    explain_misses(missed, {"where": where})
    explain_doubts(compress(patterns, counts))
    return pa.table({"ngram": labels, "count": pa.array(counts, pa.int64())})
