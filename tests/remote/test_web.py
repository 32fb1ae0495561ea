"""A file on the web arrives whole or not at all, and its URL's secrets stay out of sight."""

import base64
import bz2
import gzip
import io
import json
import logging
import lzma
import traceback
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ngramdb
from ngramdb import InputError, RemoteError
from ngramdb.runtime.files.finding import find_files

LINES = "".join(f"line {number}\n" for number in range(100_000)).encode()
SECRETS = ("ann", "hunter2", "s1gned", "t0ken")


def with_secrets(url, signature="s1gned"):
    return url.replace("://", "://ann:hunter2@") + f"?X-Amz-Signature={signature}&token=t0ken"


def shows_a_secret(text):
    return any(secret in text for secret in ("ann:", *SECRETS[1:]))


def read(url):
    [file] = find_files(url)
    with file.binary() as binary:
        return binary.read()


@pytest.mark.parametrize("sends_ranges", [True, False])
@pytest.mark.parametrize("framing", ["length", "chunks"])
def test_a_cut_or_failed_transfer_is_taken_up_again(web, sends_ranges, framing, monkeypatch):
    monkeypatch.setenv("NGRAMDB_RETRIES", "2")
    web.sends_ranges, web.framing = sends_ranges, framing
    web.faults = [None, "cut", 503]
    assert read(web.put("a.txt", LINES)) == LINES
    assert len(web.requests) == 4 and "Range" in web.requests[-1][1]


@pytest.mark.parametrize("framing", ["length", "chunks"])
@pytest.mark.parametrize("fault", ["cut", 500])
def test_a_transfer_that_keeps_failing_is_an_error_even_under_skip_bad(web, db, framing, fault):
    web.sends_ranges, web.framing, web.faults = False, framing, [None, None, *[fault] * 9]
    with pytest.raises(RemoteError, match="failed 2 times"):
        db.ingest("c", web.put("a.txt", LINES), skip_bad=True)
    assert list(db) == []


def one_of_each_reader():
    text = "".join(f"word{number} and more\n" for number in range(50))
    parquet, packed = io.BytesIO(), io.BytesIO()
    pq.write_table(pa.table({"text": text.splitlines()}), parquet)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.txt", text)
    return {
        "a.csv": f"text\n{text}",
        "a.json": json.dumps([{"text": text}]),
        "a.parquet": parquet.getvalue(),
        "a.txt.bz2": bz2.compress(text.encode()),
        "a.txt.gz": gzip.compress(text.encode()),
        "a.txt.xz": lzma.compress(text.encode()),
        "a.zip": packed.getvalue(),
    }


@pytest.mark.parametrize("name", one_of_each_reader())
def test_no_reader_takes_a_failed_request_for_a_bad_file(web, db, name, monkeypatch):
    monkeypatch.setenv("NGRAMDB_RETRIES", "0")
    url = web.put(name, one_of_each_reader()[name])
    assert db.ingest("whole", url).report.tokens == 150
    for sound in range(len(web.requests)):
        web.faults = [*[None] * sound, 500]
        with pytest.raises(RemoteError):
            db.ingest("c", url, skip_bad=True)


def test_a_file_that_changes_before_it_is_taken_up_again_is_an_error(web):
    web.faults = [None, "cut", lambda: web.put("a.txt", LINES.upper())]
    with pytest.raises(RemoteError, match="changed while"):
        read(web.put("a.txt", LINES))


@pytest.mark.parametrize("is_plain_server", [False, True])
def test_formats_that_jump_about_are_read(web, db, is_plain_server):
    if is_plain_server:
        web.sends_ranges, web.sends_versions, web.framing = False, False, "chunks"
    parquet = io.BytesIO()
    texts = [f"row {number}" for number in range(3000)]
    table = pa.table({"text": texts, "filler": [text * 30 for text in texts]})
    pq.write_table(table, parquet, 500, compression="none")
    assert db.ingest("c", web.put("a.parquet", parquet.getvalue())).report.tokens == 6000
    assert read(web.put("a.txt.xz", lzma.compress(LINES, preset=0))) == LINES


def test_what_may_not_be_the_whole_file_is_refused(web):
    with pytest.raises(InputError, match="there is no file"):
        read(f"{web.origin}/a.txt")
    web.content_type = "text/html"
    with pytest.raises(RemoteError, match="sends a web page"):
        read(web.put("a.txt", "<p>Log in"))
    assert read(web.put("a.html", "<p>A page")) == b"<p>A page"
    web.framing = "none"
    with pytest.raises(RemoteError, match="does not say where it ends"):
        read(web.put("a.html", "<p>A page"))


def test_a_new_signature_is_the_same_file_and_another_query_is_not(web, db):
    db.ingest("c", with_secrets(web.put("a.txt", "red fox")))
    report = db.ingest("c", with_secrets(web.put("a.txt", "red fox runs"), "other")).report
    assert (report.replaced, report.tokens) == (1, 3)

    urls = [web.put(f"get.txt?id={number}", f"text {number}") for number in range(3)]
    db.ingest("d", urls[:2])
    assert db.ingest("d", urls[2]).report.tokens == 6


def test_secrets_reach_the_server_and_no_store_receipt_or_log(web, caplog):
    caplog.set_level(logging.DEBUG)
    url = with_secrets(web.put("a.txt", "red fox"))
    with ngramdb.connect("store.duckdb") as db:
        db.ingest("c", url)
        corpus = db.ingest("c", with_secrets(web.put("copy.txt", "red fox")))
        corpus.model().annotate(url, "out/")
        stored = corpus.documents().to_csv()
    path, headers = web.requests[0]
    assert path == "/a.txt?X-Amz-Signature=s1gned&token=t0ken"
    assert headers["Authorization"] == f"Basic {base64.b64encode(b'ann:hunter2').decode()}"
    written = b"".join(Path(name).read_bytes() for name in ("store.duckdb", "out/.a.txt.done"))
    assert written.count(web.origin.encode()) >= 2 and "copy.txt" in caplog.text
    assert not shows_a_secret(written.decode("latin-1") + caplog.text + stored)


@pytest.mark.parametrize(
    ("fault", "words"),
    [(403, "access is denied"), (404, "no file"), (400, "refused"), (500, "failed 2 times")],
)
def test_no_error_or_its_cause_shows_a_secret(web, db, fault, words):
    web.faults = [fault] * 2
    with pytest.raises(ngramdb.NgramdbError, match=words) as caught:
        db.ingest("c", with_secrets(web.put("a.txt", "red fox")))
    assert caught.value.__context__ is None
    assert not shows_a_secret("".join(traceback.format_exception(caught.value)))


def test_no_other_use_of_a_url_shows_a_secret(web, cli):
    url = with_secrets(web.put("a.txt", ""))
    Path("a.txt").write_text("red fox")
    cli("ingest", "c", "a.txt")
    for command in (
        ("ingest", "d", url),
        ("ingest", "d", "a.txt", "--vocabulary", url),
        ("ingest", "d", "a.txt", "--tokenizer", url),
        ("metadata", "c", url),
        ("import", "d", url),
        ("top", "c", "--stop-words", url),
        ("top", "c", "--output", url, "--format", "csv"),
        ("top", "c", "--plot", url),
        ("export", "c", url),
        ("perplexity", url, "a.txt"),
        ("annotate", "c", "a.txt", "--output", url),
    ):
        assert not shows_a_secret(cli.error(*command)), command
