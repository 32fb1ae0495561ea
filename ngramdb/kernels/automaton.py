"""Run a pattern's automaton over tokens, from the last to the first.

At each gap between tokens, every state has a **value**: where the longest match that goes on from
there ends, and where its slot begins and ends. A gap's values follow from the next gap's, so the
time is the number of tokens times the number of states, whatever the pattern repeats.
"""

from array import array

import cython
from cython.cimports.ngramdb.kernels.machine import Bytes, Int32s, Size, WritableInt32s

# The kinds of state. All but the first two lead on to another without taking a token.
ACCEPT, TOKEN, EITHER, OPENS, CLOSES, MAY_END, SLOT_START, SLOT_END = range(8)
# What lies at a gap, as store/pages.py has it.
_WITHIN = cython.declare(cython.int, 0)
_BETWEEN_SENTENCES = cython.declare(cython.int, 1)

_ACCEPT = cython.declare(cython.int, ACCEPT)
_TOKEN = cython.declare(cython.int, TOKEN)
_EITHER = cython.declare(cython.int, EITHER)
_OPENS = cython.declare(cython.int, OPENS)
_CLOSES = cython.declare(cython.int, CLOSES)
_MAY_END = cython.declare(cython.int, MAY_END)
_SLOT_START = cython.declare(cython.int, SLOT_START)
_SLOT_END = cython.declare(cython.int, SLOT_END)
_FAILS = cython.declare(cython.int, -1)


@cython.final
@cython.cclass
class Search:
    """One pass through a text, which is given a slice at a time, beginning with its last.

    Args:
        kinds: Each state's kind. The last state is the one that a match starts in.
        following: The state that each leads to. It is an earlier one, unless it repeats a part.
        others: For a TOKEN, its test. For an EITHER, its second choice, which is an earlier state.
        size: How many tokens the text has.
        last_gap: What follows its last token.
    """

    kinds: Int32s
    following: Int32s
    others: Int32s
    sweeps: Size
    # Three layers, each with three numbers for each state. They take turns in these three roles.
    values: WritableInt32s
    ahead: Size  # At the next gap, for a match that comes to it from the left.
    leaving: Size  # At this gap, for a match that is free to go on to the right.
    arriving: Size  # At this gap, for one that comes from the left and may be stopped by it.

    def __init__(
        self, kinds: Int32s, following: Int32s, others: Int32s, size: Size, last_gap: cython.int
    ) -> None:
        self.kinds, self.following, self.others = kinds, following, others
        layer: Size = 3 * len(kinds)
        self.values = memoryview(array("i", [_FAILS]) * (3 * layer))
        self.ahead, self.leaving, self.arriving = 0, layer, 2 * layer
        # A path that takes no token repeats a part at most once (Myers and Miller 1989).
        self.sweeps = 1
        state: Size
        for state in range(len(kinds)):
            if following[state] > state:
                self.sweeps = 2
        self.settle(self.ahead, size, last_gap)

    def go_back(self, first: Size, passed: Bytes, gaps: Bytes, found: WritableInt32s) -> None:
        """Take the slice of tokens that begins with the `first`.

        Args:
            first: Its place in the text.
            passed: For each test in turn, whether each of the slice's tokens passes it.
            gaps: What lies before each of those tokens.
            found: Gets the value of a match that starts at each: three numbers, or three -1.
        """
        size: Size = len(gaps)
        start: Size = 3 * (len(self.kinds) - 1)
        token: Size
        state: Size
        with cython.nogil:
            for token in range(size - 1, -1, -1):
                for state in range(len(self.kinds)):
                    if self.kinds[state] != _TOKEN:
                        continue
                    self.values[self.arriving + 3 * state] = _FAILS
                    self.values[self.leaving + 3 * state] = _FAILS
                    if passed[self.others[state] * size + token]:
                        self.copy(self.leaving + 3 * state, self.ahead + 3 * self.following[state])
                self.settle(self.leaving, first + token, gaps[token])
                for state in range(3):
                    found[3 * token + state] = self.values[self.leaving + start + state]
                if gaps[token] == _WITHIN:
                    self.ahead, self.leaving = self.leaving, self.ahead
                else:
                    self.settle(self.arriving, first + token, gaps[token])
                    self.ahead, self.arriving = self.arriving, self.ahead

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def copy(self, to: Size, source: Size) -> cython.void:
        self.values[to] = self.values[source]
        self.values[to + 1] = self.values[source + 1]
        self.values[to + 2] = self.values[source + 2]

    @cython.cfunc
    @cython.nogil
    def settle(self, layer: Size, place: Size, gap: cython.int) -> cython.void:
        """Give the states that take no token their values at a gap, from those that take one."""
        sweep: Size
        state: Size
        for sweep in range(self.sweeps):
            for state in range(len(self.kinds)):
                kind: cython.int = self.kinds[state]
                if kind == _TOKEN:
                    continue
                own: Size = layer + 3 * state
                if kind == _ACCEPT:
                    self.values[own] = place
                    continue
                source: Size = layer + 3 * self.following[state]
                if kind == _EITHER:
                    # The first choice wins a tie, so a repeated part takes as much as it can.
                    other: Size = layer + 3 * self.others[state]
                    is_stale: cython.bint = sweep == 0 and source > own
                    if is_stale or self.values[other] > self.values[source]:
                        source = other
                elif _OPENS <= kind <= _MAY_END and gap == _BETWEEN_SENTENCES:
                    source += self.leaving - layer  # A mark lets the match cross.
                self.copy(own, source)
                if kind == _SLOT_START:
                    self.values[own + 1] = place
                elif kind == _SLOT_END:
                    self.values[own + 2] = place
                elif _OPENS <= kind <= _CLOSES and not self.fits(kind, gap, layer):
                    self.values[own] = _FAILS

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def fits(self, marker: cython.int, gap: cython.int, layer: Size) -> cython.bint:
        """At a document's edge, a match can only leave by OPENS, or arrive by CLOSES."""
        if gap <= _BETWEEN_SENTENCES:
            return gap == _BETWEEN_SENTENCES
        return (marker == _OPENS) == (layer == self.leaving)
