"""A bucket is read as a local folder with the same files is."""

import gzip
import io
import json
import logging
import lzma
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from werkzeug import Response

from ngramdb import InputError, RemoteError
from ngramdb.runtime.files.finding import find_files
from tests.corpora import FOXES
from tests.ingest.counting.test_spark import needs_spark
from tests.remote.servers import KEY_ID, SECRET_KEY, Application, s3_error


def in_many_formats():
    parquet, packed = io.BytesIO(), io.BytesIO()
    pq.write_table(pa.table({"text": [f"row {n} runs" for n in range(9)]}), parquet, 2)
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("inner/z.txt", "a zipped fox")
    return {
        "a.txt": b"red fox runs",
        "a/b c.txt": b"a name with a space",
        "a/[1]+%20é.txt": b"an odd name",
        "b.jsonl.gz": gzip.compress(json.dumps({"text": "blue fox"}).encode()),
        "c.txt.xz": lzma.compress(b"grey fox sleeps"),
        "d.parquet": parquet.getvalue(),
        "e.zip": packed.getvalue(),
        "empty.txt": b"",
        "picture.png": b"no text",
        ".hidden/f.txt": b"never read",
    }


def fill(s3, files):
    """Put the files in the bucket's folder `texts`, and in a local one."""
    for name, data in files.items():
        s3.put(f"texts/{name}", data)
        Path("texts", name).parent.mkdir(parents=True, exist_ok=True)
        Path("texts", name).write_bytes(data)
    return f"{s3.url}/texts"


def names(url):
    return [file.name for file in find_files(url)]


def test_a_listing_of_several_pages_gives_the_corpus_of_a_local_folder(s3, db):
    url = fill(s3, in_many_formats())
    s3.put("texts/marker/", "")
    s3.put("texts-beside/x.txt", "never read")
    remote, local = db.ingest("remote", url), db.ingest("local", "texts")
    assert sum("continuation-token" in request.args for request in s3.requests) >= 3
    assert remote.documents().equals(local.documents())
    assert remote.top(2).equals(local.top(2))


def test_commands_that_read_text_take_a_url(s3, cli):
    url = fill(s3, {"a.txt": FOXES.encode()})
    cli("ingest", "c", url)
    for command in ("perplexity", "overlap"):
        assert cli.rows(command, "c", f"{url}/") == cli.rows(command, "c", "texts")


def test_wildcards_match_files_and_folders(s3):
    for key in ("2023/a.txt", "2024/a.txt", "2024/b.csv", "2024/deep/c.txt", "2024/.d.txt"):
        s3.put(key, "fox")
    assert names(f"{s3.url}/*/*.txt") == ["2023/a.txt", "2024/a.txt"]
    assert names(f"{s3.url}/2024/**/*.txt") == ["a.txt", "deep/c.txt"]
    assert names(f"{s3.url}/20?[4]") == ["2024/a.txt", "2024/b.csv", "2024/deep/c.txt"]
    with pytest.raises(InputError, match=r"no file '.*/\*.parquet'"):
        names(f"{s3.url}/*.parquet")


def test_a_second_ingest_counts_nothing_twice(s3, db):
    url = fill(s3, {"a.txt": b"red fox", "b.txt": b"blue fox runs"})
    db.ingest("c", url)
    for same in (url, f"{url}/", f"{url}/*.txt", url.replace("s3:", "s3a:"), "texts"):
        report = db.ingest("c", same).report
        assert (report.added, report.unchanged, report.tokens) == (0, 2, 5)

    s3.put("texts/a.txt", "old red fox")
    report = db.ingest("c", url).report
    assert (report.added, report.replaced, report.tokens) == (0, 1, 6)


def test_a_file_that_is_moved_and_then_edited_replaces_its_text(s3, db):
    db.ingest("c", s3.put("old/a.txt", "red fox"))
    s3.delete("old/a.txt")
    db.ingest("c", s3.put("new/a.txt", "red fox"))
    report = db.ingest("c", s3.put("new/a.txt", "red fox runs")).report
    assert (report.replaced, report.tokens) == (1, 3)


def test_a_local_ingest_asks_no_bucket_that_the_store_names(s3, db):
    db.ingest("c", fill(s3, {"a.txt": b"red fox"}))
    s3.requests.clear()
    Path("texts/b.txt").write_text("blue fox")
    assert db.ingest("c", "texts").report.added == 1
    assert s3.requests == []


def test_a_sheet_and_names_give_metadata(s3, db):
    url = fill(s3, {"1990.txt": b"red fox", "sheet.csv": b"file,author\n1990.txt,Ann\n"})
    corpus = db.ingest("c", url, meta_table=f"{url}/sheet.csv", meta_from_name="{year}.txt")
    assert corpus.documents()[["author", "year"]].values.tolist() == [["Ann", 1990]]


def test_any_reads_and_jumps_give_the_files_bytes(s3):
    rng = random.Random(1)
    data = rng.randbytes(3_000_000)
    [file] = find_files(s3.put("a.bin", data))
    with file.seekable() as binary:
        assert binary.read(10) == data[:10]
        assert s3.requests[-2].headers["Range"] == "bytes=0-262143"
        for _ in range(12):
            start, size = rng.randrange(len(data)), rng.choice([1, 5000, 700_000])
            binary.seek(start)
            assert binary.read(size) == data[start : start + size]


def test_a_file_that_changes_while_it_is_read_is_an_error(s3):
    [file] = find_files(s3.put("a.txt", b"a" * 600_000))
    with pytest.raises(RemoteError, match="changed while"), file.binary() as binary:
        binary.read(10)
        s3.put("a.txt", b"b" * 600_000)
        binary.read()


@pytest.mark.parametrize("fault", ["error", "short"])
def test_a_failed_transfer_is_retried_and_then_an_error_even_under_skip_bad(s3, db, fault):
    s3.put("a.txt", "one two")
    s3.put("b.txt", "red fox runs")
    failures = 1

    def interfere(request):
        is_download = request.method == "GET" and request.path.endswith("b.txt")
        if not is_download or s3.count("GET", "b.txt") > failures:
            return None
        return Response("red", 206) if fault == "short" else s3_error(request, 500, "InternalError")

    s3.interfere = interfere
    assert db.ingest("c", s3.url).report.tokens == 5
    failures = 1000
    with pytest.raises(RemoteError, match=r"b.txt': the transfer failed 2 times"):
        db.ingest("d", s3.url, skip_bad=True)
    assert list(db) == ["c"]


def test_a_listing_whose_later_page_fails_is_an_error(s3):
    for number in range(7):
        s3.put(f"texts/{number}.txt", "fox")
    s3.interfere = lambda request: (
        "continuation-token" in request.args and s3_error(request, 500, "InternalError")
    )
    for url in (f"{s3.url}/texts", f"{s3.url}/texts/*.txt", f"{s3.url}/**/*.txt"):
        with pytest.raises(RemoteError, match=r"cannot list .*InternalError"):
            names(url)


def test_a_missing_bucket_key_or_right_is_named(s3, cli):
    assert "no bucket 's3://absent'" in cli.error("ingest", "c", "s3://absent/texts")
    assert f"no file '{s3.url}/a.txt'" in cli.error("ingest", "c", f"{s3.url}/a.txt")
    s3.interfere = lambda request: s3_error(request, 403, "InvalidAccessKeyId", KEY_ID)
    message = cli.error("ingest", "c", f"{s3.url}/a.txt")
    assert "access is denied" in message and "AWS_ACCESS_KEY_ID" in message
    assert KEY_ID not in message


def test_a_folder_that_ends_in_a_slash_needs_no_right_beyond_it(s3):
    s3.put("mine/a.txt", "fox")
    s3.interfere = lambda request: (
        "mine/" not in request.path + request.args.get("prefix", "")
        and s3_error(request, 403, "AccessDenied")
    )
    assert names(f"{s3.url}/mine/") == ["a.txt"]


@pytest.mark.parametrize(
    "url",
    [
        f"s3://{KEY_ID}:{SECRET_KEY}/more@bucket/a.txt",
        f"s3://bucket/a.txt?X-Amz-Signature={SECRET_KEY}",
        f"ftp://ann:{SECRET_KEY}@127.0.0.1/a.txt",
        f"http://ann:{SECRET_KEY}/more@127.0.0.1/a.txt",
        Path(f"http://ann:{SECRET_KEY}@127.0.0.1/a.txt"),
    ],
)
def test_an_address_that_cannot_be_used_is_refused_and_not_repeated(s3, db, url):
    with pytest.raises(InputError) as caught:
        db.ingest("c", url)
    assert SECRET_KEY not in str(caught.value)
    assert s3.requests == []


def test_only_a_private_file_makes_it_ask_for_the_machines_role(s3, db, monkeypatch):
    asked = []
    with Application(lambda request: asked.append(request) or Response("", 404)) as metadata:
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.origin)
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"):
            monkeypatch.delenv(name)
        assert db.ingest("c", s3.put("a.txt", "red fox", public=True)).report.tokens == 2
        assert asked == []
        with pytest.raises(RemoteError, match="access is denied"):
            db.ingest("c", s3.put("b.txt", "blue fox"))
        assert asked


def test_credentials_come_from_the_usual_file(s3, db, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    Path("keys").write_text("[default]\naws_access_key_id=FROMFILE\naws_secret_access_key=x\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(Path("keys").absolute()))
    db.ingest("c", s3.put("a.txt", "red fox"))
    assert all("FROMFILE" in request.headers["Authorization"] for request in s3.requests)


def test_credentials_reach_no_log(s3, db, monkeypatch, caplog):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "fake-session")
    caplog.set_level(logging.DEBUG)
    db.ingest("c", s3.put("a.txt", "red fox"))
    assert s3.requests[0].headers["X-Amz-Security-Token"] == "fake-session"
    assert not any(secret in caplog.text for secret in (KEY_ID, SECRET_KEY, "fake-session"))


def test_local_work_needs_no_extra_and_remote_work_names_it(s3):
    Path("a.txt").write_text(FOXES)
    program = f"""
import sys, ngramdb
libraries = ["botocore", "fsspec", "requests", "s3fs"]
db = ngramdb.connect()
db.ingest("c", "a.txt").model().annotate("a.txt", "out/")
print([name for name in libraries if name in sys.modules])
sys.modules.update(dict.fromkeys(libraries))
for url in ("{s3.url}/a.txt", "{s3.origin}/a.txt"):
    try:
        db.ingest("c", url)
    except ngramdb.RemoteError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.startswith("[]\n"), done.stderr
    assert done.stdout.count("pip install '.[remote]'") == 2


@needs_spark
def test_spark_counts_and_annotates_a_bucket(s3):
    url = fill(s3, {"a.txt": FOXES.encode(), "b.txt.gz": gzip.compress(b"grey fox runs\n")})
    # Java keeps the environment that it began with, so this Spark must be a new one.
    program = f"""
import ngramdb
db = ngramdb.connect()
spark = {{"engine": "spark", "master": "local[1]"}}
local = db.ingest("local", "texts", order=2, sentences="lines")
remote = db.ingest("remote", "{url}", order=2, sentences="lines", **spark)
assert remote.top(2)["count"].tolist() == local.top(2)["count"].tolist()
local.model().annotate("texts", "out/", buckets=2)
local.model().annotate("{url}", "{s3.url}/out/", buckets=2, **spark)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert s3.files("out/") == {path.name: path.read_bytes() for path in Path("out").glob("[ab]*")}
