import math
from pathlib import Path

import pytest
from pytest import approx

import ngramdb
from ngramdb import OptionError
from tests.corpora import counts_of, random_sentences
from tests.exchange.test_arpa_export import WITH_ARPA, check_sums_to_one
from tests.reference import arpa_prob, read_arpa


@pytest.fixture
def corpus(db):
    db.ingest("other", tokens=random_sentences(1, 60, 8), order=2)
    return db.ingest("c", tokens=random_sentences(3, 200, 20), order=3)


@pytest.mark.parametrize("smoothing", WITH_ARPA)
@pytest.mark.parametrize("mix", [None, "other"])
def test_a_pruned_model_has_its_size_and_sums_to_one(corpus, smoothing, mix):
    for size in (23, 24, 300):
        corpus.export("m.arpa", smoothing=smoothing, mix=mix, max_ngrams=size)
        listed = check_sums_to_one("m.arpa")
        assert len(listed) == size
        assert all(gram[:-1] in listed for gram in listed if len(gram) > 1)


def test_the_threshold_is_on_the_rise_in_perplexity(db, corpus):
    corpus.export("whole.arpa", order=2)
    whole, counts = read_arpa(Path("whole.arpa")), counts_of(db, "c")
    words = [gram[0] for gram in whole if len(gram) == 1 and gram != ("<s>",)]
    total = sum(count for gram, count in counts.items() if " " not in gram)

    def rise(context, dropped):
        before = {word: arpa_prob(whole, word, (context,)) for word in words}
        lower = {w: 10 ** whole[w,][0] for w in words if w == dropped or (context, w) not in whole}
        weight = sum(before[word] for word in lower) / sum(lower.values())
        loss = sum(before[w] * math.log(before[w] / (weight * lower[w])) for w in lower)
        return math.expm1(counts[context] / total * loss)

    corpus.export("m.arpa", order=2, prune_entropy=1e-3)
    kept = {gram for gram in read_arpa(Path("m.arpa")) if len(gram) == 2}
    assert kept == {gram for gram in whole if len(gram) == 2 and rise(*gram) >= 1e-3}
    assert 20 < len(kept) < len(whole) / 2


def test_room_for_everything_changes_nothing(corpus):
    corpus.export("whole.arpa")
    for pruning in ({"max_ngrams": 10**9}, {"prune_entropy": 0}):
        corpus.export("m.arpa", **pruning)
        whole = {
            gram: approx(numbers, abs=1e-6)
            for gram, numbers in read_arpa(Path("whole.arpa")).items()
        }
        assert read_arpa(Path("m.arpa")) == whole


def test_an_imported_model_is_pruned_mixed_and_exported_again(db, corpus):
    corpus.export("whole.arpa", prune=[0, 0, 1])
    imported = db.import_("imported", "whole.arpa")
    imported.export("again.arpa")
    whole = read_arpa(Path("whole.arpa"))
    assert read_arpa(Path("again.arpa")) == {g: approx(v, abs=1e-6) for g, v in whole.items()}
    imported.export("small.arpa", max_ngrams=150)
    assert len(check_sums_to_one("small.arpa")) == 150

    mixed = imported.model(mix={"other": 0.3})
    mixed.export("mixed.arpa")
    listed = check_sums_to_one("mixed.arpa")
    assert set(listed) > set(whole)
    assert 10 ** listed["w0", "w1", "w0"][0] == approx(mixed.prob("w0", "w0 w1"), rel=1e-5)
    mixed.export("mixed.arpa", max_ngrams=150)
    assert len(check_sums_to_one("mixed.arpa")) == 150


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_ngrams": 22}, "at least 23"),
        ({"max_ngrams": 99, "prune_entropy": 1e-7}, "one of"),
        ({"prune_entropy": -1}, "0 or more"),
        ({"prune_entropy": math.nan}, "0 or more"),
        ({"max_ngrams": 99, "smoothing": "add-k"}, "cannot be pruned"),
    ],
)
def test_what_cannot_be_done_is_refused(corpus, options, message):
    with pytest.raises(OptionError, match=message):
        corpus.export("m.ngm", **options)
    assert not Path("m.ngm").exists()


@pytest.mark.parametrize(
    ("kept", "perplexity"),
    [(582_946, 151.0), (212_909, 162.1), (184_549, 164.3), (29_764, 215.2), (26_875, 220.4)],
)
def test_ptb_is_pruned_as_well_as_a_plain_script_does_it(ptb, data, kept, perplexity):
    """At these sizes OpenGrm's best are 151.42, 169.00, 176.05, 215.58 and 235.17."""
    ptb.export("m.ngm", order=3, max_ngrams=kept + ptb.vocabulary_size + 1)
    found = ngramdb.load("m.ngm").perplexity(data / "ptb/ptb.test.txt").perplexity
    assert perplexity - 1 < round(found, 1) <= perplexity
