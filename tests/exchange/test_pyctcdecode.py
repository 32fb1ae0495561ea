"""The manual's recipe for pyctcdecode, on held-out text with simulated acoustic noise.

The recipe replaces a module, so the manual marks it `py`, and test_docs.py does not run it.
"""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    not (find_spec("pyctcdecode") and find_spec("kenlm")), reason="needs pyctcdecode and kenlm"
)

MANUAL = Path(__file__).parents[2] / "docs/frozen.md"
LABELS = ["", " ", "'", *"abcdefghijklmnopqrstuvwxyz"]
WITH_KENLM = f"""
from pyctcdecode import build_ctcdecoder
decoder = build_ctcdecoder({LABELS}, "harbour.arpa")
"""
DECODING = """
import json, numpy
utterances = numpy.load("logits.npz").values()
print(json.dumps([decoder.decode(logits, beam_width=30) for logits in utterances]))
"""


def logits_of(text, rng):
    """A frame for each letter and a blank one after it. The right label usually wins."""
    spoken = [label for letter in text for label in (LABELS.index(letter), 0)]
    logits = rng.normal(scale=1.5, size=(len(spoken), len(LABELS)))
    logits[np.arange(len(spoken)), spoken] += 6
    return logits


def word_errors(said, heard):
    """The edit distance between two lists of words."""
    row = list(range(len(heard) + 1))
    for i, word in enumerate(said, 1):
        above, row = row, [i]
        for j, other in enumerate(heard, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (word != other)))
    return row[-1]


def decoded(program):
    """Each program has a process of its own, since pyctcdecode imports `kenlm` only once."""
    return json.loads(subprocess.check_output([sys.executable, "-c", program + DECODING]))


def test_the_recipe_decodes_as_well_from_ngm_as_kenlm_does_from_arpa(ptb, data):
    for name in ("harbour.ngm", "harbour.arpa"):
        ptb.export(name, order=3)
    lines = (line.strip() for line in (data / "ptb/ptb.test.txt").read_text().splitlines())
    texts = [line for line in lines if re.fullmatch("[a-z' ]{30,80}", line)][:20]
    rng = np.random.default_rng(0)
    np.savez("logits.npz", *(logits_of(text, rng) for text in texts))

    def error_rate(heard):
        pairs = zip(texts, heard, strict=True)
        errors = sum(word_errors(said.split(), each.split()) for said, each in pairs)
        return errors / sum(len(text.split()) for text in texts)

    recipe = re.search(r"### pyctcdecode.*?```py\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    heard = decoded(recipe)
    assert heard == decoded(WITH_KENLM)
    without_unigrams = decoded(recipe.replace(", unigrams=words", ""))
    assert error_rate(heard) < min(0.05, error_rate(without_unigrams) / 2)
