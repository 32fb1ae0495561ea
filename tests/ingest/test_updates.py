"""Counts stay exact as documents come and go."""

import os
import random
from pathlib import Path

import pytest
from pytest import approx

import ngramdb
from ngramdb import CorpusError, OptionError
from tests.corpora import (
    FOXES,
    as_text,
    check_index,
    counts_of,
    everything_counted,
    random_sentences,
    write,
)


def changes(corpus):
    return corpus.report.added, corpus.report.replaced, corpus.report.unchanged


# Limits at which a small corpus takes a large one's paths.
PATHS = {
    "whole scans": {
        "ingest.counting.merging.FEW_CONTEXTS": 0,
        "ingest.counting.partitions.SAMPLED_ABOVE_SENTENCES": 0,
    },
    "overfull partitions": {"ingest.counting.partitions.PARTITION_ROWS": 4},
    "recounts": {
        "ingest.counting.counter.SMALL_CHANGE_TOKENS": 0,
        "store.tables.BYTES_PER_DELETED_ROW": 10**7,
    },
    "small parts": {"ingest.counting.retirement.ROW_GROUP_ROWS": 4, "store.blocks.BLOCK_TOKENS": 6},
    "no sweeps": {"ingest.counting.retirement.MOST_RETIRED_SHARE": 1},
}


@pytest.fixture
def tight_db():
    with ngramdb.connect("tight.duckdb", memory="256MB") as db:
        yield db


@pytest.mark.parametrize(("seed", "path"), [*enumerate([None, *PATHS, "recounts", "small parts"])])
def test_any_history_ends_as_a_fresh_ingest(request, monkeypatch, seed, path):
    db = request.getfixturevalue("tight_db" if path else "db")
    rng, files, order = random.Random(seed), set(), 3
    options = {"tokenizer": "whitespace", "sentences": "none" if seed % 2 else "lines"}
    if seed >= 6:
        options["vocabulary"] = ["w0", "w1", "w3", "unused"]
    monkeypatch.setattr("ngramdb.ingest.counting.partitions.PARTITION_ROWS", 60)
    for name, limit in PATHS.get(path, {}).items():
        monkeypatch.setattr(f"ngramdb.{name}", limit)
    db.ingest("neighbour", texts=as_text(random_sentences(seed, 20, 5)), order=4)
    neighbour = everything_counted(db, "neighbour")
    for _ in range(14):
        action = rng.choice(["write", "write", "remove", "recount"]) if files else "write"
        if action == "write":
            for name in rng.sample("abcde", rng.randint(1, 2)):
                write(name, as_text(random_sentences(rng.randrange(999), rng.randint(1, 6))))
                files.add(name)
            db.ingest("c", sorted(files), order=order, allow_duplicates=True, **options)
        elif action == "remove":
            gone = rng.sample(sorted(files), rng.randint(1, min(2, len(files))))
            assert db.remove("c", document=gone) == len(gone)
            files -= set(gone)
        else:
            order = rng.randint(1, 5)
            db.recount("c", order)
        if files:
            db.ingest("fresh", sorted(files), order=order, **options)
            assert everything_counted(db, "c") == everything_counted(db, "fresh")
            assert db["c"].concordance("w1").shape == db["fresh"].concordance("w1").shape
            db.remove("fresh")
        else:
            assert counts_of(db, "c") == {}
        check_index(db)
    assert everything_counted(db, "neighbour") == neighbour


def test_a_large_change_is_counted_afresh_to_the_same_result(db):
    paths = [write("a", FOXES), write("b", as_text(random_sentences(0, 30_000, 50)))]
    db.ingest("c", paths[0], order=2)
    small = everything_counted(db, "c")
    db.ingest("c", paths)
    db.ingest("fresh", paths, order=2)
    assert everything_counted(db, "c") == everything_counted(db, "fresh")
    db.remove("c", document="b")
    assert everything_counted(db, "c") == small


def test_retired_rows_are_cleared_away_by_many_additions_and_by_compaction(monkeypatch):
    texts = [as_text(random_sentences(seed, 10 if seed else 200, 30)) for seed in range(9)]
    shares = []
    with ngramdb.connect("a.duckdb") as db:

        def retired_share():
            return db.sql("SELECT avg(retired::INTEGER) FROM _counts_2").iloc[0, 0]

        db.ingest("c", texts=texts[0], order=2)
        with monkeypatch.context() as patch:
            patch.delattr("ngramdb.ingest.writer.count_afresh")
            for text in texts[1:]:
                db.ingest("c", texts=text)
                shares.append(retired_share())
        assert 0 in shares[1:] and max(shares) <= 1 / 3 and shares[-1] > 0
        db.compact()
        assert retired_share() == 0
        db.ingest("fresh", texts=texts, order=2)
        assert everything_counted(db, "c") == everything_counted(db, "fresh")


def test_a_small_change_rewrites_only_a_stretch_of_the_counts(db, monkeypatch):
    monkeypatch.setattr("ngramdb.ingest.counting.retirement.ROW_GROUP_ROWS", 50)
    monkeypatch.setattr("ngramdb.ingest.counting.retirement.MOST_RETIRED_SHARE", 0)
    db.ingest("c", tokens=random_sentences(1, 2000, 100), order=2)
    rows = "SELECT rowid FROM _counts_2"
    before = set(db.sql(rows).rowid)
    db.ingest("c", texts="w0 w1 w2")
    assert len(before) > 2000 and 0 < len(before - set(db.sql(rows).rowid)) <= 50


def test_compaction_takes_removed_words_out_of_the_index():
    with ngramdb.connect("a.duckdb") as db:
        db.ingest("c", texts=["red fox", "owl hawk"]), db.ingest("c", texts="owl hawk")
        db.remove("c", document="text-2", wipe=False)
        assert len(db.sql("FROM _uses")) == 6
        db.compact()
        assert len(db.sql("FROM _uses")) == 4
        check_index(db)


def test_no_reader_sees_retired_rows(db):
    first, gone, last = (as_text(random_sentences(seed, 30, 8 + seed % 2)) for seed in range(3))
    for text in (first, gone, last):
        db.ingest("c", texts=text, order=3)
    db.remove("c", document="text-2")
    db.ingest("fresh", texts=[first, last], order=3)

    def answers(name):
        corpus = db[name]
        corpus.export("out.counts"), corpus.model().export("out.arpa", prune=[0, 0, 1])
        tables = [
            corpus.top(2, limit=0),
            corpus.count("w0", "w0 w1"),
            corpus.matrix(2),
            corpus.model().next("w0 w1", limit=0),
            corpus.model(smoothing="katz").score(text=gone, per="token"),
            db.sql("SELECT ngram, count FROM ngrams WHERE corpus = ? ORDER BY ALL", [name]),
            db.sql("SELECT word, count FROM vocabulary WHERE corpus = ? ORDER BY ALL", [name]),
            db.sql("FROM next_words(?, ['w0', 'w1']) ORDER BY word", [name]),
        ]
        files = [sorted(Path(each).read_text().splitlines()) for each in ("out.counts", "out.arpa")]
        return [table.round(9).to_csv() for table in tables], files

    assert answers("c") == answers("fresh")


def test_a_held_model_follows_an_addition_and_a_removal(db, foxes):
    model, before = foxes.model(2, smoothing="mle"), everything_counted(db, "foxes")
    assert model.prob("runs", "fox") == approx(2 / 3)
    db.ingest("foxes", texts="grey fox sleeps")
    assert model.prob("runs", "fox") == approx(1 / 2)
    db.remove("foxes", document="text-2")
    assert everything_counted(db, "foxes") == before and foxes.vocabulary_size == 7


def test_a_file_is_known_by_its_resolved_path(db):
    write("in/a.txt", "a b"), write("in/b.txt", "c d")
    assert changes(db.ingest("c", ["in", "in/a.txt"])) == (2, 0, 0)
    os.symlink("in", "link")
    assert changes(db.ingest("c", Path("link/a.txt").absolute())) == (0, 0, 1)
    write("in/b.txt", "e"), write("in/c.txt", "f")
    assert changes(db.ingest("c", "in")) == (1, 1, 1)
    assert set(db["c"].top().ngram) == set("abef")


def test_a_moved_folder_is_skipped_and_then_followed(db, caplog):
    write("old/a.txt", "a b"), write("old/b.txt", "c d")
    db.ingest("c", "old")
    before = counts_of(db, "c")
    os.rename("old", "new")
    assert changes(db.ingest("c", "new")) == (0, 0, 2)
    assert counts_of(db, "c") == before and "Skipped 'new/a.txt'" in caplog.text
    write("new/a.txt", "x")
    assert changes(db.ingest("c", "new")) == (0, 1, 1)


def test_a_copy_is_added_only_on_request(db):
    db.ingest("c", write("a.txt", "a b"))
    assert changes(db.ingest("c", write("other/a.txt", "a b"))) == (0, 0, 1)
    corpus = db.ingest("c", "other/a.txt", allow_duplicates=True)
    assert corpus.tokens == 4 and corpus.documents().document.is_unique


def test_a_copy_of_text_that_is_being_replaced_is_added(db):
    db.ingest("c", write("a.txt", "old"))
    corpus = db.ingest("c", [write("backup.txt", "old"), write("a.txt", "new")])
    assert changes(corpus) == (1, 1, 0) and set(corpus.top().ngram) == {"old", "new"}


def test_a_changed_table_replaces_its_records_and_keeps_how_it_was_read(db):
    db.ingest("c", write("a.csv", "body\na\nb\n"), text_column="body", meta={"kind": "x"})
    corpus = db.ingest("c", write("a.csv", "body\nb\nc\nd\n"))
    assert changes(corpus) == (0, 3, 0) and list(corpus.documents().kind) == ["x"] * 3
    assert changes(db.ingest("c", "a.csv", meta={"kind": "y"})) == (0, 3, 0)
    assert list(corpus.documents().kind) == ["y"] * 3


def test_ingesting_a_file_again_brings_back_what_was_removed(db, caplog):
    db.ingest("c", write("a.csv", "text,year\na,1\nb,2\n"))
    assert db.remove("c", where="year = 2") == 1
    assert db.ingest("c", "a.csv").tokens == 2 and "'a.csv' is read whole" in caplog.text
    assert db.remove("c", document="a.csv") == 2


def test_text_from_no_file_is_always_new(db):
    db.ingest("c", texts=["a", "a"])
    db.remove("c", document="text-2")
    assert list(db.ingest("c", texts="a").documents().document) == ["text-1", "text-3"]


@pytest.mark.parametrize(
    "options", [{"order": 2}, {"tokenizer": "alpha"}, {"lowercase": False}, {"vocabulary": ["a"]}]
)
def test_settings_are_fixed(db, foxes, options):
    with pytest.raises(OptionError, match="settings are fixed"):
        db.ingest("foxes", texts="a", **options)
    assert db.ingest("foxes", texts="a", order=3, tokenizer="words").tokens == 10


def test_an_empty_list_of_documents_removes_nothing(db, foxes):
    assert db.remove("foxes", document=[]) == 0
    with pytest.raises(CorpusError, match="Did you mean 'text-1'"):
        db.remove("foxes", document=["text-1", "text1"])
    assert foxes.tokens == 9


def test_an_emptied_corpus_has_no_model(db, foxes):
    db.remove("foxes", document="text-1")
    assert foxes.top().empty and foxes.spectrum().empty and foxes.documents().empty
    with pytest.raises(CorpusError, match="no tokens"):
        foxes.model().next("red")


def test_rename_and_remove(db, foxes):
    before = counts_of(db, "foxes")
    db.ingest("other", texts="a")
    with pytest.raises(CorpusError, match="already a corpus 'other'"):
        db.rename("foxes", "other")
    db.rename("foxes", 'it\'s "狐" [1]; --')
    db.remove("other")
    assert list(db) == ['it\'s "狐" [1]; --'] and counts_of(db, *db) == before
    db.remove(*db)
    for table in ("_words", "_documents", "_sentences", "_counts_2", "_spectra", "_uses"):
        assert db.sql(f"FROM {table}").empty


@pytest.mark.parametrize(
    ("name", "emptied"), [("a.txt", ""), ("a.txt", " \n"), ("a.csv", "text\n")]
)
def test_an_emptied_file_keeps_its_stored_text(db, caplog, name, emptied):
    write(f"in/{name}", "text\nred fox"), write("in/b.txt", "owl")
    db.ingest("c", "in")
    write(f"in/{name}", emptied), write("in/b.txt", "hawk")
    assert changes(db.ingest("c", "in")) == (0, 1, 1)
    assert "fox" in counts_of(db, "c") and f"{name}' has no tokens now" in caplog.text
    write(f"in/{name}", "text\nwren")
    assert changes(db.ingest("c", "in")) == (0, 1, 1) and "fox" not in counts_of(db, "c")


@pytest.mark.parametrize("template", ["{year}.txt", None])
def test_a_renamed_file_takes_its_metadata_from_its_new_name(db, template):
    write("in/1920.txt", "a b"), write("in/1940.txt", "c")
    db.ingest("c", "in", meta_from_name="{year}.txt", meta={"kind": "x"})
    os.rename("in/1920.txt", "in/1925.txt")
    corpus = db.ingest("c", "in", meta_from_name=template)
    assert changes(corpus) == (0, 1, 1) and corpus.tokens == 3
    found = corpus.documents()[["document", "kind", "year"]].values.tolist()
    assert found == [["1940.txt", "x", 1940], ["1925.txt", "x", 1925]]


def test_files_that_are_renamed_in_a_chain_are_each_counted_once(db):
    write("in/1900.txt", "a"), write("in/1901.txt", "b b")
    db.ingest("c", "in", meta_from_name="{year}.txt")
    os.rename("in/1901.txt", "in/1902.txt"), os.rename("in/1900.txt", "in/1901.txt")
    found = db.ingest("c", "in", meta_from_name="{year}.txt").documents()
    assert found[["year", "tokens"]].values.tolist() == [[1901, 1], [1902, 2]]


@pytest.mark.parametrize("emptied", ["", " \n"])
def test_an_emptied_file_whose_text_turns_up_elsewhere_has_moved(db, emptied):
    db.ingest("c", write("in/a.txt", "red fox"), meta={"year": 1})
    write("in/a.txt", emptied), write("in/b.txt", "red fox")
    assert db.ingest("c", "in").documents()[["tokens", "year"]].values.tolist() == [[2, 1]]
    write("in/b.txt", "owl")
    assert set(db.ingest("c", "in").top().ngram) == {"owl"}


@pytest.mark.parametrize("seed", range(4))
def test_a_file_that_is_emptied_moved_and_restored_is_stored_once(db, seed):
    rng, path = random.Random(seed), write("in/0.txt", "red fox")
    write("in/other.txt", "owl")
    db.ingest("c", "in", order=1)
    for step in range(1, 12):
        for action in rng.sample(["empty", "move", "leave an empty one", "restore"], 2):
            if action in ("empty", "restore"):
                write(path, "" if action == "empty" else "red fox")
                continue
            old, path = path, Path(path).rename(f"in/{step}-{action}.txt")
            if action != "move":
                write(old, "")
        assert db.ingest("c", "in").tokens == 3


def test_a_moved_table_that_lacks_a_row_is_not_doubled(db):
    db.ingest("c", write("a.csv", "text\na\nb\nc"))
    db.remove("c", document="a.csv:2")
    assert db.ingest("c", write("copy.csv", "text\na\nb\nc")).tokens == 2
    os.rename("a.csv", "b.csv")
    assert db.ingest("c", "b.csv").tokens == 3


def test_a_correction_outlasts_the_name_that_it_corrects(db):
    db.ingest("c", write("1900.txt", "a"), meta_from_name="{year}.txt")
    db.ingest("c", "1900.txt", meta={"year": 1905})
    assert list(db.ingest("c", "1900.txt").documents().year) == [1905]
