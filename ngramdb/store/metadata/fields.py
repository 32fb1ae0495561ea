"""Documents' metadata as columns. A field has the type that all its values allow.

Values are stored as they were written, and are typed when they are read, since a value such as
`1,234` or `02/03/2022` can be understood only beside the others.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ngramdb.formats.metadata import LAST_SHORT_YEAR
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import month_names
from ngramdb.store.metadata.zones import KNOWN_ZONE, in_utc, minutes_ahead, zone_of
from ngramdb.store.sql import identifier, literal
from ngramdb.store.tables import DOCUMENTS

OWN_COLUMNS = ["document", "sentences", "tokens"]
ID = '" id"'  # Field names are trimmed, so none can be this one.

_VALUE = "$value"  # In a field's SQL, the text of one value.
_MISSING = r"(?i)\s*(|n/?a|nan|null|-|#n/a|#[a-z/0]+[!?])\s*"  # The last are spreadsheets' errors.
_FILLED = f"if(regexp_full_match({_VALUE}, '{_MISSING}'), NULL, {_VALUE})"
_GAPS = r" '’\x{a0}\x{202f}\x{2009}"
_DAYS = ("%d %m %y", "%d %m %Y", "%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_MONTHS = ["%b %Y", "%B %Y", "%m %Y"]
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_ISO = r"^\d{4}-\d\d-\d\d($|[ T])"
_EAST_ASIAN_DAY = r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]"
_SORTS_AS_A_DATE = r"^\d{4}($|-\d\d($|-\d\d($|[ T])))"  # A year, a month or a day, in ISO 8601.
# A day, a word and a year; or a month with two digits, which may be a day's or a year's.
_LIKE_A_DAY = (
    r"(?i)^\D{0,12}\d\d?\D*\pL\D+\d{4}\D{0,4}($|\d\d?:)|^\d\d?[-. ]+\pL{3,}[-. ]+\d\d$"
    r"|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-\d\d$"
)


@dataclass(frozen=True)
class Field:
    """SQL for a value as it is shown, and as it is compared and sorted."""

    key: str
    shown: str = _VALUE
    compared: str = _VALUE
    source: str = _VALUE  # What those two take for the value: it, or its translation.
    is_date: bool = False
    unread_date: str = ""  # In a field of text, a value that would not sort among ISO dates.
    doubt: str = ""  # Why its values cannot be put in order.
    is_ambiguous: bool = False  # Whether they cannot be told equal, either.
    needs_others: bool = False  # Whether some value is understood only beside the others.

    def as_shown(self) -> "Field":
        return replace(self, compared=self.shown)

    def as_time_text(self) -> "Field":
        """A date field, compared as text in one spelling: `2022-01-31 23:00:00`."""
        return replace(self, compared=f"({self.compared})::TIMESTAMP::VARCHAR")


def keys(session: Session, entry: Entry) -> dict[str, str]:
    """Each field's column name, and its key in the metadata."""

    def load() -> dict[str, str]:
        found = session.rows(
            f"""SELECT DISTINCT unnest(json_keys(metadata)) FROM {DOCUMENTS.of(entry)}
            WHERE metadata <> '{{}}'
            ORDER BY 1"""
        )
        taken, columns = {key for (key,) in found}, {}
        for (key,) in found:
            column = key
            while not column or column in OWN_COLUMNS or (column != key and column in taken):
                column = f"meta_{column}"
            columns[column] = key
        return columns

    return session.cached(("keys", entry.id), load)


def typed(session: Session, entry: Entry, columns: Iterable[str]) -> dict[str, Field]:
    """Those of the columns that are fields."""
    known = keys(session, entry)
    wanted = {column: known[column] for column in columns if column in known}

    def load() -> dict[str, Field]:
        evidence = session.table(_evidence(entry, list(wanted.values()))).to_pylist()
        by_place = {row["place"]: row for row in evidence}
        fields = {}
        for place, (column, key) in enumerate(wanted.items()):
            if place not in by_place:  # It has no values.
                fields[column] = Field(key)
                continue
            found, source = by_place[place], _VALUE
            if months := _foreign_months(session, entry, key, found):
                source = month_names.in_english(_VALUE, months)
                [found] = session.table(_evidence(entry, [key], source)).to_pylist()
            field = _field(column, key, found)
            fields[column] = replace(field, source=source) if field.is_date else field
        return fields

    return session.cached(("fields", entry.id, *wanted), load) if wanted else {}


def described(entry: Entry, fields: Mapping[str, Field]) -> str:
    """A query for the corpus's documents, with each field as it is compared."""
    # One call reads them all. A call for each would parse the JSON anew, in its own memory.
    values = f"json_extract_string(metadata, {_paths([f.key for f in fields.values()])})"
    sources = columns = ""
    for place, (name, field) in enumerate(fields.items(), 1):
        sources += f",\n{field.source.replace(_VALUE, f'field_values[{place}]')} AS value_{place}"
        columns += (
            f",\n{field.compared.replace(_VALUE, f'written.value_{place}')} AS {identifier(name)}"
        )
    return f"""SELECT id AS {ID}, name AS document, sentences, tokens{columns}
        FROM (
        SELECT id, name, sentences, tokens{sources}
        FROM (
        SELECT id, name, sentences, tokens, {values if fields else "NULL"} AS field_values
        FROM {DOCUMENTS.of(entry)}
        )
        ) written"""


def settled(session: Session, entry: Entry) -> str:
    """SQL for `metadata` that means the same without the corpus's other documents."""
    hint = r'\d,\d|"\s*\d\d?[-/]\d\d?[-/]\d'
    some = f"FROM {DOCUMENTS.of(entry)} WHERE regexp_matches(metadata, $hint) LIMIT 1"
    found = typed(session, entry, keys(session, entry) if session.rows(some, hint=hint) else ())
    changes = "metadata"
    for field in (each for each in found.values() if each.needs_others):
        value = field.shown.replace(_VALUE, field.source).replace(
            _VALUE, f"json_extract_string(metadata, {_paths([field.key])})[1]"
        )
        changes = f"json_merge_patch({changes}, json_object({literal(field.key)}, {value}))"
    return f"{changes}::VARCHAR"


def _paths(keys: list[str]) -> str:
    escaped = (key.replace("\\", "\\\\").replace('"', '\\"') for key in keys)
    return "[" + ", ".join(literal(f'$."{key}"' if key else "/") for key in escaped) + "]"


def _number(mark: str) -> str:
    """The value in plain digits, if it is a number with that decimal mark. 007 is a code."""
    separator = f"[{'.,'.replace(mark, '')}{_GAPS}]"
    whole = rf"0|[1-9]\d{{0,14}}|[1-9]\d?\d?({separator}\d{{3}}){{1,4}}"
    lakhs = r"|[1-9]\d?(,\d\d){1,5},\d{3}" * (mark == ".")
    number = rf"[-−]?({whole}{lakhs})([{mark}]\d+)?([eE][-+]\d\d?\d?)?"
    return f"""CASE WHEN regexp_full_match(trim({_VALUE}), {literal(number)})
        THEN translate(regexp_replace({_VALUE}, {literal(separator)}, '', 'g'), ',−', '.-') END"""


def _date(*, month_first: bool) -> str:
    """The value as a TIMESTAMP, if it is a date. A time is the clock's, without its zone."""
    text = f"trim({_VALUE})"
    if month_first:  # With full stops between, the day always comes first.
        text = rf"regexp_replace({text}, '^(\d\d?)([-/])(\d\d?)\b', '\3\2\1')"
    for pattern, replacement in (
        (_EAST_ASIAN_DAY, r"\1 \2 \3 "),
        (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", ""),
        (r"(\d)(?:st|nd|rd|th)\b|\b(sep)t\b", r"\1\2"),
        (r"^([a-z]{3} \d\d?) (\S+:\S+) \S+ (\d{4})$", r"\1 \3 \2"),  # As tweets have them.
        (rf"(:\d\d)(?:\.\d+)?( [ap]m)?(?: ?(?:{KNOWN_ZONE}))?(?: \(.*\))?$", r"\1\2"),
        (r"[-/.,\s]+", " "),
    ):
        text = f"regexp_replace({text}, '{pattern}', '{replacement}', 'gi')"
    formats = [day + time for day in (*_DAYS, "%Y %m %d") for time in _TIMES] + _MONTHS
    numeric = r"\d\d?[-/]\d\d?[-/](\d\d|\d{4})|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
    named = r"\d\d?\w*[-. ]+[a-z]{3,9}[-., ]+(\d\d|\d{4})|[a-z]{3,9}\.? \d\d?\w*,? \d{4}"
    named += r"|([a-z]{3,9}\.? |\d\d?/)\d{4}$|[a-z]{3} \d\d?"
    shape = rf"(?i)^([a-z]+,? )?({numeric}|{named}|\d{{4}}[-/.]\d\d?[-/.]\d\d?)($|,? \d)"
    shape += f"|{_EAST_ASIAN_DAY}"
    date = f"try_strptime(trim({text}), {formats})"
    is_past = rf"year(d) > {LAST_SHORT_YEAR} AND NOT regexp_matches({_VALUE}, '\d{{4}}')"
    date = f"list_transform([{date}], lambda d: if({is_past}, d - INTERVAL 100 YEAR, d))[1]"
    return f"""coalesce(
        CASE WHEN regexp_matches({_VALUE}, '{_ISO}') THEN TRY_CAST({_VALUE} AS TIMESTAMP) END,
        CASE WHEN regexp_matches(trim({_VALUE}), '{shape}') THEN {date} END
        )"""


def _cells(entry: Entry, keys: list[str]) -> str:
    """A query for each field's `place` among the keys, and its distinct values and their `kind`."""
    paths = _paths(keys)
    return f"""SELECT DISTINCT place, kind, left(value, 60) AS value
        FROM (
        SELECT unnest(range({len(keys)})) AS place, unnest(json_type(metadata, {paths})) AS kind,
        unnest(json_extract_string(metadata, {paths})) AS value
        FROM {DOCUMENTS.of(entry)}
        )
        WHERE {_FILLED.replace(_VALUE, "value")} IS NOT NULL"""


def _foreign_months(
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
        WHERE wording IS NOT NULL AND {_date(month_first=False).replace(_VALUE, "value")} IS NULL
        GROUP BY wording"""
    )
    examples = {wording: month_names.Example(**example) for wording, example in rows}
    return month_names.months_of(examples, entry.settings.language)


def _evidence(entry: Entry, keys: list[str], source: str = _VALUE) -> str:
    """A query for what each field's distinct values allow, with an example of each finding."""
    return f"""WITH cells AS (
        SELECT place, kind, {source.replace(_VALUE, "written.value")} AS value
        FROM ({_cells(entry, keys)}) written
        ),
        readings AS (
        SELECT *, if(kind IN ('BIGINT', 'UBIGINT', 'DOUBLE'), value, {_number(".")}) AS point,
        CASE WHEN kind <> 'DOUBLE' THEN {_number(",")} END AS comma,
        {_date(month_first=False)} AS dmy, {_date(month_first=True)} AS mdy,
        coalesce(dmy, mdy) AS date
        FROM cells
        ),
        zoned AS (
        SELECT *, CASE WHEN date IS NOT NULL THEN {zone_of(_VALUE)} END AS zone,
        CASE WHEN date IS NULL THEN {month_names.wording(_VALUE)} END AS wording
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
        count(date) FILTER (regexp_matches(value, '{_ISO}')) AS iso,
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
        FROM findings""".replace(_VALUE, "value")


def _field(column: str, key: str, found: dict[str, Any]) -> Field:
    if found["all_booleans"]:
        return _cast(key, _FILLED, "BOOLEAN")
    if found["numbers"] == found["filled"]:
        return _numbers(column, key, found)
    if found["dates"] == found["filled"]:
        return _dates(column, key, found)
    sorts_as_text = found["dates"] == found["iso"] and not found["has_zones"]
    if not sorts_as_text and 2 * found["dates"] >= found["filled"]:
        doubt = (
            f"field '{column}' holds dates, but also '{found['no_date']}', so it has no order.\n"
            "Correct that value or leave it empty, and ingest the file again."
        )
        return Field(key, doubt=doubt)
    if 2 * (found["dates"] + found["like_days"]) >= found["filled"] and found["like_days"]:
        return Field(key, doubt=unread_date(column, found["not_iso"]))
    if found["not_iso"] is None:  # Years or months, among which `NA` is no value.
        return Field(key, compared=_FILLED)
    return Field(key, unread_date=found["not_iso"])


def unread_date(column: str, value: str) -> str:
    """The message for a field that is to be put in the order of time, but has such a value."""
    return (
        f"field '{column}' holds '{value}', which cannot be read as a date, so it has no order in "
        "time.\nWrite it as in 2022-01-31 or leave it empty, and ingest the file again. To compare "
        f"it as text, write {identifier(column)}::TEXT."
    )


def _cast(key: str, text: str, kind: str) -> Field:
    value = f"TRY_CAST({text} AS {kind})"
    return Field(key, value, value)


def _numbers(column: str, key: str, found: dict[str, Any]) -> Field:
    by_comma = found["needs_comma"] and not found["needs_point"]
    is_settled = found["needs_point"] != found["needs_comma"]
    unsure = found["two_numbers"] if found["needs_comma"] else found["with_comma"]
    if found["with_zeros"] and found["has_bare"]:  # No one writes both 1.500 and 950 for decimals.
        unsure = unsure or found["with_zeros"]
    if unsure and not is_settled:
        doubt = (
            f"field '{column}' holds '{unsure}', which may have a decimal mark or a thousands "
            f"separator.\nSay which, as in replace({identifier(column)}, ',', '')::DOUBLE, or save "
            "the numbers with a decimal point and no separator, and ingest the file again."
        )
        return Field(key, doubt=doubt, is_ambiguous=True)
    readings = map(_number, ",." if by_comma else ".,")
    digits = _FILLED if found["no_strings"] else f"coalesce({', '.join(readings)}, {_FILLED})"
    is_whole = found["whole_by_comma" if by_comma else "whole_by_point"]
    kind = "DOUBLE" if not is_whole else "BIGINT" if found["fits"] else "HUGEINT"
    return replace(_cast(key, digits, kind), needs_others=bool(found["two_numbers"]))


def _dates(column: str, key: str, found: dict[str, Any]) -> Field:
    by_dmy, by_mdy = (found[order] == found["filled"] for order in ("by_dmy", "by_mdy"))
    if (by_dmy and by_mdy and found["two_dates"]) or not (by_dmy or by_mdy):
        doubt = (
            f"field '{column}' holds dates such as '{found['two_dates'] or found['not_dmy']}', and "
            "its values do not tell whether the day or the month comes first.\n"
            "Ingest the files again with `dates='dmy'` or `dates='mdy'`."
        )
        return Field(key, doubt=doubt, is_ambiguous=True)
    if found["unknown_zone"]:
        doubt = (
            f"field '{column}' has times in the zone '{found['unknown_zone'].upper()}', which is "
            "not known, so it has no order.\nWrite the zone as an offset, such as +05:30, and "
            "ingest the file again."
        )
        return Field(key, doubt=doubt)
    date = _date(month_first=not by_dmy)
    if found["has_zones"]:
        date = in_utc(date, _VALUE)
        shown = f"replace({date}::VARCHAR, ' ', 'T') || 'Z'"
    else:
        date += "::DATE" if found["whole_days"] else "::TIMESTAMP"
        shown = _FILLED if found["iso"] == found["filled"] else f"{date}::VARCHAR"
    return Field(key, shown, date, is_date=True, needs_others=bool(found["two_dates"]))
