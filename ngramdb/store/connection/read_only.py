"""What a read-only transaction does not stop: SQL that writes files other than the store."""

import glob
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import duckdb

from ngramdb.errors import QueryError

_KINDS = duckdb.StatementType
# A PIVOT is a MULTI.
_READING = (_KINDS.SELECT, _KINDS.EXPLAIN, _KINDS.MULTI, _KINDS.PRAGMA, _KINDS.CALL)
# Functions and pragmas that change how DuckDB runs. Some then write logs or profiles to a file.
_ACTING = re.compile(
    r"(enable|disable|force|add|remove|truncate|verify|import|copy)_\w+"
    r"|\w+_external_resource(_type)?|checkpoint|write_log|json_execute_serialized_sql"
)
_READS_A_FILE = re.compile(r'(?i)\b(read_\w+|parquet_\w+|sniff_csv)"?\s*(\(|/\*|--)')


class _Token(NamedTuple):
    start: int  # In bytes.
    text: str  # Without its quotation marks; in lower case, unless it is a string.
    is_string: bool


def require_reading(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    """Raise a QueryError unless every statement only reads, with any SQL that it would run."""
    for statement in connection.extract_statements(sql):
        tokens = list(_tokens(statement.query))
        words = ["" if token.is_string else token.text for token in tokens]
        if statement.type not in _READING or _acts(words):
            raise _refusal()
        if statement.type == _KINDS.EXPLAIN:  # EXPLAIN ANALYZE runs what it explains.
            explained = tokens[_after_explain(words)].start
            require_reading(connection, statement.query.encode()[explained:].decode())
        for index, word in enumerate(words):
            if word == "query" and words[index + 1 : index + 2] == ["("]:
                if tokens[index + 2].is_string and words[index + 3] == ")":
                    require_reading(connection, tokens[index + 2].text)
                elif words[index - 1] not in ("with", "recursive"):
                    raise _refusal()


def require_no_file(sql: str) -> None:
    """A confined DuckDB can still read its own file, and any that it has spilled to."""
    if _READS_A_FILE.search(sql):  # In strings too, since `query` runs them.
        raise QueryError("files cannot be read here. Use the command line for that.")


def named_files(sql: str) -> Iterator[str]:
    """The files that a query may read: those that any of its names or strings would match."""
    names = re.findall(r"\w+(?:\.\w+)+", sql)  # FROM data.csv needs no quotation marks.
    for name in [*names, *(token.text for token in _tokens(sql, fold=False))]:
        if re.search(r"[\w*][./]|^/\w", name) and "\0" not in name:
            yield from glob.iglob(os.path.expanduser(name), recursive=True)


def _acts(words: list[str]) -> bool:
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if _ACTING.fullmatch(word) and (after == "(" or before in ("pragma", "call")):
            return True
    return re.search(r"\b(as|materialized) \( copy\b", " ".join(words)) is not None


def _after_explain(words: list[str]) -> int:
    index = 1
    while words[index] in ("analyze", "analyse", "verbose"):
        index += 1
    if words[index] == "(" and words[index + 1] not in ("select", "from", "with", "values", "("):
        index = words.index(")", index) + 1
    return index


def _tokens(sql: str, fold: bool = True) -> Iterator[_Token]:
    data, found = sql.encode(), duckdb.tokenize(sql)
    ends = [start for start, _ in found[1:]] + [len(data)]
    for (start, kind), end in zip(found, ends, strict=False):
        text = data[start:end].decode(errors="replace").strip()
        is_string = kind == duckdb.token_type.string_const and text[:1] == "'"
        if text[:1] in ("'", '"'):
            text = text[1:-1].replace(text[0] * 2, text[0])
        if kind != duckdb.token_type.comment and start < len(data):
            yield _Token(start, text.lower() if fold and not is_string else text, is_string)


def _refusal() -> QueryError:
    return QueryError("sql is read-only, and this is not a query. To run it, give `write=True`.")
