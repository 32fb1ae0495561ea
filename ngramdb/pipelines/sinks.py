"""Where shards' rows end up: a file, an open stream, or a list."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ngramdb.errors import InputError, OptionError
from ngramdb.formats.rewriting import ParquetLayout, Rewriter
from ngramdb.runtime.files.reading import File

_ROW_GROUP_BYTES = 2**25

Sink = Callable[[Rewriter, Any], None]


@contextmanager
def sink(target: IO[bytes] | list[str]) -> Iterator[Sink]:
    """Text goes out in the encoding that the first shard came in."""
    opened: list[tuple[Rewriter, Callable[[Any], None]]] = []
    with ExitStack() as stack:

        def write(shard: Rewriter, rows: Any) -> None:
            head = shard.head()
            if not (head or len(rows)):
                return
            if not opened:
                opened.append((shard, stack.enter_context(_writer(target, head, shard.file))))
            [(first, add)] = opened
            if _shape(head) != _shape(first.head()):
                raise InputError(
                    f"{shard.file} and {first.file} have different columns or titles, so they "
                    "cannot go into one file. Give a folder as `output`."
                )
            add(rows)

        yield write


def _shape(head: str | ParquetLayout) -> Any:
    return head.schema if isinstance(head, ParquetLayout) else head.strip("\ufeff\r\n")


@contextmanager
def _writer(
    target: IO[bytes] | list[str], head: str | ParquetLayout, source: File
) -> Iterator[Callable[[Any], None]]:
    if isinstance(head, ParquetLayout):
        if isinstance(target, list):
            raise OptionError("Parquet has no lines to return. Give `output`.")
        with _parquet(target, head.compression) as add:
            yield add
        return
    codec, mark = _codec_and_mark(source)
    encoder = None if codec == "utf-8" else codecs.getincrementalencoder(codec)()
    if not isinstance(target, list):
        target.write(mark)
    is_open = False  # Whether the last line has no end.

    def write(lines: pa.Array) -> None:
        nonlocal is_open
        if not len(lines):
            return
        if isinstance(target, list):
            target.extend(lines.to_pylist())
            return
        offsets = np.frombuffer(lines.buffers()[1], np.int32)[lines.offset :]
        data = lines.buffers()[2][offsets[0] : offsets[len(lines)]]
        for part in (b"\n" if is_open else b"", data):
            target.write(encoder.encode(bytes(part).decode()) if encoder else part)
        is_open = bytes(data[-1:]) not in b"\r\n"

    if head:
        write(pa.array([head], pa.string()))
    yield write


def _codec_and_mark(source: File) -> tuple[str, bytes]:
    """The codec that writes as `source` is written, and any mark that must be written first.

    Python's `utf-16` and `utf-32` read either byte order, but write only the machine's.
    """
    codec = source.codec
    if codec in ("utf-16", "utf-32") and source.is_regular:
        with source.binary() as binary:
            start = binary.read(len(codecs.BOM_UTF32))
        for ordered in (f"{codec}-le", f"{codec}-be"):
            if start.startswith(mark := "\ufeff".encode(ordered)):
                return ordered, mark
    return codec, b""


@contextmanager
def _parquet(target: IO[bytes], compression: str) -> Iterator[Callable[[Any], None]]:
    import pyarrow.parquet as pq

    held: list[pa.Table] = []
    writers: list[Any] = []

    def flush() -> None:
        if any(map(len, held)):
            writers[0].write_table(pa.concat_tables(held))
        held.clear()

    with ExitStack() as stack:

        def write(rows: pa.Table) -> None:
            if not writers:
                writers.append(
                    stack.enter_context(
                        pq.ParquetWriter(target, rows.schema, compression=compression)
                    )
                )
            held.append(rows)
            if sum(each.nbytes for each in held) >= _ROW_GROUP_BYTES:
                flush()

        yield write
        flush()
