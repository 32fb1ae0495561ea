"""Tokenizers' definitions, layers, the index of uses, pruned counts and the store's revision."""

import json
from pathlib import Path

from alembic import op

revision = "0002"
down_revision = "0001"

_SCRIPTS = Path(__file__).parents[1] / "sql"


def upgrade() -> None:
    connection = op.get_bind()
    connection.exec_driver_sql("ALTER TABLE _corpora ADD COLUMN definition TEXT")
    # How the tokenizers of format 0001 read text, which its corpora go on doing.
    for name, rules in json.loads((_SCRIPTS / "0002_tokenizers.json").read_text("utf-8")).items():
        connection.exec_driver_sql(
            "UPDATE _corpora SET definition = ? WHERE tokenizer = ?", (json.dumps(rules), name)
        )
    for layer, labels in (("lemma", "_lemmas"), ("pos", "_tags")):
        connection.exec_driver_sql(f"ALTER TABLE _sentences ADD COLUMN {layer} INTEGER[]")
        connection.exec_driver_sql(f"CREATE TABLE {labels} (corpus INTEGER, id INTEGER, word TEXT)")
    connection.exec_driver_sql((_SCRIPTS / "0002_tables.sql").read_text("utf-8"))
    guard = '"_ngramdb store (run USE on it first)"'
    store_id = connection.exec_driver_sql(f"SELECT store_id FROM {guard}").scalar_one()
    script = (_SCRIPTS / "0002_queries.sql").read_text("utf-8")
    connection.exec_driver_sql(script.replace("{store_id}", store_id))
