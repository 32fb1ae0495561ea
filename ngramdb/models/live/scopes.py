"""The contexts that a query needs, and how the stored rows are narrowed to them."""

from dataclasses import dataclass, field

from ngramdb.store.layout import columns, context, in_zones_of


class Scope:
    """Every context."""

    def restrict(self, n: int, rows: str) -> str:
        """The rows of order n that have one of the contexts."""
        return rows

    def narrow(self, n: int) -> str:
        """A condition on the stored rows of order n that spares reading most of the others."""
        return "true"

    def keys(self, n: int) -> list[str]:
        """The columns that tell the contexts apart."""
        return context(n)


@dataclass(frozen=True)
class ContextsOf(Scope):
    """The contexts in a table's columns `w1`, `w2`, …"""

    table: str
    are_few: bool = False

    def restrict(self, n: int, rows: str) -> str:
        return f"FROM (\n{rows}\n)\nSEMI JOIN {self.table} USING ({columns(context(n))})"

    def narrow(self, n: int) -> str:
        return in_zones_of(n, self.table) if self.are_few else "true"


@dataclass(frozen=True)
class NumberedContexts(ContextsOf):
    """A table of level n's distinct contexts. Its number `context` is a cheaper key than words."""

    n: int = field(kw_only=True)

    def restrict(self, n: int, rows: str) -> str:
        if n < self.n:
            return super().restrict(n, rows)
        return f"FROM (\n{rows}\n)\nJOIN {self.table} USING ({columns(context(n))})"

    def keys(self, n: int) -> list[str]:
        return context(n) if n < self.n else ["context"]
