"""Byte-order marks, Zstandard's frames, and what systems leave in folders and archives."""

import gzip
import io
import json
import tarfile
import zipfile

import pytest

from ngramdb import InputError
from ngramdb.runtime.files.compression import zstd
from ngramdb.runtime.files.options import SourceOptions
from ngramdb.runtime.files.reading import File
from tests.corpora import sentences_of, write
from tests.documents import zipped

LINES = ["The café shut.", "Ċensu left 🐟 there."]  # In UTF-16, Ċ has the byte of a line end.
TEXT = "".join(f"{line}\r\n" for line in LINES)
RECORDS = [{"text": line} for line in LINES]
FILES = {
    "a.txt": TEXT,
    "a.tsv": f"text\r\n{TEXT}",
    "a.json": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "a.jsonl": "\n".join(json.dumps(each, ensure_ascii=False) for each in RECORDS),
}
MARKED = ["utf-8", "utf-16-le", "utf-16-be"]


def marked(text, codec):
    return f"\ufeff{text}".encode(codec)


@pytest.mark.parametrize("codec", MARKED)
@pytest.mark.parametrize("name", FILES)
def test_a_byte_order_mark_chooses_the_encoding(db, name, codec):
    db.ingest("c", write(name, marked(FILES[name], codec)))
    assert sentences_of(db, "c") == LINES


def test_a_mark_is_found_under_compression_in_an_archive(db):
    packed = zipped({"a.json.gz": gzip.compress(marked(FILES["a.json"], "utf-16-le"))})
    db.ingest("c", write("a.zip", packed))
    assert sentences_of(db, "c") == LINES


def test_a_mark_is_found_on_standard_input(db, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(marked(TEXT, "utf-16-le"))))
    db.ingest("c", "-")
    assert sentences_of(db, "c") == LINES


def test_a_mark_is_found_in_a_word_list(db):
    words = write("words.txt", marked("café\r\nshut\r\n", "utf-16-le"))
    db.ingest("c", texts="café shut early", vocabulary=words)
    assert sentences_of(db, "c", "tokens") == [["café", "shut", "<unk>"]]


@pytest.mark.parametrize("codec", MARKED)
def test_a_mark_outranks_the_encoding_that_is_named_for_other_files(db, codec):
    files = [write("a.txt", marked(TEXT, codec)), write("b.txt", "Déjà vu.".encode("cp1252"))]
    db.ingest("c", files, encoding="cp1252")
    assert sentences_of(db, "c") == [*LINES, "Déjà vu."]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("latin-1", "a\x80\x93"),
        ("iso-8859-9", "a\x80ğ"),
        ("cp437", "é░"),
        ("utf-7", "é"),
        ("utf-16-be", "é"),
        ("utf-32", "é"),
        ("utf-8", ""),
    ],
)
def test_an_encoding_s_name_means_what_it_does_in_python(encoding, text):
    file = File(write("a.txt", text.encode(encoding)), "a.txt", SourceOptions(encoding=encoding))
    assert "".join(file.pieces()) == text


def long_frame(text):
    """A frame of unknown length, which therefore asks for its whole window of 2 GiB."""
    packer = zstd.ZstdCompressor(
        options={
            zstd.CompressionParameter.window_log: 31,
            zstd.CompressionParameter.checksum_flag: 1,
        }
    )
    return packer.compress(text.encode()) + packer.flush()


def test_every_frame_of_zstandard_with_a_long_window_is_read(db):
    skippable = b"\x50\x2a\x4d\x18\2\0\0\0ab"  # pzstd writes such frames.
    frames = [skippable + long_frame(f"{line}\n") for line in LINES]
    db.ingest("c", write("a.txt.zst", b"".join(frames)))
    assert sentences_of(db, "c") == LINES


def test_zstandard_that_is_cut_or_damaged_in_a_later_frame_is_refused():
    frame = long_frame(TEXT)
    cut = [frame[:size] for size in range(1, len(frame))]
    for second in [*cut, b"x" + frame[1:], frame[:20] + b"x" + frame[21:]]:
        with pytest.raises(InputError, match="damaged"):
            list(File(write("a.zst", frame + second), "a.zst").pieces())


@pytest.mark.parametrize("path", ["folder", "a.zip"])
def test_what_windows_hides_is_passed_over_in_silence(db, caplog, path):
    members = {
        "a.txt": "red fox",
        "Desktop.ini": marked("[.ShellClassInfo]", "utf-16-le"),
        "Thumbs.db": b"\0\1",
        "$RECYCLE.BIN/old.txt": "thrown away",
        "a.txt\uf03aZone.Identifier": "[ZoneTransfer]",
    }
    write("a.zip", zipped(members))
    for name, content in members.items():
        write(f"folder/{name}", content)
    db.ingest("c", path)
    assert sentences_of(db, "c") == ["red fox"]
    assert "Passed over" not in caplog.text


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("path", ["a.zip", "a.tar"])
def test_members_that_share_a_name_are_all_read(db, path):
    members = [("1920.txt", b"one"), ("1920.txt", b"two"), ("(2)/1920.txt", b"three")]
    with zipfile.ZipFile("a.zip", "w") as packed, tarfile.open("a.tar", "w") as tape:
        for name, content in members:
            packed.writestr(name, content)
            header = tarfile.TarInfo(name)
            header.size = len(content)
            tape.addfile(header, io.BytesIO(content))
    documents = db.ingest("c", path, meta_from_name="{year}.txt").documents()
    assert dict(zip(documents["document"], sentences_of(db, "c"), strict=True)) == {
        "1920.txt": "one",
        "(2)/1920.txt": "three",
        "(3)/1920.txt": "two",
    }
    assert set(documents["year"]) == {1920}
    assert db.ingest("c", path).report.unchanged == 3
