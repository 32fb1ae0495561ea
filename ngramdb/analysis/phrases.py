"""Count patterns: in all, or for each value of a metadata field."""

from itertools import compress

import pyarrow as pa

from ngramdb.analysis.diversity import words_by_document
from ngramdb.analysis.smoothing import scale_of
from ngramdb.commands import counting
from ngramdb.errors import UsageError, check_whole
from ngramdb.runtime.arrays import strings
from ngramdb.search.counts import stored_uses
from ngramdb.search.matching import matches
from ngramdb.search.misses import explain_doubts, explain_misses
from ngramdb.search.pattern import Pattern
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import selection


def _patterns(
    session: Session, entry: Entry, options: counting.Count | counting.Trend
) -> list[Pattern]:
    if not options.phrase:
        raise UsageError("give at least one phrase.")
    literal, cql = options.literal, options.cql
    return [Pattern.of(session, entry, each, literal=literal, cql=cql) for each in options.phrase]


def count(session: Session, entry: Entry, options: counting.Count) -> pa.Table:
    """Each pattern's label, as `ngram`, and its `count`."""
    entry.require_counts("count")
    patterns, where = _patterns(session, entry, options), options.where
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


def trend(session: Session, entry: Entry, options: counting.Trend) -> pa.Table:
    """Each pattern's count and rates for each value of `by`.

    A rate is averaged with those of the values within `smooth` of its own. The table's metadata
    then says so, under `smoothing`.
    """
    entry.require_sentences("trend")
    patterns, where, smooth = _patterns(session, entry, options), options.where, options.smooth
    check_whole("`smooth`", smooth, 0, 10**6)
    field, values = selection.grouped_by(session, entry, options.by)
    documents = selection.matching(session, entry, where)
    chosen = f"(FROM {values} WHERE {selection.in_selection(documents, 'id')})"
    place, metadata = "row_number() OVER ()", {}
    if smooth:
        scale = scale_of(session, field, chosen, smooth)
        place, metadata = scale.place, {"smoothing": f"averaged over ± {scale.spelled(smooth)}"}
    by_label = {pattern.label: pattern for pattern in patterns}
    session.temporary("uses", "SELECT 0 AS phrase, 0 AS id, 0::BIGINT AS count LIMIT 0")
    missed = []
    for number, pattern in enumerate(by_label.values()):
        has_hits = False
        for hits in matches(pattern, documents):
            has_hits = True
            session.run(
                f"INSERT INTO uses SELECT {number}, id, count(*) FROM found GROUP BY id",
                found=pa.table({"id": hits.document}),
            )
        if has_hits:
            explain_doubts([pattern])
        else:
            missed.append(pattern)
    explain_misses(missed, {"where": where})
    rates = {"per_million": "tokens", "per_million_words": "words"}
    averaged = ",\n".join(
        f"coalesce(avg(coalesce(c.count, 0) * 1e6 / nullif(s.{size}, 0)) OVER near, 0) AS {name}"
        for name, size in rates.items()
    )
    rows = session.table(
        f"""WITH described AS {chosen},
        sizes AS (
        SELECT value, min(rank) AS rank, sum(tokens) AS tokens, sum(words) AS words
        FROM described
        LEFT JOIN document_words USING (id)
        GROUP BY value
        ),
        placed AS (
        SELECT *, {place} AS place FROM sizes
        ),
        counts AS (
        SELECT value, phrase, sum(count)::BIGINT AS count
        FROM uses
        JOIN described USING (id)
        GROUP BY ALL
        )
        SELECT s.value, p.ngram, coalesce(c.count, 0) AS count,
        {averaged}
        FROM placed s
        CROSS JOIN phrases p
        LEFT JOIN counts c ON c.phrase = p.phrase AND c.value IS NOT DISTINCT FROM s.value
        WINDOW near AS (
        PARTITION BY p.phrase ORDER BY s.place
        RANGE BETWEEN {smooth} PRECEDING AND {smooth} FOLLOWING
        )
        ORDER BY s.rank, s.value, p.ngram""",
        phrases=pa.table({"phrase": range(len(by_label)), "ngram": strings(list(by_label))}),
        document_words=words_by_document(session, entry),
    )
    name = f"meta_{field}" if field in rows.column_names[1:] else field
    return rows.rename_columns({"value": name}).replace_schema_metadata(metadata or None)
