"""What a sheet said of a record follows that record when its file is read again."""

import os
import random

import pandas as pd
import pytest

from tests.corpora import write

LONG = "the boats came in before the storm"


def ingest(db, *lines, corpus="c", **options):
    return db.ingest(corpus, write("a.csv", "\n".join(lines)), order=1, **options)


def describe(db, key, rows):
    db.metadata("c", pd.DataFrame({key: list(rows), "code": list(rows.values())}), key=key)


def by_name(db, codes):
    describe(db, "name", {f"a.csv:{number}": code for number, code in enumerate(codes, 1)})


def codes(corpus):
    found = corpus.documents()
    return "".join(found.code.fillna("-")) if "code" in found else "-" * len(found)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("text|fox|owl|wren", "text|jay|wren|fox", "-CA"),
        (f"text|fox|{LONG}|wren", f"text|jay|fox|{LONG} broke|wren", "-ABC"),
        (f"text|fox|{LONG}|wren", "text|fox|a wholly different remark|wren", "A-C"),
        ("text|yes|owl|yes", "text|jay|yes|owl|yes", "-ABC"),
        ("text|yes|owl|yes|fox", "text|owl|yes|fox", "BCD"),
        ("text|yes|yes|owl", "text|yes|owl", "-C"),
        ("text|yes|owl|fox|yes", "text|yes|fox|owl|yes", "-CB-"),
        ("text,who|yes,al|yes,bo", "text,who|yes,bo|yes,al", "BA"),
        ("text,who|yes,al|owl,al|fox,bo", "text,who|owl,al|fox,bo|yes,bo", "BC-"),
        ("text,who|fox,al|owl,al", "text,who,age|fox,al,1|owl,bo,2", "AB"),
        ("n,text|1,red fox runs|2,red fox sleeps", "n,text|1,red fox sleeps|2,red fox runs", "BA"),
        (f"id,text|x,{LONG}|y,owl", f"id,text|y,owl|x,{LONG} broke", "BA"),
        ("text|fox", "text|owl|fox", "-A"),
    ],
)
def test_values_follow_their_records_and_no_others(db, caplog, before, after, expected):
    given = "ABCD"[: before.count("|")]
    ingest(db, *before.split("|"))
    by_name(db, given)
    assert codes(ingest(db, *after.split("|"))) == expected
    assert ("have lost a sheet's values" in caplog.text) == bool(set(given) - set(expected))


@pytest.mark.parametrize(
    ("after", "expected"),
    [("3,wren|4,jay|1,quite other words", "C-A"), ("1,owl|2,wren|3,jay", "BC-")],
)
def test_values_follow_the_sheets_key_unless_the_rows_were_renumbered(db, after, expected):
    ingest(db, "id,text", "1,fox", "2,owl", "3,wren")
    describe(db, "id", {1: "A", 2: "B", 3: "C"})
    assert codes(ingest(db, "id,text", *after.split("|"))) == expected


def test_a_speakers_values_go_to_that_speakers_records_alone(db):
    ingest(db, "who,text", "al,fox", "al,owl")
    describe(db, "who", {"al": "A"})
    assert codes(ingest(db, "who,text", "bo,fox", "al,owl", "al,jay")) == "-AA"


@pytest.mark.parametrize("seed", range(3))
def test_values_outlast_any_additions_removals_and_shuffles(db, seed):
    rng = random.Random(seed)
    rows = [(f"w{number}", code) for number, code in enumerate("ABCDEFGH")]
    ingest(db, "text", *(text for text, _ in rows))
    by_name(db, "ABCDEFGH")
    for step in range(4):
        rows = rng.sample([*rows, (f"new{step}", "-")], len(rows))
        corpus = ingest(db, "n,text", *(f"{n},{text}" for n, (text, _) in enumerate(rows)))
        assert codes(corpus) == "".join(code for _, code in rows)


def test_a_sheet_outranks_the_file_only_for_its_own_records(db):
    ingest(db, "text,code", "fox,x", "owl,x", "wren,x")
    by_name(db, ["A", None])
    assert codes(ingest(db, "text,code", "fox,y", "owl,y", "wren,y")) == "A-y"
    assert codes(db.ingest("c", "a.csv", meta={"code": "z"})) == "zzz"


def test_the_latest_sheet_is_the_one_that_lasts(db):
    ingest(db, "text", "fox", "owl", meta={"code": "x"})
    by_name(db, "AB")
    describe(db, "file", {"a.csv": None})
    describe(db, "name", {"a.csv:2": "C"})
    assert codes(ingest(db, "text", "owl", "fox", "jay")) == "C--"


def test_values_outlast_deriving_retokenizing_and_moving(db):
    ingest(db, "text", "fox", "yes", "yes")
    by_name(db, "ABC")
    db.derive("d", "c", where="code <> 'A'")
    db.recount("d", retokenize=True, tokenizer="chars")
    os.rename("a.csv", "b.csv")
    assert codes(db.ingest("d", "b.csv")) == "-BC"


def test_a_removed_records_values_go_with_it(db):
    ingest(db, "text", "fox", "owl")
    by_name(db, ["secret", "B"])
    db.remove("c", document="a.csv:1")
    assert "secret" not in db.sql("FROM _documents").to_csv() + db.sql("FROM _sources").to_csv()
    assert codes(db.ingest("c", "a.csv")) == "-B"


def test_values_from_before_format_0003_are_kept_too(db):
    ingest(db, "text", "fox", "owl")
    by_name(db, "AB")
    db.sql("UPDATE _documents SET sheet = NULL", write=True)
    marked = """UPDATE _sources SET reading = json_merge_patch(reading, '{"by_record": 1}')"""
    db.sql(marked, write=True)
    assert codes(ingest(db, "text", "owl", "jay", "fox")) == "B-A"


def test_a_dry_run_shows_each_fields_changes_and_makes_none(cli):
    cli("ingest", "c", write("a.csv", "id,code,text\nw,,jay\nx,1,fox\ny,2,owl\nz,3,wren"))
    before = cli.rows("documents", "c")
    sheet = write("m.csv", "id,code\nw,5\nx,1\ny,9\nz,")
    [row] = cli.rows("metadata", "c", sheet, "--dry-run")
    assert list(row.values()) == ["code", 1, 1, 1, "a.csv:3", "2", "9"]
    assert cli.rows("documents", "c") == before
