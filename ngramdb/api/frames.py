"""Results as DataFrames. Inside, and on the command line, they are streams of Arrow tables."""

from __future__ import annotations

import functools
import html
import inspect
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar

from ngramdb.files.claims import one_command
from ngramdb.store.store import Store

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from ngramdb.analysis.matrix import Matrix


class _OnStore(Protocol):
    _store: Store


P = ParamSpec("P")
T = TypeVar("T")
Owner = TypeVar("Owner", bound=_OnStore)
Rows: TypeAlias = "pa.Table | Iterable[pa.Table] | Matrix"
Stream = Generator["pa.Table", None, None]


def command(method: Callable[Concatenate[Owner, P], T]) -> Callable[Concatenate[Owner, P], T]:
    """Run a method of the API in one turn on its store."""

    @functools.wraps(method)
    def in_turn(self: Owner, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with self._store.turn(), one_command():
            return method(self, *args, **kwargs)

    return in_turn


def framed(
    method: Callable[Concatenate[Owner, P], Rows],
) -> Callable[Concatenate[Owner, P], pd.DataFrame]:
    """As `command`, for a method whose rows the caller gets as a DataFrame."""

    @functools.wraps(method)
    def as_frame(self: Owner, /, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        with self._store.turn(), one_command():
            return to_frame(method(self, *args, **kwargs))

    signature = inspect.signature(method).replace(return_annotation="pandas.DataFrame")
    as_frame.__dict__["__signature__"] = signature
    return as_frame


def unframed(method: Callable[P, pd.DataFrame]) -> Callable[P, Stream]:
    """A framed method that streams its rows, in bounded memory and without pandas."""
    bound: Any = method

    def stream(*args: P.args, **kwargs: P.kwargs) -> Stream:
        with bound.__self__._store.turn():
            rows = bound.__wrapped__(bound.__self__, *args, **kwargs)
            with closing(_tables(rows)) as tables:
                yield from tables

    return stream


def to_frame(rows: Rows) -> pd.DataFrame:
    import pandas as pd
    import pyarrow as pa

    from ngramdb.analysis.matrix import Matrix

    if isinstance(rows, Matrix):
        index = pd.Index(rows.contexts, name="context")
        return pd.DataFrame(rows.cells, index, pd.Index(rows.words, name="word"))
    table = pa.concat_tables(_tables(rows), promote_options="permissive")
    frame: pd.DataFrame = table.to_pandas()
    return frame


def html_table(title: str, facts: Mapping[str, object]) -> str:
    """How a corpus, a model or a result shows in a notebook."""
    rows = "".join(
        f"<tr><th>{html.escape(name)}</th><td>{html.escape(_shown(value))}</td></tr>"
        for name, value in facts.items()
    )
    caption = f"<caption><b>{html.escape(title)}</b></caption>"
    return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{rows}</table>'


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"{value:,}" if type(value) is int else str(value)


def _tables(rows: Rows) -> Stream:
    import pyarrow as pa

    from ngramdb.analysis.matrix import Matrix

    if isinstance(rows, Matrix):
        rows = rows.as_table()
    for table in [rows] if isinstance(rows, pa.Table) else rows:
        yield _with_plain_sums(table)


def _with_plain_sums(table: pa.Table) -> pa.Table:
    """DuckDB's sum of integers has 128 bits, which Arrow carries as a decimal."""
    import pyarrow as pa

    for index, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            with suppress(pa.ArrowInvalid):
                column = table[index].cast(pa.string() if field.type.scale else pa.int64())
                column = column.cast(pa.float64()) if field.type.scale else column
                table = table.set_column(index, field.name, column)
    return table
