"""Make an empty store directly in the newest format, which is much quicker than migrating to it.

A test holds that the result equals a store that has been through every migration.
"""

import functools
import uuid

import duckdb

from ngramdb.store.connection import migrate

# `python -m ngramdb.store.schema` prints this file.
TABLES_SCRIPT = migrate.FOLDER / "sql" / "newest_tables.sql"

# The macros compare this view's id with their own, so that they never read another store's tables.
_GUARD_VIEW = '"_ngramdb store (run USE on it first)"'


def create_in_file(connection: duckdb.DuckDBPyConnection) -> None:
    """Give the empty database of `connection` a store's tables, views and macros, and a new id."""
    connection.execute(_script(store_id=uuid.uuid4().hex))


def create_in_memory(connection: duckdb.DuckDBPyConnection) -> None:
    """As `create_in_file`, for a database in memory."""
    for statement in _statements_for_memory():
        connection.execute(statement)


@functools.cache
def _statements_for_memory() -> list[duckdb.Statement]:
    """Parsing takes most of the time, so a process does it once.

    Its stores in memory can share an id, since none of them can be attached to another.
    """
    with duckdb.connect() as parser:
        return parser.extract_statements(_script(store_id=uuid.uuid4().hex))


def _script(store_id: str) -> str:
    newest = migrate.revisions()[-1]
    queries = (migrate.FOLDER / "sql" / f"{newest}_queries.sql").read_text("utf-8")
    return f"""BEGIN;
    CREATE TABLE {migrate.VERSION_TABLE} (version_num TEXT NOT NULL);
    INSERT INTO {migrate.VERSION_TABLE} VALUES ('{newest}');
    {TABLES_SCRIPT.read_text("utf-8")}
    INSERT INTO _revision VALUES (uuid());
    CREATE VIEW {_GUARD_VIEW} AS SELECT '{store_id}' AS store_id;
    COMMENT ON VIEW {_GUARD_VIEW} IS '{store_id}';
    {queries.replace("{store_id}", store_id)}
    COMMIT;"""
