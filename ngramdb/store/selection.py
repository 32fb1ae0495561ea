"""Choose documents by name or by a condition on their metadata."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ngramdb.cleaning import clean_text
from ngramdb.errors import CorpusError, OptionError, QueryError, did_you_mean
from ngramdb.files.paths import printable_path
from ngramdb.store import fields
from ngramdb.store.catalogue import Entry
from ngramdb.store.conditions import Condition
from ngramdb.store.fields import ID, OWN_COLUMNS, Field
from ngramdb.store.sql import identifier
from ngramdb.store.store import Store

_ISO_DATE = r"\d{4}(-\d\d(-\d\d([ T].*)?)?)?"


def listing(store: Store, entry: Entry, where: str | None, limit: str) -> str:
    chosen = in_selection(matching(store, entry, where), ID)
    typed = fields.typed(store, entry, fields.keys(store, entry))
    return f"""SELECT * EXCLUDE ({ID})
        FROM (\n{fields.described(entry, {name: f.as_shown() for name, f in typed.items()})}\n)
        WHERE {chosen}
        ORDER BY {ID} {limit}"""


def field_values(store: Store, entry: Entry, name: str) -> tuple[str, str]:
    """A field's column name, and a query for each document's `id`, `tokens`, `value` and `rank`."""
    column = name.strip().lower()
    if column not in _columns(store, entry):
        raise _unknown_field(store, entry, name)
    typed, value = {}, identifier(column)
    rank = f"TRY_CAST({value} AS DOUBLE)"  # Numbers among text keep their own order.
    if field := fields.typed(store, entry, [column]).get(column):
        if field.doubt:
            raise OptionError(field.doubt)
        typed, value = {"value": field.as_shown(), "date": field}, "value"
        rank = "date" if field.is_date else "TRY_CAST(value AS DOUBLE)"
    select = f"SELECT {ID} AS id, tokens, {value} AS value, {rank} AS rank"
    return column, f"{select} FROM (\n{fields.described(entry, typed)}\n)"


def matching(
    store: Store, entry: Entry, where: str | None, name: str = "chosen", *, required: bool = True
) -> str | None:
    """A temporary table of the `id`s of the documents that meet the condition, if there is one."""
    if where is None:
        return None
    entry.require_sentences("--where")
    condition = Condition.parse(store, where)
    typed = fields.typed(store, entry, condition.columns(list(fields.keys(store, entry))))
    _check_comparisons(condition, typed)

    def choose(typed: dict[str, Field]) -> None:
        rows = fields.described(entry, typed)
        store.temporary(name, f"SELECT {ID} AS id FROM (\n{rows}\n)\nWHERE (\n{condition.sql}\n)")

    try:
        try:
            choose(typed)
        except QueryError:  # `date LIKE '2022%'` and `date >= '2022'` take dates as ISO text.
            if not any(field.is_date for field in typed.values()):
                raise
            choose({column: field.as_shown() for column, field in typed.items()})
    except QueryError as error:
        raise _explained(store, entry, error) from None
    if required and not store.value(f"SELECT count(*) FROM {name}"):
        raise CorpusError(f"no document of corpus '{entry.name}' matches --where \"{where}\".")
    return name


def in_selection(selection: str | None, column: str = "document") -> str:
    return f"{column} IN (SELECT id FROM {selection})" if selection else "true"


def named(store: Store, entry: Entry, names: Sequence[str]) -> pa.Table:
    """The `id`s of documents given by their names, or by the paths of their files."""
    parts = []
    for name in map(os.fspath, names):
        found = store.table(
            f"SELECT id FROM _documents WHERE corpus = {entry.id} AND nfc_normalize(name) = $name",
            name=clean_text(printable_path(name)),
        )
        if not found.num_rows:
            found = store.table(
                f"""SELECT d.id
                FROM _documents d
                JOIN _sources s ON s.corpus = d.corpus AND s.id = d.source
                WHERE d.corpus = {entry.id} AND s.path = $path""",
                path=printable_path(Path(name).expanduser().resolve()),
            )
        if not found.num_rows:
            some = store.rows(f"SELECT name FROM _documents WHERE corpus = {entry.id} LIMIT 10000")
            advice = did_you_mean(name, (row[0] for row in some))
            raise CorpusError(
                f"corpus '{entry.name}' has no document '{name}'."
                f"{advice or ' List them with: ngramdb documents'}"
            )
        parts.append(found)
    return pa.concat_tables(parts)


def _columns(store: Store, entry: Entry) -> list[str]:
    return [*fields.keys(store, entry), *OWN_COLUMNS]


def _check_comparisons(condition: Condition, typed: dict[str, Field]) -> None:
    for columns, strings, is_ordering in condition.comparisons():
        for field in (typed[column] for column in columns if column in typed):
            if field.is_ambiguous or (field.doubt and is_ordering):
                raise OptionError(field.doubt)
            for text in strings if field.is_date else ():
                if not re.fullmatch(_ISO_DATE, text):
                    raise OptionError(
                        f"field '{field.key}' holds dates. In --where, write '{text}' with the "
                        "year first, as in '2022-01-31'."
                    )


def _explained(store: Store, entry: Entry, error: QueryError) -> OptionError:
    if missing := re.search(r'Referenced column "(.*?)" (was )?not found', str(error)):
        return _unknown_field(store, entry, missing[1])
    hint = ""
    if re.search("Cannot (compare|mix)|Could not convert", str(error)):
        hint = (
            "\nA field is text if any of its values is. Compare it with 'quoted text', "
            "or as TRY_CAST(field AS DOUBLE)."
        )
    return OptionError(f"cannot use --where: {str(error).splitlines()[0]}{hint}")


def _unknown_field(store: Store, entry: Entry, field: str) -> OptionError:
    known = _columns(store, entry)
    return OptionError(
        f"corpus '{entry.name}' has no metadata field '{field}'.{did_you_mean(field, known)}\n"
        f"Its fields are: {', '.join(known)}. Text values go in 'single quotes'."
    )
