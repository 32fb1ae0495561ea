"""Under subwords, a word is found wherever it stands, and never within a longer word."""

import random
import re

import pytest
import sentencepiece

import ngramdb
from ngramdb import OptionError

GPT2 = "hf:openai-community/gpt2"
WORDS = ["the", "The", "THE", "ferry", "ferryman", "bathe", "theology", "some", "café", "é", "9"]
WORDS += ["паром", "Паром", "паромы", "19", "the_end"]
GAPS = [" "] * 9 + ["\n", "\n    ", "\t", "  ", " (", "(", ") ", ' "', "\n'", " “", "” ", "-", ", "]
GAPS += [" _", "_ ", "👍"]
PHRASES = [*WORDS, "the ferry", "ferry the", "the 9", "some паром", "ferry, the"]


def random_text(seed, words=1500):
    chance = random.Random(seed)
    return "".join(chance.choice(WORDS) + chance.choice(GAPS) for _ in range(words))


def uses(phrase, text, space=r"\s+", flags=0):
    """The matches as written. An underscore joins two words, but is no part of one at its end."""
    inner = space.join(map(re.escape, phrase.split()))
    whole_word = rf"(?=(?<![^\W_])(?<![^\W_]_)({inner})(?!_*[^\W_]))"
    return re.findall(whole_word, text, flags)


@pytest.fixture(scope="module")
def unsplit(tmp_path_factory):
    """A model whose pieces may join words to punctuation, as `(the` does."""
    prefix = tmp_path_factory.mktemp("words_in_pieces") / "pieces"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(random_text(0).replace("👍", " ").splitlines()),
        model_prefix=prefix,
        vocab_size=420,
        model_type="bpe",
        byte_fallback=True,
        split_by_unicode_script=False,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    return f"{prefix}.model"


@pytest.mark.parametrize(("sentences", "order"), [("none", 3), ("lines", 3), ("none", 1)])
@pytest.mark.parametrize("tokenizer", ["gpt2", "unsplit"])
def test_the_hits_are_those_of_a_regular_expression(db, unsplit, tokenizer, sentences, order):
    text, space = random_text(1), r"\s+" if sentences == "none" else " "
    tokenizer = GPT2 if tokenizer == "gpt2" else unsplit
    corpus = db.ingest("c", texts=text, tokenizer=tokenizer, sentences=sentences, order=order)
    counts = dict(zip(PHRASES, corpus.count(*PHRASES, literal=True)["count"], strict=True))
    assert counts == {phrase: len(uses(phrase, text, space)) for phrase in PHRASES}
    for phrase in ("the", "паром", "the ferry"):
        assert len(corpus.concordance(phrase, limit=0)) == len(uses(phrase, text, space, re.I))


@pytest.fixture(scope="module")
def ferries():
    texts = ["ferry pilots\nferry (ferry)\n  'ferry' the\n\tferry", "A ferryman saw the ferry."]
    with ngramdb.connect() as db:
        yield db.ingest("c", texts=texts, tokenizer=GPT2, sentences="none", order=3)


def test_every_command_finds_the_same_uses(ferries):
    assert ferries.count("ferry")["count"][0] == 6
    assert list(ferries.trend("ferry", by="document")["count"]) == [5, 1]
    assert ferries.top(match="ferry")["count"].sum() == 6
    near = ferries.collocates("ferry", left=0, right=1, min_count=1, punctuation=True)
    assert set(near.collocate) == {"Ġpilots", "Ġ(", ")", "'", "."}
    assert list(ferries.concordance("pilots", near="ferry", right=0).match) == ["pilots"]


def test_patterns_reach_over_line_breaks(ferries):
    patterns = ["the ferry", "(the|pilots) ferry", "the ferry|ferryman", "ferry|pilots"]
    assert list(ferries.count(*patterns)["count"]) == [2, 3, 2, 7]
    assert list(ferries.count("the\n\tferry", "the\nferry", "\n")["count"]) == [1, 0, 3]


def test_a_concordance_line_shows_layout_as_one_space(ferries):
    lines = ferries.concordance("the ferry", width=16)[["left", "match", "right"]]
    assert lines.values.tolist() == [
        ["(ferry) 'ferry'", "the ferry", ""],
        ["A ferryman saw", "the ferry", "."],
    ]


def test_a_part_of_a_word_is_explained_and_can_be_found_as_a_piece(ferries, caplog):
    assert list(ferries.count("ry", '[word="ry"]', "Ġferry", "r*")["count"]) == [0, 5, 2, 0]
    assert """a piece of longer words, which '[word="ry"]' finds""" in caplog.text


def counts_alone(db, order):
    text = "the theocracy (the) bathe\nthe 9the 9theocracy saw the"
    db.ingest("c", texts=text, tokenizer=GPT2, order=order).export("c.counts")
    return db.import_("counts", "c.counts", tokenizer=GPT2)


def test_a_corpus_of_counts_alone_finds_whole_words(db):
    assert counts_alone(db, 3).count("the")["count"][0] == 4


def test_counts_that_are_too_short_to_tell_words_from_their_parts_say_so(db, caplog):
    assert counts_alone(db, 1).count("the")["count"][0] > 4
    assert "may include parts of longer words" in caplog.text


def test_capitals_cannot_be_asked_of_pieces_that_were_folded(db):
    corpus = db.ingest("c", texts="The King", tokenizer=GPT2, lowercase=True)
    assert list(corpus.concordance("KING").match) == ["King"]
    with pytest.raises(OptionError, match="folds case before it cuts words"):
        corpus.concordance("King", case_sensitive=True)
