"""The second half of binding: a pattern in a corpus's own ids, ready for the matcher."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile
from typing import NamedTuple, TypeAlias

import numpy as np

from ngramdb.commands.groups import Query
from ngramdb.errors import OptionError
from ngramdb.runtime.arrays import Flags, Ints
from ngramdb.search.lexicon import Lexicon
from ngramdb.search.parsing import parse
from ngramdb.search.reading import Items, Reading, Slot, read
from ngramdb.search.tree import ANY, Glob, Mark, Regex, Term
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.pages import WORD

FEW_IDS = 16  # So many are listed in a query, or looked for in the index of blocks.


@dataclass(frozen=True, eq=False)
class Ids:
    """The ids, in order, that a token may have in one column."""

    column: str
    ids: Ints

    def holds(self, values: Ints) -> Flags:
        """Whether each of the column's values is one of the ids."""
        found: Flags = (
            values == self.ids[0] if len(self.ids) == 1 else self._flags.take(values, mode="clip")
        )
        return found

    @cached_property
    def _flags(self) -> Flags:
        """A flag for each id, and a false one at the end that stands for all higher ids."""
        flags = np.zeros(self.ids.max(initial=0) + 2, bool)
        flags[self.ids] = True
        return flags


# A token passes a test if it meets all the demands of any one of its alternatives.
Test: TypeAlias = tuple[tuple[Ids, ...], ...]
Steps: TypeAlias = tuple[Test | Mark, ...]  # A test for each token, and marks for the gaps.

ANY_TOKEN: Test = ((),)  # One alternative, which demands nothing.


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
    """A pattern that is bound to a corpus. A match fits any one of its `sequences`."""

    session: Session
    entry: Entry
    typed: Typed
    reading: Reading  # The same sequences, in words.
    sequences: list[Steps]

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
        """Parse a query, as `parsing.parse` does, and bind it to the corpus `entry`."""
        lexicon = Lexicon(session, entry, ignore_case, any_quotes=not literal)
        tree = parse(query, lexicon.settings(WORD), literal=literal, regex=regex)
        reading = read(tree, lexicon, query)
        is_exact = not isinstance(query, str)
        tests = {
            item: _test(item, lexicon, is_exact)
            for items in reading.sequences
            for item in items
            if not isinstance(item, Mark)
        }
        sequences = [
            tuple(item if isinstance(item, Mark) else tests[item] for item in _kept(items, entry))
            for items in reading.sequences
        ]
        pattern = cls(session, entry, Typed(query, literal, regex, ignore_case), reading, sequences)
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
        match self.reading.sequences[0]:
            case [[Term(word=[_], lemma=None, pos=None)]]:
                return True
        return False

    def as_one_token(self) -> "Pattern":
        """For a pattern that `is_one_word`: without the readings that cut the word into pieces."""
        items: list[Items] = [each for each in self.reading.sequences if len(each) == 1]
        steps: list[Steps] = [each for each in self.sequences if len(each) == 1]
        return replace(self, reading=self.reading._replace(sequences=items), sequences=steps)

    @property
    def label(self) -> str:
        """The pattern as results show it."""
        return self.reading.label

    @property
    def demands(self) -> list[Ids]:
        """All that any of its tests asks of a token."""
        tests = (test for steps in self.sequences for test in tests_of(steps))
        return [ids for test in tests for alternative in test for ids in alternative]

    @property
    def columns(self) -> set[str]:
        """The columns that the matcher must read."""
        return {ids.column for ids in self.demands}

    @property
    def has_markers(self) -> bool:
        return any(Mark.OPENS in each or Mark.CLOSES in each for each in self.sequences)

    @property
    def lengths(self) -> list[int]:
        """The length of each sequence as an n-gram, which has the markers too."""
        return [len(each) - each.count(Mark.MAY_END) for each in self.sequences]

    @property
    def reach(self) -> int:
        """How many ends of sentences a match can hold."""
        return max(map(_inner_marks, self.sequences))


def tests_of(steps: Steps) -> list[Test]:
    """The test for each token, without the marks."""
    return [step for step in steps if not isinstance(step, Mark)]


def takes_any(test: Test) -> bool:
    """Whether every token passes, as one alternative demands nothing."""
    return () in test


def _inner_marks(steps: Steps) -> int:
    """How many marks there are, apart from OPENS at the start and CLOSES at the end."""
    inner = list(dropwhile(lambda step: step is Mark.OPENS, steps))
    if inner and inner[-1] is Mark.CLOSES:
        inner.pop()
    return sum(isinstance(step, Mark) for step in inner)


def _kept(items: Items, entry: Entry) -> Items:
    """Counts hold nothing that crosses a sentence's end, and a stream has no such end."""
    may_cross = entry.kind == TEXT and entry.settings.marked
    return items if may_cross else tuple(item for item in items if item is not Mark.MAY_END)


def _test(slot: Slot, lexicon: Lexicon, is_exact: bool) -> Test:
    """The alternatives that each ask about the same single column become one."""
    by_column: dict[str, list[Ints]] = {}
    others = []
    for term in slot:
        demands = tuple(_demands(term, lexicon, is_exact))
        if len(demands) == 1:
            by_column.setdefault(demands[0].column, []).append(demands[0].ids)
        else:
            others.append(demands)
    merged = [
        (Ids(name, np.unique(np.concatenate(by_column[name]))),) for name in sorted(by_column)
    ]
    return (*merged, *others)


def _demands(term: Term, lexicon: Lexicon, is_exact: bool) -> Iterator[Ids]:
    def of(column: str, wanted: Glob | Regex) -> Ids:
        return Ids(column, lexicon.ids(column, wanted, as_stored=is_exact))

    if term.word != ANY:  # Through a layer, a word that is none of its labels is still a word.
        counted = of(lexicon.counted, term.word)
        yield counted if len(counted.ids) or counted.column == WORD else of(WORD, term.word)
    for layer, wanted in (("lemma", term.lemma), ("pos", term.pos)):
        if wanted is not None:
            yield of(layer, wanted)
