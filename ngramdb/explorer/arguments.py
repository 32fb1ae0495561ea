"""A request's arguments are its method's own, but for those that could name a path or a host."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model

from ngramdb.text.tokenizers.registry import TOKENIZERS
from ngramdb.text.wordlists import Language

_Names = str | list[str]
# A parameter that takes a path or an object is left out, unless it has a narrower type here.
_NARROWED: dict[str, Any] = {
    "among": _Names | None,
    "corpora": _Names,
    "meta": dict[str, str | int | float | bool | None] | None,
    "on": str | None,
    "parameters": list[Any] | dict[str, Any] | None,
    "reference": str,
    "stop_words": list[str] | Annotated[str, AfterValidator(Language)] | None,
    "text": _Names | None,
    "texts": _Names | None,
    "tokenizer": Literal[tuple(TOKENIZERS)] | None,
    "tokens": list[str] | list[list[str]] | None,
    "vocabulary": list[str] | None,
    "vocabulary_from": str | None,
}
_WITHHELD = {"self", "name", "engine", "master", "prune", "write"}


def arguments_of(method: Callable[..., Any]) -> dict[str, Any]:
    """Each one's type and default, as pydantic takes them."""
    found: dict[str, tuple[Any, Any]] = {}
    for name, parameter in inspect.signature(method).parameters.items():
        kind, default = parameter.annotation, parameter.default
        if parameter.kind is parameter.VAR_KEYWORD:
            options = get_args(kind)[0].__annotations__
            found |= {name: (kind, _AS_IN_PYTHON) for name, kind in options.items()}
        elif parameter.kind is parameter.VAR_POSITIONAL:
            found[name] = str | kind, ...
        else:
            found[name] = kind, ... if default is parameter.empty else default
    return {
        name: (_NARROWED.get(name, kind), default)
        for name, (kind, default) in found.items()
        if name in _NARROWED or (_is_plain(kind) and name not in _WITHHELD)
    }


def request_type(name: str, arguments: dict[str, Any]) -> type[BaseModel]:
    return create_model(name, __config__=ConfigDict(extra="forbid", strict=True), **arguments)


_AS_IN_PYTHON = Field(default_factory=NoneType)  # What a request leaves out is not passed on.


def _is_plain(kind: Any) -> bool:
    if get_origin(kind) in (Union, UnionType, list, Sequence, Mapping):
        return all(map(_is_plain, get_args(kind)))
    return kind in (str, int, float, bool, NoneType)
