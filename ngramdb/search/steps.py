"""What a bound pattern is made of: tests for tokens, marks for gaps, and groups of those."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from ngramdb.errors import OptionError
from ngramdb.runtime.arrays import Flags, Ints
from ngramdb.search.tree import Edge, Mark

Token = TypeVar("Token")
Other = TypeVar("Other")

_MOST_ALTERNATIVES = 256
_EDGE_COLUMNS = {edge.value for edge in Edge}


@dataclass(frozen=True, eq=False)
class Ids:
    """The ids, in order, that a token may have in one column."""

    column: str
    ids: Ints

    @property
    def is_edge(self) -> bool:
        """Whether its column is an `Edge`, which is worked out for each page, and not stored."""
        return self.column in _EDGE_COLUMNS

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


@dataclass(frozen=True)
class Group(Generic[Token]):
    """Any one of its `options`, from `least` to `most` times over. None is no limit."""

    options: tuple[tuple["Token | Mark | Group[Token]", ...], ...]
    least: int = 1
    most: int | None = 1
    is_slot: bool = False  # Whether what it matches is to be told.

    def mapped(self, change: Callable[[Token], Other]) -> "Group[Other]":
        """The same, with each token changed."""
        changed: Any = tuple(mapped(option, change) for option in self.options)
        return replace(self, options=changed)  # type: ignore[return-value]


# A token passes a test if it meets all the demands of any one of its alternatives.
Test: TypeAlias = tuple[tuple[Ids, ...], ...]
Steps: TypeAlias = tuple[Test | Mark | Group[Test], ...]

ANY_TOKEN: Test = ((),)  # One alternative, which demands nothing.


def mapped(
    steps: Iterable[Token | Mark | Group[Token]], change: Callable[[Token], Other]
) -> tuple[Other | Mark | Group[Other], ...]:
    """The steps with each token changed, within groups too."""
    changed: list[Other | Mark | Group[Other]] = []
    for step in steps:
        if isinstance(step, Mark):
            changed.append(step)
        else:
            changed.append(step.mapped(change) if isinstance(step, Group) else change(step))
    return tuple(changed)


def leaves(steps: Iterable[Token | Mark | Group[Token]]) -> Iterator[Token | Mark]:
    """Every token and mark, within groups too."""
    for step in steps:
        if isinstance(step, Group):
            yield from leaves(chain(*step.options))
        else:
            yield step


def spelled_out(steps: Iterable[Any]) -> int:
    """How many tokens and marks there are, if each group is written as often as it repeats."""
    size = 0
    for step in steps:
        if isinstance(step, Group):
            copies = max(step.least, 1) if step.most is None else step.most
            size += copies * spelled_out(chain(*step.options))
        else:
            size += 1
    return size


def longest_match(steps: Steps) -> int | None:
    """How many tokens a match can have, or None if there is no limit."""
    tokens = 0
    for step in steps:
        if isinstance(step, Group):
            options = list(map(longest_match, step.options))
            if step.most is None or None in options:
                return None
            tokens += step.most * max(each or 0 for each in options)
        elif not isinstance(step, Mark):
            tokens += 1
    return tokens


def tests_of(steps: Steps) -> list[Test]:
    """The tests that some token of every match passes. With no groups, one for each token."""
    tests = []
    for step in steps:
        if isinstance(step, Group):
            options = [tests_of(option) for option in step.options]
            if step.least and all(options):
                tests.append(any_of(min(option, key=breadth) for option in options))
        elif not isinstance(step, Mark):
            tests.append(step)
    return tests


def takes_any(test: Test) -> bool:
    """Whether every token passes, as one alternative demands nothing."""
    return () in test


def can_pass(test: Test) -> bool:
    """Whether any token could pass, as far as the vocabularies tell."""
    return any(all(len(demand.ids) for demand in demands) for demands in test)


def breadth(test: Test) -> tuple[bool, int]:
    """A key that sorts tests by about how many tokens pass. Frequent words have low ids."""
    stored = (ids for demands in test for ids in demands if not ids.is_edge)
    lowest_ids = (int(ids.ids.min(initial=2**30)) for ids in stored)
    return takes_any(test), -min(lowest_ids, default=0)


def any_of(tests: Iterable[Test]) -> Test:
    """What passes any of them. Alternatives that each ask about the same one column become one."""
    alternatives = list(chain(*tests))
    alone = [demands[0] for demands in alternatives if len(demands) == 1]
    merged = [(each,) for each in _by_column(alone, np.union1d)]
    return (*merged, *(demands for demands in alternatives if len(demands) != 1))


def all_of(tests: Iterable[Test]) -> Test:
    """What passes all of them."""
    passing = ANY_TOKEN
    for test in tests:
        if len(passing) * len(test) > _MOST_ALTERNATIVES:
            raise OptionError(
                f"a token's conditions combine in more than {_MOST_ALTERNATIVES} ways. "
                "Write fewer of them."
            )
        pairs = (ours + theirs for ours in passing for theirs in test)
        passing = any_of((_by_column(demands, np.intersect1d),) for demands in pairs)
    return passing


def none_of(test: Test, all_ids: Callable[[str], Ints]) -> Test:
    """What fails the `test`. `all_ids` gives those that a token can have in a column."""

    def failing(demand: Ids) -> Test:
        return ((Ids(demand.column, np.setdiff1d(all_ids(demand.column), demand.ids)),),)

    if takes_any(test):
        raise OptionError("no token can fail a condition that every token meets, such as *.")
    return all_of(any_of(map(failing, demands)) for demands in test)


def _by_column(demands: Iterable[Ids], combine: Callable[[Ints, Ints], Ints]) -> tuple[Ids, ...]:
    """One demand for each column, which has that column's ids combined."""
    lists: dict[str, list[Ints]] = {}
    for demand in demands:
        lists.setdefault(demand.column, []).append(demand.ids)
    return tuple(Ids(column, reduce(combine, lists[column])) for column in sorted(lists))
