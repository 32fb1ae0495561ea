"""The one walk through a back-off model. It serves a text, a sentence, a step and a distribution.

A run of tokens climbs an order at a time, so that the processor can fetch many rows at once. Every
part of a stored n-gram is stored too, so an n-gram is looked for only if both its first and its
last n − 1 words were found. A token's probability is that of its longest n-gram, times the weights
of the longer contexts.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import cython
from cython.cimports.libc.math import copysign, exp, log10
from cython.cimports.ngramdb.kernels.machine import (
    Bytes,
    Doubles,
    Int32s,
    Int64s,
    Size,
    WritableDoubles,
    WritableInt32s,
    prefetch_to_keep,
)
from cython.cimports.ngramdb.kernels.run import (
    ORDERS,
    SLOTS,
    Level,
    OrderHandles,
    OrderWeights,
    Run,
    ShortText,
    SlotDoubles,
    SlotInts,
)

from ngramdb.errors import InputError
from ngramdb.text import ids as special_ids

_NONE = cython.declare(cython.int, special_ids.NONE)
_START = cython.declare(cython.int, special_ids.START)
_END = cython.declare(cython.int, special_ids.END)
_UNKNOWN = cython.declare(cython.int, special_ids.UNKNOWN)
_LN_10 = cython.declare(cython.double, 2.302585092994046)
_HIGHEST_LOG10 = cython.declare(cython.double, 300)  # Only a damaged file comes near it.
_MINUS_INFINITY = cython.declare(cython.double, float("-inf"))
_RUNS_BETWEEN_CHECKS = cython.declare(Size, 1000)


@cython.final
@cython.cclass
class State:
    """What a model remembers of the words so far: only the contexts that can still matter.

    A new one has no context at all. States are equal if the same words can follow them alike.
    """

    model: Size  # The `mark` of the walker that made it, or 0.
    length: Size  # Of the longest context that the model has.
    reach: Size  # Of the longest context that matters, even if the model lacks it.
    handles: OrderHandles
    weights: OrderWeights
    others: State  # In a mixture, the state of the next part. Otherwise None.

    def __init__(self) -> None:
        if not cython.compiled:
            self.model = self.length = self.reach = 0
            self.handles, self.weights = [0] * ORDERS, [0.0] * ORDERS
            self.others = None  # type: ignore[assignment]

    def identity(self) -> tuple[Any, ...]:
        """A tuple that is the same for equal states, and differs for others."""
        own = (self.reach, *[self.handles[n] for n in range(1, self.length + 1)])
        others = () if self.others is None else self.others.identity()
        return (own, *others) if self.reach or others else ()

    def context_handles(self) -> list[int]:
        """The first part's handle of each context that it has, from the shortest."""
        return [self.handles[n] for n in range(1, self.length + 1)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.identity() == other.identity()

    def __lt__(self, other: State) -> bool:
        return self.identity() < other.identity()

    def __le__(self, other: State) -> bool:
        return self.identity() <= other.identity()

    def __hash__(self) -> int:
        return hash(self.identity())

    def __copy__(self) -> State:
        copy: State = State()
        copy.become(self)
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        contexts = [(self.handles[n], self.weights[n]) for n in range(1, self.length + 1)]
        return State, (), (self.model, self.reach, contexts, self.others)

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        self.model, self.reach, contexts, self.others = saved
        self.length = min(len(contexts), ORDERS - 1)
        for n in range(1, self.length + 1):
            self.handles[n], self.weights[n] = contexts[n - 1]

    @cython.ccall
    def become(self, other: State) -> State:
        """Make this state equal to the `other`, and give it back."""
        self.model, self.length, self.reach = other.model, other.length, other.reach
        n: Size
        for n in range(1, self.length + 1):
            self.handles[n], self.weights[n] = other.handles[n], other.weights[n]
        self.others = other.others and other.others.__copy__()
        return self


_NO_CONTEXT = cython.declare(State, State())


@cython.final
@cython.cclass
class _Walk(Run):
    """A run, with what only the walk needs. Its tokens are in the slots from 1 to `size`."""

    size: Size
    top: Size  # The highest order to use.
    ids: SlotInts  # The model's. `words` are those of one of its parts.
    reach: SlotInts  # How many tokens the sentence has had, with this one.
    # Of the model as a whole. While a mixture's parts are summed, a score is a probability.
    scores: SlotDoubles
    longest: SlotInts

    def __init__(self, top: Size, wants_listed: cython.bint = False) -> None:
        super().__init__()
        self.size, self.top, self.wants_listed = 0, top, wants_listed
        if not cython.compiled:
            self.ids, self.reach, self.longest = [0] * SLOTS, [0] * SLOTS, [0] * SLOTS
            self.scores = [0.0] * SLOTS

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def add(self, id: cython.int) -> cython.void:
        self.size += 1
        self.ids[self.size] = id

    @cython.cfunc
    @cython.nogil
    def forget(self) -> cython.void:
        """Let nothing come before the run."""
        self.length[0] = self.reach[0] = 0

    @cython.cfunc
    def resume(self, state: State) -> cython.void:
        """Let the `state` come before the run."""
        self.length[0], self.reach[0] = state.length, state.reach
        n: Size
        for n in range(1, state.length + 1):
            self.handles[n][0], self.weights[n][0] = state.handles[n], state.weights[n]


@cython.final
@cython.cclass
class Part:
    """One back-off model, with its place in a mixture.

    Args:
        unigrams: The log10 and the back-off weight of each word, in turn.
        listed: Whether each word is listed. If all are, it is empty.
        bigrams: The lowest of its levels, unless it has only unigrams.
        unseen: The log weight after a context that it lacks, or None if that is 0.
        reads_lower_levels: Whether a weight multiplies the order below, or takes its place.
        own_ids: Its word for each of the model's ids. If they are the same, it is empty.
        weight: Its share of the mixture.
        unknown_words: How many of the model's words are <unk> to it, with <unk> itself.
        absent: The log10 of a unigram that it never saw, or minus infinity if it does not say.
        following: The mixture's next part.
    """

    unigrams: Doubles
    listed: Bytes
    bigrams: Level
    order: Size
    has_unseen: cython.bint
    unseen: float
    reads_lower_levels: cython.bint
    own_ids: Int32s
    weight: float
    unknown_words: float
    absent: float
    following: Part

    def __init__(
        self,
        unigrams: Doubles,
        listed: Bytes,
        bigrams: Level | None,
        unseen: object,
        reads_lower_levels: cython.bint,
        own_ids: Int32s,
        weight: float,
        unknown_words: float,
        absent: float,
        following: Part | None,
    ) -> None:
        self.unigrams, self.listed = unigrams, listed
        self.bigrams, self.following = bigrams, following  # type: ignore[assignment]
        self.has_unseen, self.unseen = unseen is not None, unseen or 0.0  # type: ignore[assignment]
        self.reads_lower_levels = reads_lower_levels or not self.has_unseen
        self.own_ids, self.weight = own_ids, weight
        self.unknown_words, self.absent = unknown_words, absent
        self.order = 1
        while bigrams is not None:
            self.order, bigrams = self.order + 1, bigrams.higher

    @cython.cfunc
    @cython.nogil
    def score(self, walk: _Walk) -> cython.void:
        """Leave each token's log10 in `walk.log10`."""
        slot: Size
        word: Size
        for slot in range(1, walk.size + 1):
            word = self.own_ids[walk.ids[slot]] if len(self.own_ids) else walk.ids[slot]
            walk.words[slot] = walk.handles[1][slot] = word
            prefetch_to_keep(cython.address(self.unigrams[2 * word]))
        for slot in range(1, walk.size + 1):
            word = walk.words[slot]
            is_token: cython.bint = walk.ids[slot] != _NONE
            walk.log10[slot] = self.unigrams[2 * word]
            walk.weights[1][slot] = self.unigrams[2 * word + 1]
            walk.length[slot] = walk.listed_length[slot] = is_token
            walk.reach[slot] = walk.reach[walk.previous[slot]] + 1 if is_token else 0
            walk.places[slot - 1] = slot
            if walk.wants_listed and len(self.listed):
                walk.listed_length[slot] = self.listed[word]
        walk.count = walk.size
        if self.bigrams is not None:
            _climb(self.bigrams, walk)
        for slot in range(1, walk.size + 1):
            walk.log10[slot] = self.backed_off(walk, slot, walk.log10[slot], walk.length[slot])

    @cython.cfunc
    @cython.nogil
    @cython.inline
    def backed_off(self, walk: _Walk, slot: Size, score: float, length: Size) -> float:
        """The `score` of an n-gram of that `length`, with the weights of the longer contexts."""
        before: Size = walk.previous[slot]
        seen: Size = walk.length[before]
        contexts: Size = walk.reach[before] if self.has_unseen else seen
        n: Size
        for n in range(max(length, 1), min(contexts + 1, self.order, walk.top)):
            weight: float = walk.weights[n][before] if n <= seen else self.unseen
            score = score + weight if self.reads_lower_levels else weight
        return score

    @cython.cfunc
    @cython.nogil
    def probability(self, walk: _Walk, slot: Size) -> float:
        """A scored token's probability, as this part gives it to a mixture.

        The unknown words share equally what the part has for a word that it never saw. If its
        text had the token <unk>, that keeps the rest of its own probability.
        """
        whole: float = _power_of_ten(walk.log10[slot])
        if walk.words[slot] != _UNKNOWN or self.unknown_words == 1:
            return whole
        shared: float = whole
        if self.absent > _MINUS_INFINITY:
            shared = min(_power_of_ten(self.backed_off(walk, slot, self.absent, 1)), whole)
        kept: float = whole - shared if walk.ids[slot] == _UNKNOWN else 0.0
        return kept + shared / self.unknown_words

    @cython.cfunc
    @cython.inline
    def expect(self, state: State, id: Size) -> cython.void:
        """Let every level start to fetch what one word in a `state` may need."""
        word: Size = self.own_ids[id] if len(self.own_ids) else id
        level: Level | None = self.bigrams
        while level is not None and level.n <= state.length + 1:
            level.expect(state.handles[level.n - 1], word)
            level = level.higher

    @cython.cfunc
    def remember(self, walk: _Walk, state: State) -> cython.void:
        """Set the `state` to that after the run, less the longest contexts that nothing follows."""
        slot: Size = walk.size
        length: Size = min(walk.length[slot], self.order - 1)
        while length and not self.has_unseen and _is_plus_zero(walk.weights[length][slot]):
            length -= 1
        state.length = length
        state.reach = min(walk.reach[slot], self.order - 1) if self.has_unseen else length
        n: Size
        for n in range(1, length + 1):
            state.handles[n], state.weights[n] = walk.handles[n][slot], walk.weights[n][slot]


@cython.cfunc
@cython.nogil
def _climb(level: Level, walk: _Walk) -> cython.void:
    """Take the tokens that can go on through this level, and then through those above it."""
    below: Size = level.n - 1
    kept: Size = 0
    each: Size
    for each in range(walk.count):
        slot: Size = walk.places[each]
        walk.places[kept] = slot
        kept += (walk.length[slot] == below) & (walk.length[walk.previous[slot]] >= below)
    walk.count = kept
    if kept and level.n <= walk.top:
        level.find(walk)
        if level.higher is not None:
            _climb(level.higher, walk)


@cython.cfunc
@cython.nogil
@cython.inline
def _power_of_ten(exponent: float) -> float:
    return exp(min(exponent, _HIGHEST_LOG10) * _LN_10)


@cython.cfunc
@cython.inline
def _is_plus_zero(weight: float) -> cython.bint:
    return weight == 0 and copysign(1.0, weight) > 0


@cython.final
@cython.cclass
class Guard:
    """One byte that turns to zero if a model can no longer be trusted, and the `message` for that.

    Args:
        following: The model's next guard.
    """

    flag: Bytes
    message: str
    following: Guard

    def __init__(self, flag: Bytes, message: str, following: Guard | None) -> None:
        self.flag, self.message = flag, message
        self.following = following  # type: ignore[assignment]


@cython.cclass
class Walker:
    """Scores words by a model, which is the weighted sum of its parts. Threads may share it.

    Wherever it takes ids, a negative one stands for <unk>, and NONE forgets what came before.

    Args:
        first: The first part, which leads to any others.
        size: How many ids the model has.
        is_marked: Whether its sentences have markers.
        guard: The first of those that it checks after reading the model, if it has any.
        mark: A number above 0 that tells its states from those of other models.
    """

    first: Part
    size = cython.declare(Size, visibility="readonly")
    order: Size
    is_marked: cython.bint
    is_mixture: cython.bint
    guard: Guard
    mark: Size
    spare: _Walk

    def __init__(
        self, first: Part, size: Size, is_marked: cython.bint, guard: Guard | None, mark: Size
    ) -> None:
        self.mark = mark
        self.guard = guard  # type: ignore[assignment]
        self.first, self.size, self.is_marked = first, size, is_marked
        self.is_mixture = first.following is not None or len(first.own_ids) > 0
        self.order = 1
        part: Part = first
        while part is not None:
            self.order, part = max(self.order, part.order), part.following
        self.spare = _Walk(self.order)

    def sentences(
        self,
        ids: Int32s,
        offsets: Int64s,
        start: cython.bint,
        end: cython.bint,
        top: Size,
        scores: WritableDoubles,
        lengths: WritableInt32s,
        check: Callable[[], None],
    ) -> None:
        """Score the tokens of many sentences, without the GIL.

        Args:
            ids, offsets: Sentence i is `ids[offsets[i] : offsets[i + 1]]`.
            start, end: Whether each sentence gains those markers.
            top: The highest order to use.
            scores: Gets the log10 of each token, and of each end marker.
            lengths: Unless it is empty, gets the length of each one's longest listed n-gram.
            check: Is called now and then, so that it can stop the work by raising an error.
        """
        walk: _Walk = _Walk(top, len(lengths) > 0)
        feed: _Feed = _Feed(self, walk, scores, lengths, check)
        sentence: Size
        at: Size
        with cython.nogil:
            for sentence in range(len(offsets) - 1):
                feed.put(_NONE, False)
                if start:
                    feed.put(_START, False)
                for at in range(offsets[sentence], offsets[sentence + 1]):
                    feed.put(self.checked(ids[at]), True)
                if end:
                    feed.put(_END, True)
            feed.flush()
        self.require_intact()

    def total(self, text: ShortText, start: cython.bint, end: cython.bint) -> float:
        """The log10 of a short sentence. `start` and `end` add the model's markers."""
        walk: _Walk = self.short_walk()
        if start and self.is_marked:
            walk.add(_START)
        unscored: Size = walk.size
        at: Size
        for at in range(text.size):
            walk.add(self.checked(text.ids[at]))
        if end and self.is_marked:
            walk.add(_END)
        self.score(walk)
        total: float = 0.0
        for at in range(unscored + 1, walk.size + 1):
            total += walk.scores[at]
        self.require_intact()
        return total

    def step(self, before: State, id: cython.int, after: State) -> float:
        """The log10 of a word in the state `before`. `after` becomes the state that follows it."""
        return self.stepped(before, id, after).scores[1]

    def full_step(self, before: State, id: cython.int, after: State) -> tuple[float, int]:
        """As `step`, with the length of the word's longest n-gram that has a row."""
        walk: _Walk = self.stepped(before, id, after)
        return walk.scores[1], walk.longest[1]

    def state_after(self, ids: Sequence[int]) -> State:
        """The state that these words lead to from no context at all."""
        state: State = State()
        for id in ids:
            self.step(state, id, state)
        return state

    def distribution(
        self, state: State, ids: Int32s, scores: WritableDoubles, lengths: WritableInt32s
    ) -> None:
        """Put in `scores` the log10 that each of the `ids` would have in the `state`.

        Unless it is empty, `lengths` gets the length of each one's longest n-gram that has a row.
        """
        walk: _Walk = _Walk(self.order)
        unused: State = State()
        first: Size
        slot: Size
        for slot in range(SLOTS):
            walk.previous[slot] = 0
        for first in range(0, len(ids), SLOTS - 1):
            walk.size = 0
            for slot in range(first, min(first + SLOTS - 1, len(ids))):
                walk.add(self.checked(ids[slot]))
            self.score_between(state, walk, unused)
            for slot in range(walk.size):
                scores[first + slot] = walk.scores[slot + 1]
            if len(lengths):
                for slot in range(walk.size):
                    lengths[first + slot] = walk.longest[slot + 1]
        self.require_intact()

    def back_offs(self, state: State, length: Size) -> list[tuple[float, bool]]:
        """What each part does in the `state` for a word whose longest n-gram has that `length`.

        That is a log10 weight, and whether it multiplies the n-gram's probability. If not, it takes
        that probability's place.
        """
        walk: _Walk = _Walk(self.order)
        part: Part = self.first
        found = []
        while part is not None:
            walk.resume(state)
            weight: float = part.backed_off(walk, 1, 0.0, length)
            is_multiplied: cython.bint = part.reads_lower_levels or state.reach < length
            found.append((weight, is_multiplied))
            state = state.others if state.others is not None else _NO_CONTEXT
            part = part.following
        return found

    @cython.cfunc
    @cython.inline
    def stepped(self, before: State, id: cython.int, after: State) -> _Walk:
        if before.model and before.model != self.mark:
            raise InputError("the state is not from this model's start or step.")
        walk: _Walk = self.short_walk()
        walk.add(self.checked(id))
        self.score_between(before, walk, after)
        after.model = self.mark
        self.require_intact()
        return walk

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def require_intact(self) -> cython.int:
        """Call this after reading the model, since its file can be lost at any moment."""
        guard: Guard = self.guard
        while guard is not None:
            if not guard.flag[0]:
                raise InputError(guard.message)
            guard = guard.following
        return 0

    @cython.cfunc
    @cython.inline
    def short_walk(self) -> _Walk:
        """An empty run. Compiled calls can share one, since they keep the GIL from start to end."""
        walk: _Walk = self.spare if cython.compiled else _Walk(self.order)
        walk.size = 0
        return walk

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(-1, check=False)
    def checked(self, id: cython.int) -> cython.int:
        if id >= self.size:
            raise IndexError("a word's id is not one of the model's")
        return id if id >= 0 else _UNKNOWN

    @cython.cfunc
    @cython.nogil
    def score(self, walk: _Walk) -> cython.void:
        """Score a run that nothing comes before."""
        walk.forget()
        self.score_from(self.first, walk)

    @cython.cfunc
    @cython.nogil
    def score_from(self, part: Part, walk: _Walk) -> cython.void:
        self.score_part(part, walk)
        if part.following is not None:
            self.score_from(part.following, walk)

    @cython.cfunc
    def score_between(self, before: State, walk: _Walk, after: State) -> cython.void:
        """Score a run that follows the state `before`. `after` becomes the state at its end."""
        part: Part = self.first
        while part is not None:
            part.expect(before, walk.ids[1])
            walk.resume(before)
            self.score_part(part, walk)
            before = before.others if before.others is not None else _NO_CONTEXT
            part.remember(walk, after)
            if part.following is None:
                after.others = None
            elif after.others is None:
                after.others = State()
            after = after.others
            part = part.following

    @cython.cfunc
    @cython.nogil
    def score_part(self, part: Part, walk: _Walk) -> cython.void:
        """Bring a part into `walk.scores` and `walk.longest`. The last part completes them."""
        part.score(walk)
        slot: Size
        for slot in range(1, walk.size + 1):
            score: float = walk.log10[slot]
            length: Size = walk.listed_length[slot] if walk.wants_listed else walk.length[slot]
            if self.is_mixture:
                score = part.weight * part.probability(walk, slot)
                if part is not self.first:
                    score += walk.scores[slot]
                    length = max(length, walk.longest[slot])
                if part.following is None:
                    score = log10(score) if score > 0 else _MINUS_INFINITY
            walk.scores[slot], walk.longest[slot] = score, length


@cython.final
@cython.cclass
class _Feed:
    """Passes a long text through a walker a run at a time, and writes the results out in order."""

    walker: Walker
    walk: _Walk
    is_scored: SlotInts
    scores: WritableDoubles
    lengths: WritableInt32s
    written: Size
    runs: Size
    check: object

    def __init__(
        self,
        walker: Walker,
        walk: _Walk,
        scores: WritableDoubles,
        lengths: WritableInt32s,
        check: Callable[[], None],
    ) -> None:
        self.walker, self.walk, self.check = walker, walk, check
        self.scores, self.lengths = scores, lengths
        self.written = self.runs = 0
        if not cython.compiled:
            self.is_scored = [False] * SLOTS

    @cython.cfunc
    @cython.nogil
    @cython.inline
    @cython.exceptval(-1, check=False)
    def put(self, id: cython.int, is_scored: cython.bint) -> cython.int:
        if self.walk.size == SLOTS - 1:
            self.flush()
        self.walk.add(id)
        self.is_scored[self.walk.size] = is_scored
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def flush(self) -> cython.int:
        """Score the run. Its last tokens begin the next one, as context."""
        size: Size = self.walk.size
        self.walker.score(self.walk)
        slot: Size
        for slot in range(1, size + 1):
            if self.is_scored[slot]:
                self.scores[self.written] = self.walk.scores[slot]
                if self.walk.wants_listed:
                    self.lengths[self.written] = self.walk.longest[slot]
                self.written += 1
        self.walk.size = 0
        for slot in range(max(size - self.walker.order + 2, 1), size + 1):
            self.walk.add(self.walk.ids[slot])
            self.is_scored[self.walk.size] = False
        self.runs += 1
        if self.runs % _RUNS_BETWEEN_CHECKS == 0 or not cython.compiled:
            with cython.gil:
                self.check()  # type: ignore[operator]
        return 0
