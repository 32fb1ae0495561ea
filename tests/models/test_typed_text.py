"""Text as people type it, in `complete`, `completed` and `choose`."""

import random

import pytest
from pytest import approx

from tests.corpora import pairs

PROSE = "The cat sat down. Mr. Poe saw the cat, the fish and (the dog). Dogs saw the cat. Über all."


@pytest.fixture
def model(db):
    return db.ingest("c", texts=PROSE, order=3).model().freeze()


@pytest.mark.parametrize("ended", ["The cat sat. ", 'He said "Sit!"  ', "The cat\n", "猫。"])
@pytest.mark.parametrize("begun", ["", "D", "Mr. Poe saw ", "The c"])
def test_a_second_sentence_is_completed_as_a_first_is(model, ended, begun):
    assert pairs(model.complete(ended + begun)) == pairs(model.complete(begun))


def test_a_title_ends_no_sentence(model):
    assert model.complete("The cat sat. Mr. ").completion[0] == "poe"


@pytest.mark.parametrize(
    ("sentences", "typed", "expected"),
    [
        ("lines", "Dogs saw. The ", "dogs saw . the"),
        ("lines", "Dogs saw\nThe ", "the"),
        ("prose", "Dogs saw\nthe ", "dogs saw the"),
        ("prose", "Dogs saw\n \nthe ", "the"),
        ("documents", "Dogs saw.\nThe ", "dogs saw . the"),
    ],
)
def test_typed_text_is_cut_as_the_corpus_was(db, sentences, typed, expected):
    model = db.ingest("c", texts=PROSE, order=5, sentences=sentences).model()
    assert pairs(model.complete(typed))["cat"] == approx(model.prob("cat", f"<s> {expected}"))


@pytest.mark.parametrize("smoothing", ["kneser-ney", "add-k"])
def test_the_cache_reads_typed_sentences_as_scoring_does(db, smoothing):
    model = db.ingest("c", texts=PROSE, order=3).model(cache=7, smoothing=smoothing)
    ended = "Dogs sat. The cat saw dogs. Dogs saw the fish. "
    scored = model.score(text=ended + "Dogs", per="token")
    assert pairs(model.complete(ended, limit=0))["dogs"] == approx(10 ** scored.log10.iloc[-2])


@pytest.mark.parametrize(
    ("typed", "completion", "expected"),
    [
        ("THE CA", "cat", "THE CAT "),
        ("THE CTA", "cat sat", "THE CAT SAT "),
        ("The C", "cat", "The Cat "),
        ("a U\u0308bre", "über", "a Über "),
        ("a ﬁhs", "fish", "a fish "),
        ("the cat ", ", the", "the cat, the "),
        ("the cat", ",", "the cat, "),
        ("and", "(the", "and (the "),
        ("and (", "the", "and (the "),
        ('and "', "the", 'and "the '),
        ("the cat,", "the", "the cat, the "),
    ],
)
def test_a_suggestion_is_written_as_its_typist_would(model, typed, completion, expected):
    assert model.completed(typed, completion) == expected


def test_a_turkish_capital_keeps_its_dot(db):
    model = db.ingest("c", texts="istanbul izmir", language="tr").model()
    assert model.completed("İts", "istanbul") == "İstanbul "
    assert model.completed("İZ", "izmir") == "İZMİR "


@pytest.mark.parametrize("typed", ["the ﬁ", "the fi\u00ad", "the f\u200di"])
def test_ligatures_and_invisible_characters_leave_a_word_half_typed(model, typed):
    assert list(model.complete(typed).completion) == ["fish"]


def test_a_han_character_is_followed_and_takes_no_space(db):
    model = db.ingest("c", texts="冠状病毒\n冠状病毒\n病人").model()
    assert model.complete("冠状", partial=True, words=2).completion[0] == "病毒"
    assert model.completed("冠状", "病毒", partial=True) == "冠状病毒"
    assert not model.complete("猫").empty


def test_a_model_of_chunks_finds_lower_case_and_keeps_its_tokens_apart(db):
    model = db.ingest("c", texts="the united states , he said", tokenizer="whitespace").model()
    assert list(model.complete("the Uni").completion) == ["united"]
    assert model.completed("the Uni", "united") == "the United "
    assert model.completed("united states", ",") == "united states , "


def test_a_blank_keeps_its_capitals(model):
    assert model.choose("Do* saw THE CA*.").text[0] == "Dogs saw THE CAT."


@pytest.mark.parametrize("tokenizer", ["words", "alpha", "whitespace", "chars"])
def test_a_cache_with_no_weight_changes_no_suggestion_for_any_text(db, tokenizer):
    """With a cache the whole text is read, and without one only its end."""
    corpus = db.ingest("c", texts=PROSE, order=3, tokenizer=tokenizer, sentences="auto")
    model, rng = corpus.model().freeze(), random.Random(0)
    cached = model.with_cache(5, cache_weights=(0, 0, 0))
    parts = [" the", " cat", " saw", " Dogs", " "] * 4 + [*".!\n\"'-7猫。😀\u0301\u00a0", " Mr."]
    for _ in range(120):
        typed = "".join(rng.choices(parts, k=rng.randrange(14)))
        found = pairs(model.complete(typed, limit=0))
        assert found == approx(pairs(cached.complete(typed, limit=0))), typed
        for completion in list(found)[:2]:
            assert model.completed(typed, completion).startswith(typed.rstrip(" "))
