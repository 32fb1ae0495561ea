import csv
import gzip
import json
import random

import numpy as np
import pandas as pd
import pytest

from ngramdb import InputError, OptionError
from ngramdb.commands.groups import SettingOptions
from ngramdb.formats.records.delimited import READER
from ngramdb.text.input import Input
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import Settings
from tests.corpora import pairs, sentences_of, write

CSV = 'id,text,year\n007,"red fox, runs",1899\n12,"blue\nfox",1900\n'
ROWS = [
    {"id": "007", "text": "red fox, runs", "year": 1899},
    {"id": "12", "text": "blue\nfox", "year": 1900},
]
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)


def check_the_two_records(db, corpus):
    assert sentences_of(db, corpus.name) == ["red fox, runs", "blue", "fox"]
    documents = corpus.documents()
    assert list(documents.columns) == ["document", "sentences", "tokens", "id", "year"]
    assert (list(documents.id), list(documents.year)) == (["007", "12"], [1899, 1900])
    assert list(corpus.documents(where="year >= 1900 AND year > 999").id) == ["12"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.CSV", "\ufeff" + CSV.replace("\n", "\r\n").rstrip()),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv", 'id;text;year\n007;red fox, runs;1899\n12;"blue\nfox";1900\n'),
        ("a.csv", 'sep=;\nid;text;year\n007;red fox, runs;1899\n12;"blue\nfox";1900\n'),
        ("a.csv", 'id\ttext\tyear\n007\tred fox, runs\t1899\n12\t"blue\nfox"\t1900\n'),
        ("a.tsv", 'id\ttext\tyear\n007\tred fox, runs\t1899\n12\t"blue\nfox"\t1900\n'),
        ("a.csv", CSV.replace("id,text,year", " ID , Text,YEAR ")),
        ("a.csv", 'id, text, year\n007, "red fox, runs", 1899\n12, "blue\nfox", 1900\n'),
        ("a.csv", "\n,,\n" + CSV.replace("1899\n", "1899\n\n,,\n \n") + ",,\n"),
        ("a.csv", 'id,text,year,\n007,"red fox, runs",1899,\n12,"blue\nfox",1900,\n'),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("a.jsonl", JSONL),
        ("a.json", JSONL),
        ("a.json", json.dumps(ROWS)),
        ("a.json", "\ufeff" + json.dumps(ROWS, indent=2).replace("\n", "\r\n")),
        ("a.json", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
        ("a.JSONL", "\ufeff\r\n" + JSONL.replace("\n", "\r\n\r\n").replace('"text"', '"Text"')),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_table_as_people_save_it_gives_the_clean_documents(db, name, content):
    corpus = db.ingest("c", write(name, content))
    check_the_two_records(db, corpus)
    assert list(corpus.documents().document) == [f"{name}:1", f"{name}:2"]


def test_parquet_and_frames_are_records(db):
    frame = pd.DataFrame(ROWS).rename(columns={"text": "body"})
    frame.to_parquet("a.parquet")
    check_the_two_records(db, db.ingest("file", "a.parquet", text_column="body"))
    check_the_two_records(db, db.ingest("frame", frame=frame.set_index("id"), text_column="body"))


def test_records_can_be_scored(foxes):
    model, expected = foxes.model(), [row["text"].replace("\n", " ") for row in ROWS]
    scores = [
        model.score(write(n, c), per="document") for n, c in (("a.csv", CSV), ("a.jsonl", JSONL))
    ]
    scores.append(model.score(frame=pd.DataFrame(ROWS), per="document"))
    for found in scores:
        assert list(found.text) == expected
        assert list(found.log10) == [model.perplexity(text=row["text"]).log10 for row in ROWS]


@pytest.mark.parametrize("form", ["a.csv", "a.jsonl", "a.parquet", "frame"])
def test_each_of_many_records_keeps_its_own_text_and_fields(db, form, monkeypatch):
    monkeypatch.setattr("ngramdb.text.sentences.PASSAGES_AT_ONCE", 300)
    rng = random.Random(0)
    rows = [
        {"n": n - 5, "text": f"w{n} é" * rng.randrange(3)}
        | ({"note": rng.choice(['a "b"\\', "007", "1\n2"])} if n > 300 and n % 3 else {})
        | ({"share": n / 7} if rng.random() < 0.5 else {})
        for n in range(1000)
    ]
    frame = pd.DataFrame(rows)
    frame.to_csv("a.csv", index=False)
    frame.to_parquet("a.parquet")
    write("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    db.ingest("c", **{"frame": frame} if form == "frame" else {"paths": form}, meta={"set": "x"})
    stored = db.sql("FROM documents LEFT JOIN sentences USING (corpus, document)")
    stored = stored.fillna({"text": ""})
    found = {
        each.document: json.loads(each.metadata) | {"text": each.text}
        for each in stored.itertuples()
    }
    name = "text-" if form == "frame" else f"{form}:"
    assert found == {f"{name}{n}": row | {"set": "x"} for n, row in enumerate(rows, 1)}


def test_long_records_are_read_in_batches_of_bounded_size():
    settings, frame = (
        Settings.choose(SettingOptions(), "words"),
        pd.DataFrame({"text": ["a" * 90] * 50}),
    )
    batches = SentenceReader(settings).read(Input(frame=frame).memory_passages(settings), 400)
    sizes = [len(batch.text) for batch in batches]
    assert sum(sizes) == 50 and max(sizes) <= 4


def test_no_cell_is_retyped_or_lost(db):
    path = write("a.csv", "n,text\n1,NA\n2,null\n3,\n4,007\n")
    corpus = db.ingest("c", path, tokenizer="whitespace")
    assert pairs(corpus.top()) == {"NA": 1, "null": 1, "007": 1}
    assert list(corpus.documents().tokens) == [1, 1, 0, 1]


def test_only_plainly_written_numbers_are_numbers(db):
    cells = ["-12", "0.0012345678901234567", "1e-05", "1.2345E+03", "007", "+44", "1e5", "9" * 20]
    corpus = db.ingest("c", write("a.csv", f"text,{','.join('abcdefgh')}\nx,{','.join(cells)}"))
    expected = [-12, 0.0012345678901234567, 1e-05, 1234.5, *cells[4:]]
    assert list(corpus.documents().iloc[0, 3:]) == expected


def test_one_column_keeps_its_commas(db):
    db.ingest("c", write("a.csv", 'text\nyes, and no\n"so, then"\n'))
    assert sentences_of(db, "c") == ["yes, and no", "so, then"]


@pytest.mark.parametrize(
    "lines",
    [
        ['"Hello," he said', '"unclosed', 'a 5" nail', "last"],
        ['"We stay.', "All of us.", 'That is final."', '"Yes," she said.', '"Good."'],
        ['"Good."', "She sat down."],
        ['"Well, good."', "She sat, then stood."],
    ],
)
def test_quotation_marks_in_plain_tsv_are_text(db, lines):
    content = "n\ttext\n" + "".join(f"1\t{line}\n" for line in lines)
    db.ingest("c", write("a.tsv", content), tokenizer="whitespace")
    assert sentences_of(db, "c") == lines


@pytest.mark.parametrize("seed", range(40))
def test_a_tsv_is_read_as_it_was_written(seed):
    rng = random.Random(seed)
    pieces = ['"', "a", "b c", ",", "."] + ["\n", "\t"] * (seed % 4 > 1)
    texts = [
        "".join(rng.choices(pieces, k=rng.randint(1, 4))) + "x" * rng.randrange(2)
        for _ in range(30)
    ]
    with open("a.tsv", "w", newline="") as file:
        rows = [("n", "text"), *enumerate(texts)]
        if seed % 4:
            quoting = csv.QUOTE_NONNUMERIC if seed % 4 == 3 else csv.QUOTE_MINIMAL
            csv.writer(file, delimiter="\t", quoting=quoting).writerows(rows)
        else:
            file.writelines(f"{n}\t{text}\n" for n, text in rows)
    [file] = Input("a.tsv").files(None)
    assert [text for run in READER.records(file, "text") for text in run.columns["text"]] == texts


def test_quoting_settles_a_table_and_is_remembered(db):
    content = 'n\ttext\n1\t"We stay.\n2\tFinal."\n'
    assert len(db.ingest("one", write("a.tsv", content), quoting="csv").documents()) == 1
    db.ingest("c", "a.tsv", quoting="none")
    assert db.ingest("c", write("a.tsv", content + "3\tSo.")).count('"')["count"][0] == 2
    assert len(db["c"].model().score("a.tsv", per="document", quoting="none")) == 3


def test_a_csv_cell_that_holds_rows_is_reported(db, caplog):
    path = write("a.csv", 'n,text\n1,"Best day\n2,plain\n3,it was 12"\n4,"a\nb"\n')
    assert len(db.ingest("c", path).documents()) == 2
    assert [message.split(":")[0] for message in caplog.messages] == ["'a.csv', line 2"]


def test_half_an_emoji_in_json_is_a_replacement_character(db):
    line = r'{"text": "a \ud83d \uD83D\ude00 \\ud83d \ude00", "by": "\ud83d"}'
    corpus = db.ingest("c", write("a.jsonl", line), tokenizer="whitespace")
    assert (sentences_of(db, "c"), corpus.documents().by[0]) == (["a � 😀 \\ud83d �"], "�")


def test_odd_values_become_plain_metadata(db):
    frame = pd.DataFrame(
        {
            "text": ["a", None],
            "when": pd.to_datetime(["2020-01-02", None]),
            "score": [np.inf, 0.5],
            "tags": [np.array([1, 2]), None],
            "tokens": [True, False],
            'it\'s "odd".x': ["y", "z"],
        }
    )
    corpus = db.ingest("c", frame=frame)
    assert json.loads(db.sql("FROM documents").metadata[0])["tags"] == [1, 2]
    assert list(corpus.documents(where="\"when\" >= '2020' AND meta_tokens").document) == ["text-1"]
    assert list(corpus.documents(where="score < 1")['it\'s "odd".x']) == ["z"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,kind\n1,text\n2,song\n", "whether the header is line 1 or line 2"),
        ("a.csv", "id;body\n1;x\n", "no column 'text'.*\nIts columns are: id, body.*`text_column`"),
        ("a.csv", "id,text\n1,yes, and no\n", "line 2: the row has 3 cells"),
        ("a.csv", "id,text\n1,broken\nline\n", "line 3: the row has 1 cells"),
        ("a.csv", 'id,text\n1,ok\n2,"open\n3,x\n', "line 3: cannot read the row"),
        ("a.csv", "text,Text\na,b\n", "two columns named 'text'"),
        ("a.jsonl", JSONL + '{"text": "cut', "line 3 is not a JSON object"),
        ("a.jsonl", JSONL * 200 + '\n{"text": "a"} {"text": "b"}', "line 402 is not a JSON object"),
        ("a.jsonl", '{"text": "a", "Text": "b"}', "line 1 has two fields whose names differ"),
        ("a.jsonl", json.dumps(ROWS, indent=1), "line 1 is not a JSON object"),
        ("a.json", json.dumps(ROWS, indent=1)[:-1], "line 12: the JSON is damaged"),
        ("a.json", '[{"text": "a"},\n{"text": b}]', "line 2: the JSON is damaged"),
        ("a.json", '["a", 1]', "item 2 is neither a JSON object nor a string"),
        ("a.json", "[" * 100_000, "nested deeper than the limit"),
        ("a.jsonl", '{"body": "x"}', "line 1 has no column 'text'"),
        ("a.jsonl", '{"text": ["x"]}', "holds list, not text"),
        (
            "a.tsv",
            'n\ttext\n1\t"We stay.\n2\tYes.\n3\tFinal."\n4\tShe sat.\n',
            "line 2.*\n.*`quoting=",
        ),
        ("a.tsv", 'n\ttext\n1\t"Yes."\n2\t"No."\n', "line 2.*\n.*`quoting="),
        ("a.tsv", 'n\ttext\tx\n1\t"Start\tx\n2\tragged\n3\tend"\ty\n', "line 2.*\n.*`quoting="),
        ("a.tsv", 'text\tn\n"a\nb"\t1\n"cut\nshort', "line 4.*\n.*`quoting="),
        (
            "a.jsonl",
            '{"text": "x", "a": ' + "[" * 40 + "]" * 40 + "}",
            "nested deeper than the limit",
        ),
        ("a.jsonl", '{"text": "x", "a": ' + "[" * 100_000, "nested deeper than the limit"),
        (
            "a.jsonl.gz",
            gzip.compress(b"x" * 2**20, mtime=0) * 65,
            "longer than the limit of 64 MiB",
        ),
        ("a.parquet", "red fox", "as Parquet"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_table_is_refused_with_its_cause(db, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        db.ingest("c", write(name, content))
    assert name in str(error.value) and list(db) == []


def test_a_text_column_needs_a_table(db):
    with pytest.raises(OptionError, match="read as running text"):
        db.ingest("c", write("a.dat", CSV), text_column="text")


def test_files_take_metadata_from_options_and_names(db):
    write("in/1899-Van-Buren.txt", "a")
    write("in/007-Adams.TXT", "b")
    corpus = db.ingest("c", "in", meta={"Genre": "speech"}, meta_from_name="{year}-{author}.txt")
    assert [json.loads(each) for each in db.sql("FROM documents ORDER BY 2").metadata] == [
        {"genre": "speech", "year": "007", "author": "Adams"},
        {"genre": "speech", "year": 1899, "author": "Van-Buren"},
    ]
    with pytest.raises(OptionError, match="TRY_CAST"):
        corpus.documents(where="year > 1000")
    with pytest.raises(InputError, match=r"notes\.txt' does not fit"):
        db.ingest("c", write("notes.txt", "c"), meta_from_name="{year}-{author}.txt")
