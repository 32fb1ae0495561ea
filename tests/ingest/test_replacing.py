"""`replace` makes a corpus anew, or leaves the old one."""

import pytest

from ngramdb import CorpusError, NgramdbError
from ngramdb.store import tables
from tests.corpora import check_index, counts_of, everything_counted, write


def test_a_cell_that_is_run_twice_gives_the_same_corpus(db):
    for _ in range(2):
        corpus = db.ingest("c", texts=["red fox", "owl"], replace=True)
    assert corpus.tokens == 3 and list(corpus.documents().document) == ["text-1", "text-2"]
    assert list(db) == ["c"]
    for table in tables.ALL:
        assert db.sql(f"FROM {table.name} WHERE corpus NOT IN (SELECT id FROM _corpora)").empty


def test_a_replaced_corpus_keeps_neither_its_files_nor_its_settings(db):
    db.ingest("c", [write("a.txt", "Red fox"), write("b.txt", "owl")], order=2, lowercase=False)
    db.ingest("c", "a.txt", tokenizer="chars", replace=True)
    fresh = db.ingest("fresh", "a.txt", tokenizer="chars")
    assert db["c"].settings == fresh.settings
    assert everything_counted(db, "c") == everything_counted(db, "fresh")
    check_index(db)


@pytest.mark.parametrize(
    "failing",
    [
        lambda db: db.ingest("foxes", ["good.txt", "bad.txt"], replace=True),
        lambda db: db.ingest("foxes", texts=" ", replace=True),
        lambda db: db.import_("foxes", write("bad.arpa", "no model"), replace=True),
        lambda db: db.derive("foxes", "foxes", order=99, replace=True),
        lambda db: db.split("foxes", "foxes", "foxes", replace=True),
    ],
)
def test_a_failure_leaves_the_old_corpus(db, foxes, failing):
    write("good.txt", "owl"), write("bad.txt", b"caf\xe9")
    before = everything_counted(db, "foxes")
    with pytest.raises(NgramdbError):
        failing(db)
    assert list(db) == ["foxes"] and everything_counted(db, "foxes") == before


def test_a_corpus_can_be_derived_from_itself(db):
    db.ingest("c", write("a.csv", "text,year\na a b,1\nc c,2"))
    db.derive("expected", "c", where="year = 1", min_count=2, vocabulary_from="c")
    db.derive("c", "c", where="year = 1", min_count=2, vocabulary_from="c", replace=True)
    assert counts_of(db, "c") == counts_of(db, "expected") and db["c"].tokens == 3


def test_a_corpus_can_give_its_name_to_its_own_training_part(db):
    db.ingest("c", texts=list("abcd"))
    db.split("c", "train", "test", fraction=0.25)
    expected = counts_of(db, "train"), counts_of(db, "test")
    db.split("c", "c", "test", fraction=0.25, replace=True)
    assert (counts_of(db, "c"), counts_of(db, "test")) == expected


def test_a_taken_name_is_refused_unless_replace_is_given(cli):
    cli("ingest", "c", "--text", "a b", "--text", "c")
    for command in ("derive d c", "split c e f"):
        first = cli.rows(*command.split())
        assert "give --replace" in cli.error(*command.split())
        assert cli.rows(*command.split(), "--replace") == first
    assert cli.rows("ingest", "c", "--text", "a", "--replace")[0]["tokens"] == 1


@pytest.mark.parametrize(("name", "kind"), [("f.counts", "counts"), ("f.arpa", "arpa")])
def test_an_import_takes_the_place_of_a_corpus(db, foxes, name, kind):
    foxes.export("f.counts"), foxes.model(smoothing="witten-bell").export("f.arpa")
    db.import_("foxes", name, replace=True)
    assert db.corpora()[["corpus", "kind"]].values.tolist() == [["foxes", kind]]


def test_counts_from_spark_take_the_place_of_a_corpus(db, foxes):
    pytest.importorskip("pyspark")
    expected = counts_of(db, db.ingest("here", write("a.txt", "grey owl"), order=2).name)
    db.ingest("foxes", "a.txt", order=2, engine="spark", master="local[1]", replace=True)
    assert counts_of(db, "foxes") == expected


def test_a_split_into_one_name_is_refused_for_that_reason(db):
    db.ingest("c", texts=["Fox.", "Owl."], order=1)
    with pytest.raises(CorpusError, match="different names"):
        db.split("c", "c", "c", replace=True)
