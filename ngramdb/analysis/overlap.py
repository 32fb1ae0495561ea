"""How much of a text's n-grams a corpus already has, across the ends of its sentences too.

This does not use the matcher, which takes a pass over the corpus for each pattern: a text has
millions of n-grams. Their hashes make a sieve, one pass keeps the corpus's n-grams that get through
it, and a join on the ids then decides.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.analysis.passages import as_written, find_runs
from ngramdb.commands import counting
from ngramdb.errors import check_whole
from ngramdb.models.live.texts import text_batches
from ngramdb.models.record_fields import FIELDS, with_fields
from ngramdb.models.texts import Text
from ngramdb.runtime.arrays import Flags, Ints, ranges
from ngramdb.runtime.calls import report
from ngramdb.runtime.pool import in_parallel
from ngramdb.store import catalogue, ngrams
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import ABSENT, NONE, UNKNOWN, columns, key
from ngramdb.store.pages import WORD, pages
from ngramdb.store.sql import union_all
from ngramdb.store.tables import DOCUMENTS, WORDS
from ngramdb.store.vocabulary import look_up

MAX_N = 64

_MIXER = np.uint32(0x9E3779B1)
_SIEVE_BITS = 26

TOKENS_AT_ONCE = 2**18  # How many tokens are hashed in one step.


# Their ids, and each one's length, document, and first token's place.
_Sentences = tuple[Ints, Ints, Ints, Ints]


class _Places:
    """Numbers a text's tokens, leaving a gap where a document or a part of it ends."""

    def __init__(self) -> None:
        self._next, self._last = 0, (-1, -1)

    def of(self, lengths: Ints, document: Ints, part: Ints) -> Ints:
        """The place of each sentence's first token. Calls go in the order of the text."""
        opens = (np.diff(document, prepend=self._last[0]) != 0) | (
            np.diff(part, prepend=self._last[1]) != 0
        )
        ends: Ints = self._next + np.cumsum(lengths + opens)
        if len(ends):
            self._next, self._last = int(ends[-1]), (int(document[-1]), int(part[-1]))
        return ends - lengths


class _Run(NamedTuple):
    """Consecutive tokens. The first few only lead up to the others, as the last run's end."""

    ids: Ints
    document: Ints
    place: Ints  # In the whole text, with a gap between units.
    reach: Ints  # How many tokens, up to n, the token's unit has had so far.
    is_last: Flags  # In its unit.
    lead: int

    def rows(self, places: Ints, lengths: Ints | int, n: int) -> pa.Table:
        """The n-grams that end at the places, padded."""
        words = {
            name: np.where(i < lengths, self.ids.take(places - i, mode="clip"), NONE)
            for i, name in enumerate(key(n))
        }
        return pa.table(
            {"number": self.document.take(places), "place": self.place.take(places), **words}
        )

    def hashes(self, n: int) -> Iterator[tuple[int, Ints]]:
        """For each length, a hash of the n-gram that ends at each token."""
        ids, mixed = self.ids.view(np.uint32), np.zeros(len(self.ids), np.uint32)
        for i in range(min(n, len(ids))):
            mixed[i:] ^= ids[: len(ids) - i]
            mixed *= _MIXER
            yield i + 1, mixed.view(np.int32)


def overlap(
    session: Session, entry: Entry, text: Text, options: counting.Overlap
) -> Iterator[pa.Table]:
    """A row for each document of the `text`, or for each passage that the corpus shares."""
    n, passages = options.n, options.passages
    entry.require_counts("overlap")
    check_whole("`n`", n, 1, MAX_N)
    if n > entry.order or passages:
        entry.require_sentences(
            "`passages`" if passages else f"overlap with `n` above {entry.order}"
        )
    names = columns(key(n))
    words = columns(f"0 AS {w}" for w in key(n))
    empty = f"SELECT 0::BIGINT AS number, 0::BIGINT AS place, {words} LIMIT 0"
    for table in ("tested_ngrams", "held_ngrams"):
        session.temporary(table, empty)
    sieve, lengths = _read_tested(session, entry, text, n, passages)
    if entry.kind == TEXT:
        _read_held(session, entry, n, sieve, lengths)
    else:
        counted = union_all(
            f"SELECT -1, 0, {columns(key(m) + [str(NONE)] * (n - m))} "
            f"FROM ({ngrams.counted(entry, m)})"
            for m in lengths | {n}
        )
        session.run(
            f"""INSERT INTO held_ngrams
            FROM (\n{counted}\n) counted(number, place, {names})
            SEMI JOIN tested_ngrams USING ({names})"""
        )

    is_itself = isinstance(text, str) and catalogue.get(session, text) == entry
    source = "if(first = number, last, first)" if is_itself else "first"
    session.temporary(
        "found_ngrams",
        f"""SELECT tested_ngrams.*, {source} AS source
        FROM tested_ngrams
        JOIN (
        SELECT {names}, min(number) AS first, max(number) AS last FROM held_ngrams GROUP BY ALL
        ) USING ({names})
        WHERE {"source <> number" if is_itself else "true"}""",
    )
    longest = "SELECT 0 AS number, 0 AS tokens LIMIT 0"
    if entry.kind == TEXT:
        find_runs(session, n, is_itself)
        longest = "SELECT number, max(tokens) AS tokens FROM runs GROUP BY number"
    if passages:
        return with_fields(as_written(session, entry))
    rows = session.stream(
        f"""SELECT document, coalesce(ngrams, 0) AS ngrams, coalesce(found, 0) AS found,
        coalesce(f.found, 0) / t.ngrams AS share,
        {"coalesce(tokens, 0)" if entry.kind == TEXT else "NULL"}::BIGINT AS longest,
        fields AS "{FIELDS}"
        FROM tested
        LEFT JOIN (SELECT number, count(*) AS ngrams FROM tested_ngrams GROUP BY 1) t USING (number)
        LEFT JOIN (SELECT number, count(*) AS found FROM found_ngrams GROUP BY ALL) f USING (number)
        LEFT JOIN ({longest}) USING (number)
        ORDER BY number"""
    )
    return with_fields(rows)


def _read_tested(
    session: Session, entry: Entry, text: Text, n: int, keeps_text: bool
) -> tuple[Flags, set[int]]:
    """Fill `tested` and `tested_ngrams`. Gives a sieve for those n-grams, and their lengths."""
    session.temporary("tested", "SELECT 0::BIGINT AS number, '' AS document, '' AS fields LIMIT 0")

    session.temporary(
        "tested_text", "SELECT 0::BIGINT AS place, '' AS text, [''] AS tokens LIMIT 0"
    )

    def sentences() -> Iterator[_Sentences]:
        done, places = 0, _Places()
        for batch in text_batches(session, entry, text):
            number, fields = batch.documents["number"], batch.documents["metadata"]
            started = pa.table({"number": number, "name": batch.document_names(), "fields": fields})
            session.run("INSERT INTO tested FROM started", started=started)
            ids = look_up(session, WORDS.of(entry), batch.tokens.words)
            if entry.closed:
                ids[ids == ABSENT] = UNKNOWN
            # Counts hold nothing that crosses a sentence's end.
            part = batch.paragraph if entry.kind == TEXT else done + np.arange(len(batch.line))
            done += len(batch.line)
            tokens = batch.tokens
            firsts = places.of(tokens.lengths, batch.document, part)
            if keeps_text:
                lists = tokens.lists()
                written = pa.table({"place": firsts, "text": batch.text, "tokens": lists})
                session.run("INSERT INTO tested_text FROM written", written=written)
            yield ids[tokens.indices], tokens.lengths, batch.document, firsts

    sieve = np.zeros(2**_SIEVE_BITS, bool)
    for run in _runs(sentences(), n):
        places = run.lead + np.flatnonzero(((run.reach == n) | run.is_last)[run.lead :])
        reach = run.reach.take(places)
        session.run("INSERT INTO tested_ngrams FROM found", found=run.rows(places, reach, n))
        for length, hashes in run.hashes(n):
            sieve[_bucket(hashes.take(places[reach == length]))] = True
    # A short unit is looked for whole only if its document has no n-gram at all.
    session.run(
        f"""DELETE FROM tested_ngrams
        WHERE w{n - 1} = {NONE}
        AND number IN (SELECT number FROM tested_ngrams WHERE w{n - 1} <> {NONE})"""
    )
    length_of = " + ".join(f"({w} <> {NONE})::INTEGER" for w in key(n))
    lengths = {
        length for (length,) in session.rows(f"SELECT DISTINCT {length_of} FROM tested_ngrams")
    }
    return sieve, lengths


def _read_held(session: Session, entry: Entry, n: int, sieve: Flags, lengths: set[int]) -> None:
    """Fill `held_ngrams` with the corpus's n-grams that pass the sieve, which few others do."""
    done, firsts = 0, _Places()
    [numbered] = session.arrays(f"SELECT id FROM {DOCUMENTS.of(entry)} ORDER BY id")

    def sentences() -> Iterator[_Sentences]:
        for page in pages(session, entry, ()):
            sizes, document = np.diff(page.offsets), numbered.searchsorted(page.document)
            yield page.columns[WORD], sizes, document, firsts.of(sizes, document, document)

    def sieved(run: _Run) -> tuple[int, list[pa.Table]]:
        found = []
        for length, hashes in run.hashes(max(lengths, default=0)):
            if length in lengths:
                places = run.lead + np.flatnonzero(sieve.take(_bucket(hashes[run.lead :])))
                found.append(run.rows(places[run.reach.take(places) >= length], length, n))
        return len(run.ids) - run.lead, found

    for size, found in in_parallel(sieved, _runs(sentences(), n), session.threads):
        report("Searching", done / entry.tokens)
        done += size
        if found:
            session.run("INSERT INTO held_ngrams FROM found", found=pa.concat_tables(found))


def _bucket(hashes: Ints) -> Ints:
    """Each hash's place in the sieve."""
    return (hashes.view(np.uint32) >> (32 - _SIEVE_BITS)).astype(np.intp)


def _runs(sentences: Iterable[_Sentences], n: int) -> Iterator[_Run]:
    """The tokens in runs of a bounded size. A unit is tokens with no gap in their places."""
    # Each token's id, document and place.
    held: list[Ints] = [np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.int64)]
    lead = 0

    def run(stop: int) -> _Run:
        ids, document, place = (each[: stop + 1] for each in held)
        opens = np.append(True, np.diff(place) != 1)
        places = np.arange(len(ids), dtype=np.int32)
        reach = np.minimum(places + 1 - np.maximum.accumulate(places * opens), n)
        is_last = np.append(opens[1:], True)
        return _Run(ids[:stop], document[:stop], place[:stop], reach[:stop], is_last[:stop], lead)

    for ids, lengths, document, firsts in sentences:
        more = ids, np.repeat(document.astype(np.int32), lengths), ranges(firsts, lengths)
        held = [np.concatenate(pair, dtype=pair[0].dtype) for pair in zip(held, more, strict=True)]
        while len(held[0]) > TOKENS_AT_ONCE + MAX_N:
            yield run(TOKENS_AT_ONCE + n - 1)
            held, lead = [each[TOKENS_AT_ONCE:] for each in held], n - 1
    if len(held[0]) > lead:
        yield run(len(held[0]))
