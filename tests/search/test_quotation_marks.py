"""A query's straight apostrophes and quotation marks find curly ones, and the other way round."""

import pytest

CURLY = "The king’s men met the farmers’ wives at the “Anchor” inn."
STRAIGHT = CURLY.translate(str.maketrans("’“”", '\'""'))


@pytest.mark.parametrize(
    "typed", ["king's men", "farmers' wives", "farmers’ *", 'the "anchor" inn']
)
def test_either_shape_finds_both_in_prose(db, typed):
    corpus = db.ingest("c", texts=[CURLY, STRAIGHT])
    assert corpus.count(typed)["count"][0] == len(corpus.concordance(typed)) == 2


def test_literal_text_and_tokens_keep_their_shape(db):
    corpus = db.ingest("c", texts=[CURLY, STRAIGHT])
    assert corpus.count("farmers' wives", literal=True)["count"][0] == 1
    assert corpus.count([["farmers", "’"]])["count"][0] == 1


def test_tokenised_text_tells_two_spellings_apart_where_it_has_both(db):
    corpus = db.ingest("c", texts=["king’s king's king's queen’s"], tokenizer="whitespace")
    assert list(corpus.count("king's", "king’s", "queen's")["count"]) == [2, 1, 1]
