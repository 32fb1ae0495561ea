"""Turn a declared command into one of Typer's."""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer.main import get_command

from ngramdb.cli.options import TERMINAL_COMMANDS, names_of, terminal_options
from ngramdb.cli.parsing import StrictCommand
from ngramdb.cli.plain_values import QuickHelpOption, spare_pydantic
from ngramdb.cli.terminal import respelled
from ngramdb.commands.declaring import Command, Option
from ngramdb.runtime import calls


def typer_command(command: Command) -> Any:
    """The command as Typer parses and runs it."""
    options = terminal_options(command)
    arguments = [each for each in options if each.spec.is_argument]

    def run(**typed: Any) -> None:
        # Ctrl-C must not land in a library's loading, which might swallow it.
        running = calls.run(lambda: import_module("ngramdb.cli.running"))
        given = [(each, typed[each.name]) for each in options if _is_given(each, typed[each.name])]
        running.run(command, given)

    # Typer reads a command's options from its function's signature, and from nowhere else.
    parameters = list(map(_parameter, options))
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}

    class Declared(QuickHelpOption, StrictCommand):
        def format_help(self, ctx: Any, formatter: Any) -> None:
            """Help may list a registry's names, which takes too long to do on every run."""
            by_name = {each.name: each for each in options}
            for parameter in self.params:
                vars(parameter)["help"] = help_of(by_name[str(parameter.name)])
            super().format_help(ctx, formatter)

        def collect_usage_pieces(self, ctx: Any) -> list[str]:
            """Typer would put brackets of its own around those of the declaration."""
            return ["[OPTIONS]", *(each.spec.metavar for each in arguments)]

        def format_options(self, ctx: Any, formatter: Any) -> None:
            """As Typer lists them, but without the arguments' Python types."""
            named = [each for each in self.get_params(ctx) if each.param_type_name == "option"]
            sections = {
                "Arguments": [(each.spec.metavar, help_of(each)) for each in arguments],
                "Options": [each.get_help_record(ctx) for each in named],
            }
            for title, rows in sections.items():
                if rows:
                    with formatter.section(title):
                        formatter.write_dl(rows)

    examples = "\n".join(f"  ngramdb {example}" for example in command.examples)
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    description, epilog = respelled(command.description), f"\b\nExample:\n{examples}"
    app.command(command.name, cls=Declared, help=description, epilog=epilog)(run)
    built = get_command(app)
    for option, parameter in zip(options, built.params, strict=True):
        spare_pydantic(parameter, _typed_as(option))
    return built


def help_of(option: Option) -> str:
    """What an option means, what it may be, and its default."""
    spec, sentences = option.spec, [respelled(option.spec.help)]
    if spec.choices:
        sentences.append(f"Built in: {', '.join(pkgutil.resolve_name(spec.choices))}.")
    if option.name == "smoothing":
        comparing = [name for name, each in TERMINAL_COMMANDS.items() if each.compares_methods]
        sentences.append(f"May be repeated in {' and '.join(comparing)}.")
    elif spec.many and not spec.is_argument:
        sentences.append("May be repeated.")
    if spec.metavar and option.default and not option.is_required:
        sentences.append(f"Default: {option.default}.")
    return " ".join(sentences)


def _parameter(option: Option) -> inspect.Parameter:
    """Whatever its default in Python, one that is left out is None, or False for a flag."""
    spec, default = option.spec, _default(option)
    if spec.is_argument:
        parsed = typer.Argument(metavar=spec.metavar, show_default=False)
    else:
        parsed = typer.Option(*names_of(option), metavar=spec.metavar or None, show_default=False)
    kind = _typed_as(option)
    annotation: Any = Annotated[kind | None if default is None else kind, parsed]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, keyword, default=default, annotation=annotation)


def _default(option: Option) -> Any:
    if option.is_required and option.name != "output":  # A terminal has standard output.
        return inspect.Parameter.empty
    return False if option.type is bool else None


def _typed_as(option: Option) -> Any:
    """The type that Typer is to read. Text stands for a path, a name or anything to be parsed."""
    if option.spec.many:
        return list[str]
    kinds = get_args(option.type) or [option.type]
    if option.spec.parse or str in kinds:
        return str
    return next(kind for kind in (bool, int, float, Path) if kind in kinds)


def _is_given(option: Option, value: object) -> bool:
    return bool(value) if option.type is bool or option.spec.many else value is not None
