"""Count patterns: in all, or for each value of a metadata field."""

from collections.abc import Sequence

import pyarrow as pa

from ngramdb.analysis.diversity import words_by_document
from ngramdb.analysis.patterns.matching import matches, stored_uses
from ngramdb.analysis.patterns.pattern import Pattern
from ngramdb.arrays import strings
from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.store import selection
from ngramdb.store.catalogue import Entry
from ngramdb.store.session import Session
from ngramdb.tokenizers.queries import Query


def patterns_of(
    session: Session, entry: Entry, phrases: Sequence[Query], literal: bool
) -> list[Pattern]:
    if not phrases:
        raise UsageError("give at least one phrase.")
    return [Pattern.of(session, entry, phrase, literal=literal) for phrase in phrases]


def count(session: Session, entry: Entry, patterns: list[Pattern], where: str | None) -> pa.Table:
    documents = selection.matching(session, entry, where)

    def uses(pattern: Pattern) -> int:
        if not documents and (stored := stored_uses(pattern)) is not None:
            return stored
        entry.require_sentences(f"counting a phrase of more than {entry.order} tokens")
        return sum(len(hits.start) for hits in matches(pattern, documents))

    labels = [pattern.label for pattern in patterns]
    return pa.table({"ngram": labels, "count": pa.array(map(uses, patterns), pa.int64())})


def trend(
    session: Session, entry: Entry, patterns: list[Pattern], by: str, where: str | None, smooth: int
) -> pa.Table:
    check_whole("`smooth`", smooth, 0, 10**6)
    field, values = selection.grouped_by(session, entry, by)
    unordered = f"FROM {values} WHERE rank IS NULL AND NOT regexp_matches(value::TEXT, '^\\d')"
    if smooth and field != "document" and session.rows(f"{unordered} LIMIT 1"):
        raise OptionError(f"`smooth` needs values that have an order, as '{field}' does not.")
    documents = selection.matching(session, entry, where)
    by_label = {pattern.label: pattern for pattern in patterns}
    session.temporary("uses", "SELECT 0 AS phrase, 0 AS id, 0::BIGINT AS count LIMIT 0")
    for number, pattern in enumerate(by_label.values()):
        for hits in matches(pattern, documents):
            session.run(
                f"INSERT INTO uses SELECT {number}, id, count(*) FROM found GROUP BY id",
                found=pa.table({"id": hits.document}),
            )
    rates = {"per_million": "tokens", "per_million_words": "words"}
    averaged = ",\n".join(
        f"coalesce(avg(coalesce(c.count, 0) * 1e6 / nullif(s.{size}, 0)) OVER near, 0) AS {name}"
        for name, size in rates.items()
    )
    rows = session.table(
        f"""WITH described AS (
        FROM {values} WHERE {selection.in_selection(documents, "id")}
        ),
        sizes AS (
        SELECT value, min(rank) AS rank, sum(tokens) AS tokens, sum(words) AS words
        FROM described
        LEFT JOIN document_words USING (id)
        GROUP BY value
        ),
        counts AS (
        SELECT value, phrase, sum(count)::BIGINT AS count
        FROM uses
        JOIN described USING (id)
        GROUP BY ALL
        )
        SELECT s.value, p.ngram, coalesce(c.count, 0) AS count,
        {averaged}
        FROM sizes s
        CROSS JOIN phrases p
        LEFT JOIN counts c ON c.phrase = p.phrase AND c.value IS NOT DISTINCT FROM s.value
        WINDOW near AS (
        PARTITION BY p.phrase, s.value IS NULL ORDER BY s.rank, s.value
        ROWS BETWEEN {smooth} PRECEDING AND {smooth} FOLLOWING
        )
        ORDER BY s.rank, s.value, p.ngram""",
        phrases=pa.table({"phrase": range(len(by_label)), "ngram": strings(list(by_label))}),
        document_words=words_by_document(session, entry),
    )
    name = f"meta_{field}" if field in rows.column_names[1:] else field
    return rows.rename_columns({"value": name})
