"""Models inside SQL: the functions, the macro for many sentences, and SQLAlchemy's URL."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pytest
import sqlalchemy
from pytest import approx

import ngramdb
from ngramdb import CorpusError, InputError
from tests.corpora import FOXES, random_sentences

TEXTS = ["Red fox runs. Blue owl\r\nsleeps", "", None, "Cafe\u0301 fox"]
QUERY = """SELECT tokenize($c, t) AS tokens, perplexity($c, t) AS perplexity,
    log10_probability($c, t) AS log10 FROM (SELECT unnest($texts::VARCHAR[]) AS t)"""


@pytest.mark.parametrize("corpus", ["foxes", "m.ngm"])
@pytest.mark.parametrize("where", ["store", "elsewhere"])
def test_the_functions_equal_score(db, foxes, corpus, where):
    foxes.export("m.ngm")
    values = {"c": corpus, "texts": TEXTS * 600}
    with duckdb.connect() as plain:
        db.register(plain), db.register(plain)
        found = db.sql(QUERY, values) if where == "store" else plain.execute(QUERY, values).df()
    expected = foxes.model().score(text=[text or "" for text in TEXTS], per="document")
    for name in ("perplexity", "log10"):
        assert list(found[name]) == approx(list(expected[name]) * 600, rel=1e-6, nan_ok=True)
    assert [list(found.tokens[i]) for i in (1, 3)] == [[], ["café", "fox"]]
    assert found.tokens.isna().sum() == 600


def test_each_row_may_name_its_corpus_and_faults_are_named(db, foxes):
    db.ingest("letters", texts="ab", tokenizer="chars")
    query = "SELECT len(tokenize(unnest(?::VARCHAR[]), 'ab c')) AS n"
    assert list(db.sql(query, [["foxes", None, "letters", "foxes"]]).n.fillna(0)) == [2, 0, 4, 2]
    with pytest.raises(CorpusError, match=r"^there is no corpus 'foxs'\. Did you mean 'foxes'\?$"):
        db.sql(query, [["foxs"]])
    with pytest.raises(InputError, match=r"cannot read 'a\.ngm'"):
        db.sql(query, [["a.ngm"]])


def test_the_functions_follow_the_store_from_any_thread_and_after_it_reopens():
    with ngramdb.connect("s.duckdb") as db:
        query, found = "SELECT perplexity('c', 'grey fox') AS p", []
        for text in (FOXES, "grey fox"):
            expected = db.ingest("c", texts=text).model().perplexity(text="grey fox").perplexity
            with ThreadPoolExecutor(3) as pool:
                found += [each.p[0] / expected for each in pool.map(db.sql, [query] * 6)]
            db.compact()
        db.sql("CREATE TABLE mine AS SELECT perplexity('c', 'fox') AS p", write=True)
    assert found == approx([1] * 12)


def test_a_crawl_is_filtered_in_one_query(cli):
    cli("ingest", "wiki", "--text", FOXES)
    pd.DataFrame({"id": [1, 2], "text": ["red fox runs", "runs blue"]}).to_parquet("a.parquet")
    rows = cli.rows("sql", "SELECT * FROM '*.parquet' WHERE perplexity('wiki', text) < 3")
    assert rows == [{"id": 1, "text": "red fox runs"}]


@pytest.mark.parametrize("kind", ["lines", "none", "arpa"])
def test_sentence_scores_equals_score(db, kind):
    corpus = db.ingest(
        "c", tokens=random_sentences(2, 80, 9), order=4, sentences=kind.replace("arpa", "lines")
    )
    if kind == "arpa":
        corpus.export("m.arpa")
        corpus = db.import_("m", "m.arpa")
    sentences = random_sentences(5, 30, 12)
    given = [
        ["<s>", *each, "</s>"] if i % 7 == 0 and kind != "none" else each
        for i, each in enumerate(sentences)
    ]
    db.sql(
        "CREATE TABLE events AS SELECT 7 AS id, unnest(?) AS tokens",
        [[*given, [], None]],
        write=True,
    )
    found = db.sql("FROM sentence_scores(?, 'events')", [corpus.name])
    expected = corpus.model().score(tokens=sentences)
    assert list(found) == ["id", "tokens", "oov", "log10", "perplexity"] and set(found.id) == {7}
    for name in list(found)[1:]:
        assert list(found[name][:-2]) == approx(list(expected[name]), rel=1e-9)
    assert found.tokens.iloc[-2] == 0 and found.iloc[-2:, -2:].isna().all(axis=None)


def test_sqlalchemy_reads_the_views_and_the_functions_and_writes_nothing():
    with ngramdb.connect("s.duckdb") as db:
        db.ingest("c", texts=FOXES, order=2)
    engine = sqlalchemy.create_engine("ngramdb:///s.duckdb?memory=1GB")
    inspector = sqlalchemy.inspect(engine)
    assert inspector.get_view_names() == [
        "corpora",
        "documents",
        "ngrams",
        "sentences",
        "vocabulary",
    ]
    assert inspector.get_table_names() == []
    assert pd.read_sql_table("corpora", engine)[["corpus", "order"]].values.tolist() == [["c", 2]]
    assert pd.read_sql_table("sentences", engine).tokens.map(len).sum() == 9
    query = sqlalchemy.text("SELECT perplexity('c', :text) AS p, '%' AS sign")
    assert pd.read_sql(query, engine, params={"text": "red fox runs"}).values.tolist() == [
        [approx(2.043526), "%"]
    ]
    words = sqlalchemy.Table("vocabulary", sqlalchemy.MetaData(), autoload_with=engine)
    chosen = words.select().where(words.c.word.like("r%")).order_by(words.c.word).limit(1).offset(1)
    with engine.connect() as connection:
        assert connection.execute(chosen).all() == [("c", "runs", 2)]
        with pytest.raises(sqlalchemy.exc.DBAPIError, match="read-only"):
            connection.exec_driver_sql("DROP VIEW ngrams")
    engine.dispose()
