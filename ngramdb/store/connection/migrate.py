"""Run the Alembic migrations. Alembic is slow to import, so only an upgrade loads it."""

import duckdb

from ngramdb.errors import StoreError
from ngramdb.runtime.calls import check, interruptible
from ngramdb.runtime.files.paths import shipped

VERSION_TABLE = "_ngramdb_version"
RELEASED = ("0001", "0002")  # These revisions never change.

# A wheel carries the folder inside the package; a checkout has it beside the package.
FOLDER = shipped("migrations")


def revisions() -> list[str]:
    """The formats that this release knows, oldest first: each file's name starts with its own."""
    return sorted(path.name.partition("_")[0] for path in FOLDER.glob("versions/[0-9]*.py"))


def upgrade(connection: duckdb.DuckDBPyConnection) -> None:
    """Bring the database to the newest format, in one transaction."""
    from alembic import command
    from alembic.config import Config
    from sqlalchemy.exc import DBAPIError

    from ngramdb.store.connection.dialect import engine_for

    config = Config()
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    try:
        with interruptible(connection), engine_for(connection).begin() as transaction:
            config.attributes.update(connection=transaction, version_table=VERSION_TABLE)
            command.upgrade(config, "head")
    except DBAPIError as error:
        check()
        raise StoreError(f"cannot bring the store to the current format: {error.orig}") from None
