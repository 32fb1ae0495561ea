"""A request names corpora only, never a model's file."""

import pytest

import ngramdb


@pytest.mark.parametrize("name", ["foxes.ngm", "foxes.arpa"])
def test_a_request_cannot_name_a_file_as_a_model(api, name):
    with ngramdb.connect() as db:
        db.ingest("foxes", texts="Red fox runs.").export(name)
    for command, body in [
        ("next", {"corpus": name}),
        ("next", {"corpus": "kitchen", "mix": name}),
        ("next", {"corpus": "kitchen", "mix": {name: 0.5}}),
        ("perplexity", {"corpus": "kitchen", "text": "a", "mix": name, "smoothing": ["katz"]}),
        ("classify", {"text": "a", "among": ["kitchen", name]}),
    ]:
        answer = api.post(f"/api/{command}", json=body)
        assert f"no corpus '{name}'" in answer.text, body
