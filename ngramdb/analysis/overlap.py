"""How much of a text's n-grams a corpus already has, across the ends of its sentences too."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.arrays import Flags, Ints
from ngramdb.errors import check_whole
from ngramdb.models.record_fields import FIELDS, with_fields
from ngramdb.models.texts import Text, text_batches
from ngramdb.store import catalogue, ngrams
from ngramdb.store.catalogue import TEXT, Entry
from ngramdb.store.layout import ABSENT, NONE, UNKNOWN, columns, key
from ngramdb.store.session import Session
from ngramdb.store.sql import union_all
from ngramdb.store.stored_text import stored_ids
from ngramdb.store.tables import WORDS
from ngramdb.store.vocabulary import look_up
from ngramdb.threads.calls import report

MAX_N = 64

_MIXER = np.uint32(0x9E3779B1)
_SIEVE_BITS = 26
_TOKENS_AT_ONCE = 2**18


class _Run(NamedTuple):
    """Consecutive tokens. The first few only lead up to the others, as the last run's end."""

    ids: Ints
    document: Ints
    reach: Ints  # How many tokens, up to n, the token's unit has had so far.
    is_last: Flags  # In its unit.
    lead: int

    def rows(self, places: Ints, lengths: Ints | int, n: int) -> pa.Table:
        """The n-grams that end at the places, padded."""
        words = {
            name: np.where(i < lengths, self.ids.take(places - i, mode="clip"), NONE)
            for i, name in enumerate(key(n))
        }
        return pa.table({"number": self.document.take(places), **words})

    def marks(self, n: int) -> Iterator[tuple[int, Ints]]:
        """For each length, a hash of the n-gram that ends at each token."""
        ids, mixed = self.ids.view(np.uint32), np.zeros(len(self.ids), np.uint32)
        for i in range(min(n, len(ids))):
            mixed[i:] ^= ids[: len(ids) - i]
            mixed *= _MIXER
            yield i + 1, mixed.view(np.int32)


def overlap(session: Session, entry: Entry, text: Text, n: int) -> Iterator[pa.Table]:
    entry.require_counts("overlap")
    check_whole("`n`", n, 1, MAX_N)
    if n > entry.order:
        entry.require_sentences(f"overlap with `n` above {entry.order}")
    names = columns(key(n))
    empty = f"SELECT 0::BIGINT AS number, {columns(f'0 AS {w}' for w in key(n))} LIMIT 0"
    for table in ("tested_ngrams", "held_ngrams"):
        session.temporary(table, empty)
    sieve, lengths = _read_tested(session, entry, text, n)
    if entry.kind == TEXT:
        _read_held(session, entry, n, sieve, lengths)
    else:
        counted = union_all(
            f"SELECT -1, {columns(key(m))}{f', {NONE}' * (n - m)} FROM ({ngrams.counted(entry, m)})"
            for m in lengths | {n}
        )
        session.run(
            f"""INSERT INTO held_ngrams
            FROM (\n{counted}\n) counted(number, {names})
            SEMI JOIN tested_ngrams USING ({names})"""
        )

    is_itself = isinstance(text, str) and catalogue.get(session, text) == entry
    elsewhere = "first <> number OR last <> number" if is_itself else "true"
    rows = session.stream(
        f"""WITH shared AS (
        SELECT {names}, min(number) AS first, max(number) AS last FROM held_ngrams GROUP BY ALL
        ),
        totals AS (
        SELECT number, count(*) AS ngrams,
        count(first) FILTER ({elsewhere}) AS found
        FROM tested_ngrams
        LEFT JOIN shared USING ({names})
        GROUP BY number
        )
        SELECT document, coalesce(ngrams, 0) AS ngrams, coalesce(found, 0) AS found,
        totals.found / totals.ngrams AS share, fields AS "{FIELDS}"
        FROM tested
        LEFT JOIN totals USING (number)
        ORDER BY number"""
    )
    return with_fields(rows)


def _read_tested(session: Session, entry: Entry, text: Text, n: int) -> tuple[Flags, set[int]]:
    """Fill `tested` and `tested_ngrams`. Gives a sieve for those n-grams, and their lengths."""
    session.temporary("tested", "SELECT 0::BIGINT AS number, '' AS document, '' AS fields LIMIT 0")

    def sentences() -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        done = 0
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
            yield ids[batch.tokens.indices], batch.tokens.lengths, batch.document, part

    sieve = np.zeros(2**_SIEVE_BITS, bool)
    for run in _runs(sentences(), n):
        places = run.lead + np.flatnonzero(((run.reach == n) | run.is_last)[run.lead :])
        reach = run.reach.take(places)
        session.run("INSERT INTO tested_ngrams FROM found", found=run.rows(places, reach, n))
        for length, marks in run.marks(n):
            sieve[_bucket(marks.take(places[reach == length]))] = True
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
    done = 0
    sentences = (
        (ids, np.diff(offsets), document, np.zeros_like(document))
        for ids, offsets, document in stored_ids(session, entry)
    )
    for run in _runs(sentences, n):
        report("Searching", done / entry.tokens)
        done += len(run.ids) - run.lead
        found = []
        for length, marks in run.marks(max(lengths, default=0)):
            if length in lengths:
                places = run.lead + np.flatnonzero(sieve.take(_bucket(marks[run.lead :])))
                found.append(run.rows(places[run.reach.take(places) >= length], length, n))
        if found:
            session.run(
                "INSERT INTO held_ngrams SELECT DISTINCT * FROM found",
                found=pa.concat_tables(found),
            )


def _bucket(marks: Ints) -> Ints:
    return (marks.view(np.uint32) >> (32 - _SIEVE_BITS)).astype(np.intp)


def _runs(sentences: Iterable[tuple[Ints, Ints, Ints, Ints]], n: int) -> Iterator[_Run]:
    """`sentences` are ids, and each one's length, document and part of it. A part is a unit."""
    held = np.zeros((3, 0), np.int64)  # Each token's id, document and part.
    lead = 0

    def run(stop: int) -> _Run:
        ids, document, part = held[:, : stop + 1]
        opens = np.append(True, (np.diff(document) != 0) | (np.diff(part) != 0))
        places = np.arange(len(ids))
        reach = np.minimum(places + 1 - np.maximum.accumulate(places * opens), n)
        is_last = np.append(opens[1:], True)
        return _Run(
            ids[:stop].astype(np.int32), document[:stop], reach[:stop], is_last[:stop], lead
        )

    for ids, lengths, document, part in sentences:
        held = np.hstack([held, [ids, np.repeat(document, lengths), np.repeat(part, lengths)]])
        while held.shape[1] > _TOKENS_AT_ONCE + MAX_N:
            yield run(_TOKENS_AT_ONCE + n - 1)
            held, lead = held[:, _TOKENS_AT_ONCE:], n - 1
    if held.shape[1] > lead:
        yield run(held.shape[1])
