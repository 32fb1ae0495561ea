"""gs:// and hf:// work through their own libraries, against small stand-ins for the services.

Those libraries read their settings as they are loaded, so each test has a process of its own.
"""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

from werkzeug import Response

from tests.remote.servers import Application

TEXTS = {
    "texts/a.txt": b"red fox runs\n",
    "texts/b.txt": b"blue fox\n",
    "texts/deep/c.txt": b"grey fox\n",
    "texts-beside/d.txt": b"never read\n",
}
PAGE = 2


def as_json(value, status=200, **headers):
    return Response(json.dumps(value), status, headers, content_type="application/json")


def ranged(request, data):
    return Response(data).make_conditional(request, accept_ranges=True, complete_length=len(data))


def printed_by(program):
    preamble = """
import ngramdb
db = ngramdb.connect()
def tokens(url, name):
    try:
        print(db.ingest(name, url).report.tokens)
    except ngramdb.NgramdbError as error:
        print(str(error).splitlines()[0])
"""
    done = subprocess.run(
        [sys.executable, "-c", preamble + program], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout.splitlines()


class Storage:
    """The part of Google Cloud Storage's JSON API that is needed, for one bucket named `crawl`."""

    def __init__(self):
        self.files = dict(TEXTS)

    def __call__(self, request):
        kind, bucket, key = re.match(
            r"/?(\w*)/storage/v1/b/([^/]+)/?o?/?(.*)", request.path
        ).groups()
        if bucket == "private":
            return as_json({"error": {"code": 401, "message": "Anonymous caller"}}, 401)
        if bucket != "crawl" or (key and key not in self.files):
            return as_json({"error": {"code": 404, "message": "Not found"}}, 404)
        if kind == "upload":
            boundary = b"\n--" + request.mimetype_params["boundary"].encode()
            parts = (b"\n" + request.get_data()).split(boundary)[1:3]
            about, data = (re.split(rb"\r?\n\r?\n", part, maxsplit=1)[1] for part in parts)
            key = json.loads(about)["name"]
            self.files[key] = data
        elif kind == "download":
            return ranged(request, self.files[key])
        elif request.method == "DELETE":
            del self.files[key]
            return Response(status=204)
        return as_json(self._object(key) if key else self._listing(request.args))

    def _object(self, key):
        generation = str(int.from_bytes(hashlib.sha256(self.files[key]).digest()[:6]))
        size = str(len(self.files[key]))
        return {"bucket": "crawl", "name": key, "size": size, "generation": generation}

    def _listing(self, asked):
        prefix, first = asked.get("prefix", ""), int(asked.get("pageToken", 0))
        keys = sorted(key for key in self.files if key.startswith(prefix))
        page = {"kind": "storage#objects", "items": [], "prefixes": []}
        for key in keys[first : first + PAGE]:
            folder, slash, _ = key.removeprefix(prefix).partition("/")
            if slash and asked.get("delimiter"):
                page["prefixes"].append(f"{prefix}{folder}/")
            else:
                page["items"].append(self._object(key))
        if first + PAGE < len(keys):
            page["nextPageToken"] = str(first + PAGE)
        return page


def test_google_cloud_storage_is_read_and_written(monkeypatch):
    with Application(storage := Storage()) as server:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.origin)
        assert printed_by("""
tokens("gs://crawl/texts", "c")
tokens("gcs://crawl/texts/*.txt", "d")
tokens("gs://crawl/absent.txt", "e")
tokens("gs://private/a.txt", "e")
db["c"].model().annotate("gs://crawl/texts", "out")
for _ in range(2):
    print(db["c"].model().annotate("gs://crawl/texts", "gs://crawl/out").unchanged)
""") == [
            "7",
            "5",
            "there is no file 'gs://crawl/absent.txt'.",
            "cannot read 'gs://private/a.txt': access is denied (HTTP status 401).",
            "0",
            "3",
        ]
    assert storage.files["out/deep/c.txt"] == Path("out/deep/c.txt").read_bytes()


def hub(request):
    """The part of the Hugging Face Hub's API that is needed, for the data set `ann/crawl`."""
    if "/datasets/ann/crawl" not in request.path:
        return as_json({}, 404, **{"X-Error-Code": "RepoNotFound"})
    if request.headers.get("Authorization") != "Bearer hf_fake":
        return as_json({}, 401, **{"X-Error-Code": "GatedRepo"})
    entries = {
        name: {
            "type": "file",
            "path": name,
            "size": len(data),
            "oid": hashlib.sha1(data).hexdigest(),
        }
        for name, data in TEXTS.items()
    }
    for name in ("texts", "texts/deep", "texts-beside"):
        entries[name] = {"type": "directory", "path": name, "oid": name}
    action, _, rest = request.path.partition("/ann/crawl/")[2].partition("/")
    path = rest.partition("/")[2]
    if action == "resolve":
        return ranged(request, TEXTS[path])
    if action == "paths-info":
        return as_json([entries[name] for name in request.form.getlist("paths") if name in entries])
    if action != "tree":
        return as_json({"id": "ann/crawl", "sha": "0" * 40})
    if path and entries.get(path, {}).get("type") != "directory":
        return as_json({}, 404, **{"X-Error-Code": "EntryNotFound"})
    prefix, is_deep = path and f"{path}/", request.args.get("recursive", "").lower() == "true"
    within = [name for name in entries if name.startswith(prefix)]
    return as_json([entries[n] for n in within if is_deep or "/" not in n.removeprefix(prefix)])


def test_the_hugging_face_hub_is_read_with_the_users_token(monkeypatch):
    with Application(hub) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.origin)
        assert printed_by("""
import os
tokens("hf://datasets/ann/crawl/texts", "c")
os.environ["HF_TOKEN"] = "hf_fake"
tokens("hf://datasets/ann/crawl/texts", "c")
tokens("hf://datasets/ann/crawl@v1/texts/*.txt", "d")
tokens("hf://datasets/ann/crawl", "e")
tokens("hf://datasets/ann/absent", "f")
""") == [
            "cannot read 'hf://datasets/ann/crawl/texts': access is denied (HTTP status 401).",
            "7",
            "5",
            "9",
            "there is no file 'hf://datasets/ann/absent'.",
        ]
