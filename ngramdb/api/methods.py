"""Make a public method of a declaration and a function.

The method takes the declaration's fields as its arguments, and has its docstring. The function
gets them as one object.
"""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from ngramdb.api.front import Front, Rows, Shown
from ngramdb.commands.declaring import Option, options_of
from ngramdb.errors import check_choice

if TYPE_CHECKING:
    from ngramdb.store.connection.session import Session
    from ngramdb.store.connection.store import Store

P = ParamSpec("P")
T = TypeVar("T")
Options = TypeVar("Options")
Self = TypeVar("Self")


class OnStore(Generic[Shown]):
    """An object whose methods are calls on a store, and whose tables go to a front end."""

    def __init__(self, store: "Store", front: Front[Shown]) -> None:
        self._store, self._front = store, front


Owner = TypeVar("Owner", bound=OnStore[Any])


def takes(
    declaration: Callable[P, Options],
) -> Callable[[Callable[[Self, Options], T]], Callable[Concatenate[Self, P], T]]:
    """For `method(self, options)`, which makes its own calls."""
    return lambda method: _declared(declaration, method, method)


def reads(
    declaration: Callable[P, Options],
) -> Callable[[Callable[[Owner, "Session", Options], T]], Callable[Concatenate[Owner, P], T]]:
    """For `method(self, session, options)`, which sees the store as it was when it began."""
    return lambda method: _declared(declaration, method, _in_session(method, writes=False))


def writes(
    declaration: Callable[P, Options],
) -> Callable[[Callable[[Owner, "Session", Options], T]], Callable[Concatenate[Owner, P], T]]:
    """As `reads`, for a method that changes the store."""
    return lambda method: _declared(declaration, method, _in_session(method, writes=True))


def rows(
    declaration: Callable[P, Options],
) -> Callable[
    [Callable[[Any, "Session", Options], Rows]], Callable[Concatenate[OnStore[Shown], P], Shown]
]:
    """As `reads`, for a method whose rows go to the front end before its session ends."""

    def declare(method: Callable[[Any, "Session", Options], Rows]) -> Any:
        def shown(self: OnStore[Any], session: "Session", options: Options) -> Any:
            return self._front.show(method(self, session, options))

        return _declared(declaration, method, _in_session(shown, writes=False))

    return declare


def function(
    declaration: Callable[P, Options],
) -> Callable[[Callable[[Options], T]], Callable[P, T]]:
    """For `function(options)`, which belongs to no object."""

    def declare(work: Callable[[Options], T]) -> Any:
        make = _maker(declaration)
        return _described(lambda *args, **kwargs: work(make(args, kwargs)), work, declaration, [])

    return declare


def gathering(
    method: Callable[Concatenate[OnStore[Shown], P], Shown],
) -> Callable[Concatenate[OnStore[Shown], ...], Shown]:
    """Let a method take the items of its first argument singly too: `count("a", "b")`."""
    signature = inspect.signature(method)
    owner, first, *others = signature.parameters.values()

    @functools.wraps(method)
    def call(self: OnStore[Shown], /, *items: Any, **kwargs: Any) -> Any:
        if first.name in kwargs:
            items = (kwargs.pop(first.name),)
        is_one_list = len(items) == 1 and not isinstance(items[0], str)
        kwargs[first.name] = items[0] if is_one_list else items
        untyped: Any = method
        return untyped(self, **kwargs)

    gathered = first.replace(kind=first.VAR_POSITIONAL)
    vars(call)["__signature__"] = signature.replace(parameters=[owner, gathered, *others])
    return call


def _in_session(method: Callable[..., T], *, writes: bool) -> Callable[[Any, Any], T]:
    def call(self: OnStore[Any], options: object) -> T:
        return self._store.call(lambda session: method(self, session, options), writes=writes)

    return call


def _declared(declaration: Any, method: Any, work: Callable[[Any, Any], Any]) -> Any:
    make = _maker(declaration)
    owner = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)

    def call(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return work(self, make(args, kwargs))

    return _described(call, method, declaration, [owner])


def _maker(declaration: Any) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
    """A function from a call's arguments to its options. It suggests a name for a misspelt one."""
    known = [option.name for option in options_of(declaration)]

    def make(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        for name in kwargs:
            if name not in known:
                check_choice("an option", name, known)
        return declaration(*args, **kwargs)

    return make


def _described(call: Any, original: Any, declaration: Any, first: list[inspect.Parameter]) -> Any:
    """Give `call` the name of the `original`, and what `help()` shows of the declaration."""
    options = options_of(declaration)
    in_order = sorted(options, key=lambda option: option.is_keyword_only)
    functools.update_wrapper(call, original, ("__module__", "__name__", "__qualname__"))
    call.__signature__ = inspect.Signature([*first, *map(_parameter, in_order)])
    description, mark, sections = inspect.cleandoc(declaration.__doc__).partition("\n\nReturns:")
    listed = "".join(f"\n{_entry(option)}" for option in in_order)
    call.__doc__ = description + (f"\n\nArgs:{listed}" if listed else "") + mark + sections
    return call


def _parameter(option: Option) -> inspect.Parameter:
    kinds = inspect.Parameter
    return inspect.Parameter(
        option.name,
        kinds.KEYWORD_ONLY if option.is_keyword_only else kinds.POSITIONAL_OR_KEYWORD,
        default=kinds.empty if option.is_required else option.default,
        annotation=option.type,
    )


def _entry(option: Option) -> str:
    return textwrap.fill(
        f"{option.name}: {option.meaning}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8
    )
