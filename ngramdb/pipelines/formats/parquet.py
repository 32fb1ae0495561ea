"""Parquet. The columns keep their types, and the file its kind of compression."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.formats.records.parquet import PARQUET, open_parquet
from ngramdb.formats.records.records import field_names, holder_of, text_of_cell
from ngramdb.pipelines.formats import format
from ngramdb.pipelines.formats.format import Block, Format, Texts
from ngramdb.runtime.arrays import Flags

_ROWS_AT_ONCE = 2**10


class Layout(NamedTuple):
    schema: pa.Schema | None
    compression: str


@dataclass
class Parquet(Format):
    name = "Parquet"
    suffixes = PARQUET.suffixes

    _layout: Layout | None = None

    def blocks(self) -> Iterator[Block]:
        with open_parquet(self.file) as parquet:
            self.check_free(field_names(parquet.names, self.column, str(self.file)), str(self.file))
            self._layout = Layout(parquet.schema, parquet.compression)
            first, held, size = 1, [], 0
            for batch in parquet.batches(_ROWS_AT_ONCE):
                held.append(batch)
                size += batch.get_total_buffer_size()
                if size >= format.BLOCK_BYTES:
                    yield Block(first, rows := pa.Table.from_batches(held))
                    first, held, size = first + len(rows), [], 0
            yield Block(first, pa.Table.from_batches(held, parquet.schema))

    def texts(self, block: Block) -> Texts:
        names = field_names(block.rows.column_names, None, str(self.file))
        holder = holder_of(self.column, names) or self.column
        values = block.rows[names.index(holder)]
        with suppress(pa.ArrowException, TypeError):  # A path through a list, or in another case.
            path = self.column.removeprefix(holder).split(".")[1:]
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

    def head(self) -> Any:
        return self._layout

    def written(self, block: Block, kept: Flags, fields: pa.Table) -> pa.Table:
        rows: pa.Table = block.rows if kept.all() else block.rows.filter(kept)
        for name, values in zip(fields.column_names, fields.columns, strict=True):
            rows = rows.append_column(name, values)
        return rows
