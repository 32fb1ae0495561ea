"""The `ngramdb` program."""

from typing import Annotated

import typer

from ngramdb.cli import analysis, counts, exchange, exploring, models, pipelines, storing
from ngramdb.cli.commands import COMMANDS
from ngramdb.version import __version__

_FAMILIES = [
    family.__name__
    for family in (exploring, storing, counts, models, analysis, pipelines, exchange)
]


def make_app() -> typer.Typer:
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
    for name in sorted(COMMANDS, key=lambda n: _FAMILIES.index(COMMANDS[n].action.__module__)):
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
