"""The HTTP API gives what the commands give."""

import json
import mimetypes
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from ngramdb.api.database import Database
from ngramdb.explorer.commands import COMMANDS
from ngramdb.runtime import calls
from tests.corpora import write

ENDLESS = {"query": "SELECT sum(hash(range)) FROM range(10000000000000)"}


def rows(api, command, **body):
    response = api.post(f"/api/{command}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def uploaded(api, files):
    key = api.post("/api/uploads").json()["upload"]
    for name, text in files.items():
        api.put(f"/api/uploads/{key}", params={"name": name}, content=text).raise_for_status()
    return key


def until(condition):
    give_up = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def test_the_description_has_each_command_and_its_arguments(api):
    described = api.get("/openapi.json").json()
    assert {f"/api/{name}" for name in COMMANDS} <= set(described["paths"])
    assert {"corpus", "n", "where"} <= set(described["components"]["schemas"]["top"]["properties"])


def test_facts_and_notes_come_in_a_header(api):
    answer = api.post("/api/concordance", json={"corpus": "kitchen", "phrase": "pan", "limit": 1})
    [hits] = [row["count"] for row in rows(api, "count", corpus="kitchen", phrase="pan")]
    facts = json.loads(answer.headers["Ngramdb-Facts"])
    assert (facts["hits"], facts["notes"]) == (hits, [f"1 of {hits} hits."])


def test_a_request_can_give_a_model_a_cache(api):
    asked = {"corpus": "kitchen", "typed": "zaphod and zap", "cache": 9}
    [row] = rows(api, "complete", **asked, cache_weights=[0.5, 0, 0])
    assert row == {"completion": "zaphod", "probability": 0.25}
    refused = api.post("/api/generate", json={"corpus": "kitchen", "cache": 9})
    assert refused.status_code == 400 and "cache" in refused.text


def test_a_table_or_a_figure_can_be_saved(api):
    table = api.post("/api/sql?format=csv", json={"query": "SELECT '=1+1' AS a"})
    assert table.text == "a\n'=1+1\n"
    assert api.post("/api/top?format=png", json={"corpus": "kitchen"}).content[1:4] == b"PNG"
    assert "no figure" in api.post("/api/corpora?format=png").json()["error"]


def test_a_missing_store_is_made_only_by_a_change(start):
    api = start()
    assert rows(api, "corpora") == [] and not Path("ngramdb.duckdb").exists()
    assert [row["corpus"] for row in rows(api, "samples")] == ["harbour", "kitchen"]
    assert rows(api, "documents", corpus="harbour")[0]["writer"] == "keeper"


def test_an_upload_is_previewed_and_ingested_with_its_sheet(api):
    files = {"a/x.txt": "Red fox. It runs.", "y.txt": "Owl.", "s.csv": "file,n\nx,1\ny,2\n"}
    given = {"corpus": "new", "upload": uploaded(api, files), "sheet": "s.csv"}
    assert [(row["document"], row["tokens"]) for row in rows(api, "preview", **given)] == [
        ("a/x.txt", ["red", "fox", "."]),
        ("a/x.txt", ["it", "runs", "."]),
        ("y.txt", ["owl", "."]),
    ]
    rows(api, "ingest", **given)
    assert [row["n"] for row in rows(api, "documents", corpus="new")] == [1, 2]


def test_a_second_upload_never_replaces_a_document_nor_doubles_one(api):
    for text, added in (("Red fox.", 1), ("Grey owl.", 1), ("Red fox.", 0)):
        key = uploaded(api, {"1.txt": text})
        [report] = rows(api, "ingest", corpus="new", upload=key)
        api.delete(f"/api/uploads/{key}").raise_for_status()
        assert (report["added"], report["replaced"]) == (added, 0)
    assert len({row["document"] for row in rows(api, "documents", corpus="new")}) == 2


def add(api, files, **given):
    """Ingest an upload and discard it, as the page does."""
    key = uploaded(api, files)
    response = api.post("/api/ingest", json={"corpus": "new", "upload": key, **given})
    api.delete(f"/api/uploads/{key}").raise_for_status()
    return response


def test_an_uploaded_log_is_weighted_and_counted_once(api):
    log = "text\tcount\nred fox\t40\n"
    add(api, {"log.tsv": log}, weight_column="count").raise_for_status()
    add(api, {"log.tsv": log}, weight_column="count").raise_for_status()
    changed = add(api, {"log.tsv": log + "fox\t2\n"}, weight_column="count")
    assert "'log.tsv' has changed since it was counted" in changed.text
    add(api, {"more.txt": "A red fox."}).raise_for_status()
    assert {row["corpus"]: row["tokens"] for row in rows(api, "corpora")}["new"] == 84


def test_a_copy_of_an_upload_under_another_name_changes_nothing(api):
    add(api, {"1861-Lincoln.txt": "Red fox."}, meta_from_name="{year}-{author}.txt")
    before = rows(api, "documents", corpus="new")
    assert "Skipped 'lincoln.txt'" in add(api, {"lincoln.txt": "Red fox."}).headers["Ngramdb-Facts"]
    assert rows(api, "documents", corpus="new") == before and before[0]["year"] == 1861


def test_an_upload_is_no_move_of_a_file_that_is_gone(cli, start):
    path = write("1861.txt", "Red fox.")
    cli("ingest", "new", path, "--meta-from-name", "{year}.txt")
    Path(path).unlink()
    before = cli.rows("documents", "new")
    api = start()
    add(api, {"1999.txt": "Red fox."}).raise_for_status()
    assert rows(api, "documents", corpus="new") == before


def test_an_upload_whose_name_is_taken_is_numbered_and_no_scratch_path_is_kept(api):
    add(api, {"a/x.txt": "Fox."}), add(api, {"a/x.txt": "Owl."})
    add(api, {"a/x.txt": "Wren.", "s.csv": "file,n\nx.txt,3"}, sheet="s.csv")
    found = [(row["document"], row["n"]) for row in rows(api, "documents", corpus="new")]
    assert found == [("a/x.txt", None), ("a/x (2).txt", None), ("a/x (3).txt", 3)]
    assert "scratch" not in str(rows(api, "sql", query="FROM _sources"))
    refused = add(api, {"y.txt": "Jay."}, meta_from_name="{folder}/{name}.txt")
    assert "'y.txt' does not fit" in refused.json()["error"]


def test_a_table_that_is_uploaded_again_after_a_removal_doubles_no_row(api):
    add(api, {"t.csv": "text\nfox\nowl\nwren"})
    rows(api, "remove", corpus="new", document="t.csv:2")
    assert "was removed" in add(api, {"t.csv": "text\nfox\nowl\nwren"}).headers["Ngramdb-Facts"]
    assert len(rows(api, "documents", corpus="new")) == 2


def test_an_uploaded_file_that_is_then_ingested_by_its_path_follows_its_edits(cli, api):
    add(api, {"x.txt": "Fox."})
    for text in ("Fox.", "Grey owl."):
        [report] = cli.rows("ingest", "new", write("x.txt", text))
    assert (report["replaced"], report["tokens"]) == (1, 3)


def test_the_pages_files_have_their_types_whatever_the_system_says(api, monkeypatch):
    mimetypes.init()
    for name, kind in (("main.js", "text/javascript"), ("frame.css", "text/css")):
        monkeypatch.setitem(mimetypes.types_map, Path(name).suffix, "text/plain")
        assert mimetypes.guess_type(name)[0] == "text/plain"
        assert api.get(f"/page/{name}").headers["Content-Type"].startswith(kind)


def test_a_bad_file_is_named_as_its_owner_knows_it(api):
    key = uploaded(api, {"a/b.txt": b"caf\xe9"})
    error = api.post("/api/ingest", json={"corpus": "new", "upload": key}).json()["error"]
    assert "'a/b.txt'" in error and key not in error


def test_an_ingest_shows_progress_lets_others_read_and_can_be_cancelled(api, monkeypatch):
    def stuck(*_, **__):
        while True:
            calls.report("Counting", 0.5)

    monkeypatch.setattr("ngramdb.ingest.writer.CorpusWriter.finish", stuck)
    before = rows(api, "corpora")
    with ThreadPoolExecutor() as pool:
        ingest = pool.submit(api.post, "/api/ingest", json={"corpus": "kitchen", "texts": "Owl."})
        until(lambda: api.get("/api/state").json()["task"] == ["Counting", 0.5])
        assert rows(api, "corpora") == before
        assert api.post("/api/samples").status_code == 409
        api.post("/api/cancel")
        assert "cancelled" in ingest.result().json()["error"]
    assert rows(api, "corpora") == before


def test_an_abandoned_query_is_cancelled(api):
    with pytest.raises(httpx.ReadTimeout):
        api.post("/api/sql", json=ENDLESS, timeout=0.3)
    # The console takes one query at a time, so this is answered only once that one has ended.
    assert api.post("/api/sql", json={"query": "SELECT 1"}, timeout=20).status_code == 200


def test_a_query_has_a_deadline(api, monkeypatch):
    monkeypatch.setattr("ngramdb.runtime.limits.MAX_QUERY_SECONDS", 0.2)
    answer = api.post("/api/sql", json=ENDLESS)
    assert (answer.status_code, answer.json()["error"]) == (400, "the call took over 0.2 seconds.")


def test_the_command_prints_its_address_lets_a_terminal_ingest_and_ends_cleanly(samples):
    program = [sys.executable, "-m", "ngramdb"]
    pipes = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*program, "explore", "--no-browser"], **pipes) as explorer:
        try:
            origin, token = explorer.stdout.readline().strip().split("/?token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=origin, headers=headers, trust_env=False) as api:
                assert len(rows(api, "corpora")) == 2
                before = api.get("/api/state").json()["stamp"]
                subprocess.run([*program, "ingest", "owls", "--text", "owl"], check=True)
                assert api.get("/api/state").json()["stamp"] != before
                assert len(rows(api, "corpora")) == 3
        finally:
            explorer.send_signal(signal.SIGINT)
        assert (explorer.stdout.read(), explorer.wait(20)) == ("", 0)
    assert origin.startswith("http://127.0.0.1:")
    assert [path.name for path in Path().iterdir()] == ["ngramdb.duckdb"]


def test_a_taken_port_and_a_file_that_is_no_store_are_errors(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli.error("explore", "--port", taken.getsockname()[1])
    Path("a.txt").write_text("text")
    assert "not an ngramdb store" in cli.error("explore", "--db", "a.txt")


@pytest.mark.parametrize(
    ("again", "added"),
    [("fox owl", ""), ("fox owl wren jay", "jay"), ("owl wren fox fox", "fox")],
)
def test_an_edited_table_that_is_uploaded_again_adds_only_its_new_records(api, again, added):
    def table(words):
        return {"t.csv": "id,text\n" + "\n".join(f"{n},{w}" for n, w in enumerate(words.split()))}

    add(api, table("fox owl wren"))
    expected = sorted(f"fox owl wren {added}".split())
    for new in (len(added.split()), 0):
        response = add(api, table(again))
        [report] = response.json()
        assert (report["added"], report["unchanged"]) == (new, len(again.split()) - new)
        assert "were not removed" in response.headers["Ngramdb-Facts"]
        assert ("t (2).csv" in response.headers["Ngramdb-Facts"]) == bool(new)
        counted = rows(api, "top", corpus="new", n=1)
        assert sorted(row["ngram"] for row in counted for _ in range(row["count"])) == expected
        assert len(rows(api, "concordance", corpus="new", phrase="fox")) == expected.count("fox")


def test_a_table_with_the_same_answers_from_other_people_is_added_whole(api):
    add(api, {"t.csv": "who,text\nann,yes\nbob,no"})
    assert add(api, {"t.csv": "who,text\ncat,yes\ndan,no"}).json()[0]["added"] == 2


def test_an_upload_that_is_largely_a_stored_text_of_its_name_is_reported(api):
    text = "The red fox runs over the hill and far away."
    add(api, {"x.txt": text})
    assert "largely" not in add(api, {"x.txt": "An owl sat still."}).headers["Ngramdb-Facts"]
    facts = add(api, {"x.txt": text + " Yes."}).headers["Ngramdb-Facts"]
    assert "'x (3).txt' is largely the same as 'x.txt'" in facts


def test_an_upload_goes_once_it_is_ingested_and_not_while_it_is_read(api, monkeypatch):
    key, ingest = uploaded(api, {"secret.txt": "Fox."}), Database.ingest
    assert list(Path().rglob("secret.txt"))
    rows(api, "ingest", corpus="new", upload=key)
    assert not list(Path().rglob("secret.txt"))

    def left_meanwhile(*given, **options):
        api.delete(f"/api/uploads/{key}").raise_for_status()
        return ingest(*given, **options)

    key = uploaded(api, {"secret.txt": "Owl."})
    monkeypatch.setattr(Database, "ingest", left_meanwhile)
    assert rows(api, "ingest", corpus="new", upload=key)[0]["added"] == 1
    assert not list(Path().rglob("secret.txt"))
