"""Put records' other fields beside their results."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.runtime.arrays import Ints, strings
from ngramdb.text.sentences import Batch

FIELDS = " fields"  # A column of JSON, for `with_fields` to spread out.

_BYTES_IN_MEMORY = 2**26


class Documents:
    """Follows the documents through a text's batches."""

    def __init__(self) -> None:
        self._names = self._fields = strings([])
        self._first, self._has_fields = 0, False

    def follow(self, batch: Batch) -> None:
        self._first += max(len(self._names) - 1, 0)  # The last document may go on in this batch.
        self._names = pa.concat_arrays([self._names[-1:], batch.document_names()])
        self._fields = pa.concat_arrays([self._fields[-1:], *batch.documents["metadata"].chunks])
        self._has_fields = batch.among_records

    def names(self, numbers: Ints) -> pa.Array:
        return self._names.take(numbers - self._first)

    def fields(self, numbers: Ints) -> dict[str, pa.Array]:
        if not self._has_fields:
            return {}
        return {FIELDS: pa.DictionaryArray.from_arrays(numbers - self._first, self._fields)}


def with_fields(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The columns are known only after the last record, so the rows wait in a temporary file."""
    parts = iter(parts)
    first = next(parts)
    if FIELDS not in first.column_names:
        yield from chain([first], parts)
        return
    kinds: dict[str, set[type]] = defaultdict(set)
    own = [name for name in first.column_names if name != FIELDS]
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as waiting:
        with pa.ipc.new_stream(waiting, first.schema) as writer:
            for part in chain([first], parts):
                for batch in part.to_batches():
                    writer.write_batch(batch)
                    for record in _parsed(batch[FIELDS])[0]:
                        for field, value in record.items():
                            kinds[field].add(_kind(value))
        names = list(own)
        for name in kinds:
            while name in names:
                name = f"meta_{name}"
            names.append(name)
        waiting.seek(0)
        batches = iter(pa.ipc.open_stream(waiting))
        for batch in chain([next(batches, pa.RecordBatch.from_pylist([], first.schema))], batches):
            records, places = _parsed(batch[FIELDS])
            columns = [
                _column([each.get(f) for each in records], kinds[f]).take(places) for f in kinds
            ]
            yield pa.table([*batch.select(own).columns, *columns], names)


def _parsed(fields: pa.Array) -> tuple[list[dict[str, Any]], pa.Array]:
    """The records, and which of them each row has."""
    coded = pc.dictionary_encode(fields)
    return json.loads(f"[{','.join(coded.dictionary.to_pylist())}]"), coded.indices


class _Long(int):
    """A whole number that fits 64 bits, but not a float."""


def _kind(value: object) -> type:
    if type(value) is int and abs(value) >= 2**53:
        return _Long if abs(value) < 2**63 else str
    return type(value)


def _column(values: list[Any], kinds: set[type]) -> pa.Array:
    """As text, if no one type holds all of the field's values exactly."""
    kinds = kinds - {type(None)}
    for allowed, kind in (
        ({int, _Long}, pa.int64()),
        ({int, float}, pa.float64()),
        ({bool}, pa.bool_()),
    ):
        if kinds <= allowed:
            return pa.array(values, kind)
    return strings(
        [v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values]
    )
