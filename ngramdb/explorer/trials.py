"""Find the SQL in a request that must be tried in a child process before the explorer runs it.

A `where` or a `by` can build a value of any size, and only ending its process stops that. One that
stays within the limits there is taken to do so here too, until the store changes.
"""

import threading
from dataclasses import dataclass
from typing import Any

from ngramdb.api.dispatch import Values
from ngramdb.errors import OptionError
from ngramdb.store import catalogue
from ngramdb.store.connection.session import Session
from ngramdb.store.connection.store import Store
from ngramdb.store.metadata import fields, selection
from ngramdb.store.metadata.conditions import Condition

# The parts of an expression, as DuckDB's parser names them, that make no value much larger than
# those they are given. An expression of only these needs no trial.
_CHEAP_CLASSES = {"BETWEEN", "CASE", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT", "TYPE"}
_CHEAP_OPERATORS = {
    "COMPARE_IN",
    "COMPARE_NOT_IN",
    "OPERATOR_COALESCE",
    "OPERATOR_IS_NOT_NULL",
    "OPERATOR_IS_NULL",
    "OPERATOR_NOT",
}
_CHEAP_FUNCTIONS = {
    *("+", "-", "*", "/", "//", "%"),
    *("contains", "ends_with", "length", "lower", "starts_with", "upper"),
    *("day", "month", "year"),
}
_CHEAP_CASTS = {"BIGINT", "DATE", "DOUBLE", "INT", "INTEGER", "TEXT", "TIMESTAMP", "VARCHAR"}
_LIKE_FUNCTIONS = {"~~", "!~~", "~~*", "!~~*"}  # LIKE and ILIKE, each with and without NOT.
_MOST_CHEAP_WILDCARDS = 2  # Each further `%` can multiply the time by the text's length.


@dataclass(frozen=True)
class Trial:
    """A request's `sql`, on the documents of a `corpus`. It is a `by` if `is_grouping`."""

    corpus: str
    sql: str
    is_grouping: bool = False

    def run(self, store: Store) -> None:
        """Evaluate it in the `store` as its command would, and raise any error that it gives."""
        store.call(self._evaluate)

    def passed(self, session: Session) -> threading.Event:
        """A flag for the `session`'s revision of the store, which is set if no trial is needed."""

        def first_verdict() -> threading.Event:
            flag = threading.Event()
            if self._is_cheap(session):
                flag.set()
            return flag

        return session.cached(self, first_verdict)

    def _evaluate(self, session: Session) -> None:
        entry = catalogue.get(session, self.corpus)
        if self.is_grouping:
            entry.require_sentences("grouping documents")
            selection.grouped_by(session, entry, self.sql)
        else:
            selection.matching(session, entry, self.sql, required=False)

    def _is_cheap(self, session: Session) -> bool:
        try:
            nodes = Condition.parse(session, self.sql, "`where`", "").nodes
        except OptionError:
            if not self.is_grouping:
                return True  # The command refuses it in the same way, before it is evaluated.
            # A `by` may also be a field's name without quotes, or end in `AS name`.
            entry = catalogue.get(session, self.corpus)
            return self.sql.strip().lower() in fields.keys(session, entry)
        return all(map(_is_cheap_node, nodes))


def trials_of(command: str, given: Values) -> list[Trial]:
    """A trial for each expression in a `command`'s `given` arguments, and each corpus it reads."""
    trials = []
    if given.get("where") is not None:
        names = given["corpora"] if command == "derive" else given["corpus"]
        for name in [names] if isinstance(names, str) else names:
            trials.append(Trial(name, given["where"]))
    if given.get("reference_where") is not None:
        trials.append(Trial(given.get("reference") or given["corpus"], given["reference_where"]))
    if given.get("dispersion_by") is not None:
        trials.append(Trial(given["corpus"], given["dispersion_by"], is_grouping=True))
    if command == "trend":  # In other commands, `by` is one of a few words.
        for by in [given["by"]] if isinstance(given["by"], str) else given["by"]:
            trials.append(Trial(given["corpus"], by, is_grouping=True))
    return trials


def _is_cheap_node(node: dict[str, Any]) -> bool:
    if node["class"] == "OPERATOR":
        return node["type"] in _CHEAP_OPERATORS
    if node["class"] == "CAST":
        return node["type_expr"].get("type_name", "").upper() in _CHEAP_CASTS
    if node["class"] == "FUNCTION":
        if node["function_name"] in _LIKE_FUNCTIONS:
            return _has_few_wildcards(node)
        return node["function_name"] in _CHEAP_FUNCTIONS
    return node["class"] in _CHEAP_CLASSES


def _has_few_wildcards(like: dict[str, Any]) -> bool:
    operands = like.get("arguments", ())
    pattern = operands[-1]["expression"].get("literal", {}) if operands else {}
    return pattern.get("kind") == "STRING" and pattern["text"].count("%") <= _MOST_CHEAP_WILDCARDS
