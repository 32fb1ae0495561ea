"""Run a declared command by its name's method, for the terminal and for the HTTP API alike."""

import os
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ngramdb.api.front import Front
from ngramdb.commands.declaring import Access, Command, Subject
from ngramdb.errors import CorpusError
from ngramdb.runtime.calls import Progress
from ngramdb.runtime.files.paths import printable_path

if TYPE_CHECKING:
    from ngramdb.api.database import Database

Values = dict[str, Any]  # The options that were given, by name.


class Setting(NamedTuple):
    """Where a command runs. A command that needs no store never asks for the `database`."""

    front: Front[Any]
    database: Callable[[], "Database[Any]"]
    has_store: bool = True
    reads_files: bool = False  # Whether the name of a model may be a file's path.
    progress: Progress | None = None
    threads: int | None = None


def run(command: Command, values: Values, setting: Setting) -> Any:
    """Give the result of the command's method. Its rows have gone to the front end by then.

    For a command of a corpus or a model, `values` has its name as `corpus`.
    """
    if command.subject is Subject.MODEL or values.keys() & {"smoothing", "mix", "among"}:
        from ngramdb.api import model_commands

        return model_commands.run(command, values, setting)
    return run_method(command, values, setting)


def run_method(command: Command, values: Values, setting: Setting) -> Any:
    """As `run`, for a command of the store or of a corpus, whose `values` are as in Python."""
    if setting.reads_files and command.access is not Access.CREATE:
        _refuse_file_as_corpus(command, values.get("corpus"), setting)
    owner: Any = setting.database()
    if command.subject is Subject.CORPUS:
        from ngramdb.api.corpus import Corpus

        owner = Corpus(owner, values.pop("corpus"))
    return getattr(owner, command.method)(**values)


def _refuse_file_as_corpus(command: Command, name: object, setting: Setting) -> None:
    """Say so if a file was named where only a corpus will do."""
    if not isinstance(name, str) or not os.path.isfile(name):
        return
    if not (setting.has_store and name in setting.database()):
        raise CorpusError(
            f"'{printable_path(name)}' is a file, but {command.name} needs a corpus in a store.\n"
            "Make one from text with `ingest()`. A model's file has no text or counts: it suits "
            "commands such as score, perplexity and next."
        )


def show_report(result: Any, front: Front[Any]) -> None:
    """Show a result that is no table, such as a report or a new corpus, as a row."""
    results = result if isinstance(result, tuple) else [result]
    records = [getattr(each, "report", each) for each in results]
    if all(map(is_dataclass, records)):
        front.records(*records)
