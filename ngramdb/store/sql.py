"""Compose SQL text."""

import re
from collections.abc import Iterable, Mapping

from ngramdb.errors import check_whole

Steps = dict[str, str]


def with_steps(steps: Mapping[str, str], select: str) -> str:
    """A query that names its steps. Those that nothing reads are left out, to save parsing."""
    needed, mentioned = [], set(re.findall(r"\w+", select))
    for name, body in reversed(list(steps.items())):
        if name in mentioned:
            needed.append(f"{name} AS (\n{body}\n)")
            mentioned.update(re.findall(r"\w+", body))
    if not needed:
        return select
    named = ",\n".join(reversed(needed))
    return f"WITH {named}\n{select}"


def union_all(selects: Iterable[str]) -> str:
    """One query with the rows of all the `selects`."""
    return "\nUNION ALL\n".join(selects)


def identifier(name: str) -> str:
    """The name in SQL's double quotes, whatever it holds."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """For the few statements, such as ATTACH, that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def number(value: float | None) -> str:
    """A DOUBLE; written plainly, 0.75 would be a DECIMAL."""
    if value is None:
        return "NULL::DOUBLE"
    text = repr(float(value))
    if "e" not in text:
        text += "e0"
    return f"({text})" if value < 0 else text


def exact_sum(expression: str) -> str:
    """A sum of finite values below 500 in size that does not depend on the order of the rows.

    Threads add doubles in a different order on every run, which would move the last digits.
    """
    return f"(sum((({expression}) * pow(2, 54))::BIGINT)::DOUBLE / pow(2, 54))"


def tidy(sql: str) -> str:
    """Indent a composed query by its brackets, for a reader."""
    lines, depth = [], 0
    for line in filter(None, map(str.strip, sql.splitlines())):
        is_clause = re.match(
            r"\)|(WITH|SELECT|FROM|WHERE|GROUP|HAVING|ORDER|LIMIT|UNION|CREATE|INSERT|DELETE)\b"
            r"|(\w+ )?JOIN |\w+ AS \($",
            line,
        )
        indent = depth
        if line.startswith(")"):
            indent -= 1
        if not is_clause:  # It continues the clause above.
            indent += 1
        lines.append("    " * indent + line)
        code = re.sub(r"'[^']*'", "", line)
        depth = max(0, depth + code.count("(") - code.count(")"))
    return "\n".join(lines).lstrip()


def limit_clause(limit: int | None) -> str:
    """0 and None mean all rows."""
    if limit is not None:
        check_whole("`limit`", limit, 0)
    return f"LIMIT {limit}" if limit else ""
