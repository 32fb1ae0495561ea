"""Build a store, or KenLM's model, for a suite."""

import shutil

from benchmarks.measuring import ngramdb, run

MIB, GB = 2**20, 10**9
TOKENISED = ("--tokenizer", "whitespace")


def has_kenlm():
    return all(map(shutil.which, ("lmplz", "query", "build_binary")))


def ingest(inputs, name, *arguments):
    store = inputs.work / f"{name}.duckdb"
    store.unlink(missing_ok=True)
    return store, ngramdb("ingest", "c", *arguments, "--db", store)


def lmplz(inputs, text, memory, arpa):
    return run("lmplz", "-o", 5, "-S", memory, "-T", inputs.work / "lmplz", stdin=text, stdout=arpa)
