"""Choose documents by name or by a condition on their metadata."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ngramdb.errors import CorpusError, OptionError, QueryError, did_you_mean
from ngramdb.store.catalogue import Entry
from ngramdb.store.sql import identifier, literal
from ngramdb.store.store import Store
from ngramdb.text.files import printable_path
from ngramdb.text.queries import clean_text

_OWN_COLUMNS = ["document", "sentences", "tokens"]
_ID = '" id"'  # Field names are trimmed, so none can be this one.


def fields(store: Store, entry: Entry) -> dict[str, str]:
    """Each metadata field's column name, and the SQL that reads it in the type that fits."""

    def load() -> dict[str, str]:
        found = store.rows(
            f"""SELECT field, list(DISTINCT kind) FILTER (kind <> 'NULL')
            FROM (
            SELECT unnest(json_keys(metadata)) AS field, unnest(json_type(metadata, '$.*')) AS kind
            FROM _documents
            WHERE corpus = {entry.id} AND metadata <> '{{}}'
            )
            GROUP BY field
            ORDER BY field"""
        )
        taken = {name for name, _ in found}
        columns = {}
        for name, kinds in found:
            column = name
            while not column or column in _OWN_COLUMNS or (column != name and column in taken):
                column = f"meta_{column}"
            columns[column] = _read_field(name, set(kinds or ()))
        return columns

    return store.cached(("fields", entry.id), load)


def _read_field(name: str, kinds: set[str]) -> str:
    path = literal('$."' + name.replace("\\", "\\\\").replace('"', '\\"') + '"')
    text = f"json_extract_string(metadata, {path if name else literal('/')})"
    if kinds and kinds <= {"BIGINT", "UBIGINT"}:
        return f"TRY_CAST({text} AS BIGINT)"
    if kinds and kinds <= {"BIGINT", "UBIGINT", "DOUBLE"}:
        return f"CAST({text} AS DOUBLE)"
    return f"CAST({text} AS BOOLEAN)" if kinds == {"BOOLEAN"} else text


def described(store: Store, entry: Entry) -> str:
    """A query for the corpus's documents, with a column for each metadata field."""
    columns = "".join(
        f",\n{read} AS {identifier(name)}" for name, read in fields(store, entry).items()
    )
    return f"""SELECT id AS {_ID}, name AS document, sentences, tokens{columns}
        FROM _documents
        WHERE corpus = {entry.id}"""


def listing(store: Store, entry: Entry, where: str | None, limit: str) -> str:
    chosen = in_selection(matching(store, entry, where), _ID)
    return f"""SELECT * EXCLUDE ({_ID})
        FROM (\n{described(store, entry)}\n)
        WHERE {chosen}
        ORDER BY {_ID} {limit}"""


def field_values(store: Store, entry: Entry, field: str) -> tuple[str, str]:
    """A field's column name, and a query for each document's `id`, `tokens` and `value` of it."""
    known = [*fields(store, entry), *_OWN_COLUMNS]
    column = field.strip().lower()
    if column not in known:
        raise _unknown_field(entry, field, known)
    select = f"SELECT {_ID} AS id, tokens, {identifier(column)} AS value"
    return column, f"{select} FROM (\n{described(store, entry)}\n)"


def matching(
    store: Store, entry: Entry, where: str | None, name: str = "chosen", *, required: bool = True
) -> str | None:
    """A temporary table of the `id`s of the documents that meet the condition, if there is one."""
    if where is None:
        return None
    entry.require_sentences("--where")
    condition = _one_condition(store, where)
    try:
        store.temporary(
            name,
            f"SELECT {_ID} AS id FROM (\n{described(store, entry)}\n)\nWHERE (\n{condition}\n)",
        )
    except QueryError as error:
        missing = re.search(r'Referenced column "(.*?)" (was )?not found', str(error))
        if missing:
            known = [*fields(store, entry), *_OWN_COLUMNS]
            raise _unknown_field(entry, missing[1], known) from None
        hint = ""
        if re.search("Cannot (compare|mix)|Could not convert", str(error)):
            hint = (
                "\nA field is text if any of its values is. Compare it with 'quoted text', "
                "or as TRY_CAST(field AS DOUBLE)."
            )
        raise OptionError(f"cannot use --where: {str(error).splitlines()[0]}{hint}") from None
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


def _unknown_field(entry: Entry, field: str, known: list[str]) -> OptionError:
    return OptionError(
        f"corpus '{entry.name}' has no metadata field '{field}'.{did_you_mean(field, known)}\n"
        f"Its fields are: {', '.join(known)}. Text values go in 'single quotes'."
    )


def _one_condition(store: Store, where: str) -> str:
    """The condition, once DuckDB's parser has found it to be one expression with no query."""
    where = clean_text(where, "--where")
    trees = [
        json.loads(store.value("SELECT json_serialize_sql($sql)", sql=sql))
        for sql in (f"SELECT 1 WHERE (\n{where}\n)", f"SELECT CASE WHEN\n{where}\nTHEN 1 END")
    ]
    # Text that parses in both places cannot close the bracket, or the CASE.
    problem = next((tree["error_message"] for tree in trees if tree["error"]), None)
    if problem is None and '"class": "SUBQUERY"' in json.dumps(trees[0]):
        problem = "it holds a subquery"
    if problem is not None:
        raise OptionError(f'--where must be one condition, such as "year >= 1900": {problem}.')
    return where
