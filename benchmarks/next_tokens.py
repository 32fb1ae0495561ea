"""Print, as JSON, the seconds of next-token distributions here and in tokengrams.

The arguments are MODEL TRAIN TEST. tokengrams' index is kept beside the model.
"""

import json
import random
import statistics
import sys
import time
from itertools import chain, islice
from pathlib import Path

import numpy as np
from tokengrams import InMemoryIndex
from tokenizers import Tokenizer

import ngramdb

GPT2 = "openai-community/gpt2"
BATCHES, CONTEXTS = 100, 32


def ids_of(path, tokenizer):
    """The ids of a text's lines, each of which is followed by the end-of-text piece."""
    end, parts = tokenizer.token_to_id("<|endoftext|>"), []
    with open(path, encoding="utf-8") as file:
        while lines := [line.strip() for line in islice(file, 10_000)]:
            encoded = tokenizer.encode_batch_fast(lines)
            parts.append(np.fromiter(chain(*([*each.ids, end] for each in encoded)), "<u2"))
    return np.concatenate(parts)


def their_index(model, train, tokenizer):
    tokens, table = Path(model).with_suffix(".tokens"), Path(model).with_suffix(".suffixes")
    width = tokenizer.get_vocab_size()
    if not table.exists():
        ids_of(train, tokenizer).tofile(tokens)
        InMemoryIndex.from_token_file(str(tokens), vocab=width).save_index(str(table))
    return InMemoryIndex.from_disk(str(tokens), str(table), vocab=width)


def seconds(call, contexts):
    """The time of one call, which includes freeing its result."""
    began = time.perf_counter()
    call(contexts)
    return time.perf_counter() - began


def main(path, train, test):
    tokenizer = Tokenizer.from_pretrained(GPT2)
    model, index = ngramdb.load(path), their_index(path, train, tokenizer)
    ids, length = ids_of(test, tokenizer).tolist(), model.order - 1
    places = iter(random.Random(0).sample(range(len(ids) - length), BATCHES * CONTEXTS))
    batches = [[ids[at : at + length] for at in islice(places, CONTEXTS)] for _ in range(BATCHES)]
    first = seconds(model.log10_next, batches[0])
    sums = (10.0 ** model.log10_next(batches[0])).sum(axis=1)
    if abs(sums - 1).max() > 1e-4:
        sys.exit("A row of log10_next does not sum to one.")
    pairs = [
        (seconds(model.log10_next, batch), seconds(index.batch_count_next, batch))
        for batch in batches[1:]
    ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(json.dumps({"first": first, "ours": ours, "theirs": theirs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
