"""Print the median seconds of a warm `Model.prob`, `next` and `score`: STORE TEST_TEXT."""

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

    def asked():
        for sentence in rng.choices(sentences, list(map(len, sentences)), k=320):
            place = rng.randrange(1, len(sentence))
            yield sentence[place], " ".join(sentence[:place][-4:])

    def score(model, sentence):
        return model.score(text=" ".join(sentence))

    for ask, questions in (
        (lambda model, pair: model.prob(*pair), asked()),
        (lambda model, pair: model.next(pair[1]), asked()),
        # So few that the model does not freeze itself, and so many that most come after it has.
        (score, rng.sample(sentences, 100)),
        (score, rng.sample(sentences, 1000)),
    ):
        with ngramdb.connect(store, read_only=True) as db:
            model, seconds = db["c"].model(), []
            for question in questions:
                began = time.perf_counter()
                ask(model, question)
                seconds.append(time.perf_counter() - began)
        print(statistics.median(seconds[20:]))


if __name__ == "__main__":
    main(*sys.argv[1:])
