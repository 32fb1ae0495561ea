"""One corpus's model under one method, with what is worth keeping between queries."""

from dataclasses import dataclass

from ngramdb.errors import CorpusError
from ngramdb.models.lookup import Lookup
from ngramdb.models.methods.method import Interpolated, Level, Method
from ngramdb.models.recursion import OneContext, Recursion, spectrum_query
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.layout import ABSENT, NONE, UNKNOWN
from ngramdb.store.sql import number, with_steps
from ngramdb.store.store import Store

_MOST_LISTED = 200


@dataclass(frozen=True)
class Part:
    entry: Entry
    recursion: Recursion
    unigrams: str  # The table of each word's unigram probability.
    # An ARPA model divides P(<unk>) among this many words: itself, and those that it lacks.
    unknown_words: int = 1

    @classmethod
    def build(cls, store: Store, entry: Entry, method: Method, order: int, size: int) -> "Part":
        if entry.kind != ARPA and not entry.tokens:
            raise CorpusError(
                f"corpus '{entry.name}' has no tokens, and so no model. Ingest some text into it."
            )
        spectrum = spectrum_query(method, str(entry.id), str(order))
        constants = _constants(store, method, spectrum)
        levels = [
            Level(
                n,
                number(size),
                f"SELECT count, types FROM ({spectrum}) WHERE n = {n}",
                constants.get(n, constants.get(0, {})),
            )
            for n in range(1, order + 1)
        ]
        recursion = Recursion(method, str(entry.id), str(order), levels, not entry.settings.marked)
        return cls(entry, recursion, store.cached_table("unigrams", recursion.unigrams()))

    @property
    def order(self) -> int:
        return len(self.recursion.levels)

    def _scored(self, events: str, context: OneContext, kept: str) -> str:
        """The general query, for the methods that `Lookup` cannot serve."""
        top, few = len(context.ids) + 1, events != self.unigrams
        steps, source = self.recursion.joined(events, self.unigrams, context, top, few=few)
        probability = self.recursion.probability(context, top)
        if self.unknown_words > 1:
            probability += f" / if(w0 = {UNKNOWN}, {self.unknown_words}, 1)"
        return with_steps(steps, f"SELECT {kept}{probability} AS probability\n{source}")

    def probability(self, store: Store, word: int, context: OneContext) -> str:
        """A query for one word's probability."""
        if not self.recursion.method.is_local:
            return self._scored(f"(SELECT {word} AS w0)", context, "")
        lookup = Lookup(self.recursion, self.unigrams, context)
        return lookup.probability(word, self._sums(store, lookup, word))

    def distribution(self, store: Store, context: OneContext, best: int | None = None) -> str:
        """A query for `w0`, `word` and `probability`: of every word, or at least of the `best`."""
        if not self.recursion.method.is_local:
            return self._scored(self.unigrams, context, "w0, word, ")
        lookup = Lookup(self.recursion, self.unigrams, context)
        besides = None
        if best and best <= _MOST_LISTED and isinstance(self.recursion.method, Interpolated):
            # A word that was never seen here cannot overtake one with a likelier unigram.
            query = f"""SELECT w0 FROM {self.unigrams} WHERE w0 <> {ABSENT}
                ORDER BY probability_1 DESC, word LIMIT {best}"""
            besides = store.cached(query, lambda: [id for (id,) in store.rows(query)])
        return lookup.distribution(self._sums(store, lookup, NONE), besides)

    def _sums(self, store: Store, lookup: Lookup, word: int) -> dict[int, dict[str, float | None]]:
        if self.order == 1 or not lookup.context.ids:
            return {}
        query, names = lookup.sums(word)
        return {n: dict(zip(names, sums, strict=True)) for n, *sums in store.rows(query)}


def _constants(store: Store, method: Method, spectrum: str) -> dict[int, dict[str, str]]:
    """The method's constants as SQL, by order. Order 0 has those of an order with no n-grams."""
    if (query := method.constants()) is None:
        return {}
    select = with_steps({"spectrum": f"{spectrum}\nUNION ALL\nSELECT 0, 0, 0"}, query)
    return store.cached(
        select,
        lambda: {
            row.pop("n"): {name: number(value) for name, value in row.items()}
            for row in store.table(select).to_pylist()
        },
    )
