"""Find a pattern's matches in the stored sentences, a page at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ngramdb.runtime.arrays import Flags, Ints
from ngramdb.runtime.pool import in_parallel
from ngramdb.search.pattern import FEW_IDS, Pattern, Sequence, Test, tests_of
from ngramdb.search.syntax import Mark
from ngramdb.store import catalogue
from ngramdb.store.blocks import Demands, blocks_with
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import NONE, columns
from ngramdb.store.pages import BETWEEN_SENTENCES, WITHIN, WORD, Page, pages, pages_with
from ngramdb.store.sql import union_all
from ngramdb.store.tables import COUNTS

_RARE_USES, _RARE_SHARE = 20_000, 1e-3


class Hits(NamedTuple):
    """Matches in the order of the text. Tokens and sentences go by their places in the page."""

    page: Page
    start: Ints
    stop: Ints
    sentence: Ints  # That of the first token.
    last: Ints  # That of the last.
    sequence: Ints  # Which of the pattern's.

    def only(self, chosen: Flags | Ints) -> "Hits":
        return Hits(self.page, *(each[chosen] for each in self[1:]))

    @property
    def document(self) -> Ints:
        return self.page.document.take(self.sentence)


def matches(pattern: Pattern, documents: str | None) -> Iterator[Hits]:
    """In a selection of documents. The pages have the pattern's columns."""
    session, layer = pattern.session, pattern.entry.layer
    entry = catalogue.get(session, pattern.entry.name)
    wanted = {*pattern.columns, layer or WORD}
    demands = list(map(_listed_words, pattern.sequences))
    if (rare := _rare_words(session, entry, demands)) is not None:
        # A match that crosses a sentence's end may have its words in different blocks.
        blocks = blocks_with(session, entry, [[rare]] if pattern.reach else demands)
        read, threads = pages_with(session, entry, wanted, rare, blocks, pattern.reach), 1
    else:
        read, threads = pages(session, entry, wanted, documents), session.threads
    found = partial(_in_page, pattern)
    chosen = session.arrays(f"SELECT id FROM {documents}")[0] if documents else None
    for hits in _joined(pattern, read) if pattern.reach else in_parallel(found, read, threads):
        if chosen is not None:
            hits = hits.only(np.isin(hits.page.document, chosen).take(hits.sentence))
        if layer:
            hits = hits.only(
                hits.page.columns[layer].take(hits.page.offsets[hits.sentence]) != NONE
            )
        if len(hits.start):
            yield hits


def stored_uses(pattern: Pattern) -> int | None:
    """The number of matches in the whole corpus, if the counts hold it."""
    order = pattern.entry.order
    if not pattern.is_in_ngrams:
        return None
    if max(pattern.lengths) > order:  # A longer phrase cannot occur unless each part of it does.
        [first, *others] = pattern.sequences
        parts = (first[place : place + order] for place in range(len(first) - order + 1))
        may_ask = not others and pattern.entry.kind == TEXT and first == tuple(tests_of(first))
        is_absent = may_ask and any(
            not stored_uses(replace(pattern, sequences=[part])) for part in parts
        )
        return 0 if is_absent else None
    counts = union_all(
        f"SELECT count FROM {COUNTS[n].of(pattern.entry)} WHERE {pattern.condition(n)}"
        for n in set(pattern.lengths)
    )
    return int(pattern.session.value(f"SELECT coalesce(sum(count), 0) FROM (\n{counts}\n)"))


def _listed_words(sequence: Sequence) -> Demands:
    """For each token that must be one of a few words, those words."""
    alone = (test[0] for test in tests_of(sequence) if len(test) == 1)
    lists = (ids.ids for term in alone for ids in term if ids.column == WORD)
    return [each.tolist() for each in lists if len(each) <= FEW_IDS]


def _rare_words(session: Session, entry: Entry, options: list[Demands]) -> list[int] | None:
    """A few words of which each match has one, if so few sentences do that a query finds them."""
    if not all(options):
        return None
    listed = columns(str(id) for lists in options for each in lists for id in each) or "NULL"
    uses = dict(session.rows(f"SELECT w0, count FROM {COUNTS[1].of(entry)} WHERE w0 IN ({listed})"))
    rarest = [min(lists, key=lambda ids: sum(uses.get(id, 0) for id in ids)) for lists in options]
    words = sorted({id for each in rarest for id in each})
    most = max(_RARE_USES, _RARE_SHARE * entry.tokens)
    return words if sum(uses.get(id, 0) for id in words) <= most else None


def _joined(pattern: Pattern, read: Iterable[Page]) -> Iterator[Hits]:
    """A page's last sentences wait for the next page, from where no match is cut in two."""
    held = None
    for page in read:
        page = held.then(page) if held else page
        hits, cut = _in_page(pattern, page), max(len(page.document) - pattern.reach, 0)
        while (across := hits.sentence[(hits.sentence < cut) & (hits.last >= cut)]).size:
            cut = int(across.min())
        yield hits.only(hits.sentence < cut)
        held = page.since(cut)
    if held:
        yield _in_page(pattern, held)


def _in_page(pattern: Pattern, page: Page) -> Hits:
    found = [_of_sequence(each, number, page) for number, each in enumerate(pattern.sequences)]
    if len(found) == 1:
        return found[0]
    hits = Hits(page, *map(np.concatenate, zip(*(each[1:] for each in found), strict=True)))
    places = np.column_stack([hits.sentence, hits.start, hits.stop])
    return hits.only(np.unique(places, axis=0, return_index=True)[1])


def _of_sequence(sequence: Sequence, number: int, page: Page) -> Hits:
    tests, size = tests_of(sequence), page.offsets[-1]
    if not tests:  # A marker by itself stands at each sentence's start or end.
        sentence = np.arange(len(page.document) * (len(sequence) == 1))
        start = page.offsets.take(sentence + (sequence[0] is Mark.CLOSES))
        return Hits(page, start, start, sentence, sentence, np.full(len(start), number))

    first, *others = sorted(range(len(tests)), key=lambda place: _breadth(tests[place]))
    start = np.flatnonzero(_passes(tests[first], page, None)) - first
    start = start[start.searchsorted(0) : start.searchsorted(size - len(tests), "right")]
    for place in others:
        if () not in tests[place]:
            start = start.compress(_passes(tests[place], page, start + place))
    for place, marks in enumerate(_marks_at_gaps(sequence)):
        is_edge = place in (0, len(tests))
        if marks or not is_edge:
            gaps = page.gaps.take(start + place)
            if marks == [Mark.MAY_END] or not marks:
                start = start.compress(gaps <= (BETWEEN_SENTENCES if marks else WITHIN))
            elif is_edge and set(marks) == {Mark.CLOSES if place else Mark.OPENS}:
                start = start.compress(gaps != WITHIN)
            else:
                start = start.compress(gaps == BETWEEN_SENTENCES)
    sentence = last = page.sentence_of(start)
    if len(tests) < len(sequence):
        last = page.sentence_of(start + len(tests) - 1)
    return Hits(
        page, start, start + len(tests), sentence, last, np.full(len(start), number, np.int8)
    )


def _marks_at_gaps(sequence: Sequence) -> list[list[Mark]]:
    """Before each token, and after the last."""
    gaps: list[list[Mark]] = [[]]
    for item in sequence:
        if isinstance(item, Mark):
            gaps[-1].append(item)
        else:
            gaps.append([])
    return gaps


def _breadth(test: Test) -> tuple[bool, int]:
    """About how many tokens pass. Frequent words have low ids."""
    return () in test, -min((int(ids.ids.min(initial=2**30)) for t in test for ids in t), default=0)


def _passes(test: Test, page: Page, places: Ints | None) -> Flags:
    if () in test:
        return np.ones(page.offsets[-1] if places is None else len(places), bool)

    def values(column: str) -> Ints:
        return page.columns[column] if places is None else page.columns[column].take(places)

    terms = (reduce(np.logical_and, (ids.holds(values(ids.column)) for ids in t)) for t in test)
    passes: Flags = reduce(np.logical_or, terms)
    return passes
