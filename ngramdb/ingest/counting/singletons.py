"""Spot rows that are alone in their group, so that they can go round the GROUP BY.

Most long n-grams occur once. A hash table spends far more on each than this sieve does.
"""

import numpy as np
import pyarrow as pa

from ngramdb.store.layout import key

_MIXER = np.uint32(0x9E3779B1)


def with_alone(rows: pa.Table, n: int) -> pa.Table:
    """The rows with a column `alone`, which is true only if no other row has the same n-gram."""
    mixed = np.zeros(rows.num_rows, np.uint32)
    for name in key(n):
        done = 0
        for chunk in rows[name].chunks:
            part = mixed[done : done + len(chunk)]
            part ^= chunk.to_numpy().view(np.uint32)
            part *= _MIXER
            done += len(chunk)
    bits = min((2 * rows.num_rows + 1).bit_length(), 24)
    bucket = (mixed >> (32 - bits)).astype(np.intp)

    # Of the rows in one bucket, all but one are overwritten, and those mark it as shared.
    places, last = np.arange(rows.num_rows, dtype=np.int32), np.empty(2**bits, np.int32)
    last[bucket] = places
    shared = np.zeros(2**bits, bool)
    shared[bucket.compress(last.take(bucket) != places)] = True
    return rows.append_column("alone", pa.array(~shared.take(bucket)))
