"""Short ways to declare what a command takes."""

from typing import Any

from typer import Argument, Option


def option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


def flag(name: str, help: str) -> Any:
    return Option(name, help=help)


def argument(metavar: str, help: str) -> Any:
    return Argument(metavar=metavar, help=help)
