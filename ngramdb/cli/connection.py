"""The options that name a store, and the ways in which commands open it."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ngramdb.cli.terminal import note, progress
from ngramdb.errors import NgramdbError
from ngramdb.files.claims import claim
from ngramdb.store import opening
from ngramdb.store.preloading import preloading
from ngramdb.store.store import Store

if TYPE_CHECKING:
    from ngramdb.api.database import Database


@dataclass(frozen=True)
class Connection:
    db: Annotated[
        str | None,
        Option(metavar="FILE", help="The store. Default: $NGRAMDB_DB, else ngramdb.duckdb."),
    ] = None
    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="A memory limit, such as 2GB. Default: 40% of the machine's."),
    ] = None
    threads: Annotated[
        int | None, Option(metavar="N", help="How many threads. Default: one for each core.")
    ] = None
    show_sql: Annotated[bool, Option("--show-sql", help="Print the queries to standard error.")] = (
        False
    )

    @property
    def _path(self) -> Path:
        name = self.db or os.environ.get("NGRAMDB_DB") or "ngramdb.duckdb"
        return Path(os.path.expanduser(name)).resolve()

    def read(self) -> AbstractContextManager["Database"]:
        return self._open(read_only=True)

    def scan(self) -> AbstractContextManager["Database"]:
        """As `read`, for most of the counts. Mapped pages would count against a memory limit."""
        return self._open(read_only=True, mapped=self.memory is None)

    def write(self, updated: str | None = None) -> AbstractContextManager["Database"]:
        """`updated` names a corpus that will gain or lose documents."""
        if not self._path.exists():
            raise opening.missing(self._path)
        return self._open(updated, read_only=False)

    @contextmanager
    def create(self, updated: str | None = None) -> Iterator["Database"]:
        """As `write`. A store that is made for a command that then fails is not left behind."""
        is_new = not self._path.exists()
        with self._open(None if is_new else updated, read_only=False) as db:
            try:
                yield db
            except BaseException:
                if is_new and not list(db):
                    self._path.unlink()
                raise

    @contextmanager
    def _open(self, updated: str | None = None, **mode: bool) -> Iterator["Database"]:
        """DuckDB opens the store on one core while the other loads NumPy, Arrow and the API."""
        claim(self._path)
        with ThreadPoolExecutor(1) as pool:
            if self._path.exists():  # Creating one is itself mostly imports.
                pool.submit(import_module, "ngramdb.api.database")
            store = Store(
                self._path,
                memory=self.memory,
                threads=self.threads,
                show_sql=self.show_sql,
                progress=progress if sys.stderr.isatty() and not self.show_sql else None,
                **mode,
            )
            with closing(store), preloading(store, updated):
                from ngramdb.api.database import Database

                try:
                    yield Database(store)
                except (NgramdbError, OSError) as error:
                    if not store.has_written or isinstance(error, BrokenPipeError):
                        raise
                    # A failure would have the command run again, and its text counted twice.
                    note(f"The store was changed, but the report is lost: {error}")
