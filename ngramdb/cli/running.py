"""Run a command in a terminal: open its store, show its rows and notes, and report its errors."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from ngramdb.api.dispatch import Setting
from ngramdb.cli import actions
from ngramdb.cli.options import ConnectionOptions, OutputOptions, groups_of
from ngramdb.cli.output import Output
from ngramdb.cli.terminal import Notes, note, progress, respelled
from ngramdb.commands.declaring import Access, Command, Option, take_group, values_of
from ngramdb.commands.groups import StoreOptions
from ngramdb.errors import NgramdbError, UsageError
from ngramdb.runtime.calls import Progress
from ngramdb.runtime.files.claims import claim, one_command
from ngramdb.runtime.notes import noting

if TYPE_CHECKING:
    from ngramdb.api.database import Database


def run(command: Command, given: list[tuple[Option, Any]]) -> None:
    """Run the command with the options that were typed, each with the value that Typer read."""
    with _reporting(), ExitStack() as stack:
        values = {option.name: _in_python(option, value) for option, value in given}
        connection = ConnectionOptions(**take_group(values, ConnectionOptions))
        path = _store_path(connection)
        if command.name == "explore":
            return actions.explore(values, path, connection)
        if command.name == "serve":
            store = partial(_opened, path, Access.READ, connection, Output(), None)
            return actions.serve(values, store, has_store=path.exists())
        output = Output(
            **take_group(values, OutputOptions) if OutputOptions in groups_of(command) else {}
        )
        access = Access.WRITE if values.get("write") else command.access
        shown = progress if sys.stderr.isatty() and not connection.show_sql else None

        @cache
        def database() -> "Database[None]":
            return stack.enter_context(_opened(path, access, connection, output, shown))

        stack.enter_context(noting(Notes()))
        setting = Setting(
            output,
            database,
            has_store=path.exists(),
            reads_files=True,
            progress=shown,
            threads=connection.threads,
        )
        actions.run(command, values, setting, output)


def _in_python(option: Option, value: Any) -> Any:
    if option.default is True:  # It was typed as `--no-…`.
        return False
    return option.spec.parse(value) if option.spec.parse else value


def _store_path(connection: ConnectionOptions) -> Path:
    name = connection.db or os.environ.get("NGRAMDB_DB") or "ngramdb.duckdb"
    return Path(os.path.expanduser(name)).resolve()


@contextmanager
def _opened(
    path: Path, access: Access, options: StoreOptions, output: Output, shown: Progress | None
) -> Iterator["Database[None]"]:
    """The store. One that is made for a command that then fails is not left behind."""
    from ngramdb.api.database import Database
    from ngramdb.store.connection.opening import missing
    from ngramdb.store.connection.store import Store

    opening = values_of(options, StoreOptions)
    if access is Access.NONE:
        with Database(Store(None, progress=shown, **opening), output) as db:
            yield db
        return
    claim(path)
    is_new = not path.exists()
    if is_new and access is not Access.CREATE:
        raise missing(path)
    read_only = access is Access.READ
    store = Store(path, read_only, progress=shown, **opening)
    with Database(store, output) as db:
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


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        with one_command():
            yield
    except BrokenPipeError:
        pass
    except NgramdbError as error:
        note(f"Error: {respelled(str(error))}")
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
    except (MemoryError, OSError) as error:
        note(f"Error: {'out of memory' if isinstance(error, MemoryError) else error}.")
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        note("Interrupted.")
        raise typer.Exit(130) from None
    finally:
        progress.clear()
