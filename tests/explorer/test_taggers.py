"""The explorer loads installed pipelines, and no other package or folder."""

import pytest

from tests import taggers


def test_a_request_can_name_an_installed_pipeline(api):
    pytest.importorskip("en_core_web_sm")
    answer = api.post("/api/tag", json={"corpus": "kitchen", "tagger": "en_core_web_sm"})
    assert answer.status_code == 200 and "deprel" in answer.text


def test_a_request_can_name_no_folder_and_no_other_package(api, tmp_path):
    folder = taggers.by_case(tmp_path / "mine")
    for name in (folder, "mine", "./mine", "numpy", "blank:en"):
        for command, more in (("tag", {}), ("ingest", {"texts": "A fox.", "replace": True})):
            answer = api.post(f"/api/{command}", json={"corpus": "kitchen", "tagger": name} | more)
            assert answer.is_client_error and "installed" in answer.text


def test_a_folder_that_the_store_names_is_not_loaded(cli, start, tmp_path):
    cli("ingest", "c", "--text", "A fox.", "--tagger", taggers.by_case(tmp_path / "mine"))
    api = start()
    for command, more in (("tag", {"replace": True}), ("ingest", {"texts": "A hen."})):
        answer = api.post(f"/api/{command}", json={"corpus": "c"} | more)
        assert answer.is_client_error and "from a folder" in answer.text
