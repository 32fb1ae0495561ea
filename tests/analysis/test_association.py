"""Keywords and collocations, against SciPy and NLTK."""

import math
from collections import Counter

import pytest
from pytest import approx

from ngramdb import CorpusError, InputError
from tests.corpora import pairs, random_sentences, write
from tests.reference import count_ngrams


def rows(frame):
    return {ngram: tuple(rest) for ngram, *rest in frame.itertuples(index=False)}


@pytest.mark.parametrize("n", [1, 2, 3])
def test_keywords_agree_with_scipy(db, n):
    stats = pytest.importorskip("scipy.stats")
    texts = random_sentences(n, 40, 6), random_sentences(n + 9, 60, 8)
    ours, theirs = (
        Counter({" ".join(g): c for g, c in count_ngrams(each, n, False).items() if len(g) == n})
        for each in texts
    )
    expected = {}
    for gram in ours | theirs:
        a, b, size, other = ours[gram], theirs[gram], ours.total(), theirs.total()
        g2, p, *_ = stats.chi2_contingency([[a, b], [size - a, other - b]], False, "log-likelihood")
        expected[gram] = approx(
            (a, b, g2, math.log2((a or 0.5) / size / ((b or 0.5) / other)), p), abs=1e-7
        )
    corpus, reference = db.ingest("a", tokens=texts[0]), db.ingest("b", tokens=texts[1])
    assert rows(corpus.keywords(reference, n, limit=0)) == expected
    over, under = (corpus.keywords("b", n, limit=3, under_used=flag) for flag in (False, True))
    assert (over.log_ratio > 0).all() and over.log_likelihood.is_monotonic_decreasing
    assert (under.log_ratio < 0).all() and under.log_likelihood.is_monotonic_decreasing


@pytest.mark.parametrize("window", [1, 2, 4])
def test_collocations_agree_with_nltk(db, window):
    nltk = pytest.importorskip("nltk.collocations")
    tokens = [word for sentence in random_sentences(window * 3, 300, 25) for word in sentence]
    finder = nltk.BigramCollocationFinder.from_words(tokens, window + 1)
    measures, expected = nltk.BigramAssocMeasures, {}
    for (a, b), count in finder.ngram_fd.items():
        pmi = finder.score_ngram(measures.pmi, a, b)
        if count >= 3 and pmi > 1e-12:
            g2, t, dice = (
                finder.score_ngram(measure, a, b)
                for measure in (measures.likelihood_ratio, measures.student_t, measures.dice)
            )
            expected[f"{a} {b}"] = approx((count, g2, pmi, t, 14 + math.log2(dice)), abs=1e-8)
    corpus = db.ingest("c", tokens=tokens, order=2)
    options = {"min_count": 3, "window": window, "limit": 0}
    assert len(expected) > 20 and rows(corpus.collocations(**options)) == expected
    around = corpus.collocations("w3", by="pmi", **options)
    assert rows(around) == {pair: row for pair, row in expected.items() if "w3" in pair.split()}
    assert around.pmi.is_monotonic_decreasing


def test_a_window_stays_inside_its_sentence(db):
    corpus = db.ingest("c", texts="a b c\nd e\n" + "z\n" * 20)
    found = corpus.collocations(window=3, min_count=1, documents=True)
    assert pairs(found, value=-1) == dict.fromkeys(["a b", "a c", "b c", "d e"], 1)


def test_where_compares_two_parts_of_one_corpus(db):
    for year in range(4):
        write(f"in/{year}.txt", "\n".join(map(" ".join, random_sentences(year * 3, 30, 6 + year))))
    whole = db.ingest("whole", "in", meta_from_name="{year}.txt")
    late, early = (
        db.derive("late", whole, where="year >= 2"),
        db.derive("early", whole, where="year < 2"),
    )
    where = {"where": "year >= 2", "limit": 0, "documents": True}
    expected = late.keywords(early, 2, limit=0, documents=True)
    assert whole.keywords(whole, 2, **where).equals(expected)
    assert late.keywords(whole, 2, reference_where="year < 2", limit=0, documents=True).equals(
        expected
    )
    assert whole.collocations(**where).equals(late.collocations(limit=0, documents=True))
    for options in ({}, {"markers": True}, {"padded": True}):
        assert whole.top(3, **where, **options).equals(
            late.top(3, limit=0, documents=True, **options)
        )
    assert whole.count("<s> w0", "w1", where="year >= 2").equals(late.count("<s> w0", "w1"))


def test_punctuation_and_stop_words_are_left_out_but_counted(db):
    corpus = db.ingest("c", texts=["The cat, the cat!", "the dog 👍"])
    other, stop = db.ingest("other", texts="bird bird"), write("stop.txt", "THE\n")
    assert pairs(corpus.top(), value=2) == approx(
        {"the": 3 / 9, "cat": 2 / 9, "dog": 1 / 9, "👍": 1 / 9}
    )
    assert "," in pairs(corpus.top(punctuation=True)) and "cat ," in pairs(
        corpus.top(match="cat *")
    )
    assert pairs(corpus.top(stop_words=stop, documents=True), value=3) == {
        "cat": 1,
        "dog": 1,
        "👍": 1,
    }
    assert set(corpus.keywords(other, stop_words=stop).ngram) == {"cat", "dog", "👍", "bird"}
    assert set(corpus.collocations(min_count=1, stop_words=["the"]).ngram) == {"dog 👍"}
    assert set(corpus.collocations("the", min_count=1, stop_words=["the"]).ngram) == {
        "the cat",
        "the dog",
    }


def test_corpora_that_read_differently_cannot_be_compared(db, foxes):
    db.ingest("cased", texts="A", lowercase=False)
    with pytest.raises(CorpusError, match="`lowercase=False`"):
        foxes.keywords("cased")
    with pytest.raises(CorpusError, match="`lowercase=False`"):
        db.compare(["foxes", "cased"])


def test_a_stop_list_may_have_comments_and_phrases(db):
    corpus = db.ingest("c", texts="the # cat as well as of dog", tokenizer="whitespace")
    stop = write("stop.txt", "# Function words\nthe\nof | so, in Snowball\n#\n\nas well # too\n")
    assert set(corpus.top(stop_words=stop).ngram) == {"cat", "as", "well", "dog"}
    assert set(corpus.top(2, stop_words=stop).ngram) == {"cat as", "well as"}
    assert corpus.top(3, stop_words=stop).empty
    with pytest.raises(InputError, match="line 1: 'the, of' is not one word or phrase"):
        corpus.top(stop_words=write("stop.txt", "the, of"))
