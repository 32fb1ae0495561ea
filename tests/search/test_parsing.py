"""A pattern's tree comes from its text and the settings, with no store at hand."""

import pytest

from ngramdb.search.parsing import parse
from ngramdb.search.tree import (
    Choice,
    Lemmas,
    Mark,
    Not,
    Regex,
    Repeated,
    Tagged,
    Term,
    Text,
    Tokens,
    Word,
)
from ngramdb.text.settings import Settings

BE = Lemmas("{be|do}", (Word("be"), Word("do")))
ALTERNATIVES = Choice("free*|just", (Word("free*"), Word("just")))


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ('"free*|just",', {}, [Text('"'), ALTERNATIVES, Text('",')]),
        ("(free*|just)", {}, [Repeated(ALTERNATIVES, 1, 1, "", is_bracketed=True)]),
        ("!a *{2,}", {}, [Not(Word("a")), Text(" "), Repeated(Word("*"), 2, None, "{2,}")]),
        ("{be|do}_AUX", {}, [Tagged(BE, Word("AUX"), Word("{be|do}_AUX"))]),
        ("home. she", {}, [Word("home."), Mark.MAY_END, Text(" "), Word("she")]),
        ("a|b", {"literal": True}, [Text("a|b")]),
        ("<s> a.*", {"regex": True}, [Tokens(("<s>",)), Term(Regex("a.*"))]),
        (["a|b", "*"], {}, [Tokens(("a|b", "*"))]),
    ],
)
def test_a_pattern_is_parsed_without_a_corpus(query, options, expected):
    parts = parse(query, Settings(tokenizer="words"), **options).parts
    assert list(parts) == expected
