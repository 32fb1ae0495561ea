"""Decorators for the methods that have no declaration yet."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, Concatenate, ParamSpec, TypeVar, get_args

from ngramdb.api.front import Rows, Shown
from ngramdb.api.methods import OnStore
from ngramdb.errors import check_choice
from ngramdb.store.connection.session import Session

P = ParamSpec("P")
T = TypeVar("T")
Owner = TypeVar("Owner", bound=OnStore[Any])


def reads(
    method: Callable[Concatenate[Owner, Session, P], T],
) -> Callable[Concatenate[Owner, P], T]:
    """Run a method in a session of its own, which it gets as its first argument."""
    return _in_session(method)


def writes(
    method: Callable[Concatenate[Owner, Session, P], T],
) -> Callable[Concatenate[Owner, P], T]:
    return _in_session(method, writes=True)


def rows(
    method: Callable[Concatenate[Any, Session, P], Rows],
) -> Callable[Concatenate[OnStore[Shown], P], Shown]:
    """As `reads`, for a method whose rows go to the front end."""
    return _in_session(method, shows=True)


def _in_session(method: Any, *, writes: bool = False, shows: bool = False) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(self: OnStore[Any], /, *args: Any, **kwargs: Any) -> Any:
        check_keywords(method, kwargs)

        def work(session: Session) -> Any:
            result = method(self, session, *args, **kwargs)
            return self._front.show(result) if shows else result

        return self._store.call(work, writes=writes)

    signature = inspect.signature(method)
    owner, _, *others = signature.parameters.values()
    returned = "DataFrame" if shows else signature.return_annotation
    call.__dict__["__signature__"] = inspect.Signature([owner, *others], return_annotation=returned)
    return call


def check_keywords(method: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse a keyword that a method with `**options` does not take, and list all that it does."""
    if known := _keywords_of(method):
        for name in given:
            check_choice("an option", name, known)


@functools.cache
def _keywords_of(method: Callable[..., Any]) -> list[str]:
    """Its own and those of its `**options`. Empty if it has none, since Python then checks them."""
    own: list[str] = []
    for name, parameter in inspect.signature(method).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD and (shared := get_args(parameter.annotation)):
            return [*own, *shared[0].__annotations__]
        if name not in ("self", "session") and parameter.kind is not parameter.VAR_POSITIONAL:
            own.append(name)
    return []
