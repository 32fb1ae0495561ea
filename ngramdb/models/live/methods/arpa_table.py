"""An imported ARPA model: its terms and leftovers are read, not computed."""

from collections.abc import Callable
from dataclasses import dataclass

from ngramdb.models.live.methods.method import BackingOff, Level
from ngramdb.store.layout import columns, key
from ngramdb.store.tables import ARPA_LINES


@dataclass(frozen=True)
class ArpaTable(BackingOff):
    """No smoothing: the probabilities and weights are those that an ARPA file listed."""

    name = "arpa"
    is_local = False

    def ngrams(self, level: Level, narrowed: str = "true") -> str:
        """The listed n-grams, with the log probability in the place of a count."""
        return f"""SELECT {columns(key(level.n))}, probability AS {level.count}
            FROM {ARPA_LINES.of(level.corpus)}
            WHERE n = {level.n}"""

    def contexts(self, level: Level, keys: list[str], restrict: Callable[[str], str]) -> str:
        """A context's weight is on the line of the n-gram that spells it."""
        shifted = "".join(f"w{i} AS w{i + 1}, " for i in range(level.n - 1))
        lines = (
            f"SELECT {shifted}backoff FROM {ARPA_LINES.of(level.corpus)} WHERE n = {level.n - 1}"
        )
        select = f"SELECT {columns([*keys, self.leftover(level)])} AS {level['leftover']}"
        return f"{select}\nFROM (\n{restrict(lines)}\n)"

    def term(self, level: Level) -> str:
        return f"pow(10, {level.count})"

    def leftover(self, level: Level) -> str:
        return "pow(10, backoff)"

    def after_unseen_context(self, level: Level) -> str:
        return "1"  # Not None, since a file may list an n-gram without its context.
