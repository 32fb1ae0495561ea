"""The `ngramdb` program. A command is built, and its code loaded, only when it is named."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ngramdb.cli.options import TERMINAL_COMMANDS
from ngramdb.cli.plain_values import QuickHelpOption
from ngramdb.commands.declaring import Job
from ngramdb.version import __version__


def make_app() -> typer.Typer:
    """The program, which is run by calling it."""
    app = typer.Typer(
        name="ngramdb",
        cls=_Program,
        help="A corpus store in which every n-gram language model is a SQL query.",
        epilog="Run ngramdb COMMAND --help for a command's options and an example.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    app.callback()(_options)
    return app


class _Program(QuickHelpOption, TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        commands: Any = _Commands()
        self.commands = commands

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands under their jobs, each with its whole summary."""
        width = max(map(len, TERMINAL_COMMANDS))
        for job in Job:
            listed = [each for each in TERMINAL_COMMANDS.values() if each.job is job]
            with formatter.section(job.value):
                formatter.write_dl([(each.name.ljust(width), each.summary) for each in listed])


class _Commands(Mapping[str, Any]):
    """Typer's commands by name, each made when it is first wanted."""

    def __getitem__(self, name: str) -> Any:
        return _built(TERMINAL_COMMANDS[name].name)

    def __iter__(self) -> Iterator[str]:
        return iter(TERMINAL_COMMANDS)

    def __len__(self) -> int:
        return len(TERMINAL_COMMANDS)


@cache
def _built(name: str) -> Any:
    from ngramdb.cli.building import typer_command

    return typer_command(TERMINAL_COMMANDS[name])


def _show_version(wanted: bool) -> None:
    if wanted:
        from ngramdb.runtime import compiled_kernels

        typer.echo(f"ngramdb {__version__}")
        if not compiled_kernels.is_current(compiled_kernels.chosen_folder()):
            typer.echo(compiled_kernels.UNCOMPILED_NOTE)
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
