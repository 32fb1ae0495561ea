"""The API's methods give Arrow tables and figures, and a front end decides what becomes of them.

It does so within the call, so rows can stream in bounded memory and no stream outlives its session.
"""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar, get_args

import pyarrow as pa

from ngramdb.analysis.concordance import Concordance
from ngramdb.analysis.matrix import Matrix
from ngramdb.display.serialising import converting_values
from ngramdb.errors import check_choice
from ngramdb.runtime.files.paths import StrPath
from ngramdb.store.connection.session import Session
from ngramdb.store.connection.statements import Bounds
from ngramdb.store.connection.store import Store

if TYPE_CHECKING:
    import pandas as pd
    import typing_extensions

    Shown = typing_extensions.TypeVar("Shown", default=pd.DataFrame)
else:
    Shown = TypeVar("Shown")

P = ParamSpec("P")
T = TypeVar("T")
Rows: TypeAlias = pa.Table | Iterable[pa.Table] | Matrix | Concordance


class Front(ABC, Generic[Shown]):
    @property
    def bounds(self) -> Bounds | None:
        """How much of the result of a user's own SQL this front end can take, if not all."""
        return None

    @abstractmethod
    def tables(self, parts: Iterator[pa.Table]) -> Shown:
        """What the caller gets for a result, which comes in one part or more."""

    def records(self, *records: Any) -> Shown:
        """Dataclasses, a row each."""
        return self.tables(iter([pa.Table.from_pylist([asdict(record) for record in records])]))

    def matrix(self, matrix: Matrix) -> Shown:
        return self.tables(iter([matrix.as_table()]))

    def concordance(self, lines: Concordance) -> Shown:
        return self.tables(lines.parts)

    def figure(self, path: StrPath | None, name: str, *tables: Callable[[], Any]) -> None:
        """Save the figure of that name, if there is a path. matplotlib is loaded only then."""
        if path is not None:
            from ngramdb import plots

            plots.check_path(path)
            plots.save(getattr(plots, name)(*(table() for table in tables)), path)

    def show(self, rows: Rows) -> Shown:
        if isinstance(rows, Matrix):
            return self.matrix(rows)
        if isinstance(rows, Concordance):
            return self.concordance(rows._replace(parts=map(_with_plain_sums, rows.parts)))
        return self.tables(map(_with_plain_sums, [rows] if isinstance(rows, pa.Table) else rows))


class Tables(Front[pa.Table]):
    def tables(self, parts: Iterator[pa.Table]) -> pa.Table:
        return pa.concat_tables(parts, promote_options="permissive")


class Frames(Front["pd.DataFrame"]):
    def tables(self, parts: Iterator[pa.Table]) -> "pd.DataFrame":
        table = Tables().tables(parts)
        with converting_values():
            frame: pd.DataFrame = table.to_pandas()
        if smoothing := (table.schema.metadata or {}).get(b"smoothing"):
            frame.attrs["smoothing"] = smoothing.decode()  # The figure of a trend shows it.
        return frame

    def matrix(self, matrix: Matrix) -> "pd.DataFrame":
        import pandas as pd

        index = pd.Index(matrix.contexts, name="context")
        return pd.DataFrame(matrix.cells, index, pd.Index(matrix.words, name="word"))

    def concordance(self, lines: Concordance) -> "pd.DataFrame":
        from ngramdb.display.concordance_frame import Lines

        frame = Lines(self.tables(lines.parts))
        frame.attrs["hits"] = lines.hits
        return frame


class OnStore(Generic[Shown]):
    def __init__(self, store: Store, front: Front[Shown]) -> None:
        self._store, self._front = store, front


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


def _with_plain_sums(table: pa.Table) -> pa.Table:
    """DuckDB's sum of integers has 128 bits, which Arrow carries as a decimal."""
    for index, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            with suppress(pa.ArrowInvalid):
                column = table[index].cast(pa.string() if field.type.scale else pa.int64())
                column = column.cast(pa.float64()) if field.type.scale else column
                table = table.set_column(index, field.name, column)
    return table
