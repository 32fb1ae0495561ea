"""Spot rows that are alone in their group, so that they can go round the GROUP BY.

Most long n-grams occur once. A hash table spends far more on each than this sieve does.
"""

import numpy as np
import pyarrow as pa

from ngramdb.kernels.sieve import mark_alone
from ngramdb.runtime.arrays import Flags, Ints
from ngramdb.store.layout import key

_MIXER = np.uint32(0x9E3779B1)
_BYTES_A_KEY = 2  # That is eight buckets, so about one lone key in eight is missed.


def are_alone(keys: Ints) -> Flags:
    """For each 32-bit key, a flag that is true only if no other is equal to it."""
    marks, alone = np.zeros(_BYTES_A_KEY * len(keys) + 1, np.uint8), np.empty(len(keys), np.uint8)
    mark_alone(keys.data, marks.data, alone.data)
    return alone.view(bool)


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
    return rows.append_column("alone", pa.array(are_alone(mixed.view(np.int32))))
