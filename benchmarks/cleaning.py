"""`dedup` beside datatrove's MinHash steps, and `decontaminate`.

Run as a program, with FOLDER and OUT, this is datatrove's side. It runs under $DATATROVE_PYTHON,
since datatrove and spaCy may need other versions of the libraries.
"""

import json
import os
import random
import shutil
import sys
from itertools import islice
from pathlib import Path

from benchmarks.building import GB, MIB, ingest
from benchmarks.measuring import ngramdb, run

RECORDS, SHARDS, LINES_EACH = 100_000, 4, 8


def pages(inputs, text, name, count):
    """Shards of records of eight sentences. A tenth are a recent record with a word or two lost."""
    folder = inputs.work / f"{inputs.corpus}.{name}"
    if not folder.exists():
        draft = folder.with_suffix(".partial")
        draft.mkdir(exist_ok=True)
        rng, lines, recent = random.Random(1), inputs.lines(text), []
        for shard in range(SHARDS):
            with open(draft / f"{shard}.jsonl", "w", encoding="utf-8") as file:
                for number in range(count // SHARDS):
                    if number % 10 == 9:
                        words = rng.choice(recent).split(" ")
                        page = " ".join(word for word in words if rng.random() > 0.01)
                    else:
                        page = "".join(islice(lines, LINES_EACH))
                        recent = [*recent[-999:], page]
                    file.write(json.dumps({"id": f"{shard}-{number}", "text": page}) + "\n")
        draft.rename(folder)
    return folder


def cleaning(inputs, table):
    """100,000 records, and ten times as many."""
    out = inputs.work / "cleaned"

    def cleaned(*arguments):
        shutil.rmtree(out, ignore_errors=True)
        return ngramdb(*arguments, "--output", f"{out}/")

    folder = pages(inputs, inputs.train, "pages", RECORDS)
    tenfold = pages(inputs, inputs.tenfold(inputs.train), "pages.10", 10 * RECORDS)
    near, other = cleaned("dedup", folder), None
    if python := os.environ.get("DATATROVE_PYTHON"):
        shutil.rmtree(out)
        other = run(python, "-m", "benchmarks.cleaning", folder, out).seconds
    table.add("`dedup` of 100,000 records, beside datatrove's MinHash", near.seconds, other)
    sizes = (sum(path.stat().st_size for path in each.iterdir()) for each in (tenfold, folder))
    table.add("Size of a million records, beside 100,000", *(s / MIB for s in sizes), unit="MiB")
    for way in ((), ("--substring", 50)):
        few, many = (
            cleaned("dedup", each, *way, "--memory", "256MB") for each in (folder, tenfold)
        )
        name = " ".join(map(str, ("dedup", *way)))
        table.add(f"`{name}` of a million records, beside 100,000", many.seconds, few.seconds)
        peaks = many.peak_bytes / GB, few.peak_bytes / GB
        table.add(f"Peak memory of that `{name}`", *peaks, unit="GB")
    store, _ = ingest(inputs, "other", inputs.questions())
    for way in ((), ("--cut",)):
        seconds = cleaned("decontaminate", "c", folder, *way, "--db", store).seconds
        table.add(f"`{' '.join(('decontaminate', *way))}` of 100,000 records", seconds)
    shutil.rmtree(out)


def datatrove(folder, out):
    """Its four steps with its default settings, each in two processes where it can be."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.dedup import minhash
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    signatures, buckets, clusters = (f"{out}/{name}" for name in ("hashes", "pairs", "clusters"))
    writer = JsonlWriter(f"{out}/kept", compression=None)
    steps = (
        (SHARDS, [JsonlReader(folder), minhash.MinhashDedupSignature(signatures)]),
        (minhash.MinhashConfig().num_buckets, [minhash.MinhashDedupBuckets(signatures, buckets)]),
        (1, [minhash.MinhashDedupCluster(buckets, clusters)]),
        (SHARDS, [JsonlReader(folder), minhash.MinhashDedupFilter(clusters), writer]),
    )
    for number, (tasks, step) in enumerate(steps):
        logs = str(Path(out, "logs", str(number)))
        LocalPipelineExecutor(step, tasks, min(tasks, 2), logs, start_method="fork").run()


if __name__ == "__main__":
    datatrove(*sys.argv[1:])
