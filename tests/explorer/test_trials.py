"""A request's `where` or `by` is tried in a process that ends when it costs too much."""

import pytest

from tests.explorer.test_api import rows, until
from tests.explorer.test_console import has_ended, workers

GREEDY = "len(range(200000000)) > 0"
HARBOUR = {"corpus": "harbour"}


@pytest.mark.parametrize(
    ("command", "body"),
    [
        ("top", HARBOUR | {"where": GREEDY}),
        ("trend", HARBOUR | {"phrase": "boats", "by": f"{GREEDY} AS large"}),
        ("keywords", {"corpus": "kitchen", "reference": "harbour", "reference_where": GREEDY}),
        ("keywords", {"corpus": "harbour", "where": "true", "reference_where": GREEDY}),
        ("top", {"corpus": "harbour", "dispersion_by": GREEDY}),
        ("derive", {"corpus": "new", "corpora": ["harbour"], "where": GREEDY}),
    ],
)
def test_an_expression_that_takes_gigabytes_is_refused(samples, start, command, body):
    api = start(memory="256MB")
    answer = api.post(f"/api/{command}", json=body)
    assert answer.status_code == 400 and "over 756MB of memory" in answer.json()["error"]
    assert not workers()
    assert len(rows(api, "corpora")) == 2


def test_ordinary_expressions_start_no_process(api):
    for where in (
        "year >= 1900 AND season NOT IN ('x', 'y') OR year IS NULL",
        "document LIKE '%.txt' AND lower(document) NOT ILIKE '%x%y'",
        "TRY_CAST(year AS DOUBLE) BETWEEN 1 AND 3000",
    ):
        assert rows(api, "documents", **HARBOUR, where=where)
    for by in "year", "year // 10 * 10":
        assert rows(api, "trend", **HARBOUR, phrase="boats", by=by)
    assert not workers()


def test_a_pass_holds_until_the_store_changes(api):
    asked = HARBOUR | {"where": "regexp_matches(document, '^1920')"}
    assert [row["document"] for row in rows(api, "documents", **asked)] == ["1920.txt"]
    [worker] = workers()
    worker.kill()
    until(lambda: has_ended(worker))
    assert len(rows(api, "documents", **asked)) == 1
    assert not workers()
    rows(api, "ingest", corpus="other", texts="grey owl")
    assert len(rows(api, "documents", **asked)) == 1
    assert workers()


def test_a_change_takes_a_condition_that_only_one_of_its_corpora_meets(api):
    where = "regexp_matches(document, '^1920')"
    rows(api, "derive", corpus="early", corpora=["harbour", "kitchen"], where=where)
    assert len(rows(api, "documents", corpus="early")) == 1
    assert rows(api, "remove", **HARBOUR, where=where) == [{"documents": 1}]


def test_a_mistake_in_a_tried_expression_is_explained(api):
    answer = api.post("/api/top", json=HARBOUR | {"where": "sqrt(yaer) > 1"})
    assert answer.status_code == 400 and "no metadata field 'yaer'" in answer.json()["error"]
