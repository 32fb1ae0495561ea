"""Files that were made after other toolkits' bug reports give their known answers."""

import json

# These need queries and subwords that are not built yet.
NOT_YET = ("glob.txt", "pieces.txt")


def test_each_reported_file_gives_its_answer(cli, data, monkeypatch, tmp_path):
    monkeypatch.chdir(data / "reading")
    monkeypatch.setenv("NGRAMDB_DB", str(tmp_path / "ngramdb.duckdb"))
    cases = map(json.loads, (data / "reading/cases.jsonl").read_text("utf-8").splitlines())
    for number, case in enumerate(each for each in cases if each["ingest"][0] not in NOT_YET):
        corpus = f"case{number}"
        cli("ingest", corpus, *case["ingest"], "--order", 3)
        for pattern, count in case.get("count", {}).items():
            assert cli.rows("count", corpus, pattern)[0]["count"] == count, case
        for where, documents in case.get("documents", {}).items():
            assert len(cli.rows("documents", corpus, "--where", where)) == documents, case
    assert number == 34
