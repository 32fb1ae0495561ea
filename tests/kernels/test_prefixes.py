"""The kernel that finds how much of a pattern stands at each place."""

import os
import random

import numpy as np

from ngramdb.kernels.prefixes import match_lengths


def test_match_lengths_equal_a_plain_comparison():
    rng = random.Random(0)
    for _ in range(300 * int(os.environ.get("NGRAMDB_FUZZ_ROUNDS", "1"))):
        lists = [rng.choices([4, 4, 4, 5], k=rng.randint(0, most)) for most in (12, 40)]
        pattern, text = (np.array(each, np.int32) for each in lists)
        own, lengths = np.empty_like(pattern), np.empty_like(text)
        match_lengths(pattern.data, own.data, pattern[1:].data, own.data)
        match_lengths(pattern.data, own.data, text.data, lengths.data)
        assert lengths.tolist() == [
            max(k for k in range(len(pattern) + 1) if lists[1][place : place + k] == lists[0][:k])
            for place in range(len(text))
        ]
