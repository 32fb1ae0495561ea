"""Print, as JSON, the seconds of `correct` and of symspellpy's lookups: MODEL TRAINING TEST."""

import json
import random
import statistics
import string
import sys
import time
from collections import Counter
from pathlib import Path

from symspellpy import SymSpell, Verbosity

import ngramdb

CALLS, SENTENCES = 5, 900


def with_slip(word, chance):
    """A tenth of the words of three letters or more get a lost, swapped, added or changed one."""
    if len(word) < 3 or not word.isalpha() or chance.random() >= 0.1:
        return word
    at, letter = chance.randrange(len(word) - 1), chance.choice(string.ascii_lowercase)
    one, two = word[at : at + 2]
    slips = two, two + one, one + letter + two, one + letter
    return word[:at] + chance.choice(slips) + word[at + 2 :]


def speller_of(training):
    speller = SymSpell(max_dictionary_edit_distance=2)
    with open(training, encoding="utf-8") as lines:
        counts = Counter(word for line in lines for word in line.split())
    for word, count in counts.items():
        if word.isalpha():
            speller.create_dictionary_entry(word, count)
    return speller


def main(path, training, test):
    model, speller, chance = ngramdb.load(path), speller_of(training), random.Random(0)
    sentences = chance.sample(Path(test).read_text("utf-8").splitlines(), CALLS * SENTENCES)
    ours, theirs = [], []
    for call in range(CALLS):  # Each has a new text, so that no side can remember an answer.
        typed = [[with_slip(w, chance) for w in line.split()] for line in sentences[call::CALLS]]
        text = "\n".join(map(" ".join, typed))
        words = [word for line in typed for word in line if word.isalpha()]
        began = time.perf_counter()
        model.correct(text=text)
        between = time.perf_counter()
        for word in words:
            speller.lookup(word, Verbosity.TOP)
        ours.append(between - began)
        theirs.append(time.perf_counter() - between)
    warm = {"ours": statistics.median(ours[1:]), "theirs": statistics.median(theirs[1:])}
    print(json.dumps(warm | {"first": ours[0]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
