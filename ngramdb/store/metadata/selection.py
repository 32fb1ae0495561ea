"""Choose documents by name or by a condition on their metadata."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from ngramdb.errors import CorpusError, OptionError, QueryError, did_you_mean
from ngramdb.formats.cleaning import clean_text
from ngramdb.runtime.files.paths import printable_path
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import fields, periods, zones
from ngramdb.store.metadata.conditions import Condition
from ngramdb.store.metadata.field_types import Field, unread_date
from ngramdb.store.metadata.fields import ID, OWN_COLUMNS
from ngramdb.store.sql import identifier, literal
from ngramdb.store.tables import DOCUMENTS, SOURCES

_ISO_DATE = r"\d{4}(-\d\d(-\d\d([ T].*)?)?)?"
_TIME_WITH_OFFSET = r"\d{4}-\d\d-\d\d[ T][\d:.]+ ?[-+][\d:]+"


def listing(
    session: Session, entry: Entry, where: str | None, limit: str, more: str | None = None
) -> str:
    """`more` is a relation with an `id`, and further columns for each document."""
    chosen = in_selection(matching(session, entry, where), ID)
    typed = fields.typed(session, entry, fields.keys(session, entry))
    rows = fields.described(entry, {name: f.as_shown() for name, f in typed.items()})
    return f"""SELECT described.* EXCLUDE ({ID}){", more.* EXCLUDE (id)" if more else ""}
        FROM (\n{rows}\n) described
        {f"LEFT JOIN {more} more ON more.id = {ID}" if more else ""}
        WHERE {chosen}
        ORDER BY {ID} {limit}"""


def shown_fields(session: Session, entry: Entry, names: Sequence[str]) -> tuple[list[str], str]:
    """The fields' column names, and a query for them with each document's ID and `document`."""
    lowered = (name.strip().lower() for name in names)
    listed = ([name] if name in _columns(session, entry) else name.split(",") for name in lowered)
    wanted = list(dict.fromkeys(name.strip() for each in listed for name in each))
    for name in wanted:
        if name not in _columns(session, entry):
            raise _unknown_field(session, entry, name)
    typed = fields.typed(session, entry, wanted)
    return wanted, fields.described(entry, {name: f.as_shown() for name, f in typed.items()})


def grouped_by(
    session: Session, entry: Entry, by: str, table: str = "grouped", option: str = "`by`"
) -> tuple[str, str]:
    """A name for a field or an expression, and a `table` of `id`, `tokens`, `value` and `rank`.

    Errors say that `by` came from the `option`.
    """
    name = by.strip().lower()
    if name in _columns(session, entry):
        typed, value = fields.typed(session, entry, [name]), identifier(name)
        ordered = list(typed.values())
        if name in typed and typed[name].is_date:
            typed, value = {"value": typed[name].as_shown(), "date": typed[name]}, "value"
    elif name in periods.YEARS_IN:
        typed, value, ordered = {name: periods.period(session, entry, name)}, name, []
    elif re.fullmatch(r"\w+", name):
        raise _unknown_field(session, entry, by)
    else:
        alias = re.fullmatch(r"(?is)(.+)\s+AS\s+(\w+)\s*", by)
        name, expression = (alias[2], alias[1]) if alias else (by.strip(), by)
        parsed = Condition.parse(session, expression, option, "year // 10 * 10")
        typed = _fields_in(session, entry, parsed)
        sql = _with_times_in_utc(session, parsed, typed)
        value, ordered = f"(\n{sql}\n)", [f for f in typed.values() if f.is_ambiguous]
    if doubt := next((field.doubt for field in ordered if field.doubt), None):
        raise OptionError(doubt)
    # Numbers among text keep their own order.
    rank = "date" if value == "value" else f"TRY_CAST({value}::VARCHAR AS DOUBLE)"
    select = f"SELECT {ID} AS id, tokens, {value} AS value, {rank} AS rank"
    try:
        return name, session.temporary(
            table, f"{select} FROM (\n{fields.described(entry, typed)}\n)"
        )
    except QueryError as error:
        raise _explained(session, entry, error, option) from None


def matching(
    session: Session,
    entry: Entry,
    where: str | None,
    name: str = "chosen",
    *,
    required: bool = True,
) -> str | None:
    """A temporary table of the `id`s of the documents that meet the condition, if there is one."""
    if where is None:
        return None
    entry.require_sentences("`where`")
    condition = Condition.parse(session, where, "`where`", "year >= 1900")
    typed = _fields_in(session, entry, condition)
    dates = list(_checked_dates(condition, typed))
    sql = _with_times_in_utc(session, condition, typed)

    def chosen(typed: dict[str, Field]) -> str:
        rows = fields.described(entry, typed)
        return f"SELECT {ID} AS id FROM (\n{rows}\n)\nWHERE (\n{sql}\n)"

    if any(field.is_date for field in typed.values()):
        try:
            with session.aside() as trial:  # An error would end this session's transaction.
                trial.run(f"EXPLAIN {chosen(typed)}")
            as_text = any(len(text) < 10 for text in dates)
        except QueryError:
            as_text = True
        if as_text:  # `date LIKE '2022%'` and `date >= '2022'` take dates as ISO text.
            as_text_field = Field.as_time_text if any(map(_has_time, dates)) else Field.as_shown
            typed = {
                column: as_text_field(field) if field.is_date else field
                for column, field in typed.items()
            }
    try:
        _require_true_or_false(session, condition, fields.described(entry, typed))
        session.temporary(name, chosen(typed))
    except QueryError as error:
        raise _explained(session, entry, error, "`where`") from None
    if required and not session.value(f"SELECT count(*) FROM {name}"):
        advice = _near_value(session, entry, condition, typed)
        raise CorpusError(
            f"no document of corpus '{entry.name}' matches `where` \"{where}\".{advice}"
        )
    return name


def _require_true_or_false(session: Session, condition: Condition, documents: str) -> None:
    """Refuse `year = 1949 OR 1953` and its kind, in which SQL would take the number as true.

    A field of 0 and 1 may stand alone. `documents` is a query for the fields.
    """
    for sql, reads_a_field in condition.operands_without_comparison(session):
        values = f"SELECT {sql} AS value FROM (\n{documents}\n)"
        if session.value(f"SELECT column_type FROM (DESCRIBE {values})") == "BOOLEAN":
            continue
        is_no_flag = "TRY_CAST(value AS BOOLEAN) IS NULL OR TRY_CAST(value AS DOUBLE) NOT IN (0, 1)"
        others = f"SELECT count(value) FILTER ({is_no_flag}) FROM ({values})"
        if not reads_a_field or session.value(others):
            raise OptionError(
                f"in `where`, {sql} is neither true nor false. Compare a field with a value, as in "
                '"year BETWEEN 1900 AND 1950" or "year IN (1949, 1953)".'
            )


def _near_value(
    session: Session, entry: Entry, condition: Condition, typed: dict[str, Field]
) -> str:
    """A sentence that offers a field's value for a text that it is compared with; or nothing."""
    for columns, strings, is_ordering in condition.comparisons():
        for column in () if is_ordering else (each for each in columns if each in typed):
            rows = session.rows(
                f"""SELECT DISTINCT {identifier(column)}::VARCHAR
                FROM (\n{fields.described(entry, typed)}\n) ORDER BY ALL LIMIT 10000"""
            )
            values = [value for (value,) in rows if value]
            for text in (each for each in strings if each not in values):
                if advice := did_you_mean(text, values):
                    return advice
    return ""


def in_selection(selection: str | None, column: str = "document") -> str:
    """SQL for whether the `column` has a selected document. None selects them all."""
    return f"{column} IN (SELECT id FROM {selection})" if selection else "true"


def named(session: Session, entry: Entry, names: Sequence[str]) -> pa.Table:
    """The `id`s of documents given by their names, or by the paths of their files."""
    parts, documents = [], DOCUMENTS.of(entry)
    for name in map(os.fspath, names):
        found = session.table(
            f"SELECT id FROM {documents} WHERE nfc_normalize(name) = $name",
            name=clean_text(printable_path(name)),
        )
        if not found.num_rows:
            found = session.table(
                f"""SELECT id FROM {documents}
                WHERE source IN (SELECT id FROM {SOURCES.of(entry)} WHERE path = $path)""",
                path=printable_path(Path(name).expanduser().resolve()),
            )
        if not found.num_rows:
            some = session.rows(f"SELECT name FROM {documents} LIMIT 10000")
            advice = did_you_mean(name, (row[0] for row in some))
            raise CorpusError(
                f"corpus '{entry.name}' has no document '{name}'."
                + (advice or f" List them with: `documents({entry.name!r})`")
            )
        parts.append(found)
    return pa.concat_tables(parts)


def _columns(session: Session, entry: Entry) -> list[str]:
    return [*fields.keys(session, entry), *OWN_COLUMNS]


def _fields_in(session: Session, entry: Entry, condition: Condition) -> dict[str, Field]:
    """The fields that an expression reads. The corpus's own `decade` outranks the derived one."""
    typed = fields.typed(session, entry, condition.columns(list(fields.keys(session, entry))))
    for name in periods.YEARS_IN:
        if name in condition.names() and name not in typed:
            typed = typed | {name: periods.period(session, entry, name)}
    return typed


def _checked_dates(condition: Condition, typed: dict[str, Field]) -> Iterator[str]:
    """The text that dates are compared with. A field that is in doubt is refused."""
    for columns, strings, is_ordering in condition.comparisons():
        for field in (typed[column] for column in columns if column in typed):
            is_with_date = any(re.fullmatch(_ISO_DATE, text) for text in strings)
            if field.is_ambiguous or (field.doubt and (is_ordering or is_with_date)):
                raise OptionError(field.doubt)
            if field.unread_date and is_ordering and is_with_date:
                raise OptionError(unread_date(field.key, field.unread_date))
            for text in strings if field.is_date else ():
                if not re.fullmatch(_ISO_DATE, text):
                    raise OptionError(
                        f"field '{field.key}' holds dates. In `where`, write '{text}' with the "
                        "year first, as in '2022-01-31'."
                    )
                yield text


def _has_time(date: str) -> bool:
    return len(date) > len("2022-01-31")


def _with_times_in_utc(session: Session, condition: Condition, typed: dict[str, Field]) -> str:
    """The expression with its times respelled in UTC, since a cast would drop their zones."""
    sql, dates = condition.sql, [*_checked_dates(condition, typed), *condition.timestamps()]
    if any(field.is_date for field in typed.values()):
        for columns, strings, _ in condition.comparisons():
            if not columns:  # As in `time + INTERVAL 1 HOUR > '…'`.
                dates += [text for text in strings if re.fullmatch(_TIME_WITH_OFFSET, text)]
    in_utc = zones.in_utc("TRY_CAST($text AS TIMESTAMP)", "$text")
    for text in filter(_has_time, dict.fromkeys(dates)):
        respelled = session.value(f"SELECT {in_utc}::VARCHAR", text=text)
        if respelled is None:
            raise OptionError(
                f"cannot read the time '{text}'. Write it as in '2022-01-31 23:00' for UTC, or "
                "'2022-01-31 23:00+05:30'."
            )
        sql = sql.replace(literal(text), literal(respelled))
    return sql


def _explained(session: Session, entry: Entry, error: QueryError, option: str) -> OptionError:
    if missing := re.search(r'Referenced column "(.*?)" (was )?not found', str(error)):
        return _unknown_field(session, entry, missing[1])
    hint = ""
    if re.search("Cannot (compare|mix)|Could not convert", str(error)):
        hint = (
            "\nA field is text if any of its values is. Compare it with 'quoted text', "
            "or as TRY_CAST(field AS DOUBLE). A date is quoted too: date >= '2019'."
        )
    return OptionError(f"cannot use {option}: {str(error).splitlines()[0]}{hint}")


def _unknown_field(session: Session, entry: Entry, field: str) -> OptionError:
    known = _columns(session, entry)
    return OptionError(
        f"corpus '{entry.name}' has no metadata field '{field}'.{did_you_mean(field, known)}\n"
        f"Its fields are: {', '.join(known)}. Text values go in 'single quotes'."
    )
