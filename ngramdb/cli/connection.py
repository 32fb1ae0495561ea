"""The options that name a store, and the ways in which commands open it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, cast

from ngramdb.api.database import Database, connect
from ngramdb.api.frozen_model import opened
from ngramdb.cli.declaring import flag, option
from ngramdb.cli.output import Output
from ngramdb.cli.terminal import note, progress, respelled
from ngramdb.errors import NgramdbError
from ngramdb.models.frozen.file import NGM_FILE
from ngramdb.runtime.files.claims import claim
from ngramdb.store.connection import opening
from ngramdb.store.connection.store import WAIT_SECONDS, Store

Db = Database[Any]


class Access(Enum):
    READ = "read"
    WRITE = "write"
    READ_OR_FILE = "read or file"  # The corpus may be an .ngm file, and then there is no store.
    CREATE = "create"  # A store that is made for a command that then fails is not left behind.


@dataclass(frozen=True)
class Connection:
    db: Annotated[
        str | None, option("FILE", "The store. Default: $NGRAMDB_DB, else ngramdb.duckdb.")
    ] = None
    memory: Annotated[
        str | None, option("SIZE", "A memory limit, such as 2GB. Default: 40% of the machine's.")
    ] = None
    threads: Annotated[int | None, option("N", "How many threads. Default: one for each core.")] = (
        None
    )
    wait: Annotated[
        float, option("SECONDS", "How long to wait while another process has the store.")
    ] = WAIT_SECONDS
    show_sql: Annotated[bool, flag("--show-sql", "Print the queries to standard error.")] = False

    @property
    def path(self) -> Path:
        name = self.db or os.environ.get("NGRAMDB_DB") or "ngramdb.duckdb"
        return Path(os.path.expanduser(name)).resolve()

    @property
    def options(self) -> Any:
        return {name: value for name, value in asdict(self).items() if name != "db"}

    @contextmanager
    def open(self, access: Access, out: Output, corpus: str) -> Iterator[Db]:
        path = self.path
        shown = progress if sys.stderr.isatty() and not self.show_sql else None
        if access == Access.READ_OR_FILE and _is_model_file(corpus, path):
            claim(corpus)
            model = opened(Path(corpus), out)
            model._progress, model._frozen.threads = shown, self.threads or model._frozen.threads
            yield cast(Db, model)
            return
        claim(path)
        is_new = not path.exists()
        if is_new and access != Access.CREATE:
            raise opening.missing(path)
        read_only = access in (Access.READ, Access.READ_OR_FILE)
        store = Store(path, read_only, progress=shown, **self.options)
        with Database(store, out) as db:
            try:
                yield db
            except BaseException as error:
                if store.has_written and isinstance(error, NgramdbError | OSError):
                    # A failure would have the command run again, and its text counted twice.
                    note(f"The store was changed, but the report is lost: {respelled(str(error))}")
                    return
                if is_new and not list(db):
                    path.unlink()
                raise


def _is_model_file(name: str, store: Path) -> bool:
    """A corpus may have such a name too."""
    if not name.lower().endswith(NGM_FILE):
        return False
    if os.path.exists(name) or not store.exists():
        return True
    with connect(store, read_only=True) as db:
        return name not in db
