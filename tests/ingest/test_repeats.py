"""Text that is stored a second time is reported."""

import os
import shlex

import pandas as pd
import pytest

from tests.corpora import as_text, random_sentences, write


@pytest.mark.parametrize(
    "given",
    [
        {"texts": ["Red fox.", "Owl."]},
        {"tokens": [["red", "fox"], ["owl"]]},
        {"tokens": ["red", "fox"]},
        {"frame": pd.DataFrame({"text": ["Red fox.", "Owl."]})},
    ],
)
def test_the_same_text_from_memory_is_reported(db, caplog, given):
    db.ingest("c", order=1, **given)
    db.ingest("c", **given, allow_duplicates=True)
    assert "already had" not in caplog.text
    db.ingest("c", **given)
    assert "already had" in caplog.text and "`replace=True`" in caplog.text


def test_the_same_text_from_the_command_line_is_reported(cli):
    assert "already had" not in cli("ingest", "c", "--text", "Red fox.").stderr
    for said in (
        cli("ingest", "c", "--text", "Red fox."),
        cli("ingest", "c", "-", input="Red fox."),
    ):
        assert "already had this text, as 'text-1'" in said.stderr and "--replace" in said.stderr


def test_a_list_that_has_grown_is_reported_but_a_stock_phrase_is_not(db, caplog):
    db.ingest("c", texts=["The red fox runs.", "Thanks."], order=1)
    db.ingest("c", texts=["The fox runs red.", "Thanks."])
    assert "already had" not in caplog.text
    db.ingest("c", texts=["The red fox runs.", "Thanks.", "Owl."])
    assert "2 of these 3 texts, such as 'text-1'" in caplog.text


@pytest.mark.parametrize(("suffix", "mode"), [("txt", "lines"), ("txt", "none"), ("csv", "lines")])
def test_a_renamed_and_edited_file_is_reported_with_the_command_that_mends_it(cli, suffix, mode):
    texts = ["text\n" + as_text(random_sentences(seed, 30, 200)) for seed in range(3)]
    old, other = write(f"in/old one.{suffix}", texts[0]), write(f"in/other.{suffix}", texts[1])
    cli("ingest", "c", "in", "--sentences", mode, "--order", 1)
    os.remove(old), os.remove(other)
    write(f"in/new.{suffix}", texts[0].replace("\n", "\nan edit\n", 1))
    write(f"in/unrelated.{suffix}", texts[2])
    [note] = [line for line in cli("ingest", "c", "in").stderr.splitlines() if "looks like" in line]
    assert f"'new.{suffix}' looks like 'old one.{suffix}'" in note
    cli(*shlex.split(note.partition("run: ngramdb ")[2]), "--yes")
    left = {row["document"].partition(".")[0] for row in cli.rows("documents", "c")}
    assert left == {"other", "new", "unrelated"}


def test_an_edited_copy_beside_its_original_is_not_reported(db, caplog):
    text = as_text(random_sentences(0, 30, 200))
    db.ingest("c", write("a.txt", text), order=1)
    db.ingest("c", write("b.txt", text + "\nmore"))
    assert "looks like" not in caplog.text


@pytest.mark.parametrize("has_sheet", [False, True])
def test_the_note_on_a_renamed_file_says_if_a_sheet_must_be_applied_again(db, caplog, has_sheet):
    text = as_text(random_sentences(0, 30, 200))
    db.ingest("c", write("a.txt", text), order=1)
    if has_sheet:
        db.metadata("c", write("s.csv", "file,age\na.txt,40"))
    os.remove("a.txt")
    db.ingest("c", write("b.txt", text + "\nmore"))
    assert "looks like" in caplog.text
    assert ("apply the sheet again" in caplog.text) == has_sheet


def test_a_renamed_file_keeps_its_first_name_until_it_is_removed_and_added(cli):
    write("iv/secret.txt", "Red fox."), write("iv/z.txt", "Owl.")
    cli("ingest", "c", "iv")
    os.rename("iv/secret.txt", "iv/p1.txt")
    assert "'secret.txt'. It keeps that first name" in cli("ingest", "c", "iv").stderr
    cli("remove", "c", "--document", "secret.txt", "--yes")
    cli("ingest", "c", "iv")
    assert [row["document"] for row in cli.rows("documents", "c")] == ["z.txt", "p1.txt"]
