"""SQLAlchemy on an open DuckDB connection. It is slow to import, so only a write loads this."""

import duckdb
import duckdb_engine
from sqlalchemy import Engine, StaticPool, create_engine
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.base import PGIdentifierPreparer


class Dialect(duckdb_engine.Dialect):
    supports_statement_cache = False
    # Its own would start a second DuckDB, to list reserved words that the schema does not use.
    preparer = PGIdentifierPreparer  # type: ignore[assignment]


registry.register("duckdb.ngramdb", __name__, Dialect.__name__)


def engine_for(connection: duckdb.DuckDBPyConnection) -> Engine:
    """An engine that shares the connection, and so its transaction."""
    return create_engine(
        "duckdb+ngramdb://",
        creator=lambda: duckdb_engine.ConnectionWrapper(connection),
        poolclass=StaticPool,
        pool_reset_on_return=None,  # It would try a failed rollback again, and log a traceback.
    )
