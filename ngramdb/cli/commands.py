"""Declare a command: its groups of shared options, its examples, and how it ends."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from typing import Any

import typer

from ngramdb.cli.connection import Access, Connection
from ngramdb.cli.output import Output
from ngramdb.cli.parsing import StrictCommand
from ngramdb.cli.terminal import Notes, note, progress, respelled
from ngramdb.errors import NgramdbError, UsageError
from ngramdb.runtime.files.claims import one_command
from ngramdb.runtime.notes import noting

Action = Callable[..., None]


@dataclass(frozen=True)
class Command:
    action: Action
    examples: tuple[str, ...]
    access: Access

    @property
    def groups(self) -> dict[str, Any]:
        """A parameter whose type is a dataclass stands for all the options that are its fields."""
        own = inspect.get_annotations(self.action)
        given = {name: kind for name, kind in own.items() if is_dataclass(kind)}
        has_rows = "db" in own and "output" not in own
        return given | ({"out": Output} if has_rows else {}) | {"store": Connection}

    def add_to(self, app: typer.Typer, name: str) -> None:
        declared, groups = inspect.signature(self.action).parameters, self.groups
        parameters = [each for key, each in declared.items() if key not in {"db", *groups}]
        for group in groups.values():
            parameters += inspect.signature(group).parameters.values()

        def run(**values: Any) -> None:
            with _reporting():
                for key, group in groups.items():
                    values[key] = group(*map(values.pop, group.__dataclass_fields__))
                if "db" not in declared:
                    return self.action(**values)
                access = Access.WRITE if values.get("write") else self.access
                out, store = values.get("out", Output()), values["store"]
                with (
                    noting(Notes()),
                    store.open(access, out, values.get("corpus", "")) as values["db"],
                ):
                    self.action(**{key: values[key] for key in declared})

        run.__doc__, run.__annotations__ = (
            self.action.__doc__,
            {p.name: p.annotation for p in parameters},
        )
        run.__dict__["__signature__"] = inspect.Signature(
            [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
        )
        examples = "\n".join(f"  ngramdb {example}" for example in self.examples)
        app.command(name, cls=StrictCommand, epilog=f"\b\nExample:\n{examples}")(run)


COMMANDS: dict[str, Command] = {}


def command(*examples: str, access: Access = Access.READ) -> Callable[[Action], Action]:
    """The action's parameter `db` is the open store, which prints the rows of its methods.

    An action that has none opens the store for itself, and shows its own notes.
    """

    def register(action: Action) -> Action:
        COMMANDS[action.__name__.rstrip("_")] = Command(action, examples, access)
        return action

    return register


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
