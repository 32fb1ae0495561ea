"""Nested text, tables in memory, and records that cannot be read."""

import json
import random

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ngramdb import InputError
from tests.corpora import sentences_of, write

NESTED = [
    {"id": 1, "doc": {"Text": "red fox", "lang": "en"}},
    {"id": 2, "doc": None},
    {"id": 3, "doc": {"Text": "blue fox", "lang": "en"}},
]


@pytest.mark.parametrize("form", ["a.jsonl", "a.json", "a.parquet", "a.csv", "frame"])
def test_a_nested_field_is_the_text_and_the_rest_is_metadata(db, form):
    write("a.jsonl", "\n".join(map(json.dumps, NESTED))), write("a.json", json.dumps(NESTED))
    pq.write_table(pa.Table.from_pylist(NESTED), "a.parquet")
    pd.DataFrame([row | {"doc": json.dumps(row["doc"])} for row in NESTED]).to_csv(
        "a.csv", index=False
    )
    given = {"frame": pl.DataFrame(NESTED)} if form == "frame" else {"paths": form}
    db.ingest("c", **given, text_column="doc.text")
    assert sentences_of(db, "c") == ["red fox", "blue fox"]
    stored = list(map(json.loads, db.sql("FROM documents ORDER BY document").metadata))
    assert stored == [{"id": 1, "doc": {"lang": "en"}}, {"id": 2}, {"id": 3, "doc": {"lang": "en"}}]


def test_a_path_may_have_an_index_and_a_missing_step_is_named(db):
    path = write("a.jsonl", '{"turns": [{"say": "hi"}, {"say": "bye"}], "a.b": "flat"}')
    assert db.ingest("c", path, text_column="turns.1.say").top().ngram.tolist() == ["bye"]
    assert db.ingest("d", path, text_column="a.b").top().ngram.tolist() == ["flat"]
    with pytest.raises(InputError, match=r"line 1 has no column.*'turns\.0\.say'"):
        db.ingest("e", path, text_column="turns.0.said")


@pytest.mark.parametrize(
    "make",
    [pl.DataFrame, pa.table, pa.record_batch, lambda d: duckdb.connect().from_arrow(pa.table(d))],
)
def test_any_arrow_table_is_read_as_a_data_frame_is(db, make):
    columns = {"Text": ["red fox", None, *["blue fox"] * 300], "year": list(range(302))}
    expected = db.ingest("pandas", frame=pd.DataFrame(columns))
    assert db.ingest("c", frame=make(columns)).documents().equals(expected.documents())
    assert expected.model().score(frame=make(columns)).tokens.sum() == 3 * 301


@pytest.mark.parametrize("frame", [pl.Series(["a"]), pd.Series(["a"]), ["a"], {"text": ["a"]}])
def test_what_is_no_table_is_refused(db, frame):
    with pytest.raises(InputError, match="texts="):
        db.ingest("c", frame=frame)


@pytest.mark.parametrize("seed", range(5))
def test_a_json_array_is_read_whole_wherever_its_pieces_end(db, monkeypatch, seed):
    monkeypatch.setattr("ngramdb.runtime.files.reading.READ_CHARACTERS", seed * 7 + 1)
    rng = random.Random(seed)
    texts = ["a" + "".join(rng.choices('b"\\],{é😀', k=rng.randint(0, 200))) for _ in range(9)]
    rows = [{"n": 10**i, "text": text, "ok": True} for i, text in enumerate(texts)]
    path = write("a.json", json.dumps(rows, indent=seed or None))
    corpus = db.ingest("c", path, tokenizer="whitespace")
    assert sentences_of(db, "c") == texts and list(corpus.documents().n) == [r["n"] for r in rows]


BAD_LINES = {
    "a.jsonl": (
        b"",
        b'{"text": "good %d"}',
        [b'{"text": "cut', b'{"body": "x"}', b'{"text": ["x"]}', b'{"text": "caf\xe9"}', b"\0\0\0"],
    ),
    "a.csv": (b"n,text\n", b"1,good %d", [b"1,a,b", b'1,"a"b', b"1,caf\xe9", b"1", b'1,"open']),
}


@pytest.mark.parametrize("name", BAD_LINES)
def test_bad_records_are_skipped_and_reported_and_the_others_keep_their_numbers(db, caplog, name):
    header, good, bad = BAD_LINES[name]
    places = dict(zip((1, 2, 256, 257, 590), bad, strict=True))
    write(name, header + b"\n".join(places.get(i) or good % i for i in range(1, 601)))
    with pytest.raises(InputError):
        db.ingest("c", name)
    corpus, kept = db.ingest("c", name, skip_bad=True), sorted(set(range(1, 601)) - set(places))
    found = db.sql("SELECT document, text FROM sentences").values.tolist()
    assert sorted(found) == sorted([f"{name}:{i}", f"good {i}"] for i in kept)
    assert "Skipped 5 bad records in all." in caplog.messages
    assert all(f"line {i + bool(header)}" in caplog.text for i in places)
    assert corpus.model().perplexity(name, skip_bad=True).sentences == len(kept)


def test_a_bad_file_is_skipped_whole_and_its_stored_text_is_kept(db, caplog):
    db.ingest("c", write("texts/a.txt", "old text"))
    write("texts/a.txt", b"good start\n" * 200_000 + b"caf\xe9 au")
    write("texts/b.pdf", "no"), write("texts/c.zip", "no")
    write("texts/d.jsonl", json.dumps({"text": "x" * 100_001}) + '\n{"text": "new"}')
    db.ingest("c", "texts", skip_bad=True)
    assert sentences_of(db, "c") == ["old text", "new"]
    assert "Skipped 1 bad record and 2 bad files in all." in caplog.messages
    assert "c.zip" in caplog.text
