"""Fingerprints, sheets' values, uploads' paths, true numbers, further layers and the tagger."""

from pathlib import Path

from alembic import op

revision = "0003"
down_revision = "0002"

_SCRIPTS = Path(__file__).parents[1] / "sql"


def upgrade() -> None:
    connection = op.get_bind()
    connection.exec_driver_sql((_SCRIPTS / "0003_tables.sql").read_text("utf-8"))
    guard = '"_ngramdb store (run USE on it first)"'
    store_id = connection.exec_driver_sql(f"SELECT store_id FROM {guard}").scalar_one()
    script = (_SCRIPTS / "0003_queries.sql").read_text("utf-8")
    connection.exec_driver_sql(script.replace("{store_id}", store_id))
