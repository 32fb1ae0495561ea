"""Documents' metadata as columns. A field has the type that all its values allow.

Values are stored as they were written, and are typed when they are read, since a value such as
`1,234` or `02/03/2022` can be understood only beside the others.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.metadata import month_names
from ngramdb.store.metadata.evidence import evidence_query, foreign_months, json_paths
from ngramdb.store.metadata.field_types import Field, field_from
from ngramdb.store.metadata.readings import VALUE
from ngramdb.store.sql import identifier, literal
from ngramdb.store.tables import DOCUMENTS

OWN_COLUMNS = ["document", "sentences", "tokens"]
ID = '" id"'  # Field names are trimmed, so none can be this one.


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
    """The typed field for each of the `columns` that is one. Other names are left out."""
    known = keys(session, entry)
    wanted = {column: known[column] for column in columns if column in known}

    def load() -> dict[str, Field]:
        evidence = session.table(evidence_query(entry, list(wanted.values()))).to_pylist()
        by_place = {row["place"]: row for row in evidence}
        fields = {}
        for place, (column, key) in enumerate(wanted.items()):
            if place not in by_place:  # It has no values.
                fields[column] = Field(key)
                continue
            found, source = by_place[place], VALUE
            if months := foreign_months(session, entry, key, found):
                source = month_names.in_english(VALUE, months)
                [found] = session.table(evidence_query(entry, [key], source)).to_pylist()
            field = field_from(column, key, found)
            fields[column] = replace(field, source=source) if field.is_date else field
        return fields

    return session.cached(("fields", entry.id, *wanted), load) if wanted else {}


def described(entry: Entry, fields: Mapping[str, Field]) -> str:
    """A query for the corpus's documents, with each field as it is compared."""
    # One call reads them all. A call for each would parse the JSON anew, in its own memory.
    values = f"json_extract_string(metadata, {json_paths([f.key for f in fields.values()])})"
    sources = columns = ""
    for place, (name, field) in enumerate(fields.items(), 1):
        sources += f",\n{field.source.replace(VALUE, f'field_values[{place}]')} AS value_{place}"
        columns += (
            f",\n{field.compared.replace(VALUE, f'written.value_{place}')} AS {identifier(name)}"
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
    # Only a comma between digits, or a day and month in digits, can depend on other values.
    hint = r'\d,\d|"\s*\d\d?[-/]\d\d?[-/]\d'
    some = f"FROM {DOCUMENTS.of(entry)} WHERE regexp_matches(metadata, $hint) LIMIT 1"
    columns = keys(session, entry) if session.rows(some, hint=hint) else {}
    found = typed(session, entry, columns)
    changes = "metadata"
    for field in (each for each in found.values() if each.needs_others):
        value = field.shown.replace(VALUE, field.source).replace(
            VALUE, f"json_extract_string(metadata, {json_paths([field.key])})[1]"
        )
        changes = f"json_merge_patch({changes}, json_object({literal(field.key)}, {value}))"
    return f"{changes}::VARCHAR"
