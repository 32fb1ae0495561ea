"""Survey all the values of a field, to find which types they allow."""

from typing import Any

from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import month_names
from ngramdb.store.metadata.readings import FILLED, ISO, VALUE, as_date, as_number
from ngramdb.store.metadata.zones import minutes_ahead, zone_of
from ngramdb.store.sql import literal
from ngramdb.store.tables import DOCUMENTS

_SORTS_AS_A_DATE = r"^\d{4}($|-\d\d($|-\d\d($|[ T])))"  # A year, a month or a day, in ISO 8601.
# A day, a word and a year; or a month with two digits, which may be a day's or a year's.
_LIKE_A_DAY = (
    r"(?i)^\D{0,12}\d\d?\D*\pL\D+\d{4}\D{0,4}($|\d\d?:)|^\d\d?[-. ]+\pL{3,}[-. ]+\d\d$"
    r"|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-\d\d$"
)


def json_paths(keys: list[str]) -> str:
    """SQL for the list of JSON paths to these keys of a document's metadata."""
    escaped = (key.replace("\\", "\\\\").replace('"', '\\"') for key in keys)
    return "[" + ", ".join(literal(f'$."{key}"' if key else "/") for key in escaped) + "]"


def _cells(entry: Entry, keys: list[str]) -> str:
    """A query for each field's `place` among the keys, and its distinct values and their `kind`."""
    paths = json_paths(keys)
    return f"""SELECT DISTINCT place, kind, left(value, 60) AS value
        FROM (
        SELECT unnest(range({len(keys)})) AS place, unnest(json_type(metadata, {paths})) AS kind,
        unnest(json_extract_string(metadata, {paths})) AS value
        FROM {DOCUMENTS.of(entry)}
        )
        WHERE {FILLED.replace(VALUE, "value")} IS NOT NULL"""


def foreign_months(
    session: Session, entry: Entry, key: str, found: dict[str, Any]
) -> dict[str, int]:
    """The months that a field names in other languages, if most of its values may be dates."""
    if not found["wordings"] or 2 * (found["dates"] + found["worded"]) < found["filled"]:
        return {}
    if found["wordings"] > month_names.MOST_WORDINGS:
        return {}
    rows = session.rows(
        f"""SELECT {month_names.wording("value")} AS wording, min({month_names.example("value")})
        FROM ({_cells(entry, [key])})
        WHERE wording IS NOT NULL AND {as_date(month_first=False).replace(VALUE, "value")} IS NULL
        GROUP BY wording"""
    )
    examples = {wording: month_names.Example(**example) for wording, example in rows}
    return month_names.months_of(examples, entry.settings.language)


def evidence_query(entry: Entry, keys: list[str], source: str = VALUE) -> str:
    """A query for what each field's distinct values allow, with an example of each finding.

    A field's row has its `place` among the `keys`. `source` is SQL that rewrites each value first.
    A value is read four ways: as a number with a decimal `point` or `comma`, and as a date with
    the day first (`dmy`) or the month first (`mdy`).
    """
    return f"""WITH cells AS (
        SELECT place, kind, {source.replace(VALUE, "written.value")} AS value
        FROM ({_cells(entry, keys)}) written
        ),
        readings AS (
        SELECT *, if(kind IN ('BIGINT', 'UBIGINT', 'DOUBLE'), value, {as_number(".")}) AS point,
        CASE WHEN kind <> 'DOUBLE' THEN {as_number(",")} END AS comma,
        {as_date(month_first=False)} AS dmy, {as_date(month_first=True)} AS mdy,
        coalesce(dmy, mdy) AS date
        FROM cells
        ),
        zoned AS (
        SELECT *, CASE WHEN date IS NOT NULL THEN {zone_of(VALUE)} END AS zone,
        CASE WHEN date IS NULL THEN {month_names.wording(VALUE)} END AS wording
        FROM readings
        ),
        findings AS (
        SELECT place, count(*) AS filled, bool_and(kind = 'BOOLEAN') AS all_booleans,
        bool_and(kind <> 'VARCHAR') AS no_strings,
        count(coalesce(point, comma)) AS numbers,
        min(value) FILTER (point <> comma) AS two_numbers,
        min(value) FILTER (point <> comma AND contains(value, ',')) AS with_comma,
        min(value) FILTER (point <> comma AND value LIKE '%0') AS with_zeros,
        bool_or(point = comma) AS has_bare,
        bool_or(comma IS NULL) AS needs_point, bool_or(point IS NULL) AS needs_comma,
        bool_and(kind <> 'DOUBLE' AND NOT regexp_matches(coalesce(point, comma), '[.eE]'))
        AS whole_by_point,
        bool_and(NOT regexp_matches(coalesce(comma, point), '[.eE]')) AS whole_by_comma,
        bool_and(kind <> 'UBIGINT' OR TRY_CAST(value AS BIGINT) IS NOT NULL) AS fits,
        count(date) AS dates, count(dmy) AS by_dmy, count(mdy) AS by_mdy,
        count(date) FILTER (regexp_matches(value, '{ISO}')) AS iso,
        min(value) FILTER (dmy <> mdy) AS two_dates,
        min(value) FILTER (dmy IS NULL) AS not_dmy, min(value) FILTER (date IS NULL) AS no_date,
        count(wording) AS worded, count(DISTINCT wording) AS wordings,
        count(*) FILTER (date IS NULL AND regexp_matches(value, '{_LIKE_A_DAY}')) AS like_days,
        arg_min(value, (date IS NOT NULL, value))
        FILTER (NOT regexp_matches(value, '{_SORTS_AS_A_DATE}')) AS not_iso,
        bool_and(date = date::DATE) AS whole_days,
        list(DISTINCT zone) FILTER (zone IS NOT NULL) AS zones
        FROM zoned
        GROUP BY place
        )
        SELECT *,
        list_filter(zones, lambda zone: {minutes_ahead("zone")} IS NULL)[1] AS unknown_zone,
        len(list_filter(zones, lambda zone: {minutes_ahead("zone")} <> 0)) > 0
        OR (len(zones) > 1 AND NOT whole_days) AS has_zones
        FROM findings""".replace(VALUE, "value")
