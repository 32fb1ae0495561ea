"""Print the median seconds of a warm `Model.prob` and `Model.next`: STORE TEST_TEXT."""

import random
import statistics
import sys
import time
from pathlib import Path

import ngramdb


def main(store, text):
    sentences = [
        ["<s>", *line.split(), "</s>"] for line in Path(text).read_text("utf-8").splitlines()
    ]
    rng = random.Random(0)
    asked = []
    for sentence in rng.choices(sentences, list(map(len, sentences)), k=320):
        place = rng.randrange(1, len(sentence))
        asked.append((sentence[place], " ".join(sentence[:place][-4:])))
    with ngramdb.connect(store, read_only=True) as db:
        model = db["c"].model()
        for ask in (model.prob, lambda word, context: model.next(context)):
            seconds = []
            for word, context in asked:
                began = time.perf_counter()
                ask(word, context)
                seconds.append(time.perf_counter() - began)
            print(statistics.median(seconds[20:]))


if __name__ == "__main__":
    main(*sys.argv[1:])
