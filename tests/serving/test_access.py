"""Who may ask. No test here listens on any address but 127.0.0.1."""

import pytest

from ngramdb.errors import OptionError
from ngramdb.serving.access import Access

ASKED = {"corpus": "harbour", "typed": "the bo"}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example.org", "0"])
def test_a_host_that_is_not_loopback_needs_a_token(host):
    for blank in ("", " \n"):
        with pytest.raises(OptionError, match="NGRAMDB_TOKEN"):
            Access(host, blank, [])
    Access(host, "secret", [])


@pytest.mark.parametrize("origin", ["example.org", "null", "https://example.org/a", "http://*.a.b"])
def test_what_is_no_origin_is_refused(origin):
    with pytest.raises(OptionError, match="a scheme, a host"):
        Access("127.0.0.1", "", [origin])


def test_a_token_is_needed_for_all_but_health_and_preflight(start, models):
    server = start(models / "harbour.ngm", token="secret\n", origins=["*"])

    def status(**headers):
        return server.post("/api/complete", json=ASKED, headers=headers).status_code

    assert status() == status(Authorization="Bearer secre") == 401
    assert status(Authorization="Basic secret") == 401
    assert status(Authorization="Bearer secret", Host="behind.a.proxy.example") == 200
    assert server.get("/health").json() == {"status": "ok"}
    preflight = server.options("/api/complete", headers={"Origin": "https://any.example"})
    assert preflight.status_code == 204 and preflight.headers["Access-Control-Allow-Origin"] == "*"


@pytest.mark.parametrize(
    "host, status",
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("127.0.0.1", 200),
        ("rebound.example:1", 403),
        ("127.0.0.1.rebound.example", 403),
        ("", 403),
    ],
)
def test_without_a_token_only_loopbacks_names_are_answered(server, host, status):
    assert server.post("/api/complete", json=ASKED, headers={"Host": host}).status_code == status


@pytest.mark.parametrize("method", ["POST", "OPTIONS"])
def test_only_an_allowed_origin_is_answered(server, method):
    def ask(origin):
        return server.request(method, "/api/complete", json=ASKED, headers={"Origin": origin})

    allowed = ask("https://example.org")
    assert allowed.is_success
    assert allowed.headers["Access-Control-Allow-Origin"] == "https://example.org"
    for origin in ("http://example.org", "https://example.org.other.example", "null"):
        refused = ask(origin)
        assert refused.status_code == 403 and "Access-Control-Allow-Origin" not in refused.headers
