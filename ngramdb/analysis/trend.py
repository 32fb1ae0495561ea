"""Count patterns for each value of a metadata field, or each pair of values of two."""

import logging
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.analysis.diversity import words_by_document
from ngramdb.analysis.intervals import rates_with_bounds
from ngramdb.analysis.phrases import patterns_of
from ngramdb.analysis.smoothing import scale_of
from ngramdb.commands import counting
from ngramdb.errors import OptionError, check_whole
from ngramdb.runtime.arrays import strings
from ngramdb.search.matching import matches
from ngramdb.search.misses import explain_doubts, explain_misses
from ngramdb.search.pattern import Pattern
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import selection

log = logging.getLogger("ngramdb")


def trend(session: Session, entry: Entry, options: counting.Trend) -> pa.Table:
    """Each pattern's count, rates and interval for each group of documents that `by` makes.

    A rate is averaged with those of the first field's values within `smooth` of its own. The
    table's metadata then says so, under `smoothing`. It names any base under `relative_to`.
    """
    entry.require_sentences("trend")
    check_whole("`smooth`", options.smooth, 0, 10**6)
    patterns = {pattern.label: pattern for pattern in patterns_of(session, entry, options)}
    base = None
    if options.relative_to is not None:
        [base] = patterns_of(session, entry, replace(options, phrase=[options.relative_to]))
    documents = selection.matching(session, entry, options.where)
    fields, described = _described(session, entry, options, documents)

    place, metadata = "0", {}
    window = "ROWS CURRENT ROW"
    if options.smooth:
        scale = scale_of(session, fields[0], described, options.smooth)
        place = scale.place
        window = f"""PARTITION BY phrase, second_value ORDER BY place
            RANGE BETWEEN {options.smooth} PRECEDING AND {options.smooth} FOLLOWING"""
        metadata["smoothing"] = f"averaged over ± {scale.spelled(options.smooth)}"

    _count_uses(session, "uses", list(patterns.values()), documents, options.where)
    _count_uses(session, "base_uses", [base] if base else [], documents, options.where)
    rows = session.table(
        _rates(_cells(described, place), window, has_base=base is not None),
        phrases=pa.table({"phrase": range(len(patterns)), "ngram": strings(list(patterns))}),
        document_words=words_by_document(session, entry),
    )
    if base:
        metadata["relative_to"] = base.label
        _warn_of_shares_above_one(rows, base)
    return _with_field_names(rows, fields).replace_schema_metadata(metadata or None)


def _described(
    session: Session, entry: Entry, options: counting.Trend, documents: str | None
) -> tuple[list[str], str]:
    """The names of the fields in `by`, and a relation with a row for each of the `documents`.

    It has `id`, `tokens`, the first field's `value` and `rank`, and the other's `second_value` and
    `second_rank`, which are NULL if there is only one.
    """
    by = [options.by] if isinstance(options.by, str) else list(options.by)
    if len(by) not in (1, 2):
        raise OptionError(f"`by` takes one field or two, not {len(by)}.")
    first, values = selection.grouped_by(session, entry, by[0])
    chosen = selection.in_selection(documents, "id")
    if len(by) == 1:
        second_columns = "NULL AS second_value, NULL AS second_rank"
        return [first], f"(SELECT *, {second_columns} FROM {values} WHERE {chosen})"
    second, second_values = selection.grouped_by(session, entry, by[1], "grouped_again")
    if first == second:
        raise OptionError(f"`by` names '{first}' twice. Give two different fields.")
    both = f"""(
        SELECT a.*, b.value AS second_value, b.rank AS second_rank
        FROM {values} a
        JOIN {second_values} b USING (id)
        WHERE {chosen}
        )"""
    return [first, second], both


def _count_uses(
    session: Session, table: str, patterns: list[Pattern], documents: str | None, where: str | None
) -> None:
    """Fill a temporary `table` with the `count` of each `phrase`, by number, in each document `id`.

    A document that spans several pages has several rows.
    """
    session.temporary(table, "SELECT 0 AS phrase, 0 AS id, 0::BIGINT AS count LIMIT 0")
    missed = []
    for number, pattern in enumerate(patterns):
        has_hits = False
        for hits in matches(pattern, documents):
            has_hits = True
            session.run(
                f"INSERT INTO {table} SELECT {number}, id, count(*) FROM found GROUP BY id",
                found=pa.table({"id": hits.document}),
            )
        if has_hits:
            explain_doubts([pattern])
        else:
            missed.append(pattern)
    explain_misses(missed, {"where": where})


def _cells(described: str, place: str) -> str:
    """A query for each phrase's sums in each group. `cell` numbers them in the result's order.

    `place` is SQL for where a `value` lies on the scale along which rates are smoothed.
    """
    return f"""WITH sized AS (
        SELECT d.*, w.words, coalesce(b.base, 0) AS base
        FROM {described} d
        LEFT JOIN document_words w USING (id)
        LEFT JOIN (SELECT id, sum(count)::BIGINT AS base FROM base_uses GROUP BY id) b USING (id)
        ),
        sizes AS (
        SELECT value, second_value, min(rank) AS rank, min(second_rank) AS second_rank,
        count(*) AS documents, sum(words)::BIGINT AS words,
        sum(tokens)::BIGINT AS tokens, sum(tokens::DOUBLE * tokens) AS tokens_squared,
        sum(base)::BIGINT AS base, sum(base::DOUBLE * base) AS base_squared
        FROM sized
        GROUP BY value, second_value
        ),
        counts AS (
        SELECT value, second_value, phrase, sum(hits)::BIGINT AS count,
        sum(hits * hits) AS count_squared,
        sum(hits * tokens) AS count_times_tokens,
        sum(hits * base) AS count_times_base
        FROM (SELECT phrase, id, sum(count)::DOUBLE AS hits FROM uses GROUP BY ALL)
        JOIN sized USING (id)
        GROUP BY ALL
        )
        SELECT s.*, p.phrase, p.ngram,
        row_number() OVER (
        ORDER BY s.rank, s.value, s.second_rank, s.second_value, p.phrase
        ) AS cell,
        coalesce(c.count, 0) AS count,
        coalesce(c.count_squared, 0) AS count_squared,
        coalesce(c.count_times_tokens, 0) AS count_times_tokens,
        coalesce(c.count_times_base, 0) AS count_times_base
        FROM (SELECT *, {place} AS place FROM sizes) s
        CROSS JOIN phrases p
        LEFT JOIN counts c ON c.phrase = p.phrase
        AND c.value IS NOT DISTINCT FROM s.value
        AND c.second_value IS NOT DISTINCT FROM s.second_value"""


def _rates(cells: str, window: str, *, has_base: bool) -> str:
    """A query for the result, given one for its `cells` and the `window` of those to average."""
    share_columns = shares = ""
    if has_base:
        share_columns = ", base, s.rate AS share, s.low AS share_low, s.high AS share_high"
        shares = f"JOIN ({rates_with_bounds('cells', 'base', window)}) s USING (cell)"
    return f"""WITH cells AS MATERIALIZED ({cells})
        SELECT value, second_value, ngram, count,
        coalesce(t.rate * 1e6, 0) AS per_million,
        coalesce(avg(count * 1e6 / nullif(words, 0)) OVER ({window}), 0) AS per_million_words,
        tokens, documents, t.low * 1e6 AS low, t.high * 1e6 AS high
        {share_columns}
        FROM cells
        JOIN ({rates_with_bounds("cells", "tokens", window)}) t USING (cell)
        {shares}
        ORDER BY cell"""


def _warn_of_shares_above_one(rows: pa.Table, base: Pattern) -> None:
    exceeding = rows.filter(pc.greater(rows["count"], rows["base"]))
    if len(exceeding):
        log.warning(
            "'%s' has more hits than '%s' in some rows, so it is not a part of it. A share above 1 "
            "has no interval, and the others may be too narrow. Give `relative_to` a pattern that "
            "finds both.",
            exceeding["ngram"][0].as_py(),
            base.label,
        )


def _with_field_names(rows: pa.Table, fields: list[str]) -> pa.Table:
    """Name the first columns for the one or two `fields`. A name that is taken gains `meta_`."""
    if len(fields) == 1:
        rows = rows.drop_columns("second_value")
    measures, names = rows.column_names[len(fields) :], []
    for field in fields:
        name = field
        while name in measures or name in names:
            name = f"meta_{name}"
        names.append(name)
    return rows.rename_columns([*names, *measures])
