"""The matcher: find a bound pattern's matches in the stored sentences, a page at a time.

A sieve finds where a fixed sequence's tokens stand in a row. For a pattern with groups, it finds
the stretches that have what every match needs, and an automaton reads those. A **hit** is the
longest match from a token, unless that lies within an earlier hit.
"""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ngramdb.runtime.arrays import Flags, Ints, ranges
from ngramdb.runtime.pool import in_parallel
from ngramdb.search.automaton import Automaton
from ngramdb.search.pattern import FEW_IDS, Pattern
from ngramdb.search.steps import Ids, Steps, Test, breadth, longest_match, takes_any, tests_of
from ngramdb.search.tree import Mark
from ngramdb.store import catalogue
from ngramdb.store.blocks import Demands, blocks_with
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import NONE, columns
from ngramdb.store.pages import (
    BETWEEN_DOCUMENTS,
    BETWEEN_SENTENCES,
    WITHIN,
    WORD,
    Page,
    pages,
    pages_with,
)
from ngramdb.store.tables import COUNTS

# A word is rare, and is found through the index of blocks, if it has at most so many uses or at
# most this share of the tokens.
RARE_USES = 20_000
RARE_SHARE = 1e-3
HIT_TOKENS_AT_ONCE = 2**22

_NO_SLOTS = np.zeros(0, np.int64)


class Hits(NamedTuple):
    """Matches in the order of the text. Tokens and sentences go by their places in the page."""

    page: Page
    start: Ints  # The first token.
    stop: Ints  # The token after the last.
    sentence: Ints  # The first token's sentence.
    last: Ints  # The last token's sentence.
    sequence: Ints  # Which of the pattern's sequences it fits.
    slot_start: Ints = _NO_SLOTS  # If the pattern has a slot, the tokens that fill it.
    slot_stop: Ints = _NO_SLOTS

    def only(self, chosen: Flags | Ints) -> "Hits":
        """Those that are chosen, by flags or by their numbers."""
        return Hits(self.page, *(each[chosen] for each in self[1:] if each is not _NO_SLOTS))

    def in_parts(self) -> Iterator["Hits"]:
        """The same, in runs that hold a bounded number of tokens, however the hits overlap."""
        parts = np.cumsum(self.stop - self.start) // HIT_TOKENS_AT_ONCE
        if not parts[-1:].any():
            yield self
            return
        firsts = np.flatnonzero(np.diff(parts)) + 1
        yield from map(self.only, np.split(np.arange(len(parts)), firsts))

    @property
    def document(self) -> Ints:
        return self.page.document.take(self.sentence)


class Near(NamedTuple):
    """A demand that a hit have a token close by, in its own sentence."""

    word: Pattern  # Each of its sequences is one token, or one word's subwords.
    left: int  # How many tokens before the hit are near it.
    right: int

    def holds(self, hits: Hits) -> Flags:
        """Whether each hit meets the demand."""
        uses, offsets = places_of(self.word, hits.page), hits.page.offsets
        first = np.maximum(hits.start - self.left, offsets.take(hits.sentence))
        stop = np.minimum(hits.stop + self.right, offsets.take(hits.last + 1))
        on_left = uses.searchsorted(first) < uses.searchsorted(hits.start)
        on_right = uses.searchsorted(hits.stop) < uses.searchsorted(stop)
        return on_left | on_right


def matches(
    pattern: Pattern, documents: str | None, near: Near | None = None, also: Iterable[str] = ()
) -> Iterator[Hits]:
    """The hits of each page that has any. The pages have the pattern's columns, and `also` those.

    `documents` names a table of the ids to search in, or is None for all of them.
    """
    session, layer = pattern.session, pattern.entry.layer
    entry = catalogue.get(session, pattern.entry.name)
    wanted = {*pattern.columns, *also, layer or WORD}
    if near:
        wanted |= near.word.columns
    demands = list(map(_listed_words, pattern.sequences))
    if (rare := _rare_words(session, entry, demands)) is not None:
        # A match that crosses a sentence's end may have its words in different blocks.
        blocks = blocks_with(session, entry, [[rare]] if pattern.reach else demands)
        read, threads = pages_with(session, entry, wanted, rare, blocks, pattern.reach), 1
    else:
        read, threads = pages(session, entry, wanted, documents), session.threads
    found = partial(in_page, pattern)
    chosen = session.arrays(f"SELECT id FROM {documents}")[0] if documents else None
    for hits in _joined(pattern, read) if pattern.reach else in_parallel(found, read, threads):
        if chosen is not None:
            hits = hits.only(np.isin(hits.page.document, chosen).take(hits.sentence))
        if layer:  # A sentence that lacks the layer has NONE in place of each label.
            first_labels = hits.page.columns[layer].take(hits.page.offsets[hits.sentence])
            hits = hits.only(first_labels != NONE)
        if near and len(hits.start):
            hits = hits.only(near.holds(hits))
        if len(hits.start):
            yield hits


def places_of(word: Pattern, page: Page) -> Ints:
    """Where in a page the tokens are that fit a pattern of one word, in order."""
    if word.edges:  # A word may be several subwords.
        hits = in_page(word, page)
        return np.unique(ranges(hits.start, hits.stop - hits.start))
    tests = (test for steps in word.sequences for test in tests_of(steps))
    return np.flatnonzero(reduce(np.logical_or, (passes(test, page) for test in tests)))


def passes(test: Test, page: Page, places: Ints | None = None) -> Flags:
    """Whether each of a page's tokens passes a test, or each of those at some places."""
    if takes_any(test):
        return np.ones(page.offsets[-1] if places is None else len(places), bool)

    def meet(ids: Ids) -> Flags:
        values = page.columns[ids.column]
        return ids.holds(values if places is None else values.take(places))

    alternatives = (reduce(np.logical_and, map(meet, demands)) for demands in test)
    passed: Flags = reduce(np.logical_or, alternatives)
    return passed


def _listed_words(steps: Steps) -> Demands:
    """For each token that must be one of a few words, those words."""
    alone = (test[0] for test in tests_of(steps) if len(test) == 1)
    lists = (ids.ids for demands in alone for ids in demands if ids.column == WORD)
    return [each.tolist() for each in lists if len(each) <= FEW_IDS]


def _rare_words(session: Session, entry: Entry, options: list[Demands]) -> list[int] | None:
    """A few words of which each match must have one, or None if there are no such rare words."""
    if not all(options):
        return None
    listed = columns(str(id) for lists in options for each in lists for id in each) or "NULL"
    uses = dict(session.rows(f"SELECT w0, count FROM {COUNTS[1].of(entry)} WHERE w0 IN ({listed})"))
    rarest = [min(lists, key=lambda ids: sum(uses.get(id, 0) for id in ids)) for lists in options]
    words = sorted({id for each in rarest for id in each})
    most = max(RARE_USES, RARE_SHARE * entry.tokens)
    return words if sum(uses.get(id, 0) for id in words) <= most else None


def _joined(pattern: Pattern, read: Iterable[Page]) -> Iterator[Hits]:
    """For matches that may cross pages: a page's last sentences are searched with the next."""
    held = None
    for page in read:
        page = held.then(page) if held else page
        hits, cut = in_page(pattern, page), max(len(page.document) - pattern.reach, 0)
        while (across := hits.sentence[(hits.sentence < cut) & (hits.last >= cut)]).size:
            cut = int(across.min())
        yield hits.only(hits.sentence < cut)
        held = page.since(cut)
    if held:
        yield in_page(pattern, held)


def in_page(pattern: Pattern, page: Page) -> Hits:
    """The pattern's hits in one page, in order."""
    page = pattern.with_edges(page)
    if not pattern.is_fixed:
        return _outermost(_by_automaton(pattern, page))
    found = [_of_sequence(each, number, page) for number, each in enumerate(pattern.sequences)]
    if len(found) == 1:
        return found[0]
    columns = [(each.start, each.stop, each.sentence, each.last, each.sequence) for each in found]
    hits = Hits(page, *map(np.concatenate, zip(*columns, strict=True)))
    # A match that fits several sequences counts once.
    places = np.column_stack([hits.sentence, hits.start, hits.stop])
    hits = hits.only(np.unique(places, axis=0, return_index=True)[1])
    return _outermost(hits) if pattern.can_nest else hits


def _outermost(hits: Hits) -> Hits:
    """Of matches in order, the longest from each token, unless it is within an earlier one."""
    is_empty = hits.start == hits.stop  # A marker by itself is within nothing.
    is_longest = np.append(hits.start[1:] != hits.start[:-1], True)[: len(hits.start)]
    stops = np.where(is_longest & ~is_empty, hits.stop, 0)
    return hits.only(is_empty | (stops > np.append(0, np.maximum.accumulate(stops))[:-1]))


def _by_automaton(pattern: Pattern, page: Page) -> Hits:
    """The longest match from each token."""
    [steps] = pattern.sequences
    places = _where_to_read(pattern, page)
    gaps = page.gaps.take(places)
    if not pattern.has_markers:  # No match may run on over tokens that were left out.
        gaps[1:][np.diff(places) > 1] = BETWEEN_DOCUMENTS
    found = Automaton(steps).longest(lambda test, some: passes(test, page, places[some]), gaps)
    # So all of a match's tokens move by the same distance.
    moved = places.take(found.start) - found.start
    start, stop, *slot = (each + moved for each in found)
    sentences = page.sentence_of(start), page.sentence_of(stop - 1)
    return Hits(page, start, stop, *sentences, np.zeros(len(start), np.int8), *slot)


def _where_to_read(pattern: Pattern, page: Page) -> Ints:
    """The tokens that are near enough to what every match needs, in order."""
    [steps], size = pattern.sequences, page.offsets[-1]
    needed = sorted(tests_of(steps), key=breadth)[:2]
    if pattern.reach or not needed:
        return np.arange(size)
    longest = longest_match(steps)
    if longest is None or pattern.has_markers:  # Read the whole sentences that pass both tests.
        in_each = (np.logical_or.reduceat(passes(test, page), page.offsets[:-1]) for test in needed)
        is_read = reduce(np.logical_and, in_each)
        return ranges(page.offsets[:-1][is_read], np.diff(page.offsets)[is_read])
    # Read around each token that passes the narrowest test, if one nearby passes the other.
    anchors = np.flatnonzero(passes(needed[0], page))
    if len(needed) > 1:
        others = np.flatnonzero(passes(needed[1], page))
        before, after = anchors - longest, anchors + longest
        anchors = anchors[others.searchsorted(before, "right") < others.searchsorted(after)]
    stops = np.minimum(anchors + longest, size)
    # Where two stretches overlap, the later one starts at the earlier one's end.
    starts = np.maximum(anchors - longest + 1, np.append(0, stops)[:-1])
    return ranges(starts, stops - starts)


def _of_sequence(steps: Steps, number: int, page: Page) -> Hits:
    tests, size = tests_of(steps), page.offsets[-1]
    if not tests:
        return _of_markers(steps, number, page)
    # Only the narrowest test sees every token. The others see the candidates that are left.
    first, *others = sorted(range(len(tests)), key=lambda place: breadth(tests[place]))
    start = np.flatnonzero(passes(tests[first], page)) - first
    start = start[start.searchsorted(0) : start.searchsorted(size - len(tests), "right")]
    for place in others:
        if not takes_any(tests[place]):
            start = start.compress(passes(tests[place], page, start + place))
    start = _with_fitting_gaps(steps, page, start)
    sentence = last = page.sentence_of(start)
    if len(tests) < len(steps):  # Only a mark lets a match run on into another sentence.
        last = page.sentence_of(start + len(tests) - 1)
    numbers = np.full(len(start), number, np.int8)
    return Hits(page, start, start + len(tests), sentence, last, numbers)


def _of_markers(steps: Steps, number: int, page: Page) -> Hits:
    """A marker by itself stands at each sentence's start or end. Several match nothing."""
    sentence = np.arange(len(page.document) if len(steps) == 1 else 0)
    start = page.offsets.take(sentence + 1 if steps[0] is Mark.CLOSES else sentence)
    return Hits(page, start, start, sentence, sentence, np.full(len(start), number))


def _with_fitting_gaps(steps: Steps, page: Page, start: Ints) -> Ints:
    """Those of the starts from which sentences end just where the marks let them."""
    marks_at_gaps = _marks_at_gaps(steps)
    for place, marks in enumerate(marks_at_gaps):
        is_first, is_last = place == 0, place == len(marks_at_gaps) - 1
        if not marks and (is_first or is_last):
            continue
        gaps = page.gaps.take(start + place)
        if not marks:
            fit = gaps == WITHIN
        elif marks == [Mark.MAY_END]:
            fit = gaps != BETWEEN_DOCUMENTS
        elif (is_first and Mark.CLOSES not in marks) or (is_last and Mark.OPENS not in marks):
            fit = gaps != WITHIN  # The document may begin or end here too.
        else:
            fit = gaps == BETWEEN_SENTENCES
        start = start.compress(fit)
    return start


def _marks_at_gaps(steps: Steps) -> list[list[Mark]]:
    """The marks before each token, and after the last."""
    gaps: list[list[Mark]] = [[]]
    for step in steps:
        if isinstance(step, Mark):
            gaps[-1].append(step)
        else:
            gaps.append([])
    return gaps
