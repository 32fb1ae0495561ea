"""Find a typed phrase among a corpus's n-grams."""

from collections.abc import Sequence

import pyarrow as pa

from ngramdb.arrays import strings
from ngramdb.errors import InputError, UsageError
from ngramdb.store import selection
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import UNKNOWN
from ngramdb.store.ngrams import occurrences
from ngramdb.store.session import Session
from ngramdb.store.sql import union_all
from ngramdb.store.tables import COUNTS, WORDS
from ngramdb.store.vocabulary import look_up
from ngramdb.tokenizers.queries import Query, query_tokens


def phrase_ids(session: Session, entry: Entry, phrases: Sequence[Query]) -> dict[str, list[int]]:
    """Each phrase as it is stored, and its ids."""
    if not phrases:
        raise UsageError("give at least one phrase.")
    tokenised = [query_tokens(phrase, entry.settings) for phrase in phrases]
    for phrase, tokens in zip(phrases, tokenised, strict=True):
        if not tokens:
            raise InputError(f"'{phrase}' has no tokens under {entry.settings.spell('tokenizer')}.")
    ids = iter(look_up(session, WORDS.of(entry), [t for each in tokenised for t in each]).tolist())
    return {" ".join(tokens): [next(ids) for _ in tokens] for tokens in tokenised}


def phrase_places(entry: Entry, ids: list[int], documents: str | None) -> str:
    """A query for the `document` of each occurrence."""
    condition = selection.in_selection(documents)
    if max(ids) >= UNKNOWN:  # The highest id is likely the rarest word.
        condition += f" AND list_contains(ids, {max(ids)})"
    places = occurrences(entry, len(ids), markers=True, condition=condition)
    return f"SELECT document FROM (\n{places}\n)\nWHERE {_equal_to(ids)}"


def count(session: Session, entry: Entry, phrases: Sequence[Query], where: str | None) -> pa.Table:
    entry.require_counts("count")
    documents, counts = selection.matching(session, entry, where), {}
    for phrase, ids in phrase_ids(session, entry, phrases).items():
        if documents or len(ids) > entry.order:
            entry.require_sentences(f"counting a phrase of more than {entry.order} tokens")
            query = f"SELECT count(*) FROM (\n{phrase_places(entry, ids, documents)}\n)"
        else:
            rows = COUNTS[len(ids)].of(entry)
            query = f"SELECT coalesce(sum(count), 0) FROM {rows} WHERE {_equal_to(ids)}"
        counts[phrase] = session.value(query)
    asked = [" ".join(query_tokens(phrase, entry.settings)) for phrase in phrases]
    return pa.table({"ngram": asked, "count": [counts[phrase] for phrase in asked]})


def trend(
    session: Session, entry: Entry, phrases: Sequence[Query], by: str, where: str | None
) -> pa.Table:
    entry.require_sentences("trend")
    field, values = selection.field_values(session, entry, by)
    documents, wanted = (
        selection.matching(session, entry, where),
        phrase_ids(session, entry, phrases),
    )
    uses = union_all(
        f"""SELECT {index} AS phrase, document AS id
        FROM (\n{phrase_places(entry, ids, documents)}\n)"""
        for index, ids in enumerate(wanted.values())
    )
    rows = session.table(
        f"""WITH described AS (
        FROM (\n{values}\n) WHERE {selection.in_selection(documents, "id")}
        ),
        sizes AS (
        SELECT value, min(rank) AS rank, sum(tokens) AS tokens FROM described GROUP BY value
        ),
        counts AS (
        SELECT value, phrase, count(*) AS count
        FROM (\n{uses}\n)
        JOIN described USING (id)
        GROUP BY ALL
        )
        SELECT s.value, p.ngram, coalesce(c.count, 0) AS count,
        coalesce(c.count * 1e6 / s.tokens, 0) AS per_million
        FROM sizes s
        CROSS JOIN phrases p
        LEFT JOIN counts c ON c.phrase = p.phrase AND c.value IS NOT DISTINCT FROM s.value
        ORDER BY s.rank, s.value, p.ngram""",
        phrases=pa.table({"phrase": range(len(wanted)), "ngram": strings(list(wanted))}),
    )
    name = f"meta_{field}" if field in rows.column_names[1:] else field
    return rows.rename_columns({"value": name})


def _equal_to(ids: list[int]) -> str:
    return " AND ".join(f"w{i} = {id}" for i, id in enumerate(reversed(ids)))
