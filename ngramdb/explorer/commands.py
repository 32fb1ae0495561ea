"""The commands that a request can name: those that are declared as served, and `samples`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from ngramdb import commands
from ngramdb.api import dispatch
from ngramdb.api.database import Database
from ngramdb.api.dispatch import Values
from ngramdb.commands.declaring import Access, Command
from ngramdb.explorer.answers import Answer
from ngramdb.explorer.arguments import Arguments, arguments_of
from ngramdb.explorer.uploads import Uploads
from ngramdb.runtime.files.paths import shipped
from ngramdb.store.connection.store import Store
from ngramdb.text.input import Upload

# An `upload` stands for the paths, and a `sheet` is one of its files.
_OPTIONAL_FILES: Arguments = {"upload": (str | None, None), "sheet": (str | None, None)}
_FILES = {
    "ingest": _OPTIONAL_FILES,
    "preview": _OPTIONAL_FILES,
    "metadata": {"upload": (str, ...), "sheet": (str, ...)},
}
# The name of the one column, for a command whose method gives one value.
_SINGLE_VALUES = {"remove": "documents", "completed": "text"}


@dataclass(frozen=True)
class Endpoint:
    """What answers `POST /api/NAME`. `run` puts its result into the answer."""

    description: str
    arguments: Arguments
    run: Callable[[Database[Answer], Answer, Values], None]
    writes: bool


def with_files(given: Values, uploads: Uploads) -> Values:
    """The arguments, with the paths of any `upload` and `sheet` in place of their names."""
    if (key := given.pop("upload", None)) is not None:
        given["paths"] = Upload(uploads.path(key))
    if (sheet := given.pop("sheet", None)) is not None:
        given["meta_table"] = uploads.path(key or "", sheet)
    return given


def answer_sql(given: Values, answer: Answer, store: Store) -> Answer:
    """Run `sql` with the `given` arguments on the `store`, and give the `answer`, filled in."""
    answer.listen()
    COMMANDS["sql"].run(Database(store, answer), answer, given)
    return answer


def _endpoint(command: Command) -> Endpoint:
    arguments = arguments_of(command) | _FILES.get(command.name, {})
    writes = command.access is not Access.READ
    return Endpoint(command.description, arguments, partial(_run, command), writes)


def _run(command: Command, db: Database[Answer], answer: Answer, given: Values) -> None:
    if command.has_option("name"):
        given["name"] = given.pop("corpus")
    if command.name == "metadata":
        del given["paths"]
        given["table"] = given.pop("meta_table")
    # A user's own query may keep every core busy for long, and searches should not feel that.
    answer.gives_way = command.name == "sql"
    run_into(answer, command, given, dispatch.Setting(answer, lambda: db))


def run_into(answer: Answer, command: Command, given: Values, setting: dispatch.Setting) -> None:
    """Run the `command` with the `given` arguments, and put its result into the `answer`."""
    result = dispatch.run(command, given, setting)
    if command.name in _SINGLE_VALUES:
        answer.show(pa.table({_SINGLE_VALUES[command.name]: [result]}))
    else:
        dispatch.show_report(result, answer)


def _samples(db: Database[Answer], answer: Answer, given: Values) -> None:
    folder = shipped("examples")
    harbour = db.ingest(
        "harbour",
        folder / "harbour",
        meta_from_name="{year}.txt",
        meta_table=folder / "harbour.csv",
    )
    answer.records(harbour.report, db.ingest("kitchen", folder / "kitchen.txt").report)


COMMANDS = {name: _endpoint(each) for name, each in commands.COMMANDS.items() if each.is_served}
COMMANDS["samples"] = Endpoint(
    "Ingest the sample texts as harbour and kitchen.", {}, _samples, True
)
