"""The `ngramdb` program."""

import gc
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any

import typer

from ngramdb.cli import analysis, counts, exchange, models, storing
from ngramdb.cli.commands import COMMANDS
from ngramdb.version import __version__

_FAMILIES = [family.__name__ for family in (storing, counts, models, analysis, exchange)]


def make_app(names: Iterable[str] = ()) -> typer.Typer:
    """The program, with the named commands or with all."""
    app = typer.Typer(
        name="ngramdb",
        help="A corpus store in which every n-gram language model is a SQL query.",
        epilog="Run ngramdb COMMAND --help for a command's options and an example.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    app.callback()(_options)
    for name in sorted(
        names or COMMANDS, key=lambda n: _FAMILIES.index(COMMANDS[n].action.__module__)
    ):
        COMMANDS[name].add_to(app, name)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ngramdb {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, which would double a command's start-up."""

    def find_spec(self, name: str, *where: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command line does not load pandas.", name=name)


def main() -> None:
    if not any("spark" in argument for argument in sys.argv):
        sys.meta_path.insert(0, _WithoutPandas())
    # Libraries make many objects and few cycles, so collecting often only costs time.
    gc.freeze()
    gc.set_threshold(200_000)
    # Being told to stop is handled as Ctrl-C is, so that temporary files go.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        make_app([name for name in sys.argv[1:2] if name in COMMANDS])()
    except SystemExit as stop:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()
        # The store is closed, but a reading thread may still be waiting on a pipe.
        os._exit(stop.code if isinstance(stop.code, int) else 1)
