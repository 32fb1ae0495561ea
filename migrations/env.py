"""Alembic's entry point. ngramdb runs it on an open transaction when it opens a store."""

from alembic import context
from alembic.ddl.impl import DefaultImpl

from ngramdb.store import schema


class DuckDBImpl(DefaultImpl):
    __dialect__ = "duckdb"
    transactional_ddl = True


context.configure(
    connection=context.config.attributes["connection"],
    version_table=context.config.attributes["version_table"],
    target_metadata=schema.metadata,
    version_table_pk=False,
)
context.run_migrations()
