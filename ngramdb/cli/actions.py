"""What a terminal does for a command. Most only call their method; a few also ask, or tell."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ngramdb.api import dispatch
from ngramdb.api.dispatch import Setting, Values
from ngramdb.cli.options import Explore, Serve
from ngramdb.cli.output import Output, StandardOutput
from ngramdb.cli.terminal import Notes, note
from ngramdb.commands import COMMANDS
from ngramdb.commands.declaring import Command, take_group, values_of
from ngramdb.commands.groups import ReadingOptions, SettingOptions, StoreOptions
from ngramdb.commands.modelling import Complete
from ngramdb.errors import NgramdbError
from ngramdb.runtime.files.claims import claim
from ngramdb.runtime.notes import noting

if TYPE_CHECKING:
    from ngramdb.serving.catalogue import OpenStore


def run(command: Command, values: Values, setting: Setting, output: Output) -> None:
    """Run a command on the `values` that were typed, with its rows going to the `output`."""
    is_prompt = command.name == "complete" and "typed" not in values
    if command.has_option("limit") and output.is_file and not is_prompt:
        values.setdefault("limit", 0)
    _ACTIONS.get(command.name, _call)(command, values, setting, output)


def explore(values: Values, store: Path, connection: StoreOptions) -> None:
    """Serve the explorer for the `store` until Ctrl-C."""
    from ngramdb.explorer.server import serving

    options, opening = Explore(**values), values_of(connection, StoreOptions)
    with (
        suppress(KeyboardInterrupt),
        serving(store, options.port, options.read_only, opening) as served,
    ):
        print(served.address, flush=True)
        note(f"Exploring '{store}'. Press Ctrl-C to stop.")
        if options.browser:
            served.open_browser()
        while True:
            time.sleep(60)


def serve(values: Values, store: "OpenStore", *, has_store: bool) -> None:
    """Serve models until Ctrl-C or SIGTERM. The `store` is opened only if a corpus is named."""
    from ngramdb.serving.access import Access
    from ngramdb.serving.catalogue import catalogue_of
    from ngramdb.serving.server import bound, serving

    reading = SettingOptions(**take_group(values, ReadingOptions))
    options = Serve(**values)
    access = Access(options.host, os.environ.get("NGRAMDB_TOKEN", ""), options.allow_origin)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(bound(options.host, options.port))
        with noting(Notes()):
            named = catalogue_of(options.models, reading, store, has_store=has_store)
            catalogue = stack.enter_context(named)
        print(stack.enter_context(serving(catalogue, listener, access, note)), flush=True)
        note(f"Serving {', '.join(map(repr, catalogue.copies))}. Press Ctrl-C to stop.")
        while True:
            time.sleep(60)


def _call(command: Command, values: Values, setting: Setting, output: Output) -> None:
    dispatch.show_report(dispatch.run(command, values, setting), output)


def _prob(command: Command, values: Values, setting: Setting, output: Output) -> None:
    _call(COMMANDS["steps"] if values.pop("steps", False) else command, values, setting, output)


def _complete(command: Command, values: Values, setting: Setting, output: Output) -> None:
    if "typed" in values:
        return _call(command, values, setting, output)
    from ngramdb.api.model_commands import model_named
    from ngramdb.cli.prompt import Listed, prompt

    model = model_named(values, setting._replace(front=Listed()))
    prompt(model, Complete(**values), output)


def _concordance(command: Command, values: Values, setting: Setting, output: Output) -> None:
    if output.terminal_width:
        values.setdefault("width", output.terminal_width // 2)
    _call(command, values, setting, output)


def _pipeline(command: Command, values: Values, setting: Setting, output: Output) -> None:
    values.setdefault("output", "-")
    standard_output = StandardOutput()
    for option in ("output", "removed"):
        if values.get(option) == "-":
            values[option] = standard_output
    dispatch.run(command, values, setting)


def _sql(command: Command, values: Values, setting: Setting, output: Output) -> None:
    from ngramdb.store.connection.read_only import named_files

    if values["query"] == "-":
        values["query"] = sys.stdin.read().removeprefix("\ufeff")
    if output.is_file:
        for path in named_files(values["query"]):
            claim(path)
    _call(command, values, setting, output)


def _recount(command: Command, values: Values, setting: Setting, output: Output) -> None:
    dispatch.run(command, values, setting).info()


def _rename(command: Command, values: Values, setting: Setting, output: Output) -> None:
    dispatch.run(command, values, setting)
    note(f"Renamed '{values['old']}' to '{values['new']}'.")


def _remove(command: Command, values: Values, setting: Setting, output: Output) -> None:
    corpus, is_whole = values["corpus"], values.keys().isdisjoint({"document", "where"})

    def described(number: int) -> str:
        documents = "1 document" if number == 1 else f"{number:,} documents"
        return f"corpus '{corpus}' ({documents})" if is_whole else f"{documents} from '{corpus}'"

    def confirm(number: int) -> bool:
        note(f"Remove {described(number)}? [y/N] ", end="")
        answer = sys.stdin.readline()
        if not (sys.stdin.isatty() and answer):
            note("")
        if answer.strip().lower() not in ("y", "yes"):
            raise NgramdbError("nothing was removed. Answer y, or give --yes.")
        return True

    if not values.pop("yes", False):
        values["confirm"] = confirm
    note(f"Removed {described(dispatch.run(command, values, setting))}.")


_ACTIONS: dict[str, Callable[[Command, Values, Setting, Output], None]] = {
    "annotate": _pipeline,
    "complete": _complete,
    "concordance": _concordance,
    "decontaminate": _pipeline,
    "dedup": _pipeline,
    "filter": _pipeline,
    "prob": _prob,
    "recount": _recount,
    "remove": _remove,
    "rename": _rename,
    "sql": _sql,
}
