"""Take plain values as they were typed.

Typer checks every value with pydantic, even one that was left out, and loading that library is a
fifth of a command's start-up. It still gets whatever may be wrong, so its messages stay.
"""

from pathlib import Path
from typing import Any

_MOST_DIGITS = 18


def spare_pydantic(parameter: Any, kind: Any) -> None:
    """Change one of Typer's parameters, whose values are of that `kind`."""
    checked_by_typer = parameter.process_value

    def process_value(ctx: Any, value: Any) -> Any:
        if value in (None, ()):
            return checked_by_typer(ctx, value) if parameter.required else None
        if kind in (str, Path, list[str]):
            return kind(value)
        if kind is int and value.isascii() and value.isdigit() and len(value) <= _MOST_DIGITS:
            return int(value)
        return checked_by_typer(ctx, value)

    parameter.process_value = process_value


class QuickHelpOption:
    """Does the same for the `--help` of a command or a program. It goes first among the bases."""

    def get_help_option(self, ctx: Any) -> Any:
        """The option, as Typer makes it."""
        option = super().get_help_option(ctx)  # type: ignore[misc]
        if option is not None:
            spare_pydantic(option, bool)
        return option
