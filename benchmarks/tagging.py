"""Tagging, beside spaCy alone. As a program, this is spaCy's side: TEXT, a sentence a line."""

import os
import sys
from importlib.util import find_spec
from itertools import islice

from benchmarks.building import ingest
from benchmarks.measuring import ngramdb, run

MODEL = "en_core_web_sm"
SENTENCES = 5000


def tagging(inputs, table):
    """The first sentences of `books`, on all cores. Both sides leave the entity recogniser off."""
    if not find_spec(MODEL):
        print(f"spaCy's {MODEL} is not installed, so tagging is not measured.\n")
        return
    text = inputs.work / "to-tag.txt"
    lines = islice(inputs.lines(inputs.text("books", "train")), SENTENCES)
    text.write_text("".join(lines), "utf-8")
    store, _ = ingest(inputs, "other", text, "--sentences", "lines")
    later = ngramdb("tag", "c", "--tagger", MODEL, "--db", store)
    alone = run(sys.executable, "-m", "benchmarks.tagging", text)
    _, at_once = ingest(inputs, "other", text, "--sentences", "lines", "--tagger", MODEL)
    table.add("`tag`, beside spaCy's `pipe`", later.seconds, alone.seconds)
    table.add("`ingest --tagger`, beside spaCy's `pipe`", at_once.seconds, alone.seconds)


def main(text):
    import spacy

    nlp = spacy.load(MODEL, exclude=["ner"])
    with open(text, encoding="utf-8") as lines:
        docs = nlp.pipe(map(str.strip, lines), batch_size=100, n_process=os.cpu_count())
        print(sum(map(len, docs)))


if __name__ == "__main__":
    main(sys.argv[1])
