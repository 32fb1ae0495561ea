"""next --longest."""

import random
from collections import Counter

import pytest

from ngramdb import CorpusError, OptionError


def plain_followers(sentences, context):
    """The rows for the longest ending of the context that some token follows."""
    for matched in range(len(context), -1, -1):
        ending = context[len(context) - matched :]
        counts = Counter(
            word
            for sentence in sentences
            for place, word in enumerate(sentence)
            if place >= matched and sentence[place - matched : place] == ending and word != "<s>"
        )
        if counts:
            ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
            return [[word, count / counts.total(), count, matched] for word, count in ranked]


@pytest.mark.parametrize("sentences", ["lines", "none"])
@pytest.mark.parametrize("seed", range(3))
def test_the_longest_ending_equals_a_plain_search(db, monkeypatch, seed, sentences):
    monkeypatch.setattr("ngramdb.store.pages.TOKENS_AT_ONCE", 60)
    rng = random.Random(seed)
    held = [rng.choices("aab" + "c" * seed, k=rng.randint(1, 40)) for _ in range(12)]
    held += [["a", "b"] * 20, held[0]]
    model = db.ingest("c", texts=map(" ".join, held), order=2, sentences=sentences).model()
    if sentences == "lines":
        held = [["<s>", *each, "</s>"] for each in held]
    contexts = [[], ["z"], ["a", "b"] * 30, held[1], held[1] + held[2][:3], held[0][:-1]]
    for _ in range(15):
        sentence = rng.choice(held)
        start, end = sorted(rng.choices(range(len(sentence)), k=2))
        contexts.append(rng.choices("abz", k=rng.randint(0, 3)) + sentence[start:end])
    for context in contexts:
        found = model.next(" ".join(context), longest=True, limit=0)
        assert found.values.tolist() == plain_followers(held, context), context


def test_a_prefix_and_a_limit_only_choose_among_the_rows(db):
    model = db.ingest("c", texts="the cat\nthe cow\nthe cow\nthe dog", sentences="lines").model()
    assert model.next("see the", longest=True, prefix="c", limit=1).values.tolist() == [
        ["cow", 0.5, 2, 1]
    ]
    assert model.next("see the", longest=True, prefix="t").empty


def test_an_unknown_word_matches_unk_only_in_a_closed_vocabulary(db):
    texts = "a rare b\nb a"
    closed = db.ingest("closed", texts=texts, sentences="lines", vocabulary=["a", "b"])
    assert closed.model().next("a odd", longest=True).values.tolist() == [["b", 1, 1, 2]]
    as_written = db.ingest("open", texts="a <unk> b", sentences="lines")
    assert set(as_written.model().next("a odd", longest=True).matched) == {0}


def test_a_long_context_is_matched_in_a_corpus_of_one_word(db):
    model = db.ingest("c", texts="a " * 30_000 + "b", sentences="none", order=1).model()
    found = model.next("a " * 20_000, longest=True)
    assert found[["word", "count", "matched"]].values.tolist() == [
        ["a", 10_000, 20_000],
        ["b", 1, 20_000],
    ]


def test_subwords_are_matched_across_lines(db):
    code = "def area(width, height):\n    return width * height\n"
    corpus = db.ingest("c", texts=code, tokenizer="hf:openai-community/gpt2", sentences="none")
    found = corpus.model().next("Def area(width, height):\n    return width *", longest=True)
    # Ġarea ( width , Ġheight ): Ċ Ġ Ġ Ġ Ġreturn Ġwidth Ġ*
    assert found.values.tolist() == [["Ġheight", 1, 1, 13]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 2}, "no `order`"),
        ({"smoothing": "witten-bell"}, "no `smoothing`"),
        ({"vocabulary_size": 100}, "no `smoothing`"),
        ({"mix": "other"}, "no `mix`"),
    ],
)
def test_options_of_a_model_are_refused(db, options, message):
    corpus, _ = (db.ingest(name, texts="red fox") for name in ("c", "other"))
    with pytest.raises(OptionError, match=message):
        corpus.model(**options).next("red", longest=True)


def test_a_model_without_text_is_refused(db, foxes, cli):
    for suffix in ("counts", "arpa"):
        foxes.export(f"c.{suffix}")
        with pytest.raises(CorpusError, match="`longest` needs documents"):
            db.import_(suffix, f"c.{suffix}").model().next("red", longest=True)
    with pytest.raises(OptionError, match="needs a corpus's text"):
        foxes.model().freeze().next("red", longest=True)
    assert "--longest needs a corpus's text" in cli.error("next", "c.arpa", "red", "--longest")
