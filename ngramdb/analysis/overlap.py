"""How much of a text's n-grams a corpus already has."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ngramdb.counting.windows import Padded
from ngramdb.errors import check_whole
from ngramdb.inference.texts import Text, text_batches
from ngramdb.store import ngrams
from ngramdb.store.catalogue import Entry
from ngramdb.store.layout import ABSENT, NONE, UNKNOWN, columns, key
from ngramdb.store.store import Store
from ngramdb.store.vocabulary import look_up, words_of

MAX_N = 64


def overlap(store: Store, entry: Entry, text: Text, n: int) -> Iterator[pa.Table]:
    entry.require_counts("overlap")
    check_whole("-n", n, 1, MAX_N)
    if n > entry.order:
        entry.require_sentences(f"overlap with -n above {entry.order}")
    names = columns(key(n))
    store.temporary("tested", "SELECT 0::BIGINT AS number, '' AS document LIMIT 0")
    store.temporary(
        "tested_ngrams",
        f"SELECT 0::BIGINT AS number, {columns(f'0 AS {w}' for w in key(n))} LIMIT 0",
    )
    for batch in text_batches(store, entry, text):
        started = pa.table({"number": batch.documents["number"], "name": batch.document_names()})
        store.run("INSERT INTO tested FROM started", started=started)
        ids = look_up(store, words_of(entry), batch.tokens.words)
        if entry.closed:
            ids = np.where(ids == ABSENT, UNKNOWN, ids)
        laid = Padded.of(ids[batch.tokens.indices], batch.tokens.offsets, n, start=False, end=False)
        for places in laid.places(with_start=False):
            places = places[laid.flat[places - (n - 1)] != NONE]
            number = batch.document[laid.sentence_of(places)]
            windows = pa.table({"number": number, **laid.windows(places).columns()})
            store.run("INSERT INTO tested_ngrams FROM windows", windows=windows)

    held = ngrams.counted(entry, n) if n <= entry.order else ngrams.occurrences(entry, n)
    return store.stream(
        f"""WITH shared AS (
        SELECT DISTINCT {names}, true AS is_found
        FROM (\n{held}\n)
        SEMI JOIN tested_ngrams USING ({names})
        ),
        totals AS (
        SELECT number, count(*) AS ngrams, count(is_found) AS found
        FROM tested_ngrams
        LEFT JOIN shared USING ({names})
        GROUP BY number
        )
        SELECT document, coalesce(ngrams, 0) AS ngrams, coalesce(found, 0) AS found,
        totals.found / totals.ngrams AS share
        FROM tested
        LEFT JOIN totals USING (number)
        ORDER BY number"""
    )
