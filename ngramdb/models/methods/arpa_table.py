"""An imported ARPA model: its terms and leftovers are read, not computed."""

from dataclasses import dataclass

from ngramdb.models.methods.method import BackingOff, Level
from ngramdb.store.layout import columns, key


@dataclass(frozen=True)
class ArpaTable(BackingOff):
    name = "arpa"
    is_local = False
    passes_unseen_contexts = False  # A file may list an n-gram without its context.

    def ngrams(self, level: Level, corpus: str) -> str:
        """The listed n-grams, with the log probability in the place of a count."""
        return f"""SELECT {columns(key(level.n))}, probability AS {level.count}
            FROM _arpa g
            WHERE g.corpus = {corpus} AND n = {level.n}"""

    def contexts(self, level: Level, corpus: str) -> str:
        """A context's weight is on the line of the n-gram that spells it."""
        shifted = "".join(f"w{i} AS w{i + 1}, " for i in range(level.n - 1))
        return f"""SELECT {shifted}backoff AS {level["backoff"]}
            FROM _arpa g
            WHERE g.corpus = {corpus} AND n = {level.n - 1}"""

    def term(self, level: Level) -> str:
        return f"pow(10, {level.count})"

    def leftover(self, level: Level) -> str:
        return f"pow(10, {level['backoff']})"
