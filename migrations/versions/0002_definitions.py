"""Tokenizers' definitions and the store's revision. The views and macros are written anew."""

from pathlib import Path

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    connection = op.get_bind()
    connection.exec_driver_sql("ALTER TABLE _corpora ADD COLUMN definition TEXT")
    connection.exec_driver_sql("UPDATE _corpora SET definition = '{}'")
    connection.exec_driver_sql("CREATE TABLE _revision AS SELECT uuid()::TEXT AS id")
    guard = '"_ngramdb store (run USE on it first)"'
    store_id = connection.exec_driver_sql(f"SELECT store_id FROM {guard}").scalar_one()
    script = (Path(__file__).parents[1] / "sql" / "0002_queries.sql").read_text("utf-8")
    connection.exec_driver_sql(script.replace("{store_id}", store_id))
