"""What `where` takes for a condition."""

import pandas as pd
import pytest

from ngramdb import OptionError


@pytest.fixture
def letters(db):
    frame = pd.DataFrame(
        {
            "text": ["a", "b", "c"],
            "year": [1949, 1953, 1961],
            "sex": ["m", "f", "x"],
            "spoken": [1, 0, 1],
            "signed": ["yes", "no", "no"],
        }
    )
    return db.ingest("letters", frame=frame)


@pytest.mark.parametrize(
    "where, part",
    [
        ("1949", "1949"),
        ("1900-1950", "1900 - 1950"),
        ("year", "year"),
        ("year = 1949 OR 1953", "1953"),
        ("spoken = 0 OR 1", "1"),
        ("sex = 'm' OR 'f'", "'f'"),
        ("sex", "sex"),
        ("spoken AND NOT (year - 1949)", "- 1949"),
    ],
)
def test_a_value_is_not_taken_for_true_or_false(db, letters, where, part):
    with pytest.raises(OptionError, match=f"{part}.? is neither true nor false"):
        db.remove("letters", where=where)
    assert letters.tokens == 3


@pytest.mark.parametrize(
    "where, years",
    [
        ("true", [1949, 1953, 1961]),
        ("spoken", [1949, 1961]),
        ("NOT spoken", [1953]),
        ("signed OR sex = 'x'", [1949, 1961]),
        ("sex ILIKE 'M' ESCAPE '\\' OR sex SIMILAR TO '[f'']'", [1949, 1953]),
        ("sex.upper().contains('X') AND sex IS NOT NULL", [1961]),
        ("list_bool_or(list_transform([1949, 1961], lambda each: each = year))", [1949, 1961]),
        ("CASE WHEN year > 1950 THEN spoken ELSE 0 END", [1961]),
    ],
)
def test_whatever_is_true_or_false_is_a_condition(letters, where, years):
    assert list(letters.documents(where=where).year) == years


def test_a_syntax_error_quotes_what_was_typed(letters):
    with pytest.raises(OptionError, match='syntax error at or near "and"'):
        letters.documents(where="year > 1950 and")
