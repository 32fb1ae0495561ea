"""The second half of binding: a pattern in a corpus's own ids, ready for the matcher."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, dropwhile, permutations
from typing import NamedTuple

import numpy as np

from ngramdb.commands.groups import Query
from ngramdb.errors import OptionError, UsageError, check_whole
from ngramdb.runtime.arrays import Flags
from ngramdb.search.binding import Binder
from ngramdb.search.lexicon import Lexicon
from ngramdb.search.parsing import parse
from ngramdb.search.pieces import Items
from ngramdb.search.reading import Reading, read
from ngramdb.search.steps import (
    Group,
    Ids,
    Steps,
    Test,
    all_of,
    can_pass,
    leaves,
    mapped,
    spelled_out,
    tests_of,
)
from ngramdb.search.syntax_errors import MAX_REPEATED_TOKENS
from ngramdb.search.tree import Edge, Filler, Mark, Node, Row, Term, Text, has_wildcard
from ngramdb.search.word_edges import Surfaces
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.pages import WORD, Page

FEW_IDS = 16  # So many are listed in a query, or looked for in the index of blocks.


class Typed(NamedTuple):
    """A pattern as the caller gave it."""

    query: Query
    literal: bool
    regex: bool
    ignore_case: bool
    cql: bool = False
    slot: int | None = None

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
    surfaces: Surfaces | None = None  # What the corpus's pieces stand for, if it has `edges`.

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
        cql: bool = False,
        slot: int | None = None,
        is_sifted: bool = False,
    ) -> "Pattern":
        """Parse a query, as `parsing.parse` does, and bind it to the corpus `entry`.

        With a `slot`, each hit also says what fills that part of the pattern, counted from 1.
        `is_sifted` says that the caller will check the hits' capitals in the written text.
        """
        if literal + regex + cql > 1:
            raise UsageError("give only one of `regex`, `literal` and `cql`.")
        lexicon = Lexicon(session, entry, ignore_case, any_quotes=not literal)
        tree = parse(query, lexicon.settings(WORD), literal=literal, regex=regex, cql=cql)
        reading = read(tree if slot is None else _with_filler(tree, slot), lexicon, query)
        if len(reading.sequences) > 1 and any(_has_groups(each) for each in reading.sequences):
            reading = reading._replace(sequences=[(Group(tuple(reading.sequences)),)])
        _check_size(reading)
        is_exact = not isinstance(query, str)
        test = cache(Binder(lexicon, is_exact, is_sifted).test)
        sequences = [mapped(_kept(items, entry), test) for items in reading.sequences]
        typed = Typed(query, literal, regex, ignore_case, cql, slot)
        pattern = cls(session, entry, typed, reading, sequences)
        if pattern.edges:
            pattern = replace(pattern, surfaces=lexicon.surfaces)
        if pattern.has_markers and not (entry.settings.marked or literal or is_exact):
            raise OptionError(
                f"'{query}' has a marker, but corpus '{entry.name}' has no sentences."
            )
        if entry.kind != TEXT and pattern.can_nest:
            entry.require_sentences("a pattern whose matches may lie within one another")
        return pattern

    @classmethod
    def of_token(
        cls,
        session: Session,
        entry: Entry,
        query: Query,
        option: str,
        *,
        ignore_case: bool = False,
        in_pieces: bool = False,
    ) -> "Pattern":
        """For an `option` that takes any pattern of one token. Text comes first, as for a word.

        With `in_pieces`, one word may also be several subwords.
        """
        pattern = cls.of_word(session, entry, query, ignore_case=ignore_case)
        if in_pieces and pattern.edges and len(pattern.typed.text.split()) == 1:
            return pattern
        first = pattern.reading.sequences[0]
        tokens = [item for item in first if isinstance(item, tuple)]
        is_one = len(first) == len(tokens) == 1
        if not (is_one and (pattern.is_one_word or set(pattern.lengths) == {1})):
            listed = " ".join(f"'{'|'.join(map(str, token))}'" for token in tokens)
            read_as = f"{len(tokens)} tokens: {listed}" if len(tokens) > 1 else "more than that"
            raise OptionError(
                f"{option} takes a pattern of one token, such as a word, free* or _ADJ. "
                f"'{pattern.typed.text}' is {read_as}."
            )
        return pattern.as_one_token()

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
            case [[Term(word=tuple(glob), lemma=None, pos=None, conditions=())]]:
                return not has_wildcard(glob)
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
        """All that any of its tests asks of a token's stored columns."""
        return [ids for alternative in self._alternatives for ids in alternative if not ids.is_edge]

    @property
    def _alternatives(self) -> list[tuple[Ids, ...]]:
        tests = (step for step in leaves(chain(*self.sequences)) if not isinstance(step, Mark))
        return list(chain(*tests))

    @cached_property
    def edges(self) -> dict[Edge, list[Ids]]:
        """The edges that it asks about under subwords, and the pieces of which it asks each."""
        asked: dict[Edge, list[Ids]] = {}
        for alternative in self._alternatives:
            for edge in (Edge(ids.column) for ids in alternative if ids.is_edge):
                asked.setdefault(edge, []).extend(ids for ids in alternative if not ids.is_edge)
        return asked

    def with_edges(self, page: Page) -> Page:
        """The page, with the columns of the pattern's `edges`."""
        if self.surfaces is None:
            return page
        wanted: dict[Edge, Flags] = {}
        for edge, demands in self.edges.items():
            wanted[edge] = np.zeros(len(self.surfaces.texts), bool)
            wanted[edge][np.concatenate([demand.ids for demand in demands])] = True
        return self.surfaces.with_edges(page, wanted)

    @property
    def columns(self) -> set[str]:
        """The columns that the matcher must read."""
        return {ids.column for ids in self.demands}

    @property
    def slot(self) -> int | None:
        """Which of its parts the hits tell the filler of, if any."""
        return self.typed.slot

    @property
    def has_markers(self) -> bool:
        return any(step in (Mark.OPENS, Mark.CLOSES) for step in leaves(chain(*self.sequences)))

    @property
    def is_fixed(self) -> bool:
        """Whether each sequence has one length. If not, there is only one, and it has groups."""
        return not any(map(_has_groups, self.sequences))

    @cached_property
    def can_nest(self) -> bool:
        """Whether one match may lie within another, and so be no hit."""
        if not self.is_fixed:
            return True

        @cache
        def can_meet(one: Test, other: Test) -> bool:
            return can_pass(all_of([one, other]))

        return any(
            all(map(can_meet, inner, outer[first:]))
            for inner, outer in permutations(map(tests_of, self.sequences), 2)
            if 0 < len(inner) < len(outer)
            for first in range(len(outer) - len(inner) + 1)
        )

    @property
    def lengths(self) -> list[int]:
        """The length of each fixed sequence as an n-gram, which has the markers too."""
        return [len(each) - each.count(Mark.MAY_END) for each in self.sequences]

    @property
    def reach(self) -> int:
        """How many ends of sentences a match can hold."""
        return max(map(_inner_marks, self.sequences))


def _has_groups(steps: Steps | Items) -> bool:
    return any(isinstance(step, Group) for step in steps)


def _with_filler(tree: Row, slot: int) -> Row:
    """The tree with its part number `slot` marked. White space is no part."""

    def is_part(node: Node) -> bool:
        return node is not Mark.MAY_END and not (isinstance(node, Text) and node.text.isspace())

    parts, places = list(tree.parts), [i for i, node in enumerate(tree.parts) if is_part(node)]
    check_whole("`slot`", slot, 1, len(places))
    parts[places[slot - 1]] = Filler(parts[places[slot - 1]])
    return Row(tuple(parts))


def _check_size(reading: Reading) -> None:
    [items, *_] = reading.sequences
    if not _has_groups(items):
        return
    if spelled_out(items) > MAX_REPEATED_TOKENS:
        raise OptionError(
            f"with its repeats written out, the pattern has more than {MAX_REPEATED_TOKENS} "
            "tokens. Use + or * in place of a large count."
        )
    if not _can_take_a_token(items):
        raise OptionError(f"'{reading.label}' matches nothing but the empty text.")


def _can_take_a_token(items: Items) -> bool:
    groups = (item for item in items if isinstance(item, Group) and item.most != 0)
    options = (option for group in groups for option in group.options)
    return any(isinstance(item, tuple) for item in items) or any(map(_can_take_a_token, options))


def _inner_marks(steps: Steps) -> int:
    """How many marks there are, apart from OPENS at the start and CLOSES at the end."""
    inner = list(dropwhile(lambda step: step is Mark.OPENS, steps))
    if inner and inner[-1] is Mark.CLOSES:
        inner.pop()
    return sum(isinstance(step, Mark) for step in leaves(inner))


def _kept(items: Items, entry: Entry) -> Items:
    """Counts hold nothing that crosses a sentence's end, and a stream has no such end."""
    may_cross = entry.kind == TEXT and entry.settings.marked
    return items if may_cross else tuple(item for item in items if item is not Mark.MAY_END)
