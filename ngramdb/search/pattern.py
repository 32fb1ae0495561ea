"""A pattern in a corpus's own ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.errors import OptionError
from ngramdb.runtime.arrays import Flags, Ints
from ngramdb.search.lexicon import ANY, Glob, Lexicon, Regex
from ngramdb.search.syntax import Items, Mark, Slot, Term, Written, parse
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import END, columns
from ngramdb.store.pages import WORD
from ngramdb.text.queries import Query

FEW_IDS = 16


@dataclass(frozen=True, eq=False)
class Ids:
    """The ids, in order, that a token may have in one column."""

    column: str
    ids: Ints

    def holds(self, values: Ints) -> Flags:
        found: Flags = (
            values == self.ids[0] if len(self.ids) == 1 else self._flags.take(values, mode="clip")
        )
        return found

    @cached_property
    def _flags(self) -> Flags:
        flags = np.zeros(self.ids.max(initial=0) + 2, bool)
        flags[self.ids] = True
        return flags


# A token passes if it meets all the demands of any one list. An empty list takes every token.
Test = tuple[tuple[Ids, ...], ...]
Sequence = tuple[Test | Mark, ...]


class Typed(NamedTuple):
    """A pattern as the caller gave it."""

    query: Query
    literal: bool
    regex: bool
    ignore_case: bool

    @property
    def text(self) -> str:
        return self.query if isinstance(self.query, str) else " ".join(self.query)


@dataclass(frozen=True)
class Pattern:
    session: Session
    entry: Entry
    typed: Typed
    written: Written
    sequences: list[Sequence]

    @classmethod
    def of(
        cls,
        session: Session,
        entry: Entry,
        query: Query,
        *,
        literal: bool = False,
        regex: bool = False,
        ignore_case: bool = False,
    ) -> "Pattern":
        lexicon = Lexicon(session, entry, ignore_case, any_quotes=not literal)
        written = parse(query, lexicon, literal=literal, regex=regex)
        is_exact = not isinstance(query, str)
        tests = {
            item: _test(item, lexicon, is_exact)
            for items in written.sequences
            for item in items
            if not isinstance(item, Mark)
        }
        sequences = [
            tuple(item if isinstance(item, Mark) else tests[item] for item in _kept(items, entry))
            for items in written.sequences
        ]
        pattern = cls(session, entry, Typed(query, literal, regex, ignore_case), written, sequences)
        if pattern.has_markers and not (entry.settings.marked or literal or is_exact):
            raise OptionError(
                f"'{query}' has a marker, but corpus '{entry.name}' has no sentences."
            )
        return pattern

    @classmethod
    def of_word(
        cls, session: Session, entry: Entry, query: Query, *, ignore_case: bool = False
    ) -> "Pattern":
        """For an option that takes one plain word. Check the result's `is_one_word`.

        The text is taken as it stands if the corpus has it, so that `*` can be that mark.
        """
        if isinstance(query, str) and Lexicon(session, entry, ignore_case).has(query):
            pattern = cls.of(session, entry, query, literal=True, ignore_case=ignore_case)
            if pattern.is_one_word:
                return pattern
        return cls.of(session, entry, query, ignore_case=ignore_case)

    @property
    def is_one_word(self) -> bool:
        """Whether it is read first as one token, with no wildcard, alternative, lemma or tag."""
        match self.written.sequences[0]:
            case [[Term(word=[_], lemma=None, pos=None)]]:
                return True
        return False

    @property
    def word_ids(self) -> Ids:
        """The ids of a pattern that `is_one_word`."""
        return tests_of(self.sequences[0])[0][0][0]

    @property
    def label(self) -> str:
        return self.written.label

    @property
    def columns(self) -> set[str]:
        return {
            ids.column
            for each in self.sequences
            for t in tests_of(each)
            for term in t
            for ids in term
        }

    @property
    def has_markers(self) -> bool:
        return any(Mark.OPENS in each or Mark.CLOSES in each for each in self.sequences)

    @property
    def lengths(self) -> list[int]:
        """Of each sequence as an n-gram, which has the markers too."""
        return [len(each) - each.count(Mark.MAY_END) for each in self.sequences]

    @property
    def reach(self) -> int:
        """How many ends of sentences a match can hold."""
        inner = (list(dropwhile(lambda item: item is Mark.OPENS, each)) for each in self.sequences)
        return max(
            sum(isinstance(item, Mark) for item in each) - (each[-1:] == [Mark.CLOSES])
            for each in inner
        )

    @property
    def is_in_ngrams(self) -> bool:
        """Whether the counted column's n-grams, each within its sentence, show all the matches."""
        counted = self.entry.layer or WORD
        return self.entry.kind != TEXT or (not self.reach and self.columns <= {counted})

    def condition(self, n: int, *, any_marker: bool = False) -> str:
        """On an n-gram's key. Several ids are kept in a temporary table."""

        def demands(sequence: Sequence) -> Iterator[str]:
            for name, item in zip((f"w{i}" for i in reversed(range(n))), sequence, strict=True):
                if isinstance(item, Mark):
                    yield f"{name} = {item.value}"
                elif () not in item:
                    yield f"{name} IN ({self._listed(np.concatenate([t[0].ids for t in item]))})"
                else:
                    yield "true" if any_marker else f"{name} > {END}"

        fitting = [each for each in self.sequences if len(each) == n]
        return "(" + " OR ".join(f"({' AND '.join(demands(each))})" for each in fitting) + ")"

    def _listed(self, ids: Ints) -> str:
        if len(ids) <= FEW_IDS:
            return columns(map(str, ids.tolist())) or "NULL"
        name = f"slot_{hash(ids.tobytes()) % 2**63}"
        return f"FROM {self.session.temporary(name, 'FROM ids', ids=pa.table({'id': ids}))}"


def tests_of(sequence: Sequence) -> list[Test]:
    return [item for item in sequence if not isinstance(item, Mark)]


def _kept(items: Items, entry: Entry) -> Items:
    """Counts hold nothing that crosses a sentence's end, and a stream has no such end."""
    may_cross = entry.kind == TEXT and entry.settings.marked
    return items if may_cross else tuple(item for item in items if item is not Mark.MAY_END)


def _test(slot: Slot, lexicon: Lexicon, is_exact: bool) -> Test:
    terms = [tuple(_demands(term, lexicon, is_exact)) for term in slot]
    alone = {term[0].column for term in terms if len(term) == 1}
    merged = [
        (
            Ids(
                column,
                np.unique(
                    np.concatenate(
                        [t[0].ids for t in terms if len(t) == 1 and t[0].column == column]
                    )
                ),
            ),
        )
        for column in sorted(alone)
    ]
    return (*merged, *(term for term in terms if len(term) != 1))


def _demands(term: Term, lexicon: Lexicon, is_exact: bool) -> Iterator[Ids]:
    def of(column: str, wanted: Glob | Regex) -> Ids:
        return Ids(column, lexicon.ids(column, wanted, as_stored=is_exact))

    if term.word != ANY:  # Through a layer, a word that is none of its labels is still a word.
        counted = of(lexicon.counted, term.word)
        yield counted if len(counted.ids) or counted.column == WORD else of(WORD, term.word)
    for layer, wanted in (("lemma", term.lemma), ("pos", term.pos)):
        if wanted is not None:
            yield of(layer, wanted)
