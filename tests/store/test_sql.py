"""The views and macros, and users' own SQL."""

import json
import os
import shutil
import subprocess
import sys

import duckdb
import pytest
from pytest import approx

import ngramdb
from ngramdb import CorpusError, OptionError, QueryError
from tests.corpora import FOXES

PLAIN_CLIENT = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
print(json.dumps([connection.execute(query).fetchall() for query in sys.argv[2:]]))
assert "ngramdb" not in sys.modules
"""


def make(path, text):
    with ngramdb.connect(path) as db:
        db.ingest("c", texts=text, order=2, meta={"year": 1900})


def test_a_plain_client_reads_a_renamed_store():
    make("first.duckdb", FOXES.replace("red fox runs", "Red  fox runs"))
    os.rename("first.duckdb", "renamed.db")
    queries = [
        'SELECT corpus, documents, sentences, tokens, types, "order" FROM corpora',
        "FROM documents",
        "FROM sentences ORDER BY position LIMIT 2",
        "FROM vocabulary WHERE count <> 2 ORDER BY word",
        "FROM ngrams WHERE word = 'fox' ORDER BY n, ngram",
        "FROM spectrum('c', 1)",
        "FROM next_words('c', ['fox']) LIMIT 1",
        "SELECT exp(-avg(ln(probability))) FROM token_scores('c', ['red', 'owl', 'runs'])",
    ]
    output = subprocess.check_output([sys.executable, "-c", PLAIN_CLIENT, "renamed.db", *queries])
    assert json.loads(output) == [
        [["c", 1, 3, 9, 5, 2]],
        [["c", "text-1", 3, 9, '{"year":1900}']],
        [
            ["c", "text-1", 1, ["red", "fox", "runs"], "Red  fox runs", *[None] * 5],
            ["c", "text-1", 2, ["red", "fox", "sleeps"], "red fox sleeps", *[None] * 5],
        ],
        [
            ["c", "</s>", 3],
            ["c", "<unk>", 0],
            ["c", "blue", 1],
            ["c", "fox", 3],
            ["c", "sleeps", 1],
        ],
        [
            ["c", 1, "fox", "", None, "fox", 3],
            ["c", 2, "blue fox", "blue", "blue", "fox", 1],
            ["c", 2, "red fox", "red", "red", "fox", 2],
        ],
        [[1, 2], [2, 2], [3, 1]],
        [["runs", approx(269 / 672)]],
        [[approx(5.435772)]],
    ]


CALLS = ["spectrum('c', 1)", "next_words('c', ['fox'])", "token_scores('c', ['fox'])"]


@pytest.mark.parametrize("call", CALLS)
def test_an_attached_stores_macro_never_answers_from_another(call):
    make("a.duckdb", FOXES), make("b.duckdb", "fox naps")
    shutil.copy("a.duckdb", "copy.duckdb")
    with duckdb.connect("b.duckdb") as own:
        expected = own.execute(f"FROM {call}").fetchall()
    with duckdb.connect() as connection:
        connection.execute("ATTACH 'a.duckdb' (READ_ONLY); ATTACH 'b.duckdb' (READ_ONLY)")
        for default in ("memory", "a"):
            with pytest.raises(duckdb.Error, match="USE"):
                connection.execute(f"USE {default}; FROM b.{call}").fetchall()
        assert connection.execute(f"USE b; FROM {call}").fetchall() == expected
        with pytest.raises(duckdb.Error, match="Two copies"):
            connection.execute(f"ATTACH 'copy.duckdb'; USE a; FROM \"copy\".{call}").fetchall()


@pytest.mark.parametrize("call", CALLS)
def test_a_macro_names_a_missing_corpus(db, foxes, call):
    with pytest.raises(QueryError, match="no corpus 'c'"):
        db.sql(f"FROM {call}")


def test_the_spectrum_macro_refuses_an_order_that_is_not_counted(db, foxes):
    with pytest.raises(QueryError, match="from order 1 to 3"):
        db.sql("FROM spectrum('foxes', 4)")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM _counts_1",
        "SELECT 1; DROP VIEW ngrams",
        "COMMIT; DELETE FROM _counts_1",
        "EXPLAIN ANALYZE DELETE FROM _counts_1",
        "SELEC 1",
        "",
    ],
)
def test_sql_changes_nothing_unless_asked(db, foxes, query):
    with pytest.raises(QueryError):
        db.sql(query)
    assert db.sql("SELECT sum(count) AS total FROM ngrams WHERE n = ?", [1]).total[0] == 15


@pytest.mark.parametrize("write", [False, True])
def test_columns_of_one_name_are_all_kept(db, write):
    found = db.sql("SELECT x AS a, ? AS a FROM range(3) t(x) ORDER BY x DESC", [7], write=write)
    assert found.to_dict("list") == {"a": [2, 1, 0], "a_1": [7, 7, 7]}


def test_statements_that_write_are_one_transaction(db, foxes):
    with pytest.raises(QueryError, match="boom"):
        db.sql("CREATE TABLE t (a INT); SELECT error('boom')", write=True)
    db.sql("CREATE TABLE t AS SELECT 1 AS a", write=True)
    assert db.sql("PIVOT t ON a USING count(*)").shape == (1, 1)


@pytest.mark.parametrize(
    "where",
    [
        "true); DELETE FROM _counts_1; --",
        "true) OR (true",
        "true; DROP VIEW ngrams",
        "true UNION SELECT 1",
        "tokens IN (SELECT 9)",
        "",
    ],
)
def test_where_is_one_condition(db, foxes, where):
    with pytest.raises(OptionError, match="one condition"):
        db.remove("foxes", where=where)
    assert foxes.tokens == 9


def test_where_names_unknown_fields_and_empty_choices(db):
    corpus = db.ingest("c", texts="a", meta={"year": 1900, "author": "O'Casey; $1"})
    assert len(corpus.documents(where="author = 'O''Casey; $1' -- a comment")) == 1
    with pytest.raises(
        OptionError, match=r"no metadata field 'yaer'. Did you mean 'year'.*\n.*author, year"
    ):
        corpus.top(where="yaer > 1")
    with pytest.raises(CorpusError, match="no document of corpus 'c' matches"):
        corpus.top(where="year > 2000")
