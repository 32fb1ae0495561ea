"""Time small jobs, warm and in 1 GB, and print their seconds as JSON: STORE TEXT."""

import json
import sys
from itertools import islice

import ngramdb
from benchmarks.exploring import median_seconds


def main(store, text):
    with open(text, encoding="utf-8") as lines:
        long = (words for words in map(str.split, lines) if len(words) > 10)
        sentences = list(islice(long, 0, 3000, 500))
    with ngramdb.connect(store, memory="1GB") as db:
        corpus, model = db["c"], db["c"].model()
        written = corpus.read(corpus.documents(limit=1)["document"][0], first=1000, limit=50)
        held = max(map(str.split, written["text"]), key=len)[:7]
        jobs = {
            "`top -n 3`": lambda _: corpus.top(3),
            "`info`": lambda _: corpus.info(),
            "`count` of seven new words": lambda words: corpus.count([words[2:9]]),
            "`count` of seven that occur": lambda _: corpus.count([held]),
            "20 lines of a rare word": lambda _: corpus.concordance("harpoon", limit=20),
            "20 lines of `the`": lambda _: corpus.concordance("the", limit=20),
            "`prob`": lambda words: model.prob(words[6], words[2:6]),
            "`next`": lambda words: model.next(words[5:9]),
            "Adding a sentence": lambda words: db.ingest("c", tokens=[words]),
        }
        print(json.dumps({name: median_seconds(job, sentences) for name, job in jobs.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
