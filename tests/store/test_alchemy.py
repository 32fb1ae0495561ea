"""Statements that SQLAlchemy builds give what they give in SQLite or PostgreSQL."""

import uuid
from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pytest
import sqlalchemy as sa
from sqlalchemy import cast, func, literal, select

import ngramdb

WORDS = sa.table("vocabulary", sa.column("word", sa.Text), sa.column("count", sa.Integer))
word, count = WORDS.c.word, WORDS.c["count"]


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    """A store, and an SQLite database with the same vocabulary."""
    path = tmp_path_factory.mktemp("alchemy") / "s.duckdb"
    with ngramdb.connect(path) as db:
        text = "red red red red red red red fox fox fox runs rose? 50% é_é"
        db.ingest("c", texts=text, tokenizer="whitespace", meta={"year": 1920, "a": {"b": [5, 6]}})
        vocabulary = db.sql("FROM vocabulary")
    ours, sqlite = sa.create_engine(f"ngramdb:///{path}"), sa.create_engine("sqlite://")
    vocabulary.to_sql("vocabulary", sqlite)
    yield ours, sqlite
    ours.dispose()
    sqlite.dispose()


def rows(engine, statement):
    with engine.connect() as connection:
        return [tuple(row) for row in connection.execute(statement)]


EXPRESSIONS = [
    literal(7) // 2,
    count // 2,
    -count // 2,
    count * 3 // 2 * 5,
    100 // (count + 1),
    count / 2,
    count / 0.0004,
    (count + 0.5) // 2,
    count % 2,
    count.bitwise_and(3),
    count.bitwise_or(8),
    cast(count, sa.Float) / 3,
    cast(count / 7, sa.Float),
    cast(count / 7000, sa.Numeric),
    cast(count, sa.Text) + "?",
    word.regexp_match("o"),
    ~word.regexp_match("^r"),
    word.contains("%", autoescape=True),
    word.ilike("R%"),
    word.in_(["red", "fox", "red"]),
    word.in_([]),
    word.is_distinct_from(None),
    count.between(1, 3),
    sa.case((count > 1, "many"), else_="one"),
    func.coalesce(None, word) + sa.literal_column("'é?'", sa.Text) + "x",
    func.char_length(word),
    func.sum(count).over(order_by=word, rows=(-1, 1)),
    literal(b"\x00a"),
    literal(date(2020, 1, 31)),
    literal(datetime(2020, 1, 31, 1, 2, 3)),
    literal(Decimal("1.25")) * count,
    literal(True),
    literal(uuid.UUID(int=5)),
]


@pytest.mark.filterwarnings("ignore:.*Decimal objects natively")
@pytest.mark.parametrize("expression", EXPRESSIONS, ids=lambda each: type(each).__name__)
def test_an_expression_has_the_value_that_sqlite_gives(engines, expression):
    statement = select(word, expression).order_by(word)
    ours, expected = (rows(engine, statement) for engine in engines)
    assert ours == expected


@pytest.mark.parametrize("make", [lambda: func.substr(word, 1, 1), lambda: count // 2 * 2])
def test_an_expression_with_parameters_can_be_grouped_by(engines, make):
    same = make()
    for statement in (
        select(same, func.sum(count)).group_by(same).order_by(same).limit(3).offset(1),
        select(make(), func.count()).group_by(make()).having(func.count() > 1).order_by(make()),
        select(make()).distinct().order_by(make()),
    ):
        ours, expected = (pd.read_sql(statement, engine).values.tolist() for engine in engines)
        assert ours == expected and ours


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (literal(6).bitwise_xor(3), 5),
        (literal("Red").regexp_match("^r", flags="i"), True),
        (literal("a a").regexp_replace("a", "b"), "b a"),
        (literal(datetime(2020, 1, 31)) + timedelta(days=1), datetime(2020, 2, 1)),
        (literal(datetime(2020, 2, 1)) - datetime(2020, 1, 30, 23), timedelta(hours=25)),
        (sa.extract("year", literal(date(2020, 1, 31))), 2020),
    ],
    ids=lambda each: type(each).__name__,
)
def test_what_sqlite_lacks_is_as_in_postgresql(engines, expression, expected):
    assert rows(engines[0], select(expression)) == [(expected,)]


def test_metadata_and_lists_can_be_indexed(engines):
    tables = sa.MetaData()
    documents, sentences = (
        sa.Table(name, tables, autoload_with=engines[0]) for name in ("documents", "sentences")
    )
    fields = cast(documents.c.metadata, sa.JSON)
    chosen = select(fields["a"], fields["a", "b", 1].as_integer(), fields["a"]["b"][0])
    chosen = chosen.where(fields["year"].as_integer() > 1900)
    assert rows(engines[0], chosen) == [({"b": [5, 6]}, 6, 5)]
    assert rows(engines[0], select(sentences.c.tokens[8])) == [("fox",)]


def test_plain_sql_takes_parameters_by_place_or_by_name(engines):
    for query, given in (("SELECT ?, '%'", ("red",)), ("SELECT $w, '%'", {"w": "red"})):
        assert pd.read_sql(query, engines[0], params=given).values.tolist() == [["red", "%"]]


def test_a_backslash_in_like_escapes_only_when_it_is_named(engines):
    for escape, expected in ((None, []), ("\\", [("50%",)])):
        assert rows(engines[0], select(word).where(word.like(r"50\%", escape=escape))) == expected
