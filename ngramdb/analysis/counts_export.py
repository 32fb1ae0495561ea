"""Write a corpus's counts as text or Parquet."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ngramdb.commands.groups import StrPath
from ngramdb.ingest.counting.thresholds import thresholds
from ngramdb.runtime.calls import report
from ngramdb.runtime.files.atomic import replacing
from ngramdb.store import ngrams
from ngramdb.store.catalogue import Entry
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import FIRST_WORD, columns, key
from ngramdb.store.tables import COUNTS, WORDS
from ngramdb.store.vocabulary import spellings
from ngramdb.text.ngram_files.formats import PARQUET_FILE, format_of
from ngramdb.text.ngram_files.spelling import for_file
from ngramdb.text.ngram_files.writing import Speller, write_lines

_SCHEMA = pa.schema([("ngram", pa.string()), ("count", pa.int64()), ("n", pa.int32())])


def export_counts(
    session: Session, entry: Entry, path: StrPath, order: int | None, prune: Sequence[int] | None
) -> None:
    """Write a corpus's counts to `path`, up to `order` and without those that `prune` cuts."""
    entry.require_counts("exporting counts")
    order = entry.order if order is None else order
    entry.require_order("`order`", order)
    cuts = list(enumerate(thresholds(prune, order), 1))
    speller = Speller(for_file(spellings(session, WORDS.of(entry)), entry.settings))
    with replacing(path) as file:
        if format_of(path) != PARQUET_FILE:
            for n, threshold in cuts:
                lines = partial(speller.count_lines, n)
                write_lines(file, _rows(session, entry, n, threshold), lines, session.threads)
            return
        import pyarrow.parquet as pq

        with pq.ParquetWriter(file, _SCHEMA, compression="zstd") as writer:
            for n, threshold in cuts:
                for rows in _rows(session, entry, n, threshold):
                    ngram = speller.ngrams(n, rows)
                    fields = [ngram, rows["count"], np.full(rows.num_rows, n, np.int32)]
                    writer.write_table(pa.table(fields, schema=_SCHEMA))


def _rows(session: Session, entry: Entry, n: int, threshold: int) -> Iterator[pa.Table]:
    report("Writing", (n - 1) / entry.order)
    kept = f"count > {threshold}"
    if n == 1:
        kept += f" OR w0 < {FIRST_WORD}"
    rows = f"FROM (\n{ngrams.counted(entry, n, markers=True)}\n) WHERE {kept}"
    if n == 1 and not threshold:  # The unused words of a closed vocabulary count in V.
        rows += f"""\nUNION ALL
            SELECT id, 0 FROM {WORDS.of(entry)}
            WHERE id >= {FIRST_WORD}
            AND id NOT IN (SELECT w0 FROM {COUNTS[1].of(entry)})"""
    return session.stream(f"FROM (\n{rows}\n) ORDER BY {columns(reversed(key(n)))}", rows=122_880)
