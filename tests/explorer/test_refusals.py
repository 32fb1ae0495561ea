"""What the explorer's server refuses."""

from pathlib import Path

import pytest

from ngramdb.explorer.commands import COMMANDS
from tests.explorer.test_api import rows, uploaded

SECRET = "swordfish"


@pytest.fixture
def secret():
    Path("secret.txt").write_text(SECRET)
    return str(Path("secret.txt").absolute())


def test_only_the_token_gets_in(api):
    token = api.served.guard.token
    del api.headers["Authorization"]
    for method, path in [("GET", "/"), ("GET", "/openapi.json"), ("POST", "/api/corpora")]:
        for given in ("", "Bearer ", "Bearer x", f"Basic {token}", f"Bearer {token}x"):
            assert (
                api.request(method, path, headers={"Authorization": given.strip()}).status_code
                == 401
            )
    assert api.post(f"/api/corpora?token={token}").status_code == 401
    assert api.get("/?token=é").status_code == 401
    assert api.get("/page/%2e%2e/guard.py").status_code == 404
    page = api.get(f"/?token={token}")
    assert (
        page.status_code == 200 and "default-src 'none'" in page.headers["Content-Security-Policy"]
    )


def test_the_address_that_a_browser_is_started_with_works_once(api):
    del api.headers["Authorization"]
    launch = api.served.guard.launch
    assert api.get(launch).headers["Location"] == f"/?token={api.served.guard.token}"
    assert api.get(launch).status_code == 401


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_hosts_and_sites_are_refused(api, header):
    answer = api.post("/api/corpora", headers=header)
    assert answer.status_code == 403 and "access-control-allow-origin" not in answer.headers


def test_no_command_takes_a_path_or_a_host():
    dangerous = "paths path plot output tune_on meta_table table frame staging master engine write"
    for command in COMMANDS.values():
        assert not set(command.arguments) & set(dangerous.split())


def test_no_request_can_name_a_path(api, secret):
    Path("en").write_text("the")
    for command, body in [
        ("ingest", {"corpus": "c", "paths": [secret]}),
        ("ingest", {"corpus": "c", "texts": "a", "vocabulary": secret}),
        ("ingest", {"corpus": "c", "texts": "a", "tokenizer": secret}),
        ("ingest", {"corpus": "c", "texts": "a", "tokenizer": "hf:gpt2"}),
        ("ingest", {"corpus": "c", "upload": str(Path.cwd())}),
        ("ingest", {"corpus": "c", "upload": uploaded(api, {"a.txt": "a"}), "sheet": secret}),
        ("score", {"corpus": "kitchen", "paths": secret}),
        ("score", {"corpus": secret + ".ngm", "text": "a"}),
        ("next", {"corpus": "kitchen", "mix": "harbour", "tune_on": secret}),
        ("top", {"corpus": "kitchen", "stop_words": secret}),
        ("top", {"corpus": "kitchen", "plot": "top.png"}),
        ("top", {"corpus": "kitchen", "where": f"(FROM read_text('{secret}') SELECT true)"}),
    ]:
        answer = api.post(f"/api/{command}", json=body)
        assert 400 <= answer.status_code < 500 and SECRET not in answer.text, body
    listed = [row["ngram"] for row in rows(api, "top", corpus="kitchen", stop_words="en")]
    assert "and" not in listed and not Path("top.png").exists()


@pytest.mark.parametrize("name", ["../a", "/a", "a/../../b", "a\\..\\b", "C:a", "", "a\0", "a/"])
def test_an_uploads_name_stays_in_its_folder(api, name):
    answer = api.put(f"/api/uploads/{uploaded(api, {})}", params={"name": name}, content="x")
    assert answer.status_code == 400


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_text('{secret}')",
        "FROM read_csv('{secret}')",
        "FROM '{secret}'",
        "FROM '{store}'",
        "FROM glob('*')",
        "FROM read_blob('{store}')",
        "FROM query('FROM read_blob(''{store}'')')",
        "SELECT perplexity('{secret}.ngm', 'a')",
        "COPY (SELECT 1) TO 'out.csv'",
        "ATTACH 'out.duckdb'",
        "INSTALL httpfs",
        "SET enable_external_access = true",
        "DELETE FROM _words",
        "CREATE TABLE t AS SELECT 1",
    ],
)
def test_the_console_reads_no_file_and_changes_nothing(api, secret, query):
    query = query.format(secret=secret, store=Path("ngramdb.duckdb").absolute())
    answer = api.post("/api/sql", json={"query": query})
    assert 400 <= answer.status_code < 500 and SECRET not in answer.text
    assert not list(Path().glob("out*"))


def test_a_long_answer_is_refused_unless_it_may_be_cut(api):
    many = {"query": "FROM range(10000000000)"}
    assert "over 100,000 rows" in api.post("/api/sql", json=many).json()["error"]
    assert "over 100,000 rows" in api.post("/api/sql?rows=999999", json=many).json()["error"]
    cut = api.post("/api/sql?rows=3", json=many)
    assert len(cut.json()) == 3 and '"is_cut": true' in cut.headers["Ngramdb-Facts"]
    wide = {"query": "SELECT repeat('x', 70000000)"}
    assert "64 MiB" in api.post("/api/sql", json=wide).json()["error"]


def test_requests_and_uploads_have_size_limits(api, monkeypatch):
    monkeypatch.setattr("ngramdb.runtime.limits.MAX_REQUEST_BYTES", 100)
    monkeypatch.setattr("ngramdb.runtime.limits.MAX_UPLOAD_BYTES", 1000)
    monkeypatch.setattr("ngramdb.runtime.limits.MAX_UPLOAD_FILES", 2)
    assert api.post("/api/sql", json={"query": " " * 100}).status_code == 413
    assert api.post("/api/sql", content=iter([b" " * 60] * 2)).status_code == 413
    key = uploaded(api, {"a.txt": "a " * 300})

    def sent(name, content):
        return api.put(f"/api/uploads/{key}?name={name}", content=content).status_code

    assert [sent("b.txt", "b " * 501), sent("b.txt", iter([b"b " * 201]))] == [413, 413]
    assert [sent("a.txt", "a"), sent("c.txt", "c"), sent("d.txt", "d")] == [400, 204, 413]
    assert rows(api, "ingest", corpus="new", upload=key)[0]["tokens"] == 301


def test_a_read_only_explorer_changes_nothing(samples, start):
    api = start(read_only=True)
    for command, body in {"remove": {"corpus": "kitchen"}, "samples": {}, "uploads": {}}.items():
        assert api.post(f"/api/{command}", json=body).status_code == 403
    assert len(rows(api, "corpora")) == 2


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", "required"),
        (b"{", "JSON"),
        (b"[]", "`body`"),
        (b'{"corpus": "kitchen", "n": "2"}', "`n`"),
        (b'{"corpus": "kitchen", "n": 9}', "order"),
        (b'{"corpus": "kitchin"}', "Did you mean 'kitchen'?"),
        (b'{"corpus": "\\ud800"}', ""),
    ],
)
def test_a_bad_request_is_told_its_fault(api, body, message):
    answer = api.post("/api/top", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code in (400, 422) and message in answer.json()["error"]
