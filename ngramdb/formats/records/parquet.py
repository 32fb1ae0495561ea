"""Parquet files, in batches of bounded size however tightly their rows are packed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.errors import InputError
from ngramdb.formats.metadata import field_name
from ngramdb.formats.reader import Reader
from ngramdb.formats.records.changed_text import value_with_text
from ngramdb.formats.records.frames import arrow_records
from ngramdb.formats.records.records import Runs, field_names, holder_of, path_within, text_of_cell
from ngramdb.formats.rewriting import Block, ParquetLayout, Rewriter, Texts, changed_rows, in_blocks
from ngramdb.runtime.arrays import Flags
from ngramdb.runtime.files.reading import File
from ngramdb.runtime.limits import MAX_RECORD_BYTES, RECORDS_AT_ONCE

_MOST_BYTES = 2 * MAX_RECORD_BYTES
_ROWS_REWRITTEN_AT_ONCE = 2**10


class Parquet:
    """An open Parquet file. `origin` names it in messages."""

    def __init__(self, origin: str, binary: IO[bytes]) -> None:
        import pyarrow.parquet as pq

        self._origin = origin
        # Spark's INT96 times would wrap around outside the years 1677 to 2262 as nanoseconds.
        self._file = pq.ParquetFile(
            binary, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        leaves = [self._file.schema.column(i) for i in range(self._file.metadata.num_columns)]
        paths = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
        self._coded = pq.ParquetFile(
            binary, buffer_size=2**20, pre_buffer=False, read_dictionary=paths
        )
        self.schema: pa.Schema = self._file.schema_arrow
        self.names: list[str] = self.schema.names

    @property
    def compression(self) -> str:
        """The first column's, as a writer names it."""
        facts = self._file.metadata
        found = facts.row_group(0).column(0).compression.lower() if facts.num_row_groups else ""
        if found in ("gzip", "brotli", "zstd", "lz4"):
            return found
        return "none" if found == "uncompressed" else "snappy"

    def batches(self, most_rows: int, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        """The given `columns`, or all, in batches of `most_rows`, or fewer if rows are long."""
        for group in range(self._file.num_row_groups):
            rows = self._rows_at_once(group, most_rows)
            yield from self._file.iter_batches(rows, [group], columns, use_threads=False)

    def _rows_at_once(self, group: int, most_rows: int) -> int:
        facts = self._file.metadata.row_group(group)
        chunks = [facts.column(index) for index in range(facts.num_columns)]
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        # Each row may repeat a dictionary's longest value, or the whole of the value before it.
        repeated = sum(
            self._longest_repeated(group, chunk) * chunk.num_values
            for chunk in chunks
            if chunk.physical_type == "BYTE_ARRAY"
        )
        row = max(size, repeated) // max(facts.num_rows, 1)
        if row > 2 * MAX_RECORD_BYTES:
            raise InputError(
                f"{self._origin} has a row longer than the limit of {MAX_RECORD_BYTES >> 20} MiB."
            )
        # A large group's bulk may lie in a few rows.
        return max(
            1, min(most_rows, _MOST_BYTES // (row + 1), most_rows * _MOST_BYTES // (size + 1))
        )

    def _longest_repeated(self, group: int, chunk: Any) -> int:
        if "DELTA_BYTE_ARRAY" in chunk.encodings:
            return min(int(chunk.total_uncompressed_size), MAX_RECORD_BYTES)
        if not chunk.has_dictionary_page:
            return 0
        first = next(self._coded.iter_batches(1, [group], [chunk.path_in_schema]), None)
        return max(map(_longest, first.columns if first else ()), default=0)


@contextmanager
def open_parquet(file: File) -> Iterator[Parquet]:
    """Open the `file`. A fault that shows while it is read becomes an `InputError`."""
    with file.seekable() as binary:
        try:
            yield Parquet(str(file), binary)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"cannot read {file} as Parquet: {error}") from None


def _longest(values: pa.Array) -> int:
    """The longest value in a column's dictionary, at any depth."""
    if pa.types.is_dictionary(values.type):
        return pc.max(pc.binary_length(values.dictionary)).as_py() or 0
    if pa.types.is_struct(values.type):
        return max(map(_longest, values.flatten()), default=0)
    return _longest(values.values) if pa.types.is_nested(values.type) else 0


def _parquet_records(file: File, column: str | None) -> Runs:
    with open_parquet(file) as parquet:
        yield from arrow_records(parquet.batches(RECORDS_AT_ONCE), column, str(file))


@dataclass
class ParquetRewriter(Rewriter):
    """The columns keep their types, and the file its kind of compression."""

    name = "Parquet"

    _layout: ParquetLayout | None = None

    def blocks(self) -> Iterator[Block]:
        with open_parquet(self.file) as parquet:
            self.check_free(field_names(parquet.names, self.column, str(self.file)), str(self.file))
            self._layout = ParquetLayout(parquet.schema, parquet.compression)
            first = 1
            batches = parquet.batches(_ROWS_REWRITTEN_AT_ONCE)
            for held in in_blocks(batches, pa.RecordBatch.get_total_buffer_size):
                rows = pa.Table.from_batches(held, None if held else parquet.schema)
                yield Block(first, rows)
                first += len(rows)

    def texts(self, block: Block) -> Texts:
        holder, index = self._holder(block)
        values = block.rows[index]
        with suppress(pa.ArrowException, TypeError):  # A path through a list, or in another case.
            path = path_within(holder, self.column)
            texts = pc.struct_field(values, path) if path else values
            kind = texts.type.value_type if pa.types.is_dictionary(texts.type) else texts.type
            if kind in (pa.string(), pa.large_string(), pa.string_view()):
                return Texts(texts.cast(pa.string()).combine_chunks().fill_null(""), [])
        where = str(self.file)
        return Texts.one_by_one(
            values.to_pylist(),
            lambda place, value: text_of_cell(
                value, holder, self.column, f"{where}, row {block.first + place}"
            ),
        )

    def head(self) -> str | ParquetLayout:
        return self._layout or ""

    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Table:
        rows: pa.Table = block.rows if kept.all() else _only(block.rows, kept)
        for name, values in zip(fields.column_names, fields.columns, strict=True):
            rows = rows.append_column(name, values)
        return rows

    def with_texts(self, block: Block, texts: pa.Array) -> Block:
        holder, index = self._holder(block)
        values = block.rows[index].combine_chunks()
        values = _with_texts(values, path_within(holder, self.column), texts)
        field = block.rows.schema.field(index)
        return block._replace(rows=block.rows.set_column(index, field, values))

    def _holder(self, block: Block) -> tuple[str, int]:
        """The name and the index of the column that holds the text."""
        names = field_names(block.rows.column_names, None, str(self.file))
        holder = holder_of(self.column, names) or self.column
        return holder, names.index(holder)


def _only(rows: pa.Table, kept: Flags) -> pa.Table:
    """The `kept` of the `rows`."""
    try:
        return rows.filter(kept)
    except pa.ArrowNotImplementedError:  # Arrow cannot filter views of strings, but can slice them.
        edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).tolist()
        runs = [rows[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
        return pa.concat_tables([rows[:0], *runs]).combine_chunks()


def _with_texts(values: pa.Array, path: list[str], texts: pa.Array) -> pa.Array:
    """The `values`, with each of the `texts` that is not null at the end of the `path`."""
    if path and pa.types.is_struct(values.type):  # Its other fields stay as Arrow has them.
        fields, columns = list(values.type), values.flatten()
        index = [field_name(field.name) for field in fields].index(path[0])
        columns[index] = _with_texts(columns[index], path[1:], texts)
        return pa.StructArray.from_arrays(columns, fields=fields, mask=values.is_null())
    changed = values.to_pylist()
    for place, text in changed_rows(texts):
        changed[place] = value_with_text(changed[place], path, text)
    return pa.array(changed, values.type)


READER = Reader(records=_parquet_records, rewriter=ParquetRewriter)
