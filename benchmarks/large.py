"""The suites for corpora that are many times the text, and for Spark."""

import json
import sys
from itertools import islice

from benchmarks.building import GB, MIB, TOKENISED, has_kenlm, ingest, lmplz
from benchmarks.measuring import ngramdb, run


def scale(inputs, table):
    """Ten times the text, in 1 GB."""
    limit, train = ("--memory", "1GB"), inputs.tenfold(inputs.train)
    _, once = ingest(inputs, "other", inputs.train, *TOKENISED, *limit)
    store, tenfold = ingest(inputs, "other", train, *TOKENISED, *limit)
    scored = ngramdb("perplexity", "c", inputs.tenfold(inputs.test), *limit, "--db", store)
    freezing = ngramdb("export", "c", inputs.work / "tenfold.ngm", *limit, "--db", store)
    frozen = ngramdb("perplexity", inputs.work / "tenfold.ngm", inputs.tenfold(inputs.test))
    table.add("Scoring the tenfold test text from the tenfold `.ngm` file", frozen.seconds)
    (inputs.work / "tenfold.ngm").unlink()
    table.add("Tenfold ingest in 1 GB, beside onefold", tenfold.seconds, once.seconds)
    table.add("Peak memory of ingest in 1 GB", once.peak_bytes / GB, unit="GB")
    for name, each in (("ingest", tenfold), ("scoring", scored), ("freezing", freezing)):
        table.add(f"Tenfold {name} in 1 GB", each.seconds)
        table.add(f"Peak memory of tenfold {name} in 1 GB", each.peak_bytes / GB, unit="GB")
    table.add("Tenfold size on disk", store.stat().st_size / MIB, unit="MiB")
    types = json.loads(ngramdb("info", "c", "--format", "json", "--db", store).output)
    table.add("Tenfold vocabulary", types[0]["types"] / 1e6, unit="million")
    table.add("Tenfold n-grams", sum(row["types"] for row in types) / 1e6, unit="million")
    store.unlink()
    if has_kenlm():
        other = lmplz(inputs, train, "1G", "/dev/null")
        table.add("Tenfold ingest in 1 GB, beside `lmplz -S 1G`", tenfold.seconds, other.seconds)
        peaks = tenfold.peak_bytes / GB, other.peak_bytes / GB
        table.add("Tenfold peak memory, beside `lmplz -S 1G`", *peaks, unit="GB")


def growth(inputs, table):
    """Small jobs on ten times the text, beside the same on the text itself; both in 1 GB."""
    limit, times = ("--memory", "1GB"), []
    for train in (inputs.train, inputs.tenfold(inputs.train)):
        store, built = ingest(inputs, "other", train, *TOKENISED, *limit)
        jobs = run(sys.executable, "-m", "benchmarks.jobs", store, inputs.test)
        times.append(json.loads(jobs.output))
    for name, seconds in times[1].items():
        table.add(f"{name}, beside onefold", 1000 * seconds, 1000 * times[0][name], unit="ms")
    extra = inputs.tenfold(inputs.one_percent())
    added = ngramdb("ingest", "c", extra, *limit, "--db", store)
    table.add("Adding 1% to the tenfold, beside its ingest", added.seconds, built.seconds)
    ngramdb("compact", "--db", store)  # Rows that were just appended would be easier to remove.
    removed = ngramdb(
        "remove", "c", "--document", extra, "--yes", "--no-wipe", *limit, "--db", store
    )
    table.add("Removing 1% of the tenfold, beside its ingest", removed.seconds, built.seconds)
    store.unlink()


def billion(inputs, table):
    """Fifty-three times the text, in 1.5 GB. It needs about 50 GB of disk."""
    limit, model = ("--memory", "1500MB"), inputs.work / "billion.ngm"

    def add(name, timed):
        table.add(name, timed.seconds)
        table.add(f"{name}: peak memory", timed.peak_bytes / GB, unit="GB")

    store, built = ingest(inputs, "billion", inputs.copies(inputs.train, 53), *TOKENISED, *limit)
    add("Ingest", built)
    table.add("The store", store.stat().st_size / GB, unit="GB")
    phrase = next(
        words for words in map(str.split, islice(inputs.lines(), 1000, None)) if words[9:]
    )
    for name, *command in (
        ("`top -n 3`", "top", "c", "-n", 3),
        ("`info`", "info", "c"),
        ("`count` of seven words that occur", "count", "c", "--literal", " ".join(phrase[:7])),
        ("20 lines of a rare word", "concordance", "c", "harpoon", "--limit", 20),
        ("20 lines of `the`", "concordance", "c", "the", "--limit", 20),
        ("`prob`", "prob", "c", "whale", "--context", "out of the white"),
        ("`next`", "next", "c", "in the middle of"),
        ("Adding a sentence", "ingest", "c", "--text", "it is one of the best of the whales ."),
        ("Freezing with `--prune 0,0,1`", "export", "c", model, "--prune", "0,0,1"),
    ):
        add(name, ngramdb(*command, *limit, "--db", store))
    table.add("The frozen file", model.stat().st_size / GB, unit="GB")
    add("Scoring the test text from that file", ngramdb("perplexity", model, inputs.test))


def spark(inputs, table):
    _, here = ingest(inputs, "other", inputs.train, *TOKENISED)
    for name, *options in (("Ingest",), ("Ingest with `--prune 0,0,1`", "--prune", "0,0,1")):
        store, there = ingest(
            inputs, "other", inputs.train, *TOKENISED, "--engine", "spark", *options
        )
        table.add(f"{name} on a local Spark, beside DuckDB", there.seconds, here.seconds)
        table.add(f"{name} on a local Spark: the store", store.stat().st_size / MIB, unit="MiB")
