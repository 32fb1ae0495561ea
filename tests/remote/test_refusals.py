"""Neither a request to the explorer nor a SQL function reaches a bucket or a web server."""

from pathlib import Path

import httpx
import pytest

import ngramdb
from ngramdb.explorer.server import serving
from tests.corpora import FOXES

FUNCTIONS = ("perplexity", "log10_probability", "tokenize")


@pytest.fixture
def urls(s3, web):
    return s3.put("a.txt", FOXES), web.put("a.txt", FOXES)


def test_no_argument_of_any_request_leads_to_a_server(s3, web, urls):
    path = Path("store.duckdb").absolute()
    with ngramdb.connect(path) as db:
        db.ingest("c", urls, allow_duplicates=True)
    s3.requests.clear()
    web.requests.clear()
    with serving(path, 0, False, {}) as served:
        headers = {"Authorization": f"Bearer {served.guard.token}"}
        with httpx.Client(base_url=f"{served.origin}/api/", headers=headers, timeout=60) as api:
            assert api.post("ingest", json={"corpus": "c", "texts": "fox"}).status_code == 200
            assert api.post("perplexity", json={"corpus": "c", "text": "fox"}).status_code == 200
            for url in urls:
                for name in ("paths", "meta_table", "vocabulary", "upload", "tokenizer"):
                    given = {"corpus": "d", "texts": "fox", name: url}
                    assert api.post("ingest", json=given).is_client_error
                for name in ("corpus", "paths", "mix"):
                    given = {"corpus": "c", "text": "fox", name: url}
                    assert api.post("perplexity", json=given).is_client_error
                assert api.post("top", json={"corpus": "c", "stop_words": url}).is_client_error
            query = f"SELECT perplexity('{urls[0]}', 'fox')"
            assert api.post("sql", json={"query": query}).is_client_error
    assert s3.requests == web.requests == []


def test_a_models_file_must_be_local(s3, cli):
    url = f"{s3.url}/m.ngm"
    assert "must be local" in cli.error("perplexity", url, "--text", "fox")
    with pytest.raises(ngramdb.InputError, match="must be local"):
        ngramdb.load(url)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_sql_function_takes_no_url_for_a_model(s3, web, db, foxes, function):
    foxes.model().export("m.ngm")
    assert len(db.sql(f"SELECT {function}('m.ngm', 'fox')")) == 1
    model = Path("m.ngm").read_bytes()
    for url in (s3.put("m.ngm", model), web.put("m.ngm", model)):
        with pytest.raises(ngramdb.NgramdbError):
            db.sql(f"SELECT {function}('{url}', 'fox')")
    assert s3.requests == web.requests == []
