"""The rules of `words`, and a user's own."""

import re
import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngramdb import CorpusError, OptionError, UsageError
from ngramdb.commands.groups import SettingOptions
from ngramdb.formats.cleaning import clean_text
from ngramdb.text.settings import Settings
from tests.corpora import pairs, sentences_of, write
from tests.text.test_tokenizers import in_bulk

FLAG = "🏴" + "".join(chr(0xE0000 + ord(c)) for c in "gbsct\x7f")


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "See (https://a.org/x_(y)?q=1&r=2#z).", "see ( https://a.org/x_(y)?q=1&r=2#z ) ."),
        ("en", "www.a.org, a.b+c@d-e.co.uk.", "www.a.org , a.b+c@d-e.co.uk ."),
        ("en", "#a#b pic.twitter.com/Ab1 and/or", "#a #b pic.twitter.com/ab1 and / or"),
        ("en", "#Rain2 @a_b: #1 C# a@b", "#rain2 @a_b : # 1 c # a @ b"),
        (
            "en",
            "U.S. e.g., Ph.D. U.S.A U.S.Army J. Poe",
            "u.s. e.g. , ph.d. u.s.a u.s. army j . poe",
        ),
        ("en", "node.js v1.2 shut.We Mr.Poe a:b", "node.js v1.2 shut . we mr poe a : b"),
        ("en", "ﬁrst oﬃce ĳs ﻻ", "first office ijs لا"),
        (
            "en",
            "wa\u2060ter wa\u200eter water\u200d \u200cwater, don\u200e’t",
            "water water water water , don't",
        ),
        ("en", f"{FLAG} 🏳️\u200d🌈 !\u200d അവന്\u200d", f"{FLAG} 🏳️\u200d🌈 ! അവന്\u200d"),
        ("en", 'col·lecció צה״ל צה"ל', "col·lecció צה״ל צה״ל"),
        ("sv", "EU:s 3:15", "eu:s 3:15"),
        ("fr", "L’école qu'il aujourd'hui jusqu'à l'", "l' école qu' il aujourd'hui jusqu' à l'"),
        ("it", "Dell'arte c'è un po' tutt'altro", "dell' arte c' è un po' tutt' altro"),
        ("ca", "L'home d'acord", "l' home d' acord"),
        ("tr", "İstanbul'da IŞIK", "istanbul'da ışık"),
        ("zh", "我爱北京天安门。用Python", "我 爱 北京 天安门 。 用 python"),
        ("ja", "私はラーメン #ラーメン好き", "私 は ラーメン #ラーメン好き"),
        ("en", "ภาษาไทยง่าย\u200bนิดเดียว ๑๒", "ภาษา ไทย ง่าย นิด เดียว ๑๒"),
    ],
)
def test_tokens(language, text, expected):
    assert in_bulk(text, language=language) == [expected]
    assert Settings.choose(SettingOptions(language=language)).rules.split(text) == expected.split()


def letters(text):
    spelled = unicodedata.normalize("NFKD", text)
    return [character for character in spelled if unicodedata.category(character)[0] == "L"]


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [*"aB .'’-_#@:/ﬁ\u00ad\u200b\u200d\u0301你のกัא\"1", "http://", "www.", "Mr", "l'"]
        )
        | st.characters(codec="utf-8", categories=["L", "M", "N", "P", "S", "Z", "Cf"])
    ),
    st.sampled_from(["words", "whitespace", "chars", "alpha"]),
    st.sampled_from(["en", "fr", "it", "zh", "de"]),
)
def test_no_tokenizer_loses_a_letter(parts, tokenizer, language):
    text = clean_text("".join(parts)).strip()
    if tokenizer == "alpha":  # By its definition, it leaves out runs with a number or `_`.
        text = "".join(c for c in text if c != "_" and unicodedata.category(c)[0] != "N")
    options = {"tokenizer": tokenizer, "language": language, "lowercase": False}
    alone = Settings.choose(SettingOptions(**options)).rules.split(text)
    assert in_bulk(text, **options) == ([" ".join(alone)] if alone else [])
    in_sentences = "".join(in_bulk(text, **options, sentences="prose"))
    assert not Counter(letters("".join(filter(str.isalpha, text)))) - Counter(letters(in_sentences))


@pytest.mark.parametrize(
    ("name", "language", "counts", "sentences"),
    [
        ("hyphen-wrap", "en", {"development": 2, "government": 2, "well-known": 1}, 2),
        ("ligature", "en", {"first": 2, "office": 2}, 2),
        ("invisible", "en", {"water": 5}, 1),
        ("french", "fr", {"école": 4, "aujourd'hui": 1, "l'": 2}, 3),
        ("turkish", "tr", {"istanbul": 2, "ışık": 2, "iyi": 2}, 5),
        (
            "social",
            "en",
            {
                "rain": 1,
                "#rain": 1,
                "u.s.": 1,
                "https://example.org/a_b?x=1": 1,
                "me@example.org": 1,
            },
            2,
        ),
        ("german", "de", {"besuch": 1}, 2),
        ("abbreviation-or-word", "en", {"no": 1}, 9),
        ("no-space", "en", {"shut": 1, "we": 1}, 2),
    ],
)
def test_texts_as_people_write_them(db, data, name, language, counts, sentences):
    corpus = db.ingest("c", data / f"inputs/{name}.txt", language=language)
    assert (pairs(corpus.count(*counts)), corpus.sentences) == (counts, sentences)
    assert len(corpus.concordance(next(iter(counts)))) == next(iter(counts.values()))


def test_a_broken_word_is_judged_by_its_own_document(db):
    broken = "A co\u00ad\nop, a Re-\nform and a 1990-\n91 dash --\nor a - \nb"
    db.ingest("c", texts=[broken, f"{broken} reform"], sentences="prose")
    assert sentences_of(db, "c") == [
        "A coop, a Re-form and a 1990-91 dash -- or a - b",
        "A coop, a Reform and a 1990-91 dash -- or a - b reform",
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["See fig. 3 and art. IV, or no. 7.", "No.", "So did I.", "Nobody else did."],
        ["Use java.util.List or os.path, St.John.", "It was shut.", "I left."],
    ],
)
def test_abbreviations_and_names_end_no_sentence(db, sentences):
    db.ingest("c", texts=" ".join(sentences).replace("shut. ", "shut."))
    assert sentences_of(db, "c") == sentences


def test_the_treebanks_sentences_are_found(db, data):
    documents = (data / "ud/en_pud.conllu").read_text("utf-8").split("# newdoc")[1:]
    sentences = [re.findall("(?m)^# text = (.*)", each) for each in documents]
    db.ingest("c", texts=[" ".join(each) for each in sentences], order=1)
    assert len(set(sentences_of(db, "c")) & {one for each in sentences for one in each}) >= 995


def test_a_token_pattern_serves_ingest_queries_and_frozen_models(db):
    corpus = db.ingest(
        "c", write("a.txt", "A C++ fox, a <unk>. Its #1!"), token_pattern=r"([a-z])+|C\+*| #"
    )
    assert sentences_of(db, "c", "tokens") == [["c++", "fox", "a", "<unk>"], ["ts"]]
    assert pairs(corpus.count("C++, fox")) == {"c++ fox": 1}
    assert corpus.concordance("fox").left[0] == "A C++"
    assert corpus.model().freeze().perplexity("a.txt").tokens == 7
    assert db.ingest("c", texts="fox", token_pattern=corpus.settings.token_pattern).tokens == 6
    with pytest.raises(OptionError, match="created with `token_pattern="):
        db.ingest("c", texts="fox", token_pattern=r"\w+")
    with pytest.raises(CorpusError, match="`token_pattern="):
        corpus.keywords(db.ingest("d", texts="fox", token_pattern=r"\w+"))


def test_a_faulty_token_pattern_is_refused(db, monkeypatch):
    monkeypatch.setattr("ngramdb.runtime.expressions.SPARE_SECONDS", 0.01)
    with pytest.raises(OptionError, match="not a regular expression"):
        db.ingest("c", texts="a", token_pattern="(")
    with pytest.raises(OptionError, match="takes too long"):
        db.ingest("c", texts="a" * 60, token_pattern="(a|aa)+$(?<!a)")
    with pytest.raises(UsageError, match="Give one of them"):
        db.ingest("c", texts="a", token_pattern="a", tokenizer="alpha")
