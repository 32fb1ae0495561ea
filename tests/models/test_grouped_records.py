"""`score --group-by` reads consecutive records as one text, and keeps a row for each."""

import math
import random

import pandas as pd
import pytest
from pytest import approx

from ngramdb import InputError, OptionError

TRAINING = "The boats went out. The men don't go, and the boats stay. The wind went out."
WORDS = ["The", "boats", "went", "out.", "don't", "go,", "zebra", "--", '"Men', 'stay!"', "é"]


@pytest.mark.parametrize("tokenizer", ["words", "alpha", "chars", "reading/pieces.model"])
@pytest.mark.parametrize("is_frozen", [False, True])
def test_rows_equal_the_words_of_the_joined_text(db, monkeypatch, request, tokenizer, is_frozen):
    if tokenizer.endswith(".model"):
        tokenizer = request.getfixturevalue("data") / tokenizer
    monkeypatch.setattr("ngramdb.models.texts.SCORING_CHARACTERS", 100)
    rng = random.Random(1)
    stories = [["The", *rng.choices(WORDS, k=size)] for size in (3, 120, 0, 8, 8)]
    rows = [(word, item % 2) for item, story in enumerate(stories) for word in story]
    frame = pd.DataFrame(rows, columns=["text", "item"])
    model = db.ingest("c", texts=TRAINING, order=3, tokenizer=tokenizer).model()
    model = model.freeze() if is_frozen else model
    found = model.score(frame=frame, group_by="Item", entropy=True)
    expected = model.score(texts=list(map(" ".join, stories)), per="word", entropy=True)
    assert list(zip(found.written, found.item, strict=True)) == rows
    shared = expected.columns.drop("document")
    # A sentence with no token has no place, and no rows among the words.
    placed = found[found.sentence_id.notna()].reset_index(drop=True)
    pd.testing.assert_frame_equal(placed[shared], expected[shared], check_dtype=False)


def test_a_record_sums_its_words_and_one_with_none_keeps_its_row(db):
    model = db.ingest("c", texts=TRAINING, order=3, tokenizer="alpha").model()
    texts = ["...", "The\nboats", "", "went out. The", "men", ""]
    found = model.score(frame=pd.DataFrame({"text": texts, "n": list("abbbbc")}), group_by="n")
    bits = model.score(text="The boats went out. The men", per="word").bits
    expected = [math.nan, bits[:2].sum(), math.nan, bits[2:5].sum(), bits[5], math.nan]
    assert list(found.bits) == approx(expected, nan_ok=True)
    assert list(found.written) == texts and list(found.end.fillna(0)) == [0, 9, 0, 0, 7, 0]


def test_a_group_ends_with_its_file_or_any_of_its_fields(db, tmp_path):
    model = db.ingest("c", texts=TRAINING, order=3).model()
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    files[0].write_text("item,kind,text\n1,x,The\n1,x,boats\n1,y,The\n", "utf-8")
    files[1].write_text("item,kind,text\n1,y,The\n", "utf-8")
    assert list(model.score(files, group_by=["item", "kind"]).position) == [1, 2, 1, 1]


def test_what_cannot_be_grouped_is_named(db):
    model = db.ingest("c", texts=TRAINING, order=3).model()
    frame = pd.DataFrame({"text": ["The", "boats"], "item": ["a", None]})
    for arguments, cause in [
        ({"frame": frame, "group_by": "itme"}, "Did you mean 'item'"),
        ({"frame": frame, "group_by": "item"}, "'text-2' has no value of 'item'"),
        ({"frame": frame, "group_by": "item", "per": "token"}, "a row for each record"),
        ({"text": "The boats", "group_by": "item"}, "needs records"),
        ({"on": "c", "group_by": "item"}, "needs records"),
    ]:
        with pytest.raises((InputError, OptionError), match=cause):
            model.score(**arguments)
