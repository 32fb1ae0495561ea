"""Read a request's arguments, and answer it from the open models, as the explorer would."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from ngramdb.api.dispatch import Setting, Values
from ngramdb.api.front import Tables
from ngramdb.api.frozen_model import FrozenModel
from ngramdb.api.model_files import ModelFile
from ngramdb.commands import COMMANDS
from ngramdb.commands.declaring import Subject
from ngramdb.commands.modelling import Complete
from ngramdb.errors import CorpusError, NgramdbError, OptionError
from ngramdb.explorer.answers import FACTS, Answer, Format
from ngramdb.explorer.arguments import arguments_of, complaint, request_type
from ngramdb.explorer.commands import run_into
from ngramdb.models.completion import COMPLETIONS, suggestions
from ngramdb.runtime import limits
from ngramdb.serving.catalogue import Copies
from ngramdb.serving.messages import JSON, Reply, failure, refusal
from ngramdb.text.tokenizers.subwords import Subwords

# What checks the arguments of each command that needs only models.
REQUEST_TYPES: dict[str, type[BaseModel]] = {
    name: request_type(name, arguments_of(command))
    for name, command in COMMANDS.items()
    if command.is_served and (command.subject is Subject.MODEL or command.has_option("among"))
}

_BRIEF_COMMANDS = {"complete", "completed", "next", "prob"}
_BRIEF_CHARACTERS, _BRIEF_WORDS, _BRIEF_LIMIT = 2000, 5, 20

_KEYSTROKE_ARGUMENTS = {"corpus", "typed", "words", "limit", "partial", "typos"}
_KEYSTROKE_CHARACTERS, _KEYSTROKE_LIMIT = 300, 10
_KEYSTROKE_FACTS = json.dumps({"columns": COMPLETIONS.names, "notes": []})
_KEYSTROKE_HEADERS = JSON + f"{FACTS}: {_KEYSTROKE_FACTS}\r\n".encode()


class Layout(BaseModel):
    """The query of a request's address: the answer's format, and where it is cut."""

    format: Format = "json"
    rows: int | None = Field(default=None, ge=1)


class Question(NamedTuple):
    """A command's name, its checked arguments, and the layout if one was asked for."""

    command: str
    given: Values
    layout: Layout | None = None


class ServedModel(FrozenModel[Any]):
    """A frozen model that goes by its served `name` in answers and errors, and never by a path."""

    def __init__(self, name: str, file: ModelFile) -> None:
        self.scorer = file.open()
        self.scorer.origin = f"'{name}'"
        super().__init__(self.scorer, Tables(), file)
        self.name = name

    def __str__(self) -> str:
        return self.name


Models = Mapping[str, ServedModel]


def warm_models(copies: Copies) -> Models:
    """Open the `copies`, and build whatever their first keystrokes would have to."""
    models = {name: ServedModel(name, file) for name, file in copies.items()}
    for model in models.values():
        _ = model.scorer.shortlists  # It would otherwise be made after many slow searches.
        for options in (Complete("a a a ", words=2), Complete("the", partial=True, typos=1)):
            with suppress(NgramdbError):  # Not every model can do both.
                suggestions(model.scorer, options)
    return models


def is_keystroke(question: Question, models: Models) -> bool:
    """Whether it is a `complete` of one word, which takes a fraction of a millisecond."""
    given = question.given
    return (
        question.command == "complete"
        and question.layout is None
        and given.keys() <= _KEYSTROKE_ARGUMENTS
        and len(given.get("typed", "")) <= _KEYSTROKE_CHARACTERS
        and given.get("words", 1) == 1
        and 0 < (given.get("limit", 1) or 0) <= _KEYSTROKE_LIMIT
        # To make a word of pieces takes a search.
        and not isinstance(_named(given["corpus"], models).settings.rules, Subwords)
    )


def keystroke_replies(questions: list[Question], models: Models) -> list[Reply]:
    """What `reply_to` gives for each keystroke, with no thread or table. It raises no error."""
    replies = []
    for question in questions:
        options = dict(question.given)
        try:
            found = suggestions(models[options.pop("corpus")].scorer, Complete(**options))
            rows = [{"completion": text, "probability": chance} for text, chance in found]
            replies.append(Reply(200, to_json(rows, inf_nan_mode="null"), _KEYSTROKE_HEADERS))
        except Exception as error:
            replies.append(reply_for(error))
    return replies


def is_brief(question: Question) -> bool:
    """Whether it asks one model for a few rows about a short text, which takes milliseconds."""
    given = question.given
    return (
        question.command in _BRIEF_COMMANDS
        and not given.get("mix")
        and len(repr(given)) <= _BRIEF_CHARACTERS
        and given.get("words", 1) <= _BRIEF_WORDS
        and 0 < (given.get("limit", 1) or 0) <= _BRIEF_LIMIT
    )


def reply_to(question: Question, models: Models) -> Reply:
    """The reply to any question, which may take long. It raises no error."""
    layout = question.layout or Layout()
    answer = Answer(layout.format, layout.rows)
    answer.listen()
    try:
        setting = Setting(answer, _no_store, has_store=False)
        run_into(answer, COMMANDS[question.command], _with_models(question, models), setting)
        response = answer.response(str)
    except Exception as error:
        return reply_for(error)
    if len(response.body) > limits.MAX_SERVED_ANSWER_BYTES:
        most = limits.MAX_SERVED_ANSWER_BYTES // 2**20
        return refusal(400, f"the answer has over {most} MiB. Ask for less.")
    lines = [f"{name}: {response.headers[name]}\r\n" for name in ("Content-Type", FACTS)]
    return Reply(200, bytes(response.body), "".join(lines).encode())


def reply_for(error: Exception) -> Reply:
    """The refusal for an `error` of the request, or the failure for any other."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return refusal(422, *complaint(first, first["loc"], "the server"))
    if isinstance(error, NgramdbError):
        return refusal(400, str(error), error.parameter)
    return failure(error)


def _with_models(question: Question, models: Models) -> Values:
    """The arguments, with the served models in place of their names."""
    given = dict(question.given)
    if COMMANDS[question.command].has_option("among") and not given.get("among"):
        given["among"] = list(models)
    if "corpus" in given:
        given["corpus"] = _named(given["corpus"], models)
    for option in ("mix", "among"):
        names = given.get(option)
        if isinstance(names, dict):
            given[option] = {_named(name, models): weight for name, weight in names.items()}
        elif names is not None:
            listed = [names] if isinstance(names, str) else names
            given[option] = [_named(name, models) for name in listed]
    return given


def _named(name: str, models: Models) -> ServedModel:
    if name not in models:
        served = ", ".join(f"'{each}'" for each in models)
        raise CorpusError(f"there is no model '{name}'. Give one of these as `corpus`: {served}.")
    return models[name]


def _no_store() -> NoReturn:
    raise OptionError("the server has no stored text, so it takes no `on`. Send the `text`.")
