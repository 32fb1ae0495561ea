"""Removed records and shortened ones keep their format, and every other field."""

import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ngramdb
from ngramdb import OptionError
from tests.corpora import FOXES
from tests.pipelines.records import read_records, write_shards

CASES = {
    "a.jsonl": (
        None,
        '{"n": 1.50, "meta": {"text": "a b c"},  "Text" :"é a b c \\"q\\"", "z": [1e3]}\r\n',
        '{"n": 1.50, "meta": {"text": "a b c"},  "Text" :"é \\"q\\"", "z": [1e3]}\r\n',
    ),
    "escaped.jsonl": (None, '{"text": "\\u00e9 a b c"}', '{"text": "\\u00e9"}'),
    "nested.jsonl": (
        "turns.1.say",
        '{"turns": [{"say": "a b c"}, {"x": {}, "say": "a b c d"}]}\n',
        '{"turns": [{"say": "a b c"}, {"x": {}, "say": "d"}]}\n',
    ),
    "dotted.jsonl": ("doc.text", '{"doc.text": "a b c d"}\n', '{"doc.text": "d"}\n'),
    "a.csv": (
        None,
        'title,id,text,z\r\n"a b c, d","007","a b c, ""d""\ne",x\r\n',
        'title,id,text,z\r\n"a b c, d","007",", ""d""\ne",x\r\n',
    ),
    "plain.csv": (None, 'id;text\n1;a b c "d" e\n', 'id;text\n1;"""d"" e"\n'),
    "spaced.csv": (None, 'id, text, z\n1, "a b c, d", 2\n', 'id, text, z\n1, ", d", 2\n'),
    "padded.csv": (
        None,
        'id, note, text, z\n1, " x", " d a b c e", 2\n',
        'id, note, text, z\n1, " x", " d e", 2\n',
    ),
    "mixed-escapes.csv": (
        None,
        'id,text,z\n1,"\\"d\\", e",2\n3,"\\"d\\" a b c ""e"" f",4\n',
        'id,text,z\n1,"\\"d\\", e",2\n"3","""d"" ""e"" f","4"\n',
    ),
    "single.csv": (None, "text\nd, a b c, e\n", "text\nd, , e\n"),
    "a.tsv": (None, "id\ttext\tz\n1\td a b c e\t\n", "id\ttext\tz\n1\td e\t\n"),
    "json.csv": (
        "doc.text",
        'id,doc\n1,"{""text"": ""a b c d"", ""n"": 1.0}"\n',
        'id,doc\n1,"{""text"": ""d"", ""n"": 1.0}"\n',
    ),
    "a.txt": (None, "\ufeffa b c d\r\n\r\ne a b c", "\ufeffd\r\n\r\ne"),
}


@pytest.fixture
def corpus(db):
    return db.ingest("test", texts="a b c")


@pytest.mark.parametrize("name", CASES)
def test_a_cut_changes_only_the_text(corpus, name):
    column, before, after = CASES[name]
    Path(name).write_bytes(before.encode())
    corpus.decontaminate(name, "out/", 3, cut=True, text_column=column)
    assert Path("out", name).read_bytes().decode() == after


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), "dictionary", "struct"])
def test_parquet_keeps_its_types(corpus, kind):
    def table(texts):
        if kind == "struct":
            day = datetime.date(2020, 1, 2)
            column = pa.array([{"text": text, "day": day} for text in texts])
        else:
            column = pa.array(texts).dictionary_encode() if kind == "dictionary" else None
            column = column or pa.array(texts, kind)
        return pa.table({"doc": column, "n": pa.array([7] * len(texts), pa.int16())})

    pq.write_table(table(["a b c d", "a b c", "e"]), "a.parquet")
    column = "doc.text" if kind == "struct" else "doc"
    corpus.decontaminate(
        "a.parquet", "b.parquet", 3, cut=True, removed="c.parquet", text_column=column
    )
    kept, gone = pq.read_table("b.parquet"), pq.read_table("c.parquet")
    assert kept.to_pylist() == table(["d", "e"]).to_pylist()
    assert kept.schema == pq.read_schema("a.parquet")
    [record] = table(["a b c"]).to_pylist()
    assert gone.to_pylist() == [record | {"reason": "overlap", "source": "text-1"}]


def test_parquet_with_views_of_strings_loses_only_the_removed_rows(corpus):
    texts = ["a b c", "d", "a b c e", "a b c", "f"]
    table = pa.table({"text": pa.array(texts, pa.string_view()), "id": range(5)})
    pq.write_table(table, "a.parquet")
    corpus.decontaminate("a.parquet", "b.parquet", 3, cut=True, removed="c.parquet")
    assert pq.read_table("b.parquet").to_pydict() == {"text": ["d", "e", "f"], "id": [1, 2, 4]}
    assert pq.read_table("c.parquet")["id"].to_pylist() == [0, 3]


def test_a_cut_in_a_struct_keeps_its_nanoseconds_and_its_nulls(corpus):
    kind = pa.struct([pa.field("Text", pa.string(), False), pa.field("at", pa.time64("ns"), False)])

    def table(text):
        return pa.table({"doc": pa.array([{"Text": text, "at": 123456789}, None], kind)})

    pq.write_table(table("a b c d"), "a.parquet")
    corpus.decontaminate("a.parquet", "b.parquet", 3, cut=True, text_column="doc.text")
    assert pq.read_table("b.parquet").equals(table("d"))


def test_times_as_spark_writes_them_keep_their_year(corpus):
    times = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 2, microsecond=7)]
    table = pa.table({"text": ["d", "e"], "until": times})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    corpus.decontaminate("a.parquet", "b.parquet", 3)
    assert pq.read_table("b.parquet")["until"].to_pylist() == times


def test_removed_rows_of_a_table_gain_cells_and_kept_ones_stay_as_they_are():
    Path('a,"b".csv').write_text("text,z\nx y\nx y\n")
    ngramdb.dedup('a,"b".csv', "kept.csv", removed="gone.csv")
    assert Path("kept.csv").read_text() == "text,z\nx y\n"
    assert Path("gone.csv").read_text() == 'text,z,reason,source\nx y,,exact,"a,""b"".csv:1"\n'


def test_a_field_of_the_same_name_is_never_replaced():
    Path("a.jsonl").write_text('{"text": "x", "source": "web"}\n' * 2)
    assert ngramdb.dedup("a.jsonl", "kept.jsonl").kept == 1
    with pytest.raises(OptionError, match="already has the field 'source'"):
        ngramdb.dedup("a.jsonl", "kept.jsonl", removed="gone.jsonl")
    ngramdb.dedup("a.jsonl", "kept.jsonl", removed="gone.jsonl", prefix="copy_")
    assert read_records("gone.jsonl") == [
        {"text": "x", "source": "web", "copy_reason": "exact", "copy_source": "a.jsonl:1"}
    ]


def test_filter_says_why_it_removed_each_record(db):
    model = db.ingest("foxes", texts=FOXES).model()
    write_shards(["red fox runs", "", "runs fox", "owl owl owl"], 2)

    def reasons(**options):
        kept = model.filter("crawl", removed="gone.jsonl", **options)
        gone = {record["id"]: record["reason"] for record in read_records("gone.jsonl")}
        assert len(kept) + len(gone) == 4
        return gone

    assert reasons(keep=0.34) == {1: "empty", 2: "keep", 3: "keep"}
    assert reasons(min_perplexity=3, max_perplexity=1000) == {0: "min_perplexity", 1: "empty"}
    assert reasons(max_perplexity=3) == {1: "empty", 2: "max_perplexity", 3: "max_perplexity"}


def test_removed_records_can_be_asked_for_after_the_run():
    write_shards(["a", "b", "a"])
    ngramdb.dedup("crawl", "out")
    written = Path("out/0.jsonl").stat().st_mtime_ns
    assert ngramdb.dedup("crawl", "out", removed="gone/").kept == 2
    assert [record["id"] for record in read_records("gone")] == [2]
    assert Path("out/0.jsonl").stat().st_mtime_ns == written
    with pytest.raises(OptionError, match="dedup wrote it"):
        ngramdb.dedup("crawl", "other", removed="out")


def test_a_run_resumes_with_both_its_folders_within_the_input():
    write_shards(["a b", "a b", "c d"])
    first = ngramdb.dedup("crawl", "crawl/kept/", removed="crawl/gone/")
    again = ngramdb.dedup("crawl", "crawl/kept/", removed="crawl/gone/")
    assert (first.records, first.kept) == (again.records, again.kept) == (3, 2)
    assert again.unchanged == 3
