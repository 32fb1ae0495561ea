"""top, count, concordance, trend and overlap."""

import pytest
from pytest import approx

from ngramdb import OptionError
from tests.corpora import pairs, random_sentences, write
from tests.reference import count_ngrams

STORY = """It rained. Mr. Poe was _very_  Happy, they say. A happier man; the most unhappy cook.
Happy days"""


@pytest.fixture
def story(db):
    return db.ingest("c", write("story.txt", STORY))


def test_info_counts_markers(foxes):
    assert foxes.info().values.tolist() == [[1, 7, 15, 2], [2, 8, 12, 4], [3, 7, 9, 5]]


def test_top_shares_follow_the_marker_rule(foxes):
    assert foxes.top(2, limit=3).values.tolist() == [
        ["fox runs", 2, 2 / 6],
        ["red fox", 2, 2 / 6],
        ["blue fox", 1, 1 / 6],
    ]
    assert foxes.top(2, markers=True, limit=1).values.tolist() == [["<s> red", 2, 2 / 12]]
    assert pairs(foxes.top(match="<s> *")) == {"<s> red": 2, "<s> blue": 1}
    assert pairs(foxes.top(match="R* fox")) == {"red fox": 2}
    assert pairs(foxes.top(3, match="<s> <s> *", padded=True)) == {
        "<s> <s> <s>": 3,
        "<s> <s> red": 2,
        "<s> <s> blue": 1,
    }
    assert foxes.top(match="owl *").empty


@pytest.mark.parametrize(
    "options", [{"n": 4}, {"n": 0}, {"n": 1, "match": "a b"}, {"limit": -1}], ids=str
)
def test_top_refuses_what_it_cannot_list(foxes, options):
    with pytest.raises(OptionError):
        foxes.top(**options)


def test_a_phrase_may_be_longer_than_the_order(db):
    sentences = random_sentences(1, 60, 2)
    expected = count_ngrams(sentences, 7)
    phrases = [*sorted(expected)[::12], ("w0",) * 30, ("w0", "zebra", "w0")]
    found = db.ingest("c", tokens=sentences, order=2).count(*phrases)
    assert list(found["count"]) == [expected[phrase] for phrase in phrases]


def test_one_list_is_a_list_of_phrases(foxes):
    assert pairs(foxes.count(["red", "fox", ["red", "fox"]])) == {"red": 2, "fox": 3, "red fox": 2}


def test_concordance_lines_are_as_written(story):
    assert story.concordance("mr poe * very", width=11).values.tolist() == [
        ["story.txt", "It rained.", "Mr. Poe was _very", "_  Happy, t"]
    ]
    assert story.concordance("say", width=0).values.tolist() == [["story.txt", "", "say", ""]]


@pytest.mark.parametrize(
    ("phrase", "options", "expected"),
    [
        ("happ*", {}, ["Happy", "happier", "Happy"]),
        ("happ*", {"limit": 2}, ["Happy", "happier"]),
        ("happ*", {"case_sensitive": True}, ["happier"]),
        ("Happy *", {"case_sensitive": True, "limit": 1}, ["Happy,"]),
        (r"\w*happy (cook|days)", {"regex": True}, ["unhappy cook", "Happy days"]),
        (r"H\w+", {"regex": True, "case_sensitive": True}, ["Happy", "Happy"]),
        ("happ* *", {"sort": "right"}, ["Happy days", "happier man", "Happy,"]),
        ("happ*", {"sort": "left"}, ["Happy", "happier", "Happy"]),
        ("<s> happy", {}, ["Happy"]),
        ("* </s>", {}, [".", ".", ".", "days"]),
        ("zebra", {}, []),
    ],
)
def test_concordance_matches(story, phrase, options, expected):
    assert list(story.concordance(phrase, **options).match) == expected


def test_concordance_sorts_by_the_nearest_word_first(db):
    corpus = db.ingest("c", texts="a z x B\nz a x b a\nb z x a", tokenizer="whitespace")
    assert list(corpus.concordance("X", sort="left").left) == ["z a", "a z", "b z"]
    assert list(corpus.concordance("x", sort="right").right) == ["a", "B", "b a"]


def test_a_bad_regular_expression_is_named(story):
    with pytest.raises(OptionError, match="not a regular expression"):
        story.concordance("(a", regex=True)


def test_a_trend_includes_zeros(db):
    corpus = db.ingest("c", write("a.csv", "year,text\n1900,a b a b\n999,c\n1900,a\n,a b\n"))
    found = corpus.trend("A b", "c", by="Year").fillna(0)
    assert list(found.columns) == ["year", "ngram", "count", "per_million"]
    assert found.values.tolist() == [
        [999, "a b", 0, 0],
        [999, "c", 1, 1e6],
        [1900, "a b", 2, 4e5],
        [1900, "c", 0, 0],
        [0, "a b", 1, 5e5],
        [0, "c", 0, 0],
    ]
    assert list(corpus.trend("a", by="document", where="year > 1000")["count"]) == [2, 1]
    with pytest.raises(OptionError, match="fields are: year"):
        corpus.trend("a", by="month")


@pytest.mark.parametrize("n", [1, 2, 3, 6])
def test_overlap_equals_the_reference(db, n):
    ours, tests = random_sentences(2, 80, 3), [random_sentences(seed, 9, 4) for seed in (3, 5)]
    held = count_ngrams(ours, n, marked=False)
    corpus = db.ingest("c", tokens=ours, order=2)
    found = corpus.overlap(text=["\n".join(map(" ".join, each)) for each in tests] + [""], n=n)
    for row, sentences in zip(found.itertuples(), [*tests, []], strict=True):
        grams = [g for g in count_ngrams(sentences, n, False).elements() if len(g) == n]
        assert (row.ngrams, row.found) == (len(grams), sum(gram in held for gram in grams))
    assert corpus.overlap(on=corpus, n=n).share[0] == approx(1)
