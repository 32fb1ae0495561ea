"""Choose documents by name or by a condition on their metadata."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from ngramdb.cleaning import clean_text
from ngramdb.errors import CorpusError, OptionError, QueryError, did_you_mean
from ngramdb.files.paths import printable_path
from ngramdb.store import fields
from ngramdb.store.catalogue import Entry
from ngramdb.store.conditions import Condition
from ngramdb.store.fields import ID, OWN_COLUMNS, Field
from ngramdb.store.session import Session
from ngramdb.store.sql import identifier
from ngramdb.store.tables import DOCUMENTS, SOURCES

_ISO_DATE = r"\d{4}(-\d\d(-\d\d([ T].*)?)?)?"


def listing(session: Session, entry: Entry, where: str | None, limit: str) -> str:
    chosen = in_selection(matching(session, entry, where), ID)
    typed = fields.typed(session, entry, fields.keys(session, entry))
    return f"""SELECT * EXCLUDE ({ID})
        FROM (\n{fields.described(entry, {name: f.as_shown() for name, f in typed.items()})}\n)
        WHERE {chosen}
        ORDER BY {ID} {limit}"""


def field_values(session: Session, entry: Entry, name: str) -> tuple[str, str]:
    """A field's column name, and a query for each document's `id`, `tokens`, `value` and `rank`."""
    column = name.strip().lower()
    if column not in _columns(session, entry):
        raise _unknown_field(session, entry, name)
    typed, value = {}, identifier(column)
    rank = f"TRY_CAST({value} AS DOUBLE)"  # Numbers among text keep their own order.
    if field := fields.typed(session, entry, [column]).get(column):
        if field.doubt:
            raise OptionError(field.doubt)
        typed, value = {"value": field.as_shown(), "date": field}, "value"
        rank = "date" if field.is_date else "TRY_CAST(value AS DOUBLE)"
    select = f"SELECT {ID} AS id, tokens, {value} AS value, {rank} AS rank"
    return column, f"{select} FROM (\n{fields.described(entry, typed)}\n)"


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
    condition = Condition.parse(session, where)
    typed = fields.typed(session, entry, condition.columns(list(fields.keys(session, entry))))
    dates = list(_checked_dates(condition, typed))

    def chosen(typed: dict[str, Field]) -> str:
        rows = fields.described(entry, typed)
        return f"SELECT {ID} AS id FROM (\n{rows}\n)\nWHERE (\n{condition.sql}\n)"

    if any(field.is_date for field in typed.values()):
        try:
            with session.aside() as trial:  # An error would end this session's transaction.
                trial.run(f"EXPLAIN {chosen(typed)}")
            as_text = any(len(text) < 10 for text in dates)
        except QueryError:
            as_text = True
        if as_text:  # `date LIKE '2022%'` and `date >= '2022'` take dates as ISO text.
            typed = {column: field.as_shown() for column, field in typed.items()}
    try:
        session.temporary(name, chosen(typed))
    except QueryError as error:
        raise _explained(session, entry, error) from None
    if required and not session.value(f"SELECT count(*) FROM {name}"):
        raise CorpusError(f"no document of corpus '{entry.name}' matches `where` \"{where}\".")
    return name


def in_selection(selection: str | None, column: str = "document") -> str:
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


def _checked_dates(condition: Condition, typed: dict[str, Field]) -> Iterator[str]:
    """The text that dates are compared with. A field that is in doubt is refused."""
    for columns, strings, is_ordering in condition.comparisons():
        for field in (typed[column] for column in columns if column in typed):
            if field.is_ambiguous or (field.doubt and is_ordering):
                raise OptionError(field.doubt)
            for text in strings if field.is_date else ():
                if not re.fullmatch(_ISO_DATE, text):
                    raise OptionError(
                        f"field '{field.key}' holds dates. In `where`, write '{text}' with the "
                        "year first, as in '2022-01-31'."
                    )
                yield text


def _explained(session: Session, entry: Entry, error: QueryError) -> OptionError:
    if missing := re.search(r'Referenced column "(.*?)" (was )?not found', str(error)):
        return _unknown_field(session, entry, missing[1])
    hint = ""
    if re.search("Cannot (compare|mix)|Could not convert", str(error)):
        hint = (
            "\nA field is text if any of its values is. Compare it with 'quoted text', "
            "or as TRY_CAST(field AS DOUBLE)."
        )
    return OptionError(f"cannot use `where`: {str(error).splitlines()[0]}{hint}")


def _unknown_field(session: Session, entry: Entry, field: str) -> OptionError:
    known = _columns(session, entry)
    return OptionError(
        f"corpus '{entry.name}' has no metadata field '{field}'.{did_you_mean(field, known)}\n"
        f"Its fields are: {', '.join(known)}. Text values go in 'single quotes'."
    )
