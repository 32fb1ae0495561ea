import math

import numpy as np
import pytest
from pytest import approx

from ngramdb import CorpusError, InputError, UsageError
from ngramdb.models.live.bulk import _distinct
from tests.corpora import FOXES, pairs, write
from tests.reference import Reference

REFERENCE = Reference([line.split() for line in FOXES.splitlines()], 3)
TEXT = "Red fox. Blue owl\n\n  \nfox runs"


def log10(*sentences):
    return sum(math.log10(p) for each in sentences for p in REFERENCE.sentence(each.split()))


def test_a_row_for_each_sentence(foxes):
    found = foxes.model().score(write("a.txt", TEXT))
    assert found.iloc[:, :6].values.tolist() == [
        ["a.txt", 1, 1, "Red fox.", 4, 1],
        ["a.txt", 1, 2, "Blue owl", 3, 1],
        ["a.txt", 4, 3, "fox runs", 3, 0],
    ]
    assert list(found.log10) == approx([log10("red fox ."), log10("blue owl"), log10("fox runs")])
    assert list(found.probability) == approx(list(10**found.log10))
    assert list(found.perplexity) == approx(list(found.probability ** (-1 / found.tokens)))


def test_a_row_for_each_line_blank_ones_too(foxes):
    found = foxes.model().score(write("a.txt", TEXT + "\n\n"), per="line")
    assert list(found.text) == [*TEXT.split("\n"), ""]
    assert (list(found.line), list(found.tokens)) == ([1, 2, 3, 4, 5], [7, 0, 0, 3, 0])
    expected = [log10("red fox .", "blue owl"), math.nan, math.nan, log10("fox runs"), math.nan]
    assert list(found.log10) == approx(expected, nan_ok=True)


def test_a_row_for_each_document(foxes):
    found = foxes.model().score(text=["red fox\nblue fox", "", "runs"], per="document")
    assert pairs(found, value=4) == {"text-1": 6, "text-2": 0, "text-3": 2}
    assert found.log10[0] == approx(log10("red fox", "blue fox"))


def test_documents_that_span_batches(foxes, monkeypatch):
    paths = [write("a.txt", FOXES * 300), write("b.txt", ""), write("c.txt", FOXES * 200)]
    monkeypatch.setattr("ngramdb.runtime.files.reading.READ_CHARACTERS", 1000)
    monkeypatch.setattr("ngramdb.text.passages.BATCH_CHARACTERS", 3000)
    monkeypatch.setattr("ngramdb.models.texts.SCORING_CHARACTERS", 3000)
    found = foxes.model().score(paths, per="document")
    assert pairs(found, value=4) == {"a.txt": 3600, "b.txt": 0, "c.txt": 2400}
    assert found.log10[2] == approx(200 * log10(*FOXES.splitlines()))
    assert list(foxes.model().score(paths).sentence_id) == list(range(1, 1501))


def test_a_row_for_each_token(foxes):
    found = foxes.model().score(text="red fox owl\nfox runs", per="token")
    assert found[["sentence_id", "position", "token", "matched", "oov"]].values.tolist() == [
        [1, 1, "red", 2, False],
        [1, 2, "fox", 3, False],
        [1, 3, "owl", 0, True],
        [1, 4, "</s>", 1, False],
        [2, 1, "fox", 1, False],
        [2, 2, "runs", 2, False],
        [2, 3, "</s>", 3, False],
    ]


def test_a_fragment_leaves_its_markers_out(foxes):
    found = foxes.model().score(text="fox runs", per="token", start=False, end=False)
    assert list(found.position) == [1, 2]
    assert list(found.probability) == approx(
        [REFERENCE.prob("fox"), REFERENCE.prob("runs", ["fox"])]
    )


def test_each_line_of_a_stream_corpus_is_scored_alone(db):
    model = db.ingest("c", texts=FOXES, sentences="none").model()
    by_line = model.score(text="red fox\nfox runs", per="line")
    assert list(by_line.log10) == list(model.score(text=["red fox", "fox runs"]).log10)


def test_next_sorts_ties_by_text_and_takes_a_prefix(foxes):
    model = foxes.model(smoothing="laplace")
    assert list(model.next("fox", limit=5).word) == ["runs", "sleeps", "</s>", "<unk>", "blue"]
    assert pairs(model.next("FOX", prefix="R")) == approx({"runs": 0.3, "red": 0.1})


def test_what_cannot_be_scored_is_named(db, foxes):
    model = foxes.model()
    with pytest.raises(InputError, match="no tokens"):
        model.perplexity(text=" ")
    with pytest.raises(UsageError, match="one way"):
        model.perplexity("a.txt", text="a")
    with pytest.raises(InputError, match="2 tokens"):
        model.prob("red fox")
    db.ingest("chars", texts="a", tokenizer="chars")
    with pytest.raises(CorpusError, match="`tokenizer='words'` and the other `tokenizer='chars'`"):
        model.perplexity(on="chars")


@pytest.mark.parametrize("highest", [5, 2**31 - 3])
def test_equal_pairs_share_a_number_however_large_the_ids(highest):
    rng = np.random.default_rng(0)
    left, right = rng.choice(np.array([-1, 0, 1, highest], np.int32), (2, 500))
    numbers, examples = _distinct(left, right)
    pairs = list(zip(left, right, strict=True))
    assert [pairs[place] for place in examples[numbers]] == pairs
    assert len(examples) == len(set(pairs))
