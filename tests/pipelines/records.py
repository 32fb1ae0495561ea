"""Seeded corpora of records, and the plain ways to read and compare them."""

import json
import random
from pathlib import Path

TOKENISED = {"tokenizer": "whitespace"}


def some_words(rng, count, vocabulary=2000):
    return [f"w{int(vocabulary ** rng.random())}" for _ in range(count)]


def edited(rng, words, share):
    """A copy in which about that share of the words is changed, lost or doubled."""
    copy = []
    for word in words:
        if rng.random() >= share:
            copy.append(word)
        else:
            copy += rng.choice([[], [word, word], [f"x{rng.randrange(10**6)}"]])
    return copy


def with_planted_copies(seed, count):
    """Lists of words, of which about half are an earlier one with few or many edits."""
    rng, records = random.Random(seed), []
    for _ in range(count):
        if records and rng.random() < 0.5:
            share = rng.choice([0, 0.005, 0.01, 0.02, 0.03, 0.1])
            records.append(edited(rng, rng.choice(records), share))
        else:
            records.append(some_words(rng, rng.choice([1, 3, 5, 12, 60, 150, 300])))
    return records


def write_shards(texts, shards=3, folder="crawl"):
    """Write the texts in order, each with its place as `id`, and give each one's name."""
    Path(folder).mkdir(exist_ok=True)
    size, names = -(-len(texts) // shards), []
    for shard in range(shards):
        own = list(enumerate(texts))[shard * size : (shard + 1) * size]
        lines = (json.dumps({"id": place, "text": text}) + "\n" for place, text in own)
        Path(folder, f"{shard}.jsonl").write_text("".join(lines))
        names += [f"{shard}.jsonl:{line}" for line in range(1, len(own) + 1)]
    return names


def read_records(path):
    paths = sorted(Path(path).glob("*.jsonl")) if Path(path).is_dir() else [Path(path)]
    return [json.loads(line) for each in paths for line in each.read_bytes().splitlines()]


def ngrams(words, n):
    return [tuple(words[start : start + n]) for start in range(len(words) - n + 1)]
