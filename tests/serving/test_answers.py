"""`serve` gives the command's own answers, for the named models and nothing else."""

import json
import random

import pytest

import ngramdb
from ngramdb.commands import COMMANDS
from ngramdb.commands.declaring import Subject


@pytest.mark.parametrize(
    "command, arguments, typed",
    [
        ("complete", {"typed": "the bo"}, ["the bo"]),
        ("complete", {"typed": "the ", "words": 5}, ["the ", "--words", 5]),
        ("complete", {"typed": "the ", "limit": 0}, ["the ", "--limit", 0]),
        ("complete", {"typed": "the baot", "typos": 1}, ["the baot", "--typos", 1]),
        ("score", {"text": "a b a b", "cache": 50}, ["--text", "a b a b", "--cache", 50]),
        ("complete", {"typed": "zulu or z", "cache": 50}, ["zulu or z", "--cache", 50]),
        ("keystrokes", {"text": "The boats go."}, ["--text", "The boats go."]),
        ("correct", {"text": "Teh baots."}, ["--text", "Teh baots."]),
        ("choose", {"sentence": "the boats go|goes"}, ["the boats go|goes"]),
        ("next", {"context": "the"}, ["the"]),
        ("prob", {"word": "boats", "context": "the"}, ["boats", "--context", "the"]),
        ("score", {"text": "The boats.", "per": "word"}, ["--text", "The boats.", "--per", "word"]),
        ("perplexity", {"text": "The boats."}, ["--text", "The boats."]),
        ("generate", {"seed": 1}, ["--seed", 1]),
    ],
)
def test_an_answer_is_the_commands(server, models, cli, command, arguments, typed):
    expected = cli.rows(command, models / "harbour.ngm", *typed)
    assert expected and server.rows(command, corpus="harbour", **arguments) == expected


def test_a_keystroke_is_answered_as_a_worker_and_python_would(server, models):
    model, chance = ngramdb.load(models / "harbour.ngm"), random.Random(1)
    pieces = ["the ", "boats ", "b", "w", "The", " ", ".", '"', "\\", "é", "😀", "<s>", "\n"]
    for _ in range(40):
        typed = "".join(chance.choices(pieces, k=chance.randrange(4)))
        options = {"typed": typed, "partial": chance.random() < 0.5, "words": chance.randint(1, 3)}
        quick = server.ask("complete", corpus="harbour", **options)
        slow = server.post("/api/complete?format=json", json={"corpus": "harbour", **options})
        assert quick.json() == slow.json() == model.complete(**options).to_dict("records")
        assert quick.headers["Ngramdb-Facts"] == slow.headers["Ngramdb-Facts"]


def test_served_models_can_be_mixed_and_chosen_among(server):
    def prob(corpus, **more):
        return server.rows("prob", corpus=corpus, word="the", **more)[0]["probability"]

    mixed = prob("harbour", mix={"kitchen": 0.25})
    assert mixed == pytest.approx(0.75 * prob("harbour") + 0.25 * prob("kitchen"))
    assert server.rows("classify", text="Melt the butter.")[0]["corpus"] == "kitchen"


def test_an_answer_can_be_csv_and_cut(server):
    response = server.post("/api/next?format=csv&rows=2", json={"corpus": "harbour"})
    assert response.text.startswith("word,probability\n") and response.text.count("\n") == 3
    assert json.loads(response.headers["Ngramdb-Facts"])["is_cut"]


def test_an_arpa_file_is_served_under_its_bare_name(start, models, cli):
    cli("export", models / "kitchen.ngm", "old.v2.arpa.gz")
    expected = cli.rows("next", "old.v2.arpa.gz", "the")
    assert start("old.v2.arpa.gz").rows("next", corpus="old.v2", context="the") == expected


def test_only_the_commands_of_models_are_served(server):
    for name, command in COMMANDS.items():
        is_served = command.is_served and (command.subject is Subject.MODEL or name == "classify")
        assert (server.ask(name).status_code != 404) == is_served, name
    for path in ("/", "/page/index.html", "/api/about", "/openapi.json"):
        assert server.get(path).status_code == 404
    assert server.get("/api/complete").status_code == 405


@pytest.mark.parametrize("is_url", [False, True])
def test_no_request_reaches_a_file(server, models, is_url):
    path = f"{server.address}/health" if is_url else str(models / "kitchen.ngm")
    for command, arguments in [
        ("complete", {"corpus": path}),
        ("next", {"corpus": path}),
        ("next", {"corpus": "harbour", "mix": path}),
        ("next", {"corpus": "harbour", "mix": {path: 0.5}}),
        ("classify", {"among": ["harbour", path], "text": "a"}),
    ]:
        assert "there is no model" in server.ask(command, **arguments).json()["error"]
    for option in ("paths", "tune_on"):
        assert server.ask("score", corpus="harbour", **{option: path}).status_code == 422
    assert server.ask("score", corpus="harbour", on=path).json()["parameter"] == "on"


def test_an_error_names_a_model_and_not_its_copy(server):
    error = server.ask("steps", corpus="harbour", word="the").json()["error"]
    assert error == "steps needs a corpus's counts, which 'harbour' lacks."


@pytest.mark.parametrize(
    "body, status, parameter",
    [
        (b"", 422, "corpus"),
        (b"{", 422, None),
        (b"[1]", 422, None),
        (b"\xff", 422, None),
        pytest.param(b"[" * 100_000, 422, None, id="deep"),
        (b'{"corpus": "harbour", "limit": "5"}', 422, "limit"),
        (b'{"corpus": "harbour", "words": 0}', 400, "words"),
        (b'{"corpus": "harbour", "limit": -1}', 400, "limit"),
        (b'{"corpus": "harbour", "typed": "\\ud800"}', 400, None),
        (b'{"corpus": "\\ud800"}', 400, "corpus"),
    ],
)
def test_a_bad_request_is_refused_and_not_logged(server, body, status, parameter):
    response = server.post("/api/complete", content=body)
    assert (response.status_code, response.json()["parameter"]) == (status, parameter)
    assert server.log.empty()
