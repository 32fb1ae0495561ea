"""How many n-grams there are, and how many have each count."""

import logging

import pyarrow as pa

from ngramdb.commands import counting
from ngramdb.models.live.methods.katz import Katz
from ngramdb.models.live.methods.kneser_ney import KneserNey
from ngramdb.models.live.methods.simple_good_turing import smoothed_counts
from ngramdb.models.live.part import levels_of
from ngramdb.store import ngrams
from ngramdb.store.catalogue import ARPA, Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import START
from ngramdb.store.tables import ARPA_LINES, COUNTS, SPECTRA

log = logging.getLogger("ngramdb")


def info(session: Session, entry: Entry) -> pa.Table:
    """For each `n`: `types`, `total` and `singletons`. An ARPA file gives only its types."""
    if entry.kind == ARPA:
        return session.table(
            f"""SELECT n, count(*) AS types, NULL::BIGINT AS total, NULL::BIGINT AS singletons
            FROM {ARPA_LINES.of(entry)}
            GROUP BY n
            ORDER BY n"""
        )
    for method in (KneserNey(), Katz()) if entry.tokens else ():
        levels = levels_of(session, entry, method, entry.order, entry.vocabulary_size)
        if note := method.note_on_fallback(levels, entry.name):
            log.info("%s", note)
    # The spectra leave out the start marker, which is never predicted.
    return session.table(
        f"""SELECT n, coalesce(sum(types), 0)::BIGINT AS types,
        coalesce(sum(count * types), 0)::BIGINT AS total,
        coalesce(sum(types) FILTER (count = 1), 0)::BIGINT AS singletons
        FROM (SELECT range::INTEGER AS n FROM range(1, {entry.order + 1}))
        LEFT JOIN (
        SELECT n, count, types FROM {SPECTRA.of(entry)}
        UNION ALL
        SELECT 1, count, 1 FROM {COUNTS[1].of(entry)} WHERE w0 = {START}
        ) USING (n)
        GROUP BY n
        ORDER BY n"""
    )


def spectrum(session: Session, entry: Entry, options: counting.Spectrum) -> pa.Table:
    """How many n-grams have each count, with the counts that Good-Turing puts in its place."""
    entry.require_counts("spectrum")
    entry.require_order("`n`", options.n)
    counts = f"""SELECT count, count(*) AS types
        FROM (\n{ngrams.counted(entry, options.n, markers=options.markers)}\n)
        WHERE w0 <> {START}
        GROUP BY count"""
    columns = "count, types, turing, smoothed"
    if options.fit:
        columns += ", averaged, line, slope"
    return session.table(f"SELECT {columns} FROM (\n{smoothed_counts(counts)}\n) ORDER BY count")


def unseen_mass(spectrum: pa.Table) -> float:
    """N_1 / N: the share of a spectrum's n-grams that were seen once."""
    pairs = dict(zip(spectrum["count"].to_pylist(), spectrum["types"].to_pylist(), strict=True))
    total = sum(count * types for count, types in pairs.items())
    return float(pairs.get(1, 0) / total) if total else 0.0
