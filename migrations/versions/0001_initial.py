"""The private tables, the public views and the macros."""

import uuid
from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    store_id = uuid.uuid4().hex
    for part in ("tables", "views", "macros"):
        script = (Path(__file__).parents[1] / "sql" / f"0001_{part}.sql").read_text("utf-8")
        op.get_bind().exec_driver_sql(script.replace("{store_id}", store_id))
