"""top, count, concordance, trend and overlap."""

import textwrap

import pandas as pd
import pytest

from ngramdb import OptionError
from tests.corpora import as_text, pairs, random_sentences, write
from tests.reference import count_ngrams

STORY = """It rained. Mr. Poe was _very_  Happy, they say. A happier man; the most unhappy cook.
Happy days"""


@pytest.fixture
def story(db):
    return db.ingest("c", write("story.txt", STORY))


def test_info_counts_markers(foxes):
    assert foxes.info().values.tolist() == [[1, 7, 15, 2], [2, 8, 12, 4], [3, 7, 9, 5]]


def test_top_shares_follow_the_marker_rule(foxes):
    assert foxes.top(2, limit=3).iloc[:, :3].values.tolist() == [
        ["fox runs", 2, 2 / 6],
        ["red fox", 2, 2 / 6],
        ["blue fox", 1, 1 / 6],
    ]
    assert foxes.top(2, markers=True, limit=1).values.tolist() == [["<s> red", 2, 2 / 12, 2e6 / 9]]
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
        ["story.txt", "It rained.", "Mr. Poe was _very", "_  Happy, t", 2, 1]
    ]
    assert story.concordance("say", width=0).values.tolist() == [["story.txt", "", "say", "", 2, 8]]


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
    found = corpus.trend("A b", "c", by="Year").fillna(0).iloc[:, :4]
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


@pytest.mark.parametrize("n", [1, 2, 3, 6, 12])
def test_overlap_equals_a_plain_search(db, monkeypatch, n):
    monkeypatch.setattr("ngramdb.analysis.shared_ngrams.TOKENS_AT_ONCE", 50)
    ours = [random_sentences(seed, 40, 3) for seed in (1, 4)]
    tests = [random_sentences(seed, 30, 4) for seed in (3, 6)]
    corpus = db.ingest("c", texts=map(as_text, ours), tokenizer="whitespace", order=2)
    held = [f" {' '.join(as_text(each).split())} " for each in ours]

    def expected(units):
        grams = [unit[i : i + n] for unit in units for i in range(len(unit) - n + 1)] or units
        return len(grams), sum(any(f" {' '.join(g)} " in text for text in held) for g in grams)

    found = corpus.overlap(text=[*map(as_text, tests), ""], n=n)
    assert list(zip(found.ngrams, found.found, strict=True)) == [*map(expected, tests), (0, 0)]
    found = corpus.overlap(frame=pd.DataFrame({"text": map(as_text, tests)}), n=n)
    as_records = [expected([as_text(each).split()]) for each in tests]
    assert list(zip(found.ngrams, found.found, strict=True)) == as_records


QUESTION = "Ann has 4 pears. She eats one of them. How many pears are left in her bag now?"


def test_a_leak_is_found_across_its_sentences(db):
    corpus = db.ingest("c", texts=["Help!\n" + QUESTION.replace("? ", "?\n") + " Three.", "Two."])
    wrapped = f"{textwrap.fill(QUESTION, 30)}\n\nAnother paragraph"
    found = corpus.overlap(text=[QUESTION, wrapped, "eats one of them. How", "Three. Two."], n=13)
    assert (list(found.ngrams), list(found.share)) == ([9, 9, 1, 1], [1, 1, 1, 0])


def test_a_stored_document_never_matches_itself(db):
    corpus = db.ingest("c", texts=[QUESTION, "Ann has 4 plums.", QUESTION + " Three."])
    assert list(corpus.overlap(on=corpus, n=4).found) == [18, 0, 18]


def test_imported_counts_overlap_within_sentences(db, foxes):
    foxes.export("c.counts")
    found = db.import_("counted", "c.counts").overlap(text=["red fox naps\nfox", "fox"], n=2)
    assert (list(found.ngrams), list(found.found)) == ([2, 1], [1, 1])


@pytest.mark.parametrize("pattern", ["(a|aa)+", "((a{999}){999}){999}"])
def test_a_regular_expression_that_would_never_end_is_refused(db, pattern):
    corpus = db.ingest("c", texts="a" * 40 + "b")
    with pytest.raises(OptionError, match=r"takes too long|repeats"):
        corpus.concordance(pattern, regex=True)
