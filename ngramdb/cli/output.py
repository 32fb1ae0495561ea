"""Where results go: standard output, or a file."""

import codecs
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from ngramdb.api.front import Front
from ngramdb.cli.aligned import as_table, readable
from ngramdb.cli.terminal import harmless, progress
from ngramdb.display.kwic import Layout
from ngramdb.display.results import Concordance, Prose
from ngramdb.display.serialising import SERIALISERS
from ngramdb.errors import InputError, UsageError
from ngramdb.runtime.files.atomic import check_replaceable, replacing
from ngramdb.runtime.files.paths import BINARY_SUFFIXES, format_suffix

FORMATS = {"table": as_table, **SERIALISERS}
_HIGHLIGHT = "\x1b[1;35m", "\x1b[0m"
_BY_EXTENSION = {
    ".json": "json",
    ".jsonl": "jsonl",
    ".tsv": "tsv",
    ".csv": "csv",
    ".txt": "table",
    ".parquet": "parquet",
}


@dataclass(frozen=True)
class Output(Front[None]):
    """Writes rows in a `format` to the file `output`, or else to standard output."""

    format: str | None = None
    output: Path | None = None

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise UsageError(
                f"`format` cannot be '{self.format}'. Choose from: {', '.join(FORMATS)}."
            )
        if self._file and self._kind is None:
            raise UsageError(
                f"cannot tell the format of '{self.output}'. End its name in "
                f"{', '.join(_BY_EXTENSION)}, or give --format."
            )
        if self._file:
            check_replaceable(self._file)
            if format_suffix(self._file) in BINARY_SUFFIXES:
                raise UsageError(
                    f"cannot write the format of '{self.output}'. End its name in "
                    f"{', '.join(_BY_EXTENSION)}."
                )

    @property
    def _file(self) -> Path | None:
        return None if self.output == Path("-") else self.output

    @property
    def _kind(self) -> str | None:
        if self._file is None:
            return self.format or "table"
        by_name = _BY_EXTENSION.get(format_suffix(self._file.name))
        return by_name if by_name == "parquet" else self.format or by_name

    @property
    def is_file(self) -> bool:
        """Whether the rows go to a file, and not to standard output."""
        return self._file is not None

    @property
    def terminal_width(self) -> int | None:
        """If rows go to a terminal, as a table."""
        is_shown = self._file is None and self._kind == "table" and sys.stdout.isatty()
        return shutil.get_terminal_size().columns if is_shown else None

    def concordance(self, lines: Concordance) -> None:
        if (width := self.terminal_width) is None:
            return self.tables(lines.parts)
        layout, highlight = None, ("", "") if os.environ.get("NO_COLOR") else _HIGHLIGHT
        for part in lines.parts:
            rows = [{k: readable(value) for k, value in row.items()} for row in part.to_pylist()]
            header = []
            if layout is None:
                layout = Layout(part.column_names, rows, width)
                header = [harmless(layout.header())]
            progress.clear()
            text = "".join(
                f"{each}\n" for each in [*header, *(layout.line(row, highlight) for row in rows)]
            )
            sys.stdout.buffer.write(text.encode())
            sys.stdout.buffer.flush()
        return None

    def prose(self, prose: Prose) -> None:
        """Write the text itself, unless a format was asked for."""
        if self.format is not None or self._kind != "table":
            self.tables(prose.parts)
        elif self._file is None:
            for data in _encoded(prose, is_shown=sys.stdout.isatty()):
                StandardOutput().write(data)
        else:
            with replacing(self._file) as file:
                for data in _encoded(prose, is_shown=False):
                    file.write(data)

    def tables(self, parts: Iterator[pa.Table]) -> None:
        if self._file is None:
            for text in FORMATS[self._kind or ""](_in_slices(parts)):
                StandardOutput().write(text.encode())
            return
        with replacing(self._file) as file:
            if self._kind == "parquet":
                _write_parquet(parts, file)
            else:
                for text in FORMATS[self._kind or ""](_in_slices(parts)):
                    file.write(text.encode())


class StandardOutput:
    """Bytes go to a pipe or a file exactly, and to a terminal as harmless text."""

    closed = False

    def write(self, data: bytes) -> None:
        """Print the bytes at once. A terminal gets no control characters."""
        progress.clear()
        if sys.stdout.isatty():
            text = bytes(data).decode(errors="backslashreplace").replace("\r\n", "\n")
            data = harmless(text).encode()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _encoded(prose: Prose, is_shown: bool) -> Iterator[bytes]:
    """Each document starts on a new line. So does the prompt, if the text `is_shown`."""
    encoder, last, has_ended = None, 0, True
    for number, text in prose.pieces:
        encoding = "utf-8" if is_shown else prose.encoding()
        encoder = encoder or codecs.getincrementalencoder(encoding)()
        gap = "\n" if number != last and not has_ended else ""
        last, has_ended = number, text.endswith(("\n", "\r"))
        try:
            yield encoder.encode(gap + text)
        except UnicodeEncodeError as error:
            raise InputError(
                f"the result has '{error.object[error.start]}', which the text's encoding, "
                f"{encoding}, lacks. Save the text as UTF-8 first."
            ) from None
    if is_shown and not has_ended:
        yield b"\n"


def _in_slices(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    for part in parts:
        for first in range(0, max(part.num_rows, 1), 2**16):
            yield part[first : first + 2**16]


def _write_parquet(parts: Iterator[pa.Table], file: Any) -> None:
    import pyarrow.parquet as pq

    first = next(parts)
    with pq.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part.cast(first.schema))
