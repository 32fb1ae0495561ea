"""An archive is read as a folder is."""

import gzip
import os
import pickle
import zipfile

import pyarrow as pa
import pytest

from ngramdb import InputError
from ngramdb.text.input import Input
from tests.corpora import counts_of, write
from tests.documents import docx, tarred, zipped

MEMBERS = {
    "talks/1940.txt.gz": gzip.compress(b"blue fox"),
    "talks/1920.txt": "red fox runs",
    "talks/1960.docx": docx("<w:p><w:t>grey owl</w:t></w:p>"),
    "talks/1980.csv": "text\nold hen\nnew hen",
    "talks/.DS_Store": b"\0\1",
    "talks/~$1960.docx": b"\0\1",
    "__MACOSX/talks/x": b"\0\1",
    "cover.png": b"\0\1",
}
ARCHIVES = {
    "a.zip": zipped(MEMBERS),
    "a.tar": tarred(MEMBERS),
    "a.tgz": tarred(MEMBERS, "gz"),
    "a.tar.bz2": tarred(MEMBERS, "bz2"),
    "a.tar.xz": tarred(MEMBERS, "xz"),
    "a.tar.zst": pa.compress(tarred(MEMBERS), "zstd", asbytes=True),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_gives_what_its_folder_gives(db, name):
    for member, content in MEMBERS.items():
        write(f"folder/{member}", content)
    named = {"meta_from_name": "talks/{year}.{kind}"}
    expected = db.ingest("folder", "folder", **named).documents()
    assert db.ingest("c", write(name, ARCHIVES[name]), **named).documents().equals(expected)
    assert counts_of(db, "c") == counts_of(db, "folder") and len(expected) == 5
    assert db.ingest("c", name).report.unchanged == 5


def test_only_a_changed_member_is_read_again_and_a_moved_archive_is_known(db):
    db.ingest("c", write("a.zip", zipped({"a.txt": "one", "b.txt": "two"})))
    report = db.ingest("c", write("a.zip", zipped({"a.txt": "one", "b.txt": "three"}))).report
    assert (report.added, report.replaced, report.unchanged) == (0, 1, 1)
    os.rename("a.zip", "b.zip")
    assert db.ingest("c", "b.zip").report.unchanged == 2
    assert db.remove("c", document="b.zip/a.txt") == 1


def test_an_archive_beside_its_unpacked_files_is_not_counted_twice(db):
    write("texts/a.txt", "one"), write("texts/all.zip", zipped({"a.txt": "one", "b.txt": "two"}))
    assert list(db.ingest("c", "texts").documents().document) == ["a.txt", "all.zip/b.txt"]


def test_a_member_is_never_written_under_its_name(db):
    write("in/a.tar", tarred({"../out.txt": "one", "/top.txt": "two"}))
    assert list(db.ingest("c", "in/a.tar").documents().document) == ["out.txt", "top.txt"]
    assert os.listdir() == ["in"] and os.listdir("in") == ["a.tar"]


def test_a_member_can_be_sent_to_another_process():
    write("a.zip", zipped({"in.tgz": tarred({"a.txt": "one"}, "gz")}))
    [file] = pickle.loads(pickle.dumps(Input("a.zip").files(None)))
    assert (file.name, list(file.lines())) == ("in.tgz/a.txt", ["one"])


def test_a_name_in_unmarked_utf_8_is_read(db):
    packed = zipped({"xx.txt": "one"}).replace(b"xx", "é".encode())
    assert list(db.ingest("c", write("a.zip", packed)).documents().document) == ["é.txt"]


def locked():
    data = bytearray(zipped({"a.txt": "one"}))
    data[data.index(zipfile.stringCentralDir) + 8] |= 1
    return bytes(data)


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"a.txt": "one"})


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.zip", locked, "is encrypted"),
        ("a.zip", lambda: ARCHIVES["a.zip"][:-40], "is damaged"),
        ("a.zip", lambda: zipped({"a.txt": "one"}).replace(b"\xcb\xcfK", b"\xcb\xceK"), "damaged"),
        ("a.tar", lambda: tarred({"a.txt": "one", "b.txt": "two"})[:1024], "cut short"),
        ("a.tgz", lambda: ARCHIVES["a.tgz"][:-40], "is damaged"),
        ("a.zip", lambda: nested(4), "limit of 3 archives"),
        ("a.zip", lambda: zipped({"a.txt": b"a " * 2**22}), "expands past the limit"),
        ("a.tgz", lambda: tarred({"a.txt": b"a " * 2**22}, "gz"), "expands past the limit"),
        ("a.docx", lambda: docx("<w:p/>" * 2**21), "expands past the limit"),
        (
            "a.zip",
            lambda: zipped({f"{i}.zip": zipped({"a": b"a " * 2**18}) for i in range(20)}),
            "expands past the limit",
        ),
    ],
)
def test_a_bad_archive_is_refused_with_its_cause(db, monkeypatch, name, make, cause):
    monkeypatch.setattr("ngramdb.runtime.files.reading.FREE_EXPANSION_BYTES", 2**20)
    with pytest.raises(InputError, match=cause):
        db.ingest("c", write(name, make()))
    assert list(db) == []


def test_a_member_that_is_named_by_its_path_skips_bad_records_too(db):
    write("a.zip", zipped({"b.jsonl": '{"text": "red fox"}\nno object\n{"text": "owl"}\n'}))
    assert db.ingest("c", "a.zip/b.jsonl", skip_bad=True).report.added == 2
