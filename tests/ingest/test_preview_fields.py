"""`preview(fields=True)` shows the fields that an ingest would give."""

import pytest

import ngramdb
from ngramdb.errors import InputError
from tests.corpora import write


def test_a_sheet_outranks_a_name_as_it_does_in_an_ingest():
    write("texts/1920-ann.txt", "Owls hoot.")
    write("texts/1940-bo.txt", "Bats fly.")
    write("m.csv", "file,author,day\n1940-bo,Bo B.,04/05/1940")
    options = {"meta_from_name": "{year}-{author}.txt", "meta_table": "m.csv", "dates": "mdy"}
    with ngramdb.connect() as db:
        shown = db.preview("c", "texts", fields=True, **options).to_dict("records")
        stored = db.ingest("c", "texts", **options).documents()[list(shown[0])]
    assert shown == [
        {"document": "1920-ann.txt", "year": "1920", "author": "ann", "day": ""},
        {"document": "1940-bo.txt", "year": "1940", "author": "Bo B.", "day": "1940-04-05"},
    ]
    assert stored.astype(object).fillna("").astype(str).to_dict("records") == shown


def test_a_name_that_does_not_fit_is_found_past_the_files_shown():
    files = [write("1920-ann.txt", "Owls hoot."), write("notes.txt", "Bats fly.")]
    with ngramdb.connect() as db, pytest.raises(InputError, match=r"notes\.txt' does not fit"):
        db.preview("c", files, fields=True, meta_from_name="{year}-{author}.txt", limit=1)


def test_a_sheet_of_records_is_left_for_the_ingest(caplog):
    texts = write("t.csv", "code,text\nx7,Owls hoot.")
    with ngramdb.connect() as db:
        shown = db.preview("c", texts, fields=True, meta_table=write("m.csv", "code,mood\nx7,calm"))
    assert shown.to_dict("records") == [{"document": "t.csv"}]
    assert "fits no whole file" in caplog.text
