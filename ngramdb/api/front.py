"""The API's methods give Arrow tables and figures, and a front end decides what becomes of them.

It does so within the call, so rows can stream in bounded memory and no stream outlives its session.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import pyarrow as pa

from ngramdb.commands.groups import StrPath
from ngramdb.display.results import Concordance, Matrix, Prose
from ngramdb.display.serialising import converting_values

if TYPE_CHECKING:
    import pandas as pd
    import typing_extensions

    from ngramdb.store.connection.statements import Bounds

    Shown = typing_extensions.TypeVar("Shown", default=pd.DataFrame)
else:
    Shown = TypeVar("Shown")

Rows: TypeAlias = pa.Table | Iterable[pa.Table] | Matrix | Concordance | Prose

# To wake Arrow's threads takes longer than to convert so many rows without them.
_FEW_ROWS = 10_000


class Front(ABC, Generic[Shown]):
    """Turns a method's rows into what its caller gets. Only `tables` must be written."""

    # Whether a tagger may be loaded from a folder. Loading can run code that the folder names.
    loads_tagger_folders = True

    @property
    def bounds(self) -> "Bounds | None":
        """How much of the result of a user's own SQL this front end can take, if not all."""
        return None

    @abstractmethod
    def tables(self, parts: Iterator[pa.Table]) -> Shown:
        """What the caller gets for a result, which comes in one part or more."""

    def records(self, *records: Any) -> Shown:
        """Dataclasses, a row each."""
        return self.tables(iter([pa.Table.from_pylist([asdict(record) for record in records])]))

    def matrix(self, matrix: Matrix) -> Shown:
        """What the caller gets for a table of contexts against words."""
        return self.tables(iter([matrix.as_table()]))

    def concordance(self, lines: Concordance) -> Shown:
        """What the caller gets for concordance lines."""
        return self.tables(lines.parts)

    def prose(self, prose: Prose) -> Shown:
        """What the caller gets for documents' texts."""
        return self.tables(prose.parts)

    def figure(self, path: StrPath | None, name: str, *tables: Callable[[], Any]) -> None:
        """Save the figure of that name, if there is a path. matplotlib is loaded only then."""
        if path is not None:
            from ngramdb import plots

            plots.check_path(path)
            plots.save(getattr(plots, name)(*(table() for table in tables)), path)

    def show(self, rows: Rows) -> Shown:
        """What the caller gets for any kind of rows."""
        if isinstance(rows, Matrix):
            return self.matrix(rows)
        if isinstance(rows, Prose):
            return self.prose(rows)
        if isinstance(rows, Concordance):
            return self.concordance(rows._replace(parts=map(_with_plain_sums, rows.parts)))
        return self.tables(map(_with_plain_sums, [rows] if isinstance(rows, pa.Table) else rows))


class Tables(Front[pa.Table]):
    """Gives one Arrow table."""

    def tables(self, parts: Iterator[pa.Table]) -> pa.Table:
        return pa.concat_tables(parts, promote_options="permissive")


class Frames(Front["pd.DataFrame"]):
    """Gives pandas DataFrames, as the Python API does."""

    def tables(self, parts: Iterator[pa.Table]) -> "pd.DataFrame":
        table = Tables().tables(parts)
        with converting_values():
            frame: pd.DataFrame = table.to_pandas(use_threads=len(table) > _FEW_ROWS)
        for name in ("smoothing", "relative_to"):  # The figure of a trend shows them.
            if note := (table.schema.metadata or {}).get(name.encode()):
                frame.attrs[name] = note.decode()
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


def _with_plain_sums(table: pa.Table) -> pa.Table:
    """DuckDB's sum of integers has 128 bits, which Arrow carries as a decimal."""
    for index, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            with suppress(pa.ArrowInvalid):
                column = table[index].cast(pa.string() if field.type.scale else pa.int64())
                column = column.cast(pa.float64()) if field.type.scale else column
                table = table.set_column(index, field.name, column)
    return table
