import bz2
import gzip
import io
import lzma
import os
import zipfile
from functools import partial

import pytest

import ngramdb
from ngramdb import InputError, OptionError
from ngramdb.runtime.files.reading import File
from tests.corpora import FOXES, counts_of, sentences_of, write

CLEAN = FOXES + "café au lait\n"
HALVES = [CLEAN[:20].encode(), CLEAN[20:].encode()]


def with_a_damaged_second_stream(compress):
    first, second = map(compress, HALVES)
    return first + second[:24] + b"damage" + second[30:]


def word_file():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("word/document.xml", FOXES)
    return content.getvalue()


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "chars"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("no-final-newline.txt", CLEAN.rstrip()),
        ("blank-lines.txt", "\n" + CLEAN.replace("\n", "\n \t\n\n")),
        ("crlf.txt", CLEAN.replace("\n", "\r\n")),
        ("cr.txt", CLEAN.replace("\n", "\r")),
        ("mixed.txt", CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 1)),
        ("bom.txt", "\ufeff" + CLEAN),
        ("joined-with-boms.txt", CLEAN.replace("\n", "\n\ufeff")),
        ("no-break.txt", CLEAN.replace(" ", "\u00a0")),
        ("decomposed.txt", CLEAN.replace("é", "e\u0301")),
        ('it\'s [1] *"ελ".txt', CLEAN),
        ("a.TXT.GZ", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.bz2", bz2.compress(CLEAN.encode())),
        ("a.xz", lzma.compress(CLEAN.encode())),
        ("padded.xz", b"".join(lzma.compress(half) + bytes(8) for half in HALVES)),
        ("streams.bz2", b"".join(map(bz2.compress, HALVES))),
        (os.fsdecode(b"caf\xe9.txt"), CLEAN),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_file_as_people_save_it_gives_the_clean_counts(shared, name, content, tokenizer):
    shared.ingest("c", write(name, content), tokenizer=tokenizer, order=2)
    found = counts_of(shared, "c")
    shared.remove("c")
    assert found == counts_of(shared, tokenizer)


@pytest.fixture(scope="module")
def shared():
    with ngramdb.connect() as db:
        for tokenizer in ("words", "whitespace", "chars"):
            db.ingest(tokenizer, texts=CLEAN, tokenizer=tokenizer, order=2)
        yield db


@pytest.mark.parametrize(
    ("name", "content", "way_out"),
    [
        ("latin.txt", CLEAN.encode("latin-1"), "`encoding='latin-1'`"),
        ("cut-wide.txt", CLEAN.encode("utf-16")[:-1], "marked as UTF-16, but is damaged"),
        ("wider.txt", CLEAN.encode("utf-32"), "`encoding='utf-32'`"),
        ("mixed.txt", b"\xef\xbb\xbf" + CLEAN.encode("latin-1"), "marked as UTF-8, but"),
        ("wide-no-bom.txt", FOXES.encode("utf-16-le"), "`encoding='utf-16-le'`"),
        ("paper.pdf", b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\n", "is damaged"),
        ("letter.docx", word_file(), "is damaged"),
        ("letter.txt", word_file(), "a ZIP archive, as .docx"),
        ("letter.rtf", b"{\\rtf1\\ansi red fox}", "format .rtf, which ngramdb does not read"),
        ("cut.txt.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot read"),
        ("damaged.xz", with_a_damaged_second_stream(lzma.compress), "cannot read"),
        ("damaged.bz2", with_a_damaged_second_stream(bz2.compress), "cannot read"),
        (
            "damaged.gz",
            with_a_damaged_second_stream(partial(gzip.compress, mtime=0)),
            "cannot read|is damaged",
        ),
        ("fake.xz", b"red fox", "cannot read"),
        ("blob.txt", "a\n" + "x" * 100_001, "line 2: a token is longer than the limit"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_one_bad_file_is_named_and_nothing_is_added(db, foxes, name, content, way_out):
    before = counts_of(db, "foxes")
    with pytest.raises(InputError, match=way_out) as error:
        db.ingest("foxes", [write("good.txt", "a b"), write(name, content)])
    assert name in str(error.value)
    assert counts_of(db, "foxes") == before and len(foxes.documents()) == 1


def test_a_missing_file_suggests_the_nearest(db):
    write("chapter.txt", FOXES)
    with pytest.raises(InputError, match=r"no file 'chaptre.txt'. Did you mean 'chapter.txt'"):
        db.ingest("c", "chaptre.txt")


@pytest.mark.parametrize("content", ["", " \n\n", "12 34"])
def test_input_with_no_tokens_is_refused(db, content):
    with pytest.raises(InputError, match=r"no tokens in 'a\.txt'"):
        db.ingest("c", write("a.txt", content), tokenizer="alpha")
    assert list(db) == []


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_a_named_encoding_is_read(db, encoding):
    db.ingest("c", write("a.txt", CLEAN.encode(encoding)), encoding=encoding)
    assert sentences_of(db, "c") == CLEAN.splitlines()


def test_an_unknown_encoding_is_named(db):
    with pytest.raises(OptionError, match="'utf-9'"):
        db.ingest("c", write("a.txt", FOXES), encoding="utf-9")


def test_latin_1_equals_its_utf_8_twin(db, data):
    latin = data / "encodings/caesar-latin-1.txt"
    with pytest.raises(InputError, match=r"caesar-latin-1\.txt"):
        db.ingest("latin", latin)
    db.ingest("latin", latin, encoding="latin-1")
    db.ingest("twin", data / "gutenberg/shakespeare-caesar.txt")
    assert counts_of(db, "latin") == counts_of(db, "twin")


def test_a_folder_passes_over_hidden_files_and_the_store_and_reports_others(caplog):
    for name in ("a.txt", "sub/b", ".hidden", ".git/config", "cover.JPG"):
        write(f"texts/{name}", f"text of {name}")
    os.symlink("nowhere", "texts/broken")
    os.symlink("..", "texts/sub/loop")
    with ngramdb.connect("texts/store") as db:
        write("texts/store.wal.recovery", "a log")
        assert list(db.ingest("c", "texts").documents().document) == ["a.txt", "sub/b"]
    assert [message.split("'")[1] for message in caplog.messages] == [
        "texts/broken",
        "texts/cover.JPG",
    ]


def test_an_endless_line_is_refused_at_the_limit():
    file = File(write("a.txt.gz", gzip.compress(b"a b " * 2**20) * 3), "a.txt.gz")
    with pytest.raises(InputError, match="longer than the limit of 2 MiB"):
        list(file.blocks(2**21))


def test_a_million_words_on_one_line(db):
    corpus = db.ingest("c", write("a.txt", "a b " * 1_000_000))
    assert (corpus.sentences, corpus.tokens) == (1, 2_000_000)
    assert list(corpus.count("a b", "b a b a b a b")["count"]) == [1_000_000, 999_997]
    assert corpus.model().perplexity("a.txt").perplexity == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("step", [1, 2, 5, 13, 14, 100])
def test_spans_of_a_file_have_each_line_once(step):
    path = write("a.txt", "\ufeffé\n\n" + FOXES.replace("\n", "\r\n", 1) + "end")
    firsts = range(0, path.stat().st_size, step)
    parts = ["".join(File(path, "a", span=(first, first + step)).blocks()) for first in firsts]
    assert "".join(parts) == f"é\n\n{FOXES}end"
