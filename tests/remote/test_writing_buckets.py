"""A pipeline writes to a bucket what it writes to a folder, with the same care."""

import gzip
import io
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ngramdb
from ngramdb import InputError, OptionError, RemoteError
from tests.remote.servers import KEY_ID, SECRET_KEY, s3_error
from tests.remote.test_reading_buckets import fill


def lines(*texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


@pytest.fixture
def model(foxes):
    return foxes.model()


@pytest.fixture
def crawl(s3):
    return fill(s3, {f"{name}.jsonl": lines(f"red fox {name}", "blue fox") for name in "abc"})


def local_files(folder):
    paths = [path for path in Path(folder).rglob("[!.]*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_shards_are_the_same_from_and_to_either_place(s3, model, crawl):
    parquet = io.BytesIO()
    pq.write_table(pa.table({"text": ["red fox", "fox red"]}), parquet)
    fill(s3, {"in/d.parquet": parquet.getvalue(), "in/e.jsonl.gz": gzip.compress(lines("fox"))})
    model.annotate("texts", "expected", buckets=2)
    model.annotate(crawl, "down", buckets=2)
    model.annotate("texts", f"{s3.url}/up", buckets=2)
    model.annotate(crawl, f"{s3.url}/across", buckets=2)
    assert len(local_files("expected")) == 5
    assert local_files("expected") == local_files("down") == s3.files("up/") == s3.files("across/")
    assert len(s3.files("across/", hidden=True)) == 10
    receipts = b"".join(s3.files(hidden=True).values())
    assert KEY_ID.encode() not in receipts and SECRET_KEY.encode() not in receipts


def test_one_file_is_written_and_may_be_written_again(s3, model, crawl):
    for share in (0.5, 1):
        model.filter("texts", output="all.jsonl.gz", keep=share)
        model.filter(crawl, output=f"{s3.url}/all.jsonl.gz", keep=share)
        assert s3.files()["all.jsonl.gz"] == Path("all.jsonl.gz").read_bytes()


@pytest.mark.parametrize("failing", ["out/b.jsonl", "out/.b.jsonl.done", "texts/b.jsonl"])
def test_a_run_that_fails_leaves_whole_shards_and_resumes(s3, model, crawl, failing):
    def interfere(request):
        is_under_way = "a.jsonl" in s3.files("out/") or s3.count("GET", "texts/a.jsonl") > 1
        if request.method != "HEAD" and request.path.endswith(failing) and is_under_way:
            return s3_error(request, 500, "InternalError")
        return None

    model.annotate("texts", "expected")
    s3.interfere = interfere
    with pytest.raises(RemoteError, match="failed 2 times"):
        model.annotate(crawl, f"{s3.url}/out")
    assert s3.files("out/") == {"a.jsonl": local_files("expected")["a.jsonl"]}

    s3.interfere = lambda request: None
    assert model.annotate(crawl, f"{s3.url}/out").unchanged == 1
    assert s3.files("out/") == local_files("expected")

    s3.requests.clear()
    assert model.annotate(crawl, f"{s3.url}/out").unchanged == 3
    assert s3.count("PUT", "") == s3.count("GET", "out/a.jsonl") == 0


def test_a_run_that_ends_just_after_an_upload_still_owns_that_shard(s3, model, crawl):
    s3.interfere = lambda request: (
        "a.jsonl" in s3.files("out/") and s3_error(request, 403, "AccessDenied")
    )
    with pytest.raises(RemoteError):
        model.annotate(crawl, f"{s3.url}/out")
    s3.interfere = lambda request: None
    assert model.annotate(crawl, f"{s3.url}/out").unchanged == 1


def test_removed_records_go_to_a_bucket_too(s3, model, crawl):
    model.filter("texts", output="kept", removed="removed", keep=0.5)
    model.filter(crawl, output=f"{s3.url}/kept", removed=f"{s3.url}/removed", keep=0.5)
    assert s3.files("kept/") == local_files("kept")
    assert s3.files("removed/") == local_files("removed") != {}


@pytest.mark.parametrize("way", [{"exact": True}, {"near": 0.8}, {"substring": 2}])
def test_dedup_cleans_a_bucket_as_it_does_a_folder(s3, crawl, way):
    local = ngramdb.dedup("texts", "kept", removed="removed.jsonl", **way)
    remote = ngramdb.dedup(crawl, f"{s3.url}/kept", removed=f"{s3.url}/removed.jsonl", **way)
    assert remote == local and remote.kept < remote.records
    assert s3.files("kept/") == local_files("kept")
    assert s3.files()["removed.jsonl"] == Path("removed.jsonl").read_bytes()


def test_decontaminate_cleans_a_bucket_as_it_does_a_folder(s3, db, crawl):
    questions = db.ingest("questions", texts="red fox b")
    questions.decontaminate("texts", "kept", n=3)
    assert questions.decontaminate(crawl, f"{s3.url}/kept", n=3).kept == 5
    assert s3.files("kept/") == local_files("kept")


def test_an_upload_that_fails_once_is_retried(s3, model, crawl):
    s3.interfere = lambda request: (
        request.method == "PUT"
        and s3.count("PUT", "out/a.jsonl") == 1
        and request.path.endswith("out/a.jsonl")
        and s3_error(request, 500, "InternalError")
    )
    model.annotate(crawl, f"{s3.url}/out")
    assert s3.count("PUT", "out/a.jsonl") == 2 and len(s3.files("out/")) == 3


def test_only_the_shard_of_a_changed_input_is_written_again(s3, model, crawl):
    model.annotate(crawl, f"{s3.url}/out")
    s3.put("texts/b.jsonl", lines("red fox z", "blue fox"))
    assert model.annotate(crawl, f"{s3.url}/out").unchanged == 2
    assert b"fox z" in s3.files("out/")["b.jsonl"]


def test_what_the_job_did_not_write_is_replaced_only_with_overwrite(s3, model, crawl):
    out = f"{s3.url}/out"
    s3.put("out/a.jsonl", "precious")
    for target in (out, f"{out}/a.jsonl"):
        with pytest.raises(OptionError, match="nothing shows that this job wrote it"):
            model.annotate(crawl, target)
    assert s3.files("out/", hidden=True) == {"a.jsonl": b"precious"}

    model.annotate(crawl, out, overwrite=True)
    with pytest.raises(OptionError, match="annotate wrote it"):
        model.filter(crawl, output=out, keep=0.5)
    s3.put("out/b.jsonl", s3.files("out/")["b.jsonl"].upper())
    with pytest.raises(OptionError, match="has been changed since"):
        model.annotate(crawl, out)


def test_shards_of_other_options_do_not_stay_among_the_new(s3, model, crawl):
    out = f"{s3.url}/out"
    model.annotate(crawl, out)
    with pytest.raises(OptionError, match=r"b.jsonl', which is not in this input"):
        model.annotate(f"{crawl}/a.jsonl", f"{out}/", prefix="p_")
    model.annotate(f"{crawl}/a.jsonl", f"{out}/", prefix="p_", overwrite=True)
    assert list(s3.files("out/", hidden=True)) == [".a.jsonl.done", "a.jsonl"]


def test_the_input_is_never_written_over_and_an_output_within_it_never_read(s3, model, crawl):
    for target in (crawl, f"{crawl}/a.jsonl"):
        with pytest.raises(OptionError, match="would write over it"):
            model.annotate(crawl, target, overwrite=True)
    for target in ("first", "first", "second"):
        assert model.annotate(crawl, f"{crawl}/{target}").shards == 3


def test_a_place_that_cannot_be_written_is_refused_before_the_work(s3, web, model, crawl):
    with pytest.raises(RemoteError, match="'s3://absent/out': there is no such bucket"):
        model.annotate(crawl, "s3://absent/out")
    for target in (f"{web.origin}/out/", f"{web.origin}/out.jsonl"):
        with pytest.raises(InputError, match="only s3:// and gs:// can be written"):
            model.annotate(crawl, target)
    assert web.requests == []
    s3.interfere = lambda request: (
        request.method == "PUT" and s3_error(request, 403, "AccessDenied")
    )
    with pytest.raises(RemoteError, match=r"cannot write '.*/out': access is denied"):
        model.annotate(crawl, f"{s3.url}/out")
