"""What leaked, and from where."""

import random

import pandas as pd
import pytest

from ngramdb import CorpusError


def plain_runs(units, sources, n):
    """Each maximal run's unit, start, and words."""

    def is_held(words, own):
        return any(
            f" {' '.join(words)} " in f" {' '.join(s)} " for i, s in enumerate(sources) if i != own
        )

    for number, (unit, own) in enumerate(units):
        reached = 0
        for start in range(len(unit)):
            end = max(reached, start)
            while end < len(unit) and is_held(unit[start : end + 1], own):
                end += 1
            if end > reached and end - start >= min(n, len(unit)):
                yield number, unit[start:end]
            reached = end


@pytest.mark.parametrize("n", [1, 2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_passages_equal_a_plain_search(db, monkeypatch, seed, n):
    monkeypatch.setattr("ngramdb.analysis.overlap.TOKENS_AT_ONCE", 50)
    monkeypatch.setattr("ngramdb.analysis.passages.RUNS_AT_ONCE", 20)
    rng = random.Random(seed)
    held, tested = (
        [rng.choices("abc"[: 2 + seed % 2], k=k) for k in (40, 3, 60, 1, 25)] for _ in range(2)
    )
    held += [held[0], tested[2][5:30]]

    def frame(documents):
        return pd.DataFrame(
            {"text": ["".join(w + rng.choice("  \n") for w in d) for d in documents]}
        )

    corpus = db.ingest("c", frame=frame(held), order=1)
    for text, units in (
        ({"frame": frame(tested)}, [(each, None) for each in tested]),
        ({"on": corpus}, [(each, own) for own, each in enumerate(held)]),
    ):
        expected = list(plain_runs(units, held, n))
        found = corpus.overlap(n=n, passages=True, **text)
        assert found[["document", "tokens", "text"]].values.tolist() == [
            [f"text-{number + 1}", len(words), " ".join(words)] for number, words in expected
        ]
        for row in found.itertuples():
            assert row.text in " ".join(held[int(row.source[5:]) - 1])
            assert "frame" in text or row.source != row.document
        longest = [
            max((len(w) for d, w in expected if d == i), default=0) for i in range(len(units))
        ]
        assert list(corpus.overlap(n=n, **text).longest) == longest


def test_the_leaked_question_is_one_passage(db, data):
    corpus = db.ingest("c", data / "inputs/leak-page.jsonl")
    path = data / "inputs/leak-question.jsonl"
    [passage] = corpus.overlap(path, 13, passages=True).itertuples()
    assert passage.text == pd.read_json(path, lines=True).text[0]
    assert (passage.source, passage.tokens) == (
        "leak-page.jsonl:1",
        corpus.overlap(path, 13).longest[0],
    )


def test_boilerplate_gives_a_row_for_each_use_and_not_each_pair(db):
    notice = "All rights are reserved by the harbour board"
    corpus = db.ingest("c", texts=[f"w{i} {notice} x{i}" for i in range(3000)], order=1)
    assert list(corpus.overlap(on=corpus, n=4, passages=True).text) == [notice] * 3000
    assert corpus.overlap(text="nothing here", passages=True).empty


def test_imported_counts_have_no_passages(db, foxes):
    foxes.export("c.counts")
    with pytest.raises(CorpusError, match="`passages` needs documents"):
        db.import_("d", "c.counts").overlap(text="red fox", n=2, passages=True)
