"""A request's arguments are its command's options, but for those that could name a path or a host.

An option of a plain type, such as a number or text, needs nothing here.
"""

from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model

from ngramdb.commands.declaring import Command, Option, Subject, options_of
from ngramdb.commands.groups import ModelOptions
from ngramdb.text.tokenizers.registry import TOKENIZERS
from ngramdb.text.wordlists import Language

# Each argument's type and its `Field`, by name, as pydantic takes them.
Arguments = dict[str, tuple[Any, Any]]

_Names = str | list[str]
# An option that takes a path or an object is left out, unless it has a narrower type here.
_NARROWED: dict[str, Any] = {
    "among": _Names | None,
    "corpora": _Names,
    "corpus": str,
    "meta": dict[str, str | int | float | bool | None] | None,
    "mix": _Names | dict[str, float | None] | None,
    "on": str | None,
    "parameters": list[Any] | dict[str, Any] | None,
    "reference": str,
    "stop_words": list[str] | Annotated[str, AfterValidator(Language)] | None,
    "tagger": str | None,  # Only an installed pipeline is loaded.
    "text": _Names | None,
    "texts": _Names | None,
    "tokenizer": Literal[tuple(TOKENIZERS)] | None,
    "tokens": list[str] | list[list[str]] | None,
    "vocabulary": list[str] | None,
    "vocabulary_from": str | None,
}
# These are plain, but would start Spark or let SQL write.
_WITHHELD = {"engine", "master", "prune", "write"}


def arguments_of(command: Command) -> Arguments:
    """What a request for the command may give. It names a corpus, old or new, as `corpus`."""
    options = options_of(command.options)
    arguments: Arguments = {}
    if command.subject is not Subject.STORE:
        arguments["corpus"] = str, Field(description="The corpus's name.")
    if command.subject is Subject.MODEL:
        options += options_of(ModelOptions)
    for option in options:
        name = "corpus" if option.name == "name" else option.name
        if name in _NARROWED or (_is_plain(option.type) and name not in _WITHHELD):
            arguments[name] = _type_in_a_request(name, option, command), _field(option)
    return arguments


def request_type(name: str, arguments: Arguments) -> type[BaseModel]:
    """The model that checks a request's body, and describes it in `/openapi.json`."""
    fields: dict[str, Any] = arguments
    return create_model(name, __config__=ConfigDict(extra="forbid", strict=True), **fields)


def complaint(
    fault: Mapping[str, Any], place: Sequence[object], who: str
) -> tuple[str, str | None]:
    """The message for one of pydantic's errors, and the parameter that it is about.

    Args:
        fault: An item of the error's `errors()`.
        place: Where in the arguments it lies.
        who: What the message calls the server.
    """
    parameter = next((each for each in place if isinstance(each, str)), None)
    problem = fault["msg"]
    if fault["type"] == "extra_forbidden":
        problem = f"{who} takes no such argument here, and never a path"
    return f"`{parameter or 'body'}`: {problem}.", parameter


def _type_in_a_request(name: str, option: Option, command: Command) -> Any:
    if name == "smoothing" and command.compares_methods:
        return _Names | None
    if name == "phrase" and option.spec.many:  # One pattern needs no list around it.
        return str | option.type
    return _NARROWED.get(name, option.type)


def _field(option: Option) -> Any:
    if option.is_required:
        return Field(description=option.meaning)
    return Field(option.default, description=option.meaning)


def _is_plain(kind: Any) -> bool:
    if get_origin(kind) in (Union, UnionType, list, Sequence, Mapping):
        return all(map(_is_plain, get_args(kind)))
    return kind in (str, int, float, bool, NoneType)
