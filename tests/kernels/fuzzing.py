"""How long the fuzz tests run, and how they damage a file."""

import os

ROUNDS = int(os.environ.get("NGRAMDB_FUZZ_ROUNDS", "1"))


def damaged(data, rng, first=0):
    """The bytes, with a few runs of them from `first` on overwritten."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 3, 20])):
        place = rng.randrange(first, len(data) - 4)
        data[place : place + 4] = rng.choice([rng.randbytes(4), b"\xff" * 4, bytes(4)])
    return bytes(data)
