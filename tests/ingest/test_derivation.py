import pytest

from ngramdb import CorpusError, OptionError
from tests.corpora import (
    as_text,
    counts_of,
    everything_counted,
    pairs,
    random_sentences,
    sentences_of,
    write,
)


@pytest.fixture
def years(db):
    for year in range(1898, 1908):
        write(f"in/{year}.txt", as_text(random_sentences(year * 3, 10, 9)).upper())
    return db.ingest("years", "in", meta_from_name="{year}.txt", order=3)


def test_a_sub_corpus_equals_a_fresh_ingest(db, years):
    derived = db.derive("early", years, where="year < 1900")
    db.ingest("fresh", ["in/1898.txt", "in/1899.txt"], order=3)
    assert everything_counted(db, "early") == everything_counted(db, "fresh")
    assert sentences_of(db, "early") == sentences_of(db, "fresh")
    assert list(derived.documents().year) == [1898, 1899]
    assert (db.ingest("early", "in").report.added, derived.tokens) == (8, years.tokens)


def test_a_union_equals_a_fresh_ingest(db):
    db.ingest("a", texts=["x y", ""], order=2), db.ingest("b", texts="y z", order=3)
    union = db.derive("both", ["a", "b"])
    db.ingest("fresh", texts=["x y", "", "y z"], order=3)
    assert everything_counted(db, "both") == everything_counted(db, "fresh")
    assert union.documents().document.is_unique


def test_a_closed_vocabulary_applies_to_later_documents(db):
    db.ingest("open", texts="a a b c c")
    closed = db.derive("closed", "open", min_count=2)
    assert pairs(closed.top()) == {"a": 2, "c": 2, "<unk>": 1}
    db.ingest("closed", texts="b d a")
    assert pairs(closed.top()) == {"a": 3, "c": 2, "<unk>": 3}
    assert sentences_of(db, "closed") == ["a a b c c", "b d a"]

    db.ingest("test", texts="a z")
    lent = db.derive("lent", "test", vocabulary_from="closed")
    assert pairs(lent.top()) == {"a": 1, "<unk>": 1}
    assert lent.vocabulary_size == closed.vocabulary_size == 4


def test_a_vocabulary_file_is_read_as_people_save_it(db):
    corpus = db.ingest(
        "c", texts="A b é", vocabulary=write("v", "\ufeffA\r\n\r\n e\u0301 \r\nz\r\n<unk>")
    )
    assert pairs(db.sql("SELECT word, count FROM vocabulary")) == {
        "a": 1,
        "é": 1,
        "z": 0,
        "<unk>": 1,
        "</s>": 1,
    }
    assert corpus.vocabulary_size == 5


@pytest.mark.parametrize(
    ("by", "column", "held_out"), [("sentence", "sentences", 20), ("document", "added", 2)]
)
def test_a_split_is_reproducible_and_loses_nothing(db, years, by, column, held_out):
    _, test = db.split(years, "train", "test", fraction=0.2, by=by, seed=1)
    assert getattr(test.report, column) == held_out
    db.derive("joined", ["train", "test"])
    assert counts_of(db, "joined") == counts_of(db, "years")
    for seed, same in ((1, True), (2, False)):
        db.split(years, f"train{seed}", f"test{seed}", fraction=0.2, by=by, seed=seed)
        assert (sentences_of(db, f"test{seed}") == sentences_of(db, "test")) == same


def test_a_stored_corpus_scores_as_its_text(db, years):
    db.split(years, "train", "test")
    model = db["train"].model()
    assert model.perplexity(on="test") == model.perplexity(text=sentences_of(db, "test"))
    assert list(model.score(on=years, per="document").document) == list(years.documents().document)


def test_what_cannot_be_derived_leaves_nothing(db, years):
    db.ingest("cased", texts="A", lowercase=False)
    with pytest.raises(CorpusError, match="`lowercase=True` and the other `lowercase=False`"):
        db.derive("new", ["years", "cased"])
    with pytest.raises(CorpusError, match="no document matches"):
        db.derive("new", "years", where="year > 3000")
    with pytest.raises(CorpusError, match="already a corpus"):
        db.split("years", "new", "cased")
    with pytest.raises(CorpusError, match="need different names"):
        db.split("years", "new", "new")
    with pytest.raises(CorpusError, match="needs two sentences"):
        db.split("cased", "new", "newer")
    with pytest.raises(OptionError, match="`fraction`"):
        db.split("years", "new", "newer", fraction=1)
    assert list(db) == ["cased", "years"]
