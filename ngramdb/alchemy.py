"""SQLAlchemy's dialect for `ngramdb:///books.duckdb`. A statement is a call of `Database.sql`."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import islice
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
from sqlalchemy import URL, Connection, exc, types
from sqlalchemy.dialects.postgresql import INTERVAL
from sqlalchemy.dialects.postgresql.base import PGIdentifierPreparer
from sqlalchemy.engine.default import DefaultDialect

from ngramdb.api.database import Database
from ngramdb.api.front import Tables
from ngramdb.errors import NgramdbError, OptionError
from ngramdb.store.alchemy_sql import Compiler, JsonPath, TypeCompiler, with_shared_parameters
from ngramdb.store.connection.store import Store, resolved

_TYPES: dict[str, Any] = {
    "VARCHAR": types.Text,
    "JSON": types.Text,
    "BOOLEAN": types.Boolean,
    "INTEGER": types.Integer,
    "BIGINT": types.BigInteger,
    "DOUBLE": types.Double,
    "DATE": types.Date,
    "TIMESTAMP": types.DateTime,
    "VARCHAR[]": lambda: types.ARRAY(types.Text),
}
_OPTIONS = {"memory": str, "threads": int, "wait": float}
_LISTED = """FROM information_schema.{}
    WHERE table_catalog = current_database() AND table_schema = coalesce(?, 'main')"""


class _Cursor:
    rowcount, arraysize = -1, 1000

    def __init__(self, db: Database[pa.Table]) -> None:
        self._db, self._rows = db, iter(list[tuple[Any, ...]]())
        self.description: list[tuple[Any, ...]] | None = None

    def execute(self, query: str, parameters: Any = None) -> None:
        values = dict(parameters) if isinstance(parameters, Mapping) else list(parameters or ())
        table = self._db.sql(query, values or None)
        self.description = [(each.name, each.type, *[None] * 5) for each in table.schema]
        self._rows = _rows(table)

    def executemany(self, query: str, parameters: list[Any]) -> None:
        for each in parameters:
            self.execute(query, each)

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(self._rows, None)

    def fetchmany(self, size: int | None = None) -> list[tuple[Any, ...]]:
        return list(islice(self._rows, size or self.arraysize))

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self._rows)

    def close(self) -> None:
        self._rows = iter(())


class _Connection:
    """It only reads, so it has nothing to commit, and it holds the file only during a statement."""

    def __init__(self, path: str, **options: Any) -> None:
        self._db = Database(Store(resolved(path), read_only=True, **options), Tables())
        self.close = self._db.close

    def cursor(self) -> _Cursor:
        return _Cursor(self._db)

    def commit(self) -> None:
        pass

    def rollback(self) -> None:
        pass


class Dialect(DefaultDialect):
    name = driver = "ngramdb"
    supports_statement_cache = supports_native_boolean = True
    div_is_floordiv = False  # In DuckDB, 7 / 2 is 3.5.
    statement_compiler, type_compiler_cls = Compiler, TypeCompiler
    preparer = PGIdentifierPreparer
    colspecs = {  # noqa: RUF012
        types.Interval: INTERVAL,
        types.JSON.JSONPathType: JsonPath,
    }
    _backslash_escapes = False
    _json_serializer = _json_deserializer = None  # The standard library's.

    @classmethod
    def import_dbapi(cls) -> Any:
        return SimpleNamespace(
            connect=_Connection, Error=NgramdbError, Binary=bytes, paramstyle="qmark"
        )

    def do_execute(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        if context is not None and context.compiled is not None:
            statement, parameters = with_shared_parameters(statement, parameters)
        cursor.execute(statement, parameters)

    def create_connect_args(self, url: URL) -> Any:
        if not url.database or url.host or set(url.query) - set(_OPTIONS):
            raise OptionError(
                "write the URL as ngramdb:///books.duckdb, with any of memory, threads and wait "
                "as in ?memory=2GB."
            )
        return [url.database], {name: _OPTIONS[name](url.query[name]) for name in url.query}

    def get_schema_names(self, connection: Connection, **_: Any) -> list[str]:
        return ["main"]

    def get_table_names(
        self, connection: Connection, schema: str | None = None, **_: Any
    ) -> list[str]:
        return _names(connection, schema, "BASE TABLE")

    def get_view_names(
        self, connection: Connection, schema: str | None = None, **_: Any
    ) -> list[str]:
        return _names(connection, schema, "VIEW")

    def has_table(
        self, connection: Connection, table_name: str, schema: str | None = None, **_: Any
    ) -> bool:
        return table_name in _names(connection, schema, "%")

    def get_columns(
        self, connection: Connection, table_name: str, schema: str | None = None, **_: Any
    ) -> Any:
        rows = connection.exec_driver_sql(
            f"""SELECT column_name, data_type {_LISTED.format("columns")} AND table_name = ?
            ORDER BY ordinal_position""",
            (schema, table_name),
        ).fetchall()
        if not rows:
            raise exc.NoSuchTableError(table_name)
        return [
            {
                "name": name,
                "type": _TYPES.get(kind, types.NullType)(),
                "nullable": True,
                "default": None,
            }
            for name, kind in rows
        ]

    def get_pk_constraint(self, *_: Any, **__: Any) -> Any:
        return {"constrained_columns": [], "name": None}

    def get_foreign_keys(self, *_: Any, **__: Any) -> Any:
        return []

    def get_indexes(self, *_: Any, **__: Any) -> Any:
        return []


def _names(connection: Connection, schema: str | None, kind: str) -> list[str]:
    """Without the private ones."""
    query = f"""SELECT table_name {_LISTED.format("tables")}
        AND table_type LIKE ? AND NOT starts_with(table_name, '_')
        ORDER BY table_name"""
    return list(connection.exec_driver_sql(query, (schema, kind)).scalars())


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches():
        yield from zip(*map(_values, batch.columns), strict=True)


def _values(column: pa.Array) -> list[Any]:
    """As Python's own types. In an interval, a month is 30 days, as in PostgreSQL's drivers."""
    values: list[Any] = column.to_pylist()
    if not pa.types.is_interval(column.type):
        return values
    return [
        each and timedelta(30 * each.months + each.days, microseconds=each.nanoseconds // 1000)
        for each in values
    ]
