import unicodedata

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from ngramdb import InputError, OptionError
from ngramdb.commands.groups import SettingOptions
from ngramdb.formats.cleaning import clean_text
from ngramdb.runtime.arrays import strings
from ngramdb.text.input import Input
from ngramdb.text.markers import respell
from ngramdb.text.queries import query_tokens
from ngramdb.text.sentences import SentenceReader
from ngramdb.text.settings import FILE_RESERVED, Settings
from ngramdb.text.tokenizers.registry import TOKENIZERS
from tests.corpora import counts_of, pairs, sentences_of


def in_bulk(text, **options):
    chosen = Settings.choose(SettingOptions(**{"sentences": "lines"} | options))
    batches = SentenceReader(chosen).read(Input(texts=text).memory_passages(chosen))
    return [line for batch in batches for line in batch.tokens.joined().to_pylist()]


@pytest.mark.parametrize(
    ("tokenizer", "text", "expected"),
    [
        ("words", "Don't, don’t; twenty-one", "don't , don't ; twenty-one"),
        ("words", "Well--no... 'Yes'!?", "well -- no ... ' yes ' ! ?"),
        ("words", "_Very_ _much so_ snake_case", "very much so snake_case"),
        (
            "words",
            "Mr. Poe, MRS. Poe and Dr Johnson.",
            "mr poe , mrs poe and dr johnson .",
        ),
        ("words", "$1,000.50 at 3:15 on the 3rd.", "$ 1,000.50 at 3:15 on the 3rd ."),
        ("words", "co\u00adoperate a\u200bb", "cooperate ab"),
        ("words", "an <UNK>, <unk>", "an <unk> , <unk>"),
        ("words", "我爱Python。ラーメンを", "我 爱 python 。 ラ ー メ ン を"),
        ("words", "हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("words", "كَيْفَ حالك؟ می\u200cخواهم", "كَيْفَ حالك ؟ می\u200cخواهم"),
        ("words", "ΟΔΟΣ, ΣΟΦΟΣ.", "οδος , σοφος ."),
        ("words", "ok👍🏽👨‍👩‍👧🇬🇷❤️", "ok 👍🏽 👨‍👩‍👧 🇬🇷 ❤️"),
        ("words", "한국어 문장", "한국어 문장"),
        ("alpha", "Don't _her_ 3rd cafe\u0301 a1b हिन्दी <unk>", "don t café हिन्दी <unk>"),
        ("whitespace", "Don't\u00a0stop,\tNow\u2003.", "Don't stop, Now ."),
        ("chars", " Ab \t c<unk> ", "A b ▁ c < u n k >"),
    ],
)
def test_tokens(tokenizer, text, expected):
    assert in_bulk(text, tokenizer=tokenizer) == [expected]


@settings(max_examples=300)
@given(
    st.text(
        st.sampled_from("aB1 .'’-_Σİ\u0301\u00ad\u200d\u00a0\x1c\x85\0你👍Mr")
        | st.characters(codec="utf-8")
    ),
    st.sampled_from(list(TOKENIZERS)),
    st.booleans(),
)
@example("0\x1f_\x1c0", "words", False)
def test_a_query_is_split_as_ingest_splits(text, tokenizer, lowercase):
    text = clean_text(text).replace("\n", " ").strip()
    assume("<s>" not in text and "</s>" not in text)  # Markers have tests of their own.
    alone = Settings.choose(SettingOptions(tokenizer=tokenizer, lowercase=lowercase)).rules.split(
        text
    )
    expected = [" ".join(alone)] if alone else []
    assert in_bulk(text, tokenizer=tokenizer, lowercase=lowercase) == expected


@pytest.mark.parametrize(
    "phrase", ["北京", "ΟΔΟΣ", "İstanbul", "भाषा", "حالك", "👍🏽", "Café", "ありがとう"]
)
def test_a_query_finds_what_ingest_stored(db, phrase):
    corpus = db.ingest("c", texts=unicodedata.normalize("NFD", f"x {phrase}, y"))
    assert list(corpus.count(phrase, phrase.lower())["count"]) == [1, 1]
    assert list(corpus.concordance(phrase).match) == [phrase]


@pytest.mark.parametrize("tokenizer", ["words", "alpha", "whitespace"])
def test_markers_at_a_lines_ends_are_the_markers(db, tokenizer):
    db.ingest("plain", texts="a b\nc", tokenizer=tokenizer)
    db.ingest("marked", texts="<s> <s> a b </s>\n <s> c </s> \n<s> </s>", tokenizer=tokenizer)
    assert counts_of(db, "marked") == counts_of(db, "plain")


def test_a_word_spelled_like_a_marker_is_an_ordinary_word(db):
    corpus = db.ingest("c", texts=r"a <s> b </s> \<s> c", tokenizer="whitespace")
    assert sentences_of(db, "c", "tokens") == [["a", r"\<s>", "b", r"\</s>", r"\\<s>", "c"]]
    assert sentences_of(db, "c") == [r"a <s> b </s> \<s> c"]
    assert pairs(corpus.count(r"a \<s>", "a <s>", "<s>")) == {r"a \<s>": 1, "a <s>": 0, "<s>": 1}
    assert corpus.model(smoothing="mle").perplexity(text=r"a <s> b </s> \<s> c").perplexity == 1


@given(
    st.lists(
        st.from_regex(r"\\{0,2}(<s>|</s>|<S>|<UNK>|<e>|\^|x)", fullmatch=True),
        unique=True,
        min_size=1,
    )
)
def test_respelling_markers_can_be_undone(words):
    moved = respell(strings(words), ("^", "<e>"), FILE_RESERVED)
    assert respell(moved, FILE_RESERVED, ("^", "<e>")).to_pylist() == words


@pytest.mark.parametrize(
    ("tokenizer", "query", "expected"),
    [
        ("words", "<s> <s> I am <unk></s>", ["<s>", "i", "am", "<unk>", "</s>"]),
        ("alpha", "<s> Hi </s>", ["<s>", "hi", "</s>"]),
        ("chars", "<s> a b <unk>", ["<s>", "a", "▁", "b", "▁", "<unk>"]),
        ("chars", "ab </s>", ["a", "b", "</s>"]),
        ("chars", "ab ", ["a", "b", "▁"]),
    ],
)
def test_markers_can_be_typed_under_any_tokenizer(tokenizer, query, expected):
    assert query_tokens(query, Settings.choose(SettingOptions(tokenizer=tokenizer))) == expected


def test_tokens_are_taken_as_they_are(db):
    assert db.ingest("c", tokens=[["Mr.", "A,b"], ["<s>", "x", "</s>"]]).settings.marked
    assert sentences_of(db, "c", "tokens") == [["Mr.", "A,b"], ["x"]]
    assert db.ingest("flat", tokens=["a", "b"]).settings.sentences == "none"


@pytest.mark.parametrize(
    "tokens", [[["a", ""]], [["a b"]], ["a", "b\n"], [["a", 1]], "ab", [["a"], "b"]]
)
def test_a_bad_token_is_refused(db, tokens):
    with pytest.raises(InputError):
        db.ingest("c", tokens=tokens)
    assert list(db) == []


@pytest.mark.parametrize(
    "options",
    [
        {"order": 11},
        {"tokenizer": "word"},
        {"start_token": "a b"},
        {"end_token": "<s>"},
        {"ordre": 2},
    ],
)
def test_a_bad_setting_is_refused(db, options):
    with pytest.raises(OptionError):
        db.ingest("c", texts="a", **options)


@pytest.mark.parametrize(
    ("tokenizer", "tokens", "expected"),
    [
        (
            "words",
            '" well , ( no ) " she said -- twice . $ 5 !',
            '"well, (no)" she said--twice. $5!',
        ),
        ("words", "我 爱 你 。", "我爱你。"),
        ("whitespace", "it ' s so , is n't it ?", "it's so, isn't it?"),
        ("chars", "h i ▁ y o u", "hi you"),
    ],
)
def test_tokens_join_into_natural_text(tokenizer, tokens, expected):
    assert TOKENIZERS[tokenizer]().join(tokens.split()) == expected
