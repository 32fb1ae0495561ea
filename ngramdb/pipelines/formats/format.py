"""What a shard's format does. Blocks are read in order, and then worked on by any thread."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError, OptionError
from ngramdb.formats.metadata import field_name
from ngramdb.runtime.arrays import Flags, strings
from ngramdb.runtime.files.reading import File

BLOCK_BYTES = 2**22


class Block(NamedTuple):
    first: int  # The number of its first line or row.
    rows: Any


class Texts(NamedTuple):
    """A text for each row, which is null where the row is blank or bad."""

    texts: pa.Array
    faults: list[InputError]

    @classmethod
    def one_by_one(cls, rows: list[Any], text_of: Callable[[int, Any], str | None]) -> "Texts":
        texts: list[str | None] = []
        faults = []
        for place, row in enumerate(rows):
            try:
                texts.append(text_of(place, row))
            except InputError as error:
                texts.append(None)
                faults.append(error)
        return cls(strings(texts), faults)


@dataclass
class Format(ABC):
    """One shard's reader and writer. `added` are the names of the fields that its records gain."""

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]

    file: File
    added: tuple[str, ...]

    @property
    def column(self) -> str:
        return field_name(self.file.text_column or "text")

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """At least one."""

    @abstractmethod
    def texts(self, block: Block) -> Texts: ...

    @abstractmethod
    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Array | pa.Table:
        """The kept rows with their new fields: as lines with their line ends, or as a table."""

    def head(self) -> Any:
        """What goes before the rows, once reading has begun. Shards in one file must share it."""
        return ""

    def check_free(self, names: list[str], origin: str) -> None:
        for name in self.added:
            if field_name(name) in names:
                raise OptionError(
                    f"{origin} already has the field '{name}'. Give the new fields other names "
                    "with `prefix`, as in `prefix='lm_'`."
                )


def line_blocks(file: File, limit: int) -> Iterator[Block]:
    """Each block's rows are one string."""
    first, held, size = 1, [], 0
    for text in file.blocks(limit, raw=True, lenient=file.skip_bad):
        held.append(text)
        size += len(text)
        if size >= BLOCK_BYTES:
            yield Block(first, text := "".join(held))
            first, held, size = first + (text.count("\n") or text.count("\r")), [], 0
    yield Block(first, "".join(held))


def lines_of(text: str) -> pa.Array:
    """With their line ends. One with bytes that are no text is null."""
    try:
        data = text.encode()
    except UnicodeError:
        data = None
    if data is None or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        lines = io.StringIO(text, newline="")
        return strings([each if _is_text(each) else None for each in lines])
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    offsets = np.concatenate([[0], ends, [len(data)] * (data[-1:] not in b"\n")]).astype(np.int32)
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def not_text(origin: str) -> InputError:
    return InputError(f"{origin} holds bytes that are not text.")


def line_ends(lines: pa.Array) -> pa.Array:
    """The end of each of the `lines`, which is `\\n` for one that has none."""
    others = pc.if_else(pc.ends_with(lines, "\r"), "\r", "\n")
    return pc.if_else(pc.ends_with(lines, "\r\n"), "\r\n", others)


def as_cells(values: pa.ChunkedArray, missing: str) -> pa.Array:
    return values.combine_chunks().cast(pa.string()).fill_null(missing)


def joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _is_text(line: str) -> bool:
    return line.isascii() or line.encode(errors="ignore").decode() == line
