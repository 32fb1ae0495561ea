"""Remove the records whose set of n-grams is much like an earlier record's.

Records that share a band of least hashes are a group. Each is compared with only a few earlier
members of its groups, so a page that occurs a million times costs a million comparisons. The
comparison itself is of the tokens, and uses no hash.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ngramdb.pipelines.cleaning.record_tokens import Hashes, ngram_hashes, ngram_starts
from ngramdb.pipelines.dedup.grouping import group_by_hash
from ngramdb.pipelines.dedup.ledger import Ledger, batches_by_size
from ngramdb.pipelines.dedup.minhash import Bands
from ngramdb.pipelines.dedup.spelled import token_hashes, tokens_in
from ngramdb.runtime.arrays import Floats, Ints, as_numpy, offsets_of
from ngramdb.runtime.calls import report
from ngramdb.runtime.pool import in_parallel
from ngramdb.store.connection.session import Session
from ngramdb.store.layout import columns, key
from ngramdb.text.tokens import Tokens

N = 5
_NEIGHBOURS = 4  # A record's candidates include so many of those just before it in each group.
_MOST_CANDIDATES = 8  # How many it is compared with, beyond the first.

_WITH_EARLIEST = """SELECT place AS record, min(first) AS source
    FROM repeats
    WHERE place > first
    GROUP BY record
    ORDER BY source, record"""

# Pages of one template fill large groups, and are most like the page that adds least to it. A copy
# of one of them also shares small groups with it, so a small group counts for more.
_WITH_LIKELIEST = f"""WITH members AS (
    SELECT hash, record, first, uses, size, is_kept
    FROM repeats JOIN records ON record = place
    ),
    candidates AS (
    SELECT record, uses, unnest(list_distinct([
    first,
    min(size << 32 | record) OVER earlier & {2**32 - 1},
    {columns(f"lag(record, {back}) OVER earlier" for back in range(1, _NEIGHBOURS + 1))}
    ])) AS source
    FROM members
    WHERE hash IN (SELECT hash FROM members WHERE is_kept AND record > first)
    WINDOW earlier AS (
    PARTITION BY hash ORDER BY record ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
    QUALIFY is_kept AND record > first
    ),
    ranked AS (
    SELECT record, source, sum({2**40} // uses) AS evidence
    FROM candidates
    GROUP BY record, source
    QUALIFY source > min(source) OVER (PARTITION BY record)
    )
    SELECT record, source
    FROM ranked
    QUALIFY row_number() OVER (PARTITION BY record ORDER BY evidence DESC, source)
    <= {_MOST_CANDIDATES}
    ORDER BY source, record"""

_SIMILARITIES = f"""WITH sets AS MATERIALIZED (SELECT DISTINCT * FROM ngrams),
    sizes AS (SELECT record, count(*) AS size FROM sets GROUP BY record),
    shared AS (
    SELECT pair, count(*) AS ngrams
    FROM (FROM pairs JOIN sets USING (record))
    SEMI JOIN (SELECT record AS source, {columns(key(N))} FROM sets)
    USING (source, {columns(key(N))})
    GROUP BY pair
    )
    SELECT pair, ngrams / (own.size + other.size - ngrams) AS similarity
    FROM shared
    JOIN pairs USING (pair)
    JOIN sizes own ON own.record = pairs.record
    JOIN sizes other ON other.record = pairs.source"""


class _Pairs(NamedTuple):
    """Records, each with an earlier one that it may repeat."""

    records: Ints
    sources: Ints


def remove_near_copies(session: Session, ledger: Ledger, threshold: float) -> None:
    """Remove the `ledger`'s records that reach the `threshold` of similarity to an earlier one."""
    bands = Bands.for_threshold(threshold)

    def hashed(records: Ints) -> tuple[Hashes, Ints]:
        tokens = _padded(tokens_in(ledger.spelled(records)))
        ngrams = ngram_hashes(token_hashes(tokens), N)
        starts, offsets = ngram_starts(tokens.offsets, N), offsets_of(tokens.lengths - N + 1)
        return bands.hashes(ngrams[starts], offsets).ravel(), np.tile(records, bands.count)

    batches = in_parallel(hashed, ledger.kept("Hashing n-grams"), session.threads)
    group_by_hash(session, batches, len(ledger) * bands.count, ledger.folder)
    _remove_similar(session, ledger, _WITH_EARLIEST, threshold)
    _list_records(session, ledger)
    _remove_similar(session, ledger, _WITH_LIKELIEST, threshold)


def _list_records(session: Session, ledger: Ledger) -> None:
    """Fill the table `records` with each `record`, its `size` in tokens and if it `is_kept`."""
    session.temporary(
        "records", "SELECT 0::BIGINT AS record, 0::BIGINT AS size, true AS is_kept LIMIT 0"
    )
    for records in ledger.numbers():
        size, is_kept = ledger.tokens[records], ledger.are_kept(records)
        listed = pa.table({"record": records, "size": size, "is_kept": is_kept})
        session.run("INSERT INTO records FROM listed", listed=listed)


def _remove_similar(session: Session, ledger: Ledger, query: str, threshold: float) -> None:
    """Compare the pairs of a `query`, in the order of their sources, and act on the similar."""

    def batches() -> Iterator[_Pairs]:
        for rows in session.stream(query):
            records, sources = as_numpy(rows["record"]), as_numpy(rows["source"])
            is_new_source = np.diff(sources, prepend=-1) != 0
            sizes = ledger.sizes[records] + np.where(is_new_source, ledger.sizes[sources], 0)
            for some in batches_by_size(sizes):
                report("Comparing records", sources[some.start] / len(ledger))
                yield _Pairs(records[some], sources[some])

    def similar(pairs: _Pairs) -> _Pairs:
        with session.aside() as other:
            is_similar = _similarities(other, ledger, pairs) >= threshold
        return _Pairs(pairs.records[is_similar], pairs.sources[is_similar])

    for pairs in in_parallel(similar, batches(), session.threads):
        ledger.remove(pairs.records, "near", pairs.sources)


def _similarities(session: Session, ledger: Ledger, pairs: _Pairs) -> Floats:
    """The Jaccard similarity of each pair's sets of n-grams."""
    records = np.union1d(*pairs)
    tokens = _padded(tokens_in(ledger.spelled(records)))
    starts = ngram_starts(tokens.offsets, N)
    words = {name: tokens.indices[starts + N - 1 - back] for back, name in enumerate(key(N))}
    numbers = np.arange(len(pairs.records))
    sharing, found = session.arrays(
        _SIMILARITIES,
        ngrams=pa.table({"record": np.repeat(records, tokens.lengths - N + 1), **words}),
        pairs=pa.table({"pair": numbers, "record": pairs.records, "source": pairs.sources}),
    )
    similarities = np.zeros(len(numbers))
    similarities[sharing] = found
    return similarities


def _padded(tokens: Tokens) -> Tokens:
    """A record of under N tokens is one n-gram, so empty words fill it up."""
    lacking = np.maximum(N - tokens.lengths, 0)
    if not lacking.any():
        return tokens
    indices = np.insert(tokens.indices, np.repeat(tokens.offsets[1:], lacking), len(tokens.words))
    words = pa.concat_arrays([tokens.words, pa.array([""])])
    return Tokens(words, indices, offsets_of(tokens.lengths + lacking))
