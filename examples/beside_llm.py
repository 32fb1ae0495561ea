"""Mix an n-gram model into distilgpt2, and print the perplexities of a held-out book.

Usage: python beside_llm.py HELD_OUT_BOOK TRAINING_BOOK...
It needs torch, transformers and ngramdb[subwords].
"""

import re
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import ngramdb

LLM = "distilbert/distilgpt2"
WINDOW = 1024  # As many tokens as the LLM can see.
TUNING_WINDOWS, TEST_WINDOWS = 8, 20


def unwrapped(path):
    """A book with a paragraph a line, so that neither model gains by guessing line breaks."""
    paragraphs = re.split(r"\n\s*\n", Path(path).read_text("utf-8"))
    return "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def llm_probabilities(llm, ids):
    """The probability of each of the `ids` but the first, after those before it."""
    with torch.inference_mode():
        rows = llm(torch.tensor([ids])).logits[0, :-1].softmax(dim=-1).numpy()
    return rows[range(len(rows)), ids[1:]]


def ngram_probabilities(model, ids):
    """The same by the n-gram model, whose rows have the same columns."""
    rows = model.log10_next([ids[:length] for length in range(1, len(ids))])
    return 10 ** rows[range(len(rows)), ids[1:]]


def perplexity(probabilities):
    return np.exp(-np.log(probabilities).mean())


def main(held_out, *training):
    with ngramdb.connect() as db:
        books = [unwrapped(path) for path in training]
        corpus = db.ingest("books", texts=books, tokenizer=f"hf:{LLM}", sentences="none")
        model = corpus.model().freeze()

    llm = AutoModelForCausalLM.from_pretrained(LLM)
    ids = AutoTokenizer.from_pretrained(LLM)(unwrapped(held_out), verbose=False).input_ids
    starts = range(0, len(ids) - WINDOW + 1, WINDOW)[: TUNING_WINDOWS + TEST_WINDOWS]
    if len(starts) <= TUNING_WINDOWS:
        sys.exit(f"{held_out} is too short: it needs {(TUNING_WINDOWS + 1) * WINDOW} tokens.")
    windows = [ids[start : start + WINDOW] for start in starts]
    by_llm = np.array([llm_probabilities(llm, window) for window in windows], float)
    by_ngrams = np.array([ngram_probabilities(model, window) for window in windows], float)

    def mixed(weight):
        return (1 - weight) * by_llm + weight * by_ngrams

    # The weight is fitted on the book's opening, and tested on what follows.
    tuning, test = slice(TUNING_WINDOWS), slice(TUNING_WINDOWS, None)
    weight = min(np.linspace(0, 1, 101), key=lambda weight: perplexity(mixed(weight)[tuning]))
    print(f"Perplexity of {by_llm[test].size:,} tokens")
    print(f"  the LLM alone: {perplexity(by_llm[test]):.1f}")
    print(f"  the n-grams alone: {perplexity(by_ngrams[test]):.1f}")
    print(f"  mixed, with {weight:.2f} for the n-grams: {perplexity(mixed(weight)[test]):.1f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
