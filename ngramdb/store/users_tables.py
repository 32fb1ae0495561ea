"""Copy the tables that users have made in a store, with whatever constraints they have."""

from ngramdb.errors import QueryError
from ngramdb.store.connection.session import Session
from ngramdb.store.sql import identifier

_THIS_TABLE = "database_name = current_database() AND schema_name = $schema AND table_name = $table"


def copy_rows(session: Session, schema: str, table: str, database: str) -> None:
    """Fill the empty table of the same name in another `database`, which is given as SQL."""
    source = f"{identifier(schema)}.{identifier(table)}"
    target = f"{database}.{source}"
    source = f"{identifier(session.value('SELECT current_database()'))}.{source}"
    stored = session.rows(
        f"""SELECT column_name FROM duckdb_columns() WHERE {_THIS_TABLE} AND NOT is_generated
        ORDER BY column_index""",
        schema=schema,
        table=table,
    )
    columns = ", ".join(identifier(name) for (name,) in stored)
    references = session.rows(
        f"""SELECT constraint_column_names, referenced_column_names FROM duckdb_constraints()
        WHERE {_THIS_TABLE} AND referenced_table = table_name""",
        schema=schema,
        table=table,
    )
    if not references:
        session.run(f"INSERT INTO {target} SELECT {columns} FROM {source}")
        return

    # DuckDB checks a row only against earlier statements' rows, so parents must go in first.
    has_parents = " AND ".join(_has_parent(own, parents, target) for own, parents in references)
    while session.value(
        f"""INSERT INTO {target}
        SELECT {columns} FROM {source} child WHERE {has_parents}
        EXCEPT ALL
        SELECT {columns} FROM {target}"""
    ):
        pass
    if session.value(f"SELECT count(*) <> (SELECT count(*) FROM {target}) FROM {source}"):
        raise QueryError("its rows refer to one another in a circle.")


def _has_parent(own: list[str], parents: list[str], table: str) -> str:
    """SQL for whether the row `child` refers to nothing, or to a row that the table has."""
    pairs = [
        (identifier(ours), identifier(theirs)) for ours, theirs in zip(own, parents, strict=True)
    ]
    is_null = " OR ".join(f"child.{ours} IS NULL" for ours, _ in pairs)
    is_parent = " AND ".join(f"parent.{theirs} = child.{ours}" for ours, theirs in pairs)
    return f"({is_null} OR EXISTS (FROM {table} parent WHERE {is_parent}))"
