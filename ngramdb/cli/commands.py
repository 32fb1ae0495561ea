"""Declare a command: its groups of shared options, its example, and how it fails."""

import functools
import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from typing import Any

import typer

from ngramdb.cli import interrupts
from ngramdb.cli.terminal import Notes, note, progress
from ngramdb.errors import NgramdbError, UsageError
from ngramdb.files.claims import one_command

Action = Callable[..., None]


@dataclass(frozen=True)
class Command:
    action: Action
    examples: tuple[str, ...]

    def add_to(self, app: typer.Typer, name: str) -> None:
        examples = "\n".join(f"  ngramdb {example}" for example in self.examples)
        app.command(name, epilog=f"\b\nExample:\n{examples}")(_flattened(self.action))


COMMANDS: dict[str, Command] = {}


def command(*examples: str) -> Callable[[Action], Action]:
    """A parameter whose type is a dataclass stands for all the options that are its fields."""

    def register(action: Action) -> Action:
        COMMANDS[action.__name__.rstrip("_")] = Command(action, examples)
        return action

    return register


def _flattened(action: Action) -> Action:
    groups: dict[str, Any] = {}
    own: list[inspect.Parameter] = []
    shared: list[inspect.Parameter] = []
    for parameter in inspect.signature(action).parameters.values():
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            shared += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            own.append(parameter)
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in own + shared]

    def run(**values: Any) -> None:
        made = {}
        for name, group in groups.items():
            made[name] = group(**{field: values.pop(field) for field in group.__dataclass_fields__})
        action(**values, **made)

    flat = _reporting(run)
    flat.__doc__, flat.__dict__["__signature__"] = action.__doc__, inspect.Signature(parameters)
    flat.__annotations__ = {each.name: each.annotation for each in parameters}
    return flat


def _reporting(action: Action) -> Action:
    @functools.wraps(action)
    def run(**values: Any) -> None:
        log, handler = logging.getLogger("ngramdb"), Notes()
        level = log.level
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        progress.restart()
        try:
            with interrupts.restored(), one_command():
                action(**values)
        except BrokenPipeError:
            pass
        except NgramdbError as error:
            note(f"Error: {error}")
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
        except (MemoryError, OSError) as error:
            note(f"Error: {'out of memory' if isinstance(error, MemoryError) else error}.")
            raise typer.Exit(1) from None
        except KeyboardInterrupt:
            note("Interrupted.")
            raise typer.Exit(130) from None
        finally:
            progress.clear()
            log.removeHandler(handler)
            log.setLevel(level)

    return run
