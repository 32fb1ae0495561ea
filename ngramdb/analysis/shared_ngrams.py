"""Find which of a text's n-grams a corpus has, in one pass over each.

This does not use the matcher, which takes a pass over the corpus for each pattern: a text has
millions of n-grams. Their hashes make a sieve, and only the corpus's n-grams that get through it
are kept. A join on the ids then decides.

The text is called *tested*, and the corpus's text *held*. A *unit* is what an n-gram must stay
within: a document of the corpus, or a record, a paragraph or a lone line of the text. A token's
*place* is its number in its whole text. One number is skipped before each unit, so consecutive
places always lie in one unit.

A table of n-grams has the `number` of each one's document, the `place` of its last token, its
size in `tokens`, and its ids as in `key`. A shorter n-gram than the table's widest ends in NONE.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.runtime.arrays import Flags, Ints, ranges
from ngramdb.runtime.calls import report
from ngramdb.runtime.limits import MAX_SHARED_NGRAM
from ngramdb.runtime.pool import in_parallel
from ngramdb.store import ngrams
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, NONE, UNKNOWN, columns, key
from ngramdb.store.pages import WORD, pages
from ngramdb.store.sql import union_all
from ngramdb.store.tables import DOCUMENTS, WORDS
from ngramdb.store.vocabulary import look_up
from ngramdb.text.sentences import Batch

TOKENS_AT_ONCE = 2**18  # How many tokens are hashed in one step.

_MIXER = np.uint32(0x9E3779B1)
_SIEVE_BITS = 26


class Wanted(NamedTuple):
    """What is known of the n-grams in `tested_ngrams`."""

    width: int  # How many columns of ids the table has.
    sizes: set[int]  # The sizes of its n-grams.
    sieve: Flags  # True at the bucket of each one's hash.


class _Sentences(NamedTuple):
    """Consecutive sentences: their ids end to end, and three numbers for each."""

    ids: Ints
    lengths: Ints
    document: Ints
    place: Ints  # That of its first token.


class _Numbering:
    """Gives sentences their places and units. Calls must go in the order of the text."""

    def __init__(self) -> None:
        self._next_place = self._last_unit = 0
        self._last_document = self._last_part = -1

    def of(self, lengths: Ints, document: Ints, part: Ints) -> tuple[Ints, Ints]:
        """Each sentence's place and unit. A unit starts where the `document` or `part` changes."""
        opens_unit = np.diff(document, prepend=self._last_document) != 0
        opens_unit |= np.diff(part, prepend=self._last_part) != 0
        ends = self._next_place + np.cumsum(lengths + opens_unit)
        units = self._last_unit + np.cumsum(opens_unit)
        if len(lengths):
            self._next_place, self._last_unit = int(ends[-1]), int(units[-1])
            self._last_document, self._last_part = int(document[-1]), int(part[-1])
        return ends - lengths, units


class _Slice(NamedTuple):
    """Consecutive tokens of a text, with an item for each in every array."""

    ids: Ints
    document: Ints
    place: Ints
    reach: Ints  # How many tokens its unit has up to and with it, but at most the table's width.
    ends_unit: Flags
    lead: int  # The first so many tokens were the last slice's. No n-gram may end at them again.

    def rows(self, ends: Ints, size: int, width: int) -> pa.Table:
        """Rows for a table of n-grams: those of one `size` that end at these indices."""
        rows = {
            "number": self.document.take(ends),
            "place": self.place.take(ends),
            "tokens": np.full(len(ends), size, np.int8),
        }
        padding = np.full(len(ends), NONE, np.int32)
        for back, name in enumerate(key(width)):
            rows[name] = self.ids.take(ends - back) if back < size else padding
        return pa.table(rows)

    def hashes(self, most: int) -> Iterator[tuple[int, Ints]]:
        """For each size up to the `most`, a hash of the n-gram that ends at each token."""
        ids, mixed = self.ids.view(np.uint32), np.zeros(len(self.ids), np.uint32)
        for back in range(min(most, len(ids))):
            mixed[back:] ^= ids[: len(ids) - back]
            mixed *= _MIXER
            yield back + 1, mixed.view(np.int32)


def read_tested(
    session: Session,
    entry: Entry,
    batches: Iterable[Batch],
    sizes: list[int],
    longest: int,
    keep: Callable[[Batch, Ints], None] | None = None,
) -> Wanted:
    """Read a text's `batches` into three temporary tables, in the ids of the corpus `entry`.

    - `tested` has each document's `number`, its name as `document`, and its `fields`.
    - `tested_units` has each unit's document `number`, its `start` place, and its `tokens`.
    - `tested_ngrams` has the n-grams of these `sizes`. It also has any shorter unit whole, if its
      document has no unit of `longest` tokens.

    `keep` is called with each batch and its sentences' places.
    """
    width = max(sizes)
    session.temporary("tested", "SELECT 0::BIGINT AS number, '' AS document, '' AS fields LIMIT 0")
    session.temporary(
        "tested_sentences",
        "SELECT 0::BIGINT AS number, 0::BIGINT AS unit, 0::BIGINT AS place, 0 AS tokens LIMIT 0",
    )
    _create_ngram_table(session, "tested_ngrams", width)

    sieve = np.zeros(2**_SIEVE_BITS, bool)
    for tokens in _slices(_tested_sentences(session, entry, batches, keep), width):
        unit_ends = tokens.lead + np.flatnonzero(tokens.ends_unit[tokens.lead :])
        found = []
        for size, hashes in tokens.hashes(width):
            if size in sizes:
                ends = tokens.lead + np.flatnonzero(tokens.reach[tokens.lead :] >= size)
            else:
                ends = unit_ends[tokens.reach.take(unit_ends) == size]
            if len(ends):
                sieve[_bucket(hashes.take(ends))] = True
                found.append(tokens.rows(ends, size, width))
        if found:
            rows = pa.concat_tables(found).combine_chunks()
            session.run("INSERT INTO tested_ngrams FROM found", found=rows)

    session.temporary(
        "tested_units",
        """SELECT number, min(place) AS start, sum(tokens)::BIGINT AS tokens
        FROM tested_sentences
        GROUP BY number, unit""",
    )
    session.run(
        f"""DELETE FROM tested_ngrams
        WHERE tokens NOT IN ({", ".join(map(str, sizes))})
        AND number IN (SELECT number FROM tested_units WHERE tokens >= {longest})"""
    )
    present = {size for (size,) in session.rows("SELECT DISTINCT tokens FROM tested_ngrams")}
    return Wanted(width, present, sieve)


def search_corpus(session: Session, entry: Entry, wanted: Wanted) -> None:
    """Fill `held_ngrams` with each use of a `wanted` n-gram in the corpus, and of a few others.

    A document's `number` there is its rank among the corpus's, from 0.
    """
    _create_ngram_table(session, "held_ngrams", wanted.width)
    if not wanted.sizes:
        return

    def sieved(tokens: _Slice) -> tuple[int, list[pa.Table]]:
        found = []
        for size, hashes in tokens.hashes(max(wanted.sizes)):
            if size in wanted.sizes:
                passes = wanted.sieve.take(_bucket(hashes[tokens.lead :]))
                ends = tokens.lead + np.flatnonzero(passes)
                found.append(tokens.rows(ends[tokens.reach.take(ends) >= size], size, wanted.width))
        return len(tokens.ids) - tokens.lead, found

    done = 0
    slices = _slices(_held_sentences(session, entry), wanted.width)
    for searched, found in in_parallel(sieved, slices, session.threads):
        report("Searching", done / entry.tokens)
        done += searched
        if found:
            session.run("INSERT INTO held_ngrams FROM found", found=pa.concat_tables(found))


def search_counts(session: Session, entry: Entry, wanted: Wanted) -> None:
    """Fill `runs` with the `wanted` n-grams that imported counts have, each as a run by itself."""
    names = columns(key(wanted.width))
    counted = union_all(
        f"SELECT {columns(key(size) + [str(NONE)] * (wanted.width - size))} "
        f"FROM ({ngrams.counted(entry, size)})"
        for size in wanted.sizes | {wanted.width}
    )
    session.temporary(
        "runs",
        f"""SELECT number, place - tokens + 1 AS start, tokens
        FROM tested_ngrams
        SEMI JOIN (\n{counted}\n) counted({names}) USING ({names})""",
    )


def _create_ngram_table(session: Session, name: str, width: int) -> None:
    ids = columns(f"0 AS {column}" for column in key(width))
    session.temporary(
        name, f"SELECT 0 AS number, 0::BIGINT AS place, 0::TINYINT AS tokens, {ids} LIMIT 0"
    )


def _tested_sentences(
    session: Session,
    entry: Entry,
    batches: Iterable[Batch],
    keep: Callable[[Batch, Ints], None] | None,
) -> Iterator[_Sentences]:
    """The text in the corpus's ids. On the way, this fills `tested` and `tested_sentences`."""
    numbering, sentences_done = _Numbering(), 0
    for batch in batches:
        number, fields = batch.documents["number"], batch.documents["metadata"]
        started = pa.table({"number": number, "name": batch.document_names(), "fields": fields})
        session.run("INSERT INTO tested FROM started", started=started)

        lengths, part = batch.tokens.lengths, batch.paragraph
        if entry.kind != TEXT:  # Counts hold nothing that crosses a sentence's end.
            part = sentences_done + np.arange(len(lengths))
        sentences_done += len(lengths)
        place, unit = numbering.of(lengths, batch.document, part)
        rows = pa.table({"number": batch.document, "unit": unit, "place": place, "tokens": lengths})
        session.run("INSERT INTO tested_sentences FROM batch_sentences", batch_sentences=rows)
        if keep:
            keep(batch, place)

        ids = look_up(session, WORDS.of(entry), batch.tokens.words)
        if entry.closed:
            ids[ids == ABSENT] = UNKNOWN
        yield _Sentences(ids[batch.tokens.indices], lengths, batch.document, place)


def _held_sentences(session: Session, entry: Entry) -> Iterator[_Sentences]:
    numbering = _Numbering()
    [document_ids] = session.arrays(f"SELECT id FROM {DOCUMENTS.of(entry)} ORDER BY id")
    for page in pages(session, entry, ()):
        lengths, document = np.diff(page.offsets), document_ids.searchsorted(page.document)
        place, _ = numbering.of(lengths, document, document)
        yield _Sentences(page.columns[WORD], lengths, document, place)


def _bucket(hashes: Ints) -> Ints:
    """Each hash's index in the sieve."""
    return (hashes.view(np.uint32) >> (32 - _SIEVE_BITS)).astype(np.intp)


def _slices(batches: Iterable[_Sentences], width: int) -> Iterator[_Slice]:
    """The tokens in slices of a bounded size, which overlap so that no n-gram is cut."""
    ids: Ints = np.zeros(0, np.int32)
    document: Ints = np.zeros(0, np.int32)
    place: Ints = np.zeros(0, np.int64)
    lead = 0

    def first(count: int) -> _Slice:
        # One more token is read, to tell whether the last one ends its unit.
        opens_unit = np.append(True, np.diff(place[: count + 1]) != 1)
        indices = np.arange(len(opens_unit), dtype=np.int32)
        unit_start = np.maximum.accumulate(indices * opens_unit)
        reach = np.minimum(indices + 1 - unit_start, width)[:count]
        ends_unit = np.append(opens_unit[1:], True)[:count]
        return _Slice(ids[:count], document[:count], place[:count], reach, ends_unit, lead)

    for batch in batches:
        ids = np.concatenate([ids, batch.ids], dtype=np.int32)
        document = np.append(document, np.repeat(batch.document.astype(np.int32), batch.lengths))
        place = np.append(place, ranges(batch.place, batch.lengths))
        while len(ids) > TOKENS_AT_ONCE + MAX_SHARED_NGRAM:
            yield first(TOKENS_AT_ONCE + width - 1)
            ids, document, place = (each[TOKENS_AT_ONCE:] for each in (ids, document, place))
            lead = width - 1
    if len(ids) > lead:
        yield first(len(ids))
