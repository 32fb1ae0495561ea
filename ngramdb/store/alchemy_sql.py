"""The SQL that SQLAlchemy writes for a store: PostgreSQL's, but for what DuckDB reads otherwise."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import duckdb
from sqlalchemy import cast, types
from sqlalchemy.dialects.postgresql.base import PGCompiler, PGTypeCompiler

from ngramdb.store.sql import literal


class Compiler(PGCompiler):
    """Each method gives the SQL for one operator, and is named as SQLAlchemy requires."""

    def visit_floordiv_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        left, right = self._operands(binary, kw)
        if all(isinstance(side.type, types.Integer) for side in (binary.left, binary.right)):
            return f"{left} // {right}"
        return f"floor({left} / {right})"  # DuckDB's // keeps the fraction of other numbers.

    def visit_bitwise_xor_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        left, right = self._operands(binary, kw)
        return f"xor({left}, {right})"

    def visit_regexp_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        """DuckDB's ~ must match the whole text, where PostgreSQL's may match any part."""
        arguments = self._operands(binary, kw)
        if flags := binary.modifiers["flags"]:
            arguments.append(literal(flags))
        return f"regexp_matches({', '.join(arguments)})"

    def visit_not_regexp_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"(NOT {self.visit_regexp_match_op_binary(binary, operator, **kw)})"

    def visit_json_getitem_op_binary(
        self, binary: Any, operator: Any, _cast_applied: bool = False, **kw: Any
    ) -> str:
        """Functions, since DuckDB's arrows bind more loosely than any comparison."""
        if not _cast_applied and not isinstance(binary.type, types.JSON):
            return self.process(cast(binary, binary.type), _cast_applied=True, **kw)
        left, right = self._operands(binary, kw)
        return f"{'json_extract_string' if _cast_applied else 'json_extract'}({left}, {right})"

    visit_json_path_getitem_op_binary = visit_json_getitem_op_binary

    def _operands(self, binary: Any, kw: dict[str, Any]) -> list[str]:
        return [self.process(binary.left, **kw), self.process(binary.right, **kw)]


class TypeCompiler(PGTypeCompiler):
    """Each method gives the name of one type."""

    def visit_FLOAT(self, type_: Any, **kw: Any) -> str:
        """DuckDB's FLOAT has only seven digits."""
        return "DOUBLE"

    def visit_NUMERIC(self, type_: Any, **kw: Any) -> str:
        """With no precision, DuckDB's NUMERIC rounds to three places."""
        return "DOUBLE" if type_.precision is None else super().visit_NUMERIC(type_, **kw)

    visit_DECIMAL = visit_NUMERIC


class JsonPath(types.JSON.JSONPathType):
    """The keys that lead to a nested value, which DuckDB takes as a JSON Pointer."""

    def bind_processor(self, dialect: Any) -> Callable[[Any], str]:
        def pointer(keys: Sequence[object]) -> str:
            return "".join(f"/{str(key).replace('~', '~0').replace('/', '~1')}" for key in keys)

        return pointer


def with_shared_parameters(sql: str, values: Sequence[Any]) -> tuple[str, list[Any]]:
    """The statement with `$1`, `$2`, … for its `?`s, one for each distinct value, and the values.

    DuckDB can then see that `substr(word, ?, ?)` in GROUP BY is the one that is selected.
    """
    text = sql.encode()  # The tokenizer counts bytes.
    places = [place for place, _ in duckdb.tokenize(sql) if text[place : place + 1] == b"?"]
    if len(places) != len(values):
        return sql, list(values)  # DuckDB says what is wrong.
    numbers: dict[object, int] = {}
    distinct, pieces, done = [], [], 0
    for place, value in zip(places, values, strict=True):
        is_plain = isinstance(value, str | int | float | Decimal | date | timedelta | None)
        key = repr(value) if is_plain else id(value)  # 1, 1.0 and True are equal, but not the same.
        if key not in numbers:
            distinct.append(value)
            numbers[key] = len(distinct)
        pieces += [text[done:place].decode(), f"${numbers[key]}"]
        done = place + 1
    return "".join(pieces) + text[done:].decode(), distinct
