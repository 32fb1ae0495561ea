"""SQLAlchemy on an open DuckDB connection, for Alembic. The published dialect is unmaintained."""

from contextlib import suppress
from typing import Any

import duckdb
from sqlalchemy import Connection, Engine, StaticPool, create_engine
from sqlalchemy.dialects import registry
from sqlalchemy.engine.default import DefaultDialect


class Dialect(DefaultDialect):
    """As much of a SQLAlchemy dialect as the migrations need."""

    name = "duckdb"
    supports_statement_cache = False
    supports_native_boolean = True
    supports_multivalues_insert = True
    supports_sane_rowcount = False

    @classmethod
    def import_dbapi(cls) -> Any:
        return duckdb

    def do_begin(self, dbapi_connection: Any) -> None:
        dbapi_connection.begin()

    def do_rollback(self, dbapi_connection: Any) -> None:
        with suppress(duckdb.TransactionException):  # There is nothing to roll back.
            dbapi_connection.rollback()

    def has_table(self, connection: Connection, table_name: str, *_: Any, **__: Any) -> bool:
        return (table_name,) in connection.exec_driver_sql("SHOW TABLES").fetchall()


class _Borrowed:
    """The connection as its own cursor, since DuckDB's cursors have transactions of their own."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def cursor(self) -> "_Borrowed":
        return self

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)


registry.register("duckdb.ngramdb", __name__, Dialect.__name__)


def engine_for(connection: duckdb.DuckDBPyConnection) -> Engine:
    """An engine that shares the connection, and so its transaction."""
    return create_engine(
        "duckdb+ngramdb://",
        creator=lambda: _Borrowed(connection),
        poolclass=StaticPool,
        pool_reset_on_return=None,  # It would try a failed rollback again, and log a traceback.
    )
