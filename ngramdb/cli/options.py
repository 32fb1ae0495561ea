"""What each command takes in a terminal: its declared options, and the terminal's own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from ngramdb.commands import COMMANDS
from ngramdb.commands.declaring import (
    Command,
    Job,
    Option,
    Subject,
    argument,
    arguments,
    flag,
    option,
    option_group,
    options_of,
)
from ngramdb.commands.groups import ModelOptions, ReadingOptions, StoreOptions
from ngramdb.commands.pipelines import PipelineOptions


@option_group
class ConnectionOptions(StoreOptions):
    """Which store a command uses, and how."""

    db: Annotated[
        str | None, option("FILE", "The store. Default: $NGRAMDB_DB, else ngramdb.duckdb.")
    ] = None


@option_group
class OutputOptions:
    """Where a command's rows go, and in what form."""

    format: Annotated[
        str | None, option("FORMAT", "table (the default), json, jsonl, tsv or csv.")
    ] = None
    output: Annotated[
        Path | None,
        option(
            "FILE",
            "Write to a .csv, .tsv, .json, .jsonl, .parquet or .txt file, with no default limit. "
            "Add .gz or .zst to compress it.",
            "--output",
            "-o",
        ),
    ] = None


@arguments
class Explore:
    """Search corpora and watch their models at work, in your browser."""

    port: Annotated[int, option("N", "The port, on 127.0.0.1. Default: any free one.")] = 0
    browser: Annotated[bool, flag("Only print the address.")] = True
    read_only: Annotated[bool, flag("Let the page change nothing.")] = False


@arguments
class Serve:
    """Answer requests for models over HTTP.

    Each is held in memory, and a file that is replaced is taken up. Requests must bear the token
    in $NGRAMDB_TOKEN, which may be unset only if the host is loopback.
    """

    models: Annotated[
        Sequence[str], argument("MODEL...", "Models' files, or corpora to freeze.", many=True)
    ]
    host: Annotated[str, option("HOST", "The address to listen on.")] = "127.0.0.1"
    port: Annotated[int, option("N", "The port; 0 for any free one.")] = 8000
    allow_origin: Annotated[
        Sequence[str],
        option("ORIGIN", "A site whose pages may ask, as in https://example.org.", many=True),
    ] = ()


@arguments
class _OfCorpus:
    corpus: Annotated[str, argument("CORPUS", "The corpus's name.")]


@arguments
class _OfModel:
    corpus: Annotated[str, argument("CORPUS", "The corpus's name, or a model's file.")]


@option_group
class _Asking:
    yes: Annotated[bool, flag("Do not ask first.", "--yes", "-y")] = False


@option_group
class _Stepping:
    steps: Annotated[bool, flag("Show how it comes about, a level at a time.")] = False


_EXPLORE_EXAMPLES = ("explore", "explore --db books.duckdb --read-only --port 8000")
_SERVE_EXAMPLES = ("serve queries.ngm --allow-origin https://example.org", "serve emma --port 0")
TERMINAL_COMMANDS = {
    "explore": Command("explore", Explore, Job.LOOK, Subject.STORE, _EXPLORE_EXAMPLES),
    **{name: command for name, command in COMMANDS.items() if command.examples},
    "serve": Command("serve", Serve, Job.ASK, Subject.STORE, _SERVE_EXAMPLES),
}
# Options that only a terminal has, by command. `cli/actions.py` acts on them.
_FURTHER = {"remove": _Asking, "prob": _Stepping}


def groups_of(command: Command) -> list[type]:
    """The classes whose fields a command takes in a terminal, in the order of its help."""
    groups: list[type] = []
    if command.subject is Subject.CORPUS:
        groups.append(_OfCorpus)
    if command.subject is Subject.MODEL:
        groups.append(_OfModel)
    groups.append(command.options)
    if command.name in _FURTHER:
        groups.append(_FURTHER[command.name])
    if command.subject is Subject.MODEL:
        groups.append(ModelOptions)
    if command.subject is Subject.MODEL or command.name in ("classify", "serve"):
        groups.append(ReadingOptions)  # For an ARPA file, which does not say how to read text.
    if not issubclass(command.options, PipelineOptions | Explore | Serve):
        groups.append(OutputOptions)
    return [*groups, ConnectionOptions]


def terminal_options(command: Command) -> list[Option]:
    """All that can be typed after the command's name."""
    options = (each for group in groups_of(command) for each in options_of(group))
    return [each for each in options if each.spec.is_in_terminal]


def names_of(option: Option) -> tuple[str, ...]:
    """How an option that is no argument is typed, its usual name first."""
    prefix = "--no-" if option.default is True else "--"
    return option.spec.names or (prefix + option.name.replace("_", "-"),)
