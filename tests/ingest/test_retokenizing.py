"""Stored text is read again by today's rules."""

import json

import pytest

from ngramdb import CorpusError, UsageError
from ngramdb.store.connection import migrate
from tests.corpora import counts_of, pairs, sentences_of, write

TEXT = """L’école of the U.S. govern-
ment was shut, and the answer was no. Then the govern-
ment of the pre- and post-war years opened it once more. #yes

A heading
"""


def as_released(db, name, text, **options):
    """A corpus that reads as one of the first format does."""
    rules = json.loads((migrate.FOLDER / "sql/0002_tokenizers.json").read_text("utf-8"))["words"]
    db.ingest(name, texts="x", sentences="prose", **options)
    db.sql(
        "UPDATE _corpora SET definition = ? WHERE name = ?", [json.dumps(rules), name], write=True
    )
    db.remove(name, document="text-1")
    return db.ingest(name, texts=text)


def test_an_old_corpus_reads_as_it_did_until_it_is_retokenized(db):
    text = TEXT + "\nThe government"
    old = as_released(db, "old", text)
    new = db.ingest("new", texts=text, sentences="prose", language="en")
    assert old.sentences == 5 and pairs(old.count("U.S.", "ment")) == {"u . s .": 1, "ment": 2}
    assert pairs(old.count("more.")) == {"more .": 1}
    assert old.model(mix={"new": 0.5}).explain("U", "#yes").context == "# yes"
    db.recount("old", retokenize=True)
    assert counts_of(db, "old") == counts_of(db, "new") and old.settings == new.settings


def test_a_sentence_that_was_cut_at_an_ordinal_is_whole_again(db):
    assert as_released(db, "c", "Das war der 12. Besuch dort.", language="de").sentences == 2
    assert db.recount("c", retokenize=True).sentences == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {}),
        ({}, {"language": "fr", "order": 2}),
        ({"tokenizer": "whitespace"}, {"tokenizer": "words"}),
        ({"sentences": "lines"}, {"tokenizer": "alpha", "lowercase": False}),
        ({}, {"sentences": "none"}),
        ({"token_pattern": r"\w+"}, {"end_token": "<e>"}),
        ({"vocabulary": ["école", "fox"]}, {"language": "fr"}),
    ],
)
def test_retokenizing_equals_a_new_ingest(db, monkeypatch, before, after):
    monkeypatch.setattr("ngramdb.store.pages.TOKENS_AT_ONCE", 9)
    paths = [
        write("a.txt", "L'école est loin.\nA fox ran.\n" * 9),
        write("b.csv", "n,text\n1,\n2,Hi"),
    ]
    corpus = db.ingest("c", paths, **before)
    expected = db.ingest("new", paths, **before | after)
    db.recount("c", retokenize=True, **after)
    assert counts_of(db, "c") == counts_of(db, "new") and corpus.settings == expected.settings
    assert sentences_of(db, "c") == sentences_of(db, "new")
    assert corpus.documents().equals(expected.documents())
    assert db.ingest("c", paths).report.unchanged == 3 and list(db) == ["c", "new"]


def test_a_refused_recount_changes_nothing(db, foxes):
    before = counts_of(db, "foxes")
    with pytest.raises(CorpusError, match="no tokens"):
        db.recount("foxes", retokenize=True, token_pattern=r"\d+")
    with pytest.raises(UsageError, match="`retokenize=True`"):
        db.recount("foxes", 2, language="fr")
    assert counts_of(db, "foxes") == before and list(db) == ["foxes"]
