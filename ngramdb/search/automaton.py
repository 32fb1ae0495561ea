"""A pattern that repeats, as an automaton (Thompson 1968) which the kernel runs over a page."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ngramdb.kernels import automaton as kernel
from ngramdb.runtime.arrays import Flags, Ints
from ngramdb.runtime.calls import check
from ngramdb.search.steps import Group, Steps, Test
from ngramdb.search.tree import Mark
from ngramdb.store.pages import BETWEEN_DOCUMENTS

CELLS_AT_ONCE = 2**22  # Tokens times states, in one call of the kernel.

_KINDS = {Mark.OPENS: kernel.OPENS, Mark.CLOSES: kernel.CLOSES, Mark.MAY_END: kernel.MAY_END}


class Longest(NamedTuple):
    """The longest match from each token that has one. A slot's ends are -1 if there is no slot."""

    start: Ints
    stop: Ints
    slot_start: Ints
    slot_stop: Ints


class Automaton:
    """Its states are made from the pattern's end to its start, each with the one that follows."""

    def __init__(self, steps: Steps) -> None:
        self._tests: dict[Test, int] = {}
        self._states = [[kernel.ACCEPT, 0, 0]]  # A kind, and two numbers, as the kernel has them.
        first = self._add_steps(steps, 0)
        self._add(kernel.EITHER, first, first)  # The kernel starts in the last state.

    def longest(self, passes: Callable[[Test, slice], Flags], gaps: Ints) -> Longest:
        """Search a text.

        Args:
            passes: Says whether each token in a slice of the text passes a test.
            gaps: What lies before each token.
        """
        columns = (each.data for each in np.array(self._states, np.int32).T.copy())
        search = kernel.Search(*columns, len(gaps), BETWEEN_DOCUMENTS)  # type: ignore[call-arg]
        step, parts = max(CELLS_AT_ONCE // len(self._states), 1), [np.zeros((0, 4), int)]
        for first in reversed(range(0, len(gaps), step)):
            check()
            some = slice(first, min(first + step, len(gaps)))
            passed = np.concatenate([passes(test, some) for test in self._tests])
            found = np.empty((some.stop - first, 3), np.int32)
            flags, kinds = passed.view(np.uint8).data, gaps[some].view(np.uint8).data
            search.go_back(first, flags, kinds, found.reshape(-1).data)
            starts = np.flatnonzero(found[:, 0] > np.arange(first, some.stop))
            parts.append(np.column_stack([first + starts, found[starts]]))
        return Longest(*np.concatenate(parts[::-1]).T)

    def _add(self, kind: int, following: int, other: int = 0) -> int:
        self._states.append([kind, following, other])
        return len(self._states) - 1

    def _add_steps(self, steps: Steps, following: int) -> int:
        for step in reversed(steps):
            if isinstance(step, Mark):
                following = self._add(_KINDS[step], following)
            elif isinstance(step, Group):
                following = self._add_group(step, following)
            else:
                test = self._tests.setdefault(step, len(self._tests))
                following = self._add(kernel.TOKEN, following, test)
        return following

    def _add_group(self, group: Group[Test], following: int) -> int:
        if group.is_slot:
            inside = self._add_options(group, self._add(kernel.SLOT_END, following))
            return self._add(kernel.SLOT_START, inside)
        after, required = following, group.least
        if group.most is None:
            again = self._add(kernel.EITHER, 0, after)
            self._states[again][1] = following = self._add_options(group, again)
            if not required:
                return self._add(kernel.EITHER, following, after)
            required -= 1
        else:
            for _ in range(group.most - required):
                following = self._add(kernel.EITHER, self._add_options(group, following), after)
        for _ in range(required):
            following = self._add_options(group, following)
        return following

    def _add_options(self, group: Group[Test], following: int) -> int:
        first, *others = (self._add_steps(option, following) for option in group.options)
        for other in others:
            first = self._add(kernel.EITHER, first, other)
        return first
