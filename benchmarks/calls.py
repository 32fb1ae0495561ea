"""Print a sentence's seconds by KenLM's `score`, `log10` and `log10_many`: NGM BINARY TEXT."""

import sys
import time
from pathlib import Path

import kenlm

import ngramdb


def main(ngm, binary, text):
    lines = Path(text).read_text("utf-8").splitlines()
    ours, theirs = ngramdb.load(ngm), kenlm.Model(binary)
    for score in (
        lambda some: [theirs.score(line) for line in some],
        lambda some: [ours.log10(line) for line in some],
        ours.log10_many,
    ):
        for _ in range(2):  # The first pass brings the pages in.
            began = time.perf_counter()
            for first in range(0, len(lines), 1000):
                score(lines[first : first + 1000])
        print((time.perf_counter() - began) / len(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
