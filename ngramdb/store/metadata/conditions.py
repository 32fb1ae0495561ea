"""A user's `where` or `by`, as DuckDB's parser understands it."""

import json
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

from ngramdb.errors import OptionError
from ngramdb.formats.cleaning import clean_text
from ngramdb.store.connection.session import Session

_BEFORE_CONDITION = "SELECT 1 WHERE "
_CONNECTIVES = {"CONJUNCTION_AND", "CONJUNCTION_OR", "OPERATOR_NOT"}
_TIMESTAMP_TYPES = {
    "DATETIME",
    "TIMESTAMP",
    *(f"TIMESTAMP_{unit}" for unit in ("S", "MS", "US", "NS")),
}


class Comparison(NamedTuple):
    """What one comparison within a condition compares."""

    columns: list[str]  # Those that are compared as they are, in lower case.
    strings: list[str]
    is_ordering: bool


class Operand(NamedTuple):
    """A part of a condition that is taken as true or false."""

    sql: str
    reads_a_field: bool


@dataclass(frozen=True)
class Condition:
    """A user's condition on documents, as SQL and as DuckDB parsed it."""

    sql: str
    statement: dict[str, Any]  # DuckDB's tree of a query that has it as its `WHERE`.
    nodes: list[dict[str, Any]]

    @classmethod
    def parse(cls, session: Session, where: str, option: str, example: str) -> "Condition":
        """Refuse anything but one expression with no query, and ready the session to run it."""
        where = clean_text(where, option)
        # The first place gives errors that quote only the user's text. Text that parses in the
        # other two as well cannot close the bracket, or the CASE.
        places = (
            f"{_BEFORE_CONDITION}\n{where}",
            f"{_BEFORE_CONDITION}(\n{where}\n)",
            f"SELECT CASE WHEN\n{where}\nTHEN 1 END",
        )
        trees = [
            json.loads(session.value("SELECT json_serialize_sql($sql)", sql=sql)) for sql in places
        ]
        problem = next((tree["error_message"] for tree in trees if tree["error"]), None)
        nodes = list(_expressions(trees[0]))
        if any(node["class"] == "SUBQUERY" for node in nodes):
            problem = problem or "it holds a subquery"
        if problem is not None:
            kind = "condition" if option == "`where`" else "expression"
            raise OptionError(f'{option} must be one {kind}, such as "{example}": {problem}.')
        # Fields' times are in UTC, and no answer may depend on the machine's own zone.
        session.run("SET SESSION TimeZone = 'UTC'")
        return cls(where, trees[0], nodes)

    def columns(self, known: list[str]) -> list[str]:
        """Those of the known ones that it may read."""
        if any(node["class"] == "STAR" for node in self.nodes):
            return known
        named = self.names()
        return [column for column in known if column in named]

    def names(self) -> set[str]:
        """The columns that it names, in lower case."""
        return {name.lower() for node in self.nodes for name in node.get("column_names", ())}

    def comparisons(self) -> Iterator[Comparison]:
        for node in self.nodes:
            if node["type"].startswith("COMPARE_"):
                parts = [node.get(side) for side in ("left", "right", "input", "lower", "upper")]
                operands = [*filter(None, parts), *node.get("children", ())]
                literals = [each["literal"] for each in operands if "literal" in each]
                yield Comparison(
                    [
                        each["column_names"][-1].lower()
                        for each in operands
                        if "column_names" in each
                    ],
                    [each["text"] for each in literals if each["kind"] == "STRING"],
                    "THAN" in node["type"] or "BETWEEN" in node["type"],
                )

    def operands_without_comparison(self, session: Session) -> Iterator[Operand]:
        """What AND, OR and NOT join, or else the whole condition, unless that is a comparison."""
        statement = deepcopy(self.statement)
        query = statement["statements"][0]["node"]
        for node in _operands(query["where_clause"]):
            if not node["type"].startswith("COMPARE_"):
                query["where_clause"] = node
                sql = session.value(
                    "SELECT json_deserialize_sql($tree)", tree=json.dumps(statement)
                )
                reads_a_field = any("column_names" in each for each in _expressions(node))
                yield Operand(sql.removeprefix(_BEFORE_CONDITION), reads_a_field)

    def timestamps(self) -> Iterator[str]:
        """The strings that are cast to a time with no zone, as in `TIMESTAMP '…'`."""
        for node in self.nodes:
            if node["class"] == "CAST":
                kind = node["type_expr"].get("type_name", "").upper()
                constant = node["child"].get("literal", {})
                if kind in _TIMESTAMP_TYPES and constant.get("kind") == "STRING":
                    yield constant["text"]


def _operands(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if node["type"] in _CONNECTIVES:
        for child in node["children"]:
            yield from _operands(child)
    else:
        yield node


def _expressions(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        if "class" in tree:
            yield tree
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else ():
        yield from _expressions(branch)
