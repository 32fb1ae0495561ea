"""Print, as JSON, the seconds of short calls here and in the `kenlm` module: NGM BINARY TEXT."""

import json
import sys
import time
from functools import partial
from pathlib import Path

import kenlm

import ngramdb
import ngramdb.kenlm


def one_by_one(score, lines):
    return [score(line) for line in lines]


def word_by_word(module, model, sentences):
    state, following = module.State(), module.State()
    for words in sentences:
        model.BeginSentenceWrite(state)
        for word in words:
            model.BaseScore(state, word, following)
            state, following = following, state


def seconds(work, items):
    """For all the items, a thousand at a time. The first pass only brings the pages in."""
    for _ in range(2):
        began = time.perf_counter()
        for first in range(0, len(items), 1000):
            work(items[first : first + 1000])
    return time.perf_counter() - began


def main(ngm, binary, text):
    lines = Path(text).read_text("utf-8").splitlines()
    sentences = [line.split() for line in lines]
    frozen, ours, theirs = ngramdb.load(ngm), ngramdb.kenlm.Model(ngm), kenlm.Model(binary)
    rows = {}
    for name, work in {
        "`log10`": partial(one_by_one, frozen.log10),
        "our `kenlm`": partial(one_by_one, ours.score),
        "`log10_many` of 1,000": frozen.log10_many,
    }.items():
        pair = seconds(work, lines), seconds(partial(one_by_one, theirs.score), lines)
        rows[f"A sentence by {name}, beside `kenlm.Model.score`"] = [s / len(lines) for s in pair]
    sides = partial(word_by_word, ngramdb.kenlm, ours), partial(word_by_word, kenlm, theirs)
    words = sum(map(len, sentences))
    name = "A word by our `BaseScore`, beside KenLM's"
    rows[name] = [seconds(side, sentences) / words for side in sides]
    print(json.dumps(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
