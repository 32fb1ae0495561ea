"""Write a file's records back exactly as they came, less some, with new fields or shorter texts.

The pipelines do this. A file's blocks are read in order, and any thread may then take out a
block's texts or write its rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError, OptionError
from ngramdb.formats.metadata import field_name
from ngramdb.formats.records.records import text_column_of
from ngramdb.runtime.arrays import Flags, strings
from ngramdb.runtime.files.reading import File

T = TypeVar("T")

BLOCK_BYTES = 2**22  # A block ends once it holds this much.


class Block(NamedTuple):
    """Consecutive lines or rows of a file."""

    first: int  # The number of its first line or row.
    rows: Any  # In whatever form suits the format's rewriter.


class Texts(NamedTuple):
    """A text for each row, which is null where the row is blank or bad."""

    texts: pa.Array
    faults: list[InputError]

    @classmethod
    def one_by_one(cls, rows: list[Any], text_of: Callable[[int, Any], str | None]) -> "Texts":
        """The texts of `rows`. `text_of` gets a row's place and the row, and may refuse it."""
        texts: list[str | None] = []
        faults = []
        for place, row in enumerate(rows):
            try:
                texts.append(text_of(place, row))
            except InputError as error:
                texts.append(None)
                faults.append(error)
        return cls(strings(texts), faults)


class ParquetLayout(NamedTuple):
    """What a Parquet file has in the place of a header."""

    schema: pa.Schema | None
    compression: str


@dataclass
class Rewriter(ABC):
    """Reads one `file` and writes it back. `added` names the fields that its records gain."""

    name: ClassVar[str]  # What messages call the format.

    file: File
    added: tuple[str, ...]

    @property
    def column(self) -> str:
        """The name of the field that holds a record's text."""
        return text_column_of(self.file)

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The file's blocks in order. Even an empty file has one."""

    @abstractmethod
    def texts(self, block: Block) -> Texts:
        """The text of each of the `block`'s rows."""

    @abstractmethod
    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Array | pa.Table:
        """The `kept` rows with their new `fields`: as lines with their line ends, or as a table."""

    @abstractmethod
    def with_texts(self, block: Block, texts: pa.Array) -> Block:
        """The `block` with these `texts` in its rows. Where one is null, the row stays as it is."""

    def head(self) -> str | ParquetLayout:
        """What goes before the rows, once reading has begun. Shards in one file must share it."""
        return ""

    def check_free(self, names: list[str], origin: str) -> None:
        """Refuse the record or table at `origin` if an added field is among its `names`."""
        for name in self.added:
            if field_name(name) in names:
                raise OptionError(
                    f"{origin} already has the field '{name}'. Give the new fields other names "
                    "with `prefix`, as in `prefix='lm_'`."
                )


def changed_rows(texts: pa.Array) -> list[tuple[int, str]]:
    """The place and the value of each of the `texts` that is not null."""
    places = pc.indices_nonzero(texts.is_valid()).to_pylist()
    return list(zip(places, texts.drop_null().to_pylist(), strict=True))


def in_blocks(parts: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """The `parts` in lists that each make a block. The last list may be empty."""
    held: list[T] = []
    size = 0
    for part in parts:
        held.append(part)
        size += size_of(part)
        if size >= BLOCK_BYTES:
            yield held
            held, size = [], 0
    yield held
