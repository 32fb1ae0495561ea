"""Quantised .ngm files."""

import os

import numpy as np
import pytest
from pytest import approx

import ngramdb
from ngramdb import OptionError
from tests.corpora import as_text, random_sentences

TEXTS = as_text(random_sentences(7, 40, 45)).splitlines()


@pytest.fixture(scope="module")
def corpus():
    with ngramdb.connect() as db:
        db.ingest("other", tokens=random_sentences(1, 60, 8), order=3)
        yield db.ingest("c", tokens=random_sentences(2, 600, 40), order=4)


def tokens(model):
    return model.score(text=TEXTS, per="token")


@pytest.mark.parametrize(
    "options",
    [{}, {"order": 1}, {"smoothing": "mle"}, {"mix": "other"}, {"max_ngrams": 900}],
    ids=str,
)
def test_a_model_with_fewer_numbers_than_levels_loses_nothing(corpus, options):
    corpus.export("whole.ngm", **options)
    corpus.export("small.ngm", quantize=16, **options)
    assert tokens(ngramdb.load("small.ngm")).equals(tokens(ngramdb.load("whole.ngm")))


@pytest.mark.parametrize("bits", [4, 5, 8])
def test_every_ngram_stays_and_its_number_is_near(corpus, bits):
    whole, small = tokens(corpus.model()), tokens(corpus.model().freeze(quantize=bits))
    assert list(small.matched) == list(whole.matched)
    # The numbers span less than 4, and a token has at most four of them.
    assert 0 < np.abs(small.log10 - whole.log10).max() < 4 * 4 / 2**bits


@pytest.mark.parametrize(("name", "pruning"), [("m.arpa", {}), ("m.ngm", {"max_ngrams": 2000})])
def test_a_quantised_file_can_be_written_out_again(corpus, name, pruning):
    small = corpus.model().freeze(quantize=6, **pruning)
    small.export(name)
    assert ngramdb.load(name).log10_many(TEXTS) == approx(small.log10_many(TEXTS), rel=1e-6)


def test_eight_bits_keep_the_perplexity_in_under_half_the_size(ptb, data):
    ptb.export("whole.ngm", order=3)
    ngramdb.load("whole.ngm").export("small.ngm", quantize=8)
    found = ngramdb.load("small.ngm").perplexity(data / "ptb/ptb.test.txt").perplexity
    assert found == approx(148.28134, rel=0.005)
    assert os.path.getsize("small.ngm") < 0.4 * os.path.getsize("whole.ngm")


@pytest.mark.parametrize(
    ("name", "bits", "message"),
    [
        ("m.ngm", 3, "from 4 to 16"),
        ("m.ngm", 0, "from 4 to 16"),
        ("m.ngm", 17, "from 4 to 16"),
        ("m.arpa", 8, "is for an .ngm file"),
        ("m.counts", 8, "is for an .ngm file"),
    ],
)
def test_what_cannot_be_quantised_is_refused(corpus, name, bits, message):
    with pytest.raises(OptionError, match=message):
        corpus.export(name, quantize=bits)


def test_a_model_is_not_quantised_over_its_own_file(corpus):
    corpus.export("m.ngm")
    with pytest.raises(OptionError, match="would write over it"):
        ngramdb.load("m.ngm").export("m.ngm", quantize=8)
