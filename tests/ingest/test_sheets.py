"""A sheet gives documents their metadata."""

import unicodedata

import pandas as pd
import pytest

from ngramdb import InputError, OptionError, SheetReport
from tests.corpora import everything_counted, pairs, write
from tests.documents import xlsx, zipped


@pytest.fixture
def texts():
    for name in ("007.txt", "talks/café.txt", "talks/v1.2.txt"):
        write(f"texts/{name}", f"text of {name}")
    return "texts"


def years(corpus):
    return list(corpus.documents().year.fillna(0))


@pytest.mark.parametrize(
    "names",
    [
        ["007.txt", "talks/café.txt", "talks/v1.2.txt"],
        ["007", "café", "v1.2"],
        ["texts/007.txt", "./talks/café", "V1.2.TXT"],
        [r"C:\work\007.txt", r"C:\work\talks\café.txt", r"talks\v1.2.txt"],
        [" 007.txt ", unicodedata.normalize("NFD", "café.txt"), "v1.2.txt"],
    ],
)
@pytest.mark.parametrize("form", ["csv", "tsv", "xlsx", "frame"])
def test_rows_are_matched_with_or_without_folder_and_extension(db, texts, names, form):
    frame = pd.DataFrame({"Year": [1, 2, 3], "which": names})
    (
        frame.to_csv("texts/m.csv", sep=";", index=False),
        frame.to_csv("texts/m.tsv", sep="\t", index=False),
    )
    xlsx("texts/m.xlsx", one=[list(frame), *frame.values.tolist()])
    corpus = db.ingest("c", texts, meta_table=frame if form == "frame" else f"texts/m.{form}")
    assert list(corpus.documents()) == ["document", "sentences", "tokens", "year"]
    assert years(corpus) == [1, 2, 3]


def test_a_later_sheet_recounts_nothing_and_reports_what_is_left(cli, texts):
    cli("ingest", "c", texts, "--meta", "year=9", "--meta", "kind=talk")
    result = cli(
        "metadata", "c", write("m.csv", "file,year\n007,1\ncafé,\ngone,3"), "--format", "csv"
    )
    assert result.stdout.split()[1] == "c,2,1,1"
    assert "(1): gone" in result.stderr and "(1): talks/v1.2.txt" in result.stderr
    rows = cli.rows("documents", "c")
    assert [(row["year"], row["kind"]) for row in rows] == [
        (1, "talk"),
        (None, "talk"),
        (9, "talk"),
    ]


def test_a_sheets_fields_outlast_a_change_to_the_file(db, texts):
    corpus = db.ingest("c", texts, meta={"year": 9})
    before = everything_counted(db, "c")
    sheet = write("m.csv", "file,year,day\n007,1,02/03/2022")
    assert db.metadata("c", sheet, dates="dmy") == SheetReport("c", 1, 0, 2)
    assert everything_counted(db, "c") == before
    assert db.ingest("c", texts, meta={"year": 9}).report.unchanged == 3
    write("texts/007.txt", "new text")
    db.ingest("c", texts)
    assert pairs(corpus.documents(where="day = '2022-03-02'"), 0, 4) == {"007.txt": 1}


def test_records_are_matched_by_their_file_their_name_or_a_field(db):
    corpus = db.ingest("c", write("a.csv", "id,text\nx,one\ny,two"))
    for sheet, expected in (
        ("f,year\na,1", [1, 1]),
        ("f,year\na.csv:2,2", [1, 2]),
        ("year,id\n3,x", [3, 2]),
    ):
        db.metadata("c", write("m.csv", sheet))
        assert years(corpus) == expected


def test_a_sheet_in_the_folder_is_no_text_but_a_table_of_texts_is(db, texts, caplog):
    write("texts/index.csv", "text,year\n007.txt,1\ncafé.txt,2")
    write("texts/notes.csv", "file,text\n007.txt,a note")
    assert list(db.ingest("c", texts).documents().document)[:2] == ["007.txt", "notes.csv:1"]
    assert "index.csv': it lists files" in caplog.text


def test_a_sheet_may_lie_in_the_archive(db):
    write("a.zip", zipped({"c/a.txt": "one", "c/m.csv": "file,year\na,1"}))
    assert years(db.ingest("c", "a.zip", meta_table="a.zip/c/m.csv")) == [1]


def test_a_sheet_at_ingest_describes_only_that_ingests_documents(db):
    db.ingest("c", write("old/1.txt", "one"), meta={"year": 1})
    corpus = db.ingest("c", write("new/1.html", "two"), meta_table=write("m.csv", "f,year\n1,2"))
    assert years(corpus) == [1, 2]


@pytest.mark.parametrize(
    ("sheet", "key", "cause"),
    [
        ("file,year\n007,1\n007,2", None, "line 3: '007' has a second row"),
        ("file,year\ncafé,1", None, "could be 'other/café.txt' or 'talks/café.txt'"),
        ("file,year\nnone,1", None, "no row of 'm.csv' names a document"),
        ("file,year\n007,1", "year", "names a document in column 'year'"),
        ("file,year\n007,1", "fiel", "Did you mean 'file'"),
        ("file\n007", None, "needs a header"),
        (",essay,year\n007,v1.2,1\nv1.2,007,2", None, "either 'column_1' or 'essay'"),
        ("", None, "needs a header"),
    ],
)
def test_a_faulty_sheet_is_refused_and_nothing_is_added(db, texts, sheet, key, cause):
    write("texts/other/café.txt", "more")
    with pytest.raises((InputError, OptionError), match=cause):
        db.ingest("c", texts, meta_table=write("m.csv", sheet), key=key)
    assert list(db) == []


def test_a_sheet_that_comes_with_a_file_says_that_it_describes_no_other(db, caplog):
    db.ingest("c", write("anna.txt", "Fox."), order=1)
    sheet = write("s.csv", "file,age\nanna.txt,40\nben.txt,50")
    db.ingest("c", write("ben.txt", "Owl."), meta_table=sheet)
    assert "applies to those files' documents alone" in caplog.text
