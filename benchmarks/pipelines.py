"""The other sides of the pipeline rows.

loop BINARY FOLDER OUT   Annotate shards as people do, with json and kenlm in two processes.
macro STORE TEXT         Print the seconds of `sentence_scores` and of `score`, on 50,000 rows.
"""

import json
import multiprocessing
import sys
from functools import partial
from itertools import islice
from pathlib import Path


def annotate(binary, out, shard):
    import kenlm

    model = kenlm.Model(binary)
    with open(shard, encoding="utf-8") as lines, open(out / shard.name, "w") as written:
        for record in map(json.loads, lines):
            sentences = record["text"].split("\n")
            log10 = sum(map(model.score, sentences))
            tokens = len(record["text"].split()) + len(sentences)
            record |= {"perplexity": 10 ** (-log10 / tokens), "log10": log10, "tokens": tokens}
            written.write(json.dumps(record) + "\n")


def loop(binary, folder, out):
    Path(out).mkdir()
    with multiprocessing.Pool(2) as pool:
        pool.map(partial(annotate, binary, Path(out)), sorted(Path(folder).iterdir()))


def macro(store, text):
    import pyarrow as pa

    import ngramdb
    from benchmarks.searches import seconds

    with open(text, encoding="utf-8") as lines:
        tokens = [line.split() for line in islice(lines, 50_000)]
    with ngramdb.connect(store, read_only=True) as db:
        scored = seconds(db["c"].model().score, tokens=tokens)

    import duckdb

    with duckdb.connect(store, read_only=True) as client:
        client.register("given", pa.table({"id": range(len(tokens)), "tokens": tokens}))
        client.execute("CREATE TEMP TABLE texts AS FROM given")
        query = "FROM sentence_scores('c', 'texts')"
        print(seconds(lambda: client.execute(query).df()), scored)


if __name__ == "__main__":
    {"loop": loop, "macro": macro}[sys.argv[1]](*sys.argv[2:])
