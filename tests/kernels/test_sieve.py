from collections import Counter

import numpy as np

from ngramdb.ingest.counting.singletons import are_alone
from tests.kernels.fuzzing import ROUNDS


def test_no_repeated_key_is_called_alone():
    rng = np.random.default_rng(1)
    for size in [0, 1, 2, 3, 50, 1000] * ROUNDS:
        pool = np.append(rng.integers(-(2**31), 2**31, size), [-(2**31), -1, 0, 2**31 - 1])
        keys = rng.choice(pool, size).astype(np.int32)
        uses = Counter(keys.tolist())
        assert all(uses[key] == 1 for key in keys[are_alone(keys)].tolist())


def test_most_distinct_keys_are_called_alone():
    keys = np.random.default_rng(2).choice(10**7, 2000, replace=False).astype(np.int32)
    assert are_alone(keys).mean() > 0.8
