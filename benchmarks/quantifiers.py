"""Print, as JSON, the seconds of patterns with quantifiers here and in spaCy: STORE TEXT."""

import json
import sys
import time
from pathlib import Path

import spacy
from spacy.matcher import Matcher
from spacy.tokens import Doc

import ngramdb
from benchmarks.searches import seconds

PATTERNS = {
    "(very|so|too)+ *{0,2} that": [
        {"ORTH": {"IN": ["very", "so", "too"]}, "OP": "+"},
        {"OP": "{0,2}"},
        {"ORTH": "that"},
    ],
    "the (!the){1,3} of": [
        {"ORTH": "the"},
        {"ORTH": {"NOT_IN": ["the"]}, "OP": "{1,3}"},
        {"ORTH": "of"},
    ],
}


def hits_among(matches):
    """How many of a sentence's matches are not within another."""
    hits = reached = 0
    for _, _, stop in sorted(matches, key=lambda match: (match[1], -match[2])):
        hits, reached = hits + (stop > reached), max(reached, stop)
    return hits


def main(store, text):
    corpus, vocabulary = ngramdb.connect(store, read_only=True)["c"], spacy.blank("en").vocab
    lines = Path(text).read_text("utf-8").splitlines()
    sentences = [Doc(vocabulary, line.split()) for line in lines]
    found = {}
    for pattern, tokens in PATTERNS.items():
        matcher = Matcher(vocabulary)
        matcher.add("pattern", [tokens])
        began = time.perf_counter()
        matches = [matcher(sentence) for sentence in sentences]
        theirs = time.perf_counter() - began
        if corpus.count(pattern)["count"][0] != sum(map(hits_among, matches)):
            sys.exit(f"The hits of {pattern} differ.")
        found[pattern] = seconds(corpus.count, pattern), theirs
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
