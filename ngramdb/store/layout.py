"""How n-grams lie in the private tables.

A word is an integer id within its corpus. `w0` is an n-gram's last word and `w1` the one before
it, so an n-gram's lower orders are its leading columns.
"""

from collections.abc import Iterable

from ngramdb.text.ids import ABSENT as ABSENT
from ngramdb.text.ids import END as END
from ngramdb.text.ids import FIRST_WORD as FIRST_WORD
from ngramdb.text.ids import NONE as NONE
from ngramdb.text.ids import START as START
from ngramdb.text.ids import UNKNOWN as UNKNOWN
from ngramdb.text.ids import key as key

# Numbers short runs of the stored rows: a frequent `w1` has many, and rare ones share one. A join
# on it passes over the other runs unread. Roots stand in for logarithms, which machines round
# differently.
ZONE = "floor(1e5 * sqrt(sqrt(sqrt(w1 + 2 - 1 / sqrt(sqrt(w2 + 2))))))::INTEGER"
ZONED_FROM = 3  # The lowest order that has the column.
FEW_CONTEXTS = 20_000  # More than these touch nearly every zone.


def context(n: int) -> list[str]:
    """The columns of an n-gram's context."""
    return key(n)[1:]


def columns(names: Iterable[str]) -> str:
    """The names or expressions as a list in SQL."""
    return ", ".join(names)


def storage_order(n: int) -> list[str]:
    """The sort that lets zone maps find a context, and that compresses best for its cost."""
    return context(n)[:2] or key(n)


def in_zones_of(n: int, contexts: str) -> str:
    """A condition on order n's stored rows, which those after a table's contexts meet."""
    return f"zone IN (SELECT {ZONE} FROM {contexts})" if n >= ZONED_FROM else "true"


def without_markers(n: int) -> str:
    """SQL for whether a stored n-gram has neither marker."""
    return f"w0 > {END} AND w{n - 1} > {END}" if n > 1 else f"w0 > {END}"


def unpadded(n: int) -> str:
    """Real n-grams. A stream's first words are stored padded too, to mark where it starts."""
    return f"w{n - 1} <> {NONE}"
