"""Removed text leaves the file."""

import os
import random
from pathlib import Path

import pytest

import ngramdb
from ngramdb import CancelledError, Deadline
from tests.corpora import (
    FOXES,
    as_text,
    check_index,
    everything_counted,
    random_sentences,
    write,
)

SECRETS = ["quillfeather", "Zanzibarian", "interviewee_7", "Marlowick"]


def on_disk():
    """The secrets that can be read in the store's file, or in any that lies beside it."""
    files = [path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "texts"]
    content = b"".join(path.read_bytes() for path in files)
    return [secret for secret in SECRETS if secret.encode() in content]


@pytest.fixture
def db():
    write("texts/foxes.txt", FOXES)
    write("texts/interviewee_7.txt", "The quillfeather met a Zanzibarian, twice.")
    with ngramdb.connect("ngramdb.duckdb") as db:
        db.ingest("talks", "texts/foxes.txt")
        db.ingest("talks", "texts/interviewee_7.txt", meta={"town": "Marlowick"})
        assert on_disk() == SECRETS
        yield db


@pytest.mark.parametrize(
    "choice", [{}, {"document": "interviewee_7.txt"}, {"where": "town IS NOT NULL"}]
)
def test_no_removed_word_name_or_field_stays_in_the_file(db, choice):
    db.remove("talks", **choice)
    assert on_disk() == []
    db.close()
    assert on_disk() == [] and sorted(os.listdir()) == ["ngramdb.duckdb", "texts"]


def test_without_wiping_the_text_stays_until_the_store_is_compacted(db, cli):
    db.close()
    cli("remove", "talks", "--document", "interviewee_7.txt", "--yes", "--no-wipe")
    assert on_disk()
    cli("compact")
    assert on_disk() == []


@pytest.mark.parametrize("seed", range(3))
def test_a_wiped_store_has_what_a_fresh_ingest_gives_and_the_users_own_tables(db, seed):
    texts = [as_text(random_sentences(seed * 9 + index, 40, 30)) for index in range(5)]
    gone = random.Random(seed).randrange(5)
    db.ingest("all", texts=texts, tokenizer="whitespace")
    db.ingest("rest", texts=texts[:gone] + texts[gone + 1 :], tokenizer="whitespace")
    db.sql("CREATE TABLE notes AS SELECT 'mine' AS note, 2::HUGEINT ** 3 AS size", write=True)
    db.remove("all", document=f"text-{gone + 1}")
    assert everything_counted(db, "all") == everything_counted(db, "rest")
    assert db.sql("FROM notes").values.tolist() == [["mine", 8]]
    check_index(db)


def test_a_wipe_that_is_stopped_removes_nothing_and_can_be_run_again(db):
    deadline = Deadline()

    def stop_half_way(task, share):
        if task == "Compacting" and share > 0.5:
            deadline.cancel()

    with ngramdb.connect("ngramdb.duckdb", progress=stop_half_way) as other:
        with deadline, pytest.raises(CancelledError):
            other.remove("talks", document="interviewee_7.txt")
        assert len(db["talks"].documents()) == 2
        assert db.remove("talks", document="interviewee_7.txt") == 1
    assert on_disk() == []


def edited_since(db):
    db.derive("copy", "talks")
    write("texts/interviewee_7.txt", "The quillfeather met a Zanzibarian, twice. And left.")
    db.ingest("talks", "texts/interviewee_7.txt")


def renamed_in_a_union(db):
    db.ingest("first", write("texts/other/interviewee_7.txt", "Another text altogether."))
    db.derive("copy", ["first", "talks"])


COPYING = {
    "derived": lambda db: db.derive("copy", "talks"),
    "with a closed vocabulary": lambda db: db.derive("copy", "talks", min_count=2),
    "ingested apart": lambda db: db.ingest("copy", "texts", tokenizer="whitespace"),
    "edited since": edited_since,
    "renamed in a union": renamed_in_a_union,
}


@pytest.mark.parametrize("how", COPYING)
def test_copies_in_other_corpora_are_named(db, caplog, how):
    COPYING[how](db)
    db.derive("others", "talks", where="town IS NULL")
    caplog.clear()
    db.remove("talks", document="interviewee_7.txt")
    [warning] = caplog.messages
    assert "'copy'" in warning and "'interviewee_7.txt" in warning


def test_a_split_of_texts_from_no_file_is_named_as_a_copy(db, caplog):
    db.ingest("notes", tokens=[[f"w{place}"] * 5 for place in range(20)])
    db.split("notes", "train", "test", fraction=0.5)
    db.remove("notes")
    assert [message.split("'")[1] for message in caplog.messages] == ["test", "train"]


def test_users_tables_with_generated_columns_and_trees_of_keys_are_kept(db):
    db.sql(
        """CREATE TABLE codes (id INT PRIMARY KEY, twice AS (2 * id), up INT REFERENCES codes (id));
        INSERT INTO codes VALUES (3, NULL);
        INSERT INTO codes VALUES (2, 3);
        INSERT INTO codes VALUES (1, 2);
        CREATE SCHEMA mine;
        CREATE TABLE mine.coded AS SELECT 1 AS code""",
        write=True,
    )
    query = "FROM codes LEFT JOIN mine.coded ON code = id ORDER BY id"
    before = db.sql(query)
    db.remove("talks")
    assert db.sql(query).equals(before) and len(before) == 3
