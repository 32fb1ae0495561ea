"""A search finds what was plainly meant, or says why it found nothing."""

import logging
import random

import pytest

from ngramdb import InputError, OptionError
from tests.corpora import pairs, write

TEXT = "The boats left the free world. A boat came. The woman saw a well-known harbour."
TAGGED = """I_PRON do_AUX n't_PART know_VERB ._PUNCT
Do_AUX n't_PART go_VERB ,_PUNCT it_PRON 's_AUX well_ADV -_PUNCT known_ADJ
l'_DET homme_NOUN can_AUX not_PART"""

SEARCHES = {
    "count": lambda corpus, text: corpus.count(text),
    "trend": lambda corpus, text: corpus.trend(text, by="document"),
    "top": lambda corpus, text: corpus.top(match=text),
    "concordance": lambda corpus, text: corpus.concordance(text),
    "collocates": lambda corpus, text: corpus.collocates(text, min_count=1),
    "dispersion": lambda corpus, text: corpus.dispersion(text),
}


@pytest.fixture
def boats(db):
    return db.ingest("c", texts=TEXT, order=5)


@pytest.fixture
def treebank(db):
    return db.ingest("t", write("t.txt", TAGGED), tagged=True)


def warnings(caplog):
    """What Python shows when logging has not been set up."""
    return [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
def test_every_search_explains_a_miss_and_only_a_miss(boats, caplog, search):
    search(boats, "boat|boats")
    assert warnings(caplog) == []
    search(boats, "boats?")
    assert warnings(caplog) == [
        "No hits for 'boats?', read as 2 tokens in a row: 'boats' '?'. Did you mean 'boat|boats'?"
    ]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("boat.*", "boat*"),
        ("boat%", "boat*"),
        ("[bB]oats", "boats"),
        ("the boats?", "the boat|boats"),
        ('"free world"', "free world"),
        ("“free wor.*”", "free wor*"),
        ("boat OR ship", "boat|ship"),
        ("boat{1,2} came", "(boat){1,2} came"),
        ('"boat" "came"', "boat came"),
        ("well known", "well-known"),
        ("free-world", "free world"),
        ("harbor", "harbour"),
        ("freeworld", "free world"),
    ],
)
def test_a_miss_suggests_what_was_meant(boats, caplog, typed, meant):
    boats.count(typed)
    assert warnings(caplog)[0].endswith(f"Did you mean '{meant}'?")


@pytest.mark.parametrize("typed", ["ships?", '"world free"', "harbor boats", "[(", "a{99999999}?"])
def test_nothing_is_suggested_that_has_no_hits(boats, caplog, typed):
    boats.count(typed)
    [note] = warnings(caplog)
    assert note.startswith("No hits") and "Did you" not in note


def test_another_case_is_suggested_where_the_corpus_keeps_case(db, caplog):
    db.ingest("c", texts="The King", lowercase=False).count("king")
    assert "Did you mean 'King'?" in warnings(caplog)[0]


def test_a_tag_under_regex_or_near_is_no_silent_miss(treebank, caplog):
    treebank.concordance("_VERB", regex=True)
    treebank.count("VERB")
    first, second = warnings(caplog)
    assert "regular expression" in first and "without `regex`" in first
    assert "Did you mean '_VERB'?" in second
    with pytest.raises(OptionError, match="`near` takes a pattern of one token"):
        treebank.concordance("do", near="(_VERB)+")
    with pytest.raises(InputError, match="use collocates"):
        treebank.collocations("_VERB")


def test_the_option_that_left_nothing_is_named(boats, caplog):
    boats.concordance("boat", near="free")
    boats.concordance("boat", near="harbor")
    boats.collocations("boat")
    boats.collocations("harbor")
    notes = warnings(caplog)
    assert notes[0] == "The corpus has 'boat', but nothing is left by `near`."
    assert notes[2] == "The corpus has 'boat', but nothing is left by `min_count`."
    assert notes[1] == notes[3] and "Did you mean 'harbour'?" in notes[1]


def test_only_the_first_of_many_misses_are_explained(boats, caplog):
    boats.count([f"ship{n}" for n in range(1200)])
    assert warnings(caplog)[3:] == ["No hits for 1,197 more of the patterns."]


def test_the_command_line_shows_the_note_in_its_own_terms(cli):
    cli("ingest", "c", "--text", TEXT)
    assert "It has hits without --literal." in cli("count", "c", "boat*", "--literal").stderr


def test_a_word_that_a_treebank_splits_is_found_as_it_is_written(db, treebank, caplog):
    expected = {"don't": 2, "i don't know": 1, "it's": 1, "well-known": 1, "l'homme": 1}
    expected |= {"don't|it's": 3, "don't go, it's": 1, "don't,": 0}
    assert list(treebank.count(*expected)["count"]) == list(expected.values())
    assert pairs(treebank.top(match="don’t *")) == {"do n't know": 1, "do n't go": 1}
    mixed = db.ingest("t", write("plain.txt", "We don't."))
    assert list(mixed.count("don't", "don't.")["count"]) == [3, 1]
    assert pairs(mixed.top(match="don't")) == {"don't": 1, "do n't": 2}
    assert pairs(mixed.top(2, match="don't")) == {"do n't": 2}


def test_a_dash_in_plain_text_is_no_hyphen(db):
    assert list(db.ingest("c", texts="well - known").count("well-known")["count"]) == [0]


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("case_sensitive", [False, True])
def test_near_treats_case_as_the_pattern_does(db, lowercase, case_sensitive):
    draw = random.Random(2)
    lines = [draw.choices(["King", "king", "spoke", "x"], k=6) for _ in range(40)]
    text = "\n".join(map(" ".join, lines))
    corpus = db.ingest("c", texts=text, lowercase=lowercase, sentences="lines")
    for near in ("King", "king"):
        wanted = {near} if case_sensitive else {"King", "king"}
        expected = [
            [number, place + 1]
            for number, line in enumerate(lines, 1)
            for place, word in enumerate(line)
            if word == "spoke" and wanted & set(line[max(place - 1, 0) : place + 3])
        ]
        found = corpus.concordance(
            "spoke", near=near, left=1, right=2, case_sensitive=case_sensitive
        )
        assert found[["sentence", "position"]].values.tolist() == expected


def test_a_concordance_ignores_the_case_of_a_token_that_a_file_gave(db):
    corpus = db.ingest("c", write("t.txt", "Tom_X 'S_X"), tagged=True, lowercase=False)
    assert len(corpus.concordance("'s")) == len(corpus.concordance("tom's")) == 1


def test_a_misspelled_option_is_matched_with_all_the_methods_options(boats):
    with pytest.raises(OptionError, match="Did you mean 'match'"):
        boats.top(mach="boat")


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
def test_a_regular_expression_with_hits_by_chance_is_explained(db, caplog, search):
    corpus = db.ingest("c", texts="But why? A nation is why. Are we nations? So nations are.")
    for ordinary in ("nations ?", "why?", "nation*"):
        search(corpus, ordinary)
    assert warnings(caplog) == []
    search(corpus, "nations?")
    [note] = warnings(caplog)
    assert note.endswith("2 tokens in a row: 'nations' '?'. Did you mean 'nation|nations'?")


@pytest.mark.parametrize(
    ("typed", "meant"), [("wom[ae]n", "woman|women"), ("colou?r", "color|colour")]
)
def test_a_question_mark_inside_a_word_is_first_tried_as_any_letter(db, caplog, typed, meant):
    db.ingest("c", texts="A woman won. The women won color and colour.").count(typed)
    assert warnings(caplog)[0].endswith(f"Did you mean '{meant}'?")


def test_a_slash_before_a_tag_is_taken_for_an_underscore(treebank, caplog):
    treebank.count("do/AUX")
    assert warnings(caplog)[0].endswith("Did you mean 'do_AUX'?")


def test_near_names_the_tokens_of_a_word_that_the_corpus_splits(treebank):
    with pytest.raises(OptionError, match="'do' 'n't'"):
        treebank.concordance("know", near="don't")
